//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("When memory runs short", Label("long"), func() {
	It("refuses writes past the limit, through rewrites of the log, and is never killed", func() {
		s := newShop("resources: {limits: {memory: 256Mi}}, config: {auto-aof-rewrite-percentage: 10}")
		writer, process := s.startWriter(), s.process()
		Expect(s.client("fill", "400")).To(HavePrefix("OOM"))
		Expect(s.do("BGREWRITEAOF")).To(MatchRegexp("started|in progress|scheduled"))
		Eventually(s.do).WithArguments("INFO", "persistence").Should(ContainSubstring("aof_rewrite_in_progress:0"))
		Expect(s.process()).To(Equal(process))

		s.change("resources: {limits: {memory: 512Mi}}")
		writer.expectNothingLost()
	})

	It("refuses a lower limit until the data fits", func() {
		s := newShop("")
		process := s.process()
		Expect(s.client("fill", "150")).To(BeEmpty())
		s.Apply(kube.Shop("resources: {limits: {memory: 128Mi}}"))
		s.AwaitShop(v1.ConditionStalled, v1.ReasonDataWouldNotFit, "128Mi")
		Expect(s.process()).To(Equal(process))

		Expect(s.do("FLUSHALL")).To(Equal("OK"))
		writer := s.startWriter()
		s.awaitServing()
		Expect(s.setting("maxmemory")).To(Equal("67108864"))
		writer.expectNothingLost()
	})
})
