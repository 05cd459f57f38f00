//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// askAs sends a command straight to one server, as a user.
func (s shop) askAs(user, password string, pod *corev1.Pod, command ...string) string {
	return s.app.run(append([]string{"-address", addressOf(pod), "-user", user, "-password", password, "-timeout", "2s", "do"}, command...)...)
}

func (s shop) expectEverywhere(user, password string, reply OmegaMatcher) {
	GinkgoHelper()
	for _, pod := range s.servers() {
		Expect(s.askAs(user, password, pod, "PING")).To(reply, "%s on %s", user, pod.Name)
	}
}

func (s shop) processes() (all []string) {
	for _, pod := range s.servers() {
		all = append(all, processOf(pod))
	}
	return all
}

var (
	logsIn  = Equal("PONG")
	isWrong = ContainSubstring("WRONGPASS")
)

func usersComeAndGo(s shop) {
	processes := s.processes()
	s.Apply(kube.User("reader", `rules: ["+@read +@connection", "~{b}*"]`))
	s.Apply(kube.User("typo", `rules: ["+gett"]`))
	s.Apply(kube.User("root", `username: "r\"oo't", rules: ["+@all +psync +redkite ~* &*"], passwordSecretRef: {name: mine}`))
	s.AwaitUser("root", v1.ReasonPasswordMissing)
	s.Apply(kube.Secret("mine", `given\n`))
	s.AwaitUser("reader", v1.ReasonApplied)
	s.AwaitUser("root", v1.ReasonApplied)
	s.AwaitUser("typo", v1.ReasonInvalidRules)
	Expect(s.Health("RedisUser", "reader")).To(Equal(kube.Healthy))
	Expect(s.Health("RedisUser", "typo")).To(Equal(kube.Failed))
	Expect(s.Health("RedisCluster", "shop")).To(Equal(kube.Healthy))

	password, primary := s.secret("reader-user", "password"), s.primary(0)
	s.expectEverywhere("reader", password, logsIn)
	s.expectEverywhere(`r"oo't`, "given", logsIn)
	Expect(s.askAs("reader", password, primary, "EXISTS", "{b}none")).To(Equal("0"))
	Expect(s.askAs("reader", password, primary, "SET", "{b}k", "v")).To(HavePrefix("NOPERM"))
	for _, command := range [][]string{{"PSYNC", "?", "-1"}, {"REDKITE", "describe", "{}"}, {"ACL", "DELUSER", "reader"}, {"CLIENT", "PAUSE", "1"}} {
		Expect(s.askAs(`r"oo't`, "given", primary, command...)).To(HavePrefix("NOPERM"))
	}

	By("keeping the last good rules through a bad edit")
	s.Apply(kube.User("reader", `rules: ["+@reed"]`))
	s.AwaitUser("reader", v1.ReasonInvalidRules)
	Expect(s.askAs("reader", password, primary, "EXISTS", "{b}none")).To(Equal("0"))

	By("removing a user with its resource")
	s.Delete(s.AwaitUser("root", v1.ReasonApplied))
	for _, pod := range s.servers() {
		Eventually(s.askAs, "30s").WithArguments(`r"oo't`, "given", pod, "PING").Should(isWrong)
	}
	kube.AwaitGone[corev1.Secret](s.Namespace, "root-user")
	Expect(s.processes()).To(Equal(processes))

	By("starting a member with its users while the operator is down")
	start := stopOperator()
	if s.mode() == v1.ModeStandalone {
		s.kill(primary)
		s.awaitRestarted(primary)
	} else {
		s.loseVolumes(s.replica(0))
	}
	s.expectEverywhere("reader", password, logsIn)
	start()
}

var _ = It("RedisUsers of a standalone server apply live, last through a restart, and go with their resources", longLocal, func() {
	s := newShop("")
	writer := s.startWriter()
	usersComeAndGo(s)
	writer.expectNothingLost()
})

var _ = inGroupModes(scenario{
	text: "RedisUsers apply live on every member, reach an emptied one with no operator, and go with their resources", labels: longLocal, fresh: true,
	body: func(s shop, _ writers) { usersComeAndGo(s) },
})
