//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// application is the pod that runs ./client.
type application struct {
	pod   *corev1.Pod
	token string
	// flags come before those of every command line.
	flags []string
	// fromNode reaches it without the API server.
	fromNode bool
}

func (s shop) startApplication() {
	GinkgoHelper()
	kube.Await[corev1.Secret](s.Namespace, "shop-auth")
	manifest, err := os.ReadFile("client/pod.yaml")
	Expect(err).NotTo(HaveOccurred())
	s.app.token = "t" + rand.Text()
	s.Apply(strings.NewReplacer("CLIENT_IMAGE", os.Getenv("E2E_CLIENT_IMAGE"), "[idle]", "[serve]",
		"    env:\n", "    env:\n    - {name: TOKEN, value: "+s.app.token+"}\n").Replace(string(manifest)))
	s.app.pod = kube.Await[corev1.Pod](s.Namespace, "client", HaveField("Status.Phase", corev1.PodRunning))
	Eventually(s.app.run).Should(HavePrefix("usage"))
}

// run runs a command line of ./client, and returns its output or its error.
func (a *application) run(args ...string) string {
	request := a.token + "?" + url.Values{"arg": slices.Concat(a.flags, args)}.Encode()
	if a.fromNode {
		response := onLocalCluster("exec", a.pod.Spec.NodeName, "bash", "-ec",
			`exec 3<>/dev/tcp/$0/8080; printf 'POST /%s HTTP/1.0\r\nContent-Length: 0\r\n\r\n' "$1" >&3; cat <&3`, a.pod.Status.PodIP, request)
		_, body, _ := strings.Cut(response, "\r\n\r\n")
		return strings.TrimSpace(body)
	}
	api, err := rest.HTTPClientFor(cluster.Config)
	Expect(err).NotTo(HaveOccurred())
	post, err := http.NewRequestWithContext(context.Background(), http.MethodPost,
		fmt.Sprintf("%s/api/v1/namespaces/%s/pods/client:8080/proxy/%s", cluster.Config.Host, a.pod.Namespace, request), nil)
	Expect(err).NotTo(HaveOccurred())
	response, err := api.Do(post)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return strings.TrimSpace(string(body))
}

// A route is a kind of client, as the flags of ./client.
type route struct {
	name  string
	flags []string
}

var (
	plainClient   = route{"plain client", nil}
	clusterClient = route{"Cluster client", []string{"-cluster"}}
)

// sentinelClient knows only what the generated Secret holds.
func (s shop) sentinelClient() route {
	address := net.JoinHostPort(s.secret("shop-auth", "sentinel-host"), s.secret("shop-auth", "sentinel-port"))
	return route{"Sentinel client", []string{"-sentinels", address, "-master", s.secret("shop-auth", "sentinel-master")}}
}

// serviceClient is the client that Service shop is for.
func (s shop) serviceClient() route {
	if s.mode() == v1.ModeCluster {
		return clusterClient
	}
	return plainClient
}

func (r route) with(args ...string) []string { return slices.Concat(r.flags, args) }

func addressOf(pod *corev1.Pod) string {
	return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(pod.Spec.Containers[0].Ports[0].ContainerPort)))
}

// client runs the application through the Service.
func (s shop) client(args ...string) string { return s.app.run(s.serviceClient().with(args...)...) }

func (s shop) do(command ...string) string { return s.client(append([]string{"do"}, command...)...) }

// ask sends a command straight to one server.
func (s shop) ask(pod *corev1.Pod, command ...string) string {
	return s.app.run(append([]string{"-address", addressOf(pod), "-timeout", "2s", "do"}, command...)...)
}

func (s shop) setting(name string) string {
	return strings.TrimSuffix(strings.TrimPrefix(s.do("CONFIG", "GET", name), "map["+name+":"), "]")
}

// A connection is one that the application holds, and never redials.
type connection struct {
	app *application
	id  string
}

func (s shop) connect(flags ...string) connection {
	GinkgoHelper()
	c := connection{app: s.app}
	Eventually(func() string {
		c.id = s.app.run(append(flags, "-timeout", "1m", "open")...)
		return c.id
	}).Should(HavePrefix("id-"))
	return c
}

// send does not mind a connection that has ended, which receive then reports.
func (c connection) send(command ...string) { c.app.run(append([]string{"send", c.id}, command...)...) }

func (c connection) receive() string { return c.app.run("receive", c.id) }

func (c connection) do(command ...string) string {
	c.send(command...)
	return c.receive()
}
