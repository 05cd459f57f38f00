package topology

import (
	"slices"
	"time"
)

// Keys from `keys` up are hash slots, which pass from shard to shard. Those below belong to each shard.
const lastSlot = keys + 5

var simSlots = Slots{{keys, lastSlot}}

// A value is one write to a slot, and the one that it replaced.
type value struct {
	count    int
	replaced *value
}

func (v *value) age() int {
	if v == nil {
		return 0
	}
	return v.count
}

func (v *value) follows(other *value) bool {
	for v.age() > other.age() {
		v = v.replaced
	}
	return v == other
}

func valueOf(log []write, slot int) *value {
	if at := lastWrite(log, slot); at > 0 {
		return log[at-1].value
	}
	return nil
}

// simCluster is what the clients of a clustered sim have seen, and the corners that its runtimes cut.
type simCluster struct {
	shown    [lastSlot + 1]*value
	servedAt [lastSlot + 1]time.Duration

	holdsNoWrites, holdsNoReads, vouchesAtOnce bool
}

// transfer is a primary's data plane for one move.
type transfer struct {
	id       MoveID
	holding  bool
	imported int // the end of the import in the target's log
}

func (m *simMember) owns(slot int, despiteHold bool) bool {
	s := m.logic.Shard()
	held := m.transfer.holding && s.inMove(m.transfer.id) && s.Move.Slots.Has(slot)
	return m.status.Role == Primary && s.Slots.Has(slot) && (!held || despiteHold)
}

func (m *simMember) writeSlot(slot int) {
	if !m.status.Writable || !m.owns(slot, m.shard.cluster.holdsNoWrites) {
		return
	}
	old := valueOf(m.log, slot)
	next := &value{old.age() + 1, old}
	m.appendSlot(slot, next)
	m.held = append(m.held, reply{offset: len(m.log), asked: m.now, wrote: true, slot: slot, value: next})
	m.do(m.logic.Tick(m.moment()))
}

func (m *simMember) appendSlot(slot int, v *value) {
	m.shard.writes++
	m.log = appendWrite(m.log, write{id: m.shard.writes, key: slot, value: v})
}

func (m *simMember) readSlot(slot int) {
	if c := m.shard.cluster; m.up && m.owns(slot, c.holdsNoReads) && m.clock() < m.status.ReadUntil {
		m.held = append(m.held, reply{offset: lastWrite(m.log, slot), asked: m.now, slot: slot, value: valueOf(m.log, slot), floor: c.shown[slot].age()})
		m.release()
	}
}

// slotReplied checks that all that is shown of a slot, by whichever shard, is one chain of values.
func (s *simShard) slotReplied(m *simMember, r reply) {
	c := s.cluster
	shown := c.shown[r.slot]
	switch {
	case !r.value.follows(shown) && !shown.follows(r.value):
		s.fail(lostWrite, "member %d shows a value %d of slot %d that does not follow from %d", m.id, r.value.age(), r.slot, shown.age())
	case r.value.age() < r.floor:
		s.fail(staleRead, "member %d gave value %d of slot %d after %d was seen", m.id, r.value.age(), r.slot, r.floor)
	case r.value.age() > shown.age():
		c.shown[r.slot] = r.value
	}
	if s.reveal(m, r.offset); !r.wrote {
		return
	}
	c.servedAt[r.slot] = r.asked
	for _, shard := range s.shards { // the worst client reads the key back from anyone who will answer
		for _, other := range shard.members {
			if other != m {
				other.readSlot(r.slot)
			}
		}
	}
}

// checkOwners fails if a member may serve a slot that a member of another shard may serve too.
func (m *simMember) checkOwners() {
	serves := func(m *simMember, slot int) bool {
		return m.up && m.owns(slot, false) && m.clock() < m.status.ReadUntil
	}
	for slot := range simSlots.All() {
		for _, shard := range m.shard.shards {
			if shard != m.shard && serves(m, slot) && slices.ContainsFunc(shard.members, func(other *simMember) bool { return serves(other, slot) }) {
				m.fail(twoOwners, "slot %d is served by member %d and by shard %d", slot, m.id, shard.id)
			}
		}
	}
}

func (s *sim) checkMap(r Record) {
	owned := 0
	for _, shard := range r.Shards {
		owned += shard.Slots.Count()
	}
	if unassigned := r.Unassigned(); owned+unassigned.Count() != SlotCount {
		s.fail(twoOwners, "a map gives out %d slots, and not %v", owned, unassigned)
	}
}

