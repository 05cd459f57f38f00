package rediscluster

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/relabel"
)

// For leader election.
// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,verbs=get;create;update,namespace=system
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch,namespace=system

// NewManager returns a manager that runs the controller. It sets the options' scheme and what they cache.
func NewManager(config *rest.Config, options manager.Options, platform objects.Platform) (manager.Manager, error) {
	options.Scheme = runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, networkingv1.AddToScheme, policyv1.AddToScheme, redkitev1.AddToScheme)
	if err := kinds.AddToScheme(options.Scheme); err != nil {
		return nil, err
	}
	// Only the operator's own objects are watched, but for Secrets, since a user's needs no label.
	options.Cache.DefaultLabelSelector = labels.SelectorFromSet(labels.Set{redkitev1.ManagedByLabel: redkitev1.ManagedBy})
	options.Cache.DefaultTransform = cache.TransformStripManagedFields()
	options.Cache.ByObject = map[client.Object]cache.ByObject{
		&redkitev1.RedisCluster{}: {Label: labels.Everything()},
		&redkitev1.RedisUser{}:    {Label: labels.Everything()},
		&corev1.Secret{}:          {Label: labels.Everything(), Transform: forgetAnnotations},
	}
	options.Cache.ByObject[&redkitev1.RedisBackup{}] = cache.ByObject{Label: labels.Everything()}
	options.Cache.ByObject[&redkitev1.RedisBackupSchedule{}] = cache.ByObject{Label: labels.Everything()}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, err
	}

	r := &reconciler{reader: mgr.GetAPIReader(), writer: mgr.GetClient(), events: mgr.GetEventRecorder(string(fieldOwner)), platform: platform}
	var topologies pushes
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	watches := builder.ControllerManagedBy(mgr).
		For(&redkitev1.RedisCluster{}, builder.OnlyMetadata, builder.WithPredicates(edited)).
		WithOptions(controller.Options{MaxConcurrentReconciles: 16}).
		WatchesRawSource(&topologies).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.secrets.clustersUsing))
	for _, kind := range []client.Object{&corev1.Service{}, &corev1.ConfigMap{}, &corev1.Pod{}, &corev1.PersistentVolumeClaim{}, &appsv1.StatefulSet{}, &policyv1.PodDisruptionBudget{}, &networkingv1.NetworkPolicy{}} {
		watches = watches.WatchesMetadata(kind, handler.EnqueueRequestsFromMapFunc(clusterOf))
	}
	return mgr, errors.Join(watches.Complete(r), relabel.Add(mgr, clusterOf, topologies.push))
}

// pushes is a source of the clusters whose topology has changed. It drops them while this operator does not lead.
type pushes struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[reconcile.Request]]
}

func (p *pushes) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	p.queue.Store(&queue)
	return nil
}

func (p *pushes) String() string { return "changes of topology" }

func (p *pushes) push(cluster client.ObjectKey) {
	if queue := p.queue.Load(); queue != nil {
		(*queue).Add(reconcile.Request{NamespacedName: cluster})
	}
}

// forgetAnnotations keeps out of memory the copy of a Secret's values that `kubectl apply` leaves in one.
func forgetAnnotations(cached any) (any, error) {
	if secret, ok := cached.(metav1.Object); ok {
		secret.SetAnnotations(nil)
		secret.SetManagedFields(nil)
	}
	return cached, nil
}

func clusterOf(_ context.Context, object client.Object) []reconcile.Request {
	name := object.GetLabels()[redkitev1.ClusterLabel]
	if name == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
}

// secretUsers remembers which Secret each cluster takes its password from.
type secretUsers struct {
	mu       sync.Mutex
	secretOf map[client.ObjectKey]string
}

func (u *secretUsers) record(cluster client.ObjectKey, ref *redkitev1.SecretKeyRef) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if ref == nil {
		delete(u.secretOf, cluster)
		return
	}
	if u.secretOf == nil {
		u.secretOf = map[client.ObjectKey]string{}
	}
	u.secretOf[cluster] = ref.Name
}

func (u *secretUsers) clustersUsing(ctx context.Context, secret client.Object) []reconcile.Request {
	u.mu.Lock()
	defer u.mu.Unlock()
	requests := clusterOf(ctx, secret)
	for cluster, name := range u.secretOf {
		if cluster.Namespace == secret.GetNamespace() && name == secret.GetName() {
			requests = append(requests, reconcile.Request{NamespacedName: cluster})
		}
	}
	return requests
}
