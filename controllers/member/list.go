package member

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

// Running is a data server whose process runs. It is an admin.Conn with the operator's account.
type Running struct {
	Member
	Pod *corev1.Pod
	// Name is its fully qualified name, which the admin Ops use.
	Name  string
	Shard int
	// Role is its pod's label: redkitev1.RolePrimary, redkitev1.RoleReplica, or empty while it has none.
	Role string
	// Ready is true if its pod is. A replica is ready only while it is in sync.
	Ready bool
}

// List returns a cluster's running data servers, by shard and then by name. The reader should be
// the API server's and not a cache, which holds only the metadata of pods and Secrets.
func List(ctx context.Context, reader client.Reader, cluster *redkitev1.RedisCluster) ([]Running, error) {
	names := objects.Names(cluster.Name)
	var pods corev1.PodList
	ours := client.MatchingLabels(objects.Labels(cluster.Name))
	if err := reader.List(ctx, &pods, client.InNamespace(cluster.Namespace), ours); err != nil || len(pods.Items) == 0 {
		return nil, err
	}
	var internal corev1.Secret
	if err := reader.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: names.InternalSecret()}, &internal); err != nil {
		return nil, fmt.Errorf("reading the operator's password: %w", err)
	}
	var members []Running
	for i := range pods.Items {
		pod := &pods.Items[i]
		shard, err := strconv.Atoi(pod.Labels[redkitev1.ShardLabel])
		if err != nil || !objects.Running(pod) {
			continue
		}
		members = append(members, Running{
			Member: At(pod, &internal),
			Pod:    pod,
			Name:   names.MemberName(pod.Name, cluster.Status.Host),
			Shard:  shard,
			Role:   pod.Labels[redkitev1.RoleLabel],
			Ready:  objects.Serving(pod),
		})
	}
	slices.SortFunc(members, func(a, b Running) int { return cmp.Or(a.Shard-b.Shard, cmp.Compare(a.Name, b.Name)) })
	return members, nil
}

// At is the data server or the voter in a running pod, given its cluster's internal Secret.
func At(pod *corev1.Pod, internal *corev1.Secret) Member {
	port := settings.ClientPort
	if pod.Labels[redkitev1.RoleLabel] == redkitev1.RoleSentinel {
		port = settings.SentinelPort
	}
	return Member{IP: pod.Status.PodIP, Port: port, Password: objects.StoredPasswords(internal).Operator, TLS: grant.ClientTLS(internal)}
}
