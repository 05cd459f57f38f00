//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = DescribeTable("When a cluster sleeps it has no pods, and it wakes with its data, in mode", long, func(mode v1.Mode) {
	s := newShop(groupSpec(mode))
	s.awaitWhole()
	all, service := s.startWriters(), kube.Await[corev1.Service](s.Namespace, "shop")
	s.Apply(kube.Shop(groupSpec(mode, "sleep: true")))
	s.AwaitShop(v1.ConditionReady, v1.ReasonAsleep, "")
	Expect(s.servers()).To(BeEmpty())

	s.change(groupSpec(mode))
	Expect(kube.Await[corev1.Service](s.Namespace, "shop").UID).To(Equal(service.UID))
	s.expectSound(all)
}, everyMode)

var _ = inGroupModes(scenario{
	text: "when the operator is suspended, an edit waits, and the Service still follows a failover", labels: long,
	body: func(s shop, all writers) {
		mode, old := s.mode(), s.primary(0)
		s.Apply(kube.Shop(groupSpec(mode, "suspend: true, config: {timeout: 300}")))
		s.AwaitShop(v1.ConditionStalled, v1.ReasonSuspended, "")
		s.evict(old)
		s.awaitRestarted(old)
		successor := s.primary(0)
		Expect(successor.Name).NotTo(Equal(old.Name))
		Eventually(func() string { return s.status().Shards[0].Primary }).Should(Equal(successor.Name))
		all.awaitProgress()
		Expect(s.ask(successor, "CONFIG", "GET", "timeout")).To(Equal("map[timeout:0]"))

		s.change(groupSpec(mode, "config: {timeout: 300}"))
		Expect(s.ask(successor, "CONFIG", "GET", "timeout")).To(Equal("map[timeout:300]"))
		s.change(groupSpec(mode))
	},
})

var _ = inGroupModes(scenario{
	text: "when the restart annotation gets a new value, every pod restarts once", labels: long,
	body: func(s shop, _ writers) {
		pods := s.servers()
		mergePatch(s.resource(), `{"metadata": {"annotations": {"`+v1.RestartAnnotation+`": "now"}}}`)
		s.awaitRestarted(pods...)
		s.awaitWhole()
		processes := s.processes()
		mergePatch(s.resource(), `{"metadata": {"annotations": {"`+v1.RestartAnnotation+`": null}}}`)
		s.change(groupSpec(s.mode(), "config: {timeout: 300}"))
		s.change(groupSpec(s.mode()))
		Expect(s.processes()).To(Equal(processes))
	},
})
