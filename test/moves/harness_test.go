// Package moves tests moves of slots, and MIGRATE, between real processes.
package moves

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

// The slots that the tests move, which are the first shard's of two or three.
const first, last = 0, 4095

func moving(key string) bool { return keyspace.Slot([]byte(key)) <= last }

func field(n *cluster.Node, name string) string {
	return cluster.Fields(n.Ask("INFO", "everything").Text)[name]
}

func awaitField(t *testing.T, n *cluster.Node, name, want string) {
	t.Helper()
	servers.Eventually(t, n.Addr+" has "+name+" "+want, func() bool { return field(n, name) == want })
}

func begin(t *testing.T, to *cluster.Node) (id string) {
	t.Helper()
	return to.Connect(t).Must("CLUSTER", "MIGRATION", "IMPORT", strconv.Itoa(first), strconv.Itoa(last)).Text
}

func status(n *cluster.Node, id string) client.Reply {
	if tasks := n.Ask("CLUSTER", "MIGRATION", "STATUS", "ID", id).Elems; len(tasks) == 1 {
		return tasks[0]
	}
	return client.Reply{}
}

func outcome(t *testing.T, n *cluster.Node, id string) client.Reply {
	t.Helper()
	servers.Eventually(t, "the move has ended", func() bool { return status(n, id).Field("end_time").Int() > 0 })
	return status(n, id)
}

func finish(t *testing.T, to *cluster.Node, id string) {
	t.Helper()
	if s := outcome(t, to, id); s.Field("state").Text != "completed" {
		t.Fatalf("%s\n%s", s, to.Log())
	}
}

// fill gives a primary keys in the slots that move, and returns how many.
func fill(t *testing.T, n *cluster.Node, count, size int) int {
	t.Helper()
	conn, value := n.Connect(t), strings.Repeat("v", size)
	for i, sent := 0, 0; sent < count; i++ {
		if key := "filler:" + strconv.Itoa(i); moving(key) {
			conn.Send("SET", key, value)
			sent++
		}
	}
	if err := conn.Flush(); err != nil {
		t.Fatal(err)
	}
	for range count {
		if reply, err := conn.Receive(); err != nil || reply.Err() != nil {
			t.Fatal(reply, err)
		}
	}
	return count
}

// stall keeps a move to a node open, after the source has begun to send, until the result is called.
func stall(t *testing.T, to *cluster.Node) (resume func()) {
	conn := to.Connect(t)
	conn.Must("CLIENT", "PAUSE", "600000", "WRITE")
	return func() { conn.Must("CLIENT", "UNPAUSE") }
}

