//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When the resource is deleted and applied again, it has the same keys and password", func() {
	s := newShop("")
	writer := s.startWriter()
	s.Delete(s.awaitReady())
	kube.AwaitGone[corev1.Pod](s.Namespace, podName)
	kube.AwaitGone[corev1.Service](s.Namespace, "shop")

	s.change("")
	writer.expectNothingLost()
	Expect(s.client("-password", "wrong", "do", "PING")).To(HavePrefix("WRONGPASS"))
})

var _ = inGroupModes(scenario{
	text: "when the resource is deleted and applied again, also in another shape, it has the same keys and password", labels: long, fresh: true,
	body: func(s shop, all writers) {
		mode, password := s.mode(), s.secret("shop-auth", "password")
		otherShape := map[v1.Mode]string{v1.ModeSentinel: "replicasPerShard: 0", v1.ModeCluster: "shards: 1"}[mode]
		for _, fields := range []string{"", otherShape} {
			if s.primary(0).Name == podName { // so that the newest data is not simply the first pod's
				s.switchOver(0)
			}
			servers := s.servers()
			s.Delete(s.resource())
			for _, pod := range servers {
				kube.AwaitGone[corev1.Pod](s.Namespace, pod.Name)
			}
			s.change(groupSpec(mode, fields))
			s.awaitWhole()
			all.awaitProgress()
			Expect(s.secret("shop-auth", "password")).To(Equal(password))
		}
	},
})
