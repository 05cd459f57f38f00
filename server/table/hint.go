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

// HintItem returns the likely item for a hash, given its home bucket. Where the item may have been pushed
// to the following bucket it returns zero and that bucket, and where there is no such item two zeros.
func HintItem(home arena.Ref, hash uint64) (item, following arena.Ref) {
	b, tag := arena.Peek[bucket](home), tagOf(hash)
	if set := b.matching(tag); set != 0 {
		return b.item(set.first()), 0
	}
	if *b.passed(tag) != 0 {
		return 0, home + bucketSize
	}
	return 0, 0
}
