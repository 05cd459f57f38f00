package table

import "redkite.dev/redkite/server/arena"

// Hints find, without the table's lock, the memory that a Find is likely to need, so that a batch of
// look-ups can prefetch it. They accept any Ref, and their answers are only good for prefetching.

// HintBucket returns the home bucket of a hash in the table that lives in the arena at table.
func HintBucket(table arena.Ref, hash uint64) arena.Ref {
	t := Table{directory: arena.Peek[Table](table).directory}
	s := *arena.Peek[segment](t.entryRef(hash))
	return s.bucketAt(s.home(hash))
}

// HintItems returns the items in a bucket that a hash may find: nearly always the first, whose slot it
// returns too. pushedOn says that there is none, and that it may be in one of the following buckets.
func HintItems(at arena.Ref, hash uint64) (slot Slot, first, second arena.Ref, pushedOn bool) {
	b, tag := arena.Peek[bucket](at), tagOf(hash)
	set := b.matching(tag)
	if set == 0 {
		return 0, 0, 0, *b.passed(tag) != 0
	}
	if set.rest() != 0 {
		second = b.item(set.rest().first())
	}
	return slotAt(at, set.first()), b.item(set.first()), second, false
}

// Confirm returns the item with a key if it is in a slot from HintItems, and else zero. It needs the
// lock, and is quicker than Find because its loads do not wait for each other.
func (t *Table) Confirm(hint Slot, hash uint64, key []byte) arena.Ref {
	if hint == 0 || t.count == 0 {
		return 0
	}
	if s := t.segmentFor(hash); uint64(arena.Ref(hint)-s.place()) >= s.buckets()*bucketSize || hint.bucket()[hint.index()] == 0 {
		return 0
	}
	if item := hint.Item(); string(Key(item)) == string(key) {
		return item
	}
	return 0
}

// HintFollowing returns the buckets after a home bucket that hold nearly all that was pushed out of it.
func HintFollowing(home arena.Ref) [4]arena.Ref {
	return [...]arena.Ref{home + bucketSize, home + 2*bucketSize, home + 3*bucketSize, home + 4*bucketSize}
}
