//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/test/kube"
)

var _ = Describe("When the operator", Label("long", "local"), func() {
	upgrade := func(value string) {
		GinkgoHelper()
		cluster.Run("helm", "upgrade", "redkite", kube.Root+"/charts/redkite", "--namespace", "redkite-system", "--reuse-values", "--wait", "--set", value)
	}

	It("is upgraded, no pod restarts until the spec asks for the new image", func() {
		s := newShop("")
		writer, process, image := s.startWriter(), s.process(), s.awaitReady().Status.Image
		const next = "localhost/redkite-server:next"
		retag(image, next)
		upgrade("serverImage=" + next)
		DeferCleanup(upgrade, "serverImage="+image)

		s.change("config: {timeout: 1000}")
		Expect(s.process()).To(Equal(process))
		s.change("updatePolicy: FollowOperator")
		Expect(s.awaitReady().Status.Image).To(Equal(next))
		writer.expectNothingLost()
	})

	It("is stopped, a server serves and even comes back", func() {
		s := newShop("")
		writer, victim := s.startWriter(), s.pod()
		stopOperator()

		s.Delete(victim)
		kube.Await[corev1.Pod](s.Namespace, podName, HaveField("UID", Not(Equal(victim.UID))))
		writer.expectNothingLost()
	})
})
