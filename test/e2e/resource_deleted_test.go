//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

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
