package topology

import (
	"slices"
	"time"
)

// leadership is a primary's state within one epoch.
type leadership struct {
	start    int64 // the log's end when the epoch began
	quiet    bool  // no earlier primary can still hold a lease
	replicas []*replica
	beatAt   time.Duration

	// At most one of these is proposed at any version, and a proposal is never withdrawn.
	resizing *resizing
	handover *handover

	moving *moving
}

// replica is what a primary knows of one process of another member.
type replica struct {
	seat *Seat
	contact
	answered bool
	stopping bool
	version  Version // the latest that it has saved
	held     int64
	lease    time.Duration
	toldMark int64

	joining bool          // waited for, though not recorded
	goal    int64         // what it must hold to count as keeping up
	goalSet time.Duration // when it last met one
	keepsUp bool          // it met the last one promptly
}

func (r *replica) waited() bool { return r.seat.InSync || r.joining }

func (l *leadership) replica(id ID) *replica {
	if l != nil {
		for _, r := range l.replicas {
			if r.seat.ID == id {
				return r
			}
		}
	}
	return nil
}

// WaitsFor reports whether the commit mark waits for a replica. Only such a replica is sent the
// journal past the mark.
func (m *Member) WaitsFor(id ID) bool {
	r := m.lead.replica(id)
	return r != nil && r.waited()
}

// leadUnder begins an epoch, or goes on with one under a new record, which settles any proposal.
func (m *Member) leadUnder(s *Shard) {
	if m.lead == nil {
		m.lead = &leadership{start: m.log.End}
		m.state.History = m.state.History.begin(s.Epoch, m.log.End)
	}
	l := m.lead
	var replicas []*replica
	for i := range s.Seats {
		seat := &s.Seats[i]
		if seat.ID == m.config.ID {
			continue
		}
		r := l.replica(seat.ID)
		if r == nil || r.seat.Run != seat.Run {
			failed := seat.ID == s.Failed && r == nil
			r = &replica{contact: contact{heard: m.clock.awake, refused: failed}, goal: m.log.End, goalSet: m.clock.awake}
		}
		r.seat, r.joining = seat, r.joining && !seat.InSync
		replicas = append(replicas, r)
	}
	l.replicas, l.resizing, l.beatAt = replicas, nil, 0
	l.noteMove(s)
	if l.handover != nil {
		l.handover.proposed = nil
	}
}

func (m *Member) onAck(from ID, a *ack) {
	r := m.lead.replica(from)
	if r == nil || a.Epoch != m.state.Shard.Epoch || a.Run != r.seat.Run {
		return
	}
	r.contact, r.answered = contact{heard: m.clock.awake}, true
	r.stopping = r.stopping || a.Stopping
	r.held = max(r.held, m.state.Shard.Durability.held(a.Written, a.Synced))
	r.lease, r.version = max(r.lease, a.Lease), max(r.version, a.Version)
}

func (m *Member) runPrimary() {
	l, s := m.lead, m.state.Shard
	l.quiet = l.quiet || s.Durability == Async || m.clock.now >= m.grantEnds || m.grantEpoch <= s.Released
	if l.quiet {
		m.mark = max(m.mark, m.committable())
		m.runHandover()
		m.runResize()
	}
	m.runMove()
	// A primary that is about to be replaced for its disk lets its lease run out meanwhile.
	beating := m.diskStalled() <= s.DownAfter && m.clock.due(&l.beatAt, beatEvery)
	for _, r := range l.replicas {
		if !beating && (!r.answered || r.toldMark == m.mark) {
			continue
		}
		b := &beat{Version: s.Version, Epoch: s.Epoch, Mark: m.mark}
		if beating {
			b.Lease = m.clock.now + lease
		}
		if !r.answered {
			b.History = m.state.History
		}
		r.toldMark = m.mark
		m.send(r.seat.ID, b)
	}
}

// committable returns the offset up to which the shard's durability is met.
func (m *Member) committable() int64 {
	if m.state.Shard.Durability == Async {
		return m.log.End
	}
	offset := m.log.Written
	if m.restsOnDisk() {
		offset = m.log.Synced
	}
	for _, r := range m.lead.replicas {
		if r.waited() {
			offset = min(offset, r.held)
		}
	}
	return offset
}

// restsOnDisk reports whether a write must be synced here before it is acknowledged. Under Safe, a copy
// on another machine takes the place of that only if it stays in the set whatever becomes of a proposal.
func (m *Member) restsOnDisk() bool {
	if d := m.state.Shard.Durability; d != Safe {
		return d == Strict
	}
	return !slices.ContainsFunc(m.lead.replicas, func(r *replica) bool {
		return r.seat.trusted() && r.seat.Machine != m.config.Machine && m.lead.resizing.keeps(r.seat.ID)
	})
}

func (m *Member) mustSync() bool {
	return m.restsOnDisk() || m.lead.resizing != nil && m.log.Synced < m.lead.resizing.syncTo
}

// open reports whether the primary has committed the log that it began with, and may serve.
func (m *Member) open() bool {
	return m.lead.quiet && m.mark >= m.lead.start && !m.isolated()
}

// isolated reports whether an Async primary, which no lease restrains, may have been replaced.
func (m *Member) isolated() bool {
	s := m.state.Shard
	if s.Durability != Async {
		return false
	}
	return !m.hearsMajority() &&
		slices.ContainsFunc(m.lead.replicas, func(r *replica) bool { return r.down(&m.clock, s.DownAfter) })
}

func (m *Member) writable() bool { return m.open() && m.lead.handover == nil && m.stop == running }

func (m *Member) readUntil() time.Duration {
	if !m.open() || m.lead.handover.handedBack() {
		return 0
	}
	until := Forever
	for _, r := range m.lead.replicas {
		if r.waited() && m.state.Shard.Durability != Async {
			until = min(until, r.lease)
		}
	}
	return until
}
