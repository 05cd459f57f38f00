//go:build e2e

package e2e

import (
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "redkite.dev/redkite/api/v1"
)

// scale is what `kubectl scale` does.
func (s shop) scale(shards int) {
	GinkgoHelper()
	s.Run("kubectl", "--namespace", s.Name, "scale", "rkc/shop", "--replicas", strconv.Itoa(shards))
}

var _ = It("When 3 shards become 5 and 3 again under load, no write fails, and only empty shards go", long, func() {
	s := newShop(groupSpec(v1.ModeCluster, "shards: 3"))
	Expect(s.client("put", "20000", "kept")).To(BeEmpty())
	writer := s.startWriter()
	for _, shards := range []int{5, 3} {
		s.scale(shards)
		Eventually(func() bool {
			for _, shard := range s.status().Shards {
				// The status is read again, since the shard may have been emptied in between.
				if shard.Index >= 3 && shard.SlotCount > 0 && !slices.ContainsFunc(s.membersOf(int(shard.Index)), ready) {
					Expect(s.status().Shards).NotTo(ContainElement(shard), "a shard that has slots has no ready member")
				}
			}
			status := s.status()
			return int(status.ShardCount) == shards && meta.FindStatusCondition(status.Conditions, v1.ConditionReady).Reason == string(v1.ReasonServing)
		}, 4*time.Minute).Should(BeTrue())
		s.awaitWhole()
		Expect(s.client("count", "20000", "kept")).To(Equal("20000"))
	}
	Expect(writer.finish()).To(And(HavePrefix("found all "), HaveSuffix("; 0 failed")))
	s.expectSound(nil)
})
