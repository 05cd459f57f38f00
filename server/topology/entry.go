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

// A Change is Create, Configure, Retire, Delete, Assign, Unassign, BeginMove or AbortMove, or one of those
// that members and voters make among themselves.
type Change interface {
	coded
	apply(*draft, *Shard) error
}

// Create makes a shard. It opens once all of Founders have started, with the longest log among them.
type Create struct {
	Settings
	Founders []ID
	Slots    Slots // if any, as by Assign
}

func (c *Create) apply(d *draft, s *Shard) error {
	s.Settings, s.Released = c.Settings, s.Epoch
	s.await(c.Founders)
	if slices.ContainsFunc(d.Shards, func(other *Shard) bool { return other.Clustered != s.Clustered }) {
		return errors.New("a group's shards are all clustered, or none is")
	}
	if len(c.Slots) > 0 {
		return (&Assign{c.Slots}).apply(d, s)
	}
	return nil
}

// Configure changes a shard's settings. An epoch has one durability, so a change of that ends the epoch.
// Clustered changes only in a group of one shard, which gains or gives up all slots with it.
type Configure struct{ Settings }

func (c *Configure) apply(d *draft, s *Shard) error {
	if c.Clustered != s.Clustered {
		if len(d.Shards) > 1 || s.Move != nil {
			return errors.New("only a group of one shard enters or leaves cluster mode")
		}
		s.Clustered = c.Clustered
		d.grant(s, AllSlots())
	}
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

func (c *Retire) apply(_ *draft, s *Shard) error {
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
	Run     uint64
	Clean   Version // its last start, if it stopped cleanly from that one
	Blank   bool    // it has neither data nor any memory of a start
	Knew    []ID    // the members in the last record on which it acted
	Recalls *Shard  // its last record of an earlier generation, if that told of slots
}

func (c *register) apply(d *draft, s *Shard) error {
	if s.unopened() && c.Recalls != nil && c.Recalls.ID == s.ID {
		s.recall(c.Recalls)
		d.settleSlots()
	}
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

// announce records a member's Card.
type announce struct {
	Member ID
	Card   Card
}

func (c *announce) apply(_ *draft, s *Shard) error {
	seat := s.Seat(c.Member)
	if seat == nil {
		return fmt.Errorf("%x is not a member", c.Member)
	}
	seat.Card = c.Card
	return nil
}

// resize is a primary's new in-sync set.
type resize struct{ InSync []ID }

func (c *resize) apply(_ *draft, s *Shard) error {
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

func (c *promote) apply(d *draft, s *Shard) error {
	seat := s.Seat(c.Member)
	switch {
	case seat == nil || seat.Retired || seat.Run == 0:
		return fmt.Errorf("%x is not a member that has started", c.Member)
	case !seat.InSync && s.Durability != Async && !s.abandoned():
		return fmt.Errorf("%x is not in sync", c.Member)
	}
	if _, waits := d.unheard(s); waits {
		return fmt.Errorf("shard %d has yet to say how move %x ended", s.Move.Other(s.ID), s.Move.ID)
	}
	if s.rebuilding() && len(s.Slots) > 0 {
		d.grant(s, s.Slots) // from now on, no memory of an earlier generation takes them away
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

// A draft is a record while an entry is applied to it.
type draft struct {
	Record
	edited []*Shard
}

// edit returns the next version of a shard that exists.
func (d *draft) edit(id ShardID) *Shard {
	s := d.Shard(id)
	if !slices.Contains(d.edited, s) {
		next := *s
		next.Seats = slices.Clone(s.Seats)
		s = d.begin(&next)
	}
	return s
}

func (d *draft) begin(s *Shard) *Shard {
	s.Version++
	d.put(s)
	d.edited = append(d.edited, s)
	return s
}

// Check returns why an entry would be refused, or nil.
func (r Record) Check(e Entry) error {
	_, err := r.apply(e)
	return err
}

func (e Entry) creates() bool {
	switch e.Change.(type) {
	case *Create, *restore:
		return true
	}
	return false
}

// apply returns the record after an entry. An entry that fails does so on every voter, and changes nothing.
func (r Record) apply(e Entry) (Record, error) {
	before := r.Shard(e.Shard)
	if e.creates() != (before == nil) || before != nil && before.Version != e.Version {
		return r, ErrStale
	}
	d := &draft{Record: r}
	d.Shards = slices.Clone(r.Shards)
	if before == nil {
		d.begin(r.newShard(e.Shard))
	}
	next := d.edit(e.Shard)
	if err := e.Change.apply(d, next); err != nil {
		return r, err
	}
	if next.Move != nil && before != nil && (next.Primary != before.Primary || next.Epoch != before.Epoch) {
		d.closeMove(next)
	}
	if err := next.validate(); err != nil {
		return r, err
	}
	for _, seat := range next.Seats {
		if before != nil && before.Seat(seat.ID) != nil {
			continue
		}
		for _, other := range r.Shards {
			if other.Seat(seat.ID) != nil {
				return r, fmt.Errorf("%x is a member of shard %d", seat.ID, other.ID)
			}
		}
	}
	return d.Record, nil
}
