package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

// reshardSuite grows a cluster from 3 shards to 4 under load. Each run has a cluster of its own.
func (s settings) reshardSuite() suite {
	small, large := shards{keys: s.size(4e6), size: 16}, shards{keys: s.size(60_000), size: 16 << 10}
	safe := small
	safe.args = []string{"--appendonly", "yes", "--appendfsync", "auto"}
	safeRow := safe.row("Reshard, 16-byte values, Safe", baseline, (*shards).migrate)
	huge := shards{keys: s.size(100_000), size: 16, members: s.size(5e6)}
	hugeRow := huge.row("Reshard with a set of 5M and a string of 500 MB", baseline, (*shards).migrate)
	safeRow.alone, hugeRow.alone = true, true
	return suite{name: "cluster/reshard", rows: []row{
		small.row("Reshard, 16-byte values", times(2), (*shards).migrate),
		small.row("Reshard, 16-byte values, against redis-cli's rebalance of Redis", times(10), func(c *shards) error {
			if c.program == servers.Redis.Name {
				return c.rebalance()
			}
			return c.migrate()
		}).without(servers.Valkey),
		small.row("Reshard, 16-byte values, all by redis-cli's rebalance", baseline, (*shards).rebalance).runs(1).without(servers.Redis).without(servers.Valkey),
		large.row("Reshard, 16 KB values", times(1), (*shards).migrate),
		safeRow, hugeRow,
	}}
}

func (r row) without(peer servers.Program) row {
	measure := r.measure
	r.measure = func(s *subject) ([]sample, error) {
		if s.Program.Name == peer.Name {
			return nil, errNoCounterpart
		}
		return measure(s)
	}
	return r
}

// shards is a cluster of three primaries that have keys, and one that has no slots.
type shards struct {
	keys int64
	size int
	args []string
	// members is the size of one more key, a set, and in hundreds of bytes of another, a string.
	members int64

	program string
	nodes   []*subject
	value   string
}

const oldShards = 3

func (c shards) row(name string, want target, grow func(*shards) error) row {
	figures := []figure{{name: name, unit: "ns/key", target: want}, {name: name + ": longest wait", unit: "ms", target: under(50, "ms")}}
	return row{figures: figures, maxRuns: heavyRuns, measure: func(s *subject) (_ []sample, err error) {
		c := c
		defer func() {
			for _, n := range c.nodes {
				err = errors.Join(err, n.close())
			}
		}()
		if err := c.form(s); err != nil {
			return nil, err
		}
		var took time.Duration
		wait, err := c.underLoad(func() (err error) {
			took, err = timed(func() error { return grow(&c) })
			return err
		})
		if err != nil {
			return nil, err
		}
		moved, err := c.nodes[oldShards].call("DBSIZE")
		if share := float64(moved.Int()) / float64(c.keys); err == nil && (share < 0.15 || share > 0.35) {
			err = fmt.Errorf("%d keys moved, of %d", moved.Int(), c.keys)
		}
		return []sample{{float64(took) / float64(moved.Int()), float64(moved.Int()) / took.Seconds()}, {value: wait.Seconds() * 1000}}, err
	}}
}

func shardKey(n int64) string { return fmt.Sprintf("key:%012d", n) }

