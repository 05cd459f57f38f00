//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("kubectl redkite", long, func() {
	It("replaces a primary and restarts every pod, with no write lost", func() {
		s := newShop(groupSpec(v1.ModeSentinel, "replicasPerShard: 1", "sentinel: {replicas: 1}"))
		s.awaitWhole()
		all, primary := s.startWriters(), s.primary(0)
		volume := s.claimOf(primary).Spec.VolumeName
		s.expectPluginFails("replace "+primary.Name, 2, "will hand over")
		Expect(s.plugin("replace --yes " + primary.Name)).To(ContainSubstring(volume))
		Expect(s.claimOf(primary).Spec.VolumeName).NotTo(Equal(volume))
		kube.Await[corev1.PersistentVolume](kube.Namespace{Cluster: cluster}, volume)

		old := s.servers()
		s.plugin("restart")
		for _, pod := range old {
			Expect(kube.Await[corev1.Pod](s.Namespace, pod.Name)).To(And(HaveField("UID", Not(Equal(pod.UID))), Satisfy(ready)))
		}
		s.expectSound(all)
	})

	It("follows redirections to per-pod Services, and replaces a sentinel", func() {
		s := emptyShop()
		DeferCleanup(s.close)
		s.Apply(kube.Shop(groupSpec(v1.ModeCluster, "replicasPerShard: 0", `services: {perPod: {host: "redis-{pod}.example.test"}}`)))
		s.awaitReady()
		Expect(s.plugin("cli CLUSTER SLOTS")).To(ContainSubstring("redis-shop-shard-1-0.example.test"))
		Expect(s.pipeToPlugin("SET a 1\nSET b 2\nGET a\n", "cli")).To(Equal(pluginRun{Out: "OK\nOK\n1\n"}))
		Expect(s.plugin("replace sentinel-1 --yes -o json")).To(ContainSubstring(`"done": true`))
		Expect(s.picture().Sentinels).To(HaveEach(HaveField("State", BeElementOf(picture.Leading, picture.Voting))))
	})
})
