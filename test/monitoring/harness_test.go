//go:build clients

// Package monitoring checks the metrics, the chart's alerts and its dashboard with the real redis_exporter,
// promtool and Prometheus, against real servers.
package monitoring

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"redkite.dev/redkite/test/servers"
)

const chart = "../../charts/redkite"

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func write(t *testing.T, name string, text []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// run runs a tool's program until the test ends, on a port of loopback that the flag gives it.
func run(t *testing.T, tool, program, listenFlag string, args ...string) (url string) {
	address := "127.0.0.1:" + strconv.Itoa(must(servers.FreePort())(t))
	ctx, cancel := context.WithCancel(context.Background())
	var output bytes.Buffer
	command := exec.CommandContext(ctx, must(servers.Tool(tool, program))(t), append(args, listenFlag, address)...)
	command.Env, command.Stdout, command.Stderr = []string{}, &output, &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		if err := command.Wait(); t.Failed() {
			t.Logf("%s (%v):\n%s", program, err, &output)
		}
	})
	return "http://" + address
}

// get returns nothing unless the answer is 200.
func get(url string) []byte {
	response, err := http.Get(url)
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return nil
	}
	return body
}

// rendered decodes the first object of a kind that the chart makes with all its monitoring on.
func rendered[T any](t *testing.T, kind string, args ...string) (object T) {
	command := exec.Command(must(servers.Tool("kubectl", "helm"))(t), append([]string{"template", chart, "--show-only", "templates/monitoring.yaml", "--set",
		"crds.install=false,monitoring.podMonitor.enabled=true,monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true"}, args...)...)
	for document := range strings.SplitSeq(string(must(command.Output())(t)), "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			if err := yaml.Unmarshal([]byte(document), &object); err != nil {
				t.Fatal(err)
			}
			return object
		}
	}
	t.Fatalf("the chart makes no %s", kind)
	return object
}

// A server is a process that serves metrics.
type server struct {
	*servers.Process
	metrics string // host and port
}

func start(t *testing.T, args ...string) server {
	port := strconv.Itoa(must(servers.FreePort())(t))
	return server{servers.Start(t, servers.Redkite, append(args, "--http-port", port)...), "127.0.0.1:" + port}
}

func (s server) shows(line string) bool {
	return bytes.Contains(get("http://"+s.metrics+"/metrics"), []byte("\n"+line+"\n"))
}

// startGroup returns a primary and its replica, once that is in sync, and their sentinel.
func startGroup(t *testing.T) (primary, replica, sentinel server) {
	primary = start(t, "--appendonly", "yes", "--maxmemory", "100mb", "--repl-diskless-sync-delay", "0")
	port := strconv.Itoa(primary.Port)
	replica = start(t, "--appendonly", "yes", "--replicaof", "127.0.0.1", port)
	replica.Connect(t).AwaitInfo("master_link_status", "up")
	sentinel = start(t, write(t, "sentinel.conf", []byte("sentinel monitor shop 127.0.0.1 "+port+" 1\n")), "--sentinel")
	servers.Eventually(t, "the replica is in sync", func() bool {
		return replica.shows("redkite_in_sync 1") && primary.shows("redkite_shard_in_sync_members 2") && primary.shows("redkite_primary 1")
	})
	return primary, replica, sentinel
}
