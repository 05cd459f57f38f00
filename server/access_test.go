package server

import (
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/test/servers"
)

func writeText(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// answer sends one command on a new connection, and returns the reply or why there is none.
func answer(options client.Options, command string) string {
	options.Timeout = servers.Patience
	conn, err := options.Dial()
	if err != nil {
		return "no connection: " + err.Error()
	}
	defer conn.Close()
	reply, err := conn.Do(strings.Fields(command)...)
	if err != nil {
		return "no connection: " + err.Error()
	}
	return reply.String()
}

func expectAnswers(t *testing.T, options client.Options, commandsAndPrefixes ...string) {
	t.Helper()
	for i := 0; i < len(commandsAndPrefixes); i += 2 {
		command, want := commandsAndPrefixes[i], commandsAndPrefixes[i+1]
		var got string // a server that wants a password does not tell the harness whether it has loaded
		servers.Eventually(t, "the data is loaded", func() bool {
			got = answer(options, command)
			return !strings.HasPrefix(got, "-LOADING")
		})
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s...", command, got, want)
		}
	}
}

func freePortText(t *testing.T) string {
	t.Helper()
	port, err := servers.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	return strconv.Itoa(port)
}

func TestManagedServer(t *testing.T) {
	t.Parallel()
	// A Secret volume reaches its files through a link, which an update replaces.
	volume := t.TempDir()
	publish := func(version, password string) {
		writeText(t, filepath.Join(volume, version, "password"), password)
		next := filepath.Join(volume, "..next")
		if err := errors.Join(os.Symlink(version, next), os.Rename(next, filepath.Join(volume, "..data"))); err != nil {
			t.Fatal(err)
		}
	}
	publish("1", "first\r\n")
	server := servers.Start(t, servers.Redkite, "--masterauth", "hidden", "--requirepass-file", filepath.Join(volume, "..data", "password"),
		"--operator-pass-file", writeText(t, filepath.Join(volume, "operator"), "key\n"))
	app := client.Options{Addr: server.Addr, Password: "first"}
	operator := client.Options{Addr: server.Addr, User: "redkite-operator", Password: "key"}

	expectAnswers(t, client.Options{Addr: server.Addr}, "GET k", "-NOAUTH")
	expectAnswers(t, app,
		"SET k v", "+OK", "INFO server", "$", "CLIENT LIST", "$", "SCRIPT FLUSH", "+OK", "FUNCTION LIST", "*[]",
		"CONFIG GET masterauth", `*[$"masterauth" $""]`, "CONFIG SET notify-keyspace-events Egx", "+OK",
		"CONFIG SET notify-keyspace-events K maxmemory 1", "-ERR CONFIG SET failed (possibly related to argument 'maxmemory') - the operator",
		"ACL SETUSER mine on", "-NOPERM", "CONFIG REWRITE", "-NOPERM", "SHUTDOWN", "-NOPERM")
	expectAnswers(t, operator,
		"CONFIG GET masterauth", `*[$"masterauth" $"hidden"]`, "CONFIG GET notify-keyspace-events", `*[$"notify-keyspace-events" $"gxE"]`,
		"CONFIG SET requirepass other", "-ERR", "ACL SETUSER admin on >p +@all ~*", "+OK", "ACL DELUSER redkite-operator", "-ERR")
	expectAnswers(t, client.Options{Addr: server.Addr, User: "admin", Password: "p"}, "GET k", `$"v"`, "SHUTDOWN", "-NOPERM")

	publish("2", "second")
	renewed := client.Options{Addr: server.Addr, Password: "second"}
	servers.Eventually(t, "the new password works", func() bool { return answer(renewed, "PING") == "+PONG" })
	expectAnswers(t, app, "PING", "+PONG")
	expectAnswers(t, operator, "CONFIG SET pass-file-overlap 0", "+OK")
	servers.Eventually(t, "the old password fails", func() bool { return strings.Contains(answer(app, "PING"), "WRONGPASS") })
	if log := server.Log(); strings.Contains(log, "first") || strings.Contains(log, "=second") || strings.Contains(log, "hidden") {
		t.Errorf("a password is in the log:\n%s", log)
	}
}

