//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("When settings change, the server agrees before Ready, and restarts only if it must", func() {
	s := newShop("")
	writer, process := s.startWriter(), s.process()

	By("refusing the application the operator's settings, but for keyspace events")
	Expect(s.do("CONFIG", "SET", "appendonly", "no")).To(MatchRegexp("^(NOPERM|ERR)"))
	Expect(s.do("CONFIG", "SET", "notify-keyspace-events", "Egx")).To(Equal("OK"))

	By("changing live settings")
	s.change("config: {timeout: 300}, durability: Strict")
	Expect([]string{s.setting("timeout"), s.setting("appendfsync"), s.setting("notify-keyspace-events")}).To(Equal([]string{"300", "always", "gxE"}))

	By("misspelling one")
	s.Apply(kube.Shop("config: {timeuot: 300, databases: 4}"))
	s.AwaitShop(v1.ConditionStalled, v1.ReasonInvalidConfig, "timeuot")

	By("removing them")
	s.change("")
	Expect([]string{s.setting("timeout"), s.setting("appendfsync")}).To(Equal([]string{"0", "auto"}))
	Expect(s.process()).To(Equal(process))

	By("changing one that takes a restart")
	s.change("config: {databases: 4}")
	s.awaitServing()
	Expect([]string{s.setting("databases"), s.setting("notify-keyspace-events")}).To(Equal([]string{"4", "gxE"}))
	writer.expectNothingLost()
})

var _ = inGroupModes(scenario{
	text: "when the spec was just edited, it reads as Ready only once every member agrees",
	body: func(s shop, _ writers) {
		for _, edit := range [][2]string{{"config: {timeout: 300}", "300"}, {"", "0"}} {
			s.change(groupSpec(s.mode(), edit[0]))
			for _, member := range s.members() {
				Expect(s.ask(member, "CONFIG", "GET", "timeout")).To(Equal("map[timeout:" + edit[1] + "]"))
			}
		}
	},
})
