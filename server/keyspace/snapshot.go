package keyspace

import (
	"errors"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/table"
)

// ErrSnapshotOpen means that another snapshot has not been closed yet.
var ErrSnapshotOpen = errors.New("another snapshot is in progress")

// An Encoder appends the record of one key to dst. It is called concurrently, with the key's partition
// locked, for keys that are past their deadline too. tx is only for the key's access history.
type Encoder func(dst []byte, tx *Tx, name []byte, e Entry) []byte

// A Snapshot is the keyspace as of one point in the journal, taken without a fork.
//
// Beginning one flips each database's parity, so that every entry differs from it. Whoever comes to such
// an entry first, the walker or a writer, encodes it and flips it. New entries are born with the parity.
type Snapshot struct {
	// Offset is the point. If the journal has a reader, the next command in it selects its database.
	Offset int64
	// Sizes are those of the databases at the point.
	Sizes []Census
	// Changes is Stats.Changes at the point.
	Changes int64

	ks        *Keyspace
	encode    Encoder
	large     LargeEncoder
	dbs       []*database
	flushed   []*database // those of dbs that are the snapshot's to free
	nextShard atomic.Int64
	abandoned atomic.Bool
	copies    spool
	frozen    largeCopies
	emitting  sync.RWMutex // held exclusively for the pieces of a large value
	closed    chan struct{}
}

// Snapshot begins a snapshot, in a time that does not depend on the size of the data. Writers' copies of
// what it has not saved yet spill to a file in dir. The Tx has to be exclusive, and between transactions.
// To follow the journal from the point, make the reader before the Tx ends.
func (tx *Tx) Snapshot(encode Encoder, large LargeEncoder, dir string) (*Snapshot, error) {
	tx.assertExclusive()
	if tx.ks.snapshot != nil {
		return nil, ErrSnapshotOpen
	}
	tx.Commit()
	tx.publishOwn()
	tx.ks.journal.Reselect()
	s := &Snapshot{
		Offset: tx.ks.journal.End(), Sizes: tx.Census(), Changes: tx.Stats().Changes,
		ks: tx.ks, encode: encode, large: large, copies: spool{dir: dir}, closed: make(chan struct{}),
	}
	for index, db := range tx.ks.databases {
		db.parity, db.snapshotIndex = db.parity^flagParity, index
		s.dbs = append(s.dbs, db)
	}
	tx.ks.snapshot, tx.ks.copying = s, true
	return s, nil
}

// SnapshotClosed returns a channel that is closed once the snapshot in progress is, or nil if there is none.
func (tx *Tx) SnapshotClosed() <-chan struct{} {
	if tx.ks.snapshot == nil {
		return nil
	}
	return tx.ks.snapshot.closed
}

func (s *Snapshot) preserve(tx *Tx, k *Key, e Entry) {
	*e.header() ^= flagParity
	switch {
	case s.abandoned.Load():
	case e.isLarge():
		s.frozen.add(tx.freeze(tx.db, k.Partition(), k.Name, e, s.large))
	default:
		s.copies.add(tx.db.snapshotIndex, func(dst []byte) []byte { return s.encode(dst, tx, k.Name, e) })
	}
}

// Walk hands records to emit, in runs that each belong to one database, with no lock held. A run is valid
// during the call. A large value's record comes in several runs, with no other in between. Several goroutines may Walk at once; when all have returned nil, every key was
// emitted exactly once.
func (s *Snapshot) Walk(emit func(db int, records []byte) error) (err error) {
	const minRun = 64 << 10
	var pacer pace.Pacer
	var records []byte
	for {
		next := int(s.nextShard.Add(1) - 1)
		if next >= len(s.dbs)*Partitions {
			return s.emitAll(emit, 0, nil)
		}
		db, partition := s.dbs[next/Partitions], next%Partitions
		for cursor, more := uint64(0), db.peekShard(partition).Len() > 0; more; {
			var cut bool
			s.ks.inPartition(0, partition, func(tx *Tx) { records, cursor, cut = s.saveSegment(tx, db, partition, cursor, records) })
			if more = cut || cursor != 0; cut || len(records) >= minRun || len(records) > 0 && !more {
				if !s.abandoned.Load() {
					err = s.emitAll(emit, db.snapshotIndex, records)
				}
				if records = records[:0]; err != nil {
					s.abandoned.Store(true)
				}
			}
			pacer.Step()
		}
		if err != nil {
			return err
		}
	}
}

// emitAll emits some records, and then whatever was set aside.
func (s *Snapshot) emitAll(emit func(db int, records []byte) error, db int, records []byte) (err error) {
	if s.emitting.RLock(); len(records) > 0 {
		err = emit(db, records)
	}
	if err == nil {
		err = s.copies.drain(emit)
	}
	s.emitting.RUnlock()
	for err == nil {
		c := s.frozen.take()
		if c == nil {
			break
		}
		s.emitting.Lock()
		err = c.drain(emit)
		s.emitting.Unlock()
	}
	return err
}

// maxStepBytes is about the most that is encoded under one hold of a partition's lock.
const maxStepBytes = 1 << 20

// saveSegment is cut short, and stays at the cursor, once it has a large value or enough bytes.
func (s *Snapshot) saveSegment(tx *Tx, db *database, partition int, cursor uint64, records []byte) (_ []byte, next uint64, cut bool) {
	abandoned := s.abandoned.Load()
	// A value in another allocation is encoded a few keys later, by when it is in the cache.
	var delayed [8]arena.Ref
	oldest := 0
	encode := func(item arena.Ref) {
		if item == 0 {
			return
		}
		if e := entryOf(item); e.has(typeMask|flagLongString) && e.isLarge() {
			s.frozen.add(tx.freeze(db, partition, table.Key(item), e, s.large))
			cut = true
		} else {
			records = s.encode(records, tx, table.Key(item), e)
			cut = cut || len(records) > maxStepBytes
		}
	}
	next = db.shard(partition).Sweep(cursor, false, func(slot table.Slot) {
		item := slot.Item()
		e := entryOf(item)
		if cut || *e.header()&flagParity == db.parity {
			return
		}
		if *e.header() ^= flagParity; abandoned {
			return
		}
		if e.has(typeMask | flagLongString) {
			root := *e.Root()
			arena.PrefetchAll([]arena.Ref{root, root + 64, root + 128})
			item, delayed[oldest], oldest = delayed[oldest], item, (oldest+1)%len(delayed)
		}
		encode(item)
	})
	for _, item := range delayed {
		encode(item)
	}
	if cut {
		return records, cursor, true
	}
	return records, next, false
}

// Close ends the snapshot, after every Walk has returned. The caller holds no lock.
func (s *Snapshot) Close() {
	// What was not saved still has to be flipped.
	s.abandoned.Store(true)
	s.copies.close()
	s.ks.Access().Exclusively(func(*Tx) {}) // no writer is still about to freeze a value
	s.frozen.abandon()
	_ = s.Walk(nil) // with nothing emitted or spooled, nothing can fail
	s.ks.Access().Exclusively(func(*Tx) { s.ks.snapshot, s.ks.copying = nil, s.ks.export != nil })
	Garbage{s.ks, s.flushed}.FreeLater()
	close(s.closed)
}
