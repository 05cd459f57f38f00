package topology

import (
	"cmp"
	"slices"
)

type candidate struct {
	*Seat
	position Position
}

// beats orders successors by priority, then position, then id. Anyone beats the zero candidate.
func (c candidate) beats(other candidate) bool {
	return other.Seat == nil || cmp.Or(
		cmp.Compare(c.Priority, other.Priority), other.position.compare(c.position), cmp.Compare(c.ID, other.ID)) < 0
}

// A roll is what the members of a shard last reported, in the order of its seats. One that is down, or
// whose process is not the recorded one, has nil.
type roll []*report

// eligible returns the members that can lead with no loss of what the shard promised, whatever their
// priority. If there are none, it returns those for whom the shard waits.
func eligible(s *Shard, reports roll) (able []candidate, awaited []ID) {
	// A position is final only once the member knows that there is no primary to follow.
	final := func(r *report) bool { return r != nil && s.Primary == 0 && r.Version == s.Version }

	var highest, vouched Position
	var anyTrusted, anyVouched bool
	for i := range s.Seats {
		seat, r := &s.Seats[i], reports[i]
		if !seat.InSync || seat.Empty || seat.Retired {
			continue
		}
		anyTrusted = anyTrusted || seat.trusted()
		if !final(r) {
			awaited = append(awaited, seat.ID)
			continue
		}
		if r.Position.compare(highest) > 0 {
			highest = r.Position
		}
		if seat.trusted() && (!anyVouched || r.Position.compare(vouched) < 0) {
			vouched, anyVouched = r.Position, true
		}
	}
	if !anyTrusted && len(awaited) == 0 {
		vouched, anyVouched = highest, true
	}
	for i := range s.Seats {
		seat, r := &s.Seats[i], reports[i]
		if r == nil || r.Stopping || !seat.InSync || seat.Retired || seat.ID == s.Primary {
			continue
		}
		if seat.trusted() || !seat.Empty && anyVouched && final(r) && r.Position.compare(vouched) >= 0 {
			able = append(able, candidate{seat, r.Position})
		}
	}
	if s.Durability == Async && !s.unopened() && choose(able) == nil || s.abandoned() && !hadVolumes(s) {
		able = append(able, bestCopies(s, reports)...)
	}
	switch {
	case len(able) > 0:
		return able, nil
	case anyTrusted:
		return nil, s.seats((*Seat).trusted)
	}
	return nil, awaited
}

func hadVolumes(s *Shard) bool {
	return slices.ContainsFunc(s.Seats, func(seat Seat) bool { return seat.InSync && !seat.Ephemeral })
}

// bestCopies returns the members with the highest position, in sync or not.
func bestCopies(s *Shard, reports roll) (best []candidate) {
	for i := range s.Seats {
		seat, r := &s.Seats[i], reports[i]
		if r == nil || r.Stopping || seat.Retired || seat.Priority == 0 || seat.ID == s.Primary {
			continue
		}
		if len(best) > 0 && r.Position.compare(best[0].position) > 0 {
			best = nil
		}
		if len(best) == 0 || r.Position == best[0].position {
			best = append(best, candidate{seat, r.Position})
		}
	}
	return best
}

// choose returns the candidate to promote without an order, or nil.
func choose(able []candidate) *Seat {
	var best candidate
	for _, c := range able {
		if c.Priority != 0 && c.beats(best) {
			best = c
		}
	}
	return best.Seat
}
