//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// lastRelease is the commit of release 0.1.0. The spec builds it from the repository's history.
const lastRelease = "bf3d25b"

var _ = It("When the last release is upgraded, its server runs on, and joins a group once its image moves", longLocal, func() {
	const version, small = "0.1.0-released", "resources: {limits: {memory: 128Mi}}"
	release, values := GinkgoT().TempDir(), filepath.Join(GinkgoT().TempDir(), "values.yaml")
	build := exec.Command("sh", "-c", `git archive "$1" | tar -x -C "$2" && make -C "$2" local-images VERSION="$3"`, "sh", lastRelease, release, version)
	build.Dir = kube.Root
	output, err := build.CombinedOutput()
	Expect(err).NotTo(HaveOccurred(), "%s", output)
	images, err := filepath.Glob(release + "/dist/redkite-[os]*.tar")
	Expect(err).NotTo(HaveOccurred())
	onLocalCluster(append([]string{"load"}, images...)...)

	install := func(root string, args ...string) {
		GinkgoHelper()
		before := operatorPods()
		cluster.Run("helm", append([]string{"upgrade", "redkite", root + "/charts/redkite", "--namespace", "redkite-system", "--reset-values", "--force-conflicts", "--wait"}, args...)...)
		Eventually(operatorPods).ShouldNot(ContainElement(BeElementOf(before)))
	}
	Expect(os.WriteFile(values, []byte(cluster.Run("helm", "get", "values", "redkite", "--namespace", "redkite-system", "--output=yaml")), 0o600)).To(Succeed())
	dropSharedShop()
	DeferCleanup(cluster.Run, "helm", "upgrade", "redkite", kube.Root+"/charts/redkite", "--namespace", "redkite-system", "--reset-values", "--force-conflicts", "--values", values, "--wait")
	install(release, "--set-string", "image.tag="+version)

	s := newShop(small)
	writer, process, password := s.startWriter(), s.process(), s.secret("shop-auth", "password")

	By("upgrading the operator")
	install(kube.Root, "--values", values)
	s.change(small + ", config: {timeout: 1000}")
	Expect(s.status()).To(And(HaveField("Mode", v1.ModeStandalone), HaveField("Image", HaveSuffix(version))))
	Expect(s.process()).To(Equal(process))

	By("making its pod anew, with the old image")
	old := s.pod()
	s.Delete(old)
	s.awaitRestarted(old)
	process = s.process()

	By("asking for mode sentinel")
	s.Apply(kube.Shop(groupSpec(v1.ModeSentinel, "replicasPerShard: 1")))
	s.AwaitShop(v1.ConditionStalled, v1.ReasonImageUnusable, "Set spec.image")
	Expect(s.process()).To(Equal(process))
	Expect(s.servers()).To(HaveLen(1))

	By("moving its image")
	s.change(groupSpec(v1.ModeSentinel, "replicasPerShard: 1", "updatePolicy: FollowOperator"))
	s.awaitWhole()
	s.kill(s.primary(0))
	writer.awaitProgress()
	s.expectSound(writers{writer})
	Expect(s.secret("shop-auth", "password")).To(Equal(password))
})
