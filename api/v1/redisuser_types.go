package v1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RedisUser is an account on every member of a RedisCluster. Secret NAME-user says how to connect as it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=rku
// +kubebuilder:subresource:status
// +kubebuilder:metadata:annotations={"helm.sh/resource-policy=keep","argocd.argoproj.io/sync-options=Prune=false,Delete=false"}
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Status",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 248",message="metadata.name may have at most 248 characters, to leave room for its Secret's name"
// +kubebuilder:validation:XValidation:rule="has(self.spec.username) || self.metadata.name != 'default' && !self.metadata.name.startsWith('redkite-')",message="the user named default and those that start with redkite- belong to the cluster: set spec.username"
type RedisUser struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec RedisUserSpec `json:"spec"`
	// +kubebuilder:default={}
	// +optional
	Status RedisUserStatus `json:"status,omitzero"`
}

// RedisUserList is a list of RedisUsers.
//
// +kubebuilder:object:root=true
type RedisUserList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RedisUser `json:"items"`
}

// RedisUserSpec describes the account.
type RedisUserSpec struct {
	// Cluster names a RedisCluster in this namespace.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:Pattern=`^[a-z][-a-z0-9]*$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a user cannot move to another cluster"
	Cluster string `json:"cluster"`

	// Username is what clients log in as. The default is the resource's name.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[!-~]+$`
	// +kubebuilder:validation:XValidation:rule="self != 'default' && !self.startsWith('redkite-')",message="the user named default and those that start with redkite- belong to the cluster"
	// +optional
	Username string `json:"username,omitempty"`

	// Rules are ACL rules about commands, keys and channels, such as "+@read" and "~cart:*". An item may hold several.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:XValidation:rule=`self.all(item, !item.matches('(?i)(^|\\s)([><#!]|(on|off|nopass|resetpass|reset)(\\s|$))'))`,message="rules speak only of commands, keys and channels: the user is always on, and its password comes from a Secret"
	// +listType=atomic
	Rules []string `json:"rules"`

	// PasswordSecretRef names a password of your own, in this namespace. By default one is generated.
	// +optional
	PasswordSecretRef *SecretKeyRef `json:"passwordSecretRef,omitempty"`
}

// RedisUserStatus is what the operator last saw.
type RedisUserStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	// +kubebuilder:default=-1
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions are Ready, Reconciling and Stalled.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Rules are the last that every member accepted. They stay in force while newer ones are refused.
	// +listType=atomic
	// +optional
	Rules []string `json:"rules,omitempty"`
}

// Username is what clients log in as.
func (u *RedisUser) Username() string { return cmp.Or(u.Spec.Username, u.Name) }

// SecretName names the Secret that says how to connect as the user.
func (u *RedisUser) SecretName() string { return u.Name + "-user" }
