package rediscluster_test

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

const (
	podName   = "shop-shard-0-0"
	claimName = "data-shop-shard-0-0"
)

var _ = Describe("A RedisCluster", func() {
	var ns kube.Namespace
	BeforeEach(func() { ns = cluster.NewNamespace() })

	// settle applies a spec and waits until only a node is missing.
	settle := func(spec string) *v1.RedisCluster {
		GinkgoHelper()
		ns.Apply(kube.Shop(spec))
		return ns.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, "is not ready")
	}
	pod := func() *corev1.Pod { return kube.Await[corev1.Pod](ns, podName) }
	claim := func() *corev1.PersistentVolumeClaim { return kube.Await[corev1.PersistentVolumeClaim](ns, claimName) }
	password := func() string { return string(kube.Await[corev1.Secret](ns, "shop-auth").Data["password"]) }
	// bound returns the storage field for a class that has a volume waiting.
	bound := func(expandable bool) string {
		ns.Apply(fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: example.test/none, allowVolumeExpansion: %t}`, ns.Name, expandable))
		ns.Apply(fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
			spec: {storageClassName: %[1]s, capacity: {storage: 3Gi}, accessModes: [ReadWriteOnce], csi: {driver: example.test, volumeHandle: %[1]s}}}`, ns.Name))
		storage := "storage: {storageClassName: " + ns.Name
		settle(storage + "}")
		kube.Await[corev1.PersistentVolumeClaim](ns, claimName, HaveField("Status.Phase", corev1.ClaimBound))
		return storage
	}

	It("gets a restricted pod, a volume, Services and a password from an empty manifest", func() {
		ns.Apply(`{apiVersion: redkite.dev/v1, kind: RedisCluster, metadata: {name: shop, labels: {app.kubernetes.io/instance: app}}}`)
		shop := ns.AwaitShop(v1.ConditionReconciling, v1.ReasonStarting, "is not ready")
		host := "shop." + ns.Name + ".svc.example.test"
		Expect(shop.Status.Host).To(Equal(host))
		Expect(shop.Generation).To(BeEquivalentTo(1))

		Expect(pod().Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("1Gi"))
		Expect(claim().Spec.Resources.Requests.Storage().String()).To(Equal("3Gi"))
		Expect(claim().Labels).NotTo(HaveKey("app.kubernetes.io/instance"))
		for _, name := range []string{"shop", "shop-replicas", "shop-headless"} {
			for label, value := range kube.Await[corev1.Service](ns, name).Spec.Selector {
				Expect(pod().Labels).To(HaveKeyWithValue(label, value))
			}
		}
		Expect(len(password())).To(BeNumerically(">=", 26))
		Expect(string(kube.Await[corev1.Secret](ns, "shop-auth").Data["uri"])).To(Equal("redis://default:" + password() + "@" + host + ":6379"))
		Eventually(ns.Run).WithArguments("kubectl", "events", "--namespace", ns.Name, "--for", "redisclusters/shop").Should(ContainSubstring("Starting"))
	})

	It("causes no write while nothing changes", func() {
		// The API server rounds this request, so the StatefulSet never reads back as it was applied.
		spec := `storage: {labels: {a: b}, size: 1024Mi}, resources: {limits: {cpu: "0.5"}, requests: {cpu: "0.1234"}}, config: {timeout: 5}, tolerations: [{operator: Exists}],
			extraVolumes: [{name: more, configMap: {name: more}}], extraContainers: [{name: beside, image: a, ports: [{containerPort: 1}],
			securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`
		settle(spec)
		kube.Await[corev1.Pod](ns, podName, HaveField("Annotations", HaveKey("redkite.dev/files")))
		requests.take(ns.Name)
		var seen []string
		for round := range 10 {
			ns.Apply(strings.Replace(kube.Shop(spec), "name: shop", fmt.Sprintf("name: shop, annotations: {round: '%d'}", round), 1))
			Eventually(func() bool {
				latest := requests.take(ns.Name)
				seen = append(seen, latest...)
				return slices.ContainsFunc(latest, func(line string) bool { return strings.HasSuffix(line, "/shop-trial") })
			}).Should(BeTrue(), "an observation ends with the trial pod")
		}
		Expect(seen).To(HaveEach(HavePrefix("GET ")))
	})

	It("gets a StatefulSet and a budget for each shard and for the sentinels, and is scaled by kubectl", func() {
		settle("mode: cluster, shards: 2")
		Expect(ns.Run("kubectl", "--namespace", ns.Name, "scale", "redisclusters/shop", "--replicas=3")).To(ContainSubstring("scaled"))
		for _, name := range []string{"shop-sentinel", "shop-shard-0", "shop-shard-1", "shop-shard-2"} {
			member := kube.Await[corev1.Pod](ns, name+"-1")
			for label, value := range kube.Await[policyv1.PodDisruptionBudget](ns, name).Spec.Selector.MatchLabels {
				Expect(member.Labels).To(HaveKeyWithValue(label, value))
			}
			Expect(member.Labels).NotTo(HaveKeyWithValue(v1.RoleLabel, v1.RolePrimary))
		}
		kube.Await[v1.RedisCluster](ns, "shop", HaveField("Status.ShardCount", BeEquivalentTo(3)))
		kube.Await[corev1.Service](ns, "shop-sentinel")

		By("becoming standalone at once, since no server has ever run")
		settle("shards: 1")
		kube.AwaitGone[appsv1.StatefulSet](ns, "shop-sentinel")
		kube.AwaitGone[policyv1.PodDisruptionBudget](ns, "shop-shard-0")
		kube.AwaitGone[corev1.Service](ns, "shop-sentinel")
	})

	It("repairs what was changed or deleted", func() {
		settle("")
		before := password()
		ns.Run("kubectl", "--namespace", ns.Name, "set", "selector", "service/shop", "a=b")
		ns.Delete(kube.Await[corev1.Secret](ns, "shop-auth"))
		kube.Await[corev1.Service](ns, "shop", HaveField("Spec.Selector", HaveKeyWithValue(v1.RoleLabel, v1.RolePrimary)))
		Expect(password()).To(Equal(before))
		for range 2 {
			ns.Run("kubectl", "--namespace", ns.Name, "set", "image", "statefulset/shop-shard-0", "server=other")
			kube.Await[appsv1.StatefulSet](ns, "shop-shard-0", HaveField("Spec.Template.Spec.Containers", HaveEach(HaveField("Image", "server:1"))))
		}
	})

	It("leaves an object that it did not make alone", func() {
		ns.Apply(kube.Secret("shop-auth", "theirs"))
		version := kube.Await[corev1.Secret](ns, "shop-auth").ResourceVersion
		ns.Apply(kube.Shop(""))
		ns.AwaitShop(v1.ConditionStalled, v1.ReasonNameTaken, "Secret shop-auth")
		settle("auth: {secretRef: {name: shop-auth}}")
		kube.Await[corev1.Secret](ns, "shop-auth", HaveField("ResourceVersion", version))
	})

	It("leaves alone an object that appears between looking and acting", func() {
		made := make(chan error, 1)
		interposed.Store("PATCH /api/v1/namespaces/"+ns.Name+"/secrets/shop-auth", func() {
			made <- ns.TryApply(`{apiVersion: v1, kind: Secret, metadata: {name: shop-auth}, stringData: {token: theirs}}`)
		})
		ns.Apply(kube.Shop(""))
		Eventually(made).Should(Receive(Succeed()))
		ns.AwaitShop(v1.ConditionStalled, v1.ReasonNameTaken, "Secret shop-auth")
		Expect(kube.Await[corev1.Secret](ns, "shop-auth").Data).To(HaveLen(1))
	})

	It("waits for the user's Secret, follows it, and outlives it", func() {
		ns.Apply(kube.Shop("auth: {secretRef: {name: mine}}"))
		ns.AwaitShop(v1.ConditionStalled, v1.ReasonPasswordMissing, "Secret mine")
		ns.Apply(kube.Secret("mine", `one\n`))
		Expect(password()).To(Equal("one"))
		ns.Apply(kube.Secret("mine", "two"))
		Eventually(password).Should(Equal("two"))
		ns.Delete(kube.Await[corev1.Secret](ns, "mine"))
		ns.AwaitShop(v1.ConditionDegraded, v1.ReasonPasswordMissing, "stays in force")
		Expect(password()).To(Equal("two"))
	})

	It("leaves its volume and password behind, unless told to take them along", func() {
		shop := settle("storage: {retention: Delete}")
		ns.Apply(kube.Shop("config: {timeuot: 1}"))
		ns.AwaitShop(v1.ConditionStalled, v1.ReasonInvalidConfig, "timeuot")
		Expect(claim().OwnerReferences).To(BeEmpty())
		before, volume := password(), claim().UID
		ns.Delete(shop)
		kube.AwaitGone[corev1.Pod](ns, podName)
		kube.AwaitGone[corev1.Service](ns, "shop")

		shop = settle("storage: {retention: Delete}")
		Expect(password()).To(Equal(before))
		Expect(claim().UID).To(Equal(volume))
		ns.Delete(shop)
		kube.AwaitGone[corev1.PersistentVolumeClaim](ns, claimName)
		kube.AwaitGone[corev1.Secret](ns, "shop-auth")
		kube.AwaitGone[corev1.Secret](ns, "shop-internal")
	})

	It("grows and labels its volume under the same pod", func() {
		storage := bound(true)
		before := pod().UID
		settle(storage + ", size: 5Gi, labels: {a: b}}")
		Eventually(func() string { return claim().Spec.Resources.Requests.Storage().String() }).Should(Equal("5Gi"))
		Expect(claim().Labels).To(HaveKey("a"))
		settle("")
		Expect(claim().Labels).NotTo(HaveKey("a"))
		Expect(claim().Spec.Resources.Requests.Storage().String()).To(Equal("5Gi"))
		Expect(pod().UID).To(Equal(before))
	})

	It("says so when its volume cannot grow, and keeps it in its class while the server cannot be copied", func() {
		ns.Apply(kube.Shop(bound(false) + ", size: 5Gi}"))
		ns.AwaitShop(v1.ConditionDegraded, v1.ReasonVolumeNotGrown, "resize")
		volume := claim().Spec.VolumeName
		settle("storage: {storageClassName: other}")
		Expect(claim()).To(And(HaveField("Spec.VolumeName", volume), HaveField("DeletionTimestamp", BeNil())))
	})

	It("recovers from a misspelt class", func() {
		settle("storage: {storageClassName: typo}")
		bound(true)
	})

	It("becomes ephemeral only when that is confirmed, and keeps the volume", func() {
		bound(true)
		before, volume := pod().UID, claim().UID
		ns.Apply(kube.Shop("storage: {ephemeral: true}"))
		ns.AwaitShop(v1.ConditionStalled, v1.ReasonNeedsConfirmation, "redkite.dev/confirm=ephemeral")
		Expect(pod().UID).To(Equal(before))

		ns.Run("kubectl", "--namespace", ns.Name, "annotate", "redisclusters/shop", "redkite.dev/confirm=ephemeral")
		kube.Await[corev1.Pod](ns, podName, HaveField("Spec.Volumes", HaveEach(HaveField("PersistentVolumeClaim", BeNil()))))
		Expect(claim()).To(And(HaveField("UID", volume), HaveField("DeletionTimestamp", BeNil())))
	})

	DescribeTable("changes nothing for a spec with", func(spec string, reason v1.Reason, text string) {
		settle("")
		before, set := pod().UID, kube.Await[appsv1.StatefulSet](ns, "shop-shard-0")
		ns.Apply(kube.Shop(spec))
		ns.AwaitShop(v1.ConditionStalled, reason, text)
		kube.Await[appsv1.StatefulSet](ns, set.Name, HaveField("Generation", set.Generation))
		settle("")
		Expect(pod().UID).To(Equal(before))
	},
		Entry("a misspelt setting", "config: {timeuot: 1, databases: 2}", v1.ReasonInvalidConfig, "timeuot"),
		Entry("a pod that the namespace forbids", "podSecurityContext: {runAsUser: 0}", v1.ReasonRefused, "runAsUser=0"),
		Entry("a mount of no volume", "extraVolumeMounts: [{name: none, mountPath: /a}]", v1.ReasonRefused, `Not found: "none"`),
		Entry("a priority class that does not exist", "priorityClassName: none", v1.ReasonRefused, "no PriorityClass"),
	)

	It("reports a spec that the schema admits and Go cannot decode", func() {
		ns.Apply(kube.Shop(`resources: {limits: {cpu: "1e1.5"}}`))
		Eventually(ns.Run).WithArguments("kubectl", "--namespace", ns.Name, "get", "redisclusters", "--output=wide").
			Should(MatchRegexp("shop .*False +InvalidSpec .*quantities must match"))
		settle("")
	})
})
