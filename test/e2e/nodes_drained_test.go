//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = inGroupModes(scenario{
	text: "when a member of every shard is evicted at once, and then each node is drained, writes go on", labels: longLocal, fresh: true,
	body: func(s shop, all writers) {
		var primaries []*corev1.Pod
		for shard := range s.status().Shards {
			primaries = append(primaries, s.primary(shard))
		}
		for _, pod := range primaries {
			s.evict(pod)
		}
		s.awaitRestarted(primaries...)

		// The volumes are the nodes' own, so a drained pod stays down, and the next drain begins before it is back.
		for _, node := range workers() {
			DeferCleanup(cluster.Run, "kubectl", "uncordon", node)
			cluster.Run("kubectl", "drain", node, "--pod-selector", v1.ClusterLabel+"=shop", "--delete-emptydir-data", "--timeout", "2m")
			all.awaitProgress()
			cluster.Run("kubectl", "uncordon", node)
		}
	},
})
