package stream

import (
	"cmp"
	"slices"

	"redkite.dev/redkite/server/arena"
)

// Unknown stands for a count of entries read that cannot be told, or a time that never was.
const Unknown = -1

// Group is a consumer group.
type Group struct {
	label
	// LastID is the ID of the last entry delivered.
	LastID ID
	// EntriesRead is how many of the stream's EntriesAdded lie at or before LastID, or Unknown.
	EntriesRead int64

	pending   tree[Delivery]
	consumers roster
	released  int
	turns     uint64
	// byAge maps each delivery's time and turn to its ID. Few groups are ever asked for that order, so it
	// is kept only from the first time on.
	byAge     tree[ID]
	keepsAges bool
}

// Consumer is a member of a group.
type Consumer struct {
	label
	// Seen is when it last asked for entries, and Active when it last got one, or Unknown.
	Seen, Active int64

	self    arena.Ref
	pending tree[struct{}]
}

// Delivery is the state of an entry that is pending in a group.
type Delivery struct {
	// Count is how many times the entry was delivered.
	Count int64

	time  int64
	owner arena.Ref
	// turn orders the deliveries of one millisecond.
	turn uint64
}

// Time returns when the entry was last delivered, or zero if it is released.
func (d *Delivery) Time() int64 { return d.time }

// Owner returns who has the entry, or nil if it is released.
func (d *Delivery) Owner() *Consumer {
	if d.owner == 0 {
		return nil
	}
	return arena.At[Consumer](d.owner)
}

func (d *Delivery) age() ID { return ID{uint64(max(d.time, 0)), d.turn} }

// Group returns the group with a name, or nil.
func (s *Stream) Group(name []byte) *Group { return lookUp[Group](&s.groups, name) }

// GroupCount returns the number of groups.
func (s *Stream) GroupCount() int { return s.groups.count }

// Groups yields the groups in the order of their names.
func (s *Stream) Groups(yield func(*Group) bool) { each(&s.groups, yield) }

// AddGroup returns a new group, or nil if the name is taken.
func (s *Stream) AddGroup(name []byte, lastID ID, entriesRead int64) *Group {
	r := enrol[Group](&s.groups, name)
	if r == 0 {
		return nil
	}
	g := arena.At[Group](r)
	g.LastID, g.EntriesRead = lastID, entriesRead
	return g
}

// RemoveGroup frees a group.
func (s *Stream) RemoveGroup(g *Group) {
	r := s.groups.strike(g.Name())
	g.allocations(free)
	arena.Free(r)
}

// Consumer returns the consumer with a name, or nil.
func (g *Group) Consumer(name []byte) *Consumer { return lookUp[Consumer](&g.consumers, name) }

// ConsumerCount returns the number of consumers.
func (g *Group) ConsumerCount() int { return g.consumers.count }

// Consumers yields the consumers in the order of their names.
func (g *Group) Consumers(yield func(*Consumer) bool) { each(&g.consumers, yield) }

// AddConsumer returns a new consumer, or nil if the name is taken.
func (g *Group) AddConsumer(name []byte, now int64) *Consumer {
	r := enrol[Consumer](&g.consumers, name)
	if r == 0 {
		return nil
	}
	c := arena.At[Consumer](r)
	c.self, c.Seen, c.Active = r, now, Unknown
	return c
}

// RemoveConsumer frees a consumer, and forgets the entries that it had pending.
func (g *Group) RemoveConsumer(c *Consumer) {
	for c.pending.count > 0 {
		g.Ack(c.pending.last().id)
	}
	r := g.consumers.strike(c.Name())
	arena.Free(c.text)
	arena.Free(r)
}

// PendingCount returns the number of pending entries, the released ones among them.
func (g *Group) PendingCount() int { return g.pending.count }

// ReleasedCount returns the number of pending entries that have no owner.
func (g *Group) ReleasedCount() int { return g.released }

