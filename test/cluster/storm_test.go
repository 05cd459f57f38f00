//go:build chaos && linux

package cluster

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/test/servers"
	"redkite.dev/redkite/test/storm"
)

var (
	seed   = flag.Uint64("seed", 1, "decides the faults")
	storms = flag.Int("storms", 2, "histories to record under faults, and check")
)

const (
	shards       = 3
	lists        = 6
	wavesByStorm = 5
)

// A trial is a cluster under faults, with clients whose lists' slots keep moving.
type trial struct {
	*Cluster
	t       *testing.T
	faults  *storm.Faults
	holders []*Node
	spare   *Node // it has no slots, and keeps leaving and joining
	votes   atomic.Int64
	keys    [lists]string
	tokens  atomic.Int64
	moves   int

	mu        sync.Mutex
	exchanges []storm.Exchange
}

func newTrial(t *testing.T, args ...string) *trial {
	network, machines := storm.NewNetwork(t), strings.Fields("a b c b c a spare")
	place := func(p *servers.Process) {
		network.Place(p)
		// Voters are spread over machines, so the spare, which has its own, is always made one.
		p.Args = append(p.Args, "--machine-id", machines[len(network.Hosts)-1])
	}
	c := StartPlaced(t, servers.Redkite, place, shards, 1, append(args, "--cluster-node-timeout", "1000", "--repl-backlog-size", "16kb")...)
	return &trial{Cluster: c, t: t, holders: slices.Clone(c.Nodes), spare: c.Add(), faults: storm.NewFaults(network, *seed)}
}

func slotOf(list int) int { return list * keyspace.Slots / lists }

// everywhere keeps work going on each node until ctx ends, with a new connection whenever it returns.
// No client asks who leads, so a node that has lost a slot has clients for as long as it will serve them.
func everywhere(ctx context.Context, running *sync.WaitGroup, nodes []*Node, work func(*Node, *client.Conn)) {
	for _, n := range nodes {
		running.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				if conn, err := n.Dial(); err == nil {
					release := context.AfterFunc(ctx, func() { conn.Close() })
					work(n, conn)
					release()
					conn.Close()
				}
			}
		})
	}
}

// use sends commands on a list, slowly while they are refused.
func (s *trial) use(next func() []string) func(*Node, *client.Conn) {
	return func(n *Node, conn *client.Conn) {
		for {
			e := storm.Exchange{Member: n.Process, Args: next(), Called: time.Since(s.faults.Began)}
			var err error
			e.Reply, err = conn.Do(e.Args...)
			e.Answered, e.Returned = err == nil, time.Since(s.faults.Began)
			s.mu.Lock()
			s.exchanges = append(s.exchanges, e)
			s.mu.Unlock()
			if err != nil {
				return
			}
			if time.Sleep(rand.N(10 * time.Millisecond)); !e.Succeeded() {
				time.Sleep(rand.N(100 * time.Millisecond))
			}
		}
	}
}

// take has a node keep asking for some list's slot.
func take(_ *Node, conn *client.Conn) {
	for ; ; time.Sleep(rand.N(300 * time.Millisecond)) {
		slot := strconv.Itoa(slotOf(rand.IntN(lists)))
		if _, err := conn.Do("CLUSTER", "MIGRATION", "IMPORT", slot, slot); err != nil {
			return
		}
	}
}

// countMoves counts how often a list was served by another shard than before.
func (s *trial) countMoves(served []storm.Exchange) {
	servedBy := map[string]int{}
	for _, e := range served {
		shard := slices.IndexFunc(s.holders, func(n *Node) bool { return n.Process == e.Member }) % shards
		if before, known := servedBy[e.Args[1]]; known && before != shard {
			s.moves++
		}
		servedBy[e.Args[1]] = shard
	}
}

// flows waits until every list has had a write acknowledged from now on, by another node than one.
func (s *trial) flows(not *servers.Process) {
	s.mu.Lock()
	next, written := len(s.exchanges), map[string]bool{}
	s.mu.Unlock()
	s.await("every list takes writes", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		for ; next < len(s.exchanges); next++ {
			if e := s.exchanges[next]; e.Args[0] == "RPUSH" && e.Succeeded() && e.Member != not {
				written[e.Args[1]] = true
			}
		}
		return len(written) == lists
	})
}

