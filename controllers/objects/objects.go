// Package objects builds the Kubernetes objects of a RedisCluster.
//
// The builders are pure: equal inputs give equal objects. Names, selectors and the volume's layout
// do not depend on the mode, so a change of mode keeps them. The resource's own labels and
// annotations are never copied, so that pruning by label cannot reach a volume or a password.
package objects

import (
	"maps"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/settings"
)

// Platform is what the operator knows of its installation and of the Kubernetes cluster.
type Platform struct {
	ServerImage      string
	ImagePullSecrets []string
	ClusterDomain    string
	// OpenShift gives each namespace its own fsGroup, and refuses any other.
	OpenShift bool
	// Namespace is the operator's own, or empty if it runs outside Kubernetes.
	Namespace string
	// UpdatesAtOnce is how many clusters move to ServerImage side by side, and UpdateTimeout how long each may take.
	UpdatesAtOnce int
	UpdateTimeout time.Duration
}

const (
	nameLabel = "app.kubernetes.io/name"
	// dataLabel is on the pods of every shard, since a Service cannot select by whether a label exists.
	dataLabel = "redkite.dev/data"
)

// Builder builds one cluster's objects.
type Builder struct {
	Cluster  *redkitev1.RedisCluster
	Platform Platform
	Image    string
	Settings settings.Settings
	// Remembered are the application's own settings. A server starts with them, and is never held to them.
	Remembered settings.Settings
	// Grouped is true while the cluster has voters. Its members then get their roles from them.
	Grouped bool
	// Restart is the last value of the annotation that restarts every pod.
	Restart string
	// Addresses are what clients are given for each pod, in place of its name.
	Addresses map[string]string
}

// Belongs reports whether the operator made an object for the named cluster.
func Belongs(object metav1.Object, cluster string) bool {
	labels := object.GetLabels()
	return labels[redkitev1.ManagedByLabel] == redkitev1.ManagedBy && labels[redkitev1.ClusterLabel] == cluster
}

func (b Builder) names() Names { return Names(b.Cluster.Name) }

// Labels mark everything that the operator makes for a cluster.
// They leave out app.kubernetes.io/instance, by which Argo CD claims objects and prunes them.
func Labels(cluster string) map[string]string {
	return map[string]string{redkitev1.ManagedByLabel: redkitev1.ManagedBy, redkitev1.ClusterLabel: cluster}
}

func (b Builder) labels() map[string]string { return Labels(b.Cluster.Name) }

// MemberSelector selects the pods of every shard.
func (b Builder) MemberSelector() string {
	return labels.SelectorFromSet(b.labels()).String() + "," + redkitev1.ShardLabel
}

// setLabels select a set's pods.
func (b Builder) setLabels(set Set) map[string]string {
	if set == Voters {
		return merged(b.labels(), map[string]string{redkitev1.RoleLabel: redkitev1.RoleSentinel})
	}
	return merged(b.labels(), map[string]string{redkitev1.ShardLabel: strconv.Itoa(int(set))})
}

// meta is for an object that is deleted with the resource.
func (b Builder) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:      name,
		Namespace: b.Cluster.Namespace,
		Labels:    b.labels(),
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: redkitev1.GroupVersion.String(),
			Kind:       redkitev1.RedisClusterKind.Kind,
			Name:       b.Cluster.Name,
			UID:        b.Cluster.UID,
			Controller: new(true),
		}},
	}
}

// retainedMeta is for an object that outlives the resource, unless the spec says otherwise.
func (b Builder) retainedMeta(name string) metav1.ObjectMeta {
	meta := b.meta(name)
	if b.Cluster.Spec.Storage.Retention != redkitev1.RetentionDelete {
		meta.OwnerReferences = nil
	}
	return meta
}

// With returns labels or annotations with one set, or with no value removed.
func With(entries map[string]string, key, value string) map[string]string {
	entries = merged(entries, map[string]string{key: value})
	if value == "" {
		delete(entries, key)
	}
	return entries
}

// merged joins maps; later ones win.
func merged(parts ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}