// runTransfer starts the source's part when a move is ready.
func (m *simMember) runTransfer() {
	if known := m.logic.Map(); known != nil && known != m.checked {
		m.checked = known
		m.shard.checkMap(known.Record)
	}
	id := m.status.Move
	if id == m.transfer.id {
		return
	}
	if m.transfer = (transfer{id: id}); id == 0 {
		m.checkOwners()
	} else if move := m.logic.Shard().Move; move.From == m.shard.id {
		m.later(m.between(0, 30*ms), func() { m.offer(move, m.now+time.Second) })
	}
}

// offer holds the slots and sends their values to the target, until the move is over.
func (m *simMember) offer(move *Move, giveUp time.Duration) {
	if m.transfer.id != move.ID {
		return
	}
	m.transfer.holding = true
	m.later(20*ms, func() { m.offer(move, giveUp) })
	target := m.logic.Map().Shard(move.To)
	if m.now > giveUp || m.chance(0.02) {
		m.do(m.logic.AbortMove(m.moment(), move.ID))
	} else if target != nil && target.Primary != 0 {
		to, log := m.shard.shards[move.To].member(target.Primary), m.log
		m.transmit(to.id, func() { to.take(move, log, m) })
	}
}

func (m *simMember) take(move *Move, log []write, from *simMember) {
	if m.transfer.id != move.ID || !m.status.Writable {
		return
	}
	if m.transfer.imported == 0 {
		for slot := range move.Slots.All() {
			m.appendSlot(slot, valueOf(log, slot))
		}
		m.transfer.imported = len(m.log)
		m.do(m.logic.Tick(m.moment()))
	}
	if m.up && m.transfer.id == move.ID && (m.status.Mark >= int64(m.transfer.imported) || m.shard.cluster.vouchesAtOnce) {
		m.transmit(from.id, func() { from.do(from.logic.CommitMove(from.moment(), move.ID)) })
	}
}

// reshard orders moves at random for as long as it is wanted, through a voter or through a member.
func (s *sim) reshard(until time.Duration) {
	if s.now >= until {
		return
	}
	s.after(s.between(0, 200*ms), func() { s.reshard(until) })
	from, to := pick(s.world, s.shards), pick(s.world, s.shards)
	if from.record == nil {
		return
	}
	first := keys + s.random.IntN(simSlots.Count())
	slots := from.record.Slots.Intersect(Slots{{first, first + s.random.IntN(3)}})
	if v := pick(s.world, s.voters); s.chance(0.5) {
		v.submit(Entry{from.id, from.record.Version, &BeginMove{to.id, slots}})
		return
	}
	m := pick(s.world, from.members)
	m.later(0, func() {
		actions, _ := m.logic.BeginMove(m.moment(), to.id, slots)
		m.do(actions)
	})
}

// installCluster returns when the first shard has the slots.
func (s *sim) installCluster(voters int, layouts ...layout) {
	if s.cluster == nil {
		s.cluster = new(simCluster)
	}
	s.install(voters, layouts...)
	s.mustBecomeWhole()
	if !s.runUntil(recovery, func() bool {
		first := s.shards[0].record
		s.voters[0].submit(Entry{0, first.Version, &Assign{simSlots}})
		return len(first.Slots) > 0
	}) {
		s.fail(outage, "the slots were not assigned")
	}
}

func (s *sim) mustServeEverySlot() {
	from := s.now
	if !s.runUntil(3*recovery, func() bool { return slices.Min(s.cluster.servedAt[keys:]) > from }) {
		s.fail(outage, "slots were last served at %v\n%s", s.cluster.servedAt[keys:], s.describe())
	}
}

// mapsAgree reports whether every member knows every shard as it is, and takes no one for down.
func (s *sim) mapsAgree() bool {
	for _, own := range s.shards {
		for _, m := range own.current() {
			known := m.logic.Map()
			if known == nil || !known.Quorate || len(known.down) > 0 || len(known.Peers) != len(s.voters) ||
				!slices.EqualFunc(known.Shards, s.shards, func(a *Shard, b *simShard) bool {
					return a.Version == b.record.Version && slices.Equal(a.Slots, b.record.Slots) && a.Move == nil
				}) {
				return false
			}
		}
	}
	return true
}

// forgetful returns a record as a rebuild might put it together: some shards missing, and some with no
// word of their slots, or an old one.
func (s *sim) forgetful(record Record) Record {
	var shards []*Shard
	for _, shard := range record.Shards {
		vague, earlier := *shard, s.agreed[[2]uint64{uint64(shard.ID), uint64(shard.Version) - s.random.Uint64N(8)}]
		switch {
		case s.chance(0.15):
			continue
		case earlier == nil || s.chance(0.3):
			earlier = new(Shard)
		}
		vague.deeds, vague.Move, vague.lastMove = earlier.deeds, earlier.Move, earlier.lastMove
		shards = append(shards, &vague)
	}
	record.Shards = shards
	return record
}
