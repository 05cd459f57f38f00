package access

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// callsAtOnce bounds the connections to one cluster.
const callsAtOnce = 32

// ask returns what each running data server and voter says.
func (r *reconciler) ask(ctx context.Context, cluster *redkitev1.RedisCluster, internal *corev1.Secret) ([]grant.Report, error) {
	var list corev1.PodList
	if err := r.api.List(ctx, &list, client.InNamespace(cluster.Namespace), client.MatchingLabels(labelsFor(cluster.Name))); err != nil {
		return nil, err
	}
	isVoter := func(pod *corev1.Pod) bool { return pod.Labels[redkitev1.RoleLabel] == redkitev1.RoleSentinel }
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return !objects.Running(&pod) || !isVoter(&pod) && pod.Labels[redkitev1.ShardLabel] == ""
	})
	reports := make([]grant.Report, len(pods))
	var asking errgroup.Group
	asking.SetLimit(callsAtOnce)
	for i := range pods {
		asking.Go(func() error {
			pod := &pods[i]
			answer, err := admin.DescribeAccess.Call(ctx, member.At(pod, internal), admin.None{})
			reports[i] = grant.Report{Pod: pod.Name, Voter: isVoter(pod), Silent: err != nil && !admin.Unsupported.Is(err), AccessReport: answer}
			if reports[i].Silent {
				log.FromContext(ctx).V(1).Info("A member does not say which users it has", "pod", pod.Name, "cause", err.Error())
			}
			return ctx.Err()
		})
	}
	return reports, asking.Wait()
}

func labelsFor(cluster string) map[string]string {
	return map[string]string{redkitev1.ManagedByLabel: redkitev1.ManagedBy, redkitev1.ClusterLabel: cluster}
}
