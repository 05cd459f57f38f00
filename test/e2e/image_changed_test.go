//go:build e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/test/kube"
)

var _ = inGroupModes(scenario{
	text: "when the image changes and the primary is killed midway, the roll takes one member of a shard at a time", labels: longLocal,
	body: func(s shop, _ writers) {
		const next = "localhost/redkite-server:next"
		retag(s.status().Image, next)
		rolled := func(pod *corev1.Pod) bool { return pod.Spec.Containers[0].Image == next && ready(pod) }
		shape, killed := s.resource().Spec, ""
		s.Apply(kube.Shop(groupSpec(shape.Mode, "image: "+next)))

		Eventually(func() bool {
			for shard := range shape.ShardCount() {
				up := slices.DeleteFunc(s.membersOf(shard), func(pod *corev1.Pod) bool { return !ready(pod) })
				down := shape.MembersPerShard() - len(up)
				if shard == 0 && killed != "" && !slices.Contains(names(up), killed) {
					down--
				}
				Expect(down).To(BeNumerically("<=", 1), "shard %d has only %s", shard, names(up))
			}
			if killed == "" && slices.ContainsFunc(s.membersOf(0), rolled) {
				victim := s.primary(0)
				s.kill(victim)
				killed = victim.Name
			}
			return !slices.ContainsFunc(s.servers(), func(pod *corev1.Pod) bool { return !rolled(pod) })
		}, 5*time.Minute).Should(BeTrue(), "every pod has the new image")
		s.awaitWhole()
		s.change(groupSpec(shape.Mode))
		Expect(s.status().Image).To(Equal(next))
	},
})