// PendingCount returns the number of entries that the consumer has.
func (c *Consumer) PendingCount() int { return c.pending.count }

// PendingSpan returns the least and the greatest pending ID of a group that has some.
func (g *Group) PendingSpan() (first, last ID) { return g.pending.first().id, g.pending.last().id }

// Pending returns the delivery of an ID, or nil. Adding or removing a pending entry ends the pointer.
func (g *Group) Pending(id ID) *Delivery { return g.pending.find(id) }

// NextPending returns the first pending entry at or after an ID, with a nil delivery if there is none.
func (g *Group) NextPending(from ID) (ID, *Delivery) { return firstOf(g.pending.from(from)) }

// PendingAfter is NextPending for the IDs above one.
func (g *Group) PendingAfter(id ID) (ID, *Delivery) { return firstOf(g.pending.after(id)) }

func firstOf(items []item[Delivery]) (ID, *Delivery) {
	if len(items) == 0 {
		return ID{}, nil
	}
	return items[0].id, &items[0].value
}

// WalkPending yields the pending entries from an ID on, only those of owner unless that is nil.
// None may be added, removed or given another owner meanwhile.
func (g *Group) WalkPending(owner *Consumer, from ID, yield func(ID, *Delivery) bool) {
	if owner == nil {
		g.pending.walk(from, yield)
		return
	}
	owner.pending.walk(from, func(id ID, _ *struct{}) bool { return yield(id, g.Pending(id)) })
}

// Assign makes an ID pending for a consumer since a time, or releases it if the consumer is nil.
// A delivery that it adds has a Count of zero.
func (g *Group) Assign(id ID, c *Consumer, time int64) *Delivery {
	d, added := g.pending.insert(id)
	if !added && g.keepsAges {
		g.byAge.remove(d.age())
	}
	if added || d.Owner() != c {
		if !added {
			g.disown(id, d)
		}
		if c == nil {
			d.owner = 0
			g.released++
		} else {
			d.owner = c.self
			c.pending.insert(id)
		}
	}
	g.turns++
	d.time, d.turn = time, g.turns
	if g.keepsAges {
		g.recordAge(id, d)
	}
	return d
}

func (g *Group) disown(id ID, d *Delivery) {
	if owner := d.Owner(); owner != nil {
		owner.pending.remove(id)
	} else {
		g.released--
	}
}

func (g *Group) recordAge(id ID, d *Delivery) bool {
	place, _ := g.byAge.insert(d.age())
	*place = id
	return true
}

// Ack forgets a pending entry, and reports whether there was one.
func (g *Group) Ack(id ID) bool {
	d, found := g.pending.remove(id)
	if found {
		g.disown(id, &d)
		if g.keepsAges {
			g.byAge.remove(d.age())
		}
	}
	return found
}

// WalkOldest yields the pending entries in the order of their delivery, the released ones first.
// None may be changed meanwhile.
func (g *Group) WalkOldest(yield func(id ID, time int64) bool) {
	if !g.keepsAges {
		g.keepsAges = true
		g.pending.walk(ID{}, g.recordAge)
	}
	g.byAge.walk(ID{}, func(age ID, id *ID) bool { return yield(*id, int64(age.Ms)) })
}

// KeepsAges reports whether WalkOldest was ever called.
func (g *Group) KeepsAges() bool { return g.keepsAges }

// Released returns the pending entries that have no owner, in the order in which they lost it.
func (g *Group) Released() []ID {
	if g.released == 0 {
		return nil
	}
	ids := make([]ID, 0, g.released)
	g.pending.walk(ID{}, func(id ID, d *Delivery) bool {
		if d.owner == 0 {
			ids = append(ids, id)
		}
		return len(ids) < g.released
	})
	slices.SortFunc(ids, func(a, b ID) int { return cmp.Compare(g.Pending(a).turn, g.Pending(b).turn) })
	return ids
}
