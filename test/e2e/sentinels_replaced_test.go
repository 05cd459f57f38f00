//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
)

var _ = inGroupModes(scenario{
	text: "when each sentinel is replaced three times, volume and all, none is left over and failover works", labels: longLocal,
	body: func(s shop, all writers) {
		for range 3 {
			for i := range s.voters() {
				s.loseVolumes(s.voters()[i])
				s.awaitWhole()
			}
		}
		s.expectFailover(all)
	},
})

// expectFailover kills shard 0's primary, and keeps it down until writes go on.
func (s shop) expectFailover(all writers) {
	GinkgoHelper()
	old, release := s.primary(0), holdPods()
	s.kill(old)
	s.awaitHeld(old)
	all.awaitProgress()
	release()
	s.awaitRestarted(old)
}
