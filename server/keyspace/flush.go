package keyspace

import (
	"slices"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// maxFreedInPlace is the most elements that are freed under the lock.
const maxFreedInPlace = 512

// freeing is the memory that is no longer reachable and is being freed in the background.
type freeing struct {
	pending, done atomic.Int64
	running       sync.WaitGroup
}

// LazyFree returns how many objects wait to be freed in the background, and how many were.
func (ks *Keyspace) LazyFree() (pending, done int64) {
	return ks.freeing.pending.Load(), ks.freeing.done.Load()
}

// CountCollected counts as freed in the background some objects that the caller frees with no lock held,
// or leaves to Go's collector.
func (ks *Keyspace) CountCollected(objects int) { ks.freeing.done.Add(int64(objects)) }

func (f *freeing) later(objects int64, free func()) {
	f.pending.Add(objects)
	f.running.Go(func() {
		free()
		f.done.Add(objects)
		f.pending.Add(-objects)
	})
}

func (tx *Tx) freeValue(e Entry) {
	if e.has(typeMask | flagLongString) {
		tx.freeAllocatedValue(e)
	}
}

func (tx *Tx) freeAllocatedValue(e Entry) {
	if t, root := e.Type(), *e.Root(); t != types.String && root != 0 && Ops(t).Len(root) > maxFreedInPlace {
		tx.ks.freeing.later(1, func() { Ops(t).Free(root) })
		return
	}
	e.freeValue()
}

func (e Entry) freeValue() {
	if e.has(flagLongString) {
		arena.Free(*e.Root())
	} else if e.Type() != types.String && *e.Root() != 0 {
		Ops(e.Type()).Free(*e.Root())
	}
}

func (db *database) free() {
	db.copiers.Wait()
	var pacer pace.Pacer
	shards := db.allShards()
	for partition := range shards {
		s := &shards[partition]
		if s.Table == (table.Table{}) {
			continue
		}
		for cursor, more := uint64(0), s.Len() > 0; more; more = cursor != 0 {
			cursor = s.Sweep(cursor, false, func(slot table.Slot) {
				entryOf(slot.Item()).freeValue()
				arena.Free(slot.Item())
			})
			pacer.Step()
		}
		s.Clear(nil)
		db.bySlot[partition] = slotCounts{}
	}
	arena.Free(db.shards)
	countsPool.Put(db.counts)
}

// Garbage is databases that were flushed. Whoever gets it calls one of its methods.
type Garbage struct {
	ks  *Keyspace
	dbs []*database
}

// Free frees it now, which takes time in proportion to its size.
func (g Garbage) Free() {
	for _, db := range g.dbs {
		db.free()
	}
}

// Keys returns the number of keys in it.
func (g Garbage) Keys() (n int) {
	for _, db := range g.dbs {
		n += int(db.keys())
	}
	return n
}

// FreeLater frees it in the background.
func (g Garbage) FreeLater() {
	for _, db := range g.dbs {
		g.ks.freeing.later(db.keys(), db.free)
	}
}

// AllDatabases makes Flush empty every database.
const AllDatabases = -1

// Flush empties a database in a time that does not depend on its size. The Tx has to be exclusive.
func (tx *Tx) Flush(index int) Garbage {
	garbage := Garbage{ks: tx.ks}
	tx.replaceDatabases(func() {
		for i, db := range tx.ks.databases {
			if index == AllDatabases || index == i {
				tx.ks.dbs[i].Store(nil)
				tx.stats.Changes += db.keys()
				garbage.add(db)
			}
		}
	})
	return garbage
}

// add leaves a database that a snapshot still reads for the snapshot to free.
func (g *Garbage) add(db *database) {
	if s := g.ks.snapshot; s != nil && slices.Contains(s.dbs, db) {
		s.flushed = append(s.flushed, db)
	} else {
		g.dbs = append(g.dbs, db)
	}
}

// Swap exchanges two databases. The Tx has to be exclusive.
func (tx *Tx) Swap(a, b int) {
	tx.stats.Changes++
	tx.replaceDatabases(func() { tx.ks.dbs[a].Store(tx.ks.dbs[b].Swap(tx.ks.dbs[a].Load())) })
}

// Adopt replaces every database with those of a keyspace that was filled aside, and that nothing else
// uses. The Tx has to be exclusive.
func (tx *Tx) Adopt(staged *Keyspace) Garbage {
	garbage := tx.Flush(AllDatabases)
	tx.replaceDatabases(func() {
		for index := range tx.ks.dbs {
			db := staged.dbs[index].Swap(nil)
			if db != nil {
				db.widen(tx.ks.Lanes()) // the number of cores may have changed between the two
			}
			if old := tx.ks.dbs[index].Swap(db); old != nil {
				garbage.add(old)
			}
		}
	})
	return garbage
}

// Flushes counts the times that a database was flushed, swapped or replaced.
func (tx *Tx) Flushes() int64 { return tx.ks.flushes }

// replaceDatabases tells the observers of every key that exists before or after a change of databases.
func (tx *Tx) replaceDatabases(change func()) {
	tx.assertExclusive()
	type state struct {
		db     *database
		exists bool
	}
	stateOf := func(o *observers) (s state) {
		if s.db = tx.ks.dbs[o.id.db].Load(); s.db != nil {
			_, item := s.db.shard(o.key.Partition()).Find(o.key.hash, o.key.Name)
			s.exists = item != 0 && !entryOf(item).expiredAt(tx.now)
		}
		return s
	}
	before := map[*observers]state{}
	for o := range tx.ks.allObservers {
		before[o] = stateOf(o)
	}
	change()
	tx.ks.flushes++
	for o, was := range before {
		if o.waiters.Len() > 0 {
			tx.ks.database(o.id.db) // a writer looks for waiters only in databases that exist
		}
		if is := stateOf(o); is.db != was.db && (is.exists || was.exists) {
			o.spoilWatches()
			tx.markReady(o)
		}
	}
	tx.db = tx.ks.database(tx.index)
	tx.ChangedShared()
	if tx.ks.tracker != nil {
		tx.HoldPushes()
		tx.ks.tracker.Flushed(tx)
	}
}

// Close frees everything. Nothing may use the keyspace any more, and no snapshot may be open.
func (ks *Keyspace) Close() {
	for index, db := range ks.databases {
		ks.dbs[index].Store(nil)
		db.free()
	}
	ks.freeing.running.Wait()
}
