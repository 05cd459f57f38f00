//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var everyMode = []TableEntry{Entry(nil, v1.ModeStandalone), Entry(nil, v1.ModeSentinel), Entry(nil, v1.ModeCluster)}

// staticClass makes a storage class with so many volumes on each node. Each is a directory under the returned
// path. prepare is a shell command to run on each, which is in $dir.
func staticClass(volumes int, prepare string) (class, path string) {
	GinkgoHelper()
	class = "static-" + strings.ToLower(rand.Text()[:8])
	path, scope := "/var/lib/"+class, kube.Namespace{Cluster: cluster}
	scope.Apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: ` + class + `},
		provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}`)
	for _, node := range workers() {
		onLocalCluster("exec", node, "sh", "-ec", fmt.Sprintf("for i in $(seq %d); do dir=%s/$i; mkdir -p $dir; %s; done", volumes, path, prepare))
		for i := 1; i <= volumes; i++ {
			scope.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s-%[2]s-%[4]d},
				spec: {storageClassName: %[1]s, capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: %[3]s/%[4]d}, nodeAffinity: {required:
				{nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[2]s]}]}]}}}}`, class, node, path, i))
		}
	}
	return class, path
}

// expectKept waits until a pod has a new volume, and its old one is bound to a claim that names the pod.
func (s shop) expectKept(pod *corev1.Pod, old *corev1.PersistentVolumeClaim) {
	GinkgoHelper()
	kube.Await[corev1.PersistentVolumeClaim](s.Namespace, old.Name, HaveField("Spec.VolumeName", Not(BeElementOf("", old.Spec.VolumeName))))
	Eventually(func() ([]corev1.PersistentVolumeClaim, error) {
		var list corev1.PersistentVolumeClaimList
		err := s.Client.List(context.Background(), &list, client.InNamespace(s.Name), client.MatchingLabels{v1.ReplacedLabel: pod.Name})
		return list.Items, err
	}).Should(ContainElement(And(HaveField("Spec.VolumeName", old.Spec.VolumeName), HaveField("Status.Phase", corev1.ClaimBound))))
}

func (s shop) claimsOf(pods []*corev1.Pod) (claims []*corev1.PersistentVolumeClaim) {
	for _, pod := range pods {
		claims = append(claims, s.claimOf(pod))
	}
	return claims
}

var _ = DescribeTable("When the storage class and the resources change, each pod moves in turn and its old volume is kept, in mode", longLocal, func(mode v1.Mode) {
	class, _ := staticClass(3, "true")
	s := newShop(groupSpec(mode, "storage: {storageClassName: "+class+"}"))
	s.awaitWhole()
	all, pods := s.startWriters(), s.servers()
	claims := s.claimsOf(pods)

	s.Apply(kube.Shop(groupSpec(mode, "storage: {storageClassName: local}, resources: {limits: {memory: 160Mi}}")))
	for i, pod := range slices.Backward(pods) {
		Eventually(func() *string { return s.claimOf(pod).Spec.StorageClassName }, 5*time.Minute).Should(HaveValue(Equal("local")))
		s.expectKept(pod, claims[i])
	}
	s.expectSound(all)
	for _, member := range s.members() {
		Expect(s.ask(member, "CONFIG", "GET", "maxmemory")).To(Equal("map[maxmemory:100663296]"))
	}
}, everyMode)

var _ = inGroupModes(scenario{
	text: "when a primary and then a sentinel are annotated for replacement, each returns on a new volume and the old is kept", labels: long,
	body: func(s shop, _ writers) {
		for _, pod := range []*corev1.Pod{s.primary(0), s.voters()[0]} {
			claim := s.claimOf(pod)
			mergePatch(pod.DeepCopy(), `{"metadata": {"annotations": {"`+v1.ReplaceAnnotation+`": "true"}}}`)
			s.expectKept(pod, claim)
			s.awaitRestarted(pod)
			s.awaitWhole()
		}
	},
})

var _ = inGroupModes(scenario{
	text: "when a node dies for good with volumes pinned to it, its pods are replaced and the volumes are kept", labels: longLocal,
	fields: "failover: {downAfter: 3s, replaceAfter: 1m}",
	body: func(s shop, all writers) {
		victim := s.primary(0)
		if victim.Spec.NodeName == s.app.pod.Spec.NodeName {
			victim = s.replica(0)
		}
		node := victim.Spec.NodeName
		Expect(node).NotTo(Equal(s.app.pod.Spec.NodeName))
		pods := slices.DeleteFunc(s.servers(), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != node })
		claims := s.claimsOf(pods)

		onLocalCluster("freeze", node)
		DeferCleanup(onLocalCluster, "thaw", node)
		Eventually(func() any { return s.status().AbsentSince }).Should(HaveKey(victim.Name))
		Expect(s.claimOf(victim).Status.Phase).To(Equal(corev1.ClaimBound), "nothing is replaced at once")
		for i, pod := range pods {
			Eventually(func() any { return s.claimOf(pod).UID }, 3*time.Minute).ShouldNot(Equal(claims[i].UID))
			s.expectKept(pod, claims[i])
		}
		s.awaitWhole()
		Expect(s.servers()).NotTo(ContainElement(HaveField("Spec.NodeName", node)))
		all.awaitProgress()

		By("its coming back after all, with its old servers running")
		onLocalCluster("thaw", node)
		kube.Await[corev1.Node](kube.Namespace{Cluster: cluster}, node, HaveField("Spec.Taints", BeEmpty()))
	},
})
