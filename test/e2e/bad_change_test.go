//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("When a bad change is applied and then undone", Label("long"), func() {
	It("goes on serving through an image that cannot be pulled", func() {
		s := newShop("")
		writer, process := s.startWriter(), s.process()
		s.Apply(kube.Shop("image: localhost/no-such-image:1, imagePullPolicy: Never"))
		s.AwaitShop(v1.ConditionStalled, v1.ReasonImageUnusable, "no-such-image")
		writer.awaitProgress()
		s.change("")
		Expect(s.process()).To(Equal(process))
		writer.expectNothingLost()
	})

	It("heals after a CPU request that no node can meet", func() {
		s := newShop("")
		writer := s.startWriter()
		s.Apply(kube.Shop("resources: {requests: {cpu: 10000}}"))
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, "Insufficient cpu")
		s.change("")
		writer.expectNothingLost()
	})
})
