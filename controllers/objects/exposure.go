package objects

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/settings"
)

// Exposed gives a Service what the user asked of it.
func Exposed(service *corev1.Service, asked redkitev1.ServiceSettings) *corev1.Service {
	service.Labels, service.Annotations = merged(asked.Labels, service.Labels), merged(asked.Annotations)
	service.Spec.Type, service.Spec.ExternalTrafficPolicy = asked.Type, asked.ExternalTrafficPolicy
	service.Spec.LoadBalancerClass, service.Spec.LoadBalancerSourceRanges = asked.LoadBalancerClass, asked.LoadBalancerSourceRanges
	return service
}

// PodService leads to one pod, ready or not, and has its name.
func (b Builder) PodService(place Place) *corev1.Service {
	pod := b.names().Pod(place)
	service := b.service(pod, clientPortName, map[string]string{appsv1.StatefulSetPodNameLabel: pod})
	if place.Set == Voters {
		service.Spec.Ports = b.SentinelService().Spec.Ports
	}
	service.Spec.PublishNotReadyAddresses = true
	Exposed(service, b.Cluster.Spec.Services.PerPod.ServiceSettings)
	for key, value := range service.Annotations {
		service.Annotations[key] = strings.ReplaceAll(value, redkitev1.PodPlaceholder, pod)
	}
	return service
}

// PodAddress is the host and port of a live PodService, or empty while it has none. Its pod may be nil.
func (b Builder) PodAddress(service *corev1.Service, pod *corev1.Pod) string {
	host, port := service.Spec.ClusterIP, service.Spec.Ports[0].Port
	switch service.Spec.Type {
	case corev1.ServiceTypeNodePort:
		host, port = cmp.Or(pod, &corev1.Pod{}).Status.HostIP, service.Spec.Ports[0].NodePort
	case corev1.ServiceTypeLoadBalancer:
		ingress := first(service.Status.LoadBalancer.Ingress, func(corev1.LoadBalancerIngress) bool { return true })
		if host = cmp.Or(ingress.Hostname, ingress.IP); host == "" {
			return ""
		}
	}
	if host = cmp.Or(strings.ReplaceAll(b.Cluster.Spec.Services.PerPod.Host, redkitev1.PodPlaceholder, service.Name), host); host == "" {
		return ""
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// NetworkPolicy admits the cluster's own pods and the operator to every port, and others as the spec says.
// It leaves outgoing connections alone.
func (b Builder) NetworkPolicy() *networkingv1.NetworkPolicy {
	asked := cmp.Or(b.Cluster.Spec.NetworkPolicy.DeepCopy(), &redkitev1.NetworkPolicy{})
	if len(asked.Clients) == 0 {
		asked.Clients = []networkingv1.NetworkPolicyPeer{{PodSelector: &metav1.LabelSelector{}}}
	}
	if len(asked.Monitoring) == 0 {
		asked.Monitoring = []networkingv1.NetworkPolicyPeer{{NamespaceSelector: &metav1.LabelSelector{}}}
	}
	operator := networkingv1.NetworkPolicyPeer{
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: With(nil, corev1.LabelMetadataName, b.Platform.Namespace)},
		PodSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{nameLabel: "redkite-operator"}},
	}
	ports := func(numbers ...int32) (ports []networkingv1.NetworkPolicyPort) {
		for _, number := range numbers {
			ports = append(ports, networkingv1.NetworkPolicyPort{Protocol: new(corev1.ProtocolTCP), Port: new(intstr.FromInt32(number))})
		}
		return ports
	}
	own := metav1.LabelSelector{MatchLabels: b.labels()}
	return &networkingv1.NetworkPolicy{
		ObjectMeta: b.meta(b.names().PrimaryService()),
		Spec: networkingv1.NetworkPolicySpec{
			PodSelector: own,
			PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
			Ingress: []networkingv1.NetworkPolicyIngressRule{
				{From: []networkingv1.NetworkPolicyPeer{{PodSelector: &own}, operator}},
				{From: asked.Clients, Ports: ports(settings.ClientPort, settings.PrimaryPort, settings.SentinelPort)},
				{From: asked.Monitoring, Ports: ports(settings.HTTPPort)},
			},
		},
	}
}
