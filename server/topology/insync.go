package topology

import (
	"slices"
	"time"
)

// resizing is a change of the in-sync set whose fate is not known.
type resizing struct {
	resize
	syncTo int64 // it is proposed only when the primary has synced this much
	sendAt time.Duration
}

func (r *resizing) keeps(id ID) bool { return r == nil || slices.Contains(r.InSync, id) }

// runResize drops the replicas that hold the shard up, and admits those that have caught up.
func (m *Member) runResize() {
	l := m.lead
	for _, r := range l.replicas {
		m.pace(r)
	}
	if l.resizing == nil && !l.handover.handedBack() {
		l.resizing = m.planResize()
	}
	if next := l.resizing; next != nil && m.log.Synced >= next.syncTo && m.clock.due(&next.sendAt, beatEvery) {
		m.propose(&next.resize)
	}
}

// pace sets a replica a new goal once it has met the last. Under load none is ever level with the
// primary, so keeping up means reaching in good time where the primary was.
func (m *Member) pace(r *replica) {
	if !r.answered || r.held < r.goal && (r.waited() || r.held < m.mark) {
		return
	}
	r.keepsUp = r.held >= m.mark || m.clock.awake-r.goalSet <= beatEvery
	r.goal, r.goalSet = m.mark, m.clock.awake
	if r.waited() {
		r.goal = m.log.End
	}
}

func (m *Member) fit(r *replica) bool {
	after := m.state.Shard.DownAfter
	return !r.seat.Suspect && !r.seat.Retired && !r.stopping && !r.down(&m.clock, after) && m.clock.awake-r.goalSet <= after
}

func (m *Member) planResize() *resizing {
	s := m.state.Shard
	stays := func(r *replica) bool {
		informed := !s.Clustered || r.version >= s.Version // a rebuild may have only its word for the slots
		return m.fit(r) && (r.seat.InSync || r.joining && r.held >= m.mark && informed)
	}
	changes, drops := false, false
	for _, r := range m.lead.replicas {
		if !r.seat.InSync {
			r.joining = m.fit(r) && m.open() && (r.joining || r.keepsUp && r.lease > m.clock.now)
		}
		changes = changes || stays(r) != r.seat.InSync
		drops = drops || r.seat.InSync && !stays(r)
	}
	if !changes {
		return nil
	}
	next := &resizing{resize: resize{[]ID{m.config.ID}}}
	for _, r := range m.lead.replicas {
		if stays(r) {
			next.InSync = append(next.InSync, r.seat.ID)
		}
	}
	if drops && s.Durability != Async {
		next.syncTo = max(m.mark, m.lead.start)
	}
	return next
}
