package zset

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// Ops is the types.Ops and types.Indexed of sorted sets.
type Ops struct{}

// Len returns the number of members.
func (Ops) Len(root arena.Ref) int { return At(&root).Len() }

// Encoding returns Redis's name for the set's form.
func (Ops) Encoding(root arena.Ref) string {
	if At(&root).IsLarge() {
		return "skiplist"
	}
	return "listpack"
}

// Size returns the bytes that the set takes, with those of its members estimated from samples of them.
func (Ops) Size(root arena.Ref, samples int) int {
	if !At(&root).IsLarge() {
		return arena.Size(root)
	}
	l := largeAt(root)
	size := arena.SizeOf[large]() + l.members.Size()
	eachNode(l.order.root, l.order.height, func(_ arena.Ref, height int) {
		if height == 0 {
			size += leafSize
		} else {
			size += arena.Fit(arena.SizeOf[inner]())
		}
	})
	seen, bytes := 0, 0
	l.members.Sample(false, func(slot table.Slot) bool {
		bytes += arena.Size(slot.Item())
		seen++
		return seen != samples
	})
	return size + bytes*l.members.Len()/max(seen, 1)
}

// Clone returns a copy that shares nothing.
func (Ops) Clone(root arena.Ref) arena.Ref {
	s := At(&root)
	if s.IsLarge() {
		return s.copyToLarge(s.Len())
	}
	return arena.Copy(s.pack())
}

// Free releases the set.
func (Ops) Free(root arena.Ref) {
	if At(&root).IsLarge() {
		l := largeAt(root)
		l.members.Clear(arena.Free)
		eachNode(l.order.root, l.order.height, func(node arena.Ref, _ int) { arena.Free(node) })
	}
	arena.Free(root &^ largeBit)
}

// Compact walks the table and its items, and then the tree: a cursor past the table's is a rank.
func (Ops) Compact(root *arena.Ref, cursor uint64) uint64 {
	const firstRank, leavesPerStep = 1 << table.CursorBits, 1024
	*root = arena.Relocate(*root&^largeBit) | *root&largeBit
	if !At(root).IsLarge() {
		return 0
	}
	l := largeAt(*root)
	if cursor < firstRank {
		if next := l.members.Compact(cursor, l.relocateItem); next != 0 {
			return next
		}
		cursor = firstRank
	}
	rank := int(cursor - firstRank)
	for range leavesPerStep {
		if rank >= l.members.Len() {
			return 0
		}
		rank = l.order.relocate(rank)
	}
	return firstRank + uint64(rank)
}

func (l *large) relocateItem(slot table.Slot) {
	old := slot.Item()
	if item := arena.Relocate(old); item != old {
		var p path
		l.order.seekItem(&p, keyOf(item), table.Key(item), old)
		p.replace(item)
		slot.Replace(item)
	}
}

// HintTable returns where a large set's table lives.
func (Ops) HintTable(root arena.Ref) arena.Ref {
	if root&largeBit == 0 {
		return 0
	}
	return root &^ largeBit
}
