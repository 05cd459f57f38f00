//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
)

var _ = Describe("When the log", Label("long", "local"), func() {
	// damage stops the server, has a shell command change its newest log file, $log, and kills it.
	damage := func(s shop, command string) {
		GinkgoHelper()
		s.onServer(`kill -STOP $pid; log=$(ls -t /proc/$pid/root/data/appendonlydir/*.incr.aof | head -n 1); ` + command + `; kill -KILL $pid`)
	}

	It("has a torn tail, the server loads the rest", func() {
		s := newShop("")
		writer, before := s.startWriter(), s.process()
		damage(s, `printf '*3\r\n$3\r\nSET\r\n$9\r\nto' >>$log`)
		Eventually(s.process).ShouldNot(Equal(before))
		writer.expectNothingLost()
	})

	It("is damaged in the middle, the server stays up and unready, and the status says why", func() {
		s := newShop("")
		s.startWriter().expectNothingLost()
		damage(s, `printf garbage | dd of=$log bs=1 seek=2000 conv=notrunc`)
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, ".aof")
		Expect(s.pod().Status.ContainerStatuses[0].State.Running).NotTo(BeNil())
	})
})
