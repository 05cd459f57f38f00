package keyspace

import (
	"math/rand/v2"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// A cursor is a partition, and below that a cursor of its table.
const tableCursorMask = 1<<table.CursorBits - 1

// Scan visits about count live keys of the selected database from a cursor on, and returns the next
// cursor, or zero at the end. A walk from zero meets once each key that exists for the whole of it.
// The Tx is exclusive or holds no partition. visit gets views, and must change nothing.
func (tx *Tx) Scan(cursor uint64, count int64, visit func(name []byte, e Entry)) uint64 {
	tx.ObserveAll()
	if tx.alone && tx.db.keys() == 0 {
		return 0
	}
	var hides bool
	live := func(item arena.Ref) {
		count--
		if e := entryOf(item); !e.expiredAt(tx.now) && (!hides || !tx.hidesName(table.Key(item))) {
			visit(table.Key(item), e)
		}
	}
	partition, cursor := cursor>>table.CursorBits, cursor&tableCursorMask
	for ; partition < Partitions; partition, cursor = partition+1, 0 {
		if tx.db.peekShard(int(partition)).Len() == 0 {
			continue
		}
		if count <= 0 {
			return partition << table.CursorBits
		}
		tx.visit(int(partition), func() {
			const sweepWorthwhile = 4096
			s := tx.db.shard(int(partition))
			hides = tx.hides(int(partition))
			// A Sweep is far cheaper, and repeats nothing as long as the lock is held.
			if cursor == 0 && count >= sweepWorthwhile && int64(s.Len()) <= count {
				for item := range s.All {
					live(item)
				}
				return
			}
			for cursor = s.Scan(cursor, live); cursor != 0 && count > 0; {
				cursor = s.Scan(cursor, live)
			}
		})
		if cursor != 0 {
			return partition<<table.CursorBits | cursor
		}
	}
	return 0
}

// Census is the size of one database.
type Census struct {
	DB             int
	Keys, Volatile int64
	// Hidden counts those of Keys that clients are not to know of.
	Hidden int64
	// TimedValues counts the keys whose value has deadlines of its own.
	TimedValues int64
	// AverageTTL is in milliseconds.
	AverageTTL int64
}

// Len returns the number of keys that the selected database shows. The Tx has to be exclusive.
func (tx *Tx) Len() int64 {
	tx.assertExclusive()
	tx.ObserveAll()
	return tx.db.keys() - tx.ks.hiddenIn(tx.db)
}

// Census returns the size of each database that has keys. The Tx has to be exclusive.
func (tx *Tx) Census() []Census {
	tx.assertExclusive()
	var all []Census
	for index, db := range tx.ks.databases {
		c, sum := Census{DB: index, Keys: db.keys(), Hidden: tx.ks.hiddenIn(db)}, 0.0
		if c.Keys == 0 {
			continue
		}
		for partition := range Partitions {
			s := db.shard(partition)
			c.Volatile, c.TimedValues, sum = c.Volatile+s.volatile, c.TimedValues+s.timedValues, sum+float64(s.deadlineSum)
		}
		if c.Volatile > 0 {
			c.AverageTTL = max(int64(sum/float64(c.Volatile))+sumOrigin-tx.now, 0)
		}
		all = append(all, c)
	}
	return all
}

// Reserve sizes the selected database's unused tables for a number of keys. The Tx has to be exclusive.
func (tx *Tx) Reserve(keys int) {
	tx.assertExclusive()
	for partition := range Partitions {
		tx.db.shard(partition).Reserve(keys / Partitions)
	}
}

// RandomKey returns a view of the name of a live key in the selected database, and whether there is one.
// The Tx has to be exclusive.
func (tx *Tx) RandomKey() ([]byte, bool) {
	const maxPassiveTries = 100
	for try := 0; tx.MayExpire() || try < maxPassiveTries; try++ {
		keys := tx.Len()
		if keys == 0 {
			break
		}
		if k := tx.storedKey(tx.randomShown(tx.partitionOfKey(rand.Int64N(keys)))); tx.Peek(k) != 0 {
			return k.Name, true
		}
	}
	return nil, false
}

// partitionOfKey returns where the n-th of the keys that are shown lies.
func (tx *Tx) partitionOfKey(n int64) (partition int) {
	for ; !tx.ks.hiding && n >= tx.db.inGroup(partition/groupSize); partition += groupSize {
		n -= tx.db.inGroup(partition / groupSize)
	}
	for shards := tx.db.allShards(); ; partition++ {
		if n -= int64(shards[partition].Len()); tx.ks.hiding {
			n += tx.db.bySlot[partition].within(tx.ks.hidden[partition])
		}
		if n < 0 {
			return partition
		}
	}
}

func (tx *Tx) randomShown(partition int) (item arena.Ref) {
	s := tx.db.shard(partition)
	if !tx.hides(partition) {
		return s.Random().Item()
	}
	s.Sample(false, func(slot table.Slot) bool {
		item = slot.Item()
		return tx.hidesName(table.Key(item))
	})
	return item
}
