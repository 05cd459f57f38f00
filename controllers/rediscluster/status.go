package rediscluster

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/conditions"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/server/admin"
)

// report records the outcome in the status, and its news in events.
func (r *reconciler) report(ctx context.Context, cluster *redkitev1.RedisCluster, outcome plan.Plan) error {
	next := cluster.DeepCopy()
	next.Status = outcome.Status
	next.Status.ObservedGeneration = cluster.Generation

	verdict := outcome.Verdict
	conditions.SetVerdict(&next.Status.Conditions, next.Generation, verdict.Condition, verdict.Reason, verdict.Message)
	trouble := summary(outcome.Degraded)
	conditions.Set(&next.Status.Conditions, next.Generation, redkitev1.ConditionDegraded, len(outcome.Degraded) > 0, trouble.Reason, trouble.Message)
	if equality.Semantic.DeepEqual(cluster.Status, next.Status) {
		return nil
	}
	// Locked, so that it cannot land on a new resource of the same name; and sent through the
	// metadata, so that a spec that cannot be decoded does not stand in its way.
	patch, err := client.MergeFromWithOptions(cluster, client.MergeFromWithOptimisticLock{}).Data(next)
	if err != nil {
		return err
	}
	if err := r.writer.Status().Patch(ctx, metadataOf(cluster), client.RawPatch(client.Merge.Type(), patch), fieldOwner); err != nil {
		return client.IgnoreNotFound(fmt.Errorf("recording the status: %w", err))
	}
	for _, failover := range outcome.Failovers {
		r.announceFailover(ctx, cluster, failover)
	}
	for _, now := range next.Status.Conditions {
		before := meta.FindStatusCondition(cluster.Status.Conditions, now.Type)
		if now.Status == metav1.ConditionTrue && (before == nil || before.Status != now.Status || before.Reason != now.Reason) {
			r.announce(ctx, cluster, now)
		}
	}
	return nil
}

func metadataOf(cluster *redkitev1.RedisCluster) *metav1.PartialObjectMetadata {
	metadata := &metav1.PartialObjectMetadata{ObjectMeta: *cluster.ObjectMeta.DeepCopy()}
	metadata.SetGroupVersionKind(redkitev1.RedisClusterKind)
	return metadata
}

func summary(findings []plan.Finding) plan.Finding {
	if len(findings) == 0 {
		return plan.Finding{Reason: redkitev1.ReasonHealthy}
	}
	all := findings[0]
	for _, finding := range findings[1:] {
		all.Message += ". " + finding.Message
	}
	return all
}

func (r *reconciler) announce(ctx context.Context, cluster *redkitev1.RedisCluster, condition metav1.Condition) {
	severity := corev1.EventTypeNormal
	if condition.Type == redkitev1.ConditionStalled || condition.Type == redkitev1.ConditionDegraded {
		severity = corev1.EventTypeWarning
	}
	r.events.Eventf(cluster, nil, severity, condition.Reason, "Reconcile", "%s", condition.Message)
	log.FromContext(ctx).Info(condition.Type, "reason", condition.Reason, "message", condition.Message)
}

var causes = map[admin.Cause]string{
	admin.Failure:    "the sentinels found it down",
	admin.HandedOver: "it handed over",
	admin.Vacancy:    "it restarted or was retired",
	admin.Forced:     "a promotion was forced",
	admin.Rebuilt:    "the group was rebuilt",
}

func (r *reconciler) announceFailover(ctx context.Context, cluster *redkitev1.RedisCluster, failover redkitev1.FailoverStatus) {
	severity := corev1.EventTypeWarning
	if admin.Cause(failover.Cause) == admin.HandedOver {
		severity = corev1.EventTypeNormal
	}
	// Naming the pod keeps the events of two shards from being counted as one.
	successor := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: failover.To}}
	r.events.Eventf(cluster, successor, severity, string(redkitev1.ReasonFailover), "Promote", "%s leads shard %d in place of %s: %s (%s)",
		failover.To, failover.Shard, failover.From, causes[admin.Cause(failover.Cause)], failover.Cause)
	log.FromContext(ctx).Info("Failover", "shard", failover.Shard, "from", failover.From, "to", failover.To, "cause", failover.Cause)
}
