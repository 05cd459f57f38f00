package table

import "redkite.dev/redkite/server/arena"

// These serve tables whose items are whole in themselves: single allocations that refer to no others.

// Clone returns a table of copies of the items. Each keeps its place, so none is hashed.
func (t *Table) Clone() (clone Table) {
	if t.count == 0 {
		return clone
	}
	clone.count = t.count
	clone.setDepth(t.depth())
	var hash uint64
	for s := range t.segments {
		copied := s.movedTo(arena.Copy(s.place().Bytes(int(s.buckets() * bucketSize))))
		copied.each(false, func(slot Slot) bool {
			slot.Replace(arena.Copy(slot.Item().Bytes(arena.Size(slot.Item()))))
			return true
		})
		clone.install(hash, copied)
		_, last := s.span(hash)
		hash = last + 1
	}
	return clone
}

// SizeWithItems returns the bytes of the table and its items, estimated from some; zero means all.
func (t *Table) SizeWithItems(samples int) int {
	size, seen := 0, 0
	t.walkFrom(0, false, func(slot Slot) bool {
		size, seen = size+arena.Size(slot.Item()), seen+1
		return seen != samples
	})
	return t.Size() + size*t.count/max(seen, 1)
}
