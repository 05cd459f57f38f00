//go:build e2e

package e2e

import (
	"net"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// failOverAlone stops shard 0's primary for good, so that no restart can stand in for a failover, and ends the
// outage once a writer has followed. The outage may be that of the API server.
func (s shop) failOverAlone(following *writer, begin func() (end func())) {
	GinkgoHelper()
	old := s.primary(0)
	end := begin()
	onProcess(old, "kill -STOP $pid")
	following.awaitProgress()
	end()
	Eventually(func() error { _, err := kube.Fetch[corev1.Pod](s.Namespace, old.Name)(); return err }).Should(Succeed())
	s.kill(old)
	s.awaitRestarted(old)
}

var _ = inGroupModes(scenario{
	text: "when the primary dies while the operator is down, clients follow the failover", labels: longLocal,
	body: func(s shop, all writers) { s.failOverAlone(all.following(), stopOperator) },
})

var _ = inGroupModes(scenario{
	text: "when the primary dies while the API server is down, clients follow the failover", labels: longLocal,
	body: func(s shop, all writers) {
		s.failOverAlone(all.following(), func() func() {
			end := func() {
				onLocalCluster("thaw", "control")
				s.app.fromNode = false
			}
			DeferCleanup(end)
			s.app.fromNode = true
			onLocalCluster("freeze", "control")
			return end
		})
	},
})

var _ = inGroupModes(scenario{
	text: "when the primary dies while DNS is down, clients that are given addresses follow the failover", labels: longLocal,
	fields: "announce: PodIP",
	body: func(s shop, _ writers) {
		service := func(name string) string { return kube.Await[corev1.Service](s.Namespace, name).Spec.ClusterIP }
		withoutNames := clusterClient.with("-address", net.JoinHostPort(service("shop"), "6379"))
		if s.mode() == v1.ModeSentinel {
			withoutNames = s.sentinelClient().with("-sentinels", net.JoinHostPort(service("shop-sentinel"), "26379"))
		}
		following := s.startWriterAs(route{"client without DNS", withoutNames})
		s.failOverAlone(following, func() func() {
			dns := kube.Await[corev1.Service](kube.Namespace{Cluster: cluster, Name: "kube-system"}, "kube-dns")
			end := func() { mergePatch(dns, `{"spec": {"selector": {"outage": null}}}`) }
			DeferCleanup(end)
			mergePatch(dns, `{"spec": {"selector": {"outage": "true"}}}`)
			Eventually(s.app.run).WithArguments("do", "PING").Should(ContainSubstring("lookup"))
			return end
		})
		following.expectNothingLost()
	},
})
