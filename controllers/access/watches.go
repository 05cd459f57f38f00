package access

import (
	"context"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// byCluster indexes users.
const byCluster = "spec.cluster"

// Add has a manager run the controller. Its cache must hold every RedisUser, and every Secret's metadata.
func Add(mgr manager.Manager, platform objects.Platform) error {
	r := &reconciler{api: mgr.GetAPIReader(), client: mgr.GetClient(), platform: platform}
	clusterOf := func(user client.Object) string { return user.(*redkitev1.RedisUser).Spec.Cluster }
	err := mgr.GetFieldIndexer().IndexField(context.Background(), &redkitev1.RedisUser{}, byCluster, func(user client.Object) []string {
		return []string{clusterOf(user)}
	})
	if err != nil {
		return err
	}
	edited := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return builder.ControllerManagedBy(mgr).Named("access").
		For(&redkitev1.RedisCluster{}, builder.OnlyMetadata, edited).
		WithOptions(controller.Options{MaxConcurrentReconciles: 8}).
		Watches(&redkitev1.RedisUser{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, user client.Object) []reconcile.Request {
			return requestFor(user.GetNamespace(), clusterOf(user))
		}), edited).
		WatchesMetadata(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(labelled)).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.named.clustersUsing)).
		Complete(r)
}

func requestFor(namespace, cluster string) []reconcile.Request {
	if cluster == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: namespace, Name: cluster}}}
}

func labelled(_ context.Context, object client.Object) []reconcile.Request {
	return requestFor(object.GetNamespace(), object.GetLabels()[redkitev1.ClusterLabel])
}

// namedSecrets remembers the Secrets that matter to each cluster and may lack its label.
type namedSecrets struct {
	mu sync.Mutex
	of map[client.ObjectKey][]string
}

func (n *namedSecrets) record(key client.ObjectKey, cluster *redkitev1.RedisCluster, users []*redkitev1.RedisUser) {
	var names []string
	if cluster.Spec.TLS != nil {
		names = append(names, certificateSecret(cluster))
	}
	for _, user := range users {
		if names = append(names, user.SecretName()); user.Spec.PasswordSecretRef != nil {
			names = append(names, user.Spec.PasswordSecretRef.Name)
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.of == nil {
		n.of = map[client.ObjectKey][]string{}
	}
	if n.of[key] = names; names == nil {
		delete(n.of, key)
	}
}

func (n *namedSecrets) clustersUsing(ctx context.Context, secret client.Object) []reconcile.Request {
	n.mu.Lock()
	defer n.mu.Unlock()
	requests := labelled(ctx, secret)
	for cluster, names := range n.of {
		if cluster.Namespace == secret.GetNamespace() && slices.Contains(names, secret.GetName()) {
			requests = append(requests, reconcile.Request{NamespacedName: cluster})
		}
	}
	return requests
}
