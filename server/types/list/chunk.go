package list

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

const (
	// chunkSize is how far pushes fill a chunk.
	chunkSize = 8 << 10
	// maxChunk is where a chunk of several elements is split. The margin keeps an edit of a full chunk
	// from halving it.
	maxChunk = chunkSize * 3 / 2
	// maxPacked is the most elements in a small list, or in a pack that becomes a chunk.
	maxPacked = 1 << 15
)

// MaxElement is the length of the longest element, which leaves a chunk's offsets room in 32 bits.
const MaxElement = 1<<32 - 1<<20

// chunk describes an allocation whose bytes from..to are count elements.
type chunk struct {
	ref                arena.Ref
	position           int
	from, to, capacity uint32
	count              uint16
	// stride is the size of every element, or zero if they may differ. Lists of IDs tend to have one.
	stride uint16
}

func newChunk(capacity int) chunk {
	return chunk{ref: arena.Alloc(capacity), capacity: uint32(arena.Fit(capacity))}
}

func chunkOf(run []byte, count int) chunk {
	c := newChunk(len(run))
	c.to, c.count = uint32(len(run)), uint16(count)
	copy(c.run(), run)
	return c
}

func (c *chunk) size() int          { return int(c.to - c.from) }
func (c *chunk) all() []byte        { return c.ref.Bytes(int(c.capacity)) }
func (c *chunk) run() listpack.Pack { return c.ref.Bytes(int(c.to))[c.from:] }

// seek returns the offset in the run of the chunk's i-th element, for i up to the count.
func (c *chunk) seek(i int) int {
	switch count := int(c.count); {
	case c.stride != 0:
		return i * int(c.stride)
	case i > count/2:
		return c.run().Skip(c.size(), i-count)
	}
	return c.run().Skip(0, i)
}

// willHold keeps the stride true when elements of some size, or of several if that is zero, join.
func (c *chunk) willHold(size int) {
	if c.count == 0 && size <= maxChunk {
		c.stride = uint16(size)
	} else if size != int(c.stride) {
		c.stride = 0
	}
}

// measure finds the stride of a chunk that was filled with bytes.
func (c *chunk) measure() {
	run := c.run()
	size := run.Next(0)
	if size > maxChunk || size*int(c.count) != len(run) {
		return
	}
	for at := size; at < len(run); at += size {
		if run.Next(at) != at+size {
			return
		}
	}
	c.stride = uint16(size)
}

// open makes the bytes at..end of the run size bytes long, and returns them.
func (c *chunk) open(at, end, size int) []byte {
	run := c.run()
	total := len(run) - (end - at) + size
	switch {
	case total == len(run):
	case int(c.from)+total <= int(c.capacity):
		copy(c.all()[int(c.from)+at+size:], run[end:])
	default:
		moved := newChunk(total)
		copy(moved.all(), run[:at])
		copy(moved.all()[at+size:], run[end:])
		arena.Free(c.ref)
		c.ref, c.capacity, c.from = moved.ref, moved.capacity, 0
	}
	c.to = c.from + uint32(total)
	return c.run()[at : at+size]
}

// fit gives back the chunk's unused room if that is much.
func (c *chunk) fit() {
	if arena.Fit(c.size()+c.size()/16) < int(c.capacity) {
		tight := chunkOf(c.run(), int(c.count))
		tight.position, tight.stride = c.position, c.stride
		arena.Free(c.ref)
		*c = tight
	}
}

// absorb moves all of next to the end of c.
func (c *chunk) absorb(next *chunk) {
	copy(c.open(c.size(), c.size(), next.size()), next.run())
	c.willHold(int(next.stride))
	c.count += next.count
	arena.Free(next.ref)
}

// halve moves the later half of c, which has several elements, to a new chunk.
func (c *chunk) halve() chunk {
	run := c.run()
	at, kept := run.Next(0), 1
	for next := run.Next(at); next <= len(run)/2; next = run.Next(at) {
		at, kept = next, kept+1
	}
	later := chunkOf(run[at:], int(c.count)-kept)
	later.position, later.stride = c.position+kept, c.stride
	c.to, c.count = c.from+uint32(at), uint16(kept)
	return later
}
