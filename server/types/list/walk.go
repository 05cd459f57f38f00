package list

import (
	"bytes"
	"slices"

	"redkite.dev/redkite/server/types/listpack"
)

// Cursor lies between two elements. It must not be moved past an end, nor used after a change.
type Cursor struct {
	chunks []chunk
	which  int
	run    listpack.Pack
	at     int
}

// Before returns a cursor before the element at an index, or after the last if the index is Len.
func (l List) Before(index int) Cursor {
	d := l.large()
	if d == nil {
		p := l.pack()
		return Cursor{run: elementsOf(p), at: p.Seek(index) - listpack.First}
	}
	c := Cursor{chunks: d.chunks()}
	if index > 0 {
		c.which, c.at = d.locate(index)
	}
	c.run = c.chunks[c.which].run()
	return c
}

// From returns a cursor at an end.
func (l List) From(end End) Cursor {
	if end == Head {
		return l.Before(0)
	}
	return l.Before(l.Len())
}

// Next moves over an element towards the tail and returns it.
func (c *Cursor) Next() (e listpack.Element) {
	if c.at == len(c.run) {
		c.enter(Head)
	}
	e, c.at = c.run.Read(c.at)
	return e
}

// Away moves over an element, away from an end, and returns it.
func (c *Cursor) Away(from End) listpack.Element {
	if from == Head {
		return c.Next()
	}
	if c.at == 0 {
		c.enter(Tail)
	}
	c.at = c.run.Prev(c.at)
	return c.run.At(c.at)
}

// enter moves into the neighbouring chunk by one of its ends.
func (c *Cursor) enter(by End) {
	if by == Head {
		c.which++
		c.run, c.at = c.chunks[c.which].run(), 0
	} else {
		c.which--
		c.run = c.chunks[c.which].run()
		c.at = len(c.run)
	}
}

// Search yields the index of each element that equals value, among the within nearest to an end.
func (l List) Search(from End, value []byte, within int, yield func(index int) bool) {
	var scratch needleScratch
	wanted := newNeedle(value, &scratch)
	length := l.Len()
	within = min(within, length)
	c := l.From(from)
	for seen := 0; seen < within; {
		if (from == Head && c.at == len(c.run)) || (from == Tail && c.at == 0) {
			c.enter(from)
		}
		at, passed, found := wanted.scan(c.run, c.at, from, within-seen)
		c.at, seen = at, seen+passed
		index := seen - 1
		if from == Tail {
			index = length - seen
		}
		if found && !yield(index) {
			return
		}
	}
}

// needle is an encoded element. Equal elements have equal bytes, so a search decodes nothing.
type needle []byte

type needleScratch [128]byte

func newNeedle(value []byte, scratch *needleScratch) needle {
	e := listpack.Of(value)
	encoded := slices.Grow(scratch[:0], e.Size())[:e.Size()]
	e.Put(encoded)
	return encoded
}

// is compares the value's last byte first, because values tend to share a prefix.
func (n needle) is(element []byte) bool {
	return len(element) == len(n) && element[len(n)-2] == n[len(n)-2] && bytes.Equal(element, n)
}

// scan moves through a run, away from an end, until it has passed a match or most elements.
func (n needle) scan(run listpack.Pack, at int, from End, most int) (stop, passed int, found bool) {
	for ; from == Head && at < len(run) && passed < most && !found; passed++ {
		next := run.Next(at)
		found, at = n.is(run[at:next]), next
	}
	for ; from == Tail && at > 0 && passed < most && !found; passed++ {
		previous := run.Prev(at)
		found, at = n.is(run[previous:at]), previous
	}
	return at, passed, found
}

// removeFrom closes a run over up to most matches, those nearest an end, and returns its new size.
func (n needle) removeFrom(run listpack.Pack, from End, most int) (size, removed int) {
	at := 0
	if from == Tail {
		at = len(run)
		for seen, stop := 0, len(run); seen < most && stop > 0; {
			var found bool
			if stop, _, found = n.scan(run, stop, Tail, len(run)); found {
				at, seen = stop, seen+1
			}
		}
	}
	for size = at; removed < most; removed++ {
		stop, _, found := n.scan(run, at, Head, len(run))
		if !found {
			break
		}
		size += copy(run[size:], run[at:stop-len(n)])
		at = stop
	}
	if removed == 0 {
		return len(run), 0
	}
	return size + copy(run[size:], run[at:]), removed
}
