package rediscluster

import (
	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/plan"
	"redkite.dev/redkite/controllers/transfer"
)

// answering returns the servers that have described themselves.
func (s servers) answering(seen plan.Observation) (all []transfer.Server) {
	for _, pod := range plan.All[*corev1.Pod](s.objects) {
		place, _ := objects.Names(s.cluster.Name).PlaceOf(pod.Name)
		if said := seen.Servers[pod.Name]; said.Process != nil {
			all = append(all, transfer.Server{Conn: s.at(pod), Pod: pod.Name, Shard: int(place.Set), Process: said.Process, Topology: said.Topology})
		}
	}
	return all
}
