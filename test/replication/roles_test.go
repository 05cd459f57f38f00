package replication

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/certs/certstest"
	"redkite.dev/redkite/test/servers"
)

const readOnly = "-READONLY You can't write against a read only replica."

func TestReplicaFollows(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.Must("SET", "before", "1")
	p.Must("FUNCTION", "LOAD", "#!lua name=lib\nredis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}")
	r := p.replica()
	r.Expect(`$"1"`, "GET", "before")
	r.Expect(":7", "FCALL", "f", "0")
	r.Expect(readOnly, "SET", "k", "v")

	subscriber := r.Connect(t)
	subscriber.Must("SUBSCRIBE", "news")
	p.Must("PUBLISH", "news", "hello")
	if message, err := subscriber.Receive(); err != nil || message.Elems[2].Text != "hello" {
		t.Errorf("got %s, %v", message, err)
	}
	r.Expect(":1", "PUBLISH", "news", "only here")
	p.Must("EVAL", "redis.call('SET', 'a', 1) redis.call('SELECT', 2) redis.call('SET', 'b', 2)", "0")
	p.Expect(":1", "WAIT", "1", "0")
	p.Expect("*[:1 :1]", "WAITAOF", "1", "1", "0")
	p.Expect(":1", "WAIT", "2", "1")
	r.Expect(`$"1"`, "GET", "a")

	r.catchUp(p)
	offset := p.field("master_repl_offset")
	r.Expect(fmt.Sprintf(`*[$"slave" $"127.0.0.1" :%d $"connected" :%s]`, p.Port, offset), "ROLE")
	p.awaitReply(fmt.Sprintf(`*[$"master" :%s *[*[$"127.0.0.1" $"%d" $"%[1]s"]]]`, offset, r.Port), "ROLE")
	p.Expect(":1", "CLIENT", "KILL", "TYPE", "replica")
	p.AwaitInfo("sync_partial_ok", "1")
	r.catchUp(p)
	r.Expect(":1", "CLIENT", "KILL", "TYPE", "master")
	p.AwaitInfo("sync_partial_ok", "2")
	p.has("sync_full", "1")
}

func TestExpiryAndEvictionAreThePrimarys(t *testing.T) {
	t.Parallel()
	p := start(t, inMemory...)
	r := p.replica("--maxmemory", "1", "--maxmemory-policy", "allkeys-random")
	p.Must("MULTI")
	p.Must("SET", "brief", "v", "PX", "1")
	p.Must("SET", "lasting", "v")
	p.Must("CLIENT", "PAUSE", "600000", "WRITE")
	p.Must("EXEC")
	r.catchUp(p)
	r.awaitReply(":0", "EXISTS", "brief")
	r.Expect(":2", "DBSIZE")
	p.Must("CLIENT", "UNPAUSE")
	r.awaitReply(":1", "DBSIZE")
	r.has("expired_keys", "0")
	p.Must("CONFIG", "SET", "maxmemory", "1", "maxmemory-policy", "allkeys-random")
	r.awaitReply(":0", "DBSIZE")
	r.has("evicted_keys", "0")
}

func TestWritableReplica(t *testing.T) {
	t.Parallel()
	p := start(t)
	r := p.replica("--replica-read-only", "no")
	chained := r.replica()
	r.Must("SET", "own", "1")
	r.Must("SET", "brief", "1", "PX", "1")
	r.AwaitInfo("expired_keys", "1")
	p.Must("SET", "shared", "1")
	r.catchUp(p)
	chained.catchUp(p)
	chained.Expect(`*[$"shared"]`, "KEYS", "*")

	// The log's base gets a key that is then removed behind the log's back.
	r.Must("RPUSH", "counter", "x")
	r.Must("BGREWRITEAOF")
	r.AwaitInfo("aof_rewrite_in_progress", "0")
	r.Must("DEL", "counter")
	p.Must("INCR", "counter")
	r.catchUp(p)
	must(t, r.Stop())
	r.revive()
	r.catchUp(p)
	p.has("sync_full", "1")

	r.Must("SET", "late", "1")
	r.Must("REPLICAOF", "NO", "ONE")
	r.Must("APPEND", "late", "2")
	chained.catchUp(r)
	chained.Expect(`$"12"`, "GET", "late")
	r.Kill()
	r.Args = nil
	r.revive()
	r.Expect(`$"12"`, "GET", "late")
}

