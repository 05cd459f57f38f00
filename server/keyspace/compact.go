package keyspace

import (
	"context"
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// Compaction is worth a walk over every key when it frees this much, and a tenth of the data.
const minCompactionGain = 4 << 20

// Compact moves keys and values out of sparse slabs, if that frees enough. The caller holds no lock.
func (ks *Keyspace) Compact(ctx context.Context) {
	usage := arena.Measure()
	worthwhile := max(minCompactionGain, usage.Used/10)
	if usage.Active-usage.Used < worthwhile {
		return
	}
	defer arena.EndCompaction()
	if arena.BeginCompaction() < worthwhile {
		return
	}
	var pacer pace.Pacer
	for index := range ks.databases {
		for partition := range Partitions {
			for cursor, more := uint64(0), true; more && ctx.Err() == nil; more = cursor != 0 {
				var large []Key
				ks.inPartition(index, partition, func(tx *Tx) { cursor, large = compactSegment(tx.db.shard(partition), cursor) })
				for i := range large {
					ks.compactValue(index, large[i:i+1], &pacer)
				}
				pacer.Step()
			}
		}
	}
}

// compactSegment leaves large values for steps of their own.
func compactSegment(s *shard, cursor uint64) (next uint64, large []Key) {
	const maxInline = 128
	next = s.Compact(cursor, func(slot table.Slot) {
		item := arena.Relocate(slot.Item())
		slot.Replace(item)
		switch e := entryOf(item); {
		case e.has(flagLongString):
			*e.Root() = arena.Relocate(*e.Root())
		case e.Type() == types.String:
		case Ops(e.Type()).Len(*e.Root()) > maxInline || Ops(e.Type()).Compact(e.Root(), 0) != 0:
			large = append(large, NewKey(slices.Clone(table.Key(item))))
		}
	})
	return next, large
}

func (ks *Keyspace) compactValue(db int, key []Key, pacer *pace.Pacer) {
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		ks.Access().With(db, key, func(tx *Tx) {
			if _, e := tx.locate(&key[0]); e != 0 && e.Type() != types.String {
				cursor = Ops(e.Type()).Compact(e.Root(), cursor)
			} else {
				cursor = 0
			}
		})
		pacer.Step()
	}
}
