//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("kubectl redkite", longLocal, func() {
	It("backs up, and restores in place", func() {
		s := shopWithS3()
		s.open(littleMemory + ", backup: {bucket: " + bucket + "}")
		Expect(s.client("put", "500", "good")).To(BeEmpty())
		Expect(s.plugin("backup --name monday")).To(HavePrefix("RedisBackup monday has 500 keys"))
		Expect(s.picture().LastBackup).To(HaveField("Name", "monday"))
		Expect(s.client("put", "600", "bad")).To(BeEmpty())

		s.expectPluginFails("restore --backup monday", 2, "will be replaced by RedisBackup monday (500 keys")
		s.expectPluginFails("restore --backup-id missing --yes", 1, "Nothing was replaced")
		Expect(s.resource().Spec.Restore).To(BeNil())
		Expect(s.client("count", "600", "bad")).To(Equal("600"))

		password := s.secret("shop-auth", "password")
		Expect(s.plugin("restore --backup monday --yes -o json")).To(And(ContainSubstring(`"phase": "Completed"`), ContainSubstring(`"replacedFile"`)))
		Expect(s.plugin("cli DBSIZE")).To(Equal("500"))
		s.awaitServing()
		Expect(s.client("count", "500", "good")).To(Equal("500"))
		Expect(s.secret("shop-auth", "password")).To(Equal(password))
		Expect(s.resource().Spec.Restore).To(BeNil())
	})
})
