// Package v1 is the redkite.dev/v1 API: the kinds, their defaults and their admission rules.
//
// There is one version, and it grows only by adding. A default that depends on another field is
// computed by a method and never stored, so that it follows later edits of that field.
//
// +kubebuilder:object:generate=true
// +groupName=redkite.dev
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: "redkite.dev", Version: "v1"}

// RedisClusterKind names the RedisCluster kind.
var RedisClusterKind = GroupVersion.WithKind("RedisCluster")

// AddToScheme registers this API's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &RedisCluster{}, &RedisClusterList{}, &RedisUser{}, &RedisUserList{})
	scheme.AddKnownTypes(GroupVersion, &RedisBackup{}, &RedisBackupList{}, &RedisBackupSchedule{}, &RedisBackupScheduleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
