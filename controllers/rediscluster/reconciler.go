// Package rediscluster is the controller of RedisClusters: it observes, has package plan decide,
// acts, and reports last.
//
// It reads everything from the API server and not from a cache, so it never acts on what it has
// itself made stale; its watches carry metadata only. It never writes a spec, and writes nothing
// at all while nothing changes.
package rediscluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/recorder"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/fleet"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/controllers/transfer"
)

// No Secret or ConfigMap is ever deleted, but OpenShift lets only those who could delete
// an object change its owner.
// +kubebuilder:rbac:groups=redkite.dev,resources=redisclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=redkite.dev,resources=redisclusters/status,verbs=patch
// +kubebuilder:rbac:groups="",resources=services;secrets;configmaps;pods;persistentvolumeclaims,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apps,resources=statefulsets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=networkpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// recheck is how soon to look again, for what no watch reports: the server's state, and objects that are not ours.
var recheck = map[string]time.Duration{
	redkitev1.ConditionReady:       30 * time.Second,
	redkitev1.ConditionReconciling: 2 * time.Second,
	redkitev1.ConditionStalled:     5 * time.Second,
}

// followUp is how soon to look again after an order. A change of the topology wakes the controller sooner.
const followUp = 200 * time.Millisecond

type reconciler struct {
	reader   client.Reader
	writer   client.Client
	events   recorder.EventRecorder
	platform objects.Platform
	secrets  secretUsers
	fleet    fleet.Fleet
}

// Reconcile takes a cluster one plan nearer to its spec.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	began := time.Now()
	cluster, unreadable, err := r.read(ctx, request.NamespacedName)
	if apierrors.IsNotFound(err) || err == nil && cluster.DeletionTimestamp != nil {
		r.secrets.record(request.NamespacedName, nil)
		r.fleet.Forget(request.NamespacedName)
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	r.secrets.record(request.NamespacedName, cluster.Spec.Auth.SecretRef)
	r.fleet.Record(request.NamespacedName, cluster.Status.Update)

	outcome := plan.Plan{Status: *cluster.Status.DeepCopy()}
	if unreadable != nil {
		outcome.Verdict = *unreadable
	} else {
		err = r.advance(ctx, cluster, &outcome)
	}
	if refused(err) {
		outcome.Verdict, err = *plan.Stalled(redkitev1.ReasonRefused, "%v", err), nil
	} else if err != nil {
		outcome.Verdict = *plan.Waiting(redkitev1.ReasonRetrying, "%v", err)
	}
	if !apierrors.IsConflict(err) {
		err = errors.Join(err, r.report(ctx, cluster, outcome))
	}
	if apierrors.IsConflict(err) {
		// Something changed after it was observed. That is no fault: plan again.
		return reconcile.Result{RequeueAfter: 100 * time.Millisecond}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	again := reconcile.Result{RequeueAfter: recheck[outcome.Verdict.Condition], Priority: new(0)}
	if outcome.Verdict.Condition == redkitev1.ConditionReconciling && slices.ContainsFunc(outcome.Errands, func(errand plan.Errand) bool { return !errand[0].Routine }) {
		again.RequeueAfter = followUp
	} else if time.Since(began) >= answerTimeout {
		// Waiting for silent servers holds a worker, so such a cluster queues behind all others until it has news.
		again.Priority = new(handler.LowPriority)
	}
	return again, nil
}

func (r *reconciler) advance(ctx context.Context, cluster *redkitev1.RedisCluster, outcome *plan.Plan) error {
	seen, err := r.observe(ctx, cluster)
	if err != nil {
		return err
	}
	if seen.Turn, err = r.askForTurn(ctx, cluster); err != nil {
		return err
	}
	*outcome = plan.Next(cluster, r.platform, seen)
	r.fleet.Record(client.ObjectKeyFromObject(cluster), outcome.Status.Update)
	servers := serversOf(cluster, seen)
	if !cluster.Spec.Suspend && outcome.Verdict.Reason != redkitev1.ReasonAsleep {
		transfer.Advance(ctx, r.reader, cluster, servers.answering(seen), outcome)
	}
	err = r.actAll(ctx, outcome, servers)
	failure := servers.run(ctx, outcome.Errands)
	if failure == nil {
		return err
	}
	// An order is refused once when the group has moved on since it was seen. Only a second time is it stuck.
	if last := meta.FindStatusCondition(cluster.Status.Conditions, redkitev1.ConditionReady); refused(failure) && last != nil && strings.Contains(last.Message, failure.Error()) {
		return errors.Join(err, failure)
	}
	if outcome.Verdict.Condition == redkitev1.ConditionReconciling {
		outcome.Verdict.Message += " (" + failure.Error() + ")"
	}
	return err
}

func (r *reconciler) actAll(ctx context.Context, outcome *plan.Plan, servers servers) error {
	for _, action := range outcome.Actions {
		err := r.act(ctx, action, servers)
		if _, growing := action.(plan.Grow); growing && refused(err) {
			outcome.Degraded = append(outcome.Degraded, plan.Finding{Reason: redkitev1.ReasonVolumeNotGrown, Message: err.Error()})
		} else if step, _ := action.(plan.Replace); step.Healing && refused(err) {
			outcome.Degraded = slices.Insert(outcome.Degraded, 0, plan.Finding{Reason: redkitev1.ReasonNotReplaced, Message: err.Error()})
		} else if err != nil {
			return err
		}
	}
	return nil
}

// read gets a cluster. A schema admits a few values that Go cannot decode, such as the quantity
// 1e1.5; such a cluster comes without its spec, and with the verdict on it.
func (r *reconciler) read(ctx context.Context, key client.ObjectKey) (*redkitev1.RedisCluster, *plan.Verdict, error) {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(redkitev1.RedisClusterKind)
	if err := r.reader.Get(ctx, key, stored); err != nil {
		return nil, nil, err
	}
	cluster := &redkitev1.RedisCluster{}
	fault := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, cluster)
	if fault == nil {
		return cluster, nil, nil
	}
	delete(stored.Object, "spec")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, cluster); err != nil {
		return nil, nil, fmt.Errorf("decoding the RedisCluster: %w", err)
	}
	return cluster, plan.Stalled(redkitev1.ReasonInvalidSpec, "The spec cannot be read: %v", fault), nil
}
