package rediscluster_test

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("Changes", func() {
	var ns kube.Namespace
	BeforeEach(func() { ns = cluster.NewNamespace() })
	settle := func(spec string) *v1.RedisCluster {
		GinkgoHelper()
		ns.Apply(kube.Shop(spec))
		return ns.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, "is not ready")
	}
	const small = "mode: sentinel, replicasPerShard: 0, sentinel: {replicas: 1}, "

	DescribeTable("are refused at admission, with the field's name", func(spec, want string) {
		Expect(ns.TryApply(kube.Shop(spec))).To(MatchError(ContainSubstring(want)))
	},
		Entry(nil, "failover: {replaceAfter: 5s}", "spec.failover.replaceAfter"),
		Entry(nil, "services: {primary: {loadBalancerClass: a}}", "spec.services.primary.type"),
		Entry(nil, "services: {perPod: {externalTrafficPolicy: Local}}", "spec.services.perPod.type"),
		Entry(nil, "services: {perPod: {host: one.example}}", "spec.services.perPod.host"),
		Entry(nil, `services: {perPod: {host: "{pod} a"}}`, "spec.services.perPod.host"),
		Entry(nil, "services: {perPod: {}}, announce: PodIP", "spec.announce"),
		Entry(nil, "services: {replicas: {labels: {redkite.dev/cluster: a}}}", "spec.services.replicas.labels"),
	)

	It("hand a replaced pod's volume to a claim of its own, whatever its reclaim policy", func(ctx context.Context) {
		const sentinel = "shop-sentinel-0"
		ns.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {storageClassName: %[1]s, persistentVolumeReclaimPolicy: Delete,
			capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: example.test, volumeHandle: %[1]s}}}`, ns.Name))
		settle(small + "storage: {storageClassName: " + ns.Name + "}")
		claim := kube.Await[corev1.PersistentVolumeClaim](ns, "data-"+sentinel, HaveField("Status.Phase", corev1.ClaimBound))
		pod := kube.Await[corev1.Pod](ns, sentinel)
		kube.Await[corev1.Pod](ns, podName)

		cluster.Run("kubectl", "--namespace", ns.Name, "annotate", "pod", sentinel, podName, v1.ReplaceAnnotation+"=true")
		kube.Await[corev1.Pod](ns, sentinel, HaveField("UID", Not(Equal(pod.UID))))
		kube.Await[corev1.PersistentVolumeClaim](ns, claim.Name, HaveField("UID", Not(Equal(claim.UID))), HaveField("Spec.VolumeName", ""))
		var kept corev1.PersistentVolumeClaimList
		Expect(ns.Client.List(ctx, &kept, client.InNamespace(ns.Name), client.MatchingLabels{v1.ReplacedLabel: sentinel})).To(Succeed())
		Expect(kept.Items).To(HaveLen(1))
		kube.Await[corev1.PersistentVolume](kube.Namespace{Cluster: cluster}, ns.Name, HaveField("Status.Phase", corev1.VolumeBound), HaveField("Spec.ClaimRef.UID", kept.Items[0].UID))
		ns.AwaitShop(v1.ConditionDegraded, v1.ReasonNotReplaced, podName+" is not replaced, since it may hold the only copy")

		settle(small + "storage: {retention: Delete, storageClassName: " + ns.Name + "}")
		kube.Await[corev1.PersistentVolumeClaim](ns, kept.Items[0].Name, HaveField("OwnerReferences", HaveLen(1)))
	})

	It("give Services their types and back, and leave a NetworkPolicy of the user's alone", func() {
		settle(small + `networkPolicy: {}, services: {primary: {type: LoadBalancer, loadBalancerClass: example.test/a, externalTrafficPolicy: Local},
			perPod: {type: NodePort, host: outer.example}}`)
		kube.Await[networkingv1.NetworkPolicy](ns, "shop")
		port := kube.Await[corev1.Service](ns, podName).Spec.Ports[0].NodePort
		kube.Await[v1.RedisCluster](ns, "shop", HaveField("Status.Addresses", HaveKeyWithValue(podName, fmt.Sprint("outer.example:", port))))

		settle(small)
		kube.Await[corev1.Service](ns, "shop", HaveField("Spec.Type", corev1.ServiceTypeClusterIP))
		kube.AwaitGone[corev1.Service](ns, podName)
		kube.AwaitGone[networkingv1.NetworkPolicy](ns, "shop")
		ns.Apply(`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: shop}, spec: {podSelector: {}}}`)
		settle(small + "config: {timeout: 1}")
		ns.Apply(kube.Shop(small + "networkPolicy: {}"))
		ns.AwaitShop(v1.ConditionStalled, v1.ReasonNameTaken, "NetworkPolicy shop")
	})
})