func TestRoleChangesBetweenWrites(t *testing.T) {
	t.Parallel()
	for _, cores := range []string{"1", "2"} {
		p := servers.Prepare(t, servers.Redkite)
		p.Env = []string{"GOMAXPROCS=" + cores}
		n := &node{Process: p, t: t}
		n.revive()
		n.Must("MULTI")
		for _, args := range [][]string{{"INCR", "n"}, {"REPLICAOF", "127.0.0.1", "0"}, {"INCR", "n"}, {"REPLICAOF", "NO", "ONE"}, {"INCR", "n"}} {
			n.Must(args...)
		}
		n.Expect("*[:1 +OK :2 +OK :3]", "EXEC")
		n.Kill()
		n.revive()
		n.Expect(`$"3"`, "GET", "n")
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	p := start(t, "--min-replicas-to-write", "1", "--min-replicas-max-lag", "1")
	const tooFew = "-NOREPLICAS Not enough good replicas to write."
	p.Expect(tooFew, "SET", "k", "v")
	r := p.replica("--replica-serve-stale-data", "no")
	p.awaitReply("+OK", "SET", "k", "v")
	must(t, r.Signal(syscall.SIGSTOP))
	p.awaitReply(tooFew, "SET", "k", "v")
	must(t, r.Signal(syscall.SIGCONT))
	p.awaitReply("+OK", "SET", "k", "v")
	r.catchUp(p)
	p.Kill()
	r.awaitReply("-MASTERDOWN", "GET", "k")
	r.Must("CONFIG", "SET", "replica-serve-stale-data", "yes")
	r.Expect("-NOMASTERLINK Can't SYNC while not connected with my master", "SYNC")
	r.Expect(`$"v"`, "GET", "k")
}

func TestSilentLinksAreDropped(t *testing.T) {
	t.Parallel()
	p := start(t, inMemory...)
	r := p.replica(inMemory...)
	r.Must("CONFIG", "SET", "repl-timeout", "1")
	p.Must("SET", "k", "v")
	r.awaitLog("i/o timeout")
	r.Must("CONFIG", "SET", "repl-timeout", "60")
	p.Must("CONFIG", "SET", "repl-timeout", "1", "repl-backlog-ttl", "1")
	must(t, r.Signal(syscall.SIGSTOP))
	p.AwaitInfo("connected_slaves", "0")
	p.AwaitInfo("repl_backlog_active", "0")
	p.Must("SET", "k", "uncounted")
	p.Must("CONFIG", "SET", "repl-timeout", "60", "repl-ping-replica-period", "1")
	must(t, r.Signal(syscall.SIGCONT))
	r.awaitReply(`$"uncounted"`, "GET", "k")
	quiet := r.field("master_repl_offset")
	r.await("a ping comes", func() bool { return r.field("master_repl_offset") != quiet })
}

func freePort(t *testing.T) string {
	port, err := servers.FreePort()
	must(t, err)
	return strconv.Itoa(port)
}

func TestPrimaryPortAndReadiness(t *testing.T) {
	t.Parallel()
	p, primaryPort, httpPort := start(t), freePort(t), freePort(t)
	v := newValve(t, p, 0)
	r := start(t, append(replicaOf(v.port), "--primary-port", primaryPort, "--http-port", httpPort)...)
	ready := func() bool {
		response, err := http.Get("http://127.0.0.1:" + httpPort + "/readyz")
		must(t, err)
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	}
	door := client.Options{Addr: "127.0.0.1:" + primaryPort, Timeout: servers.Patience}
	if _, err := door.Dial(); err == nil || ready() {
		t.Error("an empty replica is ready, or listens on primary-port")
	}
	v.allow(unlimited)
	r.await("it is ready", ready)

	r.Must("REPLICAOF", "NO", "ONE")
	conn, err := door.Dial()
	must(t, err)
	defer conn.Close()
	conn.Send("BLPOP", "list", "0")
	must(t, conn.Flush())
	r.AwaitInfo("blocked_clients", "1")
	r.follow(p.Port)
	if reply, err := conn.Receive(); err != nil || !strings.HasPrefix(reply.Text, "UNBLOCKED") {
		t.Errorf("the waiter got %s, %v", reply, err)
	}
	if _, err := conn.Do("PING"); err == nil {
		t.Error("a connection to primary-port outlived the primary")
	}
	if _, err := door.Dial(); err == nil {
		t.Error("a replica listens on primary-port")
	}
}

func TestAuthAndTLS(t *testing.T) {
	t.Parallel()
	authority := certstest.NewAuthority(t)
	pair := authority.Issue(t, "member")
	secure := []string{"--tls-cert-file", pair.CertFile, "--tls-key-file", pair.KeyFile, "--tls-ca-cert-file", authority.CertFile}
	port := freePort(t)
	p := start(t, append(secure, "--tls-port", port)...)
	p.Must("ACL", "SETUSER", "copier", "on", ">sesame", "+psync", "+replconf", "+ping")
	p.Must("SET", "k", "v")
	r := start(t, append(secure, "--tls-replication", "yes", "--replicaof", "127.0.0.1", port, "--masteruser", "copier",
		"--masterauth", "barley", "--bind-source-addr", "127.0.0.1", "--replica-announce-ip", "copy.example", "--replica-announce-port", "7")...)
	r.awaitLog("WRONGPASS")
	r.Must("CONFIG", "SET", "masterauth", "sesame")
	r.catchUp(p)
	p.Must("SET", "k", "w")
	p.Expect(":1", "WAIT", "1", "0")
	r.Expect(`$"w"`, "GET", "k")
	if line := p.field("slave0"); !strings.HasPrefix(line, "ip=copy.example,port=7,state=online") {
		t.Errorf("the replica is listed as %s", line)
	}
	if log := r.Log() + p.Log(); strings.Contains(log, "barley") || strings.Contains(log, "sesame") {
		t.Errorf("a password is in the log:\n%s", log)
	}
}

func TestFailoverLosesNoWrite(t *testing.T) {
	t.Parallel()
	for name, programs := range map[string][2]servers.Program{
		"Redkite": {servers.Redkite, servers.Redkite}, "to Redis": {servers.Redkite, servers.Redis}, "from Valkey": {servers.Valkey, servers.Redkite},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, r := launch(t, programs[0]), launch(t, programs[1])
			r.follow(p.Port)
			p.Must("SET", "n", "0")
			p.Expect(":1", "WAIT", "1", "0")
			writer, last := p.Connect(t), make(chan string)
			go func() {
				for n := 0; ; n++ {
					if _, err := writer.Call("INCR", "n"); err != nil {
						last <- fmt.Sprintf(`$"%d"`, n)
						return
					}
				}
			}()
			p.await("the writer has begun", func() bool { return p.Must("GET", "n").Text != "0" })
			p.Must("FAILOVER")
			want := <-last
			p.catchUp(r)
			r.Expect(want, "GET", "n")
			r.has("role", "master")
			r.has("sync_full", "0")
			p.has("master_failover_state", "no-failover")
		})
	}
}

