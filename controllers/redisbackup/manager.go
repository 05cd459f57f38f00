// Package redisbackup is the controller of RedisBackups and RedisBackupSchedules.
//
// Servers do all the work in the bucket. The controller keeps nothing but each resource's status, so it can
// be stopped at any point.
//
// # Invariants
//
//   - A backup is Completed only when its manifest is written, and that only if no slot moved meanwhile.
//   - Nothing in a bucket is deleted but by a schedule's retention, and that only after a backup that succeeded.
//   - A resource reads only Secrets and clusters of its own namespace.
package redisbackup

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

// +kubebuilder:rbac:groups=redkite.dev,resources=redisbackups,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=redkite.dev,resources=redisbackupschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups=redkite.dev,resources=redisbackups/status;redisbackupschedules/status,verbs=patch

// Add registers both controllers, and the metrics of backups.
func Add(mgr manager.Manager) error {
	shared := tools{reader: mgr.GetAPIReader(), writer: mgr.GetClient(), events: mgr.GetEventRecorder("redkite-operator"), now: time.Now}
	shared.servers = func(ctx context.Context, cluster *redkitev1.RedisCluster) (servers []server, err error) {
		running, err := member.List(ctx, shared.reader, cluster)
		for _, m := range running {
			servers = append(servers, server{m, m.Pod.Name, m.Shard, m.Role == redkitev1.RolePrimary, m.Ready})
		}
		return servers, err
	}
	edited := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	collector := Collector(func(ctx context.Context) ([]redkitev1.RedisBackup, error) {
		var all redkitev1.RedisBackupList
		err := mgr.GetCache().List(ctx, &all, client.UnsafeDisableDeepCopy)
		return all.Items, err
	})
	return errors.Join(
		builder.ControllerManagedBy(mgr).For(&redkitev1.RedisBackup{}, edited).
			WithOptions(controller.Options{MaxConcurrentReconciles: 8}).Complete(&backups{shared}),
		builder.ControllerManagedBy(mgr).For(&redkitev1.RedisBackupSchedule{}, edited).
			Watches(&redkitev1.RedisBackup{}, handler.EnqueueRequestsFromMapFunc(scheduleOf)).
			WithOptions(controller.Options{MaxConcurrentReconciles: 8}).Complete(&schedules{shared}),
		metrics.Registry.Register(collector),
	)
}

func scheduleOf(_ context.Context, backup client.Object) []reconcile.Request {
	if name := backup.GetLabels()[redkitev1.ScheduleLabel]; name != "" {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: backup.GetNamespace(), Name: name}}}
	}
	return nil
}

// A server is a data server whose process runs.
type server struct {
	admin.Conn
	pod            string
	shard          int
	primary, ready bool
}

// answering returns a server for work that any can do. A pod may be ready and still not answer the operator.
func answering(ctx context.Context, servers []server) (server, error) {
	err := errors.New("no member is ready")
	for _, s := range servers {
		if !s.ready {
			continue
		}
		if _, err = admin.Describe.Call(ctx, s, admin.None{}); err == nil {
			return s, nil
		}
	}
	return server{}, err
}

// tools are what both controllers work with.
type tools struct {
	reader  client.Reader
	writer  client.Client
	events  recorder.EventRecorder
	servers func(context.Context, *redkitev1.RedisCluster) ([]server, error)
	now     func() time.Time
}

// target returns the cluster that a spec names and the bucket that it means, or the verdict on it.
func (t tools) target(ctx context.Context, namespace string, spec redkitev1.RedisBackupSpec) (*redkitev1.RedisCluster, *redkitev1.Bucket, *plan.Verdict) {
	cluster := &redkitev1.RedisCluster{}
	switch err := t.reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: spec.Cluster}, cluster); {
	case apierrors.IsNotFound(err):
		return nil, nil, plan.Stalled(redkitev1.ReasonNoCluster, "There is no RedisCluster %s in this namespace", spec.Cluster)
	case err != nil:
		return nil, nil, plan.Waiting(redkitev1.ReasonRetrying, "%v", err)
	case spec.Bucket != nil:
		return cluster, spec.Bucket, nil
	case cluster.Spec.Backup != nil:
		return cluster, &cluster.Spec.Backup.Bucket, nil
	}
	return nil, nil, plan.Stalled(redkitev1.ReasonBucketUnusable, "It names no bucket, and RedisCluster %s has no backup.bucket", spec.Cluster)
}

func ready(reason redkitev1.Reason, format string, args ...any) *plan.Verdict {
	return &plan.Verdict{Condition: redkitev1.ConditionReady, Finding: plan.Finding{Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

// record writes a status that has changed.
func (t tools) record(ctx context.Context, before, after client.Object) error {
	if equality.Semantic.DeepEqual(before, after) {
		return nil
	}
	return client.IgnoreNotFound(t.writer.Status().Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
}
