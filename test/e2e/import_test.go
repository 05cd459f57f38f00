//go:build e2e

package e2e

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = It("An import follows a real Redis through our own failover, refuses writes, and cuts over by an edit", long, Label("local"), func() {
	const password = "the-old-password"
	dropSharedShop()
	s := emptyShop()
	DeferCleanup(s.close)
	s.runOutside("old", 6379, corev1.Container{
		Image: toolImage("redis", "redis-server"),
		Args:  []string{"--requirepass", password, "--dir", "/tmp", "--repl-diskless-sync-delay", "0", "--locale-collate", "C"},
	})
	old := route{"the source's client", []string{"-address", "old:6379", "-password", password}}
	spec := func(cutOver bool) string {
		return groupSpec(v1.ModeSentinel, "replicasPerShard: 1",
			fmt.Sprintf(`bootstrap: {import: {addresses: ["old:6379"], passwordSecretRef: {name: old}, cutOver: %t}}`, cutOver))
	}
	s.Apply(kube.Secret("old", "a wrong one"))
	s.Apply(kube.Shop(spec(false)))
	s.startApplication()
	Eventually(s.app.run).WithArguments("-address", "old:6379", "-password", password, "put", "500", "before").Should(BeEmpty())
	s.AwaitShop(v1.ConditionStalled, v1.ReasonLoadFailed, "refused the login")

	s.Apply(kube.Secret("old", password))
	following := s.AwaitShop(v1.ConditionReconciling, v1.ReasonImporting, "0 bytes behind")
	Expect(following.Status.Bootstrap).To(And(HaveField("Phase", v1.LoadFollowing), HaveField("LagBytes", Not(BeNil()))))
	Eventually(s.client).WithArguments("count", "500", "before").Should(Equal("500"))
	Expect(s.do("SET", "k", "v")).To(HavePrefix("READONLY"))

	w := s.startWriterAs(old)
	first := s.primary(0)
	s.kill(first)
	s.awaitRestarted(first)
	w.awaitProgress()
	Expect(s.app.run(old.with("finish", w.id)...)).To(HavePrefix("found all "))
	s.change(spec(true))
	Expect(s.status().Bootstrap.Phase).To(Equal(v1.LoadCompleted))
	Expect(s.do("DBSIZE")).To(Equal(s.app.run(old.with("do", "DBSIZE")...)))
	Expect(w.audit()).To(HavePrefix("found all "))
	Expect(s.do("SET", "k", "v")).To(Equal("OK"))
})