func connect(t *testing.T, c *cluster.Cluster, options redis.ClusterOptions) *redis.ClusterClient {
	options.Addrs = c.Addrs()
	options.ReadTimeout = max(options.ReadTimeout, 2*time.Second)
	conn := redis.NewClusterClient(&options)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// A ledger is one writer's keys, in one slot: a list of the numbers that it wrote, and two counters that each
// write raises with it, by a transaction or by a script.
type ledger struct {
	keys  []string
	acked []string
	// padding counts the entries that the test put in.
	padding int
}

var record = redis.NewScript(`redis.call('INCR', KEYS[2]) redis.call('RPUSH', KEYS[1], ARGV[1]) return redis.call('INCR', KEYS[3])`)

func (l *ledger) write(ctx context.Context, conn *redis.ClusterClient, n int) (err error) {
	if n%2 == 0 {
		err = record.Run(ctx, conn, l.keys, n).Err()
	} else {
		_, err = conn.TxPipelined(ctx, func(p redis.Pipeliner) error {
			p.Incr(ctx, l.keys[1])
			p.RPush(ctx, l.keys[0], n)
			p.Incr(ctx, l.keys[2])
			return nil
		})
	}
	if err == nil {
		l.acked = append(l.acked, strconv.Itoa(n))
	}
	return err
}

func (l *ledger) check(ctx context.Context, conn *redis.ClusterClient, exact bool) error {
	written, err := conn.LRange(ctx, l.keys[0], 0, -1).Result()
	counters, err2 := conn.MGet(ctx, l.keys[1:]...).Result()
	if err := errors.Join(err, err2); err != nil {
		return err
	}
	if length := strconv.Itoa(len(written)); counters[0] != length || counters[1] != length || exact && len(written) != len(l.acked)+l.padding {
		return fmt.Errorf("%s has %d entries, %d were acknowledged, and its counters are %v", l.keys[0], len(written), len(l.acked), counters)
	}
	present := map[string]bool{}
	for _, n := range written {
		present[n] = true
	}
	for _, n := range l.acked {
		if !present[n] {
			return fmt.Errorf("%s lacks the acknowledged write %s", l.keys[0], n)
		}
	}
	return nil
}

// writers record what is acknowledged, in slots of several partitions that move and one that stays.
type writers struct {
	t       *testing.T
	c       *cluster.Cluster
	ledgers []*ledger
	acks    []atomic.Int64
	failure atomic.Pointer[error]
	stop    func()
}

func startWriters(t *testing.T, c *cluster.Cluster) *writers {
	slots := []int{first, 300, 2000, last, last + 1}
	w, conn := &writers{t: t, c: c, acks: make([]atomic.Int64, len(slots))}, connect(t, c, redis.ClusterOptions{ClusterStateReloadInterval: time.Second})
	var running sync.WaitGroup
	var stopped atomic.Bool
	w.stop = func() {
		stopped.Store(true)
		running.Wait()
	}
	t.Cleanup(w.stop)
	for i, slot := range slots {
		tag := "{" + cluster.KeyIn(slot) + "}"
		l := &ledger{keys: []string{tag + "list", tag + "before", tag + "after"}}
		w.ledgers = append(w.ledgers, l)
		running.Go(func() {
			for n := 0; !stopped.Load(); n++ {
				if err := l.write(context.Background(), conn, n); err != nil {
					w.failure.CompareAndSwap(nil, &err)
					conn.ReloadState(context.Background())
				} else {
					w.acks[i].Add(1)
				}
			}
		})
	}
	w.progress()
	return w
}

// progress waits until every writer has had more writes acknowledged.
func (w *writers) progress() {
	w.t.Helper()
	for i := range w.acks {
		before := w.acks[i].Load()
		servers.Eventually(w.t, "a writer gets on", func() bool { return w.acks[i].Load() > before+5 })
	}
}

// verify stops the writers. Unless there were faults, none may have met an error.
func (w *writers) verify(faults bool) {
	w.t.Helper()
	w.progress()
	if w.stop(); !faults && w.failure.Load() != nil {
		w.t.Errorf("a client met an error: %v", *w.failure.Load())
	}
	conn := connect(w.t, w.c, redis.ClusterOptions{})
	for _, l := range w.ledgers {
		if err := l.check(w.t.Context(), conn, !faults); err != nil {
			w.t.Error(err)
		}
	}
}

// expectKeys waits until every node holds only its shard's keys, and the primaries have so many between them.
func expectKeys(t *testing.T, c *cluster.Cluster, want int) {
	t.Helper()
	var got string
	err := servers.Until("the keys are where they belong", func() bool {
		total, hidden := 0, 0
		for _, n := range c.Nodes {
			if field(n, "role") == "master" {
				total += int(n.Ask("DBSIZE").Int())
			}
			if field(n, "slot_moves_keys_hidden") != "0" {
				hidden++
			}
		}
		got = fmt.Sprintf("%d keys, and %d nodes with hidden ones", total, hidden)
		return total == want && hidden == 0
	})
	if err != nil {
		t.Fatalf("%v: %s, want %d", err, got, want)
	}
}

func (w *writers) keys() int { return 3 * len(w.ledgers) }
