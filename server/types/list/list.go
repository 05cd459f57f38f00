// Package list is the list type.
//
// A small list is one listpack. A large one is a directory of chunks, each a run of listpack elements
// with room at its ends. Chunks know the position of their first element, counted from an origin that
// does not move when the head does, so a push or a pop touches one chunk and an index is a binary search.
// No chunk is empty, and a list that loses its last element has a zero root.
package list

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// End is an end of a list, and the one that a walk starts from.
type End uint8

// The ends.
const (
	Head End = iota
	Tail
)

// Limit is list-max-listpack-size: the most elements in a small list, or from -1 to -5 the most bytes,
// 4 KB to 64 KB.
type Limit int

// allows reports whether a small list may be this big.
func (l Limit) allows(count, bytes int) bool {
	if l < 0 {
		return count <= maxPacked && bytes <= 4096<<(min(-l, 5)-1)
	}
	return count <= min(max(int(l), 1), maxPacked) && bytes <= chunkSize
}

// invites reports whether a large list has shrunk enough to become small. It asks for half of what
// allows does, so that a list at the limit is not converted back and forth.
func (l Limit) invites(count, bytes int) bool {
	if l < 0 {
		return l.allows(count, 2*bytes)
	}
	return l.allows(2*count, bytes)
}

// List is a handle on the list at a root. Elements that it returns are views, which any change ends.
type List struct{ root *arena.Ref }

// At returns the list whose root is stored at root.
func At(root *arena.Ref) List { return List{root} }

// large returns the directory, or nil if the list is small.
func (l List) large() *directory {
	if *l.root == 0 || *arena.At[uint32](*l.root) != 0 {
		return nil
	}
	return arena.At[directory](*l.root)
}

func (l List) pack() listpack.Pack { return listpack.View(*l.root) }

// Len returns the number of elements.
func (l List) Len() int {
	if d := l.large(); d != nil {
		return d.length
	}
	return l.pack().Len()
}

// Peek returns the element at an end of a list that is not empty.
func (l List) Peek(end End) listpack.Element {
	var run listpack.Pack
	if d := l.large(); d != nil {
		run = d.edge(end).run()
	} else {
		run = elementsOf(l.pack())
	}
	if end == Head {
		return run.At(0)
	}
	return run.At(run.Prev(len(run)))
}

// Push adds values at an end, one after the other.
func (l List) Push(end End, limit Limit, values ...[]byte) {
	if d := l.roomFor(limit, values...); d != nil {
		for _, value := range values {
			d.push(end, listpack.Of(value))
		}
		return
	}
	var batch [16]listpack.Element
	for len(values) > 0 {
		n := min(len(values), len(batch))
		for i, value := range values[:n] {
			if end == Head {
				i = n - 1 - i
			}
			batch[i] = listpack.Of(value)
		}
		if end == Head {
			listpack.Insert(l.root, listpack.First, batch[:n]...)
		} else {
			listpack.Append(l.root, batch[:n]...)
		}
		values = values[n:]
	}
}

// Drop removes n elements, which must exist, from an end.
func (l List) Drop(end End, n int, limit Limit) {
	switch d := l.large(); {
	case n == 0:
	case n == l.Len():
		l.clear()
	case d != nil:
		d.drop(end, n)
		l.shrink(d, limit)
	case end == Head:
		listpack.Delete(l.root, listpack.First, n)
	default:
		p := l.pack()
		listpack.Delete(l.root, p.Skip(p.End(), -n), n)
	}
}

// Move takes the element at an end and pushes it on another list, or on the same.
func (l List) Move(from End, taker List, to End, limit Limit) {
	var (
		digits listpack.Scratch
		room   [128]byte
	)
	value := l.Peek(from).Bytes(&digits)
	if taker == l {
		value = append(room[:0], value...)
	}
	if taker == l && l.large() == nil { // pushing first might take it over the limit
		l.Drop(from, 1, limit)
		l.Push(to, limit, value)
		return
	}
	taker.Push(to, limit, value)
	l.Drop(from, 1, limit)
}

// Set replaces the element at an index, which must exist.
func (l List) Set(index int, value []byte, limit Limit) { l.splice(index, 1, value, limit) }

// Insert puts a value before the element at an index, or at the tail if the index is Len.
func (l List) Insert(index int, value []byte, limit Limit) {
	switch index {
	case 0:
		l.Push(Head, limit, value)
	case l.Len():
		l.Push(Tail, limit, value)
	default:
		l.splice(index, 0, value, limit)
	}
}

func (l List) splice(index, replaced int, value []byte, limit Limit) {
	d := l.roomFor(limit, value)
	if d == nil {
		listpack.Splice(l.root, l.pack().Seek(index), replaced, listpack.Of(value))
		return
	}
	d.splice(index, replaced, listpack.Of(value))
	if replaced > 0 {
		l.shrink(d, limit)
	}
}

// Remove takes out up to most elements that equal value, those nearest an end, and returns how many.
func (l List) Remove(from End, value []byte, most int, limit Limit) int {
	var scratch needleScratch
	wanted := newNeedle(value, &scratch)
	d := l.large()
	if d == nil {
		return l.removeFromPack(from, wanted, most)
	}
	removed := d.remove(from, wanted, most)
	if d.length == 0 {
		l.clear()
	} else if removed > 0 {
		l.shrink(d, limit)
	}
	return removed
}

func (l List) removeFromPack(from End, wanted needle, most int) int {
	p := l.pack()
	count := p.Len()
	size, removed := wanted.removeFrom(elementsOf(p), from, most)
	if removed == count {
		l.clear()
	} else if removed > 0 {
		size += listpack.EmptySize
		p[:size].Seal(count - removed)
		*l.root = arena.Resize(*l.root, size, size)
	}
	return removed
}

func (l List) clear() {
	if *l.root != 0 {
		Ops{}.Free(*l.root)
		*l.root = 0
	}
}

// Expect makes the list large if adding values would. Redis does so before it knows whether LSET or
// LINSERT will succeed.
func (l List) Expect(limit Limit, values ...[]byte) { l.roomFor(limit, values...) }

// roomFor returns the directory that values must go in, or nil if the list can stay small.
func (l List) roomFor(limit Limit, values ...[]byte) *directory {
	if d := l.large(); d != nil {
		return d
	}
	p := l.pack()
	bytes := len(p)
	for _, value := range values {
		bytes += len(value)
	}
	if limit.allows(p.Len()+len(values), bytes) {
		return nil
	}
	return l.grow()
}

// grow makes a small list large. Its pack becomes the first chunk where it lies.
func (l List) grow() *directory {
	old, p := *l.root, l.pack()
	*l.root = arena.New[directory]()
	d := l.large()
	if old != 0 {
		d.adopt(chunk{ref: old, from: listpack.First, to: uint32(p.End()), count: uint16(p.Len()), capacity: uint32(arena.Size(old))})
	}
	return d
}

func (l List) shrink(d *directory, limit Limit) {
	size := listpack.EmptySize
	chunks := d.chunks()
	for i := range chunks {
		if size += chunks[i].size(); !limit.invites(d.length, size) {
			return
		}
	}
	small := arena.Alloc(size)
	p := listpack.Pack(small.Bytes(size))
	at := listpack.First
	for i := range chunks {
		at += copy(p[at:], chunks[i].run())
	}
	p.Seal(d.length)
	l.clear()
	*l.root = small
}

// elementsOf returns a pack's elements as a run, without header and terminator.
func elementsOf(p listpack.Pack) listpack.Pack { return p[listpack.First:p.End()] }
