package replication

import (
	"context"
	"flag"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"redkite.dev/redkite/client"
)

var (
	churnSteps = flag.Int("steps", 30, "how many faults TestChurn causes")
	churnSeed  = flag.Uint64("seed", 1, "which")
)

// scribble sends transactions that keep two counters in different databases equal, and writes that are
// not idempotent, to whichever server takes them.
func scribble(ctx context.Context, nodes []*node, rng *rand.Rand) {
	for ctx.Err() == nil {
		conn, err := nodes[rng.IntN(len(nodes))].Dial()
		if err != nil {
			continue
		}
		for err == nil && ctx.Err() == nil {
			key := strconv.Itoa(rng.IntN(8))
			batch := [][]string{
				{"MULTI"}, {"SELECT", "1"}, {"INCR", "n"}, {"SELECT", "2"}, {"INCR", "n"}, {"EXEC"},
				{"SELECT", strconv.Itoa(rng.IntN(3))}, {"EVAL", "return redis.call('INCRBY', KEYS[1], 3)", "1", key}, {"INCR", key},
				{"WAIT", strconv.Itoa(rng.IntN(2)), "1"},
			}
			for _, args := range batch {
				conn.Send(args...)
			}
			var last client.Reply
			err = conn.Flush()
			for i := 0; i < len(batch) && err == nil; i++ {
				last, err = conn.Receive()
			}
			if err == nil {
				err = last.Err()
			}
		}
		conn.Close()
	}
}

func (n *node) contents() (all string) {
	for db := range 3 {
		n.Must("SELECT", strconv.Itoa(db))
		all += n.Must("MGET", "n", "0", "1", "2", "3", "4", "5", "6", "7").String()
	}
	return all
}

func TestChurn(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(*churnSeed, 0))
	nodes := []*node{start(t), start(t, "--appendfsync", "everysec"), start(t, "--repl-backlog-size", "16kb")}
	ctx, stop := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	defer writers.Wait()
	defer stop()
	for i := range 2 {
		writers.Go(func() { scribble(ctx, nodes, rand.New(rand.NewPCG(*churnSeed, uint64(i+1)))) })
	}
	for step := range *churnSteps {
		at := rng.IntN(len(nodes))
		n, other := nodes[at], nodes[(at+1+rng.IntN(2))%len(nodes)]
		// Many of these are refused in the state that they meet, which is as good a test.
		try := func(args ...string) {
			_, err := n.Client.Do(args...)
			must(t, err)
		}
		switch rng.IntN(10) {
		case 0, 1, 2:
			try("REPLICAOF", "127.0.0.1", strconv.Itoa(other.Port))
		case 3:
			try("REPLICAOF", "NO", "ONE")
		case 4:
			try("FAILOVER", "TIMEOUT", "100")
		case 5:
			try("BGREWRITEAOF")
		case 6:
			try("CLIENT", "KILL", "TYPE", "replica")
		case 7:
			try("CONFIG", "SET", "appendonly", "no")
			try("CONFIG", "SET", "appendonly", "yes")
		default:
			n.Kill()
			n.Args = append(n.Args, replicaOf(other.Port)...)
			n.revive()
		}
		for range rng.IntN(30) {
			seen := nodes[rng.IntN(len(nodes))].Must("EVAL", "redis.call('SELECT', 1) local a = redis.call('GET', 'n') redis.call('SELECT', 2) return {a, redis.call('GET', 'n')}", "0")
			if seen.Elems[0].Text != seen.Elems[1].Text {
				t.Fatalf("step %d: half a transaction: %s", step, seen)
			}
		}
	}
	head := nodes[0]
	for _, n := range nodes {
		_, err := n.Client.Do("FAILOVER", "ABORT")
		must(t, err)
	}
	head.Must("REPLICAOF", "NO", "ONE")
	for i, n := range nodes[1:] {
		n.Must("REPLICAOF", "127.0.0.1", strconv.Itoa(nodes[i].Port))
		n.await("it follows", func() bool { return n.field("master_link_status") == "up" })
	}
	stop()
	writers.Wait()
	head.Must("SET", "end", "1")
	want := head.contents()
	for i, n := range nodes {
		if i > 0 {
			n.catchUp(head)
		}
		n.has("unexpected_error_replies", "0")
		if got := n.contents(); got != want {
			t.Errorf("server %d has %s, want %s\n%s", i, got, want, n.Log())
		}
	}
	for i, n := range nodes {
		must(t, n.Stop())
		n.Args = nil
		if n.revive(); n.contents() != want {
			t.Errorf("server %d's log has %s, want %s\n%s", i, n.contents(), want, n.Log())
		}
	}
}
