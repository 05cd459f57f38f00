package table

import "redkite.dev/redkite/server/arena"

// These serve tables whose items are whole in themselves: single allocations that refer to no others.

// Clone returns a table of copies of the items, without marks.
func (t *Table) Clone() Table {
	var clone Table
	clone.Reserve(t.count)
	for item := range t.All {
		clone.Insert(Hash(Key(item)), arena.Copy(item.Bytes(arena.Size(item))))
	}
	return clone
}

// SizeWithItems returns the bytes of the table and its items, estimated from some; zero means all.
func (t *Table) SizeWithItems(samples int) int {
	size, seen := 0, 0
	for item := range t.All {
		size += arena.Size(item)
		if seen++; seen == samples {
			break
		}
	}
	return t.Size() + size*t.count/max(seen, 1)
}
