package network

import (
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

const memoryLimit = 192 << 20

// capped starts a server as a pod's would be, and checks at the end that the kernel would have let it live.
func capped(t *testing.T) (*servers.Process, servers.Client) {
	t.Helper()
	t.Parallel()
	server := servers.Start(t, servers.Shipped, "--appendonly", "no", "--memory-limit", strconv.Itoa(memoryLimit), "--maxmemory", "128mb")
	t.Cleanup(func() {
		if peak := peakResident(t, server); peak > memoryLimit {
			t.Errorf("the server took %d MB", peak>>20)
		}
	})
	c := server.Connect(t)
	c.Must("SET", "k", strings.Repeat("v", 16<<10))
	c.Must("SET", "copied", strings.Repeat("v", 8000)) // k is long enough to be sent from where it lies
	return server, c
}

func peakResident(t *testing.T, server *servers.Process) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Pid()))
	check(t, err)
	field := func(name string) int {
		kilobytes, err := strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)[1]))
		check(t, err)
		return kilobytes << 10
	}
	return field("VmHWM") - field("RssFile") // the kernel can take the program's own pages back
}

func expectRefusal(t *testing.T, c servers.Client, want string) {
	t.Helper()
	_ = c.Flush() // the server may hang up first
	if reply, err := c.Receive(); !strings.HasPrefix(reply.String(), want) {
		t.Errorf("got %.80s and error %v, want %s", reply, err, want)
	}
}

func TestAReplyThatMemoryCannotHoldIsRefused(t *testing.T) {
	_, c := capped(t)
	c.Must("SADD", "s", strings.Repeat("m", 16<<10))
	for _, args := range [][]string{append([]string{"MGET"}, slices.Repeat([]string{"copied"}, 100_000)...), {"SRANDMEMBER", "s", "-20000"}} {
		c.Send(args...)
		expectRefusal(t, c, "-OOM the reply is too large")
	}
	if reply := c.Must("SRANDMEMBER", "s", "-2000"); len(reply.Elems) != 2000 {
		t.Errorf("a reply of 32 MB has %d elements", len(reply.Elems))
	}
}

func TestAWriteWhoseReplyIsTooLargeIsNotToldThatItFailed(t *testing.T) {
	server, c := capped(t)
	writer := server.Connect(t)
	writer.Send("MULTI")
	writer.Send("INCR", "n")
	writer.Send(append([]string{"MGET"}, slices.Repeat([]string{"copied"}, 50_000)...)...)
	writer.Send("EXEC")
	check(t, writer.Flush())
	if got, err := io.ReadAll(writer.Socket()); string(got) != "+OK\r\n+QUEUED\r\n+QUEUED\r\n" || err != nil {
		t.Errorf("got %.80q, %v", got, err)
	}
	c.Expect(`$"1"`, "GET", "n")
}

func TestARequestThatMemoryCannotHoldIsRefused(t *testing.T) {
	server, c := capped(t)
	many := server.Connect(t)
	many.SendRaw([]byte("*2000001\r\n$3\r\nDEL\r\n" + strings.Repeat("$0\r\n\r\n", 2_000_000)))
	expectRefusal(t, many, "-OOM the request is too large")
	large := server.Connect(t)
	large.Send("SET", "large", strings.Repeat("v", 110<<20))
	expectRefusal(t, large, "-OOM the request is too large")
	queue := server.Connect(t)
	queue.SendRaw([]byte("MULTI\r\n" + strings.Repeat("GET k\r\n", 3_000_000)))
	_ = queue.Flush() // the server may hang up first
	expectClosed(t, queue)

	c.Expect(":0", append([]string{"DEL"}, slices.Repeat([]string{""}, 200_000)...)...)
	c.Expect("+OK", "SET", "large", strings.Repeat("v", 30<<20))
}

