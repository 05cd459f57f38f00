package streamcmd

import (
	"cmp"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/types/stream"
)

// fields writes the pairs of a map.
type fields struct{ *command.Call }

func (f fields) number(name string, n int64) {
	f.Reply.Text(name)
	f.Reply.Int64(n)
}

func (f fields) count(name string, n int) { f.number(name, int64(n)) }

func (f fields) numberOrNull(name string, n int64, known bool) {
	if f.Reply.Text(name); !known {
		f.Reply.Null()
	} else {
		f.Reply.Int64(n)
	}
}

func (f fields) id(name string, id stream.ID) {
	f.Reply.Text(name)
	replyID(f.Call, id)
}

// named starts a map whose first pair is a name.
func (f fields) named(name []byte, pairs int) {
	f.Reply.Map(pairs)
	f.Reply.Text("name")
	f.Reply.Bulk(name)
}

func (f fields) progress(s *stream.Stream, g *stream.Group) {
	f.id("last-delivered-id", g.LastID)
	f.numberOrNull("entries-read", g.EntriesRead, g.EntriesRead != stream.Unknown)
	lag, known := s.Lag(g)
	f.numberOrNull("lag", lag, known)
}

func describedStream(c *command.Call) (*stream.Stream, error) {
	s, err := read(c, 2)
	if s == nil {
		return nil, cmp.Or[error](err, command.ErrNoSuchKey)
	}
	return s, nil
}

func infoGroups(c *command.Call) error {
	s, err := describedStream(c)
	if err != nil {
		return err
	}
	f := fields{c}
	c.Reply.Array(s.GroupCount())
	for g := range s.Groups {
		f.named(g.Name(), 6)
		f.count("consumers", g.ConsumerCount())
		f.count("pending", g.PendingCount())
		f.progress(s, g)
	}
	return nil
}

func infoConsumers(c *command.Call) error {
	s, err := describedStream(c)
	if err != nil {
		return err
	}
	g := s.Group(c.Args[3])
	if g == nil {
		return noGroupInKey(c)
	}
	f, now := fields{c}, c.Tx.Now()
	c.Reply.Array(g.ConsumerCount())
	for consumer := range g.Consumers {
		f.named(consumer.Name(), 4)
		f.count("pending", consumer.PendingCount())
		f.number("idle", max(now-consumer.Seen, 0))
		if consumer.Active == stream.Unknown {
			f.number("inactive", stream.Unknown)
		} else {
			f.number("inactive", max(now-consumer.Active, 0))
		}
	}
	return nil
}

func infoStream(c *command.Call) error {
	s, err := describedStream(c)
	if err != nil {
		return err
	}
	const usualCount = 10
	f := fields{c}
	switch args := len(c.Args); {
	case args == 3:
		f.brief(s)
	case args == 4 && c.Is(3, "FULL"):
		f.full(s, usualCount)
	case args == 6 && c.Is(3, "FULL") && c.Is(4, "COUNT"):
		count, err := c.Int(5)
		if err != nil {
			return err
		} else if count < 0 {
			count = usualCount
		}
		f.full(s, cmp.Or(int(count), everything))
	default:
		return c.BadSubcommandSyntax()
	}
	return nil
}

// overview starts the map that describes a stream, which will have some more pairs.
func (f fields) overview(s *stream.Stream, more int) {
	f.Reply.Map(13 + more)
	f.count("length", s.Len())
	f.count("radix-tree-keys", s.NodeCount())
	f.count("radix-tree-nodes", 1+s.IndexPages())
	f.id("last-generated-id", s.LastID)
	f.id("max-deleted-entry-id", s.MaxDeletedID)
	f.number("entries-added", s.EntriesAdded)
	f.id("recorded-first-entry-id", s.FirstID())
	// Clients expect these, which are what Redis says of a stream that never had XADD IDMP.
	f.count("idmp-duration", 100)
	f.count("idmp-maxsize", 100)
	for _, name := range [...]string{"pids-tracked", "iids-tracked", "iids-added", "iids-duplicates"} {
		f.count(name, 0)
	}
}

func (f fields) brief(s *stream.Stream) {
	f.overview(s, 3)
	f.count("groups", s.GroupCount())
	var cursor stream.Cursor
	cursor.Forward(s, stream.ID{}, stream.MaxID)
	f.nextEntry("first-entry", &cursor)
	cursor.Backward(s, stream.ID{}, stream.MaxID)
	f.nextEntry("last-entry", &cursor)
}

func (f fields) nextEntry(name string, cursor *stream.Cursor) {
	if f.Reply.Text(name); cursor.Next() {
		replyEntry(f.Call, &cursor.Entry, 2)
	} else {
		f.Reply.Null()
	}
}

// full lists up to count entries of the stream and of each pending list.
func (f fields) full(s *stream.Stream, count int) {
	f.overview(s, 2)
	f.Reply.Text("entries")
	var cursor stream.Cursor
	cursor.Forward(s, stream.ID{}, stream.MaxID)
	replyEntries(f.Call, &cursor, cursor.Next(), count)
	f.Reply.Text("groups")
	f.Reply.Array(s.GroupCount())
	for g := range s.Groups {
		f.named(g.Name(), 8)
		f.progress(s, g)
		f.count("pel-count", g.PendingCount())
		f.count("nacked-count", g.ReleasedCount())
		f.pending(g, nil, min(count, g.PendingCount()))
		f.Reply.Text("consumers")
		f.Reply.Array(g.ConsumerCount())
		for consumer := range g.Consumers {
			f.named(consumer.Name(), 5)
			f.number("seen-time", consumer.Seen)
			f.number("active-time", consumer.Active)
			f.count("pel-count", consumer.PendingCount())
			f.pending(g, consumer, min(count, consumer.PendingCount()))
		}
	}
}

// pending lists the first entries of a consumer, or of the whole group with their owners.
func (f fields) pending(g *stream.Group, owner *stream.Consumer, left int) {
	f.Reply.Text("pending")
	f.Reply.Array(left)
	g.WalkPending(owner, stream.ID{}, func(id stream.ID, d *stream.Delivery) bool {
		if owner == nil {
			f.Reply.Array(4)
			replyID(f.Call, id)
			replyOwner(f.Call, d)
		} else {
			f.Reply.Array(3)
			replyID(f.Call, id)
		}
		f.Reply.Int64(d.Time())
		f.Reply.Int64(d.Count)
		left--
		return left > 0
	})
}
