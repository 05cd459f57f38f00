//go:build e2e

package e2e

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

var _ = inGroupModes(scenario{
	text: "when a replica and then a primary lose their volumes, each refills as a replica", labels: longLocal,
	body: func(s shop, all writers) {
		for _, pick := range []func(int) *corev1.Pod{s.replica, s.primary} {
			victim := pick(0)
			s.loseVolumes(victim)
			s.awaitWhole()
			Expect(s.primary(0).Name).NotTo(Equal(victim.Name))
			all.awaitProgress()
		}
	},
})
