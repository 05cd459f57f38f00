//go:build e2e

package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When the operator's image changes, a fleet moves in turns and halts at a failure, and a pinned group restarts no pod", longLocal, func() {
	upgrade := func(values string) {
		GinkgoHelper()
		cluster.Run("helm", "upgrade", "redkite", kube.Root+"/charts/redkite", "--namespace", "redkite-system", "--reuse-values", "--force-conflicts", "--wait", "--set", values)
	}
	s, fleet := newShop(groupSpec(v1.ModeSentinel, "replicasPerShard: 1")), []string{"first", "second"}
	for _, name := range fleet {
		s.Apply(strings.Replace(kube.Shop(littleMemory+", updatePolicy: FollowOperator"), "shop", name, 1))
	}
	// states gives each one's phase, or else the image that it is Ready with.
	states := func() (states []string) {
		for _, name := range fleet {
			status := kube.Await[v1.RedisCluster](s.Namespace, name).Status
			if status.Update != nil {
				states = append(states, string(status.Update.Phase))
			} else if status.Durability != "" {
				states = append(states, status.Image)
			}
		}
		Expect(slices.DeleteFunc(slices.Clone(states), func(state string) bool { return state != "Rolling" && state != "Failed" })).NotTo(HaveLen(2), "one has its turn at a time")
		return states
	}
	image := s.status().Image
	Eventually(states).Should(ConsistOf(image, image))
	all, processes := s.startWriters(), s.processes()

	DeferCleanup(upgrade, "updates.atOnce=3,serverImage="+image)
	upgrade("updates.atOnce=1,serverImage=localhost/redkite-server:missing")
	Eventually(states).Should(ConsistOf("Failed", "Halted"))
	mergePatch(s.resource(), `{"metadata": {"labels": {"team": "other"}}}`)
	s.change(groupSpec(v1.ModeSentinel, "replicasPerShard: 1, config: {timeout: 1000}"))
	Expect(s.processes()).To(Equal(processes))

	const next = "localhost/redkite-server:next"
	retag(image, next)
	upgrade("serverImage=" + next)
	Eventually(states).Should(ConsistOf(next, next))
	Expect(s.awaitReady().Status.Image).To(Equal(image))
	Expect(processes).To(ContainElements(processOf(s.pod()), processOf(s.voters()[0])))
	all.expectNothingLost()
})
