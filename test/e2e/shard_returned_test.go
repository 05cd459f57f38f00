//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = It("When 4 shards become 3, keys change, and the fourth returns on its old volume, no stale key does", long, func() {
	s := newShop(groupSpec(v1.ModeCluster, "shards: 4, replicasPerShard: 0"))
	Expect(s.client("put", "4000", "old")).To(BeEmpty())
	all, volume := s.startWriters(), s.claimOf(s.primary(3)).UID

	s.scale(3)
	s.awaitWhole()
	Expect(s.client("put", "4000", "new")).To(BeEmpty())
	Expect(s.client("put", "2000", "")).To(BeEmpty())

	s.scale(4)
	s.expectSound(all)
	Expect(s.claimOf(s.primary(3)).UID).To(Equal(volume))
	Expect(s.client("count", "4000", "old")).To(Equal("0"))
	Expect(s.client("count", "4000", "new")).To(Equal("2000"))
})
