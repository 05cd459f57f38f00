package rediscluster_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("Installing", func() {
	may := func(account string, request ...string) bool {
		return cluster.Command("kubectl", append([]string{"auth", "can-i", "--as", "system:serviceaccount:" + account}, request...)...).Run() == nil
	}

	It("keeps the CRD within what a plain kubectl apply can record", func() {
		text, err := os.ReadFile(kube.Root + "/config/crd/bases/redkite.dev_redisclusters.yaml")
		Expect(err).NotTo(HaveOccurred())
		recorded, err := yaml.YAMLToJSON(text)
		Expect(err).NotTo(HaveOccurred())
		Expect(len(recorded)).To(BeNumerically("<", 262144))
	})

	It("works by kustomize", func() {
		cluster.Run("kubectl", "create", "namespace", "redkite-system")
		Expect(cluster.Run("kubectl", "apply", "--dry-run=server", "--kustomize", kube.Root+"/config/default")).To(ContainSubstring("deployment.apps/redkite-operator"))
	})

	It("names one release in the chart, the Makefile and config/", func() {
		makeVersion := exec.Command("make", "--silent", "--directory", kube.Root, "--eval", "print-version: ; @echo $(VERSION)", "print-version")
		makeVersion.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")} // not a VERSION given to this run
		output, err := makeVersion.Output()
		Expect(err).NotTo(HaveOccurred())
		release := strings.TrimSpace(string(output))

		Expect(strings.Split(cluster.Run("helm", "show", "chart", chart), "\n")).To(ContainElements("version: "+release, "appVersion: "+release))
		images := regexp.MustCompile(`localhost/[^\s"]+`).FindAllString(cluster.Run("kubectl", "kustomize", kube.Root+"/config/default"), -1)
		Expect(images).To(ConsistOf("localhost/redkite-operator:"+release, "localhost/redkite-server:"+release))
	})

	It("renders the same each time, and refuses a misspelt value", func() {
		Expect(cluster.Run("helm", "template", chart)).To(Equal(cluster.Run("helm", "template", chart)))
		Expect(cluster.Command("helm", "template", chart, "--set", "replica=1").Run()).NotTo(Succeed())
	})

	It("grants nothing outside watchNamespaces, and meets the restricted level", func() {
		home, watched := cluster.NewNamespace().Name, cluster.NewNamespace().Name
		output := cluster.Run("helm", "install", "narrow", chart, "--namespace", home, "--set",
			"crds.install=false,watchNamespaces={"+watched+"},imagePullSecrets[0].name=pull,podLabels.a=b,tolerations[0].operator=Exists")
		Expect(strings.ToLower(output)).NotTo(ContainSubstring("violate"))
		Eventually(may).WithArguments(home+":narrow-operator", "get", "secrets", "--namespace", watched).Should(BeTrue())
		Expect(may(home+":narrow-operator", "get", "secrets", "--namespace", home)).To(BeFalse())
	})

	It("gives the operator no way to write a spec, delete a volume or enter a pod", func() {
		for _, request := range []string{"patch redisclusters", "delete persistentvolumes", "create pods --subresource=exec"} {
			Expect(may("odd-place:redkite-operator", strings.Fields(request)...)).To(BeFalse(), request)
		}
	})

	It("keeps the CRD and its resources through an uninstall, and upgrades it on the next install", func() {
		ns := cluster.NewNamespace()
		ns.Apply(kube.Shop(""))
		cluster.Run("helm", "uninstall", "redkite", "--namespace", "odd-place")
		kube.Await[redkitev1.RedisCluster](ns, "shop", HaveField("DeletionTimestamp", BeNil()))

		older := GinkgoT().TempDir()
		Expect(os.CopyFS(older, os.DirFS(chart))).To(Succeed())
		file := older + "/generated/redkite.dev_redisclusters.yaml"
		text, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(file, []byte(strings.Replace(string(text), "- rkc", "- older", 1)), 0o600)).To(Succeed())
		for _, release := range [][2]string{{older, "older"}, {chart, "rkc"}} {
			cluster.Run("helm", "upgrade", "--install", "redkite", release[0], "--namespace", "odd-place")
			Expect(cluster.Run("kubectl", "get", "crd/redisclusters.redkite.dev", "--output=jsonpath={.spec.names.shortNames[*]}")).To(Equal(release[1]))
		}
	})
})
