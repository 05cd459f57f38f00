package listen

import (
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/test/servers"
)

func freePort(t *testing.T) string {
	t.Helper()
	port, err := servers.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return strconv.Itoa(port)
}

// open serves each client the type of its connection and whether it is local.
func open(t *testing.T, secure *tls.Config, args ...string) (*Sockets, *config.Store, error) {
	t.Helper()
	store, err := config.Load(append([]string{"--bind", "127.0.0.1", "--port", "0"}, args...), nil)
	if err != nil {
		t.Fatal(err)
	}
	sockets, err := Open(store, secure, slog.New(slog.DiscardHandler), func(conn net.Conn) {
		fmt.Fprintf(conn, "%T %v", conn, IsLocal(conn))
		conn.Close()
	})
	if err == nil {
		t.Cleanup(sockets.Close)
	}
	return sockets, store, err
}

func greeting(conn net.Conn, err error) string {
	if err != nil {
		return "refused"
	}
	defer conn.Close()
	text, _ := io.ReadAll(conn)
	return string(text)
}

func expectOpen(t *testing.T, want map[string]bool) {
	t.Helper()
	for address, open := range want {
		if got := greeting(net.Dial("tcp", address)); (got == "*socket.Socket true") != open {
			t.Errorf("%s: %s", address, got)
		}
	}
}

func TestPortAndBindChangeWholeOrNotAtAll(t *testing.T) {
	first, second, taken := freePort(t), freePort(t), freePort(t)
	_, store, err := open(t, nil, "--port", first)
	if _, _, takenErr := open(t, nil, "--port", taken); err != nil || takenErr != nil {
		t.Fatal(err, takenErr)
	}
	if err := store.Set("port", taken); err == nil || !strings.HasSuffix(err.Error(), "'port') - Unable to listen on this port. Check server logs.") {
		t.Error(err)
	}
	if err := store.Set("bind", "127.0.0.2 192.0.2.1"); err == nil || !strings.HasSuffix(err.Error(), "Failed to bind to specified addresses.") {
		t.Error(err)
	}
	expectOpen(t, map[string]bool{"127.0.0.1:" + first: true, "127.0.0.2:" + first: false})
	if err := store.Set("port", second, "bind", "127.0.0.2 -192.0.2.1"); err != nil {
		t.Fatal(err)
	}
	expectOpen(t, map[string]bool{"127.0.0.1:" + first: false, "127.0.0.1:" + second: false, "127.0.0.2:" + second: true})
}

func TestOnlyAPrimaryAcceptsOnItsPort(t *testing.T) {
	port := freePort(t)
	sockets, _, err := open(t, nil, "--port", freePort(t), "--primary-port", port)
	if err != nil {
		t.Fatal(err)
	}
	expectOpen(t, map[string]bool{"127.0.0.1:" + port: false})
	for _, primary := range []bool{true, false, true} {
		if err := sockets.SetPrimary(primary); err != nil {
			t.Fatal(err)
		}
		expectOpen(t, map[string]bool{"127.0.0.1:" + port: primary})
	}
}

func TestASilentClientDelaysNoOtherHandshake(t *testing.T) {
	authority, port, primaryPort := certstest.NewAuthority(t), freePort(t), freePort(t)
	secure := &tls.Config{Certificates: []tls.Certificate{authority.Issue(t, "server").Certificate}}
	sockets, _, err := open(t, secure, "--tls-port", port, "--primary-port", primaryPort)
	if err != nil || sockets.SetPrimary(true) != nil {
		t.Fatal(err)
	}
	silent, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for _, port := range []string{port, primaryPort} {
		if got := greeting(tls.Dial("tcp", "127.0.0.1:"+port, authority.ClientConfig())); got != "*tls.Conn true" {
			t.Error(got)
		}
	}
}

func TestUnixSocketReplacesOnlyAStaleOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "s")
	stale, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	stale.SetUnlinkOnClose(false)
	stale.Close()
	sockets, _, err := open(t, nil, "--unixsocket", path, "--unixsocketperm", "700")
	if err != nil {
		t.Fatal(err)
	}
	if _, _, err := open(t, nil, "--unixsocket", path); err == nil {
		t.Error("took a live socket")
	}
	info, err := os.Stat(path)
	if got := greeting(net.Dial("unix", path)); err != nil || info.Mode() != fs.ModeSocket|0o700 || got != "*socket.Socket true" {
		t.Errorf("%s, %v, %v", got, info, err)
	}
	sockets.Close()
	if err := os.WriteFile(path, []byte("data"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, _, err := open(t, nil, "--unixsocket", path); err == nil {
		t.Error("replaced a regular file")
	}
}

func TestNowhereToListen(t *testing.T) {
	if _, _, err := open(t, nil); err == nil {
		t.Error("started with no socket")
	}
}
