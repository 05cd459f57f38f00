package zset

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
)

// Span is the members with ranks from From up to, and without, To.
type Span struct{ From, To int }

// Len returns the number of members in the span.
func (s Span) Len() int { return s.To - s.From }

// All returns the span of the whole set.
func (s Set) All() Span { return Span{0, s.Len()} }

// ScoreBound is one end of a range of scores.
type ScoreBound struct {
	Score     float64
	Exclusive bool
}

// ByScore returns the span of the scores between two bounds.
func (s Set) ByScore(low, high ScoreBound) Span {
	before, through := probe{key: keyOfScore(low.Score), by: byScore}, probe{key: keyOfScore(high.Score), by: byScore}
	if !low.Exclusive {
		before.key--
	}
	if high.Exclusive {
		through.key--
	}
	return s.between(&before, &through)
}

// LexBound is one end of a range of members.
type LexBound struct {
	Member    []byte
	Exclusive bool
	// Infinite is -1 for a bound before every member, and 1 for one after.
	Infinite int
}

// probe covers what comes before the bound, and the bound's own member if asked to.
func (b LexBound) probe(withMember bool) probe {
	switch {
	case b.Infinite < 0:
		return probe{by: byMemberBelow}
	case b.Infinite > 0:
		return probe{key: ^sortKey(0), by: byScore}
	case withMember:
		return probe{member: b.Member, by: byMember}
	}
	return probe{member: b.Member, by: byMemberBelow}
}

// ByLex returns the span of the members between two bounds, in a set whose order is that of its
// members. In any other it is some valid span.
func (s Set) ByLex(low, high LexBound) Span {
	before, through := low.probe(low.Exclusive), high.probe(!high.Exclusive)
	return s.between(&before, &through)
}

// between returns the span of what through covers and before does not.
func (s Set) between(before, through *probe) Span {
	if s.IsLarge() {
		return s.large().between(before, through)
	}
	p := s.pack()
	at, from := skipCovered(p, listpack.First, before)
	if through.coversAll() {
		return Span{from, s.Len()}
	}
	_, count := skipCovered(p, at, through)
	return Span{from, from + count}
}

// between seeks only once for a range that is open at its end, or ends in the leaf in which it starts.
func (l *large) between(before, through *probe) Span {
	var p path
	l.order.seek(&p, before)
	from := p.rank()
	if through.coversAll() {
		return Span{from, l.members.Len()}
	}
	first := arena.At[leaf](p.leaf)
	if end := first.searchFrom(p.at, through); end < first.len() {
		return Span{from, from + end - p.at}
	}
	return Span{from, max(from, l.order.count(through))}
}

// Direction is the order of a walk.
type Direction int

// The directions.
const (
	Ascending  Direction = 1
	Descending Direction = -1
)

// Cursor walks a span of a set that does not change meanwhile:
//
//	var c zset.Cursor
//	for c.Open(set, span, zset.Ascending); c.Next(); {
//		use(c.Member(), c.Score())
//	}
type Cursor struct {
	left      int
	direction int

	pack    listpack.Pack // nil for a large set
	at      int
	edge    int // the offset between the entries walked and the others
	scratch listpack.Scratch

	path  path
	item  arena.Ref
	ready int // how many more items of the leaf were prefetched
}

// Open puts the cursor before the first member of a walk.
func (c *Cursor) Open(s Set, span Span, direction Direction) {
	c.left, c.direction, c.pack, c.ready = span.Len(), int(direction), nil, 0
	if c.left == 0 {
		return
	}
	edge, first := span.From, span.From
	if direction == Descending {
		edge, first = span.To, span.To-1
	}
	if s.IsLarge() {
		s.large().order.seekRank(&c.path, first)
		c.path.at -= c.direction
	} else {
		c.pack = s.pack()
		c.edge = c.pack.Seek(2 * edge)
	}
}

// Next moves to the next member and reports whether there is one.
func (c *Cursor) Next() bool {
	if c.left == 0 {
		return false
	}
	switch {
	case c.pack == nil:
		if c.path.at += c.direction; c.ready == 0 {
			c.lookAhead()
		}
		c.ready--
		c.item = c.path.item()
	case c.direction > 0:
		c.at, c.edge = c.edge, c.pack.Next(c.pack.Next(c.edge))
	default:
		c.edge = c.pack.Prev(c.pack.Prev(c.edge))
		c.at = c.edge
	}
	c.left--
	return true
}

// lookAhead enters the next leaf if need be, and prefetches the items that the walk takes from it.
func (c *Cursor) lookAhead() {
	if uint(c.path.at) >= uint(arena.At[leaf](c.path.leaf).len()) {
		c.path.cross(c.direction)
	}
	l, at := arena.At[leaf](c.path.leaf), c.path.at
	if c.direction > 0 {
		c.ready = min(c.left, l.len()-at)
		l.prefetch(at, at+c.ready)
	} else {
		c.ready = min(c.left, at+1)
		l.prefetch(at+1-c.ready, at+1)
	}
}

// Member returns a view of the current member, valid until the cursor moves.
func (c *Cursor) Member() []byte {
	if c.pack == nil {
		return table.Key(c.item)
	}
	member, _ := c.pack.ReadBytes(c.at, &c.scratch)
	return member
}

// Score returns the current score.
func (c *Cursor) Score() float64 {
	if c.pack == nil {
		return *scoreOf(c.item)
	}
	return decodeScore(c.pack.At(c.pack.Next(c.at)))
}
