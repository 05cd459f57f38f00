//go:build e2e

package e2e

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = inGroupModes(scenario{
	text: "when the primary is evicted and stays Terminating for a minute, there is one handover", labels: long,
	body: func(s shop, all writers) {
		old, epoch := s.primary(0), s.status().Shards[0].Epoch
		mergePatch(old.DeepCopy(), `{"metadata": {"finalizers": ["redkite.test/lingering"]}}`)
		const letGo = `{"metadata": {"finalizers": null}}`
		DeferCleanup(func() { _ = s.kubectl("patch", "pod", old.Name, "--patch", letGo).Run() }) // it may be gone

		s.evict(old)
		shard := func() v1.ShardStatus { return s.status().Shards[0] }
		handedOver := And(HaveField("Epoch", epoch+1), HaveField("Primary", Not(BeElementOf("", old.Name))))
		Eventually(shard).Should(handedOver)
		all.awaitProgress()
		Consistently(shard, time.Minute, time.Second).Should(handedOver)
		Expect(s.primary(0).Name).To(Equal(shard().Primary))

		mergePatch(old.DeepCopy(), letGo)
		s.awaitRestarted(old)
		s.awaitWhole()
		Expect(shard()).To(handedOver)
	},
})
