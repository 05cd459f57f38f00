//go:build e2e

package e2e

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = inGroupModes(scenario{
	text: "when a primary with no volume restarts empty, faster than detection, a replica with the data leads", labels: longLocal,
	fields: "storage: {ephemeral: true}, durability: Safe, failover: {downAfter: 10m}",
	body: func(s shop, all writers) {
		inItsPod := func(pods ...*corev1.Pod) { crash(pods...) }
		for _, restart := range []func(...*corev1.Pod){inItsPod, s.kill} {
			old := s.primary(0)
			restart(old)
			s.awaitRestarted(old)
			s.awaitWhole()
			Expect(s.primary(0).Name).NotTo(Equal(old.Name))
			all.awaitProgress()
		}
	},
})
