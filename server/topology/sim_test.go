package topology

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

const defaultSeeds = 300

var (
	seeds   = flag.Uint64("seeds", defaultSeeds, "how many seeds to simulate")
	oneSeed = flag.Uint64("seed", 0, "simulate only this seed, and trace it")
)

// weatherStorm installs a random group, throws faults at it, and sees that it recovers.
func weatherStorm(s *sim, adjust func(*layout)) {
	layouts := make([]layout, pick(s.world, []int{1, 1, 1, 1, 1, 2}))
	for i := range layouts {
		l := &layouts[i]
		l.durability = pick(s.world, []Durability{Safe, Safe, Safe, Safe, Safe, Strict, Strict, Async})
		l.size, l.machines = pick(s.world, []int{1, 2, 2, 2, 3, 3, 3}), pick(s.world, []int{1, 2, 3, 3})
		l.ephemeral, l.promised = l.durability != Strict && s.chance(0.1), l.durability != Async
		if adjust != nil {
			adjust(l)
		}
	}
	s.install(pick(s.world, []int{1, 3, 3, 3, 3, 3, 3, 5}), layouts...)
	if s.chance(0.9) {
		s.mustBecomeWhole()
	}
	if shard := s.shards[0]; shard.writes > 0 && s.chance(0.3) {
		storm{s, s.now + 2500*ms}.terminate(shard)
		s.runUntil(2500*ms, nil)
		s.mustBecomeWhole()
	}
	s.storm(4 * time.Second)
	calm := s.now
	if !s.runUntil(recovery, func() bool {
		return !slices.ContainsFunc(s.shards, func(shard *simShard) bool { return !shard.servedSince(calm) })
	}) {
		s.fail(outage, "not serving %v after the faults ended\n%s", recovery, s.describe())
	}
	s.mustBecomeWhole()
}

// recovery is the longest outage of any single fault, and so the most allowed after the last of many.
const recovery = 2 * time.Second

func (s *simShard) servedSince(t time.Duration) bool { return s.wroteAsOf > t && s.readAsOf > t }

func (s *sim) mustBecomeWhole() {
	if !s.runUntil(5*time.Second, s.whole) {
		s.fail(outage, "the group is not whole\n%s", s.describe())
		return
	}
	for _, shard := range s.shards {
		for _, m := range shard.current() {
			shard.mustHoldAll(m)
		}
	}
}

func (s *sim) describe() string {
	var b strings.Builder
	for _, v := range s.voters {
		fmt.Fprintf(&b, "voter %d: up %v, leader %d, %v\n", v.id, v.up, v.logic.Leader(), v.logic.Record().Peers)
	}
	for _, shard := range s.shards {
		for _, m := range shard.current() {
			fmt.Fprintf(&b, "member %d of %+v: up %v, %+v %+v\n", m.id, shard.layout, m.up, m.status, m.moment().Log)
		}
	}
	return b.String()
}

func TestStorms(t *testing.T) {
	runStorms(t, *seeds, func(s *sim) { weatherStorm(s, nil) },
		"failover", "switchover", "suspect promoted", "cut", "crash in a save", "clean stop", "power loss", "blackout",
		"lost volume", "restored volume", "retire", "emptied voter", "removed voter", "rebuild")
}

func runStorms(t *testing.T, last uint64, storm func(*sim), mustReach ...string) {
	first := uint64(1)
	if *oneSeed != 0 {
		first, last = *oneSeed, *oneSeed
	}
	seen, failures := map[string]int{}, 0
	for seed := first; seed <= last && failures < 20; seed++ {
		s := newSim(seed)
		if s.seen = seen; *oneSeed != 0 {
			s.trace = t.Logf
		}
		if storm(s); s.broken != nil {
			failures++
			t.Errorf("-seed %d: %v", seed, s.broken)
		}
	}
	if *oneSeed != 0 {
		return
	}
	for _, what := range slices.Sorted(maps.Keys(seen)) {
		t.Logf("%7d %s", seen[what], what)
	}
	for _, what := range mustReach {
		if seen[what] == 0 {
			t.Errorf("no seed reached %q", what)
		}
	}
}

