package persistence_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var rounds = flag.Int("rounds", 6, "how many times to kill the server")

const (
	tellers  = 4
	accounts = 200
)

// A bank moves money between accounts in transactions, each of which also counts itself.
type bank struct {
	acked [tellers]atomic.Int64
}

// work runs until the server is gone.
func (b *bank) work(server *servers.Process) (wait func()) {
	var all sync.WaitGroup
	for teller := range tellers {
		all.Go(func() {
			conn, err := server.Dial()
			if err != nil {
				return
			}
			defer conn.Close()
			for depth := 1 + 5*teller; ; {
				for range depth {
					conn.Send("MULTI")
					conn.Send("INCR", fmt.Sprint("teller:", teller))
					conn.Send("DECRBY", fmt.Sprint("account:", rand.IntN(accounts)), "7")
					conn.Send("HINCRBY", fmt.Sprint("vault:", rand.IntN(accounts)), "gold", "7")
					conn.Send("EXEC")
				}
				err = conn.Flush()
				for range 5 * depth {
					reply, gone := conn.Receive()
					if err != nil || gone != nil {
						return
					}
					if len(reply.Elems) > 0 {
						b.acked[teller].Store(reply.Elems[0].Int())
					}
				}
			}
		})
	}
	return all.Wait
}

func (b *bank) awaitTransfers(t *testing.T, n int64) {
	goal := b.acked[tellers-1].Load() + n
	servers.Eventually(t, "transfers are made", func() bool { return b.acked[tellers-1].Load() >= goal })
}

// audit wants the books to balance, and returns each teller's count.
func audit(t *testing.T, server *servers.Process) (counts [tellers]int64) {
	t.Helper()
	c := server.Connect(t)
	defer c.Close()
	var transfers, paid, stored int64
	for teller := range counts {
		counts[teller] = c.Must("GET", fmt.Sprint("teller:", teller)).Int()
		transfers += counts[teller]
	}
	for i := range accounts {
		paid -= c.Must("GET", fmt.Sprint("account:", i)).Int()
		stored += c.Must("HGET", fmt.Sprint("vault:", i), "gold").Int()
	}
	if paid != 7*transfers || stored != paid || paid == 0 {
		t.Fatalf("%d transfers took %d and stored %d", transfers, paid, stored)
	}
	return counts
}

// addBallast makes a snapshot last long enough to be written to, and to be killed in.
func addBallast(t *testing.T, server *servers.Process) {
	args := []string{"MSET"}
	for i := range 5000 {
		args = append(args, fmt.Sprint("ballast:", i), strconv.FormatUint(rand.Uint64(), 36))
	}
	server.Connect(t).Must(args...)
}

func TestKillsLoseNoAcknowledgedWrite(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Redkite, "--auto-aof-rewrite-min-size", "64kb", "--auto-aof-rewrite-percentage", "20")
	addBallast(t, server)
	var b bank
	for round := range *rounds {
		c := server.Connect(t)
		c.Must("CONFIG", "SET", "appendfsync", []string{"auto", "everysec", "always", "no"}[round%4])
		wait := b.work(server)
		b.awaitTransfers(t, 1+rand.Int64N(300))
		if round%3 != 0 {
			_, err := c.Do("BGREWRITEAOF") // one may be running already
			must(t, err)
			b.awaitTransfers(t, rand.Int64N(3)*rand.Int64N(100))
		}
		server.Kill()
		wait()
		c.Close()
		must(t, server.Start())
		for teller, count := range audit(t, server) {
			if acked := b.acked[teller].Swap(count); count < acked {
				t.Fatalf("round %d: teller %d was told of %d transfers, and %d are left", round, teller, acked, count)
			}
		}
	}
}

func TestASnapshotIsOnePointInTime(t *testing.T) {
	t.Parallel()
	server := servers.Start(t, servers.Redkite, "--appendonly", "no")
	addBallast(t, server)
	var b bank
	wait := b.work(server)
	for range 3 {
		b.awaitTransfers(t, 100)
		server.Connect(t).Must("SAVE")
		audit(t, startOn(t, servers.Redis, server.Dir))
	}

	// A shutdown's snapshot is the last point: nothing is acknowledged after it.
	must(t, server.Stop())
	wait()
	must(t, server.Start())
	for teller, count := range audit(t, server) {
		if acked := b.acked[teller].Load(); count < acked {
			t.Errorf("teller %d was told of %d transfers, and %d were saved", teller, acked, count)
		}
	}
}

func TestAServerThatCannotLoadSaysWhy(t *testing.T) {
	t.Parallel()
	server := servers.Prepare(t, servers.Redkite)
	dump := filepath.Join(server.Dir, "dump.rdb")
	const cutShort = "REDIS0011\x00\x01k"
	must(t, os.WriteFile(dump, []byte(cutShort), 0o600))
	const why = `dump.rdb is damaged at offset 9: key`
	if err := server.Start(); err == nil || !strings.Contains(err.Error(), why) {
		t.Fatalf("got %v", err)
	}

	port, err := servers.FreePort()
	must(t, err)
	server.Args = []string{"--http-port", strconv.Itoa(port)}
	ended := make(chan error)
	go func() { ended <- server.Start() }()
	servers.Eventually(t, "the probe says why", func() bool {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/readyz", port))
		if err != nil {
			return false
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode == http.StatusServiceUnavailable && strings.Contains(string(body), why)
	})
	c := server.Connect(t)
	c.Expect("-LOADING Redis is loading the dataset in memory", "GET", "k")
	if reply, err := c.Do("SHUTDOWN", "SAVE"); err == nil {
		t.Errorf("got %s", reply)
	}
	<-ended
	if left, _ := os.ReadFile(dump); string(left) != cutShort {
		t.Errorf("the shutdown replaced the file with %q", left)
	}
}
