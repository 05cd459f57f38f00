//go:build e2e

package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = inGroupModes(scenario{
	text: "when every pod is killed at once and returns on a new address, then on another's, members and slots stay", labels: longLocal,
	body: func(s shop, all writers) {
		slots := func() (owned []string) {
			for _, shard := range s.status().Shards {
				owned = append(owned, shard.Slots)
			}
			return owned
		}
		before, servers := slots(), s.servers()
		s.kill(servers...)
		s.awaitRestarted(servers...)
		s.awaitWhole()
		all.awaitProgress()

		By("swapping addresses within each node")
		servers = s.servers()
		release := holdPods()
		s.kill(servers...)
		for _, node := range workers() {
			here := slices.DeleteFunc(slices.Clone(servers), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
			for i, pod := range here {
				s.startInPlaceOf(pod, here[(i+1)%len(here)])
			}
		}
		release()
		s.awaitRestarted(servers...)
		s.awaitWhole()
		Expect(slots()).To(Equal(before))
	},
})
