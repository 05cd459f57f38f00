package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/client/shell"
	"redkite.dev/redkite/test/servers"
)

type outcome struct {
	out, err string
	status   int
}

func cli(stdin string, argv ...string) outcome {
	var out, err strings.Builder
	status := run(shell.Console{In: strings.NewReader(stdin), Out: &out, Err: &err}, argv)
	return outcome{out.String(), err.String(), status}
}

func at(server *servers.Process, args ...string) []string {
	return append([]string{"redis-cli", "-p", strconv.Itoa(server.Port)}, args...)
}

func (o outcome) want(t *testing.T, status int, out, errPart string) {
	t.Helper()
	if o.status != status || !regexp.MustCompile("^"+out+"$").MatchString(o.out) || !strings.Contains(o.err, errPart) {
		t.Errorf("got %+v; want status %d, output %q and an error with %q", o, status, out, errPart)
	}
}

func TestPrintsAsRedisCLIDoes(t *testing.T) {
	server := servers.Start(t, servers.Redis)
	stock, err := servers.Tool("redis", "redis-cli")
	if err != nil {
		t.Fatal(err)
	}
	const script = `FLUSHALL
HSET h a 1 b "x y\n\""
HGETALL h
HGETALL none
SADD s 1 2
SMEMBERS s
SMEMBERS none
ZADD z 1.5 a
ZRANGE z 0 -1 WITHSCORES
RPUSH l 1 2 3 4 5 6 7 8 9 10 11
LRANGE l 0 -1
XADD x 1-1 a b
XRANGE x - +
XREAD STREAMS x 0

MGET none h
KEYS none
NOSUCHCOMMAND
INFO keyspace
MULTI
PING
INCR h
EXEC
EVAL "redis.setresp(3) return {true,false,{map={a={1,2}}}}" 0
`
	for _, flags := range []string{"", "--no-raw", "--csv", "--json", "-3 --raw", "-3 --no-raw", "-3 --csv", "-2 --json"} {
		argv := at(server, strings.Fields(flags)...)
		cmd := exec.Command(stock, argv[1:]...)
		cmd.Stdin = strings.NewReader(script)
		want, err := cmd.Output()
		if got := cli(script, argv...); err != nil || got.out != string(want) {
			t.Errorf("%s: error %v, got\n%s\nwant\n%s", flags, err, got.out, want)
		}
	}
}

func TestOneShot(t *testing.T) {
	server := servers.Start(t, servers.Redis)
	script := filepath.Join(t.TempDir(), "script.lua")
	if err := os.WriteFile(script, []byte(shell.ByteOrderMark+"return {KEYS[1], ARGV[1]}"), 0o600); err != nil {
		t.Fatal(err)
	}
	cli("a\x00b", at(server, "-n", "2", "-x", "SET", "k")...).want(t, 0, "OK\n", "")
	cli("", at(server, "-n", "2", "GET", "k")...).want(t, 0, "a\x00b\n", "")
	cli("", at(server, "-r", "3", "INCRBY", "n", "-1")...).want(t, 0, "-1\n-2\n-3\n", "")
	cli("", at(server, "-e", "GET")...).want(t, 1, "", "wrong number of arguments")
	cli("", at(server, "-t", "0.01", "BLPOP", "none", "0")...).want(t, 1, "", "timeout")
	cli("", at(server, "--eval", script, "key", ",", "arg")...).want(t, 0, "key\narg\n", "")
	cli("", at(server, "--nosuchflag")...).want(t, 1, "", "nosuchflag")
	cli("", at(server, "help", "mset")...).want(t, 0, `\n  MSET key value \[key value \.\.\.\]\n(?s:.*)`, "")
	cli(shell.ByteOrderMark+"PING\r\nECHO \"open\r\nPING\r\n", at(server)...).want(t, 1, "PONG\n", "line 2")

	input := string(client.AppendCommand(nil, "SET", "p1", "1")) + "SET p2 2\nSET p3 3"
	cli(input, at(server, "--pipe")...).want(t, 0, "errors: 0, replies: 3\n", "")
	cli("GET\r\n", at(server, "--pipe")...).want(t, 1, "errors: 1, replies: 1\n", "wrong number")
	cli("", at(server, "--scan", "--pattern", "p[12]", "--count", "1")...).want(t, 0, "(p1\np2|p2\np1)\n", "")

	cli("", at(server, "SHUTDOWN", "NOSAVE")...).want(t, 0, "", "")
	if err := server.Wait(); err != nil {
		t.Fatal(err)
	}
	cli("", at(server, "PING")...).want(t, 1, "", "could not connect to "+server.Addr)
}

