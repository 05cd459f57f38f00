package stream

import "redkite.dev/redkite/server/arena"

// Cursor walks the entries of a range. After Next has returned true it is the entry that it came to.
// A change to the stream's entries ends it.
type Cursor struct {
	Entry
	stream      *Stream
	node        node
	at          int
	first, last ID
	reverse     bool
	done        bool
}

// Forward starts a walk from first up to last.
func (c *Cursor) Forward(s *Stream, first, last ID) {
	if c.begin(s, first, last, false); c.done {
		return
	}
	if !s.firstID.Less(first) {
		c.enter(s.nodes.first())
		c.at += s.trimmed
		return
	}
	it := s.nodes.floor(first)
	c.enter(it)
	// Readers that keep up ask for what was added last.
	if it.id != first && it == s.nodes.last() && nearer(s.LastID, it.id, first) {
		c.backUpTo(first)
	}
}

// nearer guesses whether there are fewer entries from id up to last than from base up to id.
func nearer(last, base, id ID) bool {
	if last.Ms != base.Ms {
		return 3*(last.Ms-id.Ms) < last.Ms-base.Ms
	}
	return 3*(last.Seq-id.Seq) < last.Seq-base.Seq
}

// backUpTo moves from the end of the node to before its first live entry at or after an ID.
func (c *Cursor) backUpTo(id ID) {
	for c.at = c.node.pack.End(); c.at > c.node.body; c.at = c.start {
		if c.node.read(c.node.before(c.at), &c.Entry); !c.deleted && c.ID.Less(id) {
			return
		}
	}
}

// Backward starts a walk from last down to first.
func (c *Cursor) Backward(s *Stream, first, last ID) {
	if c.begin(s, first, last, true); !c.done {
		c.enter(s.nodes.floor(last))
	}
}

// Find moves to the entry with an ID, and reports whether there is one.
func (c *Cursor) Find(s *Stream, id ID) bool {
	c.Forward(s, id, id)
	return c.Next()
}

// Seek is Find for a cursor that Find or Seek has placed, or a zero one. It walks on from where it is
// when the entry is ahead in the same node, which makes a pass over rising IDs linear.
func (c *Cursor) Seek(s *Stream, id ID) bool {
	if c.stream == nil || c.done || !c.ID.Less(id) || s.nodes.floor(id).id != c.node.base {
		return c.Find(s, id)
	}
	c.first, c.last = id, id
	return c.Next()
}

func (c *Cursor) begin(s *Stream, first, last ID, reverse bool) {
	c.stream, c.first, c.last, c.reverse = s, first, last, reverse
	c.done = s.length == 0 || last.Less(first) || s.LastID.Less(first) || last.Less(s.firstID)
}

func (c *Cursor) enter(it *item[arena.Ref]) {
	c.node = viewNode(it)
	c.pack, c.at = c.node.pack, c.node.body
	if c.reverse {
		c.at = c.pack.End()
	}
}

// Next moves to the next entry, and reports whether there is one.
func (c *Cursor) Next() bool {
	if c.reverse {
		return c.previous()
	}
	for !c.done {
		if c.at == c.pack.End() {
			later := c.stream.nodes.after(c.node.base)
			if len(later) == 0 {
				break
			}
			c.enter(&later[0])
		}
		c.at = c.node.read(c.at, &c.Entry)
		if c.deleted || c.ID.Less(c.first) {
			continue
		}
		if c.last.Less(c.ID) {
			break
		}
		return true
	}
	c.done = true
	return false
}

func (c *Cursor) previous() bool {
	for !c.done {
		if c.at == c.node.body {
			if !c.stream.firstID.Less(c.node.base) {
				break
			}
			before, _ := c.node.base.Prev()
			c.enter(c.stream.nodes.floor(before))
		}
		c.at = c.node.before(c.at)
		c.node.read(c.at, &c.Entry)
		if c.deleted || c.last.Less(c.ID) {
			continue
		}
		if c.ID.Less(c.first) {
			break
		}
		return true
	}
	c.done = true
	return false
}
