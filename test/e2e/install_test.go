//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

var _ = Describe("Installing:", longLocal, func() {
	const chart = kube.Root + "/charts/redkite"
	var values string // of the suite's own install, which each spec puts back

	helm := func(args ...string) string {
		GinkgoHelper()
		return cluster.Run("helm", append(args, "--namespace", "redkite-system")...)
	}
	file := func(text string) string {
		path := filepath.Join(GinkgoT().TempDir(), "file.yaml")
		Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
		return path
	}
	install := func() { helm("upgrade", "--install", "redkite", chart, "--reset-values", "--values", values, "--wait") }
	uninstall := func() {
		helm("uninstall", "redkite")
		Eventually(operatorPods).Should(BeEmpty())
	}
	BeforeEach(func() {
		values = file(helm("get", "values", "redkite", "--output=yaml"))
		DeferCleanup(install)
	})

	It("helm upgrade, uninstall and install delete nothing and restart nothing", func() {
		s := newShop(groupSpec(v1.ModeSentinel), kube.User("app", `rules: ["+ping"]`))
		s.awaitWhole()
		s.AwaitUser("app", v1.ReasonApplied)
		everything := func() string {
			return cluster.Run("kubectl", "--namespace", s.Name, "get", "crd,rkc,redisusers,secrets,pvc,statefulsets,services", "--output=jsonpath={.items[*].metadata['uid','deletionTimestamp']}")
		}
		all, processes, before := s.startWriters(), s.processes(), everything()

		helm("upgrade", "redkite", chart, "--reuse-values", "--set", "podLabels.next=release", "--wait")
		uninstall()
		all.awaitProgress()
		Expect(everything()).To(Equal(before))
		s.expectEverywhere("app", s.secret("app-user", "password"), logsIn)

		install()
		s.change(groupSpec(v1.ModeSentinel, "config: {timeout: 1000}"))
		Expect(everything()).To(Equal(before))
		Expect(s.processes()).To(Equal(processes))
		s.expectSound(all)
	})

	It("the same manifests, rendered and applied ten times and then left alone, cause no write", func() {
		manifests := []string{kube.User("app", `rules: ["+ping"]`), kube.Shop(groupSpec(v1.ModeCluster, "tls: {}"))}
		dropSharedShop()
		s := emptyShop()
		DeferCleanup(s.close)
		for _, manifest := range manifests {
			s.Apply(manifest)
		}
		s.AwaitUser("app", v1.ReasonApplied)
		s.awaitReady()
		Eventually(cluster.Run).WithArguments("kubectl", "get", "rkc", "--all-namespaces", "--output=name").Should(Equal("rediscluster.redkite.dev/shop\n"))

		// The operator's own count of its requests. It renews its lease by PUT.
		writes := func() (counts []string) {
			for _, pod := range operatorPods() {
				page := cluster.Run("kubectl", "get", "--raw", "/api/v1/namespaces/redkite-system/pods/"+strings.TrimPrefix(pod, "pod/")+":8080/proxy/metrics")
				counts = append(counts, regexp.MustCompile(`rest_client_requests_total{.*method="(POST|PATCH|DELETE)"} \d+`).FindAllString(page, -1)...)
			}
			return counts
		}
		var before []string
		Eventually(func() bool { last := before; before = writes(); return len(before) > 0 && slices.Equal(before, last) }).WithPolling(5 * time.Second).Should(BeTrue())

		rendered := helm("template", "redkite", chart, "--values", values)
		for range 10 {
			Expect(helm("template", "redkite", chart, "--values", values)).To(Equal(rendered))
			for _, manifest := range manifests {
				s.Apply(manifest)
			}
		}
		helm("upgrade", "redkite", chart, "--reuse-values")
		Consistently(writes, "40s", "5s").Should(Equal(before))
	})

	It("by plain kubectl apply in an unusual namespace, with rights in one other, works, and with that operator stopped resources read and servers serve", func() {
		dropSharedShop()
		home, s := cluster.NewNamespace().Name, emptyShop()
		DeferCleanup(func() { cluster.Run("kubectl", "delete", "namespace", home, "--wait=false") })
		render := func(crds string) string {
			return file(cluster.Run("helm", "template", "plain", chart, "--namespace", home, "--values", values, "--set", "crds.install="+crds+",watchNamespaces={"+s.Name+"}"))
		}
		uninstall()
		cluster.Run("kubectl", "apply", "--filename", render("true"))
		DeferCleanup(s.close)
		operator := render("false")
		DeferCleanup(func() { cluster.Run("kubectl", "delete", "--filename", operator) })

		s.open("", kube.User("app", `rules: ["+ping"]`))
		s.AwaitUser("app", v1.ReasonApplied)
		writer := s.startWriter()
		cluster.Run("kubectl", "--namespace", home, "scale", "deployment", "--all", "--replicas=0")
		Eventually(cluster.Run).WithArguments("kubectl", "--namespace", home, "get", "pods", "--output=name").Should(BeEmpty())
		Expect(s.Health("RedisCluster", "shop")).To(Equal(kube.Healthy))
		Expect(s.Health("RedisUser", "app")).To(Equal(kube.Healthy))
		s.Apply(kube.Shop("config: {timeout: 1000}"))
		Expect(s.Health("RedisCluster", "shop")).To(Equal(kube.Progressing))
		writer.expectNothingLost()
	})

	Describe("from a clone of a git URL,", func() {
		var clone string
		inClone := func(program string, args ...string) {
			GinkgoHelper()
			command := exec.Command(program, args...)
			command.Dir = clone
			output, err := command.CombinedOutput()
			Expect(err).NotTo(HaveOccurred(), "%s", output)
		}
		BeforeEach(func() {
			root, err := filepath.Abs(kube.Root)
			Expect(err).NotTo(HaveOccurred())
			clone = GinkgoT().TempDir()
			inClone("git", "clone", "--quiet", "--depth=1", "file://"+root, ".")
		})
		mainJob := func(version string) {
			s := newShop(groupSpec(v1.ModeSentinel))
			s.awaitWhole()
			Expect(s.do("INFO", "server")).To(ContainSubstring("redkite_version:" + version + "\r\n"))
			all := s.startWriters()
			s.kill(s.primary(0))
			all.awaitProgress()
			s.expectSound(all)
		}

		It("the images and the chart that it builds survive a dead primary", func() {
			const version = "0.0.0-cloned"
			uninstall()
			inClone("make", "local-images", "VERSION="+version)
			inClone("hack/install.sh", localCluster(), version)
			mainJob(version)
		})

		It("so does its packaged release, with the clone gone", func() {
			const version = "0.0.0-packaged"
			inClone("make", "release", "VERSION="+version, "REGISTRY=localhost", "PLUGIN_SYSTEMS=", "ARCHES="+runtime.GOARCH)
			release := filepath.Join(GinkgoT().TempDir(), "release")
			Expect(os.Rename(filepath.Join(clone, "dist/release"), release)).To(Succeed())
			Expect(os.RemoveAll(clone)).To(Succeed())

			images, err := filepath.Glob(release + "/*.image.tar")
			Expect(err).NotTo(HaveOccurred())
			onLocalCluster(append([]string{"load"}, images...)...)
			cluster.Run("kubectl", "apply", "--dry-run=server", "--filename", release+"/install.yaml")
			uninstall()
			helm("install", "redkite", release+"/redkite-"+version+".tgz", "--wait")
			mainJob(version)
		})
	})
})
