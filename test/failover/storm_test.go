//go:build chaos && linux

package failover

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/test/servers"
)

var storms = flag.Int("storms", 2, "histories to record under faults, and check")

const wavesByStorm = 6

// A storm brings waves of faults on a group whose servers each have a network namespace.
type storm struct {
	*group
	network *network
	random  *rand.Rand
	history *history
}

func newStorm(t *testing.T, args ...string) *storm {
	n := newNetwork(t)
	// The small backlog makes a member that returns often need a full copy.
	g := start(t, plan{place: n.place, args: all(append(args, "--repl-backlog-size", "16kb")...)})
	t.Logf("seed %d", *seed)
	return &storm{group: g, network: n, random: rand.New(rand.NewPCG(*seed, 0))}
}

func (s *storm) note(what string, victims ...*servers.Process) {
	for _, p := range victims {
		what += " " + host(p)
	}
	s.t.Logf("%s (%v): %s", time.Now().Format("15:04:05.000"), time.Since(s.history.began).Round(time.Millisecond), what)
}

// rage records clients through one storm, and returns what they saw that must not be.
func (s *storm) rage(number int) (disorders, doubleGrants []string, inherited int) {
	s.history = s.record(fmt.Sprint(number, ":"))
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
func (s *storm) flows(on []*servers.Process) {
	h := s.history
	h.mu.Lock()
	next, acked := len(h.exchanges), 0
	h.mu.Unlock()
	s.await("writes are acknowledged", func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		for ; next < len(h.exchanges); next++ {
			if e := h.exchanges[next]; e.args[0] == "RPUSH" && e.succeeded() && slices.Contains(on, e.member) {
				acked++
			}
		}
		return acked >= 100
	})
}

// depose cuts the primary off from all but its clients until another serves, so that no storm lacks a failover.
func (s *storm) depose() {
	primary := s.whole()
	s.note("isolate", primary)
	old, rest := []*servers.Process{primary}, slices.Concat(s.others(primary), s.sentinels)
	s.network.cut(old, rest, silence)
	s.network.cut(rest, old, silence)
	s.flows(s.others(primary))
	s.network.heal()
}

// wave brings up to three faults that overlap, and then ends them all. The next may come before the group is whole.
func (s *storm) wave() {
	if s.random.IntN(3) > 0 {
		s.whole()
	}
	victims := s.shuffled(s.network.hosts)
	if at := slices.Index(victims, s.named()); s.random.IntN(3) > 0 && at >= 0 {
		victims[0], victims[at] = victims[at], victims[0]
	}
	remedies := []func(){s.network.heal}
	for _, victim := range victims[:1+s.random.IntN(3)] {
		remedies = append(remedies, s.strike(victim))
		// How long a fault lasts is part of it: some end before they are noticed, and some in mid-failover.
		time.Sleep(time.Duration(s.random.IntN(2000)) * time.Millisecond)
	}
	s.note("recover")
	for _, i := range s.random.Perm(len(remedies)) {
		remedies[i]()
	}
}

func (s *storm) shuffled(hosts []*servers.Process) []*servers.Process {
	hosts = slices.Clone(hosts)
	s.random.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	return hosts
}

func (s *storm) strike(victim *servers.Process) (remedy func()) {
	switch s.random.IntN(5) {
	case 0:
		s.note("kill", victim)
		victim.Kill()
		return func() { must(s.t, victim.Start()) }
	case 1:
		s.note("freeze", victim)
		s.freeze(victim)
		return func() { s.thaw(victim) }
	}
	// The victim may have company on its side, and one host may be on neither side and reach both.
	rest := slices.DeleteFunc(s.shuffled(s.network.hosts), func(p *servers.Process) bool { return p == victim })
	company := s.random.IntN(3)
	near, far := append([]*servers.Process{victim}, rest[:company]...), rest[company+s.random.IntN(2):]
	verdict := []string{silence, silence, refusal}[s.random.IntN(3)]
	directions := [][2][]*servers.Process{{near, far}, {far, near}}
	for _, way := range [][][2][]*servers.Process{directions, directions[:1], directions[1:]}[s.random.IntN(3)] {
		s.note(verdict+": from", way[0]...)
		s.note("  to", way[1]...)
		s.network.cut(way[0], way[1], verdict)
	}
	return func() {} // the wave heals the whole network
}

func TestStormsLeaveOneOrder(t *testing.T) {
	if !*inside {
		rerunInside(t)
		return
	}
	s, inherited := newStorm(t), 0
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
	if !*inside {
		rerunInside(t)
		return
	}
	disorders, doubleGrants, _ := newStorm(t, "--sync-replication", "no").rage(0)
	if len(disorders) == 0 || len(doubleGrants) == 0 {
		t.Fatalf("%d lists are not linearizable and %d locks were granted twice, want some of each", len(disorders), len(doubleGrants))
	}
	t.Logf("as expected, %s\nand %s", disorders[0], doubleGrants[0])
}
