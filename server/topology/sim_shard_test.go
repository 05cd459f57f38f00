package topology

import (
	"slices"
	"time"
)

// simShard is a shard's members and clients, and the checks on what those clients are told.
type simShard struct {
	*sim
	id ShardID
	layout
	members []*simMember
	hurry   bool // clients write often enough to time an outage

	// The durability table allows one loss at a time: harmed is set until the shard is whole again.
	harmed     bool
	lostMemory int // the machine, or -1 for a volume

	record   *Shard // the newest that any voter has
	writes   uint64
	revealed []write // the longest prefix of the log that any reply has shown
	marked   int64   // the highest mark of any primary
	ackers   map[Epoch]uint64
	newest   Epoch // in which a write was acknowledged

	wroteAsOf, readAsOf time.Duration // when the latest requests that were answered had been made
}

func (s *simShard) member(id ID) *simMember {
	return s.members[slices.IndexFunc(s.members, func(m *simMember) bool { return m.id == id })]
}

func (s *simShard) current() []*simMember {
	return slices.DeleteFunc(slices.Clone(s.members), func(m *simMember) bool { return m.retired })
}

// clients reach every member, whatever the partitions, and try whichever takes itself for the primary.
func (s *simShard) clients() {
	for _, m := range s.members {
		if !m.up {
			continue
		}
		asked := s.now
		if m.status.Role == Primary && (s.hurry || s.chance(0.5)) {
			m.later(0, func() { m.write(asked) })
		}
		if m.status.Role == Primary || s.chance(0.3) {
			m.later(0, func() { m.read(s.random.IntN(keys)) })
		}
		if s.cluster != nil && m.status.Role == Primary {
			m.later(0, func() {
				for slot := range simSlots.All() {
					if m.readSlot(slot); m.up && s.chance(0.3) {
						m.writeSlot(slot)
					}
				}
			})
		}
	}
	if s.hurry {
		s.after(10*ms, s.clients)
	} else {
		s.after(s.between(0, 80*ms), s.clients)
	}
}

func (s *simShard) holds(log []write) bool {
	n := min(len(log), len(s.revealed))
	return sumOf(log[:n]) == sumOf(s.revealed[:n])
}

func (s *simShard) reveal(m *simMember, offset int) {
	log := m.log[:offset:offset]
	if s.promised && !s.holds(log) {
		s.fail(lostWrite, "member %d shows a log of %d that differs from one shown before", m.id, offset)
	}
	if offset > len(s.revealed) {
		s.revealed = log
		s.checkCopies()
	}
}

func (s *simShard) replied(m *simMember, r reply) {
	if !r.wrote {
		if s.promised && r.offset < r.floor {
			s.fail(staleRead, "member %d gave the value at %d after that at %d was seen", m.id, r.offset, r.floor)
		}
		s.readAsOf = max(s.readAsOf, r.asked)
		s.reveal(m, r.offset)
		return
	}
	epoch, run := m.status.Epoch, m.logic.config.Run
	if other, ok := s.ackers[epoch]; ok && other != run {
		s.fail(twoPrimaries, "member %d in epoch %x", m.id, epoch)
	}
	s.ackers[epoch], s.newest, s.wroteAsOf = run, max(s.newest, epoch), max(s.wroteAsOf, r.asked)
	s.reveal(m, r.offset)

	// The worst client reads the key back at once from any other member that thinks it leads.
	for _, other := range s.members {
		if other != m && other.up && other.status.Role == Primary {
			other.read(m.log[r.offset-1].key)
		}
	}
}

// checkCopies does not wait for a fault to strike at the worst moment. It asks whether all that has been
// shown would survive one now: on whichever member could be promoted, and after a loss of power.
func (s *simShard) checkCopies() {
	if !s.promised || s.record == nil || s.record.unopened() || s.onlyByClients {
		return
	}
	need := len(s.revealed)
	var copies []*simMember
	for _, m := range s.members {
		seat := s.record.Seat(m.id)
		switch {
		case seat == nil || !seat.InSync || m.retired:
		case m.written >= need && (s.durability != Strict || m.synced >= need) && s.holds(m.log):
			copies = append(copies, m)
		case m.id == s.record.Primary && !m.status.Writable && len(m.log) >= need && s.holds(m.log):
			// A suspect may be promoted before its disk has caught up. The others stay in the set until it has.
		case seat.trusted() && m.up && seat.Run == m.logic.config.Run:
			s.fail(exposedWrite, "member %d is trusted with %+v, and %d writes were shown", m.id, m.moment().Log, need)
		}
	}
	for machine := range machines {
		if s.durability == Safe && s.harmed && s.lostMemory != machine || s.ephemeral {
			continue
		}
		if !slices.ContainsFunc(copies, func(m *simMember) bool { return m.synced >= need || s.durability == Safe && m.machine != machine }) {
			s.fail(exposedWrite, "no in-sync member would have all %d if machine %d lost power", need, machine)
		}
	}
}

func (s *simShard) readOnReplica(m *simMember) {
	if m.status.Mark > s.marked {
		s.fail(uncommittedRead, "replica %d shows %d, and no primary has committed past %d", m.id, m.status.Mark, s.marked)
	}
	s.reveal(m, int(m.status.Mark))
}

func (s *simShard) opened(m *simMember) {
	if m.status.Epoch >= s.newest {
		s.mustHoldAll(m)
	}
	m.later(0, func() { m.write(s.now) })
}

func (s *simShard) mustHoldAll(m *simMember) {
	if s.promised && (len(m.log) < len(s.revealed) || !s.holds(m.log)) {
		s.fail(lostWrite, "member %d, with a log of %d, lacks some of the %d writes shown", m.id, len(m.log), len(s.revealed))
	}
}

// primary returns the writable primary of the highest epoch, or nil.
func (s *simShard) primary() (best *simMember) {
	for _, m := range s.members {
		if m.up && m.status.Writable && (best == nil || m.status.Epoch > best.status.Epoch) {
			best = m
		}
	}
	return best
}

// whole reports whether every member is running and in sync, with no change of that under way.
func (s *simShard) whole() bool {
	p := s.primary()
	if p == nil || p.logic.lead.resizing != nil || p.logic.Group() != s.group {
		return false
	}
	record, members := p.logic.Shard(), s.current()
	return len(record.Seats) == len(members) && !slices.ContainsFunc(members, func(m *simMember) bool {
		seat := record.Seat(m.id)
		return !m.up || m.onExit != nil || m.status.Epoch != record.Epoch || !seat.trusted() || seat.Run != m.logic.config.Run
	})
}

// mayCrash reports whether a process may end: with no disk, that is itself a loss of memory.
func (s *simShard) mayCrash() bool { return !s.ephemeral || !s.promised }

// mayLose reports whether the durability table covers the loss of a machine's memory, or with -1 of a
// volume, on top of what has been lost since the shard was last whole.
func (s *simShard) mayLose(machine int) bool {
	if s.whole() {
		s.harmed = false
	}
	switch {
	case machine < 0:
		return s.whole() && len(s.current()) > 1
	case s.durability != Safe:
		return true
	}
	return !s.harmed || s.lostMemory == machine
}

func (s *simShard) lose(machine int) { s.harmed, s.lostMemory = true, machine }
