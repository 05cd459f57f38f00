//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/test/kube"
)

// pluginDirectory has the plugin that E2E_PLUGIN names, or else one built from this tree.
var pluginDirectory = sync.OnceValue(func() string {
	if path := os.Getenv("E2E_PLUGIN"); path != "" {
		return filepath.Dir(path)
	}
	directory, err := filepath.Abs(kube.Root + "/bin")
	Expect(err).NotTo(HaveOccurred())
	build := exec.Command("go", "build", "-trimpath", "-o", directory+"/", kube.Root+"/cmd/kubectl-redkite")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return directory
})

type pluginRun struct {
	Status   int
	Out, Err string
}

// pluginCommand is `kubectl redkite VERB shop ...`.
func (s shop) pluginCommand(line string) *exec.Cmd {
	verb, rest, _ := strings.Cut(line, " ")
	command := exec.Command(kube.Tool("kubectl")+"/kubectl", append([]string{"redkite", verb, "shop", "-n", s.Name}, strings.Fields(rest)...)...)
	command.Env = append(command.Environ(), "PATH="+pluginDirectory(), "KUBECONFIG="+os.Getenv("E2E_KUBECONFIG"))
	return command
}

// pipeToPlugin also checks that no password shows.
func (s shop) pipeToPlugin(input, line string) pluginRun {
	GinkgoHelper()
	command := s.pluginCommand(line)
	var out, errors strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &out, &errors
	Expect(command.Start()).To(Succeed())
	defer time.AfterFunc(3**patience, func() { _ = command.Process.Signal(os.Interrupt) }).Stop()
	_ = command.Wait() // the status says it
	GinkgoWriter.Printf("$ kubectl redkite %s\n%s%s", line, &errors, &out)
	for key, secret := range kube.Await[corev1.Secret](s.Namespace, "shop-internal").Data {
		Expect(len(secret) > 0 && strings.Contains(out.String()+errors.String(), string(secret))).To(BeFalse(), "%s shows", key)
	}
	return pluginRun{command.ProcessState.ExitCode(), out.String(), errors.String()}
}

// plugin returns the output of a run that must succeed.
func (s shop) plugin(line string) string {
	GinkgoHelper()
	run := s.pipeToPlugin("", line)
	Expect(run.Status).To(BeZero(), run.Err)
	return strings.TrimSpace(run.Out)
}

func (s shop) expectPluginFails(line string, status int, words string) {
	GinkgoHelper()
	Expect(s.pipeToPlugin("", line)).To(And(HaveField("Status", status), HaveField("Err", ContainSubstring(words))))
}

// pluginOnTerminal starts the plugin on a terminal, and returns that one's keyboard and screen.
func (s shop) pluginOnTerminal(line string) (command *exec.Cmd, keyboard *os.File, screen *gbytes.Buffer) {
	GinkgoHelper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(keyboard.Close)
	Expect(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0)).To(Succeed())
	Expect(unix.IoctlSetWinsize(int(keyboard.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 120})).To(Succeed())
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	Expect(err).NotTo(HaveOccurred())
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	Expect(err).NotTo(HaveOccurred())
	defer terminal.Close()
	command = s.pluginCommand(line)
	command.Env = append(command.Env, "TERM=xterm", "REDISCLI_HISTFILE="+os.DevNull)
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	Expect(command.Start()).To(Succeed())
	DeferCleanup(func() { _ = command.Process.Kill() }) // it has ended, as a rule
	return command, keyboard, gbytes.BufferReader(keyboard)
}

func (s shop) picture() (report picture.Report) {
	GinkgoHelper()
	Expect(json.Unmarshal([]byte(s.plugin("status -o json")), &report)).To(Succeed())
	return report
}

