package topology

import (
	"maps"
	"slices"
	"time"
)

// memberWatch is what a voter knows of a data member.
type memberWatch struct {
	shard ShardID
	contact
	report *report
	sdown  bool
}

// shardWatch is what a voter knows of a shard's outage.
type shardWatch struct {
	troubled bool // it has no primary, or this voter doubts it
	since    time.Duration
	odown    ID // the primary that a quorum doubts

	changed uint64 // the revision of its last change, or a later one

	offered Version // of the last entry that this voter proposed
	offerAt time.Duration
}

// Down reports whether this voter doubts a member.
func (v *Voter) Down(member ID) bool {
	w := v.members[member]
	return w != nil && w.sdown
}

// adopt moves to a newer record, and tells the members of each shard that changed.
func (v *Voter) adopt(record Record) {
	old := v.record
	v.record, v.charts.revision = record, v.index
	v.forgetDeleted(old)
	for _, p := range record.Peers {
		if v.peers[p.ID] == nil {
			v.peers[p.ID] = &peerWatch{contact: contact{heard: v.clock.awake}}
		}
	}
	maps.DeleteFunc(v.peers, func(id ID, _ *peerWatch) bool { return record.peer(id) < 0 })
	for _, s := range record.Shards {
		before := old.Shard(s.ID)
		if before != nil && before.Version == s.Version {
			continue
		}
		if v.shards[s.ID] == nil {
			v.shards[s.ID], before = &shardWatch{}, s
		}
		v.shards[s.ID].changed = v.index
		for _, seat := range before.Seats {
			if w := v.members[seat.ID]; w != nil && w.shard == s.ID && s.Seat(seat.ID) == nil {
				v.forget(seat.ID)
				v.ping(seat.ID, s)
			}
		}
		for _, seat := range s.Seats {
			if w := v.members[seat.ID]; w == nil || w.shard != s.ID {
				v.members[seat.ID] = &memberWatch{shard: s.ID, contact: contact{heard: v.clock.awake}}
			}
		}
		if s.Epoch != before.Epoch && s.Primary != 0 {
			v.shards[s.ID].troubled = false
			v.members[s.Primary].contact = contact{heard: v.clock.awake} // only silence as a primary counts against one
			v.event(Promoted, s, s.Primary)
		}
		v.pingAll(s, s)
	}
}

func (v *Voter) forget(member ID) {
	delete(v.members, member)
	v.charts.setAbsent(member, false)
}

func (v *Voter) forgetDeleted(old Record) {
	for _, s := range old.Shards {
		if now := v.record.Shard(s.ID); now != nil && now.base == s.base {
			continue
		}
		v.charts.pruned = v.index
		v.setDoubt(reign{Shard: s.ID}, false)
		delete(v.shards, s.ID)
		for _, seat := range s.Seats {
			v.forget(seat.ID)
			v.send(seat.ID, &deleted{s.Version})
		}
	}
}

func (v *Voter) event(kind EventKind, s *Shard, member ID) {
	v.out.Events = append(v.out.Events, Event{kind, s.ID, member, v.record.Group})
}

func (v *Voter) ping(member ID, news *Shard) {
	if v.record.votes(v.config.ID) {
		v.send(member, &ping{uint32(v.record.voters()), news})
	}
}

func (v *Voter) pingAll(s, news *Shard) {
	for i := range s.Seats {
		v.ping(s.Seats[i].ID, news)
	}
}

func (v *Voter) onReport(from ID, r *report, unasked bool) {
	s := v.record.Shard(r.Shard)
	if s == nil {
		if r.Version == 0 && unasked {
			v.ping(from, nil) // it may have a shard to restore
		} else if r.Version != 0 && r.Version <= v.record.floor {
			v.send(from, &deleted{v.record.floor})
		}
		return
	}
	if r.Version < s.Version || unasked {
		v.ping(from, s)
	}
	if s.Clustered && !unasked {
		v.brief(from, r)
	}
	// A process that the record does not name is no sign of life from the one that it does.
	if seat := s.Seat(from); seat != nil && r.Run != 0 && (r.Run == seat.Run || r.Version > s.Version) {
		w := v.members[from]
		w.contact = contact{heard: v.clock.awake}
		if w.report == nil || r.Version >= w.report.Version {
			w.report = r
		}
		v.review(s)
	}
}

