//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"redkite.dev/redkite/test/kube"
)

var _ = Describe("When the server's pod is killed", func() {
	kill := func(s shop) {
		GinkgoHelper()
		victim := s.pod()
		s.Delete(victim, client.GracePeriodSeconds(0))
		kube.Await[corev1.Pod](s.Namespace, podName, HaveField("UID", Not(Equal(victim.UID))), HaveField("Status.Phase", corev1.PodRunning))
		s.awaitServing()
	}

	It("loses no acknowledged write, under any UID", func() {
		s := newShop("podSecurityContext: {runAsUser: 1000770000, runAsGroup: 0}")
		writer := s.startWriter()
		kill(s)
		writer.expectNothingLost()
	})

	It("comes back empty and Ready if it is a cache, which the writer notices", func() {
		s := newShop("storage: {ephemeral: true}, auth: {disabled: true}")
		writer := s.startWriter()
		kill(s)
		Expect(writer.finish()).To(HavePrefix("lost "))
	})
})
