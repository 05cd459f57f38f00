package sentinel

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func freePort(t *testing.T) string {
	t.Helper()
	port, err := servers.FreePort()
	must(t, err)
	return strconv.Itoa(port)
}

// failOver starts a pair and three sentinels that reach each other only at the ports that reach returns,
// with the arguments that it returns, and kills the primary.
func failOver(t *testing.T, reach func(*servers.Process) (port string, args []string)) {
	launch := func(p *servers.Process, more func(port string) []string) string {
		port, args := reach(p)
		p.Args = slices.Concat(p.Args, args, more(port))
		must(t, p.Start())
		return port
	}
	primary, replica := logOnFailure(t, servers.Prepare(t, servers.Redkite)), logOnFailure(t, servers.Prepare(t, servers.Redkite))
	primaryPort := launch(primary, func(string) []string { return nil })
	replicaPort := launch(replica, func(port string) []string {
		return []string{"--replicaof", "127.0.0.1", primaryPort, "--replica-announce-port", port}
	})
	var sentinels []*servers.Process
	for range 3 {
		s := prepare(t, servers.Redkite, fmt.Sprintf("sentinel monitor m 127.0.0.1 %s 2\nsentinel down-after-milliseconds m 600000\n", primaryPort))
		launch(s, func(port string) []string { return []string{"--sentinel", "announce-port", port} })
		sentinels = append(sentinels, s)
	}
	awaitWhole(t, "m", 1, sentinels...)
	awaitWrite(t, primary, "k", "v")
	primary.Kill()
	awaitField(t, sentinels[0], "m", "port", replicaPort)
	awaitWrite(t, replica, "other", "v")
	replica.Connect(t).Expect(`$"v"`, "GET", "k")
}

func TestFailoverOverTLS(t *testing.T) {
	t.Parallel()
	issuer := servers.Prepare(t, servers.Redkite)
	_, err := issuer.EnableTLS()
	must(t, err)
	certificate, key := filepath.Join(issuer.Dir, servers.CertFile), filepath.Join(issuer.Dir, "tls.key")
	failOver(t, func(*servers.Process) (string, []string) {
		port := freePort(t)
		return port, []string{"--tls-port", port, "--tls-replication", "yes", "--tls-cert-file", certificate, "--tls-key-file", key, "--tls-ca-cert-file", certificate}
	})
}

// A proxy refuses no connection: for a server that is gone, it takes one and closes it.
func TestFailoverThroughProxies(t *testing.T) {
	t.Parallel()
	failOver(t, func(p *servers.Process) (string, []string) {
		port := freePort(t)
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		go func() {
			for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
				go relay(near, p.Addr)
			}
		}()
		return port, nil
	})
}

func relay(near net.Conn, to string) {
	defer near.Close()
	far, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	go func() {
		defer far.Close()
		_, _ = io.Copy(far, near) // until either end closes
	}()
	_, _ = io.Copy(near, far)
}

func TestPasswordAndMetrics(t *testing.T) {
	t.Parallel()
	httpPort := freePort(t)
	s := startSentinels(t, servers.Redkite, 1, "requirepass secret\nhttp-port "+httpPort+"\n")[0]
	wantError(t, ask(s, "SENTINEL", "MASTERS"), "NOAUTH")
	response, err := http.Get("http://127.0.0.1:" + httpPort + "/metrics")
	must(t, err)
	defer response.Body.Close()
	if text, err := io.ReadAll(response.Body); !strings.Contains(string(text), "connected_clients") {
		t.Errorf("got %s (%v)", text, err)
	}
	c := s.Connect(t)
	c.Must("AUTH", "secret")
	c.Expect("*[]", "SENTINEL", "MASTERS")
	c.Send("SHUTDOWN")
	must(t, c.Flush())
	must(t, s.Wait())
}
