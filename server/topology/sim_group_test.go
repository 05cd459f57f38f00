package topology

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const machines = 5

// layout is the shape of a shard.
type layout struct {
	durability Durability
	size       int
	machines   int
	ephemeral  bool
	promised   bool // no write may be lost, nor any read on a primary be stale
}

// A sim is a whole group, and the operator that looks after it.
type sim struct {
	*world
	group     Group
	voters    []*simVoter // those that the operator wants
	unwanted  []*simVoter // removed, or left from an earlier generation; they run on
	shards    []*simShard
	leaseWait time.Duration
	lastID    ID
	agreed    map[[2]uint64]*Shard // by shard and version
	onChange  func(*simShard)

	cluster       *simCluster   // nil unless its shards are clustered
	slowSaves     time.Duration // added to each of a voter's
	quiet         bool          // it has no clients
	onlyByClients bool          // no check looks inside the members' disks
}

func newSim(seed uint64) *sim {
	s := &sim{
		world: &world{
			random: rand.New(rand.NewPCG(seed, 0)), seen: map[string]int{},
			processes: map[ID]*process{}, links: map[[2]ID]*link{}, wire: seed%16 == 0,
		},
		group: Group{ID: 7, Generation: 1}, leaseWait: leaseWait, agreed: map[[2]uint64]*Shard{},
	}
	s.seeds = s.voterIDs
	return s
}

func (s *sim) install(voters int, layouts ...layout) {
	s.found(Record{Group: s.group}, voters)
	for i, l := range layouts {
		shard := &simShard{sim: s, id: ShardID(i), layout: l, ackers: map[Epoch]uint64{}}
		s.shards = append(s.shards, shard)
		for n := range l.size {
			shard.addMember(n % l.machines).start()
		}
		if !s.quiet {
			shard.clients()
		}
	}
	s.operate()
}

func (s *simShard) addMember(machine int) *simMember {
	s.lastID++
	m := &simMember{process: s.newProcess(s.lastID, machine), shard: s, priority: pick(s.world, []uint32{100, 100, 10})}
	s.members = append(s.members, m)
	return m
}

type simVoter struct {
	*process
	sim     *sim
	name    string
	group   Group
	state   []byte
	logic   *Voter
	gone    bool
	checked uint64
	events  []Event
}

func (s *sim) found(record Record, voters int) {
	s.group, s.voters = record.Group, nil
	for i := range voters {
		v := s.addVoter(fmt.Sprint("voter-", i), i)
		if i == 0 {
			v.state = Found(record, v.id, Address{Name: v.name})
		}
	}
	for _, v := range s.voters {
		v.start()
	}
}

func (s *sim) addVoter(name string, machine int) *simVoter {
	s.lastID++
	v := &simVoter{process: s.newProcess(s.lastID, machine), sim: s, name: name, group: s.group}
	s.voters = append(s.voters, v)
	return v
}

func (s *sim) voterIDs() (ids []ID) {
	for _, v := range s.voters {
		ids = append(ids, v.id)
	}
	return ids
}

func (v *simVoter) start() {
	if v.up || v.gone {
		return
	}
	v.boot(func() { v.do(v.logic.Tick(v.clock())) })
	config := VoterConfig{ID: v.id, Address: Address{Name: v.name}, Group: v.group, Random: v.random.Uint64()}
	var err error
	if v.logic, err = NewVoter(config, v.state, v.clock()); err != nil {
		v.fail(fault, "voter %d: %v", v.id, err)
	}
	v.receive = func(m Message) { v.do(v.logic.Step(v.clock(), m)) }
	v.refused = func(id ID) { v.do(v.logic.Refused(v.clock(), id)) }
}

func (v *simVoter) kill() {
	if v.up {
		v.up = false
		v.sim.hangUp(v.process)
	}
}

func (v *simVoter) do(a VoterActions) {
	if a.Err != nil {
		v.fail(fault, "voter %d: %v", v.id, a.Err)
	}
	if a.Save != nil {
		crashes := v.chance(v.weather.crashOnSave / 2)
		if !crashes || v.chance(0.5) {
			v.state = a.Save
		}
		if crashes {
			v.kill()
			v.after(v.between(0, 500*ms), v.start)
			return
		}
		v.freeze(v.between(ms/2, 3*ms) + v.sim.slowSaves)
	}
	if revision := v.logic.charts.revision; revision != v.checked {
		v.checked = revision
		v.sim.checkMap(v.logic.Record())
		for _, shard := range v.logic.Record().Shards {
			v.sim.agree(shard)
		}
	}
	v.events = append(v.events, a.Events...)
	v.post(a.Send)
}

// order gives an order that may be refused, since the operator looks again.
func (v *simVoter) order(give func() (VoterActions, error)) {
	v.later(0, func() {
		actions, _ := give()
		v.do(actions)
	})
}

