//go:build e2e

package e2e

import (
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = inGroupModes(scenario{
	text: "when a client holds a plain connection through a switchover, it is not left on READONLY",
	body: func(s shop, all writers) {
		const key = "{b}held" // of shard 0
		var toPrimary []string
		if s.mode() == v1.ModeCluster { // where the Service leads to any member
			toPrimary = []string{"-address", addressOf(s.primary(0))}
		}
		held := s.connect(toPrimary...)
		Expect(held.do("SET", key, "1")).To(Equal("OK"))

		old := s.primary(0)
		s.evict(old)
		Eventually(func() string {
			reply := held.do("SET", key, "1")
			Expect(reply).NotTo(HavePrefix("READONLY"))
			return reply
		}).Should(MatchRegexp("^(closed|MOVED)"))
		if toPrimary == nil {
			Expect(s.connect().do("SET", key, "2")).To(Equal("OK"), "the first connection that is taken is the new primary's")
		}
		s.awaitRestarted(old)
		s.awaitWhole()
		Expect(s.primary(0).Name).NotTo(Equal(old.Name))
		Expect(s.status().LastFailover.Cause).To(Equal("switchover"))
	},
})
