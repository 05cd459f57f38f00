package topology

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// weatherClusterStorm is weatherStorm with slots on the move throughout.
func weatherClusterStorm(s *sim) {
	layouts := make([]layout, pick(s.world, []int{2, 2, 3, 4}))
	for i := range layouts {
		layouts[i] = layout{
			durability: pick(s.world, []Durability{Safe, Safe, Safe, Strict}), promised: true,
			size: pick(s.world, []int{1, 2, 2, 3}), machines: pick(s.world, []int{1, 2, 3, 3}),
		}
	}
	s.installCluster(pick(s.world, []int{1, 3, 3, 3, 5}), layouts...)
	s.reshard(s.now + 4500*ms)
	s.runUntil(500*ms, nil)
	s.storm(4 * time.Second)
	s.mustServeEverySlot()
	s.mustBecomeWhole()
	if !s.runUntil(recovery, s.mapsAgree) {
		s.fail(outage, "the members' maps differ from the record\n%s", s.describe())
	}
}

func TestClusterStorms(t *testing.T) {
	runStorms(t, *seeds/5, weatherClusterStorm,
		"move committed", "move aborted", "move ended with an epoch", "move settled by a rebuild", "shard restored",
		"failover", "switchover", "power loss", "emptied voter", "removed voter", "added voter")
}

// loseTheTarget cuts a move's target off from its replica, and then takes its power.
func loseTheTarget(s *sim) {
	s.installCluster(3, safe(1), safe(2))
	s.mustServeEverySlot()
	target := s.shards[1]
	primary := target.primary()
	s.leader().propose(Entry{0, s.shards[0].record.Version, &BeginMove{1, simSlots}})
	s.runUntil(time.Second, func() bool { return primary.status.Move != 0 })
	for _, m := range target.members {
		s.sever(primary.id, m.id, false, time.Second)
	}
	s.runUntil(200*ms, nil)
	primary.losePower()
	target.lose(primary.machine)
	s.mustServeEverySlot()
}

// deafenTheSource keeps a move's source from hearing that it was committed.
func deafenTheSource(s *sim) {
	s.installCluster(3, safe(1), safe(1))
	source := s.shards[0].primary()
	s.leader().propose(Entry{0, s.shards[0].record.Version, &BeginMove{1, simSlots}})
	s.runUntil(time.Second, func() bool { return source.status.Move != 0 })
	for _, id := range s.voterIDs() {
		s.sever(id, source.id, false, long)
	}
	s.runUntil(200*ms, nil)
	s.mustServeEverySlot()
}

func TestTheChecksOfSlotsCanFail(t *testing.T) {
	loseTheTarget(scenario(t))
	deafenTheSource(scenario(t))
	for name, test := range map[string]struct {
		careless simCluster
		run      func(*sim)
		want     string
	}{
		"writes are not held":        {simCluster{holdsNoWrites: true}, deafenTheSource, lostWrite},
		"reads are not held":         {simCluster{holdsNoReads: true}, deafenTheSource, staleRead},
		"the target vouches at once": {simCluster{vouchesAtOnce: true}, loseTheTarget, lostWrite},
	} {
		caught := false
		for seed := uint64(0); seed < 100 && !caught; seed++ {
			s := newSim(seed)
			s.cluster = new(test.careless)
			test.run(s)
			caught = s.broken != nil && s.broken.kind == test.want
		}
		if !caught {
			t.Errorf("no seed shows a %s when %s", test.want, name)
		}
	}
}

func TestSlotsAreSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (Slots, map[int]bool) {
		var ranges []SlotRange
		has := map[int]bool{}
		for range random.IntN(6) {
			first := []int{0, SlotCount - 24}[random.IntN(2)] + random.IntN(20)
			ranges = append(ranges, SlotRange{first, first + random.IntN(5)})
			for slot := range Slots(ranges).All() {
				has[slot] = true
			}
		}
		slots, err := NewSlots(ranges...)
		if err != nil || slots.Count() != len(has) {
			t.Fatalf("%v became %v, %v", ranges, slots, err)
		}
		return slots, has
	}
	for range 500 {
		a, inA := some()
		b, inB := some()
		union, both, rest := a.Union(b), a.Intersect(b), a.Minus(b)
		for slot := range (Slots{{0, 30}, {SlotCount - 30, SlotCount - 1}}).All() {
			if !union.valid() || !both.valid() || !rest.valid() || union.Has(slot) != (inA[slot] || inB[slot]) ||
				both.Has(slot) != (inA[slot] && inB[slot]) || rest.Has(slot) != (inA[slot] && !inB[slot]) {
				t.Fatalf("%v and %v give %v, %v and %v", a, b, union, both, rest)
			}
		}
	}
	for _, bad := range []SlotRange{{-1, 0}, {2, 1}, {0, SlotCount}} {
		if _, err := NewSlots(bad); err == nil {
			t.Errorf("%v was taken", bad)
		}
	}
}

