package moves

import (
	"flag"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

var rounds = flag.Int("moves.rounds", 0, "faults that strike at random moments of moves, after those that strike a stalled one")

// A fault strikes a primary, and returns its cure.
type fault func(t *testing.T, n *cluster.Node) (cure func() error)

func kill(_ *testing.T, n *cluster.Node) func() error {
	n.Kill()
	return n.Start
}

func freeze(t *testing.T, n *cluster.Node) func() error {
	if err := n.Freeze(); err != nil {
		t.Fatal(err)
	}
	return n.Thaw
}

func TestAMoveSurvivesTheLossOfEitherPrimary(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 1, "--cluster-node-timeout", "700")
	c.Add() // so that three of five voters are left while one is away and another slow
	c.Settle()
	keys, w := fill(t, c.Nodes[0], 20_000, 100), startWriters(t, c)
	sides := func() (from, to *cluster.Node) {
		if from, to = c.Owner(first), c.Owner(last+1); from == to {
			to = c.Owner(16000)
		}
		return from, to
	}
	strike := func(f fault, atSource bool, moment func(from, to *cluster.Node) (after func())) {
		from, to := sides()
		after := moment(from, to)
		victim, anchor := to, 16000
		if atSource {
			victim = from
		}
		if victim == c.Owner(last+1) {
			anchor = last + 1
		}
		cure := f(t, victim)
		after()
		servers.Eventually(t, "the shard has another primary", func() bool {
			survivor := map[bool]*cluster.Node{true: to, false: from}[atSource]
			for _, run := range survivor.Ask("CLUSTER", "SLOTS").Elems {
				if run.Elems[0].Int() <= int64(anchor) && int64(anchor) <= run.Elems[1].Int() {
					return run.Elems[2].Elems[2].Text != victim.ID
				}
			}
			return false
		})
		if err := cure(); err != nil {
			t.Fatal(err)
		}
		c.Settle()
		for _, n := range c.Nodes {
			awaitField(t, n, "slot_move_in_progress", "0")
		}
		c.Settle()
		w.progress()
		expectKeys(t, c, keys+w.keys())
	}
	for i, f := range []fault{kill, freeze, freeze, kill} {
		atSource := i%2 == 0
		strike(f, atSource, func(_, to *cluster.Node) func() {
			begin(t, to)
			// Some keys are in, and the rest wait.
			servers.Eventually(t, "the import is under way", func() bool { return field(to, "slot_move_bytes") != "0" })
			if resume := stall(t, to); atSource {
				return resume
			}
			t.Cleanup(func() { to.Ask("CLIENT", "UNPAUSE") })
			return func() {}
		})
		for _, n := range c.Nodes {
			n.Ask("CLIENT", "UNPAUSE")
		}
	}
	var took time.Duration
	for round := range *rounds {
		f, atSource, share := []fault{kill, freeze}[rand.IntN(2)], rand.IntN(2) == 0, rand.Float64()
		t.Log("round", strconv.Itoa(round), "at the source:", atSource, "after", share, "of", took)
		_, to := sides()
		began := time.Now()
		finish(t, to, begin(t, to))
		took = time.Since(began)
		c.Settle()
		strike(f, atSource, func(_, to *cluster.Node) func() {
			begin(t, to)
			<-time.After(time.Duration(share * float64(took)))
			return func() {}
		})
	}
	_, to := sides()
	finish(t, to, begin(t, to))
	w.verify(true)
	expectKeys(t, c, keys+w.keys())
}

func TestASourceThatRestartsAfterTheCommitStillDropsTheKeys(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 3, 0)
	from, to := c.Nodes[0], c.Nodes[1]
	keys := fill(t, from, 3000, 16)
	stall(t, from) // which holds back the deletions, and not the move
	finish(t, to, begin(t, to))
	awaitField(t, from, "slot_moves_keys_hidden", strconv.Itoa(keys))
	source := from.Connect(t)
	source.Expect(":0", "DBSIZE")
	if found := source.Must("KEYS", "*").Elems; len(found) > 0 || !source.Must("RANDOMKEY").Nil {
		t.Errorf("the source shows %d keys that have left", len(found))
	}
	to.Connect(t).Must("FLUSHALL")
	if err := kill(t, from)(); err != nil {
		t.Fatal(err)
	}
	c.Settle()
	finish(t, from, begin(t, from))
	expectKeys(t, c, 0)
}
