//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// shop is a namespace with a RedisCluster named shop, and an application's pod.
type shop struct {
	kube.Namespace
	app *application
}

// newShop applies the other manifests, then a RedisCluster with the spec, and waits until it can be used.
// It lasts for one spec.
func newShop(spec string, others ...string) shop {
	GinkgoHelper()
	dropSharedShop()
	s := emptyShop()
	DeferCleanup(s.close)
	s.open(spec, others...)
	return s
}

func emptyShop() shop {
	GinkgoHelper()
	s := shop{cluster.NewNamespace(), &application{}}
	kube.Await[corev1.ServiceAccount](s.Namespace, "default")
	return s
}

func (s shop) open(spec string, others ...string) {
	GinkgoHelper()
	for _, manifest := range others {
		s.Apply(manifest)
	}
	s.Apply(kube.Shop(spec))
	s.startApplication()
	s.awaitServing()
}

func (s shop) close() {
	if CurrentSpecReport().Failed() {
		s.printLogs()
	}
	s.remove()
}

func (s shop) remove() { s.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}) }

func (s shop) printLogs() {
	for _, args := range []string{
		"get rkc,pods,pvc --output=wide", "get rkc --output=jsonpath={.items[*].status}", "events --for=rkc/shop",
		"logs --tail=30 --prefix --ignore-errors --selector=" + v1.ClusterLabel,
		"logs --tail=15 --namespace=redkite-system --selector=app.kubernetes.io/name",
	} {
		output, _ := s.kubectl(strings.Fields(args)...).CombinedOutput()
		GinkgoWriter.Printf("%s\n", output)
	}
}

func (s shop) kubectl(args ...string) *exec.Cmd {
	return s.Command("kubectl", append([]string{"--namespace", s.Name}, args...)...)
}

func (s shop) resource() *v1.RedisCluster {
	GinkgoHelper()
	return kube.Await[v1.RedisCluster](s.Namespace, "shop")
}

func (s shop) status() v1.RedisClusterStatus { return s.resource().Status }

func (s shop) mode() v1.Mode { return s.status().Mode }

func (s shop) secret(name, key string) string {
	GinkgoHelper()
	return string(kube.Await[corev1.Secret](s.Namespace, name, HaveField("Data", HaveKey(key))).Data[key])
}

func (s shop) awaitReady() *v1.RedisCluster {
	GinkgoHelper()
	return s.AwaitShop(v1.ConditionReady, v1.ReasonServing, "")
}

// awaitServing also waits for the Service, which follows the pod's readiness a moment later.
func (s shop) awaitServing() {
	GinkgoHelper()
	s.awaitReady()
	Eventually(s.do).WithArguments("PING").Should(Equal("PONG"))
}

// change applies a spec and waits until it is in force.
func (s shop) change(spec string) {
	GinkgoHelper()
	s.Apply(kube.Shop(spec))
	s.awaitReady()
}

// pod is the first member, which in mode standalone is the only one.
func (s shop) pod() *corev1.Pod {
	GinkgoHelper()
	return kube.Await[corev1.Pod](s.Namespace, podName)
}

// process changes whenever that server restarts, in the same pod or in a new one.
func (s shop) process() string {
	GinkgoHelper()
	return processOf(kube.Await[corev1.Pod](s.Namespace, podName, HaveField("Status.ContainerStatuses", Not(BeEmpty()))))
}

func processOf(pod *corev1.Pod) string {
	var restarts int32
	for _, container := range pod.Status.ContainerStatuses {
		restarts += container.RestartCount
	}
	return fmt.Sprint(pod.UID, " ", restarts)
}

// pods are in the order of their names.
func (s shop) pods(selectors ...client.ListOption) (pods []*corev1.Pod) {
	GinkgoHelper()
	var list corev1.PodList
	Expect(s.Client.List(context.Background(), &list, append(selectors, client.InNamespace(s.Name))...)).To(Succeed())
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods
}

func (s shop) members() []*corev1.Pod { return s.pods(client.HasLabels{v1.ShardLabel}) }

func (s shop) membersOf(shard int) []*corev1.Pod {
	return s.pods(client.MatchingLabels{v1.ShardLabel: strconv.Itoa(shard)})
}

func (s shop) voters() []*corev1.Pod {
	return s.pods(client.MatchingLabels{v1.RoleLabel: v1.RoleSentinel})
}

func (s shop) servers() []*corev1.Pod { return slices.Concat(s.members(), s.voters()) }

func (s shop) labelled(shard int, role string) []*corev1.Pod {
	return s.pods(client.MatchingLabels{v1.ShardLabel: strconv.Itoa(shard), v1.RoleLabel: role})
}

// primary waits until one pod of a shard is labelled so.
func (s shop) primary(shard int) *corev1.Pod {
	GinkgoHelper()
	var pods []*corev1.Pod
	Eventually(func() []string { pods = s.labelled(shard, v1.RolePrimary); return names(pods) }).Should(HaveLen(1))
	return pods[0]
}

func (s shop) replica(shard int) *corev1.Pod {
	GinkgoHelper()
	var pods []*corev1.Pod
	Eventually(func() []string { pods = s.labelled(shard, v1.RoleReplica); return names(pods) }).ShouldNot(BeEmpty())
	return pods[0]
}

func names(pods []*corev1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	return names
}

func ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// awaitRestarted waits until each pod's name belongs to another process, which is ready.
func (s shop) awaitRestarted(pods ...*corev1.Pod) {
	GinkgoHelper()
	for _, old := range pods {
		Eventually(func() bool {
			pod, err := kube.Fetch[corev1.Pod](s.Namespace, old.Name)()
			return err == nil && processOf(pod) != processOf(old) && ready(pod)
		}).Should(BeTrue(), "%s comes back ready", old.Name)
	}
}
