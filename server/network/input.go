package network

import (
	"slices"
	"sync"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/budget"
)

const (
	pooledInputSize = 256 << 10
	// usualRead keeps what is read in the processor's cache until it has been run.
	usualRead = 64 << 10
	minRead   = 4 << 10
	// maxSetAside is the most of an incomplete request that is copied so that its buffer can go back.
	maxSetAside = 16 << 10
)

var inputBuffers = sync.Pool{New: func() any { return new([pooledInputSize]byte) }}

// input is the bytes that were read and not yet run. It has a buffer only while it needs one: from a
// pool, or for a large request from the arena, where it counts against maxmemory and is freed at once.
type input struct {
	buffer   []byte
	from, to int
	pooled   *[pooledInputSize]byte
	large    arena.Ref
}

func (in *input) unread() []byte { return in.buffer[in.from:in.to] }

// room returns where to read into, for a request that is known to reach a size. It is empty if the
// process has no memory for that.
func (in *input) room(expected int) []byte {
	size := in.to - in.from
	if size == 0 {
		in.from, in.to = 0, 0
	}
	wanted := max(expected, size+minRead)
	if free := len(in.buffer) - in.to; free < wanted-size && (free < minRead || wanted <= pooledInputSize) && !in.relocate(wanted) {
		return nil
	}
	return in.buffer[in.to:min(len(in.buffer), in.to+max(usualRead, expected-size+minRead))]
}

func (in *input) relocate(wanted int) bool {
	unread, old := in.unread(), *in
	if wanted <= len(in.buffer) && in.from >= len(unread)/2 {
		in.from, in.to = 0, copy(in.buffer, unread)
		return true
	}
	if wanted <= pooledInputSize && in.pooled == nil {
		*in = input{pooled: inputBuffers.Get().(*[pooledInputSize]byte)}
		in.buffer = in.pooled[:]
	} else {
		// A length alone is no reason to hold memory: the buffer grows only with what has arrived.
		size := max(min(wanted+minRead, 16*len(unread)), pooledInputSize*2)
		if wanted < len(unread)+usualRead {
			size = max(size, 2*len(unread))
		}
		// What a request brings is usually stored, and so held twice for a moment.
		if !budget.Fits(2 * int64(size)) {
			return false
		}
		*in = input{large: arena.Alloc(size)}
		in.buffer = in.large.Bytes(size)
	}
	in.to = copy(in.buffer, unread)
	old.free()
	return true
}

// rest gives the buffer back, unless it holds a good part of a request.
func (in *input) rest() {
	switch unread := in.unread(); {
	case in.pooled == nil && in.large == 0 && len(unread) > 0:
	case len(unread) == 0:
		in.free()
	case len(unread) <= maxSetAside:
		unread = slices.Clone(unread)
		in.free()
		in.buffer, in.to = unread[:len(unread):len(unread)], len(unread)
	}
}

func (in *input) free() {
	if in.pooled != nil {
		inputBuffers.Put(in.pooled)
	}
	arena.Free(in.large)
	*in = input{}
}
