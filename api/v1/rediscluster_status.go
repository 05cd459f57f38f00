package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// RedisClusterStatus is what the operator last saw.
type RedisClusterStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling, Stalled and Degraded.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Mode is the mode in force, which follows the spec's once a change is complete.
	// +optional
	Mode Mode `json:"mode,omitempty"`

	// ShardCount is the number of shards that exist now.
	// +optional
	ShardCount int32 `json:"shardCount,omitempty"`

	// Selector selects the data members' pods, for the scale subresource.
	// +optional
	Selector string `json:"selector,omitempty"`

	// InSync is the number of members that hold every acknowledged write, over the number wanted.
	// +optional
	InSync string `json:"inSync,omitempty"`

	// Shards are the shards, in order.
	// +listType=atomic
	// +optional
	Shards []ShardStatus `json:"shards,omitempty"`

	// Voters are the sentinels that are in the group.
	// +listType=atomic
	// +optional
	Voters []VoterStatus `json:"voters,omitempty"`

	// Resharding is present while slots move.
	// +optional
	Resharding *ReshardingStatus `json:"resharding,omitempty"`

	// LastFailover is the last change of a shard's primary.
	// +optional
	LastFailover *FailoverStatus `json:"lastFailover,omitempty"`

	// ActiveConfirmation is the value of the annotation redkite.dev/confirm while its change is under way.
	// +optional
	ActiveConfirmation string `json:"activeConfirmation,omitempty"`

	// SpentConfirmation is that value once its change is complete or called off. It confirms no other.
	// +optional
	SpentConfirmation string `json:"spentConfirmation,omitempty"`

	// Image is the image that last served. It goes on running until the spec moves it.
	// +optional
	Image string `json:"image,omitempty"`

	// Update is present while the cluster follows the operator and does not yet serve from its image.
	// +optional
	Update *UpdateStatus `json:"update,omitempty"`

	// Restart is the last value of the annotation redkite.dev/restart.
	// +optional
	Restart string `json:"restart,omitempty"`

	// AbsentSince holds, for each pod that neither the operator nor the sentinels hear, when that began.
	// +optional
	AbsentSince map[string]metav1.Time `json:"absentSince,omitempty"`

	// Addresses holds the host and port that clients are given for each pod, under services.perPod.
	// +optional
	Addresses map[string]string `json:"addresses,omitempty"`

	// Durability is the level that was last seen in force.
	// +optional
	Durability Durability `json:"durability,omitempty"`

	// TLS is present while every member takes TLS.
	// +optional
	TLS *TLSStatus `json:"tls,omitempty"`

	DataStatus `json:",inline"`

	// Host is the fully qualified name that clients connect to, on port 6379.
	// +optional
	Host string `json:"host,omitempty"`

	// Settings names the settings that the operator has given the server, so that one taken out of
	// the spec goes back to its default.
	// +listType=set
	// +optional
	Settings []string `json:"settings,omitempty"`

	// KeyspaceEvents is notify-keyspace-events as the application last set it. A server starts with it.
	// +optional
	KeyspaceEvents string `json:"keyspaceEvents,omitempty"`

	// FormerKeyspaceEvents is the value before that, for as long as a member may still have it.
	// +optional
	FormerKeyspaceEvents *string `json:"formerKeyspaceEvents,omitempty"`
}

// ShardStatus is one primary and its replicas.
type ShardStatus struct {
	// Index is the shard's number, from 0.
	Index int32 `json:"index"`

	// Primary is the pod that takes writes. It is absent while the shard is down.
	// +optional
	Primary string `json:"primary,omitempty"`

	// LastPrimary is the pod that last did, while Primary is absent.
	// +optional
	LastPrimary string `json:"lastPrimary,omitempty"`

	// Epoch grows with every promotion.
	// +optional
	Epoch int64 `json:"epoch,omitempty"`

	// Slots are the shard's hash slots in mode cluster, as in "0-5460,6000".
	// +optional
	Slots string `json:"slots,omitempty"`

	// SlotCount is how many they are.
	// +optional
	SlotCount int32 `json:"slotCount,omitempty"`

	// Members are the shard's members.
	// +listType=atomic
	// +optional
	Members []MemberStatus `json:"members,omitempty"`
}

// MemberStatus is one data server.
type MemberStatus struct {
	// Name is the pod's.
	Name string `json:"name"`

	// Role is primary or replica.
	// +optional
	Role string `json:"role,omitempty"`

	// InSync is true if it holds every acknowledged write, and so may lead.
	// +optional
	InSync bool `json:"inSync,omitempty"`

	// Down is true if the voters do not hear it.
	// +optional
	Down bool `json:"down,omitempty"`

	// Node is where the pod runs.
	// +optional
	Node string `json:"node,omitempty"`
}

// VoterStatus is one sentinel.
type VoterStatus struct {
	// Name is the pod's.
	Name string `json:"name"`

	// Learner is true until it has caught up and votes.
	// +optional
	Learner bool `json:"learner,omitempty"`

	// Down is true if the others do not hear it.
	// +optional
	Down bool `json:"down,omitempty"`
}

// ReshardingStatus is the progress of a change in the number of shards.
type ReshardingStatus struct {
	// Shards is the number of shards that the slots are being spread over.
	Shards int32 `json:"shards"`

	// SlotsMoved is how many of SlotsToMove have arrived.
	SlotsMoved int32 `json:"slotsMoved"`

	// SlotsToMove is how many slots change hands in all.
	SlotsToMove int32 `json:"slotsToMove"`
}

// FailoverStatus is a change of a shard's primary.
type FailoverStatus struct {
	// Time is when the operator saw it.
	Time metav1.Time `json:"time"`

	// Shard is the shard's number.
	Shard int32 `json:"shard"`

	// From is the pod that led before.
	// +optional
	From string `json:"from,omitempty"`

	// To is the pod that leads since.
	To string `json:"to"`

	// Cause is failure, switchover, vacancy (the primary restarted or was retired), forced or rebuild.
	Cause string `json:"cause"`
}
