// Package kube is what the specs against an API server and the end-to-end specs have in common.
//
// It reaches only the cluster whose kubeconfig it is given, and fails the running spec on any error.
package kube

import (
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega" //nolint:staticcheck // matchers read as prose
	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
)

// Root is the repository, from a package two levels down.
const Root = "../.."

// Tool returns the directory of a tool's programs.
func Tool(name string) string {
	ginkgo.GinkgoHelper()
	command := exec.Command(Root+"/hack/tool.sh", name)
	command.Stderr = ginkgo.GinkgoWriter
	directory, err := command.Output()
	Expect(err).NotTo(HaveOccurred())
	return strings.TrimSpace(string(directory))
}

// Cluster is a Kubernetes cluster.
type Cluster struct {
	Client     client.Client
	Config     *rest.Config
	kubeconfig string
	tools      string
	cache      string
}

// Connect opens the cluster that a kubeconfig file names.
func Connect(kubeconfig string) *Cluster {
	ginkgo.GinkgoHelper()
	Expect(kubeconfig).To(BeARegularFile(), "the cluster must be named by a kubeconfig file")
	connection, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	connection.QPS = -1
	kinds := runtime.NewScheme()
	Expect(scheme.AddToScheme(kinds)).To(Succeed())
	Expect(redkitev1.AddToScheme(kinds)).To(Succeed())
	api, err := client.New(connection, client.Options{Scheme: kinds})
	Expect(err).NotTo(HaveOccurred())
	return &Cluster{Client: api, Config: connection, kubeconfig: kubeconfig, tools: Tool("kubectl"), cache: ginkgo.GinkgoT().TempDir()}
}

// Command prepares a run of kubectl or helm against the cluster.
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(c.tools+"/"+program, append([]string{"--kubeconfig", c.kubeconfig}, args...)...)
	command.Env = append(command.Environ(), "KUBECACHEDIR="+c.cache)
	return command
}

// Run runs kubectl or helm, which must succeed, and returns what it printed.
func (c *Cluster) Run(program string, args ...string) string {
	ginkgo.GinkgoHelper()
	output, err := c.Command(program, args...).CombinedOutput()
	if err != nil {
		ginkgo.Fail(fmt.Sprintf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output))
	}
	return string(output)
}

// Namespace is a namespace with, as a rule, one RedisCluster named shop.
type Namespace struct {
	*Cluster
	Name string
}

// NewNamespace makes a namespace that enforces the restricted Pod Security level.
func (c *Cluster) NewNamespace() Namespace {
	ginkgo.GinkgoHelper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		GenerateName: "redkite-test-", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	Expect(c.Client.Create(context.Background(), namespace)).To(Succeed())
	return Namespace{c, namespace.Name}
}

// TryApply applies a manifest as its whole truth: what an earlier one had, and this lacks, goes.
func (n Namespace) TryApply(manifest string) error {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
		return err
	}
	object.SetNamespace(n.Name)
	return n.Client.Apply(context.Background(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("spec"), client.ForceOwnership)
}

// Apply is TryApply for a manifest that must be taken.
func (n Namespace) Apply(manifest string) {
	ginkgo.GinkgoHelper()
	Expect(n.TryApply(manifest)).To(Succeed())
}

// Shop is the manifest of a RedisCluster named shop, with the given fields in its spec.
func Shop(spec string) string {
	return fmt.Sprintf("{apiVersion: redkite.dev/v1, kind: RedisCluster, metadata: {name: shop}, spec: {%s}}", spec)
}

// Secret is the manifest of a user's Secret, with a password in YAML's double quotes.
func Secret(name, password string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {password: "%s"}}`, name, password)
}

// Object is a pointer to a Kubernetes object.
type Object[T any] interface {
	*T
	client.Object
}

// Fetch returns a function that reads an object, for Eventually.
func Fetch[T any, P Object[T]](n Namespace, name string) func() (P, error) {
	return func() (P, error) {
		object := P(new(T))
		return object, n.Client.Get(context.Background(), client.ObjectKey{Namespace: n.Name, Name: name}, object)
	}
}

// Await returns an object once it exists and matches.
func Await[T any, P Object[T]](n Namespace, name string, matchers ...types.GomegaMatcher) (object P) {
	ginkgo.GinkgoHelper()
	Eventually(func() (_ P, err error) {
		object, err = Fetch[T, P](n, name)()
		return object, err
	}).Should(And(matchers...))
	return object
}

// AwaitGone waits until an object does not exist.
func AwaitGone[T any, P Object[T]](n Namespace, name string) {
	ginkgo.GinkgoHelper()
	Eventually(func() error { _, err := Fetch[T, P](n, name)(); return err }).Should(MatchError(ContainSubstring("not found")))
}

// Delete deletes an object.
func (n Namespace) Delete(object client.Object, options ...client.DeleteOption) {
	ginkgo.GinkgoHelper()
	Expect(n.Client.Delete(context.Background(), object, options...)).To(Succeed())
}

// AwaitShop returns the RedisCluster once a condition is true of its present spec, for a reason
// and with a message that holds the given text.
func (n Namespace) AwaitShop(kind string, reason redkitev1.Reason, text string) *redkitev1.RedisCluster {
	ginkgo.GinkgoHelper()
	return Await[redkitev1.RedisCluster](n, "shop", gcustom.MakeMatcher(func(cluster *redkitev1.RedisCluster) (bool, error) {
		c := meta.FindStatusCondition(cluster.Status.Conditions, kind)
		return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == cluster.Generation &&
			c.Reason == string(reason) && strings.Contains(c.Message, text), nil
	}).WithTemplate("Expected {{.Data}}, and the conditions are:{{range .Actual.Status.Conditions}}\n  {{.Type}}={{.Status}} {{.Reason}} {{.Message}}{{end}}",
		fmt.Sprintf("%s %s %q", kind, reason, text)))
}
