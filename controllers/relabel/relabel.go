// Package relabel keeps each member's role label as its group has it, so that Services follow the primary.
//
// It runs in every operator, with no leader election, and hears of a promotion from every voter by push.
//
// # Invariants
//
//   - A new primary is labelled before the old one loses its label.
//   - A label carries its epoch, and is written only over what was read, so a late operator undoes nothing.
//   - Only a goroutine of its own waits for a voter, so a cluster that is out of reach delays no other.
package relabel

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// epochAnnotation on a pod holds the group and the epoch that its role label is from.
const (
	epochAnnotation = "redkite.dev/epoch"
	epochFormat     = "%x/%d"
)

type relabeller struct {
	client    client.Client // it reads from the cache
	followers *followers
}

// Add has a manager run the controller. clusterOf maps a pod to its cluster, and changed is called with
// a cluster whenever its topology changes.
func Add(mgr manager.Manager, clusterOf handler.MapFunc, changed func(client.ObjectKey)) error {
	r := &relabeller{client: mgr.GetClient(), followers: &followers{reader: mgr.GetAPIReader(), of: map[client.ObjectKey][]*follower{}}}
	pushes := source.Func(func(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
		r.followers.start(ctx, func(cluster client.ObjectKey) {
			queue.Add(reconcile.Request{NamespacedName: cluster})
			changed(cluster)
		})
		return nil
	})
	return builder.ControllerManagedBy(mgr).Named("relabel").
		WithOptions(controller.Options{NeedLeaderElection: new(false), MaxConcurrentReconciles: 8}).
		WatchesMetadata(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(clusterOf)).
		WatchesRawSource(pushes).
		Complete(r)
}

// Reconcile labels one cluster's pods.
func (r *relabeller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	pods := &metav1.PartialObjectMetadataList{}
	pods.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
	if err := r.client.List(ctx, pods, client.InNamespace(request.Namespace), client.MatchingLabels(objects.Labels(request.Name))); err != nil {
		return reconcile.Result{}, err
	}
	names := objects.Names(request.Name)
	sets := map[objects.Set][]*metav1.PartialObjectMetadata{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if place, ours := names.PlaceOf(pod.Name); ours {
			pod.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
			sets[place.Set] = append(sets[place.Set], pod)
		}
	}
	group, shards := newest(r.followers.follow(request.NamespacedName, sets[objects.Voters]))
	for _, shard := range shards {
		for _, change := range changes(group, shard, sets[objects.Set(shard.Index)]) {
			asRead := client.MergeFromWithOptions(change.from, client.MergeFromWithOptimisticLock{})
			// The event that the cache has yet to see brings the cluster here again.
			if err := r.client.Patch(ctx, change.to, asRead, client.FieldOwner("redkite-relabel")); apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
				break
			} else if err != nil {
				return reconcile.Result{}, err
			}
		}
	}
	return reconcile.Result{}, nil
}

// newest merges the voters' views. A voter that knows of no leader may be one of a group that is long gone.
func newest(views []*admin.Topology) (group uint64, shards map[int]admin.Shard) {
	shards = map[int]admin.Shard{}
	for _, view := range views {
		if view.Leader == "" || group != 0 && view.Group.ID != group {
			continue
		}
		group = view.Group.ID
		for _, shard := range view.Shards {
			if shard.Version >= shards[shard.Index].Version {
				shards[shard.Index] = shard
			}
		}
	}
	return group, shards
}

type change struct{ from, to *metav1.PartialObjectMetadata }

// changes lists the patches for a shard's pods, the primary's first. A shard with no primary keeps its labels.
func changes(group uint64, shard admin.Shard, pods []*metav1.PartialObjectMetadata) (patches []change) {
	if shard.Primary == "" {
		return nil
	}
	epoch := fmt.Sprintf(epochFormat, group, shard.Epoch)
	for _, pod := range pods {
		var labelledGroup, labelledEpoch uint64
		if _, err := fmt.Sscanf(pod.Annotations[epochAnnotation], epochFormat, &labelledGroup, &labelledEpoch); err == nil && labelledGroup == group && labelledEpoch > shard.Epoch {
			return nil
		}
		role, at := "", len(patches)
		if pod.Name == objects.PodOf(shard.Primary) {
			role, at = redkitev1.RolePrimary, 0
		} else if slices.ContainsFunc(shard.Members, func(seat admin.Seat) bool { return objects.PodOf(seat.Name) == pod.Name }) {
			role = redkitev1.RoleReplica
		}
		if pod.Labels[redkitev1.RoleLabel] != role || role == redkitev1.RolePrimary && pod.Annotations[epochAnnotation] != epoch {
			labelled := pod.DeepCopy()
			labelled.Labels = objects.With(pod.Labels, redkitev1.RoleLabel, role)
			labelled.Annotations = objects.With(pod.Annotations, epochAnnotation, epoch)
			patches = slices.Insert(patches, at, change{pod, labelled})
		}
	}
	return patches
}