func TestAClientThatReadsLateGetsEveryReplyAndCostsLittle(t *testing.T) {
	const requests = 20_000 // for 320 MB of replies
	for name, halfClose := range map[string]bool{"open": false, "half closed": true} {
		t.Run(name, func(t *testing.T) {
			server, c := capped(t)
			late := server.Connect(t)
			late.SendRaw([]byte(strings.Repeat("GET k\r\n", requests) + "INCR n\r\n"))
			if check(t, late.Flush()); halfClose {
				check(t, late.Socket().(*net.TCPConn).CloseWrite())
			}
			servers.Eventually(t, "replies wait", func() bool { return strings.Contains(c.Must("CLIENT", "LIST").String(), "events=rw") })
			c.Expect("+OK", "SET", "other", strings.Repeat("v", 20<<20))
			_, err := io.CopyN(io.Discard, late.Socket(), requests*int64(16<<10+len("$16384\r\n\r\n")))
			check(t, err)
			if reply, err := late.Receive(); reply.String() != ":1" {
				t.Errorf("the last reply is %.80s, %v", reply, err)
			}
		})
	}
}

func TestAClientThatNeverReadsSmallRepliesIsStillServed(t *testing.T) {
	server, c := capped(t)
	const writes = 1_200_000 // more replies than the kernel and maxBacklog hold
	deaf := server.Connect(t)
	deaf.SendRaw(slices.Repeat(client.AppendCommand(nil, "INCR", "n"), writes))
	check(t, deaf.Flush())
	servers.Eventually(t, "every write ran", func() bool { return c.Must("GET", "n").Text == strconv.Itoa(writes) })
}

func TestAClientThatOnlySendsIsClosedBeforeOthersSuffer(t *testing.T) {
	server, c := capped(t)
	deaf, requests := server.Connect(t).Socket(), []byte(strings.Repeat("GET k\r\n", 100_000))
	for sent := 0; ; sent += len(requests) {
		if _, err := deaf.Write(requests); err != nil {
			break
		} else if sent > 100<<20 {
			t.Fatal("the connection stayed open")
		}
	}
	c.Expect("+OK", "SET", "other", "v")
}

func TestClientsThatHaveNotAuthenticatedHoldLittleTogether(t *testing.T) {
	server, c := capped(t)
	c.Must("CONFIG", "SET", "requirepass", "secret")
	const strangers = 300
	unfinished := "*10\r\n" + strings.Repeat("$16000\r\n"+strings.Repeat("x", 16000)+"\r\n", 9)
	for range strangers {
		stranger := server.Connect(t)
		stranger.SendRaw([]byte(unfinished))
		_ = stranger.Flush() // the server may hang up first
	}
	servers.Eventually(t, "all but 4 MB of them are closed", func() bool {
		return strings.Count(c.Must("CLIENT", "LIST").Text, "\n") <= 1+4<<20/len(unfinished)
	})
	server.Connect(t).Expect("+OK", "AUTH", "secret")
}

func TestClientsCannotTakeTheLastFileDescriptors(t *testing.T) {
	t.Parallel()
	server := servers.Prepare(t, servers.Redkite)
	server.Wrapper = []string{"prlimit", "--nofile=100"}
	check(t, server.Start())
	c, refused := server.Connect(t), 0
	for range 120 {
		if reply, _ := server.Connect(t).Do("PING"); reply.String() != "+PONG" {
			refused++
		}
	}
	if refused < 20 || refused > 80 {
		t.Errorf("%d of 120 were refused", refused)
	}
	c.Must("SET", "k", "v")
	c.Must("SAVE")
	c.Must("BGREWRITEAOF")
	c.AwaitInfo("aof_rewrite_in_progress", "0")
	c.AwaitInfo("aof_last_bgrewrite_status", "ok")
}

func TestALogLoadsThoughAClientCouldNotSendItsCommandsNow(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Shipped)
	server.Connect(t).Expect(":1", append([]string{"SADD", "s"}, slices.Repeat([]string{"m"}, 1_000_000)...)...)
	server.Args = append(server.Args, "--memory-limit", strconv.Itoa(memoryLimit))
	check(t, server.Restart())
	server.Connect(t).Expect(":1", "SCARD", "s")
}
