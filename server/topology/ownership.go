package topology

import (
	"errors"
	"fmt"
	"slices"
)

// Serial orders all that happens to a group's slots. It has the generation in its high half.
type Serial uint64

// MoveID names one attempt at a move. It is never 0, and a later attempt in the group has a higher one.
type MoveID Serial

// Move takes slots from one shard to another, all or none. Both shards hold it while it is open. It was
// committed if To then has the slots. Any entry that takes a primary from either shard also aborts it.
type Move struct {
	ID       MoveID
	From, To ShardID
	Slots    Slots
}

// Other returns the side of the move that is not the given one.
func (m *Move) Other(side ShardID) ShardID {
	if side == m.From {
		return m.To
	}
	return m.From
}

// A deed says who had some slots at one time. A shard keeps the last that it heard of for each slot that
// it ever had or was offered, so that a rebuild can tell which of two memories is the later.
type deed struct {
	Slots  Slots
	At     Serial
	Owner  ShardID
	Vacant bool // no one had them
}

func (d deed) names(id ShardID) bool { return !d.Vacant && d.Owner == id }

func (d deed) within(slots Slots) deed {
	d.Slots = d.Slots.Intersect(slots)
	return d
}

func (s *Shard) deeded(match func(deed) bool) Slots {
	var ranges Slots
	for _, d := range s.deeds {
		if match(d) {
			ranges = append(ranges, d.Slots...)
		}
	}
	return ranges.Union(nil)
}

func (s *Shard) touched() Slots { return s.deeded(func(deed) bool { return true }) }

// Foreign returns the slots that the shard has given away, or has been offered and does not have. Any keys
// that it holds in them are left over, unless its open Move is bringing them.
func (s *Shard) Foreign() Slots {
	return s.deeded(func(d deed) bool { return !d.Vacant && d.Owner != s.ID })
}

func (s *Shard) setDeeds(deeds []deed) {
	s.deeds, s.Slots = nil, nil
	for _, d := range deeds {
		if len(d.Slots) > 0 {
			s.deeds = append(s.deeds, d)
		}
	}
	if s.Clustered {
		s.Slots = s.deeded(func(d deed) bool { return d.names(s.ID) })
	}
}

func (s *Shard) note(latest deed) {
	deeds := slices.Clone(s.deeds)
	for i := range deeds {
		deeds[i].Slots = deeds[i].Slots.Minus(latest.Slots)
	}
	s.setDeeds(append(deeds, latest))
}

func (d *draft) stamp() Serial {
	d.serial = max(d.serial, Serial(d.Group.Generation)<<generationShift) + 1
	return d.serial
}

// grant gives a shard slots. The deed covers those that it had too, so that deeds stay few.
func (d *draft) grant(s *Shard, slots Slots) deed {
	if !s.rebuilding() {
		slots = slots.Union(s.Slots)
	}
	granted := deed{Slots: slots, At: d.stamp(), Owner: s.ID}
	s.note(granted)
	return granted
}

// Unassigned returns the slots that no shard has.
func (r *Record) Unassigned() Slots {
	var owned Slots
	for _, s := range r.Shards {
		owned = append(owned, s.Slots...)
	}
	return AllSlots().Minus(owned.Union(nil))
}

// Owner returns the shard that has a slot, or nil.
func (r *Record) Owner(slot int) *Shard {
	for _, s := range r.Shards {
		if s.Slots.Has(slot) {
			return s
		}
	}
	return nil
}

func (s *Shard) mayChange(slots Slots) error {
	switch {
	case !s.Clustered:
		return fmt.Errorf("shard %d is not clustered", s.ID)
	case len(slots) == 0 || !slots.valid():
		return errors.New("the slots must be ranges in order, and at least one")
	}
	return nil
}

func (s *Shard) mayPartWith(slots Slots) error {
	if err := s.mayChange(slots); err != nil {
		return err
	}
	if lacks := slots.Minus(s.Slots); len(lacks) > 0 {
		return fmt.Errorf("shard %d does not have slot %d", s.ID, lacks[0].First)
	}
	return s.still()
}

