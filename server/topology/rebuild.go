package topology

import (
	"cmp"
	"errors"
	"slices"
)

// Rebuilt returns the record with which to Found the next generation when a majority of voters is lost
// for good. r may be out of date, and may be put together from the shards that members hold, but its
// generation must be the highest yet. Each shard stays closed until all its members have answered or
// are retired, and so have those of a shard with which it may have been in a move. Members bring back
// what they know of slots, and any clustered shard that r lacks.
//
// The new generation is at least the given one, which is to pass any that r's sources have not heard of.
func (r Record) Rebuilt(least uint32) Record {
	d := draft{Record: Record{Group: Group{ID: r.Group.ID, Generation: max(r.Group.Generation+1, least)}}}
	for _, old := range r.Shards {
		s := d.newShard(old.ID)
		s.reopen(old)
		d.Shards, d.edited = append(d.Shards, s), append(d.edited, s)
	}
	d.settleSlots()
	return d.Record
}

func (s *Shard) reopen(old *Shard) {
	s.Settings = old.Settings
	for _, seat := range old.Seats {
		s.add(Seat{ID: seat.ID, Profile: seat.Profile, InSync: true, Suspect: true, Retired: seat.Retired})
	}
	s.recall(old)
}

// rebuilding reports whether the shard comes from an earlier generation, and has not opened in this one.
func (s *Shard) rebuilding() bool { return s.unopened() && s.Cause == Rebuild }

// recall adds one memory of the shard's slots to the others, which settleSlots then has to weigh.
func (s *Shard) recall(old *Shard) {
	if !old.fresh() {
		s.Cause = Rebuild
	}
	if latest(old.deeds) > latest(s.deeds) {
		s.Clustered = old.Clustered
	}
	s.deeds, s.lastMove = slices.Concat(s.deeds, old.deeds), max(s.lastMove, old.lastMove)
	if old.Move != nil && (s.Move == nil || old.Move.ID > s.Move.ID) {
		s.Move = old.Move
	}
	if s.Move != nil && s.Move.ID <= s.lastMove {
		s.Move = nil
	}
}

func latest(deeds []deed) (at Serial) {
	for _, d := range deeds {
		at = max(at, d.At)
	}
	return at
}

// settleSlots gives each slot to the shard that its latest deed names.
func (d *draft) settleSlots() {
	var all, standing []deed
	for _, s := range d.Shards {
		all = append(all, s.deeds...)
	}
	slices.SortStableFunc(all, func(a, b deed) int { return cmp.Compare(b.At, a.At) })
	open := AllSlots()
	for _, next := range all {
		if next = next.within(open); len(next.Slots) > 0 {
			standing, open = append(standing, next), open.Minus(next.Slots)
		}
	}
	for _, s := range d.Shards {
		settled, touched := *s, s.touched()
		deeds := slices.Clone(standing)
		for i := range deeds {
			if !deeds[i].names(s.ID) {
				deeds[i] = deeds[i].within(touched)
			}
		}
		// A shard that is open, and whose slots stand, need not hear of later deeds to those of others.
		if settled.setDeeds(deeds); slices.Contains(d.edited, s) || !slices.Equal(settled.Slots, s.Slots) {
			s = d.edit(s.ID)
			s.deeds, s.Slots = settled.deeds, settled.Slots
		}
	}
}

// unheard returns the members of the other side without whom a rebuilt shard cannot know how its move
// ended. It waits with no one to name if that side has not come back at all.
func (r *Record) unheard(s *Shard) (ids []ID, waits bool) {
	if s.Move == nil || !s.unopened() {
		return nil, false
	}
	other := r.Shard(s.Move.Other(s.ID))
	if other == nil {
		return nil, true
	}
	ids = other.seats(func(seat *Seat) bool { return other.unopened() && seat.InSync && seat.Run == 0 && !seat.Retired })
	return ids, len(ids) > 0
}

// restore brings back, from a member's memory, a shard that a rebuilt record lacks.
type restore struct{ Shard *Shard }

func (c *restore) apply(d *draft, s *Shard) error {
	if c.Shard.ID != s.ID || uint32(c.Shard.Version>>generationShift) >= d.Group.Generation {
		return errors.New("only a shard of an earlier generation is restored")
	}
	s.reopen(c.Shard)
	d.settleSlots()
	return nil
}
