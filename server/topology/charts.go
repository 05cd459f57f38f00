package topology

import "slices"

// charts is what a voter needs to tell members of a clustered group only what they lack.
type charts struct {
	revision uint64 // the Raft index at which the record last changed, or a later one
	pruned   uint64 // at which a shard was last deleted
	pushed   uint64 // the revision that the leader last sent unasked
	last     *chart // most members lack the same

	absent []ID // the members that this voter doubts, in order
	digest uint64
}

func (c *charts) setAbsent(id ID, down bool) {
	at, was := slices.BinarySearch(c.absent, id)
	switch {
	case down && !was:
		c.absent = slices.Insert(slices.Clone(c.absent), at, id)
	case was && !down:
		c.absent = slices.Delete(slices.Clone(c.absent), at, at+1)
	default:
		return
	}
	c.digest = digest(c.absent)
}

func (v *Voter) chartSince(since uint64) *chart {
	if c := v.charts.last; c != nil && c.Since == since && c.Revision == v.charts.revision {
		return c
	}
	c := &chart{Since: since, Revision: v.charts.revision, Peers: v.record.Peers, Prunes: v.charts.pruned > since}
	for _, s := range v.record.Shards {
		if v.shards[s.ID].changed > since {
			c.Shards = append(c.Shards, s)
		}
		if c.Prunes {
			c.Kept = append(c.Kept, s.ID)
		}
	}
	v.charts.last = c
	return c
}

// brief answers a report with what the member lacks of the map.
func (v *Voter) brief(member ID, r *report) {
	if r.Charted < v.charts.revision {
		v.send(member, v.chartSince(r.Charted))
	}
	if r.Absent != v.charts.digest {
		v.send(member, &absent{v.charts.absent})
	}
}

// pushChart spares members the wait for a ping. Once a tick is enough, however many entries there were.
func (v *Voter) pushChart() {
	since := v.charts.pushed
	if v.charts.pushed = v.charts.revision; since == v.charts.revision || since == 0 || !v.leads() {
		return
	}
	for _, s := range v.record.Shards {
		for i := range s.Seats {
			if id := s.Seats[i].ID; s.Clustered && !v.Down(id) {
				v.send(id, v.chartSince(since))
			}
		}
	}
}
