//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"strconv"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = inGroupModes(scenario{
	text: "when each pod gets a node port, clients are given those, and follow a switchover by them", labels: long,
	body: func(s shop, _ writers) {
		mode, processes := s.mode(), s.processes()
		s.change(groupSpec(mode, "services: {perPod: {type: NodePort}}"))
		Expect(s.processes()).To(Equal(processes))
		outer := func(pod *corev1.Pod) (host, port string) {
			return pod.Status.HostIP, strconv.Itoa(int(kube.Await[corev1.Service](s.Namespace, pod.Name).Spec.Ports[0].NodePort))
		}
		outsider := route{"client by node ports", []string{"-cluster", "-address", net.JoinHostPort(outer(s.pod()))}}
		if mode == v1.ModeSentinel {
			outsider.flags = []string{"-sentinels", net.JoinHostPort(outer(s.voters()[0])), "-master", "shop"}
		}
		expectGiven := func(g Gomega) {
			host, port := outer(s.primary(0))
			if mode == v1.ModeCluster {
				g.Expect(s.ask(s.primary(1), "GET", "{b}key")).To(Equal("MOVED 3300 " + host + ":" + port))
				g.Expect(s.ask(s.primary(1), "CLUSTER", "SLOTS")).To(And(ContainSubstring(host+" "+port), Not(ContainSubstring("headless"))))
				return
			}
			for _, voter := range s.voters() {
				g.Expect(askFor[[2]string](g, s, voter, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", "shop")).To(Equal([2]string{host, port}))
				g.Expect(s.ask(voter, "SENTINEL", "SENTINELS", "shop")).NotTo(MatchRegexp(`ip[: ]\S*headless`))
			}
			g.Expect(s.ask(s.replica(0), "ROLE")).To(MatchRegexp(`^\[slave (%s|\S+headless\S+) 6379 `, s.primary(0).Status.PodIP), "members keep to their own addresses")
		}
		Eventually(expectGiven).Should(Succeed())
		writer, old := s.startWriterAs(outsider), s.primary(0)
		s.evict(old)
		s.awaitRestarted(old)
		s.awaitReady()
		Eventually(expectGiven).Should(Succeed())
		writer.expectNothingLost()

		s.change(groupSpec(mode))
		kube.AwaitGone[corev1.Service](s.Namespace, podName)
	},
})

// The local cluster has no load balancer and enforces no policy, so these are checked as objects.
var _ = inGroupModes(scenario{
	text: "when load balancers and a NetworkPolicy are asked for, the objects say so and go again", labels: long,
	body: func(s shop, _ writers) {
		mode := s.mode()
		s.Apply(kube.Shop(groupSpec(mode, `networkPolicy: {}, services: {perPod: {type: LoadBalancer, annotations: {example.com/name: "{pod}"}},
			primary: {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24], annotations: {example.com/internal: "true"}}}`)))
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonUpdating, "to get an address")
		kube.Await[corev1.Service](s.Namespace, "shop", HaveField("Spec.LoadBalancerSourceRanges", ConsistOf("192.0.2.0/24")), HaveField("Annotations", HaveKey("example.com/internal")))
		policy := kube.Await[networkingv1.NetworkPolicy](s.Namespace, "shop")
		selects := func(selector *metav1.LabelSelector, object client.Object) bool {
			return labels.SelectorFromSet(selector.MatchLabels).Matches(labels.Set(object.GetLabels()))
		}
		for _, pod := range s.servers() {
			Expect(selects(&policy.Spec.PodSelector, pod) && selects(policy.Spec.Ingress[0].From[0].PodSelector, pod)).To(BeTrue(), pod.Name)
			service := kube.Await[corev1.Service](s.Namespace, pod.Name, HaveField("Annotations", HaveKeyWithValue("example.com/name", pod.Name)))
			// Its own address stands in for a balancer's, so that the writers get through.
			assigned := fmt.Sprintf(`{"status": {"loadBalancer": {"ingress": [{"hostname": "%s.%s.svc"}]}}}`, pod.Name, s.Name)
			Expect(s.Client.Status().Patch(context.Background(), service, client.RawPatch(client.Merge.Type(), []byte(assigned)))).To(Succeed())
		}
		Expect(s.awaitReady().Status.Addresses).To(HaveKeyWithValue(podName, podName+"."+s.Name+".svc:6379"))
		operator, home := policy.Spec.Ingress[0].From[1], shop{Namespace: kube.Namespace{Cluster: cluster, Name: "redkite-system"}}
		Expect(selects(operator.NamespaceSelector, kube.Await[corev1.Namespace](kube.Namespace{Cluster: cluster}, home.Name))).To(BeTrue())
		Expect(operator.NamespaceSelector.MatchLabels).NotTo(BeEmpty())
		Expect(selects(operator.PodSelector, home.pods()[0])).To(BeTrue())

		s.change(groupSpec(mode))
		kube.AwaitGone[networkingv1.NetworkPolicy](s.Namespace, "shop")
		kube.Await[corev1.Service](s.Namespace, "shop", HaveField("Spec.Type", corev1.ServiceTypeClusterIP), HaveField("Annotations", Not(HaveKey("example.com/internal"))))
	},
})
