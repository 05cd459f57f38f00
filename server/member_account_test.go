package server

import (
	"errors"
	"io"
	"net"
	"path/filepath"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

// passwordFiles returns the arguments of a managed server whose passwords are "app", "operator" and "member".
func passwordFiles(t *testing.T, dir string) []string {
	return []string{
		"--requirepass-file", writeText(t, filepath.Join(dir, "app"), "app"),
		"--operator-pass-file", writeText(t, filepath.Join(dir, "operator"), "operator"),
		"--member-pass-file", writeText(t, filepath.Join(dir, "member"), "member"),
	}
}

func asApp(s *servers.Process) client.Options { return client.Options{Addr: s.Addr, Password: "app"} }

func asOperator(s *servers.Process) client.Options {
	return client.Options{Addr: s.Addr, User: "redkite-operator", Password: "operator"}
}

func TestOnlyMembersReplicate(t *testing.T) {
	t.Parallel()
	replicaFiles := t.TempDir()
	primary := servers.Start(t, servers.Redkite, passwordFiles(t, t.TempDir())...)
	replica := servers.Start(t, servers.Redkite, passwordFiles(t, replicaFiles)...)
	expectAnswers(t, asApp(primary), "SET k v", "+OK", "PSYNC ? -1", "-NOPERM", "SYNC", "-NOPERM", "REPLCONF capa eof", "-NOPERM", "CLIENT PAUSE 1", "-NOPERM")
	expectAnswers(t, client.Options{Addr: primary.Addr, User: "redkite-member", Password: "member"},
		"PING", "+PONG", "GET k", "-NOPERM", "CONFIG GET *", "-NOPERM", "REPLICAOF NO ONE", "-NOPERM", "REDKITE describe {}", "-NOPERM")
	expectAnswers(t, asOperator(primary), "ACL SETUSER redkite-member +@all", "-ERR")

	// The replica is the first to learn of a new password.
	writeText(t, filepath.Join(replicaFiles, "member"), "renewed")
	servers.Eventually(t, "the new password works", func() bool {
		return answer(client.Options{Addr: replica.Addr, User: "redkite-member", Password: "renewed"}, "PING") == "+PONG"
	})
	host, port, _ := net.SplitHostPort(primary.Addr)
	expectAnswers(t, asOperator(replica), "REPLICAOF "+host+" "+port, "+OK")
	servers.Eventually(t, "the replica has the key", func() bool { return answer(asApp(replica), "GET k") == `$"v"` })
	if settings := answer(asOperator(replica), "CONFIG GET *"); strings.Contains(settings, "renewed") {
		t.Error("a setting shows the members' password")
	}
}

func TestManagedSentinelAnswersOnlyDiscovery(t *testing.T) {
	t.Parallel()
	conf := writeText(t, filepath.Join(t.TempDir(), "sentinel.conf"), "")
	start := func(more ...string) *servers.Process {
		return servers.Start(t, servers.Redkite, append(append([]string{conf, "--sentinel"}, passwordFiles(t, t.TempDir())...), more...)...)
	}
	open := start()
	for _, who := range []client.Options{{Addr: open.Addr}, asApp(open)} {
		expectAnswers(t, who, "SENTINEL MASTERS", "*[]", "SUBSCRIBE +switch-master", "*[", "CLIENT SETNAME me", "+OK", "HELLO 3", "%",
			"SENTINEL FAILOVER x", "-NOPERM", "CLIENT KILL TYPE normal", "-NOPERM", "CLIENT PAUSE 1", "-NOPERM", "ACL LIST", "-NOPERM", "SHUTDOWN", "-NOPERM")
	}
	expectAnswers(t, client.Options{Addr: open.Addr}, "AUTH wrong", "-WRONGPASS")
	expectAnswers(t, asOperator(open), "SENTINEL FAILOVER x", "-ERR No such master")
	if err := open.Stop(); err != nil {
		t.Fatal(err)
	}

	closed := start("--sentinel-require-auth", "yes")
	expectAnswers(t, client.Options{Addr: closed.Addr}, "SENTINEL MASTERS", "-NOAUTH")
	expectAnswers(t, asApp(closed), "SENTINEL MASTERS", "*[]")
}

func TestApplicationsCannotTakeTheOperatorsDescriptors(t *testing.T) {
	t.Parallel()
	server := servers.Prepare(t, servers.Redkite, passwordFiles(t, t.TempDir())...)
	server.Wrapper = []string{"prlimit", "--nofile=100"}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	for applications := 0; ; applications++ {
		reply, err := server.Connect(t).Do("AUTH", "app")
		if strings.Contains(reply.Text, "max number of clients") && applications > 0 {
			break
		} else if err != nil || reply.Err() != nil || applications == 100 {
			t.Fatalf("application %d is told %s, %v", applications, reply, err)
		}
	}
	expectAnswers(t, asOperator(server), "PING", "+PONG")
}

func TestApplicationsCannotCrowdOutTheOperator(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Redkite, append(passwordFiles(t, t.TempDir()), "--maxclients", "1")...)
	servers.Eventually(t, "an application has the one place", func() bool {
		reply, err := server.Connect(t).Do("AUTH", "app")
		return err == nil && reply.Err() == nil
	})
	if got := answer(asApp(server), "PING"); !strings.Contains(got, "max number of clients") {
		t.Errorf("a second application is told %s", got)
	}
	expectAnswers(t, asOperator(server), "PING", "+PONG")
	if _, err := server.Connect(t).Receive(); !errors.Is(err, io.EOF) {
		t.Errorf("a silent connection past the limit ends with %v", err)
	}
}
