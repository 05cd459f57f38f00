package objects

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestPodAddress(t *testing.T) {
	onNode := &corev1.Pod{Status: corev1.PodStatus{HostIP: "192.0.2.1"}}
	for _, c := range []struct {
		perPod  string
		pod     *corev1.Pod
		ingress []corev1.LoadBalancerIngress
		want    string
	}{
		{perPod: `{}`, want: "[fd00::1]:6379"},
		{perPod: `{type: NodePort}`, pod: onNode, want: "192.0.2.1:30001"},
		{perPod: `{type: NodePort}`},
		{perPod: `{type: NodePort, host: nodes.example}`, want: "nodes.example:30001"},
		{perPod: `{type: LoadBalancer, host: "{pod}.example"}`, pod: onNode},
		{perPod: `{type: LoadBalancer}`, ingress: []corev1.LoadBalancerIngress{{IP: "192.0.2.2", Hostname: "lb.example"}}, want: "lb.example:6379"},
	} {
		build := builderFor(t, `{mode: sentinel, services: {perPod: `+c.perPod+`}}`)
		service := build.PodService(Place{})
		service.Spec.ClusterIP, service.Spec.Ports[0].NodePort, service.Status.LoadBalancer.Ingress = "fd00::1", 30001, c.ingress
		if got := build.PodAddress(service, c.pod); got != c.want {
			t.Errorf("%s: got %q, want %q", c.perPod, got, c.want)
		}
	}
}

// A different digest would restart every sentinel when the operator is upgraded.
func TestTheSentinelsRevisionNeverChanges(t *testing.T) {
	if got, want := builderFor(t, `{mode: sentinel}`).Revision(Voters), "2fd69f5e18e951c2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
