//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = inGroupModes(scenario{
	text: "when the storage size is raised, every member's volume grows with no restart, and lowering it is refused", labels: long,
	fields: "storage: {size: 1Gi}",
	body: func(s shop, _ writers) {
		mode, processes := s.mode(), s.processes()
		s.change(groupSpec(mode, "storage: {size: 2Gi}"))
		for _, member := range s.members() {
			Eventually(func() string { return s.claimOf(member).Status.Capacity.Storage().String() }).Should(Equal("2Gi"))
		}
		Expect(s.TryApply(kube.Shop(groupSpec(mode, "storage: {size: 1Gi}")))).To(MatchError(ContainSubstring("cannot shrink")))
		Expect(s.processes()).To(Equal(processes))
	},
})

var _ = inGroupModes(scenario{
	text: "when a live and a restart-only setting are misspelt, changed and removed, every member agrees before Ready", labels: long,
	body: func(s shop, _ writers) {
		mode, processes := s.mode(), s.processes()
		s.Apply(kube.Shop(groupSpec(mode, "config: {timeuot: 300, tcp-backlog: 256}")))
		s.AwaitShop(v1.ConditionStalled, v1.ReasonInvalidConfig, "timeuot")
		Expect(s.processes()).To(Equal(processes))
		for _, edit := range [][2]string{{"config: {timeout: 300, tcp-backlog: 256}", "map[tcp-backlog:256 timeout:300]"}, {"", "map[tcp-backlog:511 timeout:0]"}} {
			s.change(groupSpec(mode, edit[0]))
			for _, member := range s.members() {
				Expect(s.ask(member, "CONFIG", "GET", "timeout", "tcp-backlog")).To(Equal(edit[1]))
			}
		}
	},
})

var _ = inGroupModes(scenario{
	text: "when writes go past the memory limit during a rewrite and a sync, they are refused, and no server is killed", labels: long,
	fields: "replicasPerShard: 1, config: {auto-aof-rewrite-percentage: 10, auto-aof-rewrite-min-size: 8mb}",
	body: func(s shop, _ writers) {
		mode := s.mode()
		Expect(s.client("fill", "40")).To(BeEmpty())
		s.Apply(kube.Shop(groupSpec(mode, "replicasPerShard: 2, config: {auto-aof-rewrite-percentage: 10, auto-aof-rewrite-min-size: 8mb}")))
		kube.Await[corev1.Pod](s.Namespace, "shop-shard-0-2", HaveField("Status.Phase", corev1.PodRunning))
		Eventually(s.client).WithArguments("fill", "300").Should(HavePrefix("OOM"))
		s.awaitWhole()
		Expect(s.servers()).To(HaveEach(HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero())))))
		s.change(groupSpec(mode, "replicasPerShard: 2, resources: {limits: {memory: 256Mi}}"))
	},
})

var _ = inGroupModes(scenario{
	text: "when the primary's log has a torn tail, it comes back in sync", labels: longLocal,
	body: func(s shop, _ writers) {
		victim := s.primary(0)
		damageLog(victim, `printf '*3\r\n$3\r\nSET\r\n$9\r\nto' >>$log`)
		s.awaitRestarted(victim)
	},
})

var _ = It("When every disk of a group fills, writes are refused with the cause, and resume by themselves", longLocal, func() {
	class, path := staticClass(1, "mount -t tmpfs -o size=40m tmpfs $dir")
	s := newShop(groupSpec(v1.ModeSentinel, "replicasPerShard: 1, sentinel: {replicas: 1}, storage: {storageClassName: "+class+"}"))
	s.awaitWhole()
	all, processes := s.startWriters(), s.processes()

	Eventually(s.client).WithArguments("fill", "55").Should(MatchRegexp("(?i)no space"))
	s.AwaitShop(v1.ConditionDegraded, v1.ReasonWritesRefused, "spec.storage.size")
	Eventually(s.do).WithArguments("EXISTS", "fill:0:0").Should(Equal("1"))

	for _, node := range workers() {
		onLocalCluster("exec", node, "mount", "-o", "remount,size=400m", path+"/1")
	}
	s.expectSound(all)
	Expect(s.processes()).To(Equal(processes))
})
