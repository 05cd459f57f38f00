//go:build e2e

package e2e

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When the server's node freezes, Ready turns false, and true again at the thaw", Label("long", "local"), func() {
	// Apart from the operator, whose failover is not the subject here.
	operators := cluster.Run("kubectl", "--namespace", "redkite-system", "get", "pods", "--output=jsonpath={.items[*].spec.nodeName}")
	s := newShop(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
		{key: kubernetes.io/hostname, operator: NotIn, values: [` + strings.ReplaceAll(operators, " ", ",") + `]}]}]}}}`)
	writer := s.startWriter()
	node := s.pod().Spec.NodeName

	onLocalCluster("freeze", node)
	DeferCleanup(onLocalCluster, "thaw", node)
	s.AwaitShop(v1.ConditionReconciling, v1.ReasonUnreachable, podName)
	onLocalCluster("thaw", node)
	Expect(s.awaitReady().Status.Durability).To(Equal(v1.DurabilitySafe))
	writer.expectNothingLost()
})

var _ = inGroupModes(scenario{
	text: "when the primary's node freezes, another leads, and at the thaw the old one acknowledges nothing and serves nothing stale", labels: longLocal,
	body: func(s shop, all writers) {
		if s.primary(0).Spec.NodeName == s.app.pod.Spec.NodeName {
			s.switchOver(0)
		}
		old := s.primary(0)
		node := old.Spec.NodeName
		Expect(node).NotTo(Equal(s.app.pod.Spec.NodeName))
		const key = "{b}frozen" // of shard 0
		reading, writing := s.connect("-address", addressOf(old)), s.connect("-address", addressOf(old))
		Expect(writing.do("SET", key, "before")).To(Equal("OK"))

		onLocalCluster("freeze", node)
		DeferCleanup(onLocalCluster, "thaw", node)
		all.following().awaitProgress()
		Expect(ready(kube.Await[corev1.Pod](s.Namespace, old.Name))).To(BeTrue(), "the failover is over before Kubernetes notices")
		Eventually(func() string { return s.primary(0).Name }).ShouldNot(Equal(old.Name))
		all.awaitProgress()
		Eventually(s.ask).WithArguments(s.primary(0), "SET", key, "after").Should(Equal("OK"))

		// The frozen node's kernel takes these, so they are the first that the server sees.
		reading.send("GET", key)
		writing.send("SET", key, "deposed")
		onLocalCluster("thaw", node)
		Expect(reading.receive()).To(MatchRegexp("^(closed|after|MOVED|MASTERDOWN|CLUSTERDOWN)"))
		Expect(writing.receive()).To(MatchRegexp("^(closed|READONLY|MOVED|MASTERDOWN|CLUSTERDOWN)"))
		s.awaitWhole()
		Expect(s.do("GET", key)).To(Equal("after"))
	},
})
