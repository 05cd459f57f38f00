package rediscluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/plan"
)

// askForTurn gives a cluster's plan.Observation its Turn.
func (r *reconciler) askForTurn(ctx context.Context, cluster *redkitev1.RedisCluster) (redkitev1.UpdatePhase, error) {
	if !plan.WantsTurn(cluster, r.platform) {
		return "", nil
	}
	cached := &metav1.PartialObjectMetadataList{}
	cached.SetGroupVersionKind(redkitev1.GroupVersion.WithKind("RedisClusterList"))
	if err := r.writer.List(ctx, cached, client.UnsafeDisableDeepCopy); err != nil {
		return "", err
	}
	var all []client.ObjectKey
	for i := range cached.Items {
		if other := &cached.Items[i]; other.DeletionTimestamp == nil {
			all = append(all, client.ObjectKeyFromObject(other))
		}
	}
	return r.fleet.Ask(client.ObjectKeyFromObject(cluster), all, r.platform.UpdatesAtOnce), nil
}
