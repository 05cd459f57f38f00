package rediscluster

import (
	"context"
	"crypto/rand"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/plan"
)

func (r *reconciler) observe(ctx context.Context, cluster *redkitev1.RedisCluster) (plan.Observation, error) {
	seen := plan.Observation{
		Objects: plan.Objects{},
		Fresh:   objects.Passwords{Application: rand.Text(), Operator: rand.Text(), Member: rand.Text()},
		Now:     time.Now(),
	}
	from := &namespaceReader{reader: r.reader, cluster: cluster, into: seen.Objects}
	// The StatefulSets come first, so that no pod is seen from before a change of its set.
	for _, list := range []client.ObjectList{
		&appsv1.StatefulSetList{}, &policyv1.PodDisruptionBudgetList{}, &corev1.PersistentVolumeClaimList{}, &corev1.PodList{},
		&corev1.ServiceList{}, &networkingv1.NetworkPolicyList{},
	} {
		from.listOwn(ctx, list)
	}
	if ref := cluster.Spec.Auth.SecretRef; ref != nil {
		if secret := (&corev1.Secret{}); from.get(ctx, ref.Name, secret) {
			seen.UserSecret = secret
		}
	}
	from.lookUpNames(ctx)
	if from.err == nil {
		seen.Servers = serversOf(cluster, seen).ask(ctx)
	}
	return seen, from.err
}

// namespaceReader reads from a cluster's namespace until a read fails.
type namespaceReader struct {
	reader  client.Reader
	cluster *redkitev1.RedisCluster
	into    plan.Objects
	err     error
}

func (n *namespaceReader) listOwn(ctx context.Context, list client.ObjectList) {
	if n.err != nil {
		return
	}
	if n.err = n.reader.List(ctx, list, client.InNamespace(n.cluster.Namespace), client.MatchingLabels(objects.Labels(n.cluster.Name))); n.err == nil {
		n.err = meta.EachListItem(list, func(item runtime.Object) error {
			n.into.Add(item.(client.Object))
			return nil
		})
	}
}

// lookUpNames finds what holds each name that the spec needs, whoever made it.
func (n *namespaceReader) lookUpNames(ctx context.Context) {
	lookUp := func(name string, object client.Object) {
		if object.SetName(name); n.into.Like(object) == nil && n.get(ctx, name, object) {
			n.into.Add(object)
		}
	}
	names, spec := objects.Names(n.cluster.Name), &n.cluster.Spec
	for _, name := range []string{names.PrimaryService(), names.ReplicasService(), names.HeadlessService(), names.SentinelService()} {
		lookUp(name, &corev1.Service{})
	}
	lookUp(names.AuthSecret(), &corev1.Secret{})
	lookUp(names.InternalSecret(), &corev1.Secret{})
	lookUp(names.ConfigMap(), &corev1.ConfigMap{})
	if spec.NetworkPolicy != nil {
		lookUp(names.PrimaryService(), &networkingv1.NetworkPolicy{})
	}
	for set := objects.Voters; int(set) < spec.ShardCount(); set++ {
		size := spec.MembersPerShard()
		if set == objects.Voters {
			size = spec.VoterCount()
		}
		if size > 0 {
			lookUp(names.StatefulSet(set), &appsv1.StatefulSet{})
		}
		if size > 1 {
			lookUp(names.StatefulSet(set), &policyv1.PodDisruptionBudget{})
		}
		for ordinal := range size {
			place := objects.Place{Set: set, Ordinal: ordinal}
			lookUp(names.Pod(place), &corev1.Pod{})
			if spec.Services.PerPod != nil && spec.VoterCount() > 0 {
				lookUp(names.Pod(place), &corev1.Service{})
			}
			if !spec.Storage.Ephemeral {
				lookUp(names.Claim(place), &corev1.PersistentVolumeClaim{})
			}
		}
	}
	lookUp(names.TrialPod(), &corev1.Pod{})
}

// get reports whether there is such an object.
func (n *namespaceReader) get(ctx context.Context, name string, object client.Object) bool {
	if n.err != nil {
		return false
	}
	err := n.reader.Get(ctx, client.ObjectKey{Namespace: n.cluster.Namespace, Name: name}, object)
	if !apierrors.IsNotFound(err) {
		n.err = err
	}
	return err == nil
}
