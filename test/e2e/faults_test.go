//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"redkite.dev/redkite/test/kube"
)

// localCluster is the name of the suite's own cluster, whose kubeconfig is in a directory of that name.
func localCluster() string { return filepath.Base(filepath.Dir(os.Getenv("E2E_KUBECONFIG"))) }

// onLocalCluster runs hack/cluster/cluster.sh on it.
func onLocalCluster(args ...string) string {
	GinkgoHelper()
	output, err := exec.Command(kube.Root+"/hack/cluster/cluster.sh", append([]string{localCluster()}, args...)...).CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	return string(output)
}

func pidFile(pod *corev1.Pod) string {
	container := strings.TrimPrefix(pod.Status.ContainerStatuses[0].ContainerID, "containerd://")
	return "/run/containerd/io.containerd.runtime.v2.task/k8s.io/" + container + "/init.pid"
}

// onProcess runs a shell command on a pod's node, with its server's process id in $pid.
func onProcess(pod *corev1.Pod, command string) string {
	GinkgoHelper()
	return onLocalCluster("exec", pod.Spec.NodeName, "sh", "-ec", "pid=$(cat "+pidFile(pod)+"); "+command)
}

func (s shop) onServer(command string) {
	GinkgoHelper()
	onProcess(s.pod(), command)
}

// crash sends SIGKILL to the servers that still run, all at once. The kubelet restarts them in their pods.
func crash(pods ...*corev1.Pod) {
	var all sync.WaitGroup
	for _, pod := range pods {
		all.Go(func() {
			defer GinkgoRecover()
			onLocalCluster("exec", pod.Spec.NodeName, "sh", "-ec", `[ ! -e $0 ] || kill -KILL $(cat $0) || [ ! -e /proc/$(cat $0)/root/data ]`, pidFile(pod))
		})
	}
	all.Wait()
}

// kill ends servers with no warning, and their pods with them.
func (s shop) kill(pods ...*corev1.Pod) {
	GinkgoHelper()
	crash(pods...)
	for _, pod := range pods {
		// A second of grace has the kubelet confirm the end, so that no two processes share a volume.
		err := s.Client.Delete(context.Background(), pod.DeepCopy(), client.GracePeriodSeconds(1), client.Preconditions{UID: &pod.UID})
		if !errors.IsNotFound(err) && !errors.IsConflict(err) {
			Expect(err).NotTo(HaveOccurred())
		}
	}
}

// evict asks until the disruption budget allows it.
func (s shop) evict(pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(func() error {
		return s.Client.SubResource("eviction").Create(context.Background(), pod.DeepCopy(), &policyv1.Eviction{})
	}).Should(Succeed())
}

// switchOver has a shard's primary hand over, as it does when its pod is deleted, and come back.
func (s shop) switchOver(shard int) {
	GinkgoHelper()
	old := s.primary(shard)
	s.evict(old)
	s.awaitRestarted(old)
	s.awaitWhole()
}

func (s shop) claimOf(pod *corev1.Pod) *corev1.PersistentVolumeClaim {
	GinkgoHelper()
	return kube.Await[corev1.PersistentVolumeClaim](s.Namespace, "data-"+pod.Name)
}

// loseVolumes kills servers, and waits until they are back on empty volumes.
func (s shop) loseVolumes(pods ...*corev1.Pod) {
	GinkgoHelper()
	var lost []*corev1.PersistentVolumeClaim
	for _, pod := range pods {
		lost = append(lost, s.claimOf(pod))
		s.Delete(s.claimOf(pod))
	}
	s.kill(pods...)
	for _, claim := range lost {
		kube.Await[corev1.PersistentVolumeClaim](s.Namespace, claim.Name, HaveField("UID", Not(Equal(claim.UID))))
	}
	s.awaitRestarted(pods...)
}

// damageLog stops a server, has a shell command change its newest log file, $log, and kills it.
func damageLog(pod *corev1.Pod, command string) {
	GinkgoHelper()
	onProcess(pod, `kill -STOP $pid; log=$(ls -t /proc/$pid/root/data/appendonlydir/*.incr.aof | head -n 1); `+command+`; kill -KILL $pid`)
}

// workers are the nodes that take pods.
func workers() (names []string) {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(cluster.Client.List(context.Background(), &nodes)).To(Succeed())
	for _, node := range nodes.Items {
		if _, control := node.Labels["node-role.kubernetes.io/control-plane"]; !control {
			names = append(names, node.Name)
		}
	}
	return names
}

func mergePatch(object client.Object, patch string) {
	GinkgoHelper()
	Expect(cluster.Client.Patch(context.Background(), object, client.RawPatch(types.MergePatchType, []byte(patch)))).To(Succeed())
}

func patchNode(name, patch string) {
	GinkgoHelper()
	mergePatch(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}, patch)
}

// holdPods keeps new pods from starting, until release is called or the spec ends.
func holdPods() (release func()) {
	GinkgoHelper()
	cordon := func(closed bool) {
		for _, name := range workers() {
			patchNode(name, fmt.Sprintf(`{"spec": {"unschedulable": %t}}`, closed))
		}
	}
	cordon(true)
	DeferCleanup(cordon, false)
	return func() { cordon(false) }
}

// awaitHeld waits until a pod is gone, and its successor waits for a node.
func (s shop) awaitHeld(old *corev1.Pod) *corev1.Pod {
	GinkgoHelper()
	return kube.Await[corev1.Pod](s.Namespace, old.Name, HaveField("UID", Not(Equal(old.UID))), HaveField("Spec.NodeName", ""))
}

// startInPlaceOf starts the held successor of a pod on the node and the address that another had.
func (s shop) startInPlaceOf(old, other *corev1.Pod) {
	GinkgoHelper()
	pod, address := s.awaitHeld(old), netip.MustParseAddr(other.Status.PodIP)
	// The host-local allocator hands out the first free address after the one that it last gave.
	Eventually(onLocalCluster).WithArguments("exec", other.Spec.NodeName, "sh", "-ec", `
		for dir in /var/lib/cni/networks/* /run/cni-ipam-state/*; do
			[ ! -d $dir ] || [ -e $dir/$0 ] || { printf $1 >$dir/last_reserved_ip.0; echo free; }
		done`, address.String(), address.Prev().String()).Should(ContainSubstring("free"))
	binding := &corev1.Binding{Target: corev1.ObjectReference{Kind: "Node", Name: other.Spec.NodeName}}
	binding.Name = pod.Name
	Expect(s.Client.SubResource("binding").Create(context.Background(), pod, binding)).To(Succeed())
	pod = kube.Await[corev1.Pod](s.Namespace, pod.Name, HaveField("Status.PodIP", Not(BeEmpty())))
	Expect(pod.Status.PodIP).To(Equal(address.String()))
}

func operatorPods() []string {
	return strings.Fields(cluster.Run("kubectl", "--namespace", "redkite-system", "get", "pods", "--output=name"))
}

// stopOperator stops it until start is called or the spec ends.
func stopOperator() (start func()) {
	GinkgoHelper()
	scale := func(replicas string) {
		cluster.Run("kubectl", "--namespace", "redkite-system", "scale", "deployment", "--all", "--replicas", replicas)
	}
	scale("0")
	DeferCleanup(scale, "2")
	Eventually(operatorPods).Should(BeEmpty())
	return func() { scale("2") }
}

// retag gives an image a second name on every node.
func retag(image, name string) {
	GinkgoHelper()
	for _, node := range workers() {
		onLocalCluster("exec", node, "ctr", "--namespace", "k8s.io", "images", "tag", "--force", image, name)
	}
}
