//go:build chaos

// Package fleet measures the operator's program with many RedisClusters, against a real API server.
//
// No pod runs: the test makes the pods' objects, and answers for their servers on loopback addresses.
package fleet

import (
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/test/kube"
	"redkite.dev/redkite/test/servers"
)

var clusters = flag.Int("clusters", 200, "how many RedisClusters to make")

func TestFleet(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(time.Second)
	RunSpecs(t, "A fleet")
}

var platform = objects.Platform{ServerImage: "server:1", ClusterDomain: "test"}

// operator is the running program.
type operator struct {
	pid     int
	metrics string
}

func startOperator(kubeconfig string) operator {
	program := filepath.Join(GinkgoT().TempDir(), "redkite-operator")
	output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", program, kube.Root+"/cmd/redkite-operator").CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	port, err := servers.FreePort()
	Expect(err).NotTo(HaveOccurred())
	address := fmt.Sprint("127.0.0.1:", port)
	command := exec.Command(program, "--kubeconfig", kubeconfig, "--server-image", platform.ServerImage, "--cluster-domain", platform.ClusterDomain,
		"--leader-elect=false", "--metrics-bind-address", address, "--health-probe-bind-address=0", "--log-level=error")
	command.Stdout, command.Stderr = GinkgoWriter, GinkgoWriter
	Expect(command.Start()).To(Succeed())
	DeferCleanup(func() {
		Expect(command.Process.Kill()).To(Succeed())
		Expect(command.Wait()).To(MatchError("signal: killed"))
	})
	return operator{command.Process.Pid, "http://" + address + "/metrics"}
}

// sum adds up the numbers that a pattern's group matches.
func sum(text []byte, pattern string) (total float64) {
	GinkgoHelper()
	matches := regexp.MustCompile("(?m)^"+pattern+"$").FindAllSubmatch(text, -1)
	Expect(matches).NotTo(BeEmpty(), pattern)
	for _, match := range matches {
		number, err := strconv.ParseFloat(string(match[1]), 64)
		Expect(err).NotTo(HaveOccurred())
		total += number
	}
	return total
}

func (o operator) metric(pattern string) float64 {
	GinkgoHelper()
	response, err := http.Get(o.metrics)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return sum(text, pattern+` (\S+)`)
}

func (o operator) writes() float64 {
	return o.metric(`rest_client_requests_total\{.*method="(?:POST|PUT|PATCH|DELETE)".*\}`)
}

func (o operator) plans() float64 {
	return o.metric(`controller_runtime_reconcile_total\{controller="rediscluster".*\}`)
}

func (o operator) megabytes(field string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", o.pid))
	Expect(err).NotTo(HaveOccurred())
	return sum(status, field+`:\s+(\d+) kB`) * 1024 / 1e6
}

