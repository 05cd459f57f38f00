//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var installs = flag.Int("installs", 20, "how often all pods of a new cluster start at the same moment")

// startTogether applies a spec, and lets its pods start when all exist. It returns how long after the last
// one ran the cluster was Ready.
func (s shop) startTogether(spec string) time.Duration {
	GinkgoHelper()
	// Labels open the nodes to this cluster alone.
	label := func(value string) {
		for _, node := range workers() {
			patchNode(node, fmt.Sprintf(`{"metadata": {"labels": {%q: %s}}}`, s.Name, value))
		}
	}
	label("null")
	DeferCleanup(label, "null")
	s.Apply(kube.Shop(spec + ", nodeSelector: {" + s.Name + ": open}"))
	wanted := s.resource().Spec
	Eventually(func() []string { return names(s.servers()) }).Should(HaveLen(wanted.ShardCount()*wanted.MembersPerShard() + wanted.VoterCount()))
	label(`"open"`)
	Eventually(func() bool {
		return !slices.ContainsFunc(s.servers(), func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	}).Should(BeTrue(), "all pods run")
	running := time.Now()
	s.awaitReady()
	return time.Since(running).Round(100 * time.Millisecond)
}

func startRepeatedly(mode v1.Mode, fields string, times int) {
	dropSharedShop()
	s := emptyShop()
	DeferCleanup(s.close)
	s.Apply(kube.Secret("mine", "password"))
	var took []time.Duration
	for install := range times {
		took = append(took, s.startTogether(groupSpec(mode, fields, "auth: {secretRef: {name: mine}}, storage: {retention: Delete}")))
		if install == 0 {
			s.startApplication()
		}
		s.awaitWhole()
		Eventually(s.do).WithArguments("SET", "install", "1", "NX").Should(Equal("OK"), "it starts empty")
		s.expectSound(s.startWriters())

		servers := s.servers()
		s.Delete(s.resource())
		for _, pod := range servers {
			kube.AwaitGone[corev1.Pod](s.Namespace, pod.Name)
			kube.AwaitGone[corev1.PersistentVolumeClaim](s.Namespace, "data-"+pod.Name)
		}
	}
	AddReportEntry("from the pods running to Ready", fmt.Sprint(took))
}

var _ = Describe("When all pods of a new install start at the same moment, each shard has one writable member,", longLocal, func() {
	It("in mode sentinel", func() { startRepeatedly(v1.ModeSentinel, "", *installs) })
	It("in mode cluster", func() { startRepeatedly(v1.ModeCluster, "shards: 3", *installs) })
})