func (v *Voter) onDoubts(from ID, d *doubts) {
	p := v.peers[from]
	if p == nil {
		v.send(from, &dismissal{v.index})
		return
	}
	p.doubts, p.doubtsAt = d.Primaries, v.clock.awake
	for _, doubt := range d.Primaries {
		if s := v.record.Shard(doubt.Shard); s != nil {
			v.review(s)
		}
	}
}

func (v *Voter) shareDoubts() {
	d := &doubts{slices.Clone(v.doubted)}
	for _, p := range v.record.Peers {
		if p.ID != v.config.ID {
			v.send(p.ID, d)
		}
	}
}

// review judges a shard's members, and as Raft leader gives the shard a primary if it needs one.
func (v *Voter) review(s *Shard) {
	if !v.record.votes(v.config.ID) {
		return
	}
	for i := range s.Seats {
		w := v.members[s.Seats[i].ID]
		if down := w.down(&v.clock, s.DownAfter); down && !w.sdown {
			w.sdown = true
			v.charts.setAbsent(s.Seats[i].ID, true)
			v.event(SubjectivelyDown, s, s.Seats[i].ID)
		} else if !down && w.sdown {
			w.sdown = false
			v.charts.setAbsent(s.Seats[i].ID, false)
			v.event(SubjectivelyUp, s, s.Seats[i].ID)
		}
	}
	w, doubted := v.shards[s.ID], v.Down(s.Primary)
	v.setDoubt(reign{s.ID, s.Epoch}, doubted)
	troubled := doubted || s.Primary == 0
	if troubled && !w.troubled {
		w.since = v.clock.awake
		v.pingAll(s, nil)
	}
	w.troubled = troubled

	odown := doubted && v.quorumDoubts(s)
	if w.odown != 0 && (!odown || w.odown != s.Primary) {
		v.event(ObjectivelyUp, s, w.odown)
		w.odown = 0
	}
	if odown && w.odown == 0 {
		w.odown = s.Primary
		v.event(ObjectivelyDown, s, s.Primary)
	}
	if v.leads() && (odown || s.Primary == 0) && v.polled(s, w.since) {
		v.elect(s)
	}
}

func (v *Voter) setDoubt(r reign, doubted bool) {
	at := slices.IndexFunc(v.doubted, func(d reign) bool { return d.Shard == r.Shard })
	if at < 0 && !doubted || at >= 0 && doubted && v.doubted[at] == r {
		return
	}
	if at >= 0 {
		v.doubted = slices.Delete(v.doubted, at, at+1)
	}
	if doubted {
		v.doubted = append(v.doubted, r)
	}
	v.shareDoubts()
}

func (v *Voter) quorumDoubts(s *Shard) bool {
	count := 1
	for _, peer := range v.record.Peers {
		p := v.peers[peer.ID]
		if !peer.Learner && v.clock.awake-p.doubtsAt <= doubtLasts && slices.Contains(p.doubts, reign{s.ID, s.Epoch}) {
			count++
		}
	}
	if s.Quorum == 0 {
		return count > v.record.voters()/2
	}
	return count >= int(s.Quorum)
}

// polled reports whether the members have had their chance to report since an outage began, so that
// the choice goes to the best and not to the quickest.
func (v *Voter) polled(s *Shard, since time.Duration) bool {
	return v.clock.awake-since >= beatEvery || !slices.ContainsFunc(s.Seats, func(seat Seat) bool {
		w := v.members[seat.ID]
		return !w.sdown && (w.heard <= since || w.report == nil || w.report.Version < s.Version)
	})
}

func (v *Voter) roll(s *Shard) roll {
	reports := make(roll, len(s.Seats))
	for i, seat := range s.Seats {
		if w := v.members[seat.ID]; !w.sdown && w.report != nil && w.report.Run == seat.Run {
			reports[i] = w.report
		}
	}
	return reports
}

func (v *Voter) elect(s *Shard) {
	able, _ := eligible(s, v.roll(s))
	if seat := choose(able); seat != nil {
		cause := Failure
		if s.unopened() {
			cause = s.Cause
		} else if s.Primary == 0 {
			cause = Vacancy
		}
		v.offer(Entry{s.ID, s.Version, &promote{seat.ID, cause}})
	}
}

// offer proposes an entry whose author will repeat it for as long as it is wanted. Only one entry can
// win a version, so others are held back while one is under way.
func (v *Voter) offer(e Entry) {
	w := v.shards[e.Shard]
	if w != nil && w.offered == e.Version && v.clock.awake < w.offerAt {
		return
	}
	if v.propose(e) == nil && w != nil {
		w.offered, w.offerAt = e.Version, v.clock.awake+beatEvery
	}
}
