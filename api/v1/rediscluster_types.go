package v1

import (
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The longest name leaves room for "-shard-9999" and for the 11 characters that Kubernetes adds
// to a StatefulSet's name in a label of 63.

// RedisCluster is a set of Redis-compatible servers, with their storage, Services and password.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rkc
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.shards,statuspath=.status.shardCount,selectorpath=.status.selector
// +kubebuilder:metadata:annotations={"helm.sh/resource-policy=keep","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.status.mode`
// +kubebuilder:printcolumn:name="Shards",type=integer,JSONPath=`.status.shardCount`
// +kubebuilder:printcolumn:name="In-sync",type=string,JSONPath=`.status.inSync`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Durability",type=string,JSONPath=`.status.durability`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Last-failover",type=date,JSONPath=`.status.lastFailover.time`,priority=1
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.status.image`,priority=1
// +kubebuilder:printcolumn:name="Update",type=string,JSONPath=`.status.update.phase`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 40",message="metadata.name may have at most 40 characters, to leave room for the names derived from it"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z][-a-z0-9]*$')",message="metadata.name becomes a Service's name, so it must start with a letter and have no dots"
type RedisCluster struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// +kubebuilder:default={}
	// +optional
	Spec RedisClusterSpec `json:"spec,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Status RedisClusterStatus `json:"status,omitzero"`
}

// RedisClusterList is a list of RedisClusters.
//
// +kubebuilder:object:root=true
type RedisClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RedisCluster `json:"items"`
}

// Mode is the shape of a cluster.
// +kubebuilder:validation:Enum=standalone;sentinel;cluster
type Mode string

const (
	// ModeStandalone is one server.
	ModeStandalone Mode = "standalone"
	// ModeSentinel is a primary and its replicas, with sentinels that fail it over.
	ModeSentinel Mode = "sentinel"
	// ModeCluster is shards that speak Redis Cluster, with the same sentinels.
	ModeCluster Mode = "cluster"
)

// Durability says when a write is acknowledged.
// +kubebuilder:validation:Enum=Safe;Strict;Async
type Durability string

const (
	// DurabilitySafe acknowledges what would survive the loss of any one machine's memory.
	DurabilitySafe Durability = "Safe"
	// DurabilityStrict acknowledges what every in-sync member has fsynced.
	DurabilityStrict Durability = "Strict"
	// DurabilityAsync acknowledges what has run.
	DurabilityAsync Durability = "Async"
)

// UpdatePolicy says which image runs when the spec names none.
// +kubebuilder:validation:Enum=Pinned;FollowOperator
type UpdatePolicy string

const (
	// UpdatePinned keeps the image that last ran.
	UpdatePinned UpdatePolicy = "Pinned"
	// UpdateFollowOperator moves to the operator's default image whenever that changes.
	UpdateFollowOperator UpdatePolicy = "FollowOperator"
)

// Retention says what becomes of volumes and generated Secrets when their cluster is deleted.
// +kubebuilder:validation:Enum=Keep;Delete
type Retention string

const (
	// RetentionKeep leaves them, so that applying the resource again resumes them.
	RetentionKeep Retention = "Keep"
	// RetentionDelete deletes them with the resource.
	RetentionDelete Retention = "Delete"
)

