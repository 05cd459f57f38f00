package topology

import "time"

// moving is a primary's part in its shard's open move.
type moving struct {
	id      MoveID
	since   Version // the first in which it saw the move
	known   bool    // every replica that it waits for has saved the move, so a rebuild will hear of it
	outcome Change  // what it proposes until the move is over
	sendAt  time.Duration
}

// BeginMove orders a move of the shard's slots. Like any order it may be lost, and is given again until
// Shard has the move.
func (m *Member) BeginMove(at Moment, to ShardID, slots Slots) (Actions, error) {
	var version Version
	if s := m.state.Shard; s != nil {
		version = s.Version
	}
	return m.Submit(at, Entry{m.config.Shard, version, &BeginMove{to, slots}})
}

// CommitMove is for the source's primary, once it runs neither reads nor writes in the slots and all their
// data is committed on the target. It must hold them until Shard no longer has the move, or its role ends.
// The member repeats the proposal. It ignores a move that is not that of its Status.
func (m *Member) CommitMove(at Moment, id MoveID) Actions {
	m.begin(at)
	if move := m.lead.move(id); move != nil && move.known && move.outcome == nil && m.state.Shard.Move.From == m.config.Shard {
		move.outcome = &commitMove{id}
	}
	return m.finish()
}

// AbortMove is for either side's primary. The member repeats the proposal, but a commit may still win.
func (m *Member) AbortMove(at Moment, id MoveID) Actions {
	m.begin(at)
	if move := m.lead.move(id); move != nil {
		move.outcome, move.sendAt = &AbortMove{id}, 0
	}
	return m.finish()
}

func (l *leadership) move(id MoveID) *moving {
	if l == nil || l.moving == nil || l.moving.id != id {
		return nil
	}
	return l.moving
}

func (l *leadership) noteMove(s *Shard) {
	switch {
	case s.Move == nil:
		l.moving = nil
	case l.move(s.Move.ID) == nil:
		l.moving = &moving{id: s.Move.ID, since: s.Version}
	default:
		l.moving.sendAt = 0
	}
}

func (m *Member) runMove() {
	move := m.lead.moving
	if move == nil {
		return
	}
	if !move.known {
		move.known = m.open() // by then no earlier primary can read the slots
		for _, r := range m.lead.replicas {
			move.known = move.known && (!r.waited() || r.version >= move.since)
		}
	}
	if move.outcome != nil && m.clock.due(&move.sendAt, beatEvery) {
		m.propose(move.outcome)
	}
}
