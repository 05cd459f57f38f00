//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When the password's Secret changes and then goes, nothing restarts and no password is shown", func() {
	const old, next = "old p@ss/word", "next-password"
	s := newShop("auth: {secretRef: {name: mine}}", kube.Secret("mine", old+`\n`))
	writer, process := s.startWriter(), s.process()

	s.Apply(kube.Secret("mine", next))
	Eventually(s.client).WithArguments("-password", next, "do", "PING").Should(Equal("PONG"))
	Expect(s.client("-password", old, "do", "PING")).To(Equal("PONG"), "the passwords overlap")

	s.Delete(kube.Await[corev1.Secret](s.Namespace, "mine"))
	s.AwaitShop(v1.ConditionDegraded, v1.ReasonPasswordMissing, "Secret mine")
	s.awaitReady()
	Expect(s.client("-password", next, "do", "PING")).To(Equal("PONG"))
	Expect(s.process()).To(Equal(process))
	writer.expectNothingLost()

	shown := s.Run("kubectl", "--namespace", s.Name, "get", "rkc,pods,statefulsets,configmaps,events", "--output=yaml") +
		s.Run("kubectl", "--namespace", s.Name, "logs", podName)
	Expect(shown).NotTo(Or(ContainSubstring(old), ContainSubstring(next)))
})
