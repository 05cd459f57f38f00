package rediscluster_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("Access", func() {
	var ns kube.Namespace
	BeforeEach(func() { ns = cluster.NewNamespace() })
	record := func() (grant.Record, error) {
		internal, err := kube.Fetch[corev1.Secret](ns, "shop-internal")()
		return grant.Read(internal), err
	}
	const rules = `rules: ["+get"]`

	DescribeTable("refuses at admission, and repeats no password", func(manifest, cause string) {
		Expect(ns.TryApply(manifest)).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))))
	},
		Entry(nil, kube.User("default", rules), "belong to the cluster"),
		Entry(nil, kube.User("a", "username: redkite-operator, "+rules), "belong to the cluster"),
		Entry(nil, kube.User("a", `username: "a b", `+rules), "spec.username"),
		Entry(nil, kube.User("a", `rules: ["+get >hunter2"]`), "comes from a Secret"),
		Entry(nil, kube.User("a", `rules: ["~*\nNoPass"]`), "comes from a Secret"),
		Entry(nil, kube.User("a", "rules: []"), "spec.rules"),
		Entry(nil, kube.User("a", "passwordSecretRef: {name: other/mine}, "+rules), "passwordSecretRef.name"),
		Entry(nil, kube.Shop("auth: {overlap: 1d}"), "spec.auth.overlap"),
		Entry(nil, kube.Shop("tls: {secretName: a, extraNames: [b]}"), "extraNames"),
	)

	It("takes users before their cluster, and each by itself", func() {
		ns.Apply(kube.Secret("taken-user", "theirs"))
		ns.Apply(kube.User("app", rules))
		ns.Apply(kube.User("taken", rules))
		ns.Apply(kube.User("curious", "passwordSecretRef: {name: shop-internal, key: operator-password}, "+rules))
		ns.AwaitUser("app", redkitev1.ReasonClusterMissing)
		Expect(ns.Health("RedisUser", "app")).To(Equal(kube.Progressing))

		ns.Apply(kube.Shop("auth: {disabled: true}"))
		ns.AwaitUser("taken", redkitev1.ReasonNameTaken)
		ns.AwaitUser("curious", redkitev1.ReasonRefused)
		Expect(ns.Health("RedisUser", "taken")).To(Equal(kube.Failed))
		published := kube.Await[corev1.Secret](ns, "app-user")
		Expect(string(published.Data["uri"])).To(Equal("redis://app:" + string(published.Data["password"]) + "@shop." + ns.Name + ".svc.example.test:6379"))
		Eventually(record).Should(HaveField("Users", ConsistOf(HaveField("Passwords", ConsistOf(admin.Password{SHA256: admin.Digest(published.Data["password"])})))))

		By("taking a deleted Secret for a change of password")
		ns.Delete(published)
		Eventually(record).Should(HaveField("Users", ConsistOf(HaveField("Passwords", HaveLen(2)))))

		By("changing nothing while the cluster is suspended")
		ns.Apply(kube.Shop("auth: {disabled: true}, suspend: true"))
		Eventually(ns.Health).WithArguments("RedisCluster", "shop").Should(Equal("Failed, Suspended"))
		ns.Apply(kube.User("app", `rules: ["+set"]`))
		ns.AwaitUser("app", redkitev1.ReasonSuspended)
		Expect(record()).To(HaveField("Users", ConsistOf(HaveField("Rules", ConsistOf("+get")))))

		By("revoking a user that goes after its cluster")
		ns.Delete(kube.Await[redkitev1.RedisCluster](ns, "shop"))
		ns.Delete(ns.AwaitUser("app", redkitev1.ReasonClusterMissing))
		Eventually(record).Should(HaveField("Users", BeEmpty()))
	})

	It("issues a certificate whose authority's key no pod mounts, and follows its names", func() {
		ns.Apply(kube.Shop("tls: {}"))
		auth := kube.Await[corev1.Secret](ns, "shop-auth", HaveField("Data", HaveKeyWithValue("uri", HavePrefix("rediss://"))))
		issued := kube.Await[corev1.Secret](ns, "shop-ca")
		Expect(auth.Data["ca.crt"]).To(Equal(issued.Data["ca.crt"]))
		Expect(record()).To(HaveField("TLS", And(HaveField("Stage", admin.TLSRequired), HaveField("Key", BeEquivalentTo(issued.Data["tls.key"])))))
		Expect(kube.Await[corev1.Secret](ns, "shop-internal").Data).NotTo(HaveKey("ca.key"))

		ns.Apply(kube.Shop("tls: {extraNames: [redis.example.com]}"))
		Eventually(record).Should(HaveField("TLS.Key", Not(BeEquivalentTo(issued.Data["tls.key"]))))
		Expect(kube.Await[corev1.Secret](ns, "shop-ca").Data["ca.crt"]).To(Equal(issued.Data["ca.crt"]))
	})

	It("makes every kind one that GitOps tools keep and can judge, and that a namespace's users may use", func() {
		files, err := filepath.Glob(chart + "/generated/redkite.dev_*.yaml")
		Expect(err).NotTo(HaveOccurred())
		Expect(len(files)).To(BeNumerically(">", 1))
		kustomized := cluster.Run("kubectl", "kustomize", kube.Root+"/config/default")
		for _, file := range files {
			text, err := os.ReadFile(file)
			Expect(err).NotTo(HaveOccurred())
			var crd apiextensionsv1.CustomResourceDefinition
			Expect(yaml.Unmarshal(text, &crd)).To(Succeed())
			Expect(crd.Annotations).To(And(HaveKeyWithValue("helm.sh/resource-policy", "keep"), HaveKeyWithValue("argocd.argoproj.io/sync-options", "Prune=false,Delete=false")), file)
			Expect(kube.ArgoCheck(crd.Spec.Names.Kind)).NotTo(BeEmpty(), file)
			Expect(kustomized).To(ContainSubstring("name: " + crd.Name))
			// Or kstatus would take a resource that the operator has not seen for Current.
			status := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
			Expect(status.Default).NotTo(BeNil(), file)
			Expect(status.Properties["observedGeneration"].Default).To(HaveField("Raw", BeEquivalentTo("-1")), file)
			for _, level := range []string{"view", "edit"} {
				Expect(strings.Fields(cluster.Run("kubectl", "get", "clusterroles", "--selector=rbac.authorization.k8s.io/aggregate-to-"+level,
					"--output=jsonpath={.items[*].rules[*].resources[*]}"))).To(And(ContainElement(crd.Spec.Names.Plural), Not(ContainElement(crd.Spec.Names.Plural+"/status"))))
			}
		}
	})
})