// RedisClusterSpec describes the cluster. An empty one gives a safe standalone server.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.durability) && self.durability == 'Strict' && has(self.storage) && has(self.storage.ephemeral) && self.storage.ephemeral)",fieldPath=".durability",message="Strict needs a volume, and storage.ephemeral has none"
// +kubebuilder:validation:XValidation:rule="!(has(self.image) && has(self.updatePolicy) && self.updatePolicy == 'FollowOperator')",fieldPath=".updatePolicy",message="FollowOperator cannot be combined with image"
// +kubebuilder:validation:XValidation:rule="!has(self.shards) || self.shards == 1 || (has(self.mode) && self.mode == 'cluster')",fieldPath=".shards",message="only mode cluster has more than one shard"
// +kubebuilder:validation:XValidation:rule="!has(self.replicasPerShard) || self.replicasPerShard == 0 || (has(self.mode) && self.mode != 'standalone')",fieldPath=".replicasPerShard",message="mode standalone has no replicas; use mode sentinel"
// +kubebuilder:validation:XValidation:rule="!(has(self.sentinel) && has(self.sentinel.requireAuth) && self.sentinel.requireAuth && has(self.auth) && has(self.auth.disabled) && self.auth.disabled)",fieldPath=".sentinel.requireAuth",message="needs a password, and auth.disabled has none"
// +kubebuilder:validation:XValidation:rule="!(has(self.announce) && self.announce == 'PodIP' && has(self.services) && has(self.services.perPod))",fieldPath=".announce",message="cannot be combined with services.perPod, whose addresses are announced"
type RedisClusterSpec struct {
	// Mode is the shape of the cluster.
	// +kubebuilder:default=standalone
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// Shards is the number of shards in mode cluster. The default is 3.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1000
	// +optional
	Shards *int32 `json:"shards,omitempty"`

	// ReplicasPerShard counts a shard's members besides its primary. The default is 2 in mode sentinel and 1 in mode cluster.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=9
	// +optional
	ReplicasPerShard *int32 `json:"replicasPerShard,omitempty"`

	// Failover says when a silent primary is succeeded, and when a silent member is replaced.
	// +optional
	Failover FailoverSettings `json:"failover,omitzero"`

	// Sentinel describes the voters, which decide failovers in modes sentinel and cluster.
	// +optional
	Sentinel SentinelSettings `json:"sentinel,omitzero"`

	// Announce says how SENTINEL, MOVED and CLUSTER replies name a member. The default is Hostname.
	// +optional
	Announce Announce `json:"announce,omitempty"`

	// Durability says when a write is acknowledged: Safe and Strict lose none in a crash, Async may.
	// The default is Safe, or Async with ephemeral storage.
	// +optional
	Durability Durability `json:"durability,omitempty"`

	// Storage describes each member's volume.
	// +optional
	Storage Storage `json:"storage,omitzero"`

	// Config holds redis.conf settings by name. A value is a string, a number, a boolean or a list of them.
	// +kubebuilder:validation:MaxProperties=256
	// +optional
	Config map[string]apiextensionsv1.JSON `json:"config,omitempty"`

	// Auth says where the application's password comes from. By default one is generated.
	// +optional
	Auth Auth `json:"auth,omitzero"`

	// TLS secures every connection. It can be turned on and off while the cluster runs; {} is enough.
	// +optional
	TLS *TLS `json:"tls,omitempty"`

	// Image is the server's image. By default a cluster starts on the operator's own release.
	// +kubebuilder:validation:Pattern=`^\S+$`
	// +optional
	Image string `json:"image,omitempty"`

	// UpdatePolicy says what an operator upgrade does when no image is named.
	// Pinned, the default, restarts nothing; FollowOperator moves to the new release, a few clusters at a time.
	// +optional
	UpdatePolicy UpdatePolicy `json:"updatePolicy,omitempty"`

	// Services shape the Services that clients use, and can give each pod one for clients outside Kubernetes.
	// +optional
	Services Services `json:"services,omitzero"`

	// NetworkPolicy has the operator make one; {} admits the clients in this namespace.
	// +optional
	NetworkPolicy *NetworkPolicy `json:"networkPolicy,omitempty"`

	// Suspend has the operator change and heal nothing. Failovers go on, and the Services and the status follow them.
	// +optional
	Suspend bool `json:"suspend,omitempty"`

	// Sleep stops every pod. The volumes, Secrets and Services stay, and the cluster wakes with its data.
	// +optional
	Sleep bool `json:"sleep,omitempty"`

	DataSettings `json:",inline"`

	PodSettings `json:",inline"`
}