// rage records clients through one storm, and returns what they saw that must not be.
func (s *trial) rage(number int) (disorders []string) {
	ctx, stop := context.WithCancel(context.Background())
	moving, stopMoving := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	defer stopMoving()
	s.exchanges, s.faults.Began = nil, time.Now()
	for i := range s.keys {
		key := fmt.Sprintf("{%s}%d", KeyIn(slotOf(i)), number)
		s.keys[i] = key
		everywhere(ctx, &running, s.holders, s.use(func() []string { return []string{"RPUSH", key, strconv.FormatInt(s.tokens.Add(1), 10)} }))
		everywhere(ctx, &running, s.holders, s.use(func() []string { return [][]string{{"LLEN", key}, {"LINDEX", key, "-1"}}[rand.IntN(2)] }))
	}
	s.flows(nil)
	deposed := s.Owner(0).Process // so that no storm lacks a failover
	s.faults.Isolate(deposed)
	s.flows(deposed)
	s.faults.Heal()

	everywhere(moving, &running, s.holders, take)
	everywhere(moving, &running, []*Node{s.spare}, s.churn)
	for range wavesByStorm {
		if s.faults.Random.IntN(3) > 0 {
			s.flows(nil)
		}
		var favourite *servers.Process
		if owner := s.Owner(slotOf(s.faults.Random.IntN(lists))); owner != nil {
			favourite = owner.Process
		}
		s.faults.Wave(favourite)
	}
	stopMoving()
	s.await("the cluster has settled", func() bool { return !s.rejoin() && s.Settled() })
	s.flows(nil)
	stop()
	running.Wait()

	for i, key := range s.keys {
		whole := storm.Exchange{Args: []string{"LRANGE", key, "0", "-1"}, Called: time.Since(s.faults.Began)}
		s.await("a list can be read", func() bool {
			if owner := s.Owner(slotOf(i)); owner != nil {
				whole.Reply = owner.Ask(whole.Args...)
			}
			return whole.Reply.Kind == client.Array
		})
		whole.Returned = time.Since(s.faults.Began)
		if disorder := storm.Disorder(s.t, s.exchanges, whole); disorder != "" {
			disorders = append(disorders, disorder)
		}
	}
	served := slices.DeleteFunc(s.exchanges, func(e storm.Exchange) bool { return !e.Succeeded() })
	s.countMoves(served)
	s.t.Logf("storm %d: %d operations served, and so far %d moves and %d voters replaced", number, len(served), s.moves, s.votes.Load())
	return disorders
}

// churn has the spare leave whenever it votes, and join again.
func (s *trial) churn(_ *Node, conn *client.Conn) {
	for ; ; time.Sleep(rand.N(time.Second)) {
		info, err := conn.Info("cluster")
		if err != nil {
			return
		}
		if !s.rejoin() && info["cluster_voter"] == "1" {
			if _, err := conn.Call("CLUSTER", "RESET"); err == nil {
				s.votes.Add(1)
			}
		}
	}
}

// rejoin has the spare meet some node if it is alone, and reports whether it was.
func (s *trial) rejoin() bool {
	alone := Fields(s.spare.Ask("CLUSTER", "INFO").Text)["cluster_known_nodes"] == "1" ||
		Fields(s.spare.Ask("INFO", "replication").Text)["group_role"] == "removed" // it was killed as it left
	if n := s.holders[rand.IntN(len(s.holders))]; alone {
		s.spare.Ask("CLUSTER", "MEET", n.Host(), strconv.Itoa(n.Port))
	}
	return alone
}

func TestStormsLeaveOneOrder(t *testing.T) {
	if storm.RerunInside(t) {
		return
	}
	s := newTrial(t)
	for number := range *storms {
		if disorders := s.rage(number); len(disorders) > 0 {
			t.Fatal(strings.Join(disorders, "\n"))
		}
	}
	if s.moves == 0 || s.votes.Load() == 0 {
		t.Error("no slot moved, or no voter was replaced")
	}
}

func TestStormsBreakAsynchronousReplication(t *testing.T) {
	if storm.RerunInside(t) {
		return
	}
	disorders := newTrial(t, "--sync-replication", "no").rage(0)
	if len(disorders) == 0 {
		t.Fatal("every list is linearizable, so the check may be blind")
	}
	t.Log("as expected, ", disorders[0])
}
