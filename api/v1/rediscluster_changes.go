package v1

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// ReplaceAnnotation on a member's or a sentinel's Pod, with any value but the empty one, asks for that pod to be
	// made anew on a new volume. It goes with the pod. The old volume is kept.
	ReplaceAnnotation = "redkite.dev/replace"
	// RestartAnnotation on a RedisCluster restarts every pod in turn whenever it gets a new value.
	RestartAnnotation = "redkite.dev/restart"
	// ReplacedLabel on a claim names the pod whose volume it was, until that was replaced.
	ReplacedLabel = "redkite.dev/replaced"
)

const (
	// ReasonAsleep is for Ready: the cluster has no pods, as its spec asks.
	ReasonAsleep Reason = "Asleep"
	// ReasonSuspended is for Stalled.
	ReasonSuspended Reason = "Suspended"
	// ReasonReplacing is for Reconciling.
	ReasonReplacing Reason = "Replacing"
	// ReasonNotReplaced is for Degraded: a member is due for replacement, and cannot be replaced.
	ReasonNotReplaced Reason = "NotReplaced"
)

// ReplaceAfter is the absence that was asked for, or the default. It is 0 for never.
func (s *RedisClusterSpec) ReplaceAfter() time.Duration {
	return ptr.Deref(s.Failover.ReplaceAfter, metav1.Duration{Duration: 10 * time.Minute}).Duration
}

// Services shape the Services that clients use.
type Services struct {
	// Primary is the Service that has the resource's name.
	// +optional
	Primary ServiceSettings `json:"primary,omitzero"`

	// Replicas is the Service for clients that only read.
	// +optional
	Replicas ServiceSettings `json:"replicas,omitzero"`

	// Sentinel is the Service that leads to the sentinels.
	// +optional
	Sentinel ServiceSettings `json:"sentinel,omitzero"`

	// PerPod gives each member and sentinel a Service, whose address SENTINEL, MOVED and CLUSTER replies then give.
	// It has no meaning in mode standalone.
	// +optional
	PerPod *PerPodServices `json:"perPod,omitempty"`
}

// ServiceSettings have the meanings of a Service's fields.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.loadBalancerClass) || has(self.loadBalancerSourceRanges)) || (has(self.type) && self.type == 'LoadBalancer')",fieldPath=".type",message="loadBalancerClass and loadBalancerSourceRanges need type LoadBalancer"
// +kubebuilder:validation:XValidation:rule="!has(self.externalTrafficPolicy) || (has(self.type) && self.type != 'ClusterIP')",fieldPath=".type",message="externalTrafficPolicy needs type NodePort or LoadBalancer"
type ServiceSettings struct {
	// Type is ClusterIP by default.
	// +kubebuilder:validation:Enum=ClusterIP;NodePort;LoadBalancer
	// +optional
	Type corev1.ServiceType `json:"type,omitempty"`

	// Labels are added to the Service.
	// +optional
	Labels Labels `json:"labels,omitempty"`

	// Annotations are added to the Service.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`

	// LoadBalancerClass is the Service's.
	// +optional
	LoadBalancerClass *string `json:"loadBalancerClass,omitempty"`

	// LoadBalancerSourceRanges are the Service's.
	// +optional
	LoadBalancerSourceRanges []string `json:"loadBalancerSourceRanges,omitempty"`

	// ExternalTrafficPolicy is the Service's.
	// +kubebuilder:validation:Enum=Cluster;Local
	// +optional
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`
}

// PodPlaceholder stands for a pod's name in PerPodServices.
const PodPlaceholder = "{pod}"

// PerPodServices describe a Service for each pod. In the host and in annotations' values, {pod} is the pod's name.
//
// +kubebuilder:validation:XValidation:rule="!has(self.host) || self.host.contains('{pod}') || (has(self.type) && self.type == 'NodePort')",fieldPath=".host",message="must contain {pod}, since only with type NodePort do the pods' ports differ"
type PerPodServices struct {
	ServiceSettings `json:",inline"`

	// Host is what clients are given in place of the Service's own address, as in {pod}.redis.example.com.
	// +kubebuilder:validation:MaxLength=200
	// +kubebuilder:validation:Pattern=`^([a-zA-Z0-9]|\{pod\})([-.]*([a-zA-Z0-9]|\{pod\}))*$`
	// +optional
	Host string `json:"host,omitempty"`
}

// NetworkPolicy says who may connect, besides the cluster's own pods and the operator.
type NetworkPolicy struct {
	// Clients may reach the servers and the sentinels. The default is every pod of the namespace.
	// +optional
	Clients []networkingv1.NetworkPolicyPeer `json:"clients,omitempty"`

	// Monitoring may read the metrics. The default is every pod of every namespace.
	// +optional
	Monitoring []networkingv1.NetworkPolicyPeer `json:"monitoring,omitempty"`
}

// UpdatePhase is how far a cluster has come towards the operator's image.
type UpdatePhase string

const (
	// UpdateWaiting waits for its turn, which comes only while the cluster is Ready.
	UpdateWaiting UpdatePhase = "Waiting"
	// UpdateHalted waits because another cluster's update has failed.
	UpdateHalted UpdatePhase = "Halted"
	// UpdateRolling has its turn.
	UpdateRolling UpdatePhase = "Rolling"
	// UpdateFailed has its turn, and has stalled or run out of time.
	UpdateFailed UpdatePhase = "Failed"
)

// UpdateStatus is the move to a new image under updatePolicy FollowOperator.
type UpdateStatus struct {
	// Image is the operator's.
	Image string `json:"image"`

	// Phase is Waiting, Halted (another cluster's update has failed), Rolling or Failed.
	Phase UpdatePhase `json:"phase"`

	// Started is when the cluster got its turn.
	// +optional
	Started *metav1.Time `json:"started,omitempty"`
}
