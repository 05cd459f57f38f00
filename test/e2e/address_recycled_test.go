//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"redkite.dev/redkite/test/kube"
)

var _ = inGroupModes(scenario{
	text: "when a pod of another install with the same password gets the primary's address, neither sees the other's keys", labels: longLocal,
	body: func(s shop, all writers) {
		old := s.primary(0)
		other := emptyShop()
		DeferCleanup(other.close)
		other.open(groupSpec(s.mode(), "shards: 1, replicasPerShard: 0, sentinel: {replicas: 1}, auth: {secretRef: {name: same}}",
			"nodeSelector: {kubernetes.io/hostname: "+old.Spec.NodeName+"}"), kube.Secret("same", s.secret("shop-auth", "password")))
		Eventually(other.do).WithArguments("SET", "stranger", "1").Should(Equal("OK"))
		stranger := other.primary(0)

		release := holdPods()
		s.kill(old)
		other.kill(stranger)
		// Kubernetes would otherwise send the Service's clients to the stranger, which no server could prevent.
		s.awaitHeld(old)
		all.awaitProgress()
		other.startInPlaceOf(stranger, old)
		other.awaitRestarted(stranger)
		other.awaitWhole()
		all.awaitProgress()
		Expect(s.status().Shards[0].Members).NotTo(ContainElement(And(HaveField("Name", old.Name), HaveField("InSync", true))))

		release()
		s.awaitRestarted(old)
		s.awaitWhole()
		other.awaitWhole()
		Expect(s.do("EXISTS", "stranger")).To(Equal("0"))
		Expect(other.ask(other.primary(0), "KEYS", "*")).To(Equal("[stranger]"))
	},
})
