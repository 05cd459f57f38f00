package topology

import (
	"errors"
	"slices"
	"testing"
	"time"
)

const long = time.Hour

// healthy returns a whole shard that has taken writes, its primary and its replicas.
func healthy(s *sim, l layout) (*simShard, *simMember, []*simMember) {
	s.install(3, l)
	s.mustBecomeWhole()
	s.runUntil(300*ms, nil)
	shard := s.shards[0]
	primary := shard.primary()
	return shard, primary, slices.DeleteFunc(shard.current(), func(m *simMember) bool { return m == primary })
}

func safe(size int) layout { return layout{size: size, machines: size, promised: true} }

func scenario(t *testing.T) *sim {
	s := newSim(16)
	t.Cleanup(func() {
		if s.broken != nil {
			t.Error(s.broken)
		}
	})
	return s
}

func (s *sim) cutOff(id ID, rejects bool, spell time.Duration) {
	for other := range s.lastID {
		s.sever(id, other+1, rejects, spell)
		s.sever(other+1, id, rejects, spell)
	}
}

func (s *simShard) serves(limit time.Duration) bool {
	from := s.now
	return s.runUntil(limit, func() bool { return s.servedSince(from) })
}

func (s *simShard) mustServeFrom(t *testing.T, want *simMember) {
	t.Helper()
	if !s.serves(recovery) || s.primary() != want {
		t.Fatalf("member %d does not serve\n%s", want.id, s.describe())
	}
}

func (s *simShard) mustStayDown(t *testing.T, awaited ...ID) {
	t.Helper()
	if s.serves(3 * time.Second) {
		t.Fatalf("the shard serves\n%s", s.describe())
	}
	if got := s.leader().logic.Awaited(s.id); !slices.Equal(got, awaited) {
		t.Fatalf("it waits for %v, want %v", got, awaited)
	}
}

func (s *simShard) force(m *simMember) error {
	v := s.leader()
	actions, err := v.logic.Force(v.clock(), s.id, m.id)
	v.do(actions)
	return err
}

func (m *simMember) restart(priority uint32) {
	m.kill()
	m.priority = priority
	m.start()
	m.shard.mustBecomeWhole()
}

// deposeUnawares makes a running primary look dead, with the worst clocks, so that only its lease stops it.
func deposeUnawares(s *sim) {
	shard, primary, replicas := healthy(s, safe(2))
	primary.setRate(0.95)
	replicas[0].setRate(1.05)
	s.runUntil(s.between(200*ms, 300*ms), nil)
	s.cutOff(primary.id, true, long)
	if !shard.serves(recovery) {
		s.fail(outage, "no successor")
	}
}

func (p *process) setRate(rate float64) {
	now := p.clock()
	p.rate = rate
	p.origin += now - p.clock()
}

func TestASuccessorWaitsOutTheLease(t *testing.T) {
	for seed := range uint64(20) {
		s := newSim(seed)
		if deposeUnawares(s); s.broken != nil {
			t.Errorf("seed %d: %v", seed, s.broken)
		}
	}
}

func TestALeaseHandedBackIsNotUsed(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, safe(2))
	s.onChange = func(*simShard) { s.cutOff(primary.id, true, long) }
	s.orderSwitchover(shard, 0)
	s.runUntil(200*ms, nil)
	if primary.status.Role != Primary || shard.newest != replicas[0].status.Epoch {
		t.Fatalf("the successor should have served before the old primary heard of it\n%s", s.describe())
	}
}

