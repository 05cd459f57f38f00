//go:build e2e

package e2e

import (
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = inGroupModes(scenario{
	text: "when the old primary returns after its successor took writes, it rejoins as a replica", labels: local,
	body: func(s shop, all writers) {
		old, release := s.primary(0), holdPods()
		s.kill(old)
		s.awaitHeld(old)
		all.awaitProgress()
		Eventually(s.status).Should(HaveField("LastFailover", And(Not(BeNil()), HaveField("From", old.Name), HaveField("Cause", "failure"))))
		s.AwaitShop(v1.ConditionDegraded, v1.ReasonShortOfReplicas, "")

		release()
		s.awaitRestarted(old)
		s.awaitWhole()
		Expect(s.primary(0).Name).NotTo(Equal(old.Name))
	},
})