func TestASeedDecidesEverything(t *testing.T) {
	for seed := range uint64(4) {
		a, b := newSim(seed), newSim(seed)
		weatherStorm(a, nil)
		weatherStorm(b, nil)
		if a.events != b.events || a.random.Uint64() != b.random.Uint64() {
			t.Errorf("seed %d ran %d events, then %d", seed, a.events, b.events)
		}
	}
}

func TestTheChecksCanFail(t *testing.T) {
	tests := []struct {
		name, want string
		run        func(*sim)
	}{
		{"Async", lostWrite, func(s *sim) {
			s.onlyByClients = true
			weatherStorm(s, func(l *layout) { l.durability, l.promised = Async, true })
		}},
		{"Async, before any fault", exposedWrite, func(s *sim) {
			weatherStorm(s, func(l *layout) { l.durability, l.promised = Async, true })
		}},
		{"a short wait", staleRead, func(s *sim) {
			s.leaseWait = lease / 2
			deposeUnawares(s)
		}},
		{"a wait that allows for no drift", staleRead, func(s *sim) {
			s.leaseWait = lease
			deposeUnawares(s)
		}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			for seed := range uint64(100) {
				s := newSim(seed)
				if test.run(s); s.broken != nil && s.broken.kind == test.want {
					t.Logf("seed %d: %v", seed, s.broken)
					return
				}
			}
			t.Errorf("no seed shows %s", test.want)
		})
	}
}

// TestOutages times single faults in a healthy shard, as the longest gap between acknowledged writes.
func TestOutages(t *testing.T) {
	tests := []struct {
		name   string
		target time.Duration
		fault  func(s *sim, primary, replica *simMember)
	}{
		{"primary killed", time.Second, func(_ *sim, p, _ *simMember) { p.kill() }},
		{"primary and Raft leader killed", time.Second, func(s *sim, p, _ *simMember) { s.leader().kill(); p.kill() }},
		{"primary frozen", 2 * time.Second, func(_ *sim, p, _ *simMember) { p.freeze(long) }},
		{"primary and Raft leader frozen", 2 * time.Second, func(s *sim, p, _ *simMember) { s.leader().freeze(long); p.freeze(long) }},
		{"primary cut off", 2 * time.Second, func(s *sim, p, _ *simMember) { s.cutOff(p.id, false, long) }},
		{"primary's disk hung", 2 * time.Second, func(s *sim, p, _ *simMember) { p.hungTill = s.now + long }},
		{"replica killed", 200 * ms, func(_ *sim, _, r *simMember) { r.kill() }},
		{"replica frozen", 1500 * ms, func(_ *sim, _, r *simMember) { r.freeze(long) }},
		{"replica's disk hung", 1500 * ms, func(s *sim, _, r *simMember) { r.hungTill = s.now + long }},
		{"switchover", 100 * ms, func(s *sim, p, r *simMember) { s.orderSwitchover(p.shard, r.id) }},
		{"primary stopped", 100 * ms, func(_ *sim, p, _ *simMember) { p.terminate(func() {}) }},
		{"replica stopped", 100 * ms, func(_ *sim, _, r *simMember) { r.terminate(func() {}) }},
		{"every voter killed", 50 * ms, func(s *sim, _, _ *simMember) {
			for _, v := range s.voters {
				v.kill()
			}
		}},
	}
	for _, test := range tests {
		var worst time.Duration
		for seed := range max(*seeds/100, 2) {
			s := newSim(seed + 1)
			s.install(3, layout{durability: Durability(seed % 2), size: 2 + int(seed/2+seed)%2, machines: 3, promised: true})
			s.mustBecomeWhole()
			s.runUntil(s.between(0, 300*ms), nil)
			s.runUntil(time.Second, func() bool { return s.leader() != nil })
			shard := s.shards[0]
			primary := shard.primary()
			shard.hurry = true
			s.runUntil(80*ms, nil)
			test.fault(s, primary, shard.members[(slices.Index(shard.members, primary)+1)%shard.size])
			s.runUntil(test.target+300*ms, func() bool {
				worst = max(worst, s.now-shard.wroteAsOf)
				return false
			})
			if s.broken != nil {
				t.Errorf("%s, seed %d: %v", test.name, seed, s.broken)
			}
		}
		if t.Logf("%s: %v", test.name, worst.Round(ms)); worst >= test.target {
			t.Errorf("%s: writes stopped for %v, and the target is %v", test.name, worst, test.target)
		}
	}
}