func TestOrderOfSuccession(t *testing.T) {
	const version = 9
	type member struct {
		priority uint32
		suspect  bool
		position Position
	}
	tests := []struct {
		name    string
		members []member
		want    ID
	}{
		{"priority first", []member{{100, false, Position{1, 9}}, {10, false, Position{1, 5}}}, 2},
		{"then offset", []member{{100, false, Position{1, 5}}, {100, false, Position{1, 9}}}, 2},
		{"then id", []member{{100, false, Position{1, 5}}, {100, false, Position{1, 5}}}, 1},
		{"0 never", []member{{0, false, Position{1, 9}}, {100, false, Position{1, 5}}}, 2},
		{"no one but 0", []member{{0, false, Position{1, 9}}, {100, true, Position{1, 5}}}, 0},
		{"a suspect level with a trusted one", []member{{0, false, Position{1, 9}}, {100, true, Position{1, 9}}}, 2},
		{"among suspects the log comes before priority", []member{{1, true, Position{1, 5}}, {100, true, Position{1, 9}}}, 2},
		{"and epoch before offset", []member{{100, true, Position{1, 9}}, {100, true, Position{2, 5}}}, 2},
	}
	for _, test := range tests {
		s, reports := &Shard{Version: version, Epoch: 2}, roll{}
		for i, m := range test.members {
			s.add(Seat{ID: ID(i + 1), Profile: Profile{Priority: m.priority}, InSync: true, Suspect: m.suspect})
			reports = append(reports, &report{Version: version, Position: m.position})
		}
		var got ID
		if able, _ := eligible(s, reports); choose(able) != nil {
			got = choose(able).ID
		}
		if got != test.want {
			t.Errorf("%s: chose %d, want %d", test.name, got, test.want)
		}
		if reports[0].Version--; test.members[0].suspect {
			if able, awaited := eligible(s, reports); able != nil || !slices.Equal(awaited, []ID{1}) {
				t.Errorf("%s: went ahead on a report from before the vacancy", test.name)
			}
		}
	}
}

func TestHistories(t *testing.T) {
	h := History{{1, 0}, {2, 50}, {4, 90}}
	for end, want := range map[int64]Epoch{49: 1, 50: 2, 89: 2, 90: 4} {
		if got := h.position(end); got != (Position{want, end}) {
			t.Errorf("position at %d is %v, want epoch %d", end, got, want)
		}
	}
	for _, test := range []struct {
		other     History
		end, want int64
	}{
		{h, 120, 120},
		{History{{1, 0}, {2, 50}, {5, 100}}, 120, 90},
		{History{{1, 0}, {2, 50}, {5, 70}}, 120, 70},
		{History{{1, 0}, {3, 60}}, 40, 40},
		{History{{7, 200}}, 120, 0},
	} {
		if got := h.shared(test.end, test.other); got != test.want {
			t.Errorf("a log of %d shares %d with %v, want %d", test.end, got, test.other, test.want)
		}
	}
	for epoch := range Epoch(2 * maxHistory) {
		h = h.begin(epoch+5, 100)
	}
	if len(h) != maxHistory {
		t.Errorf("the history has %d epochs", len(h))
	}
}

func TestFailoverIsAnnounced(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, safe(3))
	replicas[0].restart(0)
	leader := s.leader()
	leader.events = nil
	primary.kill()
	shard.mustServeFrom(t, replicas[1])
	want := []Event{
		{SubjectivelyDown, 0, primary.id, s.group}, {ObjectivelyDown, 0, primary.id, s.group},
		{Promoted, 0, replicas[1].id, s.group}, {ObjectivelyUp, 0, primary.id, s.group},
	}
	if !slices.Equal(leader.events, want) || shard.record.Cause != Failure {
		t.Errorf("events %v with cause %d, want %v", leader.events, shard.record.Cause, want)
	}
}

func TestQuorum(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, safe(2))
	leader := s.leader()
	s.sever(leader.id, primary.id, true, long)
	s.runUntil(2*time.Second, nil)
	if !leader.logic.Down(primary.id) {
		t.Fatal("the leader does not doubt the primary")
	}
	shard.mustServeFrom(t, primary)
	leader.propose(Entry{0, shard.record.Version, &Configure{Settings{Quorum: 1, DownAfter: DefaultDownAfter}}})
	s.runUntil(time.Second, nil)
	shard.mustServeFrom(t, replicas[0])
}