var _ = Describe("kubectl redkite", long, func() {
	It("shows a cluster, follows its redirections over TLS, and switches a shard over", func() {
		s := emptyShop()
		DeferCleanup(s.close)
		s.Apply(kube.Shop(groupSpec(v1.ModeCluster, "tls: {plaintext: Refuse}", "sentinel: {replicas: 1}")))
		s.awaitReady()
		Expect(s.pipeToPlugin("SET a 1\r\nSET b 2\nRPUSH l x y\n", "cli")).To(Equal(pluginRun{Out: "OK\nOK\n2\n"}))
		Expect(s.plugin("cli -o json -- LRANGE l 0 -1")).To(Equal(`["x","y"]`))
		s.expectPluginFails("cli INCR l", 1, "WRONGTYPE")
		s.expectPluginFails("cli REDKITE describe {}", 1, "NOPERM")
		Expect(s.plugin("status")).To(And(MatchRegexp(`TLS: +required`), MatchRegexp(`Data: +3 keys`), MatchRegexp(`shop-shard-1-. +replica +in sync`), ContainSubstring("8192")))

		s.expectPluginFails("switchover", 2, "has 2 shards")
		successor := s.replica(1).Name
		Expect(s.plugin("switchover --shard 1")).To(HavePrefix(successor + " now leads"))
		Expect(s.primary(1).Name).To(Equal(successor))
		Expect(s.plugin("switchover " + successor)).To(ContainSubstring("already leads"))
		Expect(s.pipeToPlugin("GET a\nGET b\n", "cli").Out).To(Equal("1\n2\n"))

		By("typing commands")
		command, keyboard, screen := s.pluginOnTerminal("cli")
		for _, exchange := range [][2]string{{"", `shop-shard-0-.> `}, {"GET a\r", `(?s)Redirected.*"1".*> `}, {"INCR l\r", `(?s)WRONGTYPE.*> `}, {"quit\r", ""}} {
			Expect(keyboard.WriteString(exchange[0])).Error().NotTo(HaveOccurred())
			Eventually(screen).Should(gbytes.Say(exchange[1]))
		}
		Expect(command.Wait()).To(Succeed())

		By("being a developer who may read only a RedisUser's Secret")
		s.Apply(`{apiVersion: redkite.dev/v1, kind: RedisUser, metadata: {name: reader}, spec: {cluster: shop, rules: ["+get", "~*"]}}`)
		s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: dev}, rules: [
			{apiGroups: [redkite.dev], resources: [redisclusters], verbs: [get]}, {apiGroups: [""], resources: [pods], verbs: [list]},
			{apiGroups: [""], resources: [pods/portforward], verbs: [get, create]},
			{apiGroups: [""], resources: [secrets], resourceNames: [reader-user], verbs: [get]}]}`)
		s.Apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: dev},
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: dev}, subjects: [{kind: User, name: dev}]}`)
		Eventually(s.pipeToPlugin).WithArguments("GET a\nGET b\n", "cli --as dev --secret reader-user").WithPolling(time.Second).Should(Equal(pluginRun{Out: "1\n2\n"}))
		s.expectPluginFails("cli --as dev --secret reader-user SET a 3", 1, "NOPERM")
		Expect(s.plugin("status --as dev")).To(And(MatchRegexp(successor+` +primary +serving`), ContainSubstring("could not be asked")))
		s.expectPluginFails("switchover --shard 0 --as dev", 1, "forbidden")

		By("completing names as kubectl asks for them")
		completer := filepath.Join(GinkgoT().TempDir(), "kubectl_complete-redkite")
		Expect(os.Symlink(pluginDirectory()+"/kubectl-redkite", completer)).To(Succeed())
		complete := exec.Command(kube.Tool("kubectl")+"/kubectl", "__complete", "redkite", "switchover", "-n", s.Name, "shop", "shop-shard-1")
		complete.Env = append(complete.Environ(), "PATH="+pluginDirectory()+":"+filepath.Dir(completer), "KUBECONFIG="+os.Getenv("E2E_KUBECONFIG"))
		Expect(complete.Output()).To(HavePrefix("shop-shard-1-0\nshop-shard-1-1\n"))
	})

	It("repairs a damaged log that has no other copy, and restarts one pod", local, func() {
		s := newShop("durability: Strict, resources: {limits: {memory: 128Mi}}")
		Expect(s.pipeToPlugin("", "status --check")).To(And(HaveField("Status", 0), HaveField("Out", ContainSubstring("is Healthy"))))
		s.expectPluginFails("repair --accept-data-loss", 1, "no member that answers is damaged")
		Expect(s.client("put", "200", "value")).To(BeEmpty())
		Expect(s.do("SET", "marker", "precious")).To(Equal("OK"))
		Expect(s.do("SET", "late", "1")).To(Equal("OK"))
		Expect(s.do("SET", "last", "1")).To(Equal("OK"))
		Expect(s.do("DBSIZE")).To(Equal("203"))
		damageLog(s.pod(), `printf PRECIOUS | dd of=$log bs=1 seek=$(grep -abo precious $log | cut -d: -f1) conv=notrunc`)
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, ".aof")
		Expect(s.pipeToPlugin("", "status --check")).To(And(HaveField("Status", 3), HaveField("Out", ContainSubstring("kubectl redkite repair shop "+podName))))

		s.expectPluginFails("repair", 2, "about 3 commands")
		Expect(s.plugin("repair --accept-data-loss")).To(ContainSubstring("has loaded 200 keys"))
		s.awaitServing()
		Expect(onProcess(s.pod(), "grep -rl PRECIOUS /proc/$pid/root/data/")).To(ContainSubstring(".cut"))

		s.expectPluginFails("replace shard-0-0 --yes", 1, "only copy")
		s.expectPluginFails("restart shard-0-0", 2, "clients are not served")
		before := s.process()
		command, keyboard, screen := s.pluginOnTerminal("restart shard-0-0")
		Eventually(screen).Should(gbytes.Say("Type the cluster's name"))
		Expect(keyboard.WriteString("shop\n")).Error().NotTo(HaveOccurred())
		Eventually(screen).Should(gbytes.Say(`(?s)\r\x1b\[K\w+ Waiting for.*Restarted`))
		Expect(command.Wait()).To(Succeed())
		Expect(s.process()).NotTo(Equal(before))
		Expect(s.plugin("cli DBSIZE")).To(Equal("200"))

		By("damaging the snapshot")
		damageLog(s.pod(), `printf garbage | dd of=$(ls $(dirname $log)/*.base.rdb) conv=notrunc`)
		s.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, ".rdb")
		s.expectPluginFails("repair --accept-data-loss", 1, "add --start-empty")
		Expect(s.plugin("repair --accept-data-loss --start-empty")).To(ContainSubstring("has loaded 0 keys"))
		s.awaitServing()
		Expect(onProcess(s.pod(), "grep -rl garbage /proc/$pid/root/data/")).To(ContainSubstring("set-aside-"))
	})

	It("promotes a replica that lacks writes, and works with the operator down", local, func() {
		s := newShop(groupSpec(v1.ModeSentinel, "replicasPerShard: 1", "sentinel: {replicas: 1}"))
		primary, replica := s.primary(0), s.replica(0)
		s.expectPluginFails("promote --accept-data-loss "+replica.Name, 1, "switchover")
		Expect(s.plugin("cli SET shared 1")).To(Equal("OK"))

		By("losing the only member that has a write")
		release := holdPods()
		s.kill(replica)
		Eventually(s.do).WithArguments("SET", "lost", "1").Should(Equal("OK"))
		s.kill(primary)
		s.awaitHeld(primary)
		s.bind(s.awaitHeld(replica), replica.Spec.NodeName)
		advice := fmt.Sprintf("kubectl redkite promote shop %s --accept-data-loss", replica.Name)
		Eventually(s.plugin).WithArguments("status").WithPolling(time.Second).Should(And(ContainSubstring("is Down"), ContainSubstring(advice)))
		s.expectPluginFails("promote "+replica.Name, 2, primary.Name+" was in sync and is down")
		Expect(s.plugin("promote --accept-data-loss " + replica.Name)).To(ContainSubstring("now leads"))
		Expect(s.plugin("cli KEYS *")).To(Equal("shared"))
		release()
		s.awaitWhole()

		By("stopping the operator")
		stopOperator()
		Eventually(s.picture).Should(HaveField("OperatorDown", true))
		s.expectPluginFails("restart", 1, "has no ready pod")
		s.expectPluginFails("switchover", 2, "will not follow")
		s.plugin("switchover --yes")
		Expect(s.picture().Shards[0].Primary).To(Equal(primary.Name))
		Expect(s.plugin("cli SET shared 2")).To(Equal("OK"))
	})
})

// bind starts a pod that waits for a node, also on one that is cordoned.
func (s shop) bind(pod *corev1.Pod, node string) {
	GinkgoHelper()
	binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: node}}
	binding.Name = pod.Name
	Expect(s.Client.SubResource("binding").Create(context.Background(), pod, binding)).To(Succeed())
}
