//go:build e2e

package e2e

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = It("When the operator, the source and the target are killed in turn during a move, it resumes", longLocal, func() {
	s := newShop(groupSpec(v1.ModeCluster, "resources: {limits: {memory: 256Mi}}"))
	Expect(s.client("fill", "40")).To(BeEmpty())
	Expect(s.client("put", "4000", "kept")).To(BeEmpty())
	all := s.startWriters()

	// A slow link between the shards keeps the move open. A pod that is killed takes its rule with it.
	var sources []string
	for _, pod := range s.membersOf(1) {
		sources = append(sources, pod.Status.PodIP)
	}
	targets := s.membersOf(0)
	for _, pod := range targets {
		onProcess(pod, `nsenter -t $pid -n nft 'table ip slow { chain in { type filter hook input priority 0; ip saddr {`+
			strings.Join(sources, ",")+`} limit rate over 100 kbytes/second drop; }; }'`)
	}
	awaitCopying := func() {
		GinkgoHelper()
		Eventually(func() string { return s.ask(s.primary(0), "INFO", "cluster") }).Should(ContainSubstring("slot_move_in_progress:1"))
		Eventually(s.topology).WithArguments(s.voters()[0]).Should(HaveField("Moves", Not(BeEmpty())))
	}
	s.scale(1)
	awaitCopying()
	Eventually(s.status).Should(HaveField("Resharding", Not(BeNil())))

	By("killing the operator")
	cluster.Run("kubectl", "--namespace", "redkite-system", "delete", "pods", "--all", "--grace-period=1")
	for _, shard := range []int{1, 0} {
		awaitCopying()
		victim := s.primary(shard)
		By("killing " + victim.Name)
		s.kill(victim)
		s.awaitRestarted(victim)
		targets = slices.DeleteFunc(targets, func(pod *corev1.Pod) bool { return pod.UID == victim.UID })
		all.awaitProgress()
	}

	for _, pod := range targets {
		onProcess(pod, "nsenter -t $pid -n nft delete table ip slow")
	}
	s.expectSound(all)
	Expect(s.client("count", "4000", "kept")).To(Equal("4000"))
})
