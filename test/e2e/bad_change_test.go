//go:build e2e

package e2e

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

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

var _ = inGroupModes(scenario{
	text: "when a bad image or an impossible request is applied, the roll halts at the first replica, and undoing it heals", labels: long,
	body: func(s shop, all writers) {
		var processes []string
		for _, pod := range s.members() {
			processes = append(processes, processOf(pod))
		}
		mode, primary := s.mode(), processOf(s.primary(0))
		for _, bad := range []struct{ field, cause string }{
			{"image: localhost/no-such-image:1, imagePullPolicy: Never", "no-such-image"},
			{"resources: {limits: {memory: 128Mi}, requests: {cpu: 10000}}", "Insufficient cpu"},
		} {
			s.Apply(kube.Shop(groupSpec(mode, bad.field)))
			Eventually(func() string { return meta.FindStatusCondition(s.status().Conditions, v1.ConditionReady).Message }).Should(ContainSubstring(bad.cause))
			all.awaitProgress()
			untouched := slices.DeleteFunc(s.members(), func(pod *corev1.Pod) bool { return !slices.Contains(processes, processOf(pod)) })
			Expect(len(untouched)).To(BeNumerically(">=", len(processes)-1))
			s.change(groupSpec(mode))
			s.awaitWhole()
		}
		Expect(processOf(s.primary(0))).To(Equal(primary))
	},
})
