package load

import (
	"bufio"
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/test/servers"
)

func commands(lines ...string) [][]string {
	all := make([][]string, len(lines))
	for i, line := range lines {
		all[i] = strings.Fields(line)
	}
	return all
}

func TestLoadAgainstRedis(t *testing.T) {
	server := servers.Prepare(t, servers.Redis)
	overTLS, err := server.EnableTLS()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	conn := server.Connect(t)
	for _, options := range []client.Options{{Addr: server.Addr}, {Addr: server.Addr, RESP3: true}, overTLS} {
		run := func(requests int64, lines ...string) Result {
			t.Helper()
			spec := Spec{Server: options, Commands: commands(lines...), Clients: 3, Pipeline: 8, Requests: requests}
			result, err := Run(t.Context(), spec)
			if err != nil || result.Replies != requests {
				t.Fatalf("%.100s: %d replies to %d requests, error %v", lines, result.Replies, requests, err)
			}
			return result
		}
		conn.Must("FLUSHALL")
		run(1001, "SET k{seq:5-01005} {last:0-1005}!")
		conn.Expect(":1001", "DBSIZE")
		conn.Expect(`*[$"0005!" $"1005!"]`, "MGET", "k00005", "k01005")

		run(1000, "SADD s {rand:7-11}", "HSET h {last:7-11} 1", "HGETALL h")
		conn.Expect(`*[$"07" $"08" $"09" $"10" $"11"]`, "SORT", "s")

		if r := run(800, "MGET k00005 none", "INCR s"); r.Nulls != 400 || r.Errors != 400 || !strings.HasPrefix(r.FirstError, "WRONGTYPE") {
			t.Errorf("got %+v, want 400 nulls and 400 errors", r)
		}
		run(16, "SET big "+strings.Repeat("x", 1<<20), "GET big")
	}

	ctx, cancel := context.WithCancel(t.Context())
	endless := Spec{Server: client.Options{Addr: server.Addr}, Commands: commands("INCR n"), Clients: 2, Pipeline: 1}
	endless.Progress = func(int64, time.Duration) { cancel() }
	if r, err := Run(ctx, endless); err != nil || r.Replies != conn.Must("GET", "n").Int() {
		t.Errorf("a cancelled load counted %d replies, error %v", r.Replies, err)
	}
	endless.Progress = func(int64, time.Duration) { server.Kill() }
	if _, err := Run(t.Context(), endless); err == nil {
		t.Error("the server's death went unnoticed")
	}
}

func FuzzTallyAgreesWithTheClient(f *testing.F) {
	f.Add([]byte("+OK\r\n$2\r\n\r\n\r\n*2\r\n*0\r\n%1\r\n:1\r\n_\r\n$-1\r\n*-1\r\n-ERR x\r\n$0\r\n\r\n,1.5\r\n"), uint8(0))
	f.Add([]byte("*1\r\n*1\r\n$12\r\n123456789012\r\n:12\r\n"), uint8(4))
	f.Fuzz(func(t *testing.T, stream []byte, step uint8) {
		_, _ = new(tally).scan(stream)
		var want int64
		var whole []byte
		for in := bufio.NewReader(bytes.NewReader(stream)); ; want++ {
			reply, err := client.ReadReply(in)
			// No server sends attributes, bulk errors or a bare CR.
			if err != nil || bytes.ContainsAny(reply.Raw, "|!") || bytes.Count(reply.Raw, []byte("\r")) != bytes.Count(reply.Raw, []byte("\r\n")) {
				break
			}
			whole = append(whole, reply.Raw...)
		}
		var got tally
		var rest []byte
		for len(whole) > 0 {
			n := min(int(step)+1, len(whole))
			rest, _ = got.scan(append(rest, whole[:n]...))
			whole = whole[n:]
		}
		if got.replies != want {
			t.Errorf("counted %d replies, want %d", got.replies, want)
		}
	})
}

func TestHistogram(t *testing.T) {
	var h Histogram
	for i := range time.Duration(1000) {
		h.Record((i + 1) * time.Microsecond)
	}
	for q, want := range map[float64]time.Duration{0: 1000, 0.5: 500_000, 0.99: 990_000, 1: 1_000_000} {
		if got := h.Quantile(q); got < want || got > want+want/100 {
			t.Errorf("quantile %v is %v, want %v", q, got, want)
		}
	}
	if h.Mean() != 500_500 {
		t.Errorf("the mean is %v", h.Mean())
	}
}

// getRoundTrip returns all that a worker does for 32 GETs besides its two system calls.
func getRoundTrip(t testing.TB) func() {
	batches, err := buildBatches(Spec{Commands: commands("GET key:{rand:0-000004999999}"), Pipeline: 32})
	if err != nil {
		t.Fatal(err)
	}
	replies, w := bytes.Repeat([]byte("$16\r\n0123456789abcdef\r\n"), 32), new(worker)
	return func() {
		w.numbers.fill(&batches[0], 0)
		if _, err := w.scan(replies); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRoundTripAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(10, getRoundTrip(t)); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkRoundTripOf32(b *testing.B) {
	for roundTrip := getRoundTrip(b); b.Loop(); {
		roundTrip()
	}
}
