package rdb

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/stream"
)

// In version 11 every pending entry has a consumer. Those that XNACK released are written as delivered
// at time zero to the consumer with the empty name, which is how XPENDING shows them. If the group has
// no such consumer, one that was seen at this time stands in.
const seenByStandIn = 0

func encodeStream(e *Encoder, root arena.Ref) {
	s := stream.At(root)
	e.Count(s.NodeCount())
	for base, p := range s.Nodes {
		e.Count(stream.IDSize)
		e.rawID(base)
		e.String(p)
	}
	e.Count(s.Len())
	e.id(s.LastID)
	e.id(s.FirstID())
	e.id(s.MaxDeletedID)
	e.Length(uint64(s.EntriesAdded))
	e.Count(s.GroupCount())
	for g := range s.Groups {
		e.group(g)
	}
}

func (e *Encoder) id(id stream.ID) {
	e.Length(id.Ms)
	e.Length(id.Seq)
}

func (e *Encoder) rawID(id stream.ID) {
	binary := id.Binary()
	e.Raw(binary[:])
	e.pass()
}

func (e *Encoder) group(g *stream.Group) {
	e.String(g.Name())
	e.id(g.LastID)
	e.Length(uint64(g.EntriesRead))
	e.Count(g.PendingCount())
	g.WalkPending(nil, stream.ID{}, func(id stream.ID, delivery *stream.Delivery) bool {
		e.rawID(id)
		e.Millis(delivery.Time())
		e.Length(uint64(delivery.Count))
		return true
	})
	released := g.Released()
	if len(released) > 0 && g.Consumer(nil) == nil {
		e.Count(g.ConsumerCount() + 1)
		e.consumer(g, &stream.Consumer{Seen: seenByStandIn, Active: stream.Unknown}, released)
		released = nil
	} else {
		e.Count(g.ConsumerCount())
	}
	for c := range g.Consumers {
		e.consumer(g, c, released) // the empty name comes first
		released = nil
	}
}

func (e *Encoder) consumer(g *stream.Group, c *stream.Consumer, released []stream.ID) {
	e.String(c.Name())
	e.Millis(c.Seen)
	e.Millis(c.Active)
	e.Count(len(released) + c.PendingCount())
	for _, id := range released {
		e.rawID(id)
	}
	g.WalkPending(c, stream.ID{}, func(id stream.ID, _ *stream.Delivery) bool {
		e.rawID(id)
		return true
	})
}

func decodeStream(d *Decoder, form Form, _ *config.Settings) arena.Ref {
	root := stream.New()
	s := stream.At(root)
	for nodes := d.Count(); nodes > 0 && d.OK(); nodes-- {
		d.streamNode(s)
	}
	length, lastID := d.Length(), d.id()
	if length != uint64(s.Len()) || lastID.Less(s.LastID) {
		d.Failf("a stream's length or last ID contradicts its entries")
	}
	s.LastID, s.EntriesAdded = lastID, int64(length)
	if form >= FormStream2 {
		d.id() // the first entry's, which the nodes have told
		s.MaxDeletedID, s.EntriesAdded = d.id(), int64(d.Length())
	}
	for groups := d.Count(); groups > 0 && d.OK(); groups-- {
		d.group(s, form)
	}
	if form >= FormStream4 {
		d.skipIdempotentIDs()
	}
	return root
}

func (d *Decoder) id() stream.ID { return stream.ID{Ms: d.Length(), Seq: d.Length()} }

func (d *Decoder) rawID() stream.ID {
	return stream.IDFromBinary([stream.IDSize]byte(d.Raw(stream.IDSize)))
}

func (d *Decoder) streamNode(s *stream.Stream) {
	base := d.String()
	if len(base) != stream.IDSize {
		d.Failf("a stream node's ID has %d bytes", len(base))
	}
	p, err := listpack.Validate(d.String())
	if d.Fail(err); d.OK() {
		d.Fail(s.AppendNode(stream.IDFromBinary([stream.IDSize]byte(base)), p))
	}
}

func (d *Decoder) group(s *stream.Stream, form Form) {
	g := s.AddGroup(d.String(), d.id(), stream.Unknown)
	if g == nil {
		d.Failf("a stream has two groups of one name")
		return
	}
	if form >= FormStream2 {
		g.EntriesRead = int64(d.Length())
	} else {
		s.GuessEntriesRead(g)
	}
	pending := d.Count()
	for i := 0; i < pending && d.OK(); i++ {
		g.Assign(d.rawID(), nil, d.Millis()).Count = int64(d.Length())
	}
	placed := 0
	for consumers := d.Count(); consumers > 0 && d.OK(); consumers-- {
		placed += d.consumer(g, form)
	}
	if form >= FormStream5 {
		placed += d.owned(g, nil)
	}
	if placed != pending || g.PendingCount() != pending {
		d.Failf("a group's pending entries are not those of its consumers")
	}
}

// consumer reads a consumer and returns how many pending entries were listed with it.
func (d *Decoder) consumer(g *stream.Group, form Form) int {
	c := g.AddConsumer(d.String(), d.Millis())
	if c == nil {
		d.Failf("a group has two consumers of one name")
		return 0
	}
	if c.Active = c.Seen; form >= FormStream3 {
		c.Active = d.Millis()
	}
	count := d.owned(g, c)
	if len(c.Name()) == 0 && c.Seen == seenByStandIn && c.PendingCount() == 0 {
		g.RemoveConsumer(c)
	}
	return count
}

// owned reads a list of pending IDs and gives them to a consumer, or releases them in that order.
func (d *Decoder) owned(g *stream.Group, c *stream.Consumer) int {
	count := d.Count()
	for i := 0; i < count && d.OK(); i++ {
		id := d.rawID()
		switch delivery := g.Pending(id); {
		case delivery == nil || delivery.Owner() != nil:
			d.Failf("the pending entry %v is unknown to its group or has two consumers", id)
		case c == nil || (len(c.Name()) == 0 && delivery.Time() == 0):
			g.Assign(id, nil, 0)
		default:
			g.Assign(id, c, delivery.Time())
		}
	}
	return count
}
