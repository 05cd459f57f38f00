// Package keyspace holds the keys: partitions and their locks, expiry, eviction, waiters and snapshots.
//
// Keys are split by hash slot into partitions. An Access takes the outer lock shared, once for a batch
// of commands, and then each command's partitions in order; or it takes the outer lock exclusively.
// Either way it yields a Tx, and nothing reads or changes a key without one. No lock is held across
// a socket or a wait. Every change is emitted to the journal before its keys can be seen by another Tx.
package keyspace

import (
	"runtime"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/table"
)

// Partitions is the number of separately locked parts of the keyspace.
const Partitions = 256

// Keyspace is every database of one server.
type Keyspace struct {
	config  *config.Store
	journal *journal.Journal

	lanes      []*lane
	sole       *Tx // belongs to whoever holds every lane
	partitions *[Partitions]partition
	dbs        []atomic.Pointer[database]
	writes     *slotWrites

	// These change only under the exclusive lock.
	busy     chan struct{} // closed when the long script ends
	notifier Notifier
	tracker  Tracker
	snapshot *Snapshot
	export   *Export
	copying  bool // there is a snapshot or an export
	flushes  int64
	passive  Passivity
	floor    int64 // the journal's offset after the last write to all keys
	hidden   SlotSet
	hiding   bool // hidden is not empty

	observed   atomic.Int64 // keys that have observers
	strayed    atomic.Bool
	heapMemory atomic.Int64
	freeing    freeing
	own        ownDeadlines
}

type partition struct {
	mu       sync.Mutex
	observed map[observedKey]*observers
	waiters  int
	frozen   []*largeCopy
	_        [16]byte
}

// A database is one table for each partition. FLUSHDB and SWAPDB exchange whole databases.
type database struct {
	shards arena.Ref // [Partitions]shard, in the arena so that hints may read it without a lock

	// An entry whose flagParity differs from parity is still owed to the snapshot.
	parity        uint32
	snapshotIndex int // the database's number when the snapshot began

	*counts
	copiers sync.WaitGroup // of frozen values
}

// A shard is the keys of one database in one partition.
type shard struct {
	table.Table
	volatile    int64 // keys with a deadline
	deadlineSum int64 // of those, for the average
	expiry      expiryProgress
	timedValues int64 // keys whose value has deadlines of its own
}

// New returns an empty keyspace that emits its changes to j.
func New(settings *config.Store, j *journal.Journal) *Keyspace {
	ks := &Keyspace{
		config: settings, journal: j, partitions: new([Partitions]partition), writes: new(slotWrites),
		dbs: make([]atomic.Pointer[database], settings.Current().Databases),
	}
	// On one core the one lane is lock enough. On more, a spare lets short commands pass one that was preempted.
	lanes := runtime.GOMAXPROCS(0)
	if lanes > 1 {
		lanes++
	}
	for id := range lanes {
		ks.lanes = append(ks.lanes, &lane{tx: Tx{ks: ks, lane: id, alone: lanes == 1}})
	}
	ks.sole = &Tx{ks: ks, lane: len(ks.lanes), exclusive: true, alone: true}
	return ks
}

// Journal returns the journal that changes go to.
func (ks *Keyspace) Journal() *journal.Journal { return ks.journal }

// Databases returns the number of databases.
func (ks *Keyspace) Databases() int { return len(ks.dbs) }

// Lanes returns how many values Tx.Lane takes.
func (ks *Keyspace) Lanes() int { return len(ks.lanes) + 1 }

// Memory returns the bytes that count against maxmemory.
func (ks *Keyspace) Memory() int64 { return arena.Used() + ks.heapMemory.Load() }

// AddMemory counts, or with a negative size stops counting, memory on the Go heap against maxmemory.
func (ks *Keyspace) AddMemory(size int64) { ks.heapMemory.Add(size) }

func (ks *Keyspace) newDatabase() *database {
	c := countsPool.Get().(*counts)
	c.byLane = c.byLane[:0]
	c.widen(ks.Lanes())
	return &database{shards: arena.New[[Partitions]shard](), counts: c}
}

// database makes a database on first use.
func (ks *Keyspace) database(index int) *database {
	if db := ks.dbs[index].Load(); db != nil {
		return db
	}
	if db := ks.newDatabase(); !ks.dbs[index].CompareAndSwap(nil, db) {
		db.free()
	}
	return ks.dbs[index].Load()
}

// databases visits those that were ever used.
func (ks *Keyspace) databases(yield func(int, *database) bool) {
	for index := range ks.dbs {
		if db := ks.dbs[index].Load(); db != nil && !yield(index, db) {
			return
		}
	}
}

func (db *database) shardRef(partition int) arena.Ref {
	return db.shards + arena.Ref(partition*arena.SizeOf[shard]())
}

func (db *database) shard(partition int) *shard { return arena.At[shard](db.shardRef(partition)) }

func (db *database) allShards() *[Partitions]shard { return arena.At[[Partitions]shard](db.shards) }

// peekShard is for a glance without the partition's lock.
func (db *database) peekShard(partition int) *shard { return arena.Peek[shard](db.shardRef(partition)) }
