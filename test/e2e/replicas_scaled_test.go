//go:build e2e

package e2e

var _ = inGroupModes(scenario{
	text: "when replicas are added, and then all taken away with the primary among them, nothing is lost", labels: long,
	fields: "replicasPerShard: 1",
	body: func(s shop, all writers) {
		s.change(groupSpec(s.mode(), "replicasPerShard: 2"))
		s.awaitWhole()
		if s.primary(0).Name == podName {
			s.switchOver(0)
		}
		for _, replicas := range []string{"0", "1"} {
			s.change(groupSpec(s.mode(), "replicasPerShard: "+replicas))
			s.awaitWhole()
			all.awaitProgress()
		}
	},
})
