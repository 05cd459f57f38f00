package bloom

import "redkite.dev/redkite/server/arena"

// ChunkSize is the most bytes of a filter that lie together.
const ChunkSize = 32 << 10

// A bitArray is size bytes in chunks. A chunk that is nil, or past the directory's end, is all zeros.
type bitArray struct {
	size      int64
	directory arena.Ref
	listed    int64
}

func (a *bitArray) chunks() []arena.Ref { return arena.Slice[arena.Ref](a.directory, int(a.listed)) }

func (a *bitArray) chunkSize(index int64) int { return int(min(ChunkSize, a.size-index*ChunkSize)) }

func (a *bitArray) chunk(index int64) arena.Ref {
	if index >= a.listed {
		return 0
	}
	return a.chunks()[index]
}

func (a *bitArray) writable(index int64) arena.Ref {
	if index >= a.listed {
		listed := min(max(index+1, 2*a.listed), (a.size+ChunkSize-1)/ChunkSize)
		a.directory = arena.Resize(a.directory, int(a.listed)*8, int(listed)*8)
		clear(arena.Slice[arena.Ref](a.directory, int(listed))[a.listed:])
		a.listed = listed
	}
	chunk := &a.chunks()[index]
	if *chunk == 0 {
		*chunk = arena.AllocZeroed(a.chunkSize(index))
	}
	return *chunk
}

func (a *bitArray) get(bit uint64) bool {
	chunk := a.chunk(int64(bit / 8 / ChunkSize))
	return chunk != 0 && *arena.At[byte](chunk + arena.Ref(bit/8%ChunkSize))&(1<<(bit%8)) != 0
}

func (a *bitArray) set(bit uint64) {
	*arena.At[byte](a.writable(int64(bit/8/ChunkSize)) + arena.Ref(bit/8%ChunkSize)) |= 1 << (bit % 8)
}

// Ops is the types.Ops of Bloom filters.
type Ops struct{}

// Len returns the number of chunks, which is what freeing costs.
func (Ops) Len(root arena.Ref) int { return int(At(&root).Bytes()/ChunkSize) + 1 }

// Encoding returns what Redis says of any module's value.
func (Ops) Encoding(arena.Ref) string { return "raw" }

// Size returns the bytes that are allocated.
func (Ops) Size(root arena.Ref, _ int) int {
	size := arena.Size(root)
	for ref := range At(&root).allocations {
		size += arena.Size(*ref)
	}
	return size
}

// allocations visits the cell of each allocation under the root. It reads a directory's chunks after
// visiting the directory, so the visitor may move that.
func (f Filter) allocations(yield func(*arena.Ref) bool) {
	for i := range f.layers() {
		l := &f.layers()[i]
		if l.directory != 0 && !yield(&l.directory) {
			return
		}
		for j, chunk := range l.chunks() {
			if chunk != 0 && !yield(&l.chunks()[j]) {
				return
			}
		}
	}
}

// Clone returns a copy that shares nothing.
func (Ops) Clone(root arena.Ref) arena.Ref {
	duplicate := func(r arena.Ref) arena.Ref { return arena.Copy(r.Bytes(arena.Size(r))) }
	clone := duplicate(root)
	for ref := range At(&clone).allocations {
		*ref = duplicate(*ref)
	}
	return clone
}

// Free releases the filter.
func (Ops) Free(root arena.Ref) {
	for _, l := range At(&root).layers() {
		for _, chunk := range l.chunks() {
			arena.Free(chunk)
		}
		arena.Free(l.directory)
	}
	arena.Free(root)
}

// Compact moves a few megabytes at most. Its cursor counts the allocations that it has passed.
func (Ops) Compact(root *arena.Ref, cursor uint64) uint64 {
	const movesPerStep = 64
	*root = arena.Relocate(*root)
	passed, moves := uint64(0), 0
	for ref := range At(root).allocations {
		if passed++; passed <= cursor {
			continue
		}
		if moved := arena.Relocate(*ref); moved != *ref {
			*ref = moved
			if moves++; moves == movesPerStep {
				return passed
			}
		}
	}
	return 0
}
