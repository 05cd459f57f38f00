// Package objects builds the Kubernetes objects of a RedisCluster.
//
// The builders are pure: equal inputs give equal objects. Names, selectors and the volume's layout
// do not depend on the mode, so a change of mode keeps them. The resource's own labels and
// annotations are never copied, so that pruning by label cannot reach a volume or a password.
package objects

import (
	"maps"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
}

// Names derives the names of a cluster's objects from its own.
type Names string

// PrimaryService is the Service that leads to the primary.
func (n Names) PrimaryService() string { return string(n) }

// ReplicasService is the Service for clients that only read.
func (n Names) ReplicasService() string { return string(n) + "-replicas" }

// HeadlessService is the Service that gives each member a name.
func (n Names) HeadlessService() string { return string(n) + "-headless" }

// AuthSecret is the Secret that applications read.
func (n Names) AuthSecret() string { return string(n) + "-auth" }

// InternalSecret is the Secret that members read.
func (n Names) InternalSecret() string { return string(n) + "-internal" }

// ConfigMap is the ConfigMap that holds redis.conf.
func (n Names) ConfigMap() string { return string(n) + "-config" }

// StatefulSet is the first shard's StatefulSet.
func (n Names) StatefulSet() string { return string(n) + "-shard-" + firstShard }

// Pod is the first member of the first shard.
func (n Names) Pod() string { return n.StatefulSet() + "-0" }

// Claim is that member's volume claim.
func (n Names) Claim() string { return dataVolume + "-" + n.Pod() }

// MemberName is the fully qualified name of a cluster's pod, given that of its primary Service.
func (n Names) MemberName(pod, host string) string {
	return pod + "." + n.HeadlessService() + strings.TrimPrefix(host, n.PrimaryService())
}

// TrialPod is the pod that tries a new image.
func (n Names) TrialPod() string { return string(n) + "-trial" }

const (
	firstShard = "0"
	nameLabel  = "app.kubernetes.io/name"
)

// Builder builds one cluster's objects.
type Builder struct {
	Cluster  *redkitev1.RedisCluster
	Platform Platform
	Image    string
	Settings settings.Settings
	// Remembered are the application's own settings. A server starts with them, and is never held to them.
	Remembered settings.Settings
}

// Belongs reports whether the operator made an object for the named cluster.
func Belongs(object metav1.Object, cluster string) bool {
	labels := object.GetLabels()
	return labels[redkitev1.ManagedByLabel] == redkitev1.ManagedBy && labels[redkitev1.ClusterLabel] == cluster
}

func (b Builder) names() Names { return Names(b.Cluster.Name) }

// labels mark everything that the operator makes, and select all of a cluster's members.
// They leave out app.kubernetes.io/instance, by which Argo CD claims objects and prunes them.
func (b Builder) labels() map[string]string {
	return map[string]string{redkitev1.ManagedByLabel: redkitev1.ManagedBy, redkitev1.ClusterLabel: b.Cluster.Name}
}

func (b Builder) shardLabels() map[string]string {
	return merged(b.labels(), map[string]string{redkitev1.ShardLabel: firstShard})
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

// merged joins maps; later ones win.
func merged(parts ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, part := range parts {
		maps.Copy(all, part)
	}
	return all
}
