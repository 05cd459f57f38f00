//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = It("When the data would not fit fewer shards, nothing moves until it does", long, func() {
	s := newShop(groupSpec(v1.ModeCluster, "replicasPerShard: 0"))
	Expect(s.client("fill", "70")).To(BeEmpty())
	all, before := s.startWriters(), s.status().Shards

	s.scale(1)
	refused := s.AwaitShop(v1.ConditionStalled, v1.ReasonDataWouldNotFit, "")
	all.awaitProgress()
	Expect(refused.Status.Resharding).To(BeNil())
	Expect(s.status().Shards).To(Equal(before))

	s.change(groupSpec(v1.ModeCluster, "shards: 1, replicasPerShard: 0, resources: {limits: {memory: 256Mi}}"))
	s.expectSound(all)
})
