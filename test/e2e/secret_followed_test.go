//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// A program is one of test/clients/testdata, as a container. Its command is in the directory of a tool of hack/tool.sh.
type program struct{ name, tool, command string }

const programsPod = "programs"

var (
	// Each prints "acked KEY" for a write that was acknowledged, or for a job that a worker has done.
	writingPrograms = []program{
		{"ioredis", "bullmq", "node sentinel.cjs ioredis"},
		{"bullmq", "bullmq", "node sentinel.cjs bullmq"},
		{"redis-py", "celery", "python sentinel.py redis-py"},
		{"celery", "celery", "python sentinel.py celery"},
		{"sidekiq", "sidekiq", "ruby sentinel.rb"},
	}
	workerPrograms = []program{
		{"celery-worker", "celery", "celery --app sentinel worker --pool threads --hostname worker@localhost --without-mingle"},
		{"sidekiq-worker", "sidekiq", "ruby -S sidekiq --require ./sentinel.rb --concurrency 2"},
	}
)

var _ = It("Given only the generated Secret, ioredis, redis-py, BullMQ, Celery and Sidekiq follow a failover", longLocal, func() {
	s := newShop(groupSpec(v1.ModeSentinel))
	s.awaitWhole()
	s.startPrograms(slices.Concat(writingPrograms, workerPrograms))
	s.awaitProgramsWrite("the start")

	By("killing the primary's pod, whose successor is held so that only a failover helps")
	old, release := s.primary(0), holdPods()
	s.kill(old)
	s.awaitHeld(old)
	Eventually(func() string { return s.primary(0).Name }).ShouldNot(Equal(old.Name))
	s.awaitProgramsWrite("the failover")
	release()
	s.awaitRestarted(old)
	s.awaitWhole()

	for _, p := range writingPrograms {
		acked := s.ackedBy(p)
		kept := askFor[[]string](Default, s, s.primary(0), "KEYS", "{t}"+p.name+":*")
		AddReportEntry(p.name+", writes acknowledged", len(acked))
		Expect(slices.DeleteFunc(acked, func(key string) bool { return slices.Contains(kept, key) })).To(BeEmpty(), "%s lost writes", p.name)
	}
	Expect(kube.Await[corev1.Pod](s.Namespace, programsPod).Status.ContainerStatuses).To(HaveEach(HaveField("State.Running", Not(BeNil()))))
})

// startPrograms runs them in one pod, from this machine's files, which the local nodes see. None is ever restarted.
func (s shop) startPrograms(programs []program) {
	GinkgoHelper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: programsPod, Namespace: s.Name},
		Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1))},
	}
	mount := func(name, path string) corev1.VolumeMount {
		if !slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.Name == name }) {
			source := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path, Type: new(corev1.HostPathDirectory)}}
			pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		}
		return corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true}
	}
	testdata, err := filepath.Abs(kube.Root + "/test/clients/testdata")
	Expect(err).NotTo(HaveOccurred())
	mounts := []corev1.VolumeMount{mount("testdata", testdata)}
	for _, name := range []string{"lib", "lib64"} { // the C library, and on amd64 its loader
		if _, err := os.Stat("/" + name); err == nil {
			mounts = append(mounts, mount(name, "/"+name))
		}
	}
	for _, p := range programs {
		bin := kube.Tool(p.tool)
		prefix := filepath.Dir(bin)
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: p.name, Image: os.Getenv("E2E_CLIENT_IMAGE"), Command: strings.Fields(p.command), WorkingDir: testdata,
			VolumeMounts: append(slices.Clone(mounts), mount(p.tool, prefix)),
			Env: append(fromSecret("sentinels", "sentinel-master", "username", "password"),
				corev1.EnvVar{Name: "PATH", Value: bin},
				corev1.EnvVar{Name: "NODE_PATH", Value: prefix + "/lib/node_modules"},
				corev1.EnvVar{Name: "GEM_PATH", Value: prefix + "/debian/usr/share/rubygems-integration/all:"}),
		})
	}

	// Only this pod is let off the restricted level, which forbids hostPath.
	enforce := func(level string) {
		mergePatch(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}},
			`{"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "`+level+`"}}}`)
	}
	enforce("privileged")
	Eventually(s.Client.Create).WithArguments(GinkgoT().Context(), pod).Should(Succeed())
	enforce("restricted")
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			output, _ := s.kubectl("logs", programsPod, "--all-containers", "--prefix", "--tail=20").CombinedOutput() // a failure shows in the output
			GinkgoWriter.Printf("%s\n", output)
		}
	})
	kube.Await[corev1.Pod](s.Namespace, programsPod, HaveField("Status.Phase", corev1.PodRunning))
}

// fromSecret gives a key of Secret shop-auth, such as sentinel-master, as SECRET_SENTINEL_MASTER.
func fromSecret(keys ...string) (env []corev1.EnvVar) {
	for _, key := range keys {
		selector := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "shop-auth"}, Key: key}
		env = append(env, corev1.EnvVar{
			Name: "SECRET_" + strings.ToUpper(strings.ReplaceAll(key, "-", "_")), ValueFrom: &corev1.EnvVarSource{SecretKeyRef: selector},
		})
	}
	return env
}

func (s shop) ackedBy(p program) (keys []string) {
	GinkgoHelper()
	for line := range strings.Lines(s.Run("kubectl", "--namespace", s.Name, "logs", programsPod, "--container", p.name)) {
		if key, acked := strings.CutPrefix(strings.TrimSpace(line), "acked "); acked {
			keys = append(keys, key)
		}
	}
	return keys
}

// awaitProgramsWrite waits until each has had writes acknowledged that it sent after the call.
func (s shop) awaitProgramsWrite(after string) {
	GinkgoHelper()
	for _, p := range writingPrograms {
		acked := func() int { return len(s.ackedBy(p)) }
		Eventually(acked).WithPolling(time.Second).Should(BeNumerically(">", acked()+10), "%s writes after %s", p.name, after)
	}
}
