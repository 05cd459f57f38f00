//go:build e2e

// Package e2e runs one failure per file against real Kubernetes, under a live go-redis writer.
//
// It uses only the cluster that E2E_KUBECONFIG names, where the chart must be installed, and takes
// the application's image from E2E_CLIENT_IMAGE. Specs labelled "long" are left to `make chaos`.
// Those labelled "local" disturb nodes or the operator, and so run only on the suite's own cluster,
// for which make sets E2E_LOCAL.
package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

const (
	podName   = "shop-shard-0-0"
	claimName = "data-shop-shard-0-0"
)

var cluster *kube.Cluster

func TestEndToEnd(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	suite, reporter := GinkgoConfiguration()
	if os.Getenv("E2E_LOCAL") == "" {
		suite.LabelFilter = "!local && (" + cmp.Or(suite.LabelFilter, "!local") + ")"
	}
	RunSpecs(t, "End to end", suite, reporter)
}

var _ = BeforeSuite(func() { cluster = kube.Connect(os.Getenv("E2E_KUBECONFIG")) })

// shop is a namespace with a RedisCluster named shop, and an application's pod.
type shop struct{ kube.Namespace }

// newShop applies the other manifests, then a RedisCluster with the spec, and waits until it can be used.
func newShop(spec string, others ...string) shop {
	GinkgoHelper()
	s := shop{cluster.NewNamespace()}
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			for _, args := range []string{"get rkc,pods,pvc --output=wide", "events", "logs --tail=40 " + podName} {
				output, _ := s.kubectl(strings.Fields(args)...).CombinedOutput()
				GinkgoWriter.Printf("%s\n", output)
			}
		}
		s.Delete(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}})
	})
	kube.Await[corev1.ServiceAccount](s.Namespace, "default")
	for _, manifest := range others {
		s.Apply(manifest)
	}
	s.Apply(kube.Shop(spec))
	kube.Await[corev1.Secret](s.Namespace, "shop-auth")

	application, err := os.ReadFile("client/pod.yaml")
	Expect(err).NotTo(HaveOccurred())
	s.Apply(strings.Replace(string(application), "CLIENT_IMAGE", os.Getenv("E2E_CLIENT_IMAGE"), 1))
	kube.Await[corev1.Pod](s.Namespace, "client", HaveField("Status.Phase", corev1.PodRunning))
	s.awaitServing()
	return s
}

func (s shop) kubectl(args ...string) *exec.Cmd {
	return s.Command("kubectl", append([]string{"--namespace", s.Name}, args...)...)
}

// client runs the application, and returns its reply or its error.
func (s shop) client(args ...string) string {
	output, _ := s.kubectl(append([]string{"exec", "client", "--", "client"}, args...)...).Output()
	return strings.TrimSpace(string(output))
}

func (s shop) do(command ...string) string { return s.client(append([]string{"do"}, command...)...) }

func (s shop) setting(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(s.do("CONFIG", "GET", name), "map["+name+":"), "]")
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

func (s shop) pod() *corev1.Pod {
	GinkgoHelper()
	return kube.Await[corev1.Pod](s.Namespace, podName)
}

// process changes whenever the server restarts, in the same pod or in a new one.
func (s shop) process() string {
	GinkgoHelper()
	pod := kube.Await[corev1.Pod](s.Namespace, podName, HaveField("Status.ContainerStatuses", Not(BeEmpty())))
	return fmt.Sprint(pod.UID, " ", pod.Status.ContainerStatuses[0].RestartCount)
}

// onLocalCluster runs hack/cluster/cluster.sh on the suite's own cluster.
func onLocalCluster(args ...string) {
	GinkgoHelper()
	output, err := exec.Command(kube.Root+"/hack/cluster/cluster.sh", append([]string{"e2e"}, args...)...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
}

// onServer runs a shell command on the server's node, with the server's process id in $pid.
func (s shop) onServer(command string) {
	GinkgoHelper()
	pod := s.pod()
	container := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	onLocalCluster("exec", pod.Spec.NodeName, "sh", "-ec",
		"pid=$(cat /run/containerd/io.containerd.runtime.v2.task/k8s.io/"+container+"/init.pid); "+command)
}
