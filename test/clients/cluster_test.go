//go:build clients

package clients

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/rueidis"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

// A ledger is what one cluster client has reported.
type ledger struct {
	mu                  sync.Mutex
	acked, failed, lost []string
}

func (l *ledger) note(outcome, detail string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch outcome {
	case "acked":
		l.acked = append(l.acked, detail)
	case "failed":
		l.failed = append(l.failed, detail)
	default:
		l.lost = append(l.lost, outcome+" "+detail)
	}
}

func (l *ledger) read() (acked, failed, lost []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.acked, l.failed, l.lost
}

// writers are the clients of one cluster, with their defaults. Each goes round the tags, and reads each key back.
type writers struct {
	t       *testing.T
	ctx     context.Context
	tags    []string
	env     []string
	ledgers map[string]*ledger
	running sync.WaitGroup
}

func (w *writers) startGo(name string, set func(key string) error, get func(key string) (string, error)) {
	l := new(ledger)
	w.ledgers[name] = l
	w.running.Go(func() {
		for i := 0; w.ctx.Err() == nil; i++ {
			key := fmt.Sprintf("{%s}%s:%d", w.tags[i%len(w.tags)], name, i)
			value, err := "", set(key)
			if err == nil {
				l.note("acked", key)
				value, err = get(key)
			}
			if err != nil && !errors.Is(err, redis.Nil) && !rueidis.IsRedisNil(err) {
				l.note("failed", key+" "+err.Error())
			} else if value != key {
				l.note("lost", key)
			}
			time.Sleep(5 * time.Millisecond) // the servers need the cores
		}
	})
}

func (w *writers) tool(name string) *tool {
	dir, err := servers.Tool(name, "")
	if err != nil {
		w.t.Fatal(err)
	}
	prefix := filepath.Dir(dir)
	return &tool{t: w.t, prefix: prefix, env: slices.Concat(environment(w.t, prefix), w.env, []string{"TAGS=" + strings.Join(w.tags, " ")})}
}

func (w *writers) startProgram(name, toolName, program string, args ...string) {
	l, cmd := new(ledger), w.tool(toolName).command(w.ctx, program, args...)
	cmd.Stderr = os.Stderr
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		w.t.Fatal(err)
	}
	w.ledgers[name] = l
	w.running.Go(func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			outcome, detail, _ := strings.Cut(lines.Text(), " ")
			l.note(outcome, detail)
		}
		if err := cmd.Wait(); w.ctx.Err() == nil {
			w.t.Errorf("%s ended: %v", name, err)
		}
	})
}

// flow waits until every client has had a write of every tag acknowledged from now on.
func (w *writers) flow(after string) {
	w.t.Helper()
	from := map[string]int{}
	for name, l := range w.ledgers {
		acked, _, _ := l.read()
		from[name] = len(acked) + 1 // one may have been under way
	}
	for name, l := range w.ledgers {
		if err := servers.Until(name+" writes to every shard after "+after, func() bool {
			acked, _, _ := l.read()
			recent := strings.Join(acked[min(from[name], len(acked)):], "")
			return !slices.ContainsFunc(w.tags, func(tag string) bool { return !strings.Contains(recent, "{"+tag+"}") })
		}); err != nil {
			_, failed, _ := l.read()
			w.t.Fatal(err, failed[max(0, len(failed)-5):])
		}
	}
}

func TestClusterClientsThroughAReshardAFailoverAndARoll(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 3, 1)
	ctx, stop := context.WithCancel(context.Background())
	w := &writers{t: t, ctx: ctx, ledgers: map[string]*ledger{}}
	defer w.running.Wait()
	defer stop()
	for slot := 0; slot < keyspace.Slots; slot += 2000 {
		w.tags = append(w.tags, cluster.KeyIn(slot))
	}

	goRedis := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs()[:1]})
	t.Cleanup(func() { goRedis.Close() })
	w.startGo("go-redis", func(key string) error { return goRedis.Set(ctx, key, key, 0).Err() },
		func(key string) (string, error) { return goRedis.Get(ctx, key).Result() })
	rue, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: c.Addrs()[:1]})
	if err != nil || rue.Mode() != rueidis.ClientModeCluster {
		t.Fatal("rueidis found no cluster: ", err)
	}
	t.Cleanup(rue.Close)
	w.startGo("rueidis", func(key string) error { return rue.Do(ctx, rue.B().Set().Key(key).Value(key).Build()).Error() },
		func(key string) (string, error) {
			return rue.DoCache(ctx, rue.B().Get().Key(key).Cache(), time.Minute).ToString()
		})
	w.env = []string{"PORT=" + strconv.Itoa(c.Nodes[0].Port)}
	w.startProgram("ioredis", "bullmq", "node", "cluster.cjs")
	w.startProgram("redis-py", "celery", "python", "cluster.py")
	w.flow("the start")

	c.Move(0, 2999, c.Nodes[2])
	w.flow("a move")
	c.Move(6000, 6000, c.Nodes[0])
	w.flow("a second move")
	for name, l := range w.ledgers {
		if _, failed, _ := l.read(); len(failed) > 0 {
			t.Errorf("%s saw errors in a reshard: %q", name, failed)
		}
	}

	victim := c.Owner(0)
	victim.Kill()
	w.flow("a failover")
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	for _, n := range c.Nodes {
		c.Settle()
		if err := n.Restart(); err != nil {
			t.Fatal(err)
		}
		w.flow("a restart")
	}
	c.Settle()
	stop()
	w.running.Wait()

	kept := map[string]bool{}
	for _, tag := range w.tags {
		for _, key := range c.Owner(int(keyspace.Slot([]byte(tag)))).Connect(t).Must("KEYS", "{"+tag+"}*").Strings() {
			kept[key] = true
		}
	}
	w.audit(func(key string) bool { return kept[key] })
}

// audit wants every key that was acknowledged to have been kept.
func (w *writers) audit(kept func(key string) bool) {
	for name, l := range w.ledgers {
		acked, failed, lost := l.read()
		w.t.Logf("%s: %d writes acknowledged, %d commands failed", name, len(acked), len(failed))
		if lost = append(lost, slices.DeleteFunc(acked, kept)...); len(lost) > 0 {
			w.t.Errorf("%s lost %q", name, lost)
		}
	}
}
