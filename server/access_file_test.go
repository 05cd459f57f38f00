package server

import (
	"crypto/tls"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/test/servers"
)

// accessFile is an access-file that several servers may share.
type accessFile struct {
	t      *testing.T
	dir    string
	digest string
}

func newAccessFile(t *testing.T, first admin.Access) *accessFile {
	f := &accessFile{t: t, dir: t.TempDir()}
	f.write(first)
	return f
}

func (f *accessFile) args() []string {
	return append(passwordFiles(f.t, f.dir), "--access-file", filepath.Join(f.dir, "access.json"))
}

func (f *accessFile) write(access admin.Access) {
	text, err := json.Marshal(access)
	if err != nil {
		f.t.Fatal(err)
	}
	if err := os.Rename(writeText(f.t, filepath.Join(f.dir, "next"), string(text)), filepath.Join(f.dir, "access.json")); err != nil {
		f.t.Fatal(err)
	}
	f.digest = admin.Digest(text)
}

// await returns a server's report once it has the latest file.
func (f *accessFile) await(operator client.Options) (report admin.AccessReport) {
	f.t.Helper()
	operator.Timeout = servers.Patience
	servers.Eventually(f.t, "the file is in force", func() bool {
		conn, err := operator.Dial()
		if err != nil {
			return false
		}
		defer conn.Close()
		reply, err := conn.Do(admin.Command, admin.DescribeAccess.Name, "{}")
		report = admin.AccessReport{}
		return err == nil && json.Unmarshal([]byte(reply.Text), &report) == nil && report.Digest == f.digest
	})
	return report
}

func password(text string, until time.Time) admin.Password {
	return admin.Password{SHA256: admin.Digest([]byte(text)), Until: until}
}

func declared(name string, rules ...string) admin.User {
	return admin.User{Name: name, Passwords: []admin.Password{password("p", time.Time{})}, Rules: rules}
}

func TestDeclaredUsers(t *testing.T) {
	t.Parallel()
	reader, typo := declared("reader", "+@read", "~a:*"), declared("typo", "+gett", "~*")
	file := newAccessFile(t, admin.Access{Users: []admin.User{
		reader, typo, declared("root", "+@all", "+psync", "+redkite", "~*", "&*"), declared("open", "NOPASS", "+@all"), declared("own", ">hunter2"),
		declared("default"), declared("redkite-operator"), declared("redkite-member", "+@all"), declared("lines", "~a\nuser x on nopass +@all"),
		{Name: "passwordless", Rules: []string{"+@all"}},
	}})
	server := servers.Start(t, servers.Redkite, file.args()...)
	as := func(user string) client.Options { return client.Options{Addr: server.Addr, User: user, Password: "p"} }

	refused := file.await(asOperator(server)).Refused
	for _, name := range []string{"typo", "open", "own", "default", "redkite-operator", "redkite-member", "lines"} {
		if refused[name] == "" || strings.Contains(refused[name], "hunter2") {
			t.Errorf("%s: refused with %q", name, refused[name])
		}
		expectAnswers(t, as(name), "PING", "no connection")
	}
	expectAnswers(t, as("passwordless"), "PING", "no connection")
	expectAnswers(t, as("reader"), "GET a:1", "$-1", "GET b", "-NOPERM", "SET a:1 v", "-NOPERM")
	expectAnswers(t, as("root"), "SET k v", "+OK", "PSYNC ? -1", "-NOPERM", "REDKITE describe-access {}", "-NOPERM", "ACL DELUSER reader", "-NOPERM")

	stays, goes := server.Connect(t), server.Connect(t)
	stays.Must("AUTH", "reader", "p")
	goes.Must("AUTH", "root", "p")
	reader.Rules, reader.Fallback = []string{"+@reed"}, reader.Rules
	typo.Rules = []string{"+get", "~*"}
	file.write(admin.Access{Users: []admin.User{reader, typo}})
	if refused = file.await(asOperator(server)).Refused; len(refused) != 1 || !strings.Contains(refused["reader"], "+@reed") {
		t.Errorf("refused: %v", refused)
	}
	if reply := stays.Must("GET", "a:1").String(); reply != "$-1" {
		t.Errorf("a bad edit took a user's rights: %s", reply)
	}
	if reply, err := goes.Do("PING"); err == nil {
		t.Errorf("a removed user is still connected: %s", reply)
	}

	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	expectAnswers(t, as("reader"), "GET a:1", "$-1")
	writeText(t, filepath.Join(file.dir, "access.json"), "{")
	servers.Eventually(t, "the damage is seen", func() bool { return strings.Contains(server.Log(), "keeping the present users") })
	expectAnswers(t, as("typo"), "GET none", "$-1")
}

