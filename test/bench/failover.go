package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/load"
	"redkite.dev/redkite/test/servers"
)

// A fault is something that befalls a group under a writer.
type fault struct {
	name string
	// limit is the target for the longest gap, in milliseconds.
	limit float64
	// deposes is true if another member must lead afterwards.
	deposes bool
	// valueSize is large where the writes have to overflow the sockets' buffers.
	valueSize int
	inflict   func(*group) error
}

var faults = []fault{
	{name: "primary killed", limit: 1000, deposes: true, inflict: func(g *group) error { return g.primary.Signal(syscall.SIGKILL) }},
	{name: "primary frozen", limit: 2000, deposes: true, inflict: func(g *group) error { return g.primary.Signal(syscall.SIGSTOP) }},
	{name: "replica killed", limit: 200, inflict: func(g *group) error { return g.replicas[0].Signal(syscall.SIGKILL) }},
	{name: "replica frozen", limit: 1500, inflict: func(g *group) error { return g.replicas[0].Signal(syscall.SIGSTOP) }},
	{name: "planned switchover", limit: 100, deposes: true, inflict: (*group).switchOver},
	{name: "replicas stalled for 0.5 s, then the primary killed", limit: 1500, deposes: true, valueSize: 100 << 10, inflict: (*group).stallAndKill},
}

func (g *group) switchOver() error {
	if g.clustered {
		_, err := g.replicas[0].call("CLUSTER", "FAILOVER")
		return err
	}
	_, err := (&subject{Process: g.witness}).call("SENTINEL", "FAILOVER", "m")
	return err
}

func (g *group) stallAndKill() (err error) {
	for _, replica := range g.replicas {
		err = errors.Join(err, replica.Signal(syscall.SIGSTOP))
	}
	time.Sleep(500 * time.Millisecond)
	g.primary.Kill()
	for _, replica := range g.replicas {
		err = errors.Join(err, replica.Signal(syscall.SIGCONT))
	}
	return err
}

// failoverSuites compare Redkite with Redis alone, since each run has to form a group.
func (s settings) failoverSuites() []suite {
	sentinel, cluster := suite{name: "failover/sentinel"}, suite{name: "failover/cluster"}
	for _, f := range faults {
		sentinel.rows = append(sentinel.rows, f.row("Sentinel", func(g *group, like *subject) error { return g.formSentinel(like, 2, bothCores, bothCores) }))
		cluster.rows = append(cluster.rows, f.row("Cluster", (*group).formCluster))
	}
	set := "SET key:" + numbered("rand", s.size(100_000)) + " " + value
	waited := unpipelined(set + "; WAIT 1 0")
	waited.pipeline = 2 // a write and its WAIT share a round trip
	return []suite{sentinel, cluster, {name: "failover/throughput", rows: []row{
		safeWrites("SET, Safe with a replica, no pipeline; Redis with WAIT 1 0", times(2), unpipelined(set), waited),
		safeWrites("SET, Safe with a replica, pipeline 32; Redis asynchronous", times(1), pipelined(set), pipelined(set)),
	}}}
}

// inGroup measures on a group that lasts for one run.
func inGroup(form func(*group, *subject) error, measure func(*group) ([]sample, error)) func(*subject) ([]sample, error) {
	return func(like *subject) (_ []sample, err error) {
		if like.Program.Name == servers.Valkey.Name {
			return nil, errNoCounterpart
		}
		g := &group{}
		defer func() { err = errors.Join(err, g.close()) }()
		if err := form(g, like); err != nil {
			return nil, err
		}
		return measure(g)
	}
}

// safeWrites measures wall time for each SET, since what is compared is waiting.
func safeWrites(name string, want target, ours, theirs traffic) row {
	form := func(g *group, like *subject) error { return g.formSentinel(like, 1, serverCore, loadCore) }
	return row{figures: []figure{{name: name, unit: cpuUnit, target: want}}, measure: inGroup(form, func(g *group) ([]sample, error) {
		spec := g.primary.spec(theirs)
		if g.primary.isRedkite() {
			spec = g.primary.spec(ours)
		}
		r, err := load.Run(context.Background(), spec)
		rate := r.Rate() / float64(len(spec.Commands))
		return []sample{{1e9 / rate, rate}}, clean(r, err)
	})}
}