func TestFailoverThatCannotFinish(t *testing.T) {
	t.Parallel()
	p := start(t)
	v := newValve(t, p, unlimited)
	r := start(t, replicaOf(v.port)...)
	r.catchUp(p)
	v.allow(0)
	p.Must("SET", "k", "1")
	to := []string{"FAILOVER", "TO", "127.0.0.1", strconv.Itoa(r.Port)}
	p.Expect("-ERR FAILOVER target HOST and PORT is not a replica.", "FAILOVER", "TO", "127.0.0.1", "1")
	p.Must(append(to, "TIMEOUT", "20")...)
	p.Expect("+OK", "SET", "k", "2")

	p.Must(to...)
	p.has("master_failover_state", "waiting-for-sync")
	p.Expect("-ERR REPLICAOF not allowed while failing over.", "REPLICAOF", "NO", "ONE")
	p.Must("FAILOVER", "ABORT")
	p.Expect("+OK", "SET", "k", "3")

	r.Must("ACL", "SETUSER", "default", "-psync")
	p.Must(append(to, "TIMEOUT", "1", "FORCE")...)
	p.awaitLog("NOPERM")
	p.Expect("+OK", "SET", "k", "4")

	v.allow(unlimited)
	r.catchUp(p)
	r.Must("ACL", "SETUSER", "default", "+psync")
	v.allow(0)
	p.Must("SET", "k", "given up")
	p.Must(append(to, "TIMEOUT", "1", "FORCE")...)
	p.catchUp(r)
	p.Expect(`$"4"`, "GET", "k")
}

func TestShutdownWaitsForReplicas(t *testing.T) {
	t.Parallel()
	p := start(t, "--shutdown-timeout", "600")
	v := newValve(t, p, unlimited)
	r := start(t, replicaOf(v.port)...)
	r.catchUp(p)
	stall := func(value string) servers.Client {
		v.allow(0)
		p.Must("SET", "k", value)
		stopper, waits := p.Connect(t), strings.Count(p.Log(), "Waiting for replicas")
		stopper.Send("SHUTDOWN")
		must(t, stopper.Flush())
		p.await("it waits", func() bool { return strings.Count(p.Log(), "Waiting for replicas") > waits })
		return stopper
	}
	stopper := stall("1")
	p.Must("SHUTDOWN", "ABORT")
	if reply, err := stopper.Receive(); err != nil || reply.Err() == nil {
		t.Errorf("SHUTDOWN gave %s, %v", reply, err)
	}
	stall("2")
	v.allow(unlimited)
	must(t, p.Wait())
	r.Expect(`$"2"`, "GET", "k")

	p.revive()
	r.catchUp(p)
	stall("3")
	p.Send("SHUTDOWN", "NOW")
	must(t, p.Flush())
	must(t, p.Wait())

	v.allow(unlimited)
	p.revive()
	r.catchUp(p)
	p.Must("CONFIG", "SET", "shutdown-timeout", "1")
	stall("4")
	must(t, p.Wait())
}