// A ledger applies entries to a record, with no Raft.
type ledger struct {
	*testing.T
	Record
}

var clusterSettings = Settings{DownAfter: DefaultDownAfter, Clustered: true}

func newLedger(t *testing.T, slots ...Slots) *ledger {
	l := &ledger{t, Record{Group: Group{1, 1}}}
	for i, own := range slots {
		l.must(ShardID(i), &Create{clusterSettings, []ID{ID(i + 1)}, own})
		l.open(ShardID(i), nil)
	}
	return l
}

func (l *ledger) try(id ShardID, change Change) (err error) {
	e := Entry{Shard: id, Change: change}
	if s := l.Shard(id); s != nil {
		e.Version = s.Version
	}
	l.Record, err = l.apply(e)
	return err
}

func (l *ledger) must(id ShardID, change Change) {
	l.Helper()
	if err := l.try(id, change); err != nil {
		l.Fatal(err)
	}
}

func (l *ledger) open(id ShardID, recalls *Shard) {
	l.Helper()
	l.must(id, &register{Member: ID(id + 1), Run: 1, Recalls: recalls})
	l.must(id, &promote{ID(id + 1), Vacancy})
}

func (l *ledger) move(from, to ShardID, slots Slots) {
	l.must(from, &BeginMove{to, slots})
	l.must(from, &commitMove{l.Shard(from).Move.ID})
}

func (l *ledger) mustOwn(want ...string) {
	l.Helper()
	for i, s := range l.Shards {
		if s.Slots.String() != want[i] {
			l.Errorf("shard %d has %q, want %q", s.ID, s.Slots, want[i])
		}
	}
}

func TestRefusedChangesOfSlots(t *testing.T) {
	l := newLedger(t, Slots{{0, 9}}, Slots{{10, 19}}, nil, Slots{{20, 20}})
	l.must(0, &BeginMove{2, Slots{{0, 0}}})
	id := l.Shard(0).Move.ID
	for _, test := range []struct {
		shard  ShardID
		change Change
		want   string
	}{
		{1, &Assign{Slots{{20, 30}}}, "slot 20 belongs to shard 3"},
		{1, &Assign{}, "the slots must be ranges in order, and at least one"},
		{1, &Unassign{Slots{{19, 20}}}, "shard 1 does not have slot 20"},
		{0, &Unassign{Slots{{5, 5}}}, "a shard is in one move at a time, and shard 0 is in one"},
		{1, &BeginMove{2, Slots{{10, 10}}}, "a shard is in one move at a time, and shard 2 is in one"},
		{1, &BeginMove{1, Slots{{10, 10}}}, "there is no other shard 1"},
		{2, &commitMove{id}, "the move is over"},
		{0, &commitMove{id + 1}, "the move is over"},
		{1, &AbortMove{id}, "the move is over"},
		{1, &Delete{}, "shard 1 still has slots"},
		{2, &Delete{}, "a shard is in one move at a time, and shard 2 is in one"},
		{1, &Configure{Settings{DownAfter: DefaultDownAfter}}, "only a group of one shard enters or leaves cluster mode"},
		{4, &Create{Settings{DownAfter: DefaultDownAfter}, []ID{9}, nil}, "a group's shards are all clustered, or none is"},
		{4, &Create{clusterSettings, []ID{9}, Slots{{9, 9}}}, "slot 9 belongs to shard 0"},
	} {
		if err := l.try(test.shard, test.change); err == nil || err.Error() != test.want {
			t.Errorf("%T: got %v, want %s", test.change, err, test.want)
		}
	}
}