func TestOldPasswordsLastAcrossARestartAndThenEnd(t *testing.T) {
	t.Parallel()
	tomorrow := time.Now().Add(24 * time.Hour)
	access := admin.Access{Passwords: []admin.Password{password("app", time.Time{}), password("old", tomorrow), password("older", time.Now())}}
	file := newAccessFile(t, access)
	server := servers.Start(t, servers.Redkite, file.args()...)
	old := client.Options{Addr: server.Addr, Password: "old"}
	expectAnswers(t, asApp(server), "GET k", "$-1") // once it has loaded, nothing is tried twice
	expectAnswers(t, old, "PING", "+PONG")
	expectAnswers(t, client.Options{Addr: server.Addr, Password: "older"}, "PING", "no connection")
	if stats := answer(asApp(server), "INFO stats"); !strings.Contains(stats, `old_password_logins:1\r`) {
		t.Errorf("the old password's use is not counted: %s", stats)
	}
	access.Passwords[1].Until = time.Now().Add(time.Second)
	file.write(access)
	servers.Eventually(t, "the old password fails", func() bool { return strings.Contains(answer(old, "PING"), "WRONGPASS") })
	expectAnswers(t, asApp(server), "PING", "+PONG")
}

func givenTLS(t *testing.T, pair *certstest.Pair) admin.TLS {
	certificate, err := os.ReadFile(pair.CertFile)
	if err != nil {
		t.Fatal(err)
	}
	key, err := os.ReadFile(pair.KeyFile)
	if err != nil {
		t.Fatal(err)
	}
	return admin.TLS{Certificate: string(certificate), Key: string(key), Trusted: []string{admin.Digest(pair.Certificate.Certificate[0])}}
}

func TestTLSComesByStagesOnTheSamePort(t *testing.T) {
	t.Parallel()
	authority := certstest.NewAuthority(t)
	given, file := givenTLS(t, authority.Issue(t, "server")), newAccessFile(t, admin.Access{})
	primary, replica := servers.Start(t, servers.Redkite, file.args()...), servers.Start(t, servers.Redkite, file.args()...)
	secure := func(options client.Options) client.Options {
		options.TLS = authority.ClientConfig()
		return options
	}
	host, port, _ := net.SplitHostPort(primary.Addr)
	expectAnswers(t, asOperator(replica), "REPLICAOF "+host+" "+port, "+OK")
	plain := primary.Connect(t)
	plain.Must("AUTH", "app")

	for given.Stage = admin.TLSOffered; given.Stage <= admin.TLSRequired; given.Stage++ {
		if reply := plain.Must("INCR", "n").String(); reply[0] != ':' {
			t.Fatalf("before stage %d: %s", given.Stage, reply)
		}
		file.write(admin.Access{TLS: given})
		file.await(secure(asOperator(primary)))
		file.await(secure(asOperator(replica)))
	}
	servers.Eventually(t, "the plain connection ends", func() bool { _, err := plain.Do("PING"); return err != nil })
	if got := answer(asApp(primary), "PING"); !strings.Contains(got, "only TLS") {
		t.Errorf("a plain client is told %s", got)
	}
	expectAnswers(t, secure(asApp(primary)), "INCR n", ":5")
	servers.Eventually(t, "replication goes on", func() bool { return answer(secure(asApp(replica)), "GET n") == `$"5"` })

	stranger := givenTLS(t, authority.Issue(t, "server"))
	stranger.Stage = admin.TLSRequired
	if conn, err := tls.Dial("tcp", primary.Addr, stranger.Client()); err == nil {
		conn.Close()
		t.Error("another certificate of the same authority passes for the cluster's")
	}
}
