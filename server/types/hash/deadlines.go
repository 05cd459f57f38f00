package hash

import "redkite.dev/redkite/server/arena"

// deadlines is a min-heap of the items of a table that have a deadline. Each such item holds its own
// position in it. The heap lies in chunks of bounded size, listed in a directory.
type deadlines struct {
	directory arena.Ref
	count     int
}

type timed struct {
	deadline int64
	item     arena.Ref
}

const (
	fanOut       = 4
	chunkEntries = 1024
	timedSize    = 16
	refSize      = 8
)

func (d *deadlines) chunks() []arena.Ref {
	return arena.Slice[arena.Ref](d.directory, (d.count+chunkEntries-1)/chunkEntries)
}

func (d *deadlines) at(position int) *timed {
	chunk := *arena.At[arena.Ref](d.directory + arena.Ref(position/chunkEntries*refSize))
	return arena.At[timed](chunk + arena.Ref(position%chunkEntries*timedSize))
}

func (d *deadlines) put(position int, t timed) {
	*d.at(position) = t
	*positionOf(t.item) = uint32(position)
}

// earliest returns the first deadline, or None.
func (d *deadlines) earliest() int64 {
	if d.count == 0 {
		return None
	}
	return d.at(0).deadline
}

func (d *deadlines) push(t timed) {
	chunk, used := d.count/chunkEntries, d.count%chunkEntries
	d.count++
	if used == 0 {
		d.directory = arena.Resize(d.directory, chunk*refSize, (chunk+1)*refSize)
		d.chunks()[chunk] = 0
	}
	last := &d.chunks()[chunk]
	switch {
	case chunk > 0 && used == 0:
		*last = arena.Alloc(chunkEntries * timedSize)
	case used == 0 || arena.Size(*last) < (used+1)*timedSize:
		*last = arena.Resize(*last, used*timedSize, (used+1)*timedSize)
	}
	d.settle(d.count-1, t)
}

func (d *deadlines) remove(position int) {
	last, chunks := *d.at(d.count - 1), d.chunks()
	if d.count--; d.count%chunkEntries == 0 {
		arena.Free(chunks[len(chunks)-1])
	}
	if d.count == 0 {
		arena.Free(d.directory)
		d.directory = 0
	} else if position < d.count {
		d.settle(position, last)
	}
}

// settle stores t, starting from a vacant position and moving up or down until the heap is in order.
func (d *deadlines) settle(position int, t timed) {
	for position > 0 {
		parent := (position - 1) / fanOut
		if d.at(parent).deadline <= t.deadline {
			break
		}
		d.put(position, *d.at(parent))
		position = parent
	}
	for {
		least, deadline := position, t.deadline
		for child := position*fanOut + 1; child <= position*fanOut+fanOut && child < d.count; child++ {
			if candidate := d.at(child).deadline; candidate < deadline {
				least, deadline = child, candidate
			}
		}
		if least == position {
			d.put(position, t)
			return
		}
		d.put(position, *d.at(least))
		position = least
	}
}

// expired counts the deadlines before now at and under a position.
func (d *deadlines) expired(position int, now int64) int {
	if position >= d.count || d.at(position).deadline >= now {
		return 0
	}
	n := 1
	for child := range fanOut {
		n += d.expired(position*fanOut+1+child, now)
	}
	return n
}

func (d *deadlines) size() int {
	if d.count == 0 {
		return 0
	}
	return arena.Size(d.directory) + len(d.chunks())*arena.Size(d.chunks()[0])
}

func (d *deadlines) free() {
	if d.count > 0 {
		for _, chunk := range d.chunks() {
			arena.Free(chunk)
		}
		arena.Free(d.directory)
	}
	*d = deadlines{}
}

func (d *deadlines) relocate() {
	if d.count > 0 {
		d.directory = arena.Relocate(d.directory)
		for i, chunk := range d.chunks() {
			d.chunks()[i] = arena.Relocate(chunk)
		}
	}
}