func TestAMoveEndsWithEitherPrimary(t *testing.T) {
	for side := range ShardID(2) {
		l := newLedger(t, AllSlots(), nil)
		l.must(0, &BeginMove{1, Slots{{0, 0}}})
		id := l.Shard(0).Move.ID
		l.open(side, nil)
		if err := l.try(0, &commitMove{id}); !errors.Is(err, errMoveOver) || l.Shard(1).Move != nil || l.Shard(1).Foreign().String() != "0" {
			t.Errorf("after shard %d restarted: %v, %+v", side, err, l.Shard(1))
		}
	}
}

func TestOneShardEntersAndLeavesClusterMode(t *testing.T) {
	l, plain := newLedger(t), Settings{DownAfter: DefaultDownAfter}
	l.must(0, &Create{plain, []ID{1}, nil})
	l.open(0, nil)
	epoch := l.Shard(0).Epoch
	l.must(0, &Configure{clusterSettings})
	l.mustOwn("0-16383")
	l.must(0, &Configure{plain})
	if l.mustOwn(""); l.Shard(0).Epoch != epoch || l.Shard(0).Primary != 1 {
		t.Errorf("its primary was disturbed: %+v", l.Shard(0))
	}
}

func TestMovingSlotsOneByOneLeavesFewDeeds(t *testing.T) {
	l := newLedger(t, AllSlots(), nil)
	for slot := range 1000 {
		l.move(0, 1, Slots{{slot, slot}})
	}
	if l.mustOwn("1000-16383", "0-999"); len(encode(&l.Record)) > 200 {
		t.Errorf("the record takes %d bytes", len(encode(&l.Record)))
	}
}

// Shard 0 never heard that its move was committed, and shard 2 never heard that the next one was.
func TestARebuildFollowsASlotThroughTwoMoves(t *testing.T) {
	l, slot := newLedger(t, Slots{{0, 9}}, nil, nil), Slots{{0, 0}}
	stale := l.Record
	l.must(0, &BeginMove{1, slot})
	first := l.Shard(0)
	l.must(0, &commitMove{first.Move.ID})
	l.must(1, &BeginMove{2, slot})
	third := l.Shard(2)
	l.must(1, &commitMove{third.Move.ID})
	second := l.Shard(1)

	l.Record = stale.Rebuilt(0)
	for _, s := range []*Shard{first, third} {
		l.must(s.ID, &register{Member: s.Primary, Run: 1, Recalls: s})
		if err := l.try(s.ID, &promote{s.Primary, Rebuild}); err == nil {
			t.Fatalf("shard %d opened before shard 1 had answered", s.ID)
		}
	}
	l.open(1, second)
	l.open(0, nil)
	l.open(2, nil)
	l.mustOwn("1-9", "", "0")
}

func TestADeletedShardsMembersStayRemoved(t *testing.T) {
	s := scenario(t)
	s.installCluster(3, safe(1), safe(2))
	old := s.shards[1]
	present, away := old.members[0], old.members[1]
	away.kill()
	s.runUntil(500*ms, nil)
	last := old.record
	next := &simShard{sim: s, id: 1, layout: safe(1), ackers: map[Epoch]uint64{}}
	next.addMember(0).start()
	s.shards[1] = next
	s.leader().propose(Entry{1, last.Version, &Delete{}})
	s.mustBecomeWhole()
	if next.record.Version <= last.Version || next.record.Epoch <= last.Epoch {
		t.Errorf("%+v came after %+v", next.record, last)
	}
	if present.status.Role != Removed {
		t.Errorf("the member that was present is %v", present.status.Role)
	}
	present.kill()
	for _, m := range old.members {
		m.start()
		if s.runUntil(time.Second, nil); m.status.Role != Removed || len(next.record.Seats) != 1 {
			t.Errorf("member %d came back as %v, to %+v", m.id, m.status.Role, next.record)
		}
	}
}

func TestMembersLearnWhoIsDownAndWhatEachAnnounces(t *testing.T) {
	s := scenario(t)
	s.installCluster(3, safe(1), safe(2))
	watcher, other, card := s.shards[0].members[0], s.shards[1].members[1], Card{Hostname: "b.example", Port: 7000}
	other.do(other.logic.Announce(other.moment(), card))
	for _, step := range []struct {
		what string
		do   func()
		done func(*Map) bool
	}{
		{"the card", func() {}, func(m *Map) bool { return m.Shard(1).Seat(other.id).Card == card }},
		{"the failure", other.kill, func(m *Map) bool { return slices.Equal(m.down, []ID{other.id}) && m.Down(other.id) }},
		{"the return", other.start, func(m *Map) bool { return len(m.down) == 0 }},
		{"the loss of the voters", func() { s.voters[0].kill(); s.voters[1].kill() }, func(m *Map) bool { return !m.Quorate }},
	} {
		if step.do(); !s.runUntil(recovery, func() bool { return step.done(watcher.logic.Map()) }) {
			t.Fatalf("it did not learn of %s", step.what)
		}
	}
}

