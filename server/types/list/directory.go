package list

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// directory is the root of a large list. Its chunks are the slots lo..hi of an array.
type directory struct {
	// A zero lies where a listpack has its size, which tells the two kinds of root apart.
	_             uint32
	lo, hi, slots uint32
	array         arena.Ref
	length        int
}

func (d *directory) chunks() []chunk {
	if d.array == 0 {
		return nil
	}
	return arena.Slice[chunk](d.array, int(d.hi))[d.lo:]
}

func (d *directory) edge(end End) *chunk {
	slot := d.lo
	if end == Tail {
		slot = d.hi - 1
	}
	return arena.At[chunk](d.array + arena.Ref(int(slot)*arena.SizeOf[chunk]()))
}

// locate returns which chunk holds the element at an index, and the element's offset in its run.
func (d *directory) locate(index int) (which, at int) {
	chunks := d.chunks()
	position := chunks[0].position + index
	for n := len(chunks); n > 1; n -= n / 2 {
		if chunks[which+n/2].position <= position {
			which += n / 2
		}
	}
	return which, chunks[which].seek(position - chunks[which].position)
}

// recentre moves the chunks to an array with room at both ends.
func (d *directory) recentre() {
	chunks := d.chunks()
	room := len(chunks)/8 + 1
	slots := len(chunks) + 2*room
	array := arena.Alloc(slots * arena.SizeOf[chunk]())
	copy(arena.Slice[chunk](array, slots)[room:], chunks)
	arena.Free(d.array)
	d.array, d.slots, d.lo, d.hi = array, uint32(slots), uint32(room), uint32(room+len(chunks))
}

// insert puts c among the chunks, moving those on the shorter side.
func (d *directory) insert(which int, c chunk) {
	n := int(d.hi - d.lo)
	if which < n-which {
		if d.lo == 0 {
			d.recentre()
		}
		d.lo--
		copy(d.chunks(), d.chunks()[1:which+1])
	} else {
		if d.hi == d.slots {
			d.recentre()
		}
		d.hi++
		copy(d.chunks()[which+1:], d.chunks()[which:])
	}
	d.chunks()[which] = c
}

// forget takes the chunks from..to out of the array, moving those on the shorter side.
func (d *directory) forget(from, to int) {
	chunks := d.chunks()
	if from < len(chunks)-to {
		copy(chunks[to-from:], chunks[:from])
		d.lo += uint32(to - from)
	} else {
		copy(chunks[from:], chunks[to:])
		d.hi -= uint32(to - from)
	}
	if d.slots > 2*(d.hi-d.lo)+8 {
		d.recentre()
	}
}

// renumber corrects positions after the counts of the chunks from..to have changed, on the shorter side.
func (d *directory) renumber(from, to int) {
	chunks := d.chunks()
	if to < len(chunks)-from {
		for i := to - 1; i >= 0; i-- {
			chunks[i].position = chunks[i+1].position - int(chunks[i].count)
		}
		return
	}
	for i := max(from, 1); i < len(chunks); i++ {
		chunks[i].position = chunks[i-1].position + int(chunks[i-1].count)
	}
}

// adopt adds a chunk that holds elements at the tail.
func (d *directory) adopt(c chunk) {
	n := int(d.hi - d.lo)
	c.measure()
	d.insert(n, c)
	d.length += int(c.count)
	d.renumber(n, n+1)
	d.split(n)
}

// split halves a chunk until no piece is too big.
func (d *directory) split(which int) {
	if c := &d.chunks()[which]; c.size() <= maxChunk || c.count == 1 {
		return
	}
	d.insert(which+1, d.chunks()[which].halve())
	d.split(which + 1)
	d.split(which)
	d.chunks()[which].fit()
}

func (d *directory) push(end End, e listpack.Element) {
	size := uint32(e.Size())
	c := d.edgeWithRoom(end, size)
	if end == Head {
		c.from -= size
		c.position--
		e.Put(c.all()[c.from:])
	} else {
		e.Put(c.all()[c.to:])
		c.to += size
	}
	c.willHold(int(size))
	c.count++
	d.length++
}

func (d *directory) edgeWithRoom(end End, size uint32) *chunk {
	position := 0
	if d.length > 0 {
		c := d.edge(end)
		room := c.from
		position = c.position
		if end == Tail {
			room, position = c.capacity-c.to, position+int(c.count)
		}
		if size <= room && c.capacity <= maxChunk {
			return c
		}
		c.fit()
	}
	// Chunks start small, so that a list just past the limit does not double.
	n := int(d.hi - d.lo)
	capacity := min(chunkSize, 256<<min(n, 8))
	if int(size) > capacity/2 {
		capacity = int(size)
	}
	c := newChunk(capacity)
	c.position = position
	if end == Head {
		c.from, c.to, n = c.capacity, c.capacity, 0
	}
	d.insert(n, c)
	return d.edge(end)
}

// drop removes n elements from an end, leaving some.
func (d *directory) drop(end End, n int) {
	d.length -= n
	c := d.edge(end)
	for ; n >= int(c.count); c = d.edge(end) {
		n -= int(c.count)
		arena.Free(c.ref)
		if end == Head {
			d.forget(0, 1)
		} else {
			d.forget(int(d.hi-d.lo)-1, int(d.hi-d.lo))
		}
	}
	if end == Head {
		c.from += uint32(c.seek(n))
		c.position += n
	} else {
		c.to = c.from + uint32(c.seek(int(c.count)-n))
	}
	c.count -= uint16(n)
}

// splice puts e in the place of none or one element at an index below the length.
func (d *directory) splice(index, replaced int, e listpack.Element) {
	which, at := d.locate(index)
	c := &d.chunks()[which]
	if replaced == 0 && c.size() > maxChunk {
		// Leave a huge element where it is.
		d.insert(which, newChunk(e.Size()))
		c = &d.chunks()[which]
		c.position = d.chunks()[which+1].position
	}
	before := c.size()
	c.willHold(e.Size())
	e.Put(c.open(at, c.run().Skip(at, replaced), e.Size()))
	if replaced == 0 {
		c.count++
		d.length++
		d.renumber(which, which+1)
	} else if c.size() < before {
		c.fit()
	}
	d.split(which)
}

func (d *directory) remove(end End, wanted needle, most int) (removed int) {
	chunks := d.chunks()
	from, to := len(chunks), 0
	for i := 0; i < len(chunks) && removed < most; i++ {
		which := i
		if end == Tail {
			which = len(chunks) - 1 - i
		}
		c := &chunks[which]
		if size, n := wanted.removeFrom(c.run(), end, most-removed); n > 0 {
			c.to, c.count = c.from+uint32(size), c.count-uint16(n)
			removed += n
			from, to = min(from, which), max(to, which+1)
		}
	}
	if removed > 0 {
		d.length -= removed
		d.tidy(max(from-1, 0), min(to+1, len(chunks)))
	}
	return removed
}

// tidy frees the empty chunks among from..to and joins small neighbours.
func (d *directory) tidy(from, to int) {
	chunks := d.chunks()
	kept := from
	for _, c := range chunks[from:to] {
		switch {
		case c.count == 0:
			arena.Free(c.ref)
		case kept > from && chunks[kept-1].size()+c.size() <= chunkSize*3/4:
			chunks[kept-1].absorb(&c)
		default:
			chunks[kept] = c
			kept++
		}
	}
	// The ends keep their room for pushes.
	for i := max(from, 1); i < kept && (i < kept-1 || to < len(chunks)); i++ {
		chunks[i].fit()
	}
	d.forget(kept, to)
	d.renumber(from, kept)
}
