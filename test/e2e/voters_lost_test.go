//go:build e2e

package e2e

import (
	. "github.com/onsi/gomega"
)

var _ = inGroupModes(scenario{
	text: "when most voters, and then all, lose their volumes, the group is rebuilt and failover works", labels: longLocal,
	body: func(s shop, all writers) {
		generation := func() uint32 {
			topology, err := s.topology(s.voters()[0])
			Expect(err).NotTo(HaveOccurred())
			return topology.Group.Generation
		}
		for _, lost := range []int{2, 3} {
			before := generation()
			s.loseVolumes(s.voters()[:lost]...)
			s.awaitWhole()
			Expect(generation()).To(BeNumerically(">", before))
			s.expectFailover(all)
			s.awaitWhole()
		}
	},
})
