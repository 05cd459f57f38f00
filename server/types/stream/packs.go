package stream

import (
	"errors"
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

var (
	errNodeLayout = errors.New("a stream node is not laid out as its counts say")
	errNodeOrder  = errors.New("a stream's entries are out of order")
)

// Nodes yields each node's base ID and bytes.
func (s *Stream) Nodes(yield func(ID, listpack.Pack) bool) {
	s.nodes.walk(ID{}, func(base ID, r *arena.Ref) bool { return yield(base, listpack.View(*r)) })
}

// AppendNode checks an untrusted node in a valid pack and adds a copy after the others. It leaves
// LastID at the node's last entry.
func (s *Stream) AppendNode(base ID, p listpack.Pack) error {
	if !isNode(p) {
		return errNodeLayout
	}
	n := parseNode(base, p)
	first, last := ID{}, s.LastID
	for at, e := n.body, (Entry{}); at < p.End(); {
		if at = n.read(at, &e); e.deleted {
			continue
		}
		if !last.Less(e.ID) || e.ID.Less(base) || !s.LastID.Less(base) {
			return errNodeOrder
		}
		if last = e.ID; first.IsZero() {
			first = e.ID
		}
	}
	if n.live == 0 {
		return nil
	}
	if s.length == 0 {
		s.firstID = first
	}
	place, _ := s.nodes.insert(base)
	*place = arena.Copy(p)
	s.length += n.live
	s.LastID = last
	return nil
}

// checker reads a pack that may not be a node. After a mismatch it reads nothing more.
type checker struct {
	pack listpack.Pack
	at   int
	ok   bool
}

func (c *checker) integer(least, most int64) int64 {
	if c.ok = c.ok && c.at < c.pack.End(); !c.ok {
		return 0
	}
	e, next := c.pack.Read(c.at)
	c.at, c.ok = next, e.IsInt() && least <= e.Int() && e.Int() <= most
	return e.Int()
}

func (c *checker) skip(n int64) {
	for ; n > 0 && c.ok; n-- {
		if c.ok = c.at < c.pack.End(); c.ok {
			c.at = c.pack.Next(c.at)
		}
	}
}

func isNode(p listpack.Pack) bool {
	c, most := checker{p, listpack.First, true}, int64(len(p))
	live, deleted, names := c.integer(0, most), c.integer(0, most), c.integer(0, most)
	c.skip(names)
	c.integer(0, 0)
	for c.ok && c.at < p.End() {
		flags := c.integer(0, flagDeleted|flagSharedNames)
		c.integer(math.MinInt64, math.MaxInt64)
		c.integer(math.MinInt64, math.MaxInt64)
		head, rest := int64(3), names
		if flags&flagSharedNames == 0 {
			head, rest = 4, 2*c.integer(0, most)
		}
		c.skip(rest)
		c.integer(head+rest, head+rest)
		if flags&flagDeleted == 0 {
			live--
		} else {
			deleted--
		}
	}
	return c.ok && live == 0 && deleted == 0
}
