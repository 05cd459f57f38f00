//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/test/kube"
)

var _ = It("When the storage size is raised, the volume grows under the running server", Label("long"), func() {
	s := newShop("storage: {size: 1Gi}")
	writer, process := s.startWriter(), s.process()
	s.change("storage: {size: 2Gi}")
	Eventually(func() string {
		return kube.Await[corev1.PersistentVolumeClaim](s.Namespace, claimName).Status.Capacity.Storage().String()
	}).Should(Equal("2Gi"))
	Expect(s.process()).To(Equal(process))
	writer.expectNothingLost()
})
