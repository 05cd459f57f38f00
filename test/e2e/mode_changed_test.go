//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When standalone becomes sentinel, cluster and standalone again, the Service serves and nothing is lost", long, func() {
	const small = "resources: {limits: {memory: 128Mi}}"
	s := newShop(small)
	plain := s.startWriter()
	confirm := func(spec string, mode v1.Mode) {
		GinkgoHelper()
		before := s.mode()
		s.Apply(kube.Shop(spec))
		Expect(s.AwaitShop(v1.ConditionStalled, v1.ReasonNeedsConfirmation, string(mode)).Status.Mode).To(Equal(before))
		mergePatch(s.resource(), fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, v1.ConfirmAnnotation, mode))
		s.awaitWhole()
	}

	By("becoming sentinel")
	s.change(groupSpec(v1.ModeSentinel, "replicasPerShard: 1"))
	s.awaitWhole()
	s.startWriterAs(s.sentinelClient()).expectNothingLost()

	By("becoming a cluster of one shard, which serves both kinds of client")
	confirm(groupSpec(v1.ModeCluster, "shards: 1"), v1.ModeCluster)
	sharded := s.startWriter()
	plain.expectNothingLost()

	By("adding a shard")
	s.change(groupSpec(v1.ModeCluster))
	s.awaitWhole()
	sharded.awaitProgress()

	By("becoming standalone")
	confirm(small, v1.ModeStandalone)
	last := s.startWriters()
	Expect([]string{plain.audit(), sharded.audit()}).To(HaveEach(HavePrefix("found all ")))
	s.expectSound(last)
})
