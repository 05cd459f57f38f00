package topology

import "time"

// following is a replica's state within one epoch. Its log is a prefix of the primary's.
type following struct {
	committed       int64         // the primary's mark
	lease           time.Duration // the latest asked for
	written, synced int64         // as last acknowledged
}

func (m *Member) onBeat(from ID, b *beat) {
	s := m.state.Shard
	if !m.seated || b.Epoch != s.Epoch || from != s.Primary || m.lead != nil {
		return
	}
	if m.follow == nil {
		if len(b.History) == 0 {
			return
		}
		m.cut(m.state.History.shared(m.log.End, b.History))
		m.state.History, m.dirty = b.History, true
		m.follow = &following{}
	}
	m.follow.committed = max(m.follow.committed, b.Mark)
	if b.Lease != 0 {
		m.follow.lease = max(m.follow.lease, b.Lease)
		m.grantEnds, m.grantEpoch = m.clock.now+m.leaseWait, s.Epoch
		m.acknowledge()
	}
}

func (m *Member) cut(at int64) {
	if at < m.log.End {
		m.out.Cut, m.out.CutAt = true, at
		m.log = Log{End: at, Written: min(m.log.Written, at), Synced: min(m.log.Synced, at)}
		m.mark = min(m.mark, at)
	}
}

func (m *Member) runReplica() {
	f := m.follow
	m.mark = max(m.mark, min(f.committed, m.log.End))
	if d := m.state.Shard.Durability; d.held(m.log.Written, m.log.Synced) > d.held(f.written, f.synced) {
		m.acknowledge()
	}
}

func (m *Member) acknowledge() {
	s, f := m.state.Shard, m.follow
	f.written, f.synced = m.log.Written, m.log.Synced
	m.send(s.Primary, &ack{
		Version: s.Version, Epoch: s.Epoch, Run: m.config.Run,
		Written: f.written, Synced: f.synced, Lease: f.lease, Stopping: m.stop != running,
	})
}

// held returns how much of a log counts as one copy.
func (d Durability) held(written, synced int64) int64 {
	if d == Strict {
		return synced
	}
	return written
}