func TestSilenceBeforeAPromotionIsNotHeldAgainstThePrimary(t *testing.T) {
	for seed := range uint64(10) {
		s := newSim(seed)
		shard, primary, replicas := healthy(s, safe(2))
		for _, id := range s.voterIDs() {
			s.sever(replicas[0].id, id, false, 1500*ms)
		}
		s.runUntil(1499*ms, nil)
		epoch := shard.record.Epoch
		primary.do(primary.logic.Step(primary.moment(), Message{s.group, s.leader().id, primary.id, &switchover{epoch, 0}}))
		s.onChange = func(*simShard) { replicas[0].freeze(300 * ms) } // as when saving the record is slow
		s.runUntil(50*ms, func() bool { return shard.record.Epoch != epoch })
		s.onChange = nil
		if s.runUntil(time.Second, nil); shard.record.Epoch != epoch+1 || s.broken != nil {
			t.Errorf("seed %d: %d promotions, %v", seed, shard.record.Epoch-epoch, s.broken)
		}
	}
}

// TestControlTraffic counts what the busiest member and the busiest voter send and receive, in a cluster
// at rest and then while one shard fails over.
func TestControlTraffic(t *testing.T) {
	type load struct{ member, voter, failover int }
	measure := func(members int) (l load) {
		s := scenario(t)
		s.wire, s.quiet = false, true
		s.installCluster(3, slices.Repeat([]layout{safe(2)}, members/2)...)
		busiest := func() (member, voter int) {
			for _, p := range s.processes {
				p.bytes = 0
			}
			s.runUntil(time.Second, nil)
			for id, p := range s.processes {
				if slices.Contains(s.voterIDs(), id) {
					voter = max(voter, p.bytes)
				} else {
					member = max(member, p.bytes)
				}
			}
			return member, voter
		}
		s.runUntil(500*ms, nil)
		s.metered = true
		l.member, l.voter = busiest()
		s.shards[1].primary().kill()
		l.failover, _ = busiest()
		t.Logf("%4d members: %+v bytes a second", members, l)
		return l
	}
	sizes := []int{6, 100}
	if *seeds > defaultSeeds {
		sizes = append(sizes, 1000)
	}
	few := measure(sizes[0])
	for _, members := range sizes[1:] {
		many := measure(members)
		if many.member > few.member*5/4 || many.failover > few.failover*5/4 || many.voter > few.voter*members/sizes[0]*5/4 {
			t.Errorf("%+v among %d members, and %+v among %d", few, sizes[0], many, members)
		}
	}
}

func TestTheRecordFollowsAVoterToAnotherAddress(t *testing.T) {
	s := scenario(t)
	s.installCluster(3, safe(1))
	for _, v := range s.voters {
		v.kill()
		v.name += "-moved"
		v.start()
		if !s.runUntil(recovery, func() bool {
			return slices.Contains(s.shards[0].members[0].logic.Map().Peers, Peer{ID: v.id, Address: Address{Name: v.name}})
		}) {
			t.Fatalf("%s is not known\n%s", v.name, s.describe())
		}
	}
}

func TestALearnerHearsThatItWasRemoved(t *testing.T) {
	s := scenario(t)
	healthy(s, safe(1))
	learner := s.addVoter("extra", 3)
	learner.start()
	for len(learner.logic.Record().Peers) < 4 && s.now < time.Minute {
		s.runNext()
	}
	s.cutOff(learner.id, false, 500*ms)
	s.voters, s.unwanted = s.voters[:3], s.voters[3:]
	if record := learner.logic.Record(); record.votes(learner.id) || !s.runUntil(recovery, func() bool {
		return slices.ContainsFunc(learner.events, func(e Event) bool { return e.Kind == Dismissed })
	}) {
		t.Errorf("with %+v it heard only %+v", record.Peers, learner.events)
	}
}