func TestAReplicaOutOfSyncLeadsOnlyByOrder(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, safe(2))
	replicas[0].kill()
	shard.mustServeFrom(t, primary)
	primary.kill()
	replicas[0].start()
	shard.mustStayDown(t, primary.id)
	if shard.force(replicas[0]) == nil {
		t.Fatal("forced while the primary may still have its volume")
	}

	shard.promised, primary.volume = false, volume{}
	primary.start()
	shard.mustStayDown(t)
	if err := shard.force(replicas[0]); err != nil {
		t.Fatal(err)
	}
	shard.mustServeFrom(t, replicas[0])
	s.mustBecomeWhole()
}

func TestSuspectsWaitForEachOther(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, safe(2))
	primary.losePower()
	replicas[0].kill()
	shard.lose(primary.machine)
	primary.start()
	shard.mustStayDown(t, replicas[0].id)
	replicas[0].start()
	shard.mustServeFrom(t, replicas[0])
}

func TestACacheThatLostEveryCopyReturnsByItself(t *testing.T) {
	for _, durability := range []Durability{Safe, Async} {
		s := scenario(t)
		shard, primary, replicas := healthy(s, layout{durability: durability, size: 2, machines: 2, ephemeral: true})
		primary.kill()
		replicas[0].kill()
		primary.start()
		replicas[0].start()
		if !shard.serves(recovery) {
			t.Errorf("durability %d stays down\n%s", durability, s.describe())
		}
	}
}

func TestAnAsyncPrimaryStopsWhenCutOff(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, layout{durability: Async, size: 2, machines: 2})
	s.cutOff(primary.id, false, long)
	s.runUntil(1500*ms, nil)
	if primary.status.Writable || primary.status.ReadUntil != 0 {
		t.Errorf("it still serves: %+v", primary.status)
	}
	shard.mustServeFrom(t, replicas[0])
}

func TestLeavingAsyncKeepsWhatThePrimaryHad(t *testing.T) {
	s := scenario(t)
	shard, primary, replicas := healthy(s, layout{durability: Async, size: 2, machines: 2})
	replicas[0].restart(1)
	s.sever(primary.id, replicas[0].id, false, 700*ms)
	s.runUntil(500*ms, nil)
	s.leader().propose(Entry{0, shard.record.Version, &Configure{Settings{DownAfter: DefaultDownAfter}}})
	s.runUntil(150*ms, nil)
	shard.mustServeFrom(t, primary)
	shard.durability, shard.promised = Safe, true
	s.mustBecomeWhole()
	primary.losePower()
	shard.lose(primary.machine)
	shard.mustServeFrom(t, replicas[0])
}

func TestAMemberKeepsToItsGroup(t *testing.T) {
	s := scenario(t)
	shard, primary, _ := healthy(s, safe(2))
	voter := s.leader()
	for _, other := range []Group{{ID: 8, Generation: 5}, {ID: s.group.ID}} {
		hijack := *shard.record
		hijack.Version, hijack.Primary = hijack.Version+1, 0
		a := primary.logic.Step(primary.moment(), Message{other, 99, primary.id, &ping{1, &hijack}})
		if a.Save != nil || a.Status.Role != Primary || a.Send[0].Group != s.group {
			t.Fatalf("a ping from %v gave %+v", other, a)
		}
		answer := Message{other, primary.id, voter.id, a.Send[0].body}
		if events := voter.logic.Step(voter.clock(), answer).Events; !slices.Equal(events, []Event{{BoundToOther, 0, primary.id, other}}) {
			t.Errorf("the voter made %v of the answer", events)
		}
	}
}

func TestAReplacedProcessStandsDown(t *testing.T) {
	s := scenario(t)
	_, primary, _ := healthy(s, safe(2))
	thawed, at := primary.logic, primary.moment()
	primary.restart(100)
	a := thawed.Step(at, Message{s.group, s.leader().id, primary.id, &ping{3, primary.logic.Shard()}})
	if a.Status.Role != Removed || a.Status.Writable || a.Status.ReadUntil != 0 {
		t.Errorf("status %+v", a.Status)
	}
}

