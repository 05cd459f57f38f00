//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	registry "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/test/kube"
	"redkite.dev/redkite/test/s3"
)

// The local cluster has no route out, so what a cluster's data goes to and comes from runs in it.

var sharedObject = regexp.MustCompile(`(?m)^\s*(\S+ => )?(/\S+) \(0x`)

// toolImage returns an image with one of a tool's programs and its libraries, which every node then has.
func toolImage(tool, program string) string {
	GinkgoHelper()
	path := filepath.Join(kube.Tool(tool), program)
	info, err := os.Stat(path)
	Expect(err).NotTo(HaveOccurred())
	image := fmt.Sprintf("localhost/%s:%d", tool, info.Size())
	if strings.Contains(onLocalCluster("exec", workers()[0], "ctr", "-n", "k8s.io", "images", "list", "--quiet"), image) {
		return image
	}
	// A program that is only position-independent needs a loader, which ldd does not name.
	libraries, err := exec.Command("ldd", path, "/bin/sh").Output()
	Expect(err).NotTo(HaveOccurred())
	files := map[string]string{program: path}
	for _, match := range sharedObject.FindAllStringSubmatch(string(libraries), -1) {
		if files[filepath.Join("lib", filepath.Base(match[2]))] = match[2]; strings.Contains(match[2], "ld-linux") {
			files[match[2][1:]] = match[2]
		}
	}
	built, err := mutate.ConfigFile(empty.Image, &registry.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: registry.RootFS{Type: "layers"},
		Config: registry.Config{User: "65532:65532", Entrypoint: []string{"/" + program}, Env: []string{"LD_LIBRARY_PATH=/lib", "HOME=/tmp"}},
	})
	Expect(err).NotTo(HaveOccurred())
	built, err = mutate.AppendLayers(built, layerOf(files))
	Expect(err).NotTo(HaveOccurred())
	archive := filepath.Join(GinkgoT().TempDir(), "image.tar")
	tag, err := name.NewTag(image)
	Expect(err).NotTo(HaveOccurred())
	Expect(tarball.WriteToFile(archive, tag, built)).To(Succeed())
	onLocalCluster("load", archive)
	return image
}

func layerOf(files map[string]string) registry.Layer {
	GinkgoHelper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for name, path := range files {
		content, err := os.ReadFile(path)
		Expect(err).NotTo(HaveOccurred())
		Expect(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o555, Size: int64(len(content))})).To(Succeed())
		Expect(archive.Write(content)).Error().NotTo(HaveOccurred())
	}
	Expect(archive.Close()).To(Succeed())
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil },
		tarball.WithCompressionLevel(gzip.NoCompression))
	Expect(err).NotTo(HaveOccurred())
	return layer
}

// runOutside starts a pod that is no part of Redkite, behind a Service of its name.
func (s shop) runOutside(name string, port int, container corev1.Container) *corev1.Pod {
	GinkgoHelper()
	container.Name, container.VolumeMounts = name, []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}}
	container.SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
	encoded, err := json.Marshal(container)
	Expect(err).NotTo(HaveOccurred())
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: %[1]s}}, spec: {terminationGracePeriodSeconds: 1, enableServiceLinks: false,
		securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}, volumes: [{name: tmp, emptyDir: {}}], containers: [%s]}}`, name, encoded))
	s.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %[1]s}, ports: [{port: %d}]}}`, name, port))
	return kube.Await[corev1.Pod](s.Namespace, name, HaveField("Status.Phase", corev1.PodRunning))
}

// bucket is the one that startS3 makes, as a spec names it.
var bucket = fmt.Sprintf(`{name: %s, prefix: redis, endpoint: "http://s3:8333", region: %s, credentialsSecretName: s3}`, s3.BucketName, s3.Region)

// s3Secret has the keys of that bucket, one with the newline that an editor leaves.
var s3Secret = fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: s3}, stringData: {AWS_ACCESS_KEY_ID: %s, AWS_SECRET_ACCESS_KEY: "%s\n"}}`,
	s3.AccessKeyID, s3.SecretAccessKey)

func (s shop) startS3() {
	GinkgoHelper()
	container := corev1.Container{Image: toolImage("seaweedfs", "weed"), Args: append(s3.Args("/tmp"), "-s3.ip.bind=0.0.0.0")}
	for _, variable := range s3.Env {
		name, value, _ := strings.Cut(variable, "=")
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
	s.runOutside("s3", 8333, container)
	s.Apply(s3Secret)
	Eventually(s.askS3).WithArguments("s3.bucket.create -name " + s3.BucketName + "\ns3.bucket.list").Should(MatchRegexp(s3.BucketName + `\s+size`))
}

func (s shop) askS3(commands string) string {
	shell := s.kubectl("exec", "--stdin", "s3", "--", "/weed", "shell", "-master=127.0.0.1:9333", "-filer=127.0.0.1:8888")
	shell.Stdin = strings.NewReader(commands + "\n")
	output, _ := shell.CombinedOutput() // a failure shows in the output
	return string(output)
}
