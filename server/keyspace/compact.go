package keyspace

import (
	"context"
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// Compact moves keys and values out of sparse slabs, if that frees a tenth of the data. Moving only the
// tables' segments, which leave gaps as they grow, touches no key and is worth it for a hundredth.
// The caller holds no lock.
func (ks *Keyspace) Compact(ctx context.Context) {
	const largeSegment = 4 << 10
	usage := arena.Measure()
	if gain := max(4<<20, usage.Used/10); usage.Active-usage.Used >= gain {
		ks.compactIf(ctx, arena.BeginCompaction() >= gain, compactSegment)
	} else if gain = max(512<<10, usage.Used/100); usage.Active-usage.Used >= gain {
		ks.compactIf(ctx, arena.BeginCompactionFrom(largeSegment) >= gain, func(s *shard, cursor uint64) (uint64, []Key) {
			return s.Compact(cursor, nil), nil
		})
	}
}

func (ks *Keyspace) compactIf(ctx context.Context, worthwhile bool, step func(*shard, uint64) (next uint64, large []Key)) {
	defer arena.EndCompaction()
	if !worthwhile {
		return
	}
	var pacer pace.Pacer
	for index := range ks.databases {
		for partition := range Partitions {
			for cursor, more := uint64(0), true; more && ctx.Err() == nil; more = cursor != 0 {
				var large []Key
				ks.inPartition(index, partition, func(tx *Tx) {
					if ks.partitions[partition].thawing() {
						cursor = 0
						return
					}
					cursor, large = step(tx.db.shard(partition), cursor)
				})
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
			if _, e := tx.locate(&key[0]); e != 0 && e.Type() != types.String && tx.copyOf(&key[0], e) == nil {
				cursor = Ops(e.Type()).Compact(e.Root(), cursor)
			} else {
				cursor = 0
			}
		})
		pacer.Step()
	}
}