// Storage describes a member's volume.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.ephemeral) && self.ephemeral && (has(self.size) || has(self.storageClassName)))",fieldPath=".ephemeral",message="ephemeral storage has no volume, so it takes no size or storageClassName"
type Storage struct {
	// Size can grow and cannot shrink. The default is three times the memory limit.
	// +kubebuilder:validation:XValidation:rule="type(self) == string && quantity(self).compareTo(quantity('16Mi')) >= 0",message="must be at least 16Mi, with a unit such as Gi"
	// +kubebuilder:validation:XValidation:rule="type(self) != string || quantity(self).compareTo(quantity(oldSelf)) >= 0",message="a volume cannot shrink"
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// StorageClassName is the volumes' class; a change moves one member at a time. The default is the Kubernetes cluster's.
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`

	// Retention says whether volumes and generated Secrets outlive the resource. The default is Keep.
	// +optional
	Retention Retention `json:"retention,omitempty"`

	// Ephemeral makes a cache: no volume, no log and no snapshot. A restart empties it.
	// +optional
	Ephemeral bool `json:"ephemeral,omitempty"`

	// Labels are added to the volume claims.
	// +optional
	Labels Labels `json:"labels,omitempty"`

	// Annotations are added to the volume claims.
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Labels are labels of the user's, beside the operator's own.
// +kubebuilder:validation:MaxProperties=64
// +kubebuilder:validation:XValidation:rule="self.all(name, !name.startsWith('redkite.dev/') && name != 'app.kubernetes.io/managed-by')",message="app.kubernetes.io/managed-by and the labels under redkite.dev/ belong to the operator"
type Labels map[string]string

// Auth says where the password of the user named "default" comes from.
//
// +kubebuilder:validation:XValidation:rule="!(has(self.disabled) && self.disabled && has(self.secretRef))",fieldPath=".disabled",message="cannot be combined with secretRef"
type Auth struct {
	// SecretRef names a password of your own. The Secret is only read.
	// +optional
	SecretRef *SecretKeyRef `json:"secretRef,omitempty"`

	// Disabled lets any client that can reach the server use it without a password.
	// +optional
	Disabled bool `json:"disabled,omitempty"`

	// Overlap is how long a replaced password still works, also a RedisUser's. The default is 24h.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$`
	// +kubebuilder:validation:MinLength=2
	// +optional
	Overlap *metav1.Duration `json:"overlap,omitempty"`
}

// SecretKeyRef names a value in a Secret in the cluster's namespace.
type SecretKeyRef struct {
	// Name is the Secret's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`

	// Key is the entry that holds the password.
	// +kubebuilder:default=password
	// +kubebuilder:validation:MinLength=1
	// +optional
	Key string `json:"key,omitempty"`
}

// PodSettings shape a member's pod. Changing one restarts the pod.
type PodSettings struct {
	// Resources are the server container's. The memory limit is 1Gi by default, and maxmemory follows from it.
	// +kubebuilder:validation:XValidation:rule="!has(self.limits) || !('memory' in self.limits) || (type(self.limits['memory']) == int ? self.limits['memory'] >= 134217728 : quantity(self.limits['memory']).compareTo(quantity('128Mi')) >= 0)",message="limits.memory must be at least 128Mi"
	// +optional
	Resources corev1.ResourceRequirements `json:"resources,omitzero"`

	// ImagePullPolicy is the server container's.
	// +kubebuilder:validation:Enum=Always;IfNotPresent;Never
	// +optional
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`

	// ImagePullSecrets replace the operator's default ones.
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// ServiceAccountName is the pod's. Without it, no API token is mounted.
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// PodLabels are added to the pod.
	// +optional
	PodLabels Labels `json:"podLabels,omitempty"`

	// PodAnnotations are added to the pod.
	// +optional
	PodAnnotations map[string]string `json:"podAnnotations,omitempty"`

	// NodeSelector is the pod's.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Affinity is the pod's.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// Tolerations are the pod's.
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// TopologySpreadConstraints are the pod's.
	// +optional
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// PriorityClassName is the pod's.
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// PodSecurityContext is the pod's. Fields left out keep defaults that meet the restricted Pod Security level.
	// +optional
	PodSecurityContext *corev1.PodSecurityContext `json:"podSecurityContext,omitempty"`

	// SecurityContext is the server container's. Fields left out keep defaults that meet the restricted Pod Security level.
	// +optional
	SecurityContext *corev1.SecurityContext `json:"securityContext,omitempty"`

	// Env is added to the server's environment.
	// +listType=map
	// +listMapKey=name
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`

	// ExtraVolumes are added to the pod.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(volume, !(volume.name in ['data', 'redkite']))",message="the volumes named data and redkite belong to the operator"
	// +listType=map
	// +listMapKey=name
	// +optional
	ExtraVolumes []corev1.Volume `json:"extraVolumes,omitempty"`

	// ExtraVolumeMounts are added to the server's container.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(mount, !(mount.mountPath in ['/data', '/etc/redkite']) && !mount.mountPath.startsWith('/data/') && !mount.mountPath.startsWith('/etc/redkite/'))",message="/data and /etc/redkite belong to the operator"
	// +optional
	ExtraVolumeMounts []corev1.VolumeMount `json:"extraVolumeMounts,omitempty"`

	// ExtraContainers run beside the server.
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.all(container, container.name != 'server')",message="the container named server belongs to the operator"
	// +listType=map
	// +listMapKey=name
	// +optional
	ExtraContainers []corev1.Container `json:"extraContainers,omitempty"`
}