// create makes the resource, and its pods as their StatefulSets and kubelets would, after the Secret that they mount.
func (g *group) create(ctx context.Context, api client.Client) error {
	if err := api.Create(ctx, g.build.Cluster); err != nil {
		return err
	}
	if err := api.Create(ctx, g.build.InternalSecret(objects.Passwords{Application: "a", Operator: "o", Member: "m"})); err != nil {
		return err
	}
	for _, place := range places() {
		pod := g.build.SamplePod(place)
		if err := api.Create(ctx, pod); err != nil {
			return err
		}
		pod.Status = corev1.PodStatus{
			PodIP:             g.ip(place),
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{{Name: objects.ServerContainer, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
		}
		if err := api.Status().Update(ctx, pod); err != nil {
			return err
		}
	}
	return nil
}

// verdicts acknowledges the StatefulSets as their controller would, and counts the clusters by their Ready reason.
func verdicts(ctx context.Context, api client.Client) map[string]int {
	var sets appsv1.StatefulSetList
	Expect(api.List(ctx, &sets)).To(Succeed())
	for i := range sets.Items {
		if set := &sets.Items[i]; set.Status.ObservedGeneration < set.Generation {
			seen := fmt.Appendf(nil, `{"status": {"observedGeneration": %d}}`, set.Generation)
			Expect(api.Status().Patch(ctx, set, client.RawPatch(client.Merge.Type(), seen))).To(Succeed())
		}
	}
	var list v1.RedisClusterList
	Expect(api.List(ctx, &list)).To(Succeed())
	counts := map[string]int{}
	for _, cluster := range list.Items {
		if ready := meta.FindStatusCondition(cluster.Status.Conditions, v1.ConditionReady); ready != nil {
			counts[ready.Reason]++
		}
	}
	return counts
}

// timeFailovers returns how long the label and the status took to follow each group's failover, in order of length.
func timeFailovers(ns kube.Namespace, groups []*group) (labels, statuses []time.Duration) {
	const often = 10 * time.Millisecond
	for _, g := range groups {
		start, successor := time.Now(), g.failOver()
		Eventually(kube.Fetch[corev1.Pod](ns, successor)).WithPolling(often).Should(HaveField("Labels", HaveKeyWithValue(v1.RoleLabel, v1.RolePrimary)))
		labels = append(labels, time.Since(start).Round(time.Millisecond))
		Eventually(kube.Fetch[v1.RedisCluster](ns, g.build.Cluster.Name)).WithPolling(often).Should(HaveField("Status.Shards", ConsistOf(HaveField("Primary", successor))))
		statuses = append(statuses, time.Since(start).Round(time.Millisecond))
	}
	slices.Sort(labels)
	slices.Sort(statuses)
	return labels, statuses
}

var _ = It("keeps the operator small and silent, and an unreachable cluster holds no other up", func(ctx context.Context) {
	cluster, kubeconfig := kube.StartAPIServer()
	cluster.Run("kubectl", "apply", "--filename", kube.Root+"/config/crd/bases")
	cluster.Run("kubectl", "wait", "--for=condition=Established", "crd", "--all")
	ns := cluster.NewNamespace()

	groups := make([]*group, *clusters)
	var creating errgroup.Group
	creating.SetLimit(8)
	for number := range groups {
		resource := &v1.RedisCluster{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: fmt.Sprint("shop", number)}, Spec: v1.RedisClusterSpec{Mode: v1.ModeSentinel}}
		wanted, err := settings.For(&resource.Spec)
		Expect(err).NotTo(HaveOccurred())
		g := &group{number: number, build: objects.Builder{Cluster: resource, Platform: platform, Image: platform.ServerImage, Settings: wanted, Grouped: true}}
		g.listen()
		groups[number] = g
		creating.Go(func() error { return g.create(ctx, cluster.Client) })
	}
	Expect(creating.Wait()).To(Succeed())

	By("starting the operator")
	o := startOperator(kubeconfig)
	Eventually(verdicts, 15*time.Minute, 5*time.Second).WithArguments(ctx, cluster.Client).Should(HaveKeyWithValue(string(v1.ReasonServing), *clusters))

	By("leaving it alone")
	// Its last events are sent late.
	planAgain := func(times int) {
		Eventually(o.plans, 5*time.Minute).Should(BeNumerically(">=", o.plans()+float64(times**clusters)))
	}
	planAgain(1)
	writes, cpu, start := o.writes(), o.metric("process_cpu_seconds_total"), time.Now()
	planAgain(2)
	idleWrites := o.writes() - writes
	AddReportEntry("idle", fmt.Sprintf("%.0f writes in %.0f s, %.1f%% of a core, %.0f MB resident, of which %.0f MB is not the program's file", idleWrites,
		time.Since(start).Seconds(), 100*(o.metric("process_cpu_seconds_total")-cpu)/time.Since(start).Seconds(), o.megabytes("VmRSS"), o.megabytes("RssAnon")))

	By("silencing a fifth of the clusters")
	const samples = 11
	calmLabels, calmStatuses := timeFailovers(ns, groups[:samples])
	unreachable := groups[len(groups)*4/5:]
	for _, g := range unreachable {
		g.silent.Store(true)
		g.failOver()
	}
	Eventually(verdicts, 5*time.Minute).WithArguments(ctx, cluster.Client).Should(HaveKeyWithValue(string(v1.ReasonServing), *clusters-len(unreachable)))
	labels, statuses := timeFailovers(ns, groups[:samples])
	AddReportEntry("relabelling, median and longest", fmt.Sprintf("%v and %v; with %d clusters unreachable, %v and %v",
		calmLabels[samples/2], calmLabels[samples-1], len(unreachable), labels[samples/2], labels[samples-1]))
	AddReportEntry("the status, median and longest", fmt.Sprintf("%v and %v; then %v and %v", calmStatuses[samples/2], calmStatuses[samples-1], statuses[samples/2], statuses[samples-1]))
	AddReportEntry("peak", fmt.Sprintf("%.0f MB resident", o.megabytes("VmHWM")))

	Expect(idleWrites).To(BeZero())
	Expect(o.megabytes("VmHWM")).To(BeNumerically("<", 150))
	// Waiting for one silent server would take two seconds.
	Expect(labels[samples/2]).To(BeNumerically("<", calmLabels[samples/2]+time.Second))
})