func TestProtectedModeRefusesARemoteClient(t *testing.T) {
	settings := config.Default()
	settings.Dir = t.TempDir()
	s, err := New(config.NewStore(settings), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	remote, accepted := net.Pipe() // neither loopback nor a Unix socket
	go s.clients.Serve(accepted)
	if text, err := io.ReadAll(remote); err != nil || !strings.HasPrefix(string(text), "-DENIED Redis is running in protected mode") {
		t.Errorf("%q, %v", text, err)
	}
}

func TestUsersAndSettingsOutliveARestart(t *testing.T) {
	t.Parallel()
	for save, text := range map[string]string{"CONFIG REWRITE": "# mine", "ACL SAVE": config.Line("aclfile", writeText(t, filepath.Join(t.TempDir(), "users.acl"), ""))} {
		server := servers.Start(t, servers.Redkite, writeText(t, filepath.Join(t.TempDir(), "redis.conf"), text))
		expectAnswers(t, client.Options{Addr: server.Addr},
			"ACL SETUSER u on >p +config (+get ~a)", "+OK", "CONFIG SET hz 20 requirepass secret", "+OK")
		expectAnswers(t, client.Options{Addr: server.Addr, Password: "secret"}, save, "+OK", "CONFIG REWRITE", "+OK")
		if err := server.Restart(); err != nil {
			t.Fatal(err)
		}
		expectAnswers(t, client.Options{Addr: server.Addr}, "PING", "-NOAUTH")
		expectAnswers(t, client.Options{Addr: server.Addr, User: "u", Password: "p"}, "GET a", "$-1", "GET b", "-NOPERM", "CONFIG GET hz", `*[$"hz" $"20"]`)
	}
}

func TestLoadingUsersClosesOnlyThoseRemoved(t *testing.T) {
	t.Parallel()
	file := writeText(t, filepath.Join(t.TempDir(), "users.acl"), "user stays on nopass ~* +@all\nuser goes on nopass +@all")
	server := servers.Start(t, servers.Redkite, "--aclfile", file)
	admin, stays, goes := server.Connect(t), server.Connect(t), server.Connect(t)
	stays.Must("AUTH", "stays", "x")
	goes.Must("AUTH", "goes", "x")
	stays.Must("MULTI")
	stays.Must("SET", "k", "v")
	writeText(t, file, "user stays on nopass +@all")
	admin.Must("ACL", "LOAD")
	if reply := stays.Must("EXEC").String(); !strings.HasPrefix(reply, "*[-NOPERM") {
		t.Errorf("a queued command kept a key that was taken away: %s", reply)
	}
	if reply, err := goes.Do("PING"); err == nil {
		t.Errorf("a removed user is still connected: %s", reply)
	}
}

func TestTLSUnixSocketAndMovingPorts(t *testing.T) {
	t.Parallel()
	authority, port, moved := certstest.NewAuthority(t), freePortText(t), freePortText(t)
	pair, socket := authority.Issue(t, "server"), filepath.Join(t.TempDir(), "s")
	server := servers.Start(t, servers.Redkite, "--requirepass", "p", "--unixsocket", socket, "--tls-port", port, "--tls-auth-clients-user", "CN",
		"--tls-cert-file", pair.CertFile, "--tls-key-file", pair.KeyFile, "--tls-ca-cert-file", authority.CertFile,
		"--user", "app", "on", "+@all", "~*")
	over := func(port string, certificates ...tls.Certificate) client.Options {
		return client.Options{Addr: "127.0.0.1:" + port, TLS: authority.ClientConfig(certificates...)}
	}
	app, large := authority.Issue(t, "app").Certificate, strings.Repeat("v", 1<<20)
	expectAnswers(t, over(port), "PING", "no connection")
	expectAnswers(t, over(port, authority.Issue(t, "nobody").Certificate), "PING", "-NOAUTH")
	expectAnswers(t, over(port, app), "ACL WHOAMI", `$"app"`, "SET k "+large, "+OK", "GET k", `$"`+large+`"`,
		"ACL LOG", `*[*[$"count" :1 $"reason" $"tls-cert"`)

	expectAnswers(t, client.Options{Addr: socket, Password: "p"}, "CONFIG SET tls-port "+moved+" port 0", "+OK")
	expectAnswers(t, over(moved, app), "PING", "+PONG")
	expectAnswers(t, over(port, app), "PING", "no connection")
	expectAnswers(t, client.Options{Addr: server.Addr}, "PING", "no connection")
	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(socket); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket outlived the server: %v", err)
	}
}
