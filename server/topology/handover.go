package topology

import "time"

// handover is a planned switchover. Writes are held throughout, and reads too once it is proposed.
type handover struct {
	to       ID // 0 for the best
	began    time.Duration
	drained  bool // a call has passed since writes were held, so the log's end is exact
	proposed *promote
	sendAt   time.Duration
}

func (h *handover) handedBack() bool { return h != nil && h.proposed != nil }

func (m *Member) beginHandover(to ID) {
	if m.lead.handover == nil && m.open() && m.successor(to) != nil {
		m.lead.handover = &handover{to: to, began: m.clock.awake}
		m.lead.beatAt = 0 // the answers bring the next call at once
	}
}

// successor returns the replica to hand over to: the one named, or with 0 the best.
func (m *Member) successor(named ID) *Seat {
	var best candidate
	for _, r := range m.lead.replicas {
		c := candidate{r.seat, Position{Offset: r.held}}
		if r.seat.InSync && r.answered && m.fit(r) && r.seat.Priority != 0 && (named == 0 || named == r.seat.ID) && c.beats(best) {
			best = c
		}
	}
	return best.Seat
}

func (m *Member) runHandover() {
	l := m.lead
	if m.stop == leaving {
		m.beginHandover(0)
	}
	h := l.handover
	if h == nil {
		return
	}
	if h.proposed == nil {
		to := m.successor(h.to)
		switch {
		case to == nil || m.clock.awake-h.began > m.state.Shard.DownAfter:
			l.handover = nil
		case h.drained && l.resizing == nil && min(m.mark, l.replica(to.ID).held) >= m.log.End:
			h.proposed, h.sendAt = &promote{to.ID, Switchover}, 0
		}
		h.drained = true
	}
	if h.proposed != nil && m.clock.due(&h.sendAt, beatEvery) {
		m.propose(h.proposed)
	}
}
