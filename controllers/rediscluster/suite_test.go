package rediscluster_test

import (
	"context"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"redkite.dev/redkite/controllers/access"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/rediscluster"
	"redkite.dev/redkite/test/kube"
)

const chart = kube.Root + "/charts/redkite"

var (
	cluster  *kube.Cluster
	requests requestLog
	// interposed holds, by method and path, what to do just before the operator next makes that request.
	interposed sync.Map
)

func TestRedisCluster(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	RunSpecs(t, "RedisCluster controller")
}

// The API server and the controller manager are real. With no node, pods are made and never run.
// The chart is installed by Helm, and the controller has only the rights that the chart grants.
var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	var kubeconfig string
	cluster, kubeconfig = kube.StartAPIServer()
	cluster.Run("helm", "install", "redkite", chart, "--namespace", "odd-place", "--create-namespace")
	cluster.Run("kubectl", "wait", "--for=condition=Established", "crd", "--all")

	controllers := exec.Command(kube.Tool("kubernetes")+"/kube-controller-manager", "--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=1000", "--flex-volume-plugin-dir", GinkgoT().TempDir(),
		"--controllers=statefulset,garbagecollector,persistentvolume-binder,pvc-protection")
	Expect(controllers.Start()).To(Succeed())
	DeferCleanup(func() {
		Expect(controllers.Process.Kill()).To(Succeed())
		Expect(controllers.Wait()).To(MatchError("signal: killed"))
	})
	startOperator(rest.CopyConfig(cluster.Config))
})

func startOperator(connection *rest.Config) {
	connection.Impersonate.UserName = "system:serviceaccount:odd-place:redkite-operator"
	connection.Wrap(func(next http.RoundTripper) http.RoundTripper { return recordingTransport{next} })
	options := manager.Options{LeaderElection: true, LeaderElectionID: "redkite-operator", LeaderElectionNamespace: "odd-place"}
	// The lease outlasts the spec that uninstalls the chart for a moment.
	options.LeaseDuration, options.RenewDeadline = new(10*time.Minute), new(5*time.Minute)
	options.Metrics.BindAddress = "0"
	platform := objects.Platform{ServerImage: "server:1", ClusterDomain: "example.test"}
	operator, err := rediscluster.NewManager(connection, options, platform)
	Expect(err).NotTo(HaveOccurred())
	Expect(access.Add(operator, platform)).To(Succeed())

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- operator.Start(ctx) }()
	DeferCleanup(func() {
		stop()
		Expect(<-stopped).To(Succeed())
	})
}

// requestLog holds the method and path of each of the operator's requests.
type requestLog struct {
	sync.Mutex
	lines []string
}

type recordingTransport struct{ next http.RoundTripper }

func (t recordingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	requests.Lock()
	requests.lines = append(requests.lines, request.Method+" "+request.URL.Path)
	requests.Unlock()
	if step, found := interposed.LoadAndDelete(request.Method + " " + request.URL.Path); found {
		step.(func())()
	}
	return t.next.RoundTrip(request)
}

// take empties the log, and returns what it held about a namespace, but for events, which are sent late.
func (l *requestLog) take(namespace string) (lines []string) {
	l.Lock()
	defer l.Unlock()
	for _, line := range l.lines {
		if strings.Contains(line, "/"+namespace+"/") && !strings.Contains(line, "/events") {
			lines = append(lines, line)
		}
	}
	l.lines = nil
	return lines
}