func TestRefusedOrders(t *testing.T) {
	s := scenario(t)
	shard, primary, _ := healthy(s, safe(2))
	leader, settings := s.leader(), shard.record.Settings
	follower := s.voters[(slices.Index(s.voters, leader)+1)%3]
	retire := Entry{0, shard.record.Version, &Retire{primary.id}}
	if _, err := follower.logic.Propose(follower.clock(), retire); !errors.Is(err, ErrNotLeader) {
		t.Errorf("a follower said %v", err)
	}
	for want, entry := range map[string]Entry{
		"the shard has changed":                               {0, shard.record.Version - 1, retire.Change},
		"63 is not a member":                                  {0, shard.record.Version, &Retire{0x63}},
		"the in-sync set is empty":                            {1, 0, &Create{Settings: settings}},
		"4 is a member of shard 0":                            {1, 0, &Create{settings, []ID{4}, nil}},
		"member ids must be distinct, in order and not 0":     {1, 0, &Create{settings, []ID{0}, nil}},
		"down-after is 0s, and must be from 500ms to 24h0m0s": {0, shard.record.Version, &Configure{}},
	} {
		if a, err := leader.logic.Propose(leader.clock(), entry); err == nil || err.Error() != want || a.Save != nil {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := leader.logic.Switchover(leader.clock(), 0, primary.id); err == nil {
		t.Error("a switchover to the primary was taken")
	}
}

func TestALeaderThatIsRemovedLeavesAGroupThatWorks(t *testing.T) {
	s := scenario(t)
	s.install(2, safe(1))
	s.mustBecomeWhole()
	leader := s.leader()
	other := s.voters[1-slices.Index(s.voters, leader)]
	s.voters, s.unwanted = []*simVoter{other}, []*simVoter{leader}
	for len(leader.logic.Record().Peers) == 2 && len(other.logic.Record().Peers) == 2 && s.now < time.Minute {
		s.runNext()
	}
	// It stops as soon as anyone knows that it is out, and what it has sent is lost.
	leader.kill()
	other.kill()
	other.start()
	if !s.runUntil(recovery, func() bool { return s.leader() == other && s.votersWhole() }) {
		t.Errorf("no leader\n%s", s.describe())
	}
}

func TestAMemberFindsARebuiltGroupThatDoesNotKnowIt(t *testing.T) {
	s := scenario(t)
	shard, primary, _ := healthy(s, safe(1))
	stale := s.leader().logic.Record()
	primary.kill() // so that no one remembers the newcomer
	shard.addMember(1).start()
	s.runUntil(500*ms, nil)
	for _, v := range s.voters[:2] {
		v.kill()
	}
	s.found(stale.Rebuilt(0), 3)
	s.runUntil(500*ms, nil)
	primary.start()
	s.mustBecomeWhole()
}

func TestARestoredVoterSaysSo(t *testing.T) {
	s := newSim(1)
	shard, _, replicas := healthy(s, safe(2))
	v := s.voters[(slices.Index(s.voters, s.leader())+1)%3]
	backup := v.state
	replicas[0].kill()
	shard.serves(recovery)
	v.kill()
	v.state = backup
	v.start()
	s.runUntil(time.Second, nil)
	if err := v.logic.Tick(v.clock()).Err; err == nil {
		t.Error("it runs on with a log that has lost entries")
	}
}

func TestVotersWithSlowDisksElectALeader(t *testing.T) {
	for seed := range uint64(5) {
		s := newSim(seed + 1)
		s.install(5, safe(1))
		s.mustBecomeWhole()
		s.slowSaves = 200 * ms
		s.leader().kill()
		version := s.shards[0].record.Version
		if !s.runUntil(10*time.Second, func() bool {
			if leader := s.leader(); leader != nil {
				leader.propose(Entry{0, version, &Configure{s.shards[0].record.Settings}})
			}
			return s.shards[0].record.Version > version
		}) {
			t.Errorf("seed %d: nothing was committed\n%s", seed, s.describe())
		}
	}
}
