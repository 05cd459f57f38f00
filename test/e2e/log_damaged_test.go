//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("When the log", Label("long", "local"), func() {
	It("has a torn tail, the server loads the rest", func() {
		s := newShop("")
		writer, before := s.startWriter(), s.process()
		damageLog(s.pod(), `printf '*3\r\n$3\r\nSET\r\n$9\r\nto' >>$log`)
		Eventually(s.process).ShouldNot(Equal(before))
		writer.expectNothingLost()
	})

	It("is damaged in the middle, the server stays up and unready, and the status says why", func() {
		s := newShop("")
		s.startWriter().expectNothingLost()
		damageLog(s.pod(), `printf garbage | dd of=$log bs=1 seek=2000 conv=notrunc`)
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, ".aof")
		Expect(s.pod().Status.ContainerStatuses[0].State.Running).NotTo(BeNil())
	})
})

var _ = inGroupModes(scenario{
	text: "when a primary's log is damaged in the middle, it sets its files aside and refills", labels: longLocal,
	body: func(s shop, all writers) {
		victim := s.primary(0)
		damageLog(victim, `printf garbage | dd of=$log bs=1 seek=2000 conv=notrunc`)
		all.awaitProgress()
		s.awaitRestarted(victim)
		s.awaitWhole()
		Expect(onProcess(kube.Await[corev1.Pod](s.Namespace, victim.Name), "grep -rl garbage /proc/$pid/root/data/")).To(ContainSubstring(".aof"))
	},
})