func (v *simVoter) propose(e Entry) {
	v.order(func() (VoterActions, error) { return v.logic.Propose(v.clock(), e) })
}

func (v *simVoter) submit(e Entry) {
	v.order(func() (VoterActions, error) { return v.logic.Submit(v.clock(), e) })
}

// noteSlots counts how moves end.
func (s *sim) noteSlots(before, after *Shard) {
	switch move := before.Move; {
	case move == nil || after.inMove(move.ID):
	case before.unopened():
		s.note("move settled by a rebuild", *move)
	case before.Primary != after.Primary:
		s.note("move ended with an epoch", *move)
	case move.To == after.ID && after.Slots.Has(move.Slots[0].First):
		s.note("move committed", *move)
	case move.To == after.ID:
		s.note("move aborted", *move)
	}
}

// agree checks that a version of a shard is the same on every voter.
func (s *sim) agree(shard *Shard) {
	key := [2]uint64{uint64(shard.ID), uint64(shard.Version)}
	first := s.agreed[key]
	if first == nil {
		s.agreed[key] = shard
		if own := s.shards[shard.ID]; own.record == nil || shard.Version > own.record.Version {
			own.record = shard
			own.checkCopies()
			if s.onChange != nil {
				s.onChange(own)
			}
		}
		before := s.agreed[[2]uint64{key[0], key[1] - 1}]
		if before != nil {
			s.noteSlots(before, shard)
		} else if uint32(shard.Version) == 1 && shard.Cause == Rebuild {
			s.note("shard restored", shard.ID)
		}
		if before != nil && before.Epoch != shard.Epoch && before.base == shard.base {
			s.note([]string{"vacancy filled", "failover", "switchover", "forced", "reopened"}[shard.Cause], shard.Primary)
			if seat := before.Seat(shard.Primary); seat.Suspect && !before.unopened() {
				s.note("suspect promoted")
			}
		}
		if s.trace != nil {
			s.trace("%v record %d: version %x epoch %x primary %d in sync %v trusted %v of %v slots %v move %v", s.now,
				shard.ID, shard.Version, shard.Epoch, shard.Primary, shard.InSync(), shard.seats((*Seat).trusted), shard.Members(), shard.Slots, shard.Move)
		}
	} else if first.Epoch != shard.Epoch || first.Primary != shard.Primary || len(first.Seats) != len(shard.Seats) {
		s.fail(fault, "voters disagree: %+v and %+v", first, shard)
	}
}

// hangUp closes a process's connections; its peers dial again and are refused.
func (s *sim) hangUp(p *process) {
	for id := range s.lastID {
		if peer := s.processes[id+1]; peer.up {
			peer.transmit(p.id, func() {})
		}
	}
}

func (s *sim) leader() *simVoter {
	for _, v := range slices.Concat(s.voters, s.unwanted) {
		if v.up && v.group == s.group && v.now >= v.thawAt && v.logic.leads() {
			return v
		}
	}
	return nil
}

// votersWhole reports whether exactly the wanted voters have votes, and all know it.
func (s *sim) votersWhole() bool {
	return !slices.ContainsFunc(s.voters, func(v *simVoter) bool {
		record := v.logic.Record()
		return !v.up || len(record.Peers) != len(s.voters) ||
			slices.ContainsFunc(s.voters, func(other *simVoter) bool { return !record.votes(other.id) })
	})
}

func (s *sim) whole() bool {
	return s.votersWhole() && !slices.ContainsFunc(s.shards, func(shard *simShard) bool { return !shard.whole() })
}

// operate gives the orders that bring the record to what the operator wants. Any may be refused or lost.
func (s *sim) operate() {
	s.after(100*ms, s.operate)
	leader := s.leader()
	if leader == nil {
		return
	}
	v, record := leader, leader.logic.Record()
	for _, old := range s.unwanted {
		if record.peer(old.id) >= 0 && old.group == s.group {
			v.order(func() (VoterActions, error) { return v.logic.RemoveVoter(v.clock(), old.id) })
		}
	}
	for _, shard := range s.shards {
		recorded := record.Shard(shard.id)
		if recorded == nil && shard.record != nil && s.chance(0.7) {
			continue // its members may restore it first
		} else if recorded == nil {
			create := &Create{Settings: Settings{Durability: shard.durability, DownAfter: DefaultDownAfter, Clustered: s.cluster != nil}}
			for _, m := range shard.members {
				create.Founders = append(create.Founders, m.id)
			}
			v.propose(Entry{Shard: shard.id, Change: create})
			continue
		}
		for _, m := range shard.members {
			if m.retired && recorded.Seat(m.id) != nil {
				v.propose(Entry{shard.id, recorded.Version, &Retire{m.id}})
			}
			if m.priority == 0 && recorded.Primary == 0 && !recorded.abandoned() && s.chance(0.3) {
				v.order(func() (VoterActions, error) { return v.logic.Force(v.clock(), shard.id, m.id) })
			}
		}
	}
}
