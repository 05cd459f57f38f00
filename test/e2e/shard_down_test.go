//go:build e2e

package e2e

import (
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = inGroupModes(scenario{
	text: "when a whole shard is down, Ready is false", labels: longLocal,
	body: func(s shop, _ writers) {
		members, release := s.membersOf(0), holdPods()
		s.kill(members...)
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonShardDown, "")
		Expect(meta.FindStatusCondition(s.status().Conditions, v1.ConditionReady).Status).To(BeEquivalentTo("False"))
		if s.mode() == v1.ModeCluster {
			Expect(s.ask(s.primary(1), "SET", "{a}elsewhere", "1")).To(Equal("OK"), "the other shard serves on")
		}
		release()
		s.awaitRestarted(members...)
	},
})
