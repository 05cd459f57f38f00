package keyspace

import (
	"errors"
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
	dbs       []*database
	flushed   []*database // those of dbs that are the snapshot's to free
	nextShard atomic.Int64
	abandoned atomic.Bool
	copies    spool
	closed    chan struct{}
}

// Snapshot begins a snapshot, in a time that does not depend on the size of the data. Writers' copies of
// what it has not saved yet spill to a file in dir. The Tx has to be exclusive, and between transactions.
// To follow the journal from the point, make the reader before the Tx ends.
func (tx *Tx) Snapshot(encode Encoder, dir string) (*Snapshot, error) {
	tx.assertExclusive()
	if tx.ks.snapshot != nil {
		return nil, ErrSnapshotOpen
	}
	tx.Commit()
	tx.publishOwn()
	tx.ks.journal.Reselect()
	s := &Snapshot{
		Offset: tx.ks.journal.End(), Sizes: tx.Census(), Changes: tx.Stats().Changes,
		ks: tx.ks, encode: encode, copies: spool{dir: dir}, closed: make(chan struct{}),
	}
	for index, db := range tx.ks.databases {
		db.parity, db.snapshotIndex = db.parity^flagParity, index
		s.dbs = append(s.dbs, db)
	}
	tx.ks.snapshot = s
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
	if !s.abandoned.Load() {
		s.copies.add(tx.db.snapshotIndex, func(dst []byte) []byte { return s.encode(dst, tx, k.Name, e) })
	}
}

// Walk hands records to emit, in runs that each belong to one database, with no lock held. A run is valid
// during the call. Several goroutines may Walk at once; when all have returned nil, every key was
// emitted exactly once.
func (s *Snapshot) Walk(emit func(db int, records []byte) error) (err error) {
	const minRun = 64 << 10
	var pacer pace.Pacer
	var records []byte
	for {
		next := int(s.nextShard.Add(1) - 1)
		if next >= len(s.dbs)*Partitions {
			return errors.Join(err, s.copies.drain(emit))
		}
		db, partition := s.dbs[next/Partitions], next%Partitions
		for cursor, more := uint64(0), db.peekShard(partition).Len() > 0; more; more = cursor != 0 {
			s.ks.inPartition(0, partition, func(tx *Tx) { records, cursor = s.saveSegment(tx, db, partition, cursor, records) })
			if len(records) >= minRun || len(records) > 0 && cursor == 0 {
				if !s.abandoned.Load() {
					if err = emit(db.snapshotIndex, records); err == nil {
						err = s.copies.drain(emit)
					}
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

func (s *Snapshot) saveSegment(tx *Tx, db *database, partition int, cursor uint64, records []byte) (_ []byte, next uint64) {
	abandoned := s.abandoned.Load()
	// A value in another allocation is encoded a few keys later, by when it is in the cache.
	var delayed [8]arena.Ref
	oldest := 0
	encode := func(item arena.Ref) {
		if item != 0 {
			records = s.encode(records, tx, table.Key(item), entryOf(item))
		}
	}
	next = db.shard(partition).Sweep(cursor, false, func(slot table.Slot) {
		item := slot.Item()
		e := entryOf(item)
		if *e.header()&flagParity == db.parity {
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
	return records, next
}

// Close ends the snapshot, after every Walk has returned. The caller holds no lock.
func (s *Snapshot) Close() {
	// What was not saved still has to be flipped.
	s.abandoned.Store(true)
	s.copies.close()
	_ = s.Walk(nil) // with nothing emitted or spooled, nothing can fail
	s.ks.Access().Exclusively(func(*Tx) { s.ks.snapshot = nil })
	Garbage{s.ks, s.flushed}.FreeLater()
	close(s.closed)
}
