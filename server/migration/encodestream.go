package migration

import (
	"bytes"
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/stream"
)

func (b *builder) id(id stream.ID) *builder {
	b.text = id.Append(b.text[:0])
	return b.add(b.text)
}

// stream keeps all but the times at which consumers were last seen and active, which no command sets.
// Only an entry that exists can be claimed, so stand-ins take the place of pending entries that are gone.
func (b *builder) stream(root arena.Ref) {
	s := stream.At(root)
	gone := goneButPending(s)
	b.entries(s, gone)
	for g := range s.Groups {
		b.group(g)
	}
	if s.Len() == 0 {
		b.start("XTRIM").words("MAXLEN", "0").end()
	} else {
		// Unlike a deletion, a trim leaves no trace in the greatest deleted ID.
		for _, id := range gone {
			if id.Less(s.FirstID()) {
				next, _ := id.Next()
				b.start("XTRIM").words("MINID").id(next).end()
			} else {
				b.start("XDEL").id(id).end()
			}
		}
	}
	b.start("XSETID").id(s.LastID).words("ENTRIESADDED").int(s.EntriesAdded).words("MAXDELETEDID").id(s.MaxDeletedID).end()
	for g := range s.Groups {
		b.start("XGROUP", "SETID").add(g.Name()).id(g.LastID).words("ENTRIESREAD").int(g.EntriesRead).end()
	}
}

func goneButPending(s *stream.Stream) (gone []stream.ID) {
	for g := range s.Groups {
		g.WalkPending(nil, stream.ID{}, func(id stream.ID, _ *stream.Delivery) bool {
			if !s.Has(id) {
				gone = append(gone, id)
			}
			return true
		})
	}
	slices.SortFunc(gone, func(x, y stream.ID) int {
		a, b := x.Binary(), y.Binary()
		return bytes.Compare(a[:], b[:])
	})
	return slices.Compact(gone)
}

func (b *builder) entries(s *stream.Stream, gone []stream.ID) {
	standIn := func(id stream.ID) { b.start("XADD").id(id).words("", "").end() }
	if s.Len() == 0 && len(gone) == 0 {
		standIn(stream.ID{Seq: 1})
	}
	var c stream.Cursor
	for c.Forward(s, stream.ID{}, stream.MaxID); c.Next(); {
		for ; len(gone) > 0 && gone[0].Less(c.ID); gone = gone[1:] {
			standIn(gone[0])
		}
		b.start("XADD").id(c.ID)
		for range c.Fields {
			name, value := c.Entry.Next()
			b.element(name).element(value)
		}
		b.end()
	}
	for _, id := range gone {
		standIn(id)
	}
}

func (b *builder) group(g *stream.Group) {
	b.start("XGROUP", "CREATE").add(g.Name()).id(g.LastID).end()
	for c := range g.Consumers {
		b.start("XGROUP", "CREATECONSUMER").add(g.Name()).add(c.Name()).end()
	}
	g.WalkPending(nil, stream.ID{}, func(id stream.ID, d *stream.Delivery) bool {
		if owner := d.Owner(); owner != nil {
			b.start("XCLAIM").add(g.Name()).add(owner.Name()).int(0).id(id).
				words("TIME").int(d.Time()).words("RETRYCOUNT").int(d.Count).words("FORCE", "JUSTID").end()
		}
		return true
	})
	for _, id := range g.Released() {
		b.start("XNACK").add(g.Name()).words("FAIL", "IDS", "1").id(id).words("RETRYCOUNT").int(g.Pending(id).Count).words("FORCE").end()
	}
}