func (f fault) row(mode string, form func(*group, *subject) error) row {
	name := mode + ", " + f.name
	figures := []figure{{name: name + ": longest gap", unit: "ms", target: under(f.limit, "ms")}}
	if f.deposes {
		figures = append(figures, figure{name: name + ": acknowledged and lost", unit: "writes", target: under(1, "write")})
	}
	return row{figures: figures, maxRuns: heavyRuns, measure: inGroup(form, func(g *group) ([]sample, error) {
		w := follow(g, strings.Repeat("v", max(f.valueSize, len(value))))
		defer w.end()
		if err := w.awaitWrites(false); err != nil {
			return nil, err
		}
		if err := f.inflict(g); err != nil {
			return nil, err
		}
		if err := w.awaitWrites(f.deposes); err != nil {
			return nil, err
		}
		w.end()
		lost, err := w.lost()
		if lost > 0 && g.primary.isRedkite() { // which a median could hide
			err = fmt.Errorf("%d of %d acknowledged writes are lost", lost, len(w.acknowledged))
		}
		return []sample{{value: w.longestGap.Seconds() * 1000}, {value: float64(lost)}}, err
	})}
}

// A follower writes one key after another to whichever member the witness names, which it asks every 5 ms.
type follower struct {
	group   *group
	value   string
	stop    context.CancelFunc
	running sync.WaitGroup
	// named is the primary's port.
	named atomic.Int64
	conn  atomic.Pointer[client.Conn]
	// writes counts all that were acknowledged, and bySuccessor those that the first primary did not.
	writes, bySuccessor atomic.Int64

	acknowledged []string
	longestGap   time.Duration
}

func follow(g *group, value string) *follower {
	ctx, stop := context.WithCancel(context.Background())
	w := &follower{group: g, value: value, stop: stop}
	w.named.Store(int64(g.primary.Port))
	w.running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if ports := g.shardPorts(); len(ports) > 0 && w.named.Swap(int64(ports[0])) != int64(ports[0]) {
				w.hangUp()
			}
		}
	})
	w.running.Go(func() { w.write(ctx) })
	return w
}

func (w *follower) hangUp() {
	if conn := w.conn.Swap(nil); conn != nil {
		conn.Close()
	}
}

func (w *follower) end() {
	w.stop()
	w.running.Wait()
	w.hangUp()
}

func (w *follower) dial(port int64) (*client.Conn, error) {
	return client.Options{Addr: "127.0.0.1:" + strconv.FormatInt(port, 10), Timeout: servers.Patience}.Dial()
}

func (w *follower) write(ctx context.Context) {
	var port int64
	var last time.Time
	for n := 0; ctx.Err() == nil; n++ {
		time.Sleep(time.Millisecond)
		conn := w.conn.Load()
		if conn == nil || port != w.named.Load() {
			w.hangUp()
			port = w.named.Load()
			if conn, err := w.dial(port); err == nil {
				w.conn.Store(conn)
			}
			continue
		}
		key := firstSlotTag + strconv.Itoa(n)
		if _, err := conn.Call("SET", key, w.value); err != nil {
			w.hangUp()
			continue
		}
		if !last.IsZero() {
			w.longestGap = max(w.longestGap, time.Since(last))
		}
		w.acknowledged, last = append(w.acknowledged, key), time.Now()
		if w.writes.Add(1); port != int64(w.group.primary.Port) {
			w.bySuccessor.Add(1)
		}
	}
}

func (w *follower) awaitWrites(bySuccessor bool) error {
	count := &w.writes
	if bySuccessor {
		count = &w.bySuccessor
	}
	wanted := count.Load() + 100
	return servers.Until("writes are acknowledged", func() bool { return count.Load() >= wanted })
}

func (w *follower) lost() (int64, error) {
	conn, err := w.dial(w.named.Load())
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	found, err := conn.Call(slices.Concat([]string{"EXISTS"}, w.acknowledged)...)
	return int64(len(w.acknowledged)) - found.Int(), err
}
