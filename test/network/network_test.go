// Package network tests how a real server treats connections that are large, slow, idle or half closed.
package network

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func start(t *testing.T, args ...string) *servers.Process {
	t.Parallel()
	return servers.Start(t, servers.Redkite, args...)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectClosed(t *testing.T, c servers.Client) {
	t.Helper()
	for {
		_, err := c.Receive()
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
			t.Fatal("the connection stayed open")
		}
		if err != nil {
			return
		}
	}
}

func TestAClientMaySendItsWholePipelineBeforeItReads(t *testing.T) {
	c, value := start(t).Connect(t), strings.Repeat("v", 10_000)
	const requests = 3000 // far more, each way, than the kernel buffers
	for i := range requests {
		c.Send("ECHO", value+strconv.Itoa(i))
	}
	check(t, c.Flush())
	for i := range requests {
		reply, err := c.Receive()
		if check(t, err); !bytes.HasSuffix(reply.Raw, []byte("v"+strconv.Itoa(i)+"\r\n")) {
			t.Fatalf("reply %d is out of order", i)
		}
	}
}

func TestAnEndThatArrivesWithTheDataIsSeen(t *testing.T) {
	server := start(t)
	for i := range 50 {
		conn := server.Connect(t).Socket().(*net.TCPConn)
		_, err := conn.Write([]byte("INCR n\r\n*1\r\n$4\r\nPI"))
		check(t, errors.Join(err, conn.CloseWrite()))
		if got, err := io.ReadAll(conn); string(got) != ":"+strconv.Itoa(i+1)+"\r\n" || err != nil {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func TestALargeReplyKeepsItsBytesWhileTheKeyChanges(t *testing.T) {
	server := start(t, "--appendonly", "no")
	reader, writer, value := server.Connect(t), server.Connect(t), strings.Repeat("a", 24<<20)
	writer.Must("SET", "k", value)
	reader.Send("GET", "k")
	check(t, reader.Flush())
	writer.AwaitInfo("keyspace_hits", "1")
	writer.Must("SETRANGE", "k", strconv.Itoa(len(value)-1), "b")
	writer.Must("SET", "k", strings.Repeat("c", len(value)))
	reply, err := reader.Receive()
	if check(t, err); bytes.Count(reply.Raw, []byte("a")) != len(value) {
		t.Error("the reply changed while it was being sent")
	}
	writer.Must("FLUSHALL")
	servers.Eventually(t, "the value is freed", func() bool { return writer.Must("MEMORY", "STATS").Field("dataset.bytes").Int() < 1<<20 })
}

func TestALengthAloneTakesNoMemory(t *testing.T) {
	server := start(t)
	for range 20 {
		c := server.Connect(t)
		c.SendRaw([]byte("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$536870912\r\nsome"))
		check(t, c.Flush())
	}
	c := server.Connect(t)
	servers.Eventually(t, "every request was read", func() bool { return strings.Count(c.Must("CLIENT", "LIST").String(), "qbuf=36 ") == 20 })
	if used := c.Must("MEMORY", "STATS").Field("total.allocated").Int(); used > 4<<20 {
		t.Errorf("%d bytes are in use", used)
	}
}

func TestClientsPastALimitAreClosedAndOthersGoOn(t *testing.T) {
	server := start(t, "--client-query-buffer-limit", "1mb", "--client-output-buffer-limit", "pubsub 1mb 0 0")
	c, subscriber, hoarder := server.Connect(t), server.Connect(t), server.Connect(t)
	hoarder.Must("PING")
	c.Must("CONFIG", "SET", "maxclients", "3")
	if reply, _ := server.Connect(t).Receive(); reply.String() != "-ERR max number of clients reached" {
		t.Errorf("one client too many got %s", reply)
	}

	hoarder.Must("MULTI")
	for range 3 {
		hoarder.Send("SET", "k", strings.Repeat("v", 400<<10))
	}
	_ = hoarder.Flush() // the server may hang up first
	expectClosed(t, hoarder)
	c.Expect(":0", "EXISTS", "k")

	subscriber.Must("SUBSCRIBE", "news")
	servers.Eventually(t, "the subscriber that never reads is closed", func() bool {
		return c.Must("PUBLISH", "news", strings.Repeat("m", 256<<10)).Int() == 0
	})
	c.AwaitInfo("client_output_buffer_limit_disconnections", "1")
}

func TestTheLargestClientGoesPastMaxmemoryClients(t *testing.T) {
	server := start(t, "--maxmemory-clients", "2mb")
	small, large := server.Connect(t), server.Connect(t)
	for c, size := range map[servers.Client]int{small: 100 << 10, large: 3 << 20} {
		c.Must("MULTI")
		c.Send("SET", "k", strings.Repeat("v", size))
		_ = c.Flush() // the server may hang up first
	}
	expectClosed(t, large)
	if reply, err := small.Receive(); reply.String() != "+QUEUED" {
		t.Fatalf("the small client got %s, %v", reply, err)
	}
	small.Expect("*[+OK]", "EXEC")
}

func TestOnlyIdleClientsTimeOut(t *testing.T) {
	server := start(t, "--timeout", "1")
	blocked, idle := server.Connect(t), server.Connect(t)
	blocked.Send("BLPOP", "list", "0")
	check(t, blocked.Flush())
	expectClosed(t, idle)
	server.Connect(t).Must("RPUSH", "list", "x")
	if reply, err := blocked.Receive(); reply.String() != `*[$"list" $"x"]` {
		t.Errorf("the blocked client got %s, %v", reply, err)
	}
}

func TestABlockedClientThatLeavesTakesNothing(t *testing.T) {
	server := start(t)
	c, blocked := server.Connect(t), server.Connect(t)
	blocked.Send("PING")
	blocked.Send("BLPOP", "list", "0")
	check(t, blocked.Flush())
	if reply, err := blocked.Receive(); reply.String() != "+PONG" {
		t.Fatalf("the reply before the blocking command: %s, %v", reply, err)
	}
	c.AwaitInfo("blocked_clients", "1")
	blocked.Close()
	c.AwaitInfo("total_blocking_keys", "0")
	c.Must("RPUSH", "list", "x")
	c.Expect(":1", "LLEN", "list")
}

func TestNoevictionRefusesGrowthAndAllowsDeletion(t *testing.T) {
	c, value := start(t, "--maxmemory", "3mb").Connect(t), strings.Repeat("v", 100<<10)
	for i := 0; ; i++ {
		reply, err := c.Do("SET", strconv.Itoa(i), value)
		if check(t, err); strings.HasPrefix(reply.String(), "-OOM") && i > 10 {
			break
		} else if reply.Err() != nil || i > 30 {
			t.Fatalf("value %d: %s", i, reply)
		}
	}
	c.Expect(":2", "DEL", "0", "1")
	c.Must("SET", "again", "v")
}

func TestProbesAndMetrics(t *testing.T) {
	port, err := servers.FreePort()
	check(t, err)
	start(t, "--http-port", strconv.Itoa(port)).Connect(t).Must("SET", "k", "v", "EX", "100")
	for path, want := range map[string][]string{
		"/livez": {"ok"}, "/readyz": {"ok"},
		"/metrics": {`redis_commands_total{cmd="set"} 1`, `redis_db_keys_expiring{db="db0"} 1`, "redis_aof_last_write_status 1"},
	} {
		response, err := http.Get("http://127.0.0.1:" + strconv.Itoa(port) + path)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, errors.Join(err, response.Body.Close()))
		for _, line := range want {
			if !strings.Contains(string(body), line+"\n") || response.StatusCode != http.StatusOK {
				t.Errorf("%s gave %s, without %q", path, response.Status, line)
			}
		}
	}
}

func TestStockToolsWork(t *testing.T) {
	port := strconv.Itoa(start(t, "--appendfsync", "everysec").Port)
	run := func(program string, args ...string) string {
		path, err := servers.Tool("redis", program)
		check(t, err)
		out, err := exec.Command(path, append([]string{"-p", port}, args...)...).CombinedOutput()
		if err != nil || bytes.Contains(out, []byte("WARNING")) || bytes.Contains(out, []byte("Error")) {
			t.Fatalf("%s: %v: %s", program, err, out)
		}
		return string(out)
	}
	run("redis-benchmark", "-n", "100", "-c", "5", "-q")
	if got := run("redis-cli", "GET", "counter:__rand_int__"); got != "100\n" {
		t.Errorf("redis-benchmark counted to %q", got)
	}
	if got := run("redis-cli", "--bigkeys"); !strings.Contains(got, `"mylist"`) {
		t.Errorf("redis-cli --bigkeys printed %s", got)
	}
}