func TestCredentialsAndTLS(t *testing.T) {
	server := servers.Prepare(t, servers.Redis, "--requirepass", "p@ss", "--unixsocket", "s", "--user", "me", "on", ">pw", "+@all")
	secure, err := server.EnableTLS()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	ca := filepath.Join(server.Dir, servers.CertFile)
	cli("", at(server, "-a", "p@ss", "PING")...).want(t, 0, "PONG\n", "REDISCLI_AUTH")
	cli("", at(server, "-a", "wrong", "PING")...).want(t, 1, "", "WRONGPASS")
	cli("", at(server, "--user", "me", "--pass", "pw", "ACL", "WHOAMI")...).want(t, 0, "me\n", "")
	cli("", at(server, "-u", "redis://p%40ss@"+server.Addr+"/3", "CLIENT", "INFO")...).want(t, 0, ".* db=3 .*\n", "")
	cli("", at(server, "-u", "rediss://me:pw@"+secure.Addr, "--cacert", ca, "ACL", "WHOAMI")...).want(t, 0, "me\n", "")
	cli("", at(server, "-u", "rediss://me:pw@"+secure.Addr, "PING")...).want(t, 1, "", "certificate")
	cli("", at(server, "--cacert", ca, "PING")...).want(t, 1, "", "need --tls")
	if o := cli("", at(server, "-u", "redis://:se%cret@"+server.Addr)...); o.status != 1 || strings.Contains(o.err, "cret") {
		t.Errorf("a bad URI gave %+v", o)
	}
	t.Setenv("REDISCLI_AUTH", "p@ss")
	cli("", at(server, "-s", filepath.Join(server.Dir, "s"), "PING")...).want(t, 0, "PONG\n", "")
}

func TestFollowsRedirections(t *testing.T) {
	args := []string{"--cluster-enabled", "yes", "--cluster-node-timeout", "1000"}
	owner, other := servers.Start(t, servers.Redis, args...), servers.Start(t, servers.Redis, args...)
	ownerConn, otherConn := owner.Connect(t), other.Connect(t)
	ownerConn.Must("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	ownerConn.Must("CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(other.Port))
	for _, conn := range []servers.Client{ownerConn, otherConn} {
		servers.Eventually(t, "the cluster is up", func() bool { return strings.Contains(conn.Must("CLUSTER", "INFO").Text, "state:ok") })
	}
	cli("", at(other, "SET", "k", "v")...).want(t, 0, "MOVED .*\n\n", "")
	cli("", at(other, "-c", "SET", "k", "v")...).want(t, 0, "OK\n", "")

	slot := ownerConn.Must("CLUSTER", "KEYSLOT", "new").Text
	otherConn.Must("CLUSTER", "SETSLOT", slot, "IMPORTING", ownerConn.Must("CLUSTER", "MYID").Text)
	ownerConn.Must("CLUSTER", "SETSLOT", slot, "MIGRATING", otherConn.Must("CLUSTER", "MYID").Text)
	cli("", at(owner, "-c", "SET", "new", "v")...).want(t, 0, "OK\n", "")
	otherConn.Expect(":1", "DBSIZE")
}

func TestSubscribePrintsMessages(t *testing.T) {
	server := servers.Start(t, servers.Redis)
	reader, writer := io.Pipe()
	status := make(chan int)
	go func() {
		status <- run(shell.Console{Out: writer, Err: io.Discard}, at(server, "--csv", "SUBSCRIBE", "c"))
	}()
	lines := bufio.NewScanner(reader)
	lines.Scan()
	server.Connect(t).Must("PUBLISH", "c", "hello")
	if lines.Scan(); lines.Text() != `"message","c","hello"` {
		t.Errorf("got %s", lines.Text())
	}
	server.Kill()
	if got := <-status; got != 1 {
		t.Errorf("a lost subscription gave status %d", got)
	}
}

func TestBench(t *testing.T) {
	server := servers.Start(t, servers.Redis)
	bench := func(argv0, args string) outcome {
		return cli("", slices.Concat(strings.Fields(argv0), at(server, strings.Fields(args)...)[1:])...)
	}
	bench("/bin/redis-benchmark", "-q -n 20 -c 2").want(t, 0, `(\w+: [\d.]+ requests per second, p50=[\d.]+ msec\n){19}`, "")
	bench("redkite-cli bench", "--csv -t set,get -n 999 -r 7 -d 5 -P 16 --dbnum 1").want(t, 0, `"test",.*\n"SET"(,"[\d.]+"){7}\n"GET".*\n`, "")
	cli("DBSIZE\nGET key:000000000006", at(server, "-n", "1")...).want(t, 0, "7\nxxxxx\n", "")
	bench("redis-benchmark", "-n 123 INCR n").want(t, 0, "====== INCR n ======\n  123 requests (?s:.*)", "")
	server.Connect(t).Expect(`$"123"`, "GET", "n")
	bench("redis-benchmark", "-n 5 LPOP n").want(t, 1, "", "5 errors in 5 replies, such as: WRONGTYPE")
	bench("redis-benchmark", "-t nosuchtest").want(t, 1, "", "NOSUCHTEST")
}