func (c *shards) form(like *subject) error {
	noise := make([]byte, c.size) // which no compression shortens
	rand.Read(noise)
	c.program, c.value = like.Program.Name, string(noise)
	for i := range oldShards + 1 {
		n, err := like.settings.start(like.Program, bothCores, false, append([]string{"--cluster-enabled", "yes"}, c.args...)...)
		if err != nil {
			return err
		}
		if c.nodes = append(c.nodes, n); i < oldShards {
			first, last := cluster.EvenRange(i, oldShards)
			_, err = n.call("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(first), strconv.Itoa(last))
		}
		if err == nil && i > 0 {
			_, err = c.nodes[0].call("CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(n.Port))
		}
		if err != nil {
			return err
		}
	}
	var loaders errgroup.Group
	for i, n := range c.nodes {
		loaders.Go(func() error {
			return errors.Join(servers.Until("the cluster has formed", func() bool {
				info, _ := n.call("CLUSTER", "INFO")
				known, _ := n.call("CLUSTER", "NODES")
				return strings.Contains(info.Text, "cluster_state:ok") && strings.Count(known.Text, "master") == len(c.nodes)
			}), c.fill(i))
		})
	}
	if err := loaders.Wait(); err != nil || c.members == 0 {
		return err
	}
	tag := "{" + cluster.KeyIn(0) + "}"
	for at := int64(0); at < c.members; at += 10_000 {
		const grow = `for i = ARGV[1], ARGV[1] + 9999 do redis.call('SADD', KEYS[1], 'm' .. i) end
			redis.call('APPEND', KEYS[2], string.rep('v', 1000000))`
		if _, err := c.nodes[0].call("EVAL", grow, "2", tag+"set", tag+"string", strconv.FormatInt(at, 10)); err != nil {
			return err
		}
	}
	return nil
}

func (c *shards) fill(shard int) error {
	conn, err := c.nodes[shard].Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	first, last := cluster.EvenRange(shard, oldShards)
	for n := int64(0); n < c.keys && shard < oldShards; {
		sent := 0
		for ; n < c.keys && sent*(c.size+64) < 64<<10; n++ {
			key := shardKey(n)
			if slot := int(keyspace.Slot([]byte(key))); first <= slot && slot <= last {
				conn.Send("SET", key, c.value)
				sent++
			}
		}
		if err := conn.Flush(); err != nil {
			return err
		}
		for range sent {
			if reply, err := conn.Receive(); err != nil || reply.Err() != nil {
				return errors.Join(err, reply.Err())
			}
		}
	}
	return nil
}

// underLoad runs work while 8 cluster clients each read or write a random key every millisecond, and returns
// the longest that one waited. An error, or a key that is missing, fails the run.
func (c *shards) underLoad(work func() error) (longest time.Duration, err error) {
	conn := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{c.nodes[0].Addr}, MinIdleConns: 8, PoolSize: 8})
	defer conn.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	if err := conn.ForEachShard(ctx, func(ctx context.Context, n *redis.Client) error { return n.Ping(ctx).Err() }); err != nil {
		return 0, err
	}
	waits := make([]time.Duration, 8)
	var clients errgroup.Group
	for i := range waits {
		clients.Go(func() (err error) {
			for tick := time.Tick(time.Millisecond); err == nil && ctx.Err() == nil; <-tick {
				key, began := shardKey(mathrand.Int64N(c.keys)), time.Now()
				if i%2 == 0 {
					err = conn.Get(context.Background(), key).Err()
				} else {
					err = conn.Set(context.Background(), key, c.value, 0).Err()
				}
				waits[i] = max(waits[i], time.Since(began))
			}
			return err
		})
	}
	err = work()
	time.Sleep(500 * time.Millisecond) // the last source still has its keys to drop
	stop()
	err = errors.Join(err, clients.Wait())
	return slices.Max(waits), err
}

// migrate moves a quarter of each old shard's slots to the new one, by the server's own atomic migration.
func (c *shards) migrate() error {
	to := c.nodes[oldShards]
	id, err := to.call("CLUSTER", "MYID")
	for i := 0; i < oldShards && err == nil; i++ {
		from := c.nodes[i]
		start, end := cluster.EvenRange(i, oldShards)
		first, last := strconv.Itoa(start), strconv.Itoa(start+(end-start)/(oldShards+1))
		if c.program == servers.Valkey.Name {
			_, err = from.call("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", first, last, "NODE", id.Text)
		} else {
			_, err = to.call("CLUSTER", "MIGRATION", "IMPORT", first, last)
		}
		if err == nil {
			err = to.awaitSlots(first + "-" + last)
		}
	}
	return err
}

func (s *subject) awaitSlots(slots string) error {
	conn, err := s.Dial()
	if err != nil {
		return err
	}
	defer conn.Close()
	return servers.Until("the slots "+slots+" have moved", func() bool {
		nodes, _ := conn.Call("CLUSTER", "NODES")
		_, own, _ := strings.Cut(nodes.Text, "myself")
		own, _, _ = strings.Cut(own, "\n")
		return slices.Contains(strings.Fields(own), slots)
	})
}

func (c *shards) rebalance() error {
	tool, err := servers.Tool("redis", "redis-cli")
	if err != nil {
		return err
	}
	if out, err := exec.Command(tool, "--cluster", "rebalance", c.nodes[0].Addr, "--cluster-use-empty-masters").CombinedOutput(); err != nil {
		return fmt.Errorf("redis-cli: %w: %s", err, out[max(0, len(out)-300):])
	}
	return nil
}