// ErrMoving means that a shard is in a move, and the entry has to wait for its end.
var ErrMoving = errors.New("a shard is in one move at a time")

func (s *Shard) still() error {
	if s.Move != nil {
		return fmt.Errorf("%w, and shard %d is in one", ErrMoving, s.ID)
	}
	return nil
}

// Assign gives a shard slots that no shard has.
type Assign struct{ Slots Slots }

func (c *Assign) apply(d *draft, s *Shard) error {
	if err := s.mayChange(c.Slots); err != nil {
		return err
	}
	if busy := c.Slots.Minus(d.Unassigned()); len(busy) > 0 {
		return fmt.Errorf("slot %d belongs to shard %d", busy[0].First, d.Owner(busy[0].First).ID)
	}
	d.grant(s, c.Slots)
	return nil
}

// Unassign takes slots from a shard, and with them any promise about their keys: its primary serves them
// until it hears of this.
type Unassign struct{ Slots Slots }

func (c *Unassign) apply(d *draft, s *Shard) error {
	if err := s.mayPartWith(c.Slots); err != nil {
		return err
	}
	vacant := s.deeded(func(d deed) bool { return d.Vacant }).Intersect(d.Unassigned())
	s.note(deed{Slots: c.Slots.Union(vacant), At: d.stamp(), Vacant: true})
	return nil
}

// BeginMove is an entry of the shard that has the slots. Both shards need a primary.
type BeginMove struct {
	To    ShardID
	Slots Slots
}

func (c *BeginMove) apply(d *draft, s *Shard) error {
	if d.Shard(c.To) == nil || c.To == s.ID {
		return fmt.Errorf("there is no other shard %d", c.To)
	}
	to := d.edit(c.To)
	if err := errors.Join(s.mayPartWith(c.Slots), to.still()); err != nil {
		return err
	}
	for _, side := range []*Shard{s, to} {
		if side.Primary == 0 || !side.Clustered {
			return fmt.Errorf("shard %d has no primary, or is not clustered", side.ID)
		}
	}
	at := d.stamp()
	s.Move = &Move{MoveID(at), s.ID, to.ID, c.Slots}
	to.Move = s.Move
	to.note(deed{Slots: s.Slots, At: at, Owner: s.ID}.within(to.touched().Union(c.Slots)))
	return nil
}

var errMoveOver = errors.New("the move is over")

// commitMove comes only from the source's primary, which has stopped serving the slots.
type commitMove struct{ ID MoveID }

func (c *commitMove) apply(d *draft, s *Shard) error {
	move := s.Move
	if move == nil || move.ID != c.ID || move.From != s.ID || s.Primary == 0 || !d.Shard(move.To).inMove(c.ID) {
		return errMoveOver
	}
	d.closeMove(s)
	s.note(d.grant(d.edit(move.To), move.Slots).within(s.touched()))
	return nil
}

// AbortMove is an entry of either shard. After a rebuild, it says that the other shard is lost for good.
type AbortMove struct{ ID MoveID }

func (c *AbortMove) apply(d *draft, s *Shard) error {
	if !s.inMove(c.ID) {
		return errMoveOver
	}
	d.closeMove(s)
	return nil
}

func (s *Shard) inMove(id MoveID) bool { return s != nil && s.Move != nil && s.Move.ID == id }

func (d *draft) closeMove(s *Shard) {
	move := s.Move
	for _, id := range []ShardID{move.From, move.To} {
		if d.Shard(id).inMove(move.ID) {
			side := d.edit(id)
			side.Move, side.lastMove = nil, move.ID
		}
	}
}

// Delete removes a shard that has no slots and no move. Its members become Removed. A shard that is later
// made with its id begins above all its versions and epochs.
type Delete struct{}

func (*Delete) apply(d *draft, s *Shard) error {
	if !s.Clustered || len(s.Slots) > 0 {
		return fmt.Errorf("shard %d still has slots", s.ID)
	}
	at, _ := d.find(s.ID)
	d.Shards, d.floor = slices.Delete(d.Shards, at, at+1), max(d.floor, s.Version)
	return s.still()
}
