//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("When the server gets SIGKILL", Label("local"), func() {
	crash := func(spec string, times int) {
		s := newShop(spec)
		writer := s.startWriter()
		for range times {
			before := s.process()
			s.onServer("kill -KILL $pid")
			Eventually(s.process).ShouldNot(Equal(before))
			s.awaitServing()
			writer.awaitProgress()
		}
		writer.expectNothingLost()
	}
	It("loses no acknowledged write", func() { crash("", 1) })
	It("loses none across rewrites of the log either", Label("long"), func() { crash("durability: Strict, config: {auto-aof-rewrite-min-size: 16kb}", 3) })
})
