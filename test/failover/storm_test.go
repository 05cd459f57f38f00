//go:build chaos && linux

package failover

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
	"redkite.dev/redkite/test/storm"
)

var storms = flag.Int("storms", 2, "histories to record under faults, and check")

const wavesByStorm = 6

// A trial brings waves of faults on a group whose servers each have a network namespace.
type trial struct {
	*group
	faults  *storm.Faults
	history *history
}

func newTrial(t *testing.T, args ...string) *trial {
	n := storm.NewNetwork(t)
	// The small backlog makes a member that returns often need a full copy.
	g := start(t, plan{place: n.Place, args: all(append(args, "--repl-backlog-size", "16kb")...)})
	return &trial{group: g, faults: storm.NewFaults(n, *seed)}
}

// rage records clients through one storm, and returns what they saw that must not be.
func (s *trial) rage(number int) (disorders, doubleGrants []string, inherited int) {
	s.history = s.record(fmt.Sprint(number, ":"))
	s.faults.Began = s.history.began
	s.flows(s.members)
	s.depose()
	for range wavesByStorm {
		s.wave()
	}
	s.whole()
	s.flows(s.members) // any of them, since a link that is slow to recover may cause one more failover
	s.history.end()
	doubleGrants, inherited = s.history.doubleGrants()
	s.t.Logf("storm %d: %d operations, %d locks held across a failover", number, len(s.history.exchanges), inherited)
	return s.history.disorders(), doubleGrants, inherited
}

// flows waits until some members have acknowledged a number of writes from now on.
func (s *trial) flows(on []*servers.Process) {
	h := s.history
	h.mu.Lock()
	next, acked := len(h.exchanges), 0
	h.mu.Unlock()
	s.await("writes are acknowledged", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		for ; next < len(h.exchanges); next++ {
			if e := h.exchanges[next]; e.Args[0] == "RPUSH" && e.Succeeded() && slices.Contains(on, e.Member) {
				acked++
			}
		}
		return acked >= 100
	})
}

// depose cuts the primary off from all but its clients until another serves, so that no storm lacks a failover.
func (s *trial) depose() {
	primary := s.whole()
	s.faults.Isolate(primary)
	s.flows(s.others(primary))
	s.faults.Heal()
}

// wave brings up to three faults that overlap, and then ends them all. The next may come before the group is whole.
func (s *trial) wave() {
	if s.faults.Random.IntN(3) > 0 {
		s.whole()
	}
	s.faults.Wave(s.named())
}

func TestStormsLeaveOneOrder(t *testing.T) {
	if storm.RerunInside(t) {
		return
	}
	s, inherited := newTrial(t), 0
	for number := range *storms {
		disorders, doubleGrants, locks := s.rage(number)
		if found := slices.Concat(disorders, doubleGrants); len(found) > 0 {
			t.Fatal(strings.Join(found, "\n"))
		}
		inherited += locks
	}
	if inherited == 0 {
		t.Error("no lock was held across a failover")
	}
}

func TestStormsBreakAsynchronousReplication(t *testing.T) {
	if storm.RerunInside(t) {
		return
	}
	disorders, doubleGrants, _ := newTrial(t, "--sync-replication", "no").rage(0)
	if len(disorders) == 0 || len(doubleGrants) == 0 {
		t.Fatalf("%d lists are not linearizable and %d locks were granted twice, want some of each", len(disorders), len(doubleGrants))
	}
	t.Logf("as expected, %s\nand %s", disorders[0], doubleGrants[0])
}
