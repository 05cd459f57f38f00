package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Announce says how members are named to clients.
// +kubebuilder:validation:Enum=Hostname;PodIP
type Announce string

const (
	// AnnounceHostname gives each member's stable, fully qualified name.
	AnnounceHostname Announce = "Hostname"
	// AnnouncePodIP gives its pod's address, for clients that cannot use the cluster's DNS.
	AnnouncePodIP Announce = "PodIP"
)

// FailoverSettings say when a primary is replaced.
type FailoverSettings struct {
	// DownAfter is how long a member may be silent before it counts as down. The default is 1s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ms|s|m|h))+$') && duration(self) >= duration('500ms') && duration(self) <= duration('10m')",message="must be from 500ms to 10m, with a unit such as s"
	// +optional
	DownAfter *metav1.Duration `json:"downAfter,omitempty"`

	// ReplaceAfter is how long a member or a sentinel may be unreachable before it is made anew on a new volume.
	// The default is 10m, and 0s is never.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,5}(s|m|h))+$') && (duration(self) == duration('0s') || duration(self) >= duration('1m'))",message="must be 0s or at least 1m, with a unit such as m"
	// +optional
	ReplaceAfter *metav1.Duration `json:"replaceAfter,omitempty"`
}

// SentinelSettings describe the voters. They take the members' image, pull secrets, service account,
// security contexts, labels and annotations.
type SentinelSettings struct {
	// Replicas is the number of sentinels. The default is 3.
	// +kubebuilder:validation:Enum=1;3;5;7
	// +optional
	Replicas *int32 `json:"replicas,omitempty"`

	// MasterName is what Sentinel clients ask for. The default is the resource's name.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[-_.A-Za-z0-9]+$`
	// +optional
	MasterName string `json:"masterName,omitempty"`

	// RequireAuth has the sentinels ask for the application's password. By default they answer with or without it.
	// +optional
	RequireAuth bool `json:"requireAuth,omitempty"`

	// Resources are the sentinel container's. The default is a memory limit of 128Mi and a CPU request of 20m.
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// NodeSelector is the pod's. The default is the members'.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Affinity is the pod's. The default is the members' node affinity.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// Tolerations are the pod's. The default is the members'.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// TopologySpreadConstraints are the pod's.
	// +optional
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// PriorityClassName is the pod's. The default is the members'.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`
}
