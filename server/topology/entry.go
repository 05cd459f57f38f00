package topology

import (
	"errors"
	"fmt"
	"slices"
)

// ErrStale means that the shard has changed since the entry was made.
var ErrStale = errors.New("the shard has changed")

// Entry is a compare-and-set: it changes a shard only at the version that its author saw. So it may be
// sent any number of times, and its fate is known as soon as any later version is.
type Entry struct {
	Shard   ShardID
	Version Version // 0 for Create
	Change  Change
}

// A Change is Create, Configure or Retire, or one of those that members and voters make among themselves.
type Change interface {
	coded
	apply(*Shard) error
}

// Create makes a shard. It opens once all of Founders have started, with the longest log among them.
type Create struct {
	Settings
	Founders []ID
}

func (c *Create) apply(s *Shard) error {
	s.Settings, s.Released = c.Settings, s.Epoch
	s.await(c.Founders)
	return nil
}

// Configure changes a shard's settings. An epoch has one durability, so a change of that ends the epoch.
type Configure struct{ Settings }

func (c *Configure) apply(s *Shard) error {
	if c.Durability != s.Durability {
		for i := range s.Seats {
			if seat := &s.Seats[i]; s.Durability == Async && seat.InSync && seat.ID != s.Primary {
				seat.Suspect = true // no one waited for it
			}
		}
		s.Primary = 0
	}
	s.Settings = c.Settings
	return nil
}

// Retire removes a member. For one that is in sync, it says that the member has stopped for good: the
// shard no longer waits for whatever it alone holds.
type Retire struct{ Member ID }

func (c *Retire) apply(s *Shard) error {
	seat := s.Seat(c.Member)
	if seat == nil || seat.Retired {
		return fmt.Errorf("%x is not a member", c.Member)
	}
	seat.Retired = true
	if s.Primary == c.Member {
		s.Primary = 0
	}
	s.sweep()
	return nil
}

// register gives a seat to a process that has just started.
type register struct {
	Member ID
	Profile
	Run   uint64
	Clean Version // its last start, if it stopped cleanly from that one
	Blank bool    // it has neither data nor any memory of a start
	Knew  []ID    // the members in the last record on which it acted
}

func (c *register) apply(s *Shard) error {
	if s.unopened() && len(c.Knew) > 0 {
		s.await(c.Knew)
	}
	seat := s.Seat(c.Member)
	if seat == nil {
		seat = s.add(Seat{ID: c.Member})
	}
	if seat.Retired {
		return errors.New("the member is retired")
	}
	if seat.InSync {
		seat.Suspect = seat.Suspect || c.Clean != seat.Started
		seat.Empty = seat.Empty || c.Blank && !s.fresh()
	}
	seat.Profile, seat.Run, seat.Started = c.Profile, c.Run, s.Version
	if s.Primary == c.Member {
		s.Primary = 0
	}
	return nil
}

// resize is a primary's new in-sync set.
type resize struct{ InSync []ID }

func (c *resize) apply(s *Shard) error {
	if s.Primary == 0 {
		return errors.New("only a primary changes the in-sync set")
	}
	for i := range s.Seats {
		s.Seats[i].InSync = slices.Contains(c.InSync, s.Seats[i].ID)
	}
	s.sweep()
	return nil
}

// promote begins an epoch. It takes no one out of the in-sync set.
type promote struct {
	Member ID
	Cause  Cause
}

func (c *promote) apply(s *Shard) error {
	seat := s.Seat(c.Member)
	switch {
	case seat == nil || seat.Retired || seat.Run == 0:
		return fmt.Errorf("%x is not a member that has started", c.Member)
	case !seat.InSync && s.Durability != Async && !s.abandoned():
		return fmt.Errorf("%x is not in sync", c.Member)
	}
	s.Failed = 0
	switch c.Cause {
	case Failure, Forced:
		s.Failed = s.Primary
	case Switchover:
		s.Released = s.Epoch
	}
	seat.InSync, seat.Suspect, seat.Empty = true, false, false
	s.Epoch++
	s.Primary, s.Cause = c.Member, c.Cause
	return nil
}

// sweep forgets what matters only inside the in-sync set.
func (s *Shard) sweep() {
	s.Seats = slices.DeleteFunc(s.Seats, func(seat Seat) bool { return seat.Retired && !seat.InSync })
	for i := range s.Seats {
		if seat := &s.Seats[i]; !seat.InSync {
			seat.Suspect, seat.Empty = false, false
		}
	}
}

// apply returns the record after an entry. An entry that fails does so on every voter, and changes nothing.
func (r Record) apply(e Entry) (Record, error) {
	at, exists := r.find(e.Shard)
	_, creates := e.Change.(*Create)
	if creates == exists || exists && r.Shards[at].Version != e.Version {
		return r, ErrStale
	}
	next := r.newShard(e.Shard)
	if exists {
		*next = *r.Shards[at]
		next.Seats = slices.Clone(next.Seats)
	}
	next.Version++
	if err := e.Change.apply(next); err != nil {
		return r, err
	}
	if err := next.validate(); err != nil {
		return r, err
	}
	for _, other := range r.Shards {
		for _, seat := range next.Seats {
			if other.ID != next.ID && other.Seat(seat.ID) != nil {
				return r, fmt.Errorf("%x is a member of shard %d", seat.ID, other.ID)
			}
		}
	}
	r.Shards = slices.Clone(r.Shards)
	if exists {
		r.Shards[at] = next
	} else {
		r.Shards = slices.Insert(r.Shards, at, next)
	}
	return r, nil
}
