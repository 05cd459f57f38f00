//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/certificates"
	"redkite.dev/redkite/test/kube"
)

// useTLS has the application read the generated Secret again.
func (s shop) useTLS() {
	GinkgoHelper()
	s.app.flags = []string{"-authorities", s.secret("shop-auth", "ca.crt")}
	Expect(s.secret("shop-auth", "uri")).To(HavePrefix("rediss://"))
}

func (s shop) expectOnlyTLS() {
	GinkgoHelper()
	plain := *s.app
	plain.flags = nil
	for _, pod := range s.servers() {
		Expect(plain.run("-address", addressOf(pod), "do", "PING")).NotTo(logsIn, "%s takes plain text", pod.Name)
		Expect(s.ask(pod, "PING")).To(logsIn)
	}
}

var _ = DescribeTable("TLS is turned on under a writer, with no restart; failover and resharding pass with it on", long, func(mode v1.Mode) {
	spec := func(fields ...string) string {
		if mode == v1.ModeStandalone {
			return fields[0]
		}
		return groupSpec(mode, fields...)
	}
	s := newShop(spec(""))
	s.awaitWhole()
	plain, processes := s.startWriters(), s.processes()
	s.Apply(kube.Shop(spec("tls: {}")))
	s.AwaitShop(v1.ConditionReconciling, v1.ReasonPlaintextClients, "")
	Expect(s.Health("RedisCluster", "shop")).To(Equal(kube.Progressing))

	By("moving the clients")
	s.useTLS()
	all := s.startWriters()
	plain.expectNothingLost()
	Expect(s.awaitReady().Status.TLS.Required).To(BeTrue())
	s.expectOnlyTLS()
	Expect(s.processes()).To(Equal(processes))

	old := s.primary(0)
	s.kill(old)
	all.awaitProgress()
	s.awaitRestarted(old)
	if mode == v1.ModeCluster {
		s.awaitWhole()
		s.Apply(kube.Shop(spec("tls: {}", "shards: 3")))
	}
	s.expectSound(all)

	By("turning it off")
	fields := []string{""}
	if mode == v1.ModeCluster {
		fields = append(fields, "shards: 3")
	}
	s.change(spec(fields...))
	kube.Await[corev1.Secret](s.Namespace, "shop-auth", HaveField("Data", Not(HaveKey("ca.crt"))))
	s.app.flags = nil
	s.awaitWhole()
},
	Entry("in mode standalone", v1.ModeStandalone), Entry("in mode sentinel", v1.ModeSentinel), Entry("in mode cluster", v1.ModeCluster))

// certificateSecret returns a Secret as cert-manager writes it, from a new authority, and that authority.
func (s shop) certificateSecret() (manifest, authority string) {
	domain := strings.TrimPrefix(s.secret("shop-auth", "host"), "shop")
	data, err := certificates.Keep(nil, []string{"shop", "shop" + domain, "shop-sentinel" + domain, "*.shop-headless" + domain}, time.Now())
	Expect(err).NotTo(HaveOccurred())
	delete(data, "ca.key")
	text, err := json.Marshal(data)
	Expect(err).NotTo(HaveOccurred())
	return "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: issued}, data: " + string(text) + "}", string(data["ca.crt"])
}

var _ = DescribeTable("When the password and the certificate change under load and then the primary dies, nothing else restarts, and no secret is shown", long, func(mode v1.Mode) {
	const old, next, users = "old p@ss/word", "next-password", "the user's password"
	spec := func(overlap string) string {
		return groupSpec(mode, "auth: {secretRef: {name: mine}"+overlap+"}", "tls: {secretName: issued}")
	}
	dropSharedShop()
	s := emptyShop()
	DeferCleanup(s.close)
	s.Apply(kube.Secret("mine", old))
	s.Apply(kube.Shop(spec("")))
	s.AwaitShop(v1.ConditionReconciling, v1.ReasonCertificateMissing, "Secret issued")
	Expect(s.servers()).To(BeEmpty())
	first, firstAuthority := s.certificateSecret()
	second, secondAuthority := s.certificateSecret()
	s.Apply(first)
	s.awaitReady()
	s.startApplication()
	s.useTLS()
	s.awaitWhole()
	s.expectOnlyTLS()
	s.app.flags = []string{"-authorities", firstAuthority + secondAuthority}
	all, processes := s.startWriters(), s.processes()

	s.Apply(kube.Secret("mine", next))
	s.Apply(second)
	s.app.flags = []string{"-authorities", secondAuthority}
	for _, pod := range s.servers() {
		Eventually(s.askAs, "45s").WithArguments("default", next, pod, "PING").Should(logsIn)
	}
	kube.Await[corev1.Secret](s.Namespace, "shop-auth", HaveField("Data", HaveKeyWithValue("ca.crt", BeEquivalentTo(secondAuthority))))
	Expect(s.processes()).To(Equal(processes))

	dead := s.primary(0)
	s.kill(dead)
	all.awaitProgress()
	s.awaitRestarted(dead)
	s.expectSound(all)
	s.expectEverywhere("default", old, logsIn)
	Expect(s.Run("kubectl", "get", "--raw", "/api/v1/namespaces/"+s.Name+"/pods/"+dead.Name+":9121/proxy/metrics")).
		To(MatchRegexp(`redkite_old_password_logins_total{user="default"} [1-9]`))

	By("ending the overlap")
	s.Apply(kube.Shop(spec(", overlap: 0s")))
	for _, pod := range s.servers() {
		Eventually(s.askAs, "45s").WithArguments("default", old, pod, "PING").Should(isWrong)
	}

	By("going down the paths of error")
	s.Apply(kube.Secret("users", users))
	s.Apply(kube.User("typo", `rules: ["+gett"], passwordSecretRef: {name: users}`))
	s.Apply(kube.User("curious", `rules: ["+get"], passwordSecretRef: {name: shop-internal, key: operator-password}`))
	s.Apply(`{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: issued}, stringData: {tls.crt: "` + next + `", tls.key: "` + old + `"}}`)
	s.AwaitUser("typo", v1.ReasonInvalidRules)
	s.AwaitUser("curious", v1.ReasonRefused)
	s.AwaitShop(v1.ConditionDegraded, v1.ReasonCertificateUnusable, "Secret issued")
	s.expectEverywhere("default", next, logsIn)

	shown := s.Run("kubectl", "--namespace", s.Name, "get", "rkc,redisusers,pods,statefulsets,configmaps,services,events", "--output=yaml") +
		s.Run("kubectl", "--namespace", s.Name, "get", "secrets", "--output=jsonpath={.items[*].metadata}") +
		s.Run("kubectl", "--namespace", s.Name, "logs", "--tail=-1", "--selector="+v1.ClusterLabel) +
		s.Run("kubectl", "--namespace", "redkite-system", "logs", "--tail=-1", "--selector=app.kubernetes.io/name")
	Expect(shown).To(And(ContainSubstring("access-file is in force"), ContainSubstring("CertificateUnusable")))
	for _, secret := range []string{old, next, users, "PRIVATE KEY", s.secret("shop-internal", "operator-password"), s.secret("shop-internal", "member-password")} {
		Expect(strings.Contains(shown, secret)).To(BeFalse(), "%q is shown", secret)
	}
},
	Entry("in mode sentinel", v1.ModeSentinel), Entry("in mode cluster", v1.ModeCluster))
