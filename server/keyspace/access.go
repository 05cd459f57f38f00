package keyspace

import (
	"math/bits"
	"sync"

	"redkite.dev/redkite/server/arena"
)

// A lane is one stripe of the outer lock, with the state of whoever holds it.
type lane struct {
	mu sync.Mutex
	tx Tx
	_  [64]byte
}

// partitionSet has a bit for each partition.
type partitionSet [Partitions / 64]uint64

func (s *partitionSet) add(partition int)      { s[partition/64] |= 1 << (partition % 64) }
func (s *partitionSet) has(partition int) bool { return s[partition/64]&(1<<(partition%64)) != 0 }

func (s partitionSet) union(other partitionSet) partitionSet {
	for i := range s {
		s[i] |= other[i]
	}
	return s
}

func (s *partitionSet) all(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(i*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

func partitionsOf(keys []Key) (set partitionSet) {
	for i := range keys {
		set.add(keys[i].Partition())
	}
	return set
}

// Access is one goroutine's hold on the keyspace: Enter, then Lock and Unlock for each command, then Leave.
type Access struct {
	// Replay is for commands that ran once already: nothing expires, and nothing is emitted.
	Replay bool
	// Imports has what is relayed go to a primary's journal, in database 0.
	Imports bool
	// NoTouch leaves keys' access history as it is.
	NoTouch bool
	// Owner becomes Tx.Owner.
	Owner int64

	ks   *Keyspace
	tx   *Tx
	need int64

	relayed   []byte
	relayedDB int
}

// Access returns an Access that holds nothing yet.
func (ks *Keyspace) Access() Access { return Access{ks: ks} }

// Enter takes the outer lock shared.
func (a *Access) Enter() {
	lanes := a.ks.lanes
	home := int(uint32(arena.Processor()) % uint32(len(lanes)))
	for i := home; ; {
		if lanes[i].mu.TryLock() {
			home = i
			break
		}
		if i = (i + 1) % len(lanes); i == home {
			lanes[i].mu.Lock()
			break
		}
	}
	a.tx = &lanes[home].tx
	a.tx.begin(a)
}

// Leave publishes what was emitted and drops the outer lock.
func (a *Access) Leave() {
	if len(a.relayed) > 0 {
		a.publishRelayed()
	}
	tx := a.tx
	// A busy script's transaction ends only after it has taken every lane, so the wait for it comes last.
	unsettled := tx.effects.needAll && a.Busy()
	a.tx, a.need = nil, max(a.need, tx.finish())
	if tx.exclusive {
		a.ks.unlockLanes()
	} else {
		a.ks.lanes[tx.lane].mu.Unlock()
	}
	if unsettled {
		a.need = max(a.need, a.ks.Settle())
	}
}

// Need returns the journal offset that has to be committed before what was read or written, up to the
// last Leave, is revealed. It starts again from zero.
func (a *Access) Need() int64 {
	need := a.need
	a.need = 0
	return need
}

// Tx returns the Tx of an Access that has entered. Until Lock it holds no partition.
func (a *Access) Tx() *Tx { return a.tx }

// Busy reports whether a long script holds the keyspace, in which case nothing may be locked.
func (a *Access) Busy() bool { return a.ks.busy != nil }

// AwaitIdle waits, with no lock held, until the keyspace is not Busy.
func (a *Access) AwaitIdle() {
	for a.Busy() {
		ended := a.ks.busy
		a.Leave()
		<-ended
		a.Enter()
	}
}

// LockAll takes the outer lock exclusively, and keeps it until Leave. It returns nil if the keyspace
// became Busy first.
func (a *Access) LockAll() *Tx {
	if a.tx.exclusive {
		return a.tx
	}
	a.Leave()
	a.ks.lockLanes()
	if a.Busy() {
		a.ks.unlockLanes()
		a.Enter()
		return nil
	}
	a.tx = a.ks.sole
	a.tx.begin(a)
	return a.tx
}

// Lock locks the partitions of some keys in a database. For a write it also locks whatever serving the
// keys' waiters needs, and waits with no lock while one of them is frozen. It returns nil if the keyspace became Busy first.
func (a *Access) Lock(db int, keys []Key, write bool) *Tx {
	tx := a.tx
	switch {
	case tx.alone || len(keys) == 0:
	case len(keys) == 1:
		p := &a.ks.partitions[keys[0].Partition()]
		p.mu.Lock()
		if p.waiters == 0 || !write {
			tx.only = p
			break
		}
		p.mu.Unlock()
		fallthrough
	default:
		if !tx.lockMany(keys, write) {
			if tx = a.LockAll(); tx == nil {
				return nil
			}
		}
	}
	if tx.Select(db); write && a.ks.copying {
		if c := tx.obstacle(keys); c != nil {
			return a.relock(c, db, keys)
		}
	}
	if tx.journalled {
		tx.observe(keys)
	}
	return tx
}

// Unlock ends a command: it closes the transaction in the journal, serves waiters, and drops the partitions.
func (a *Access) Unlock() {
	tx := a.tx
	tx.Commit()
	if len(tx.ready) > 0 {
		tx.serveWaiters()
	}
	tx.unlockPartitions()
}

// lockMany returns false, holding nothing, if a waiter needs the exclusive lock.
func (tx *Tx) lockMany(keys []Key, write bool) bool {
	for wanted := partitionsOf(keys); ; {
		waiters := 0
		for partition := range wanted.all {
			p := &tx.ks.partitions[partition]
			p.mu.Lock()
			waiters += p.waiters
		}
		tx.held, tx.many = wanted, true
		if waiters == 0 || !write {
			return true
		}
		more, chains := tx.waitersNeed(keys)
		if wanted = wanted.union(more); wanted == tx.held && !chains {
			return true
		}
		if tx.unlockPartitions(); chains {
			return false
		}
	}
}

func (tx *Tx) unlockPartitions() {
	if tx.only != nil {
		tx.only.mu.Unlock()
		tx.only = nil
	} else if tx.many {
		for partition := range tx.held.all {
			tx.ks.partitions[partition].mu.Unlock()
		}
		tx.many = false
	}
}

func (tx *Tx) holds(partition int) bool {
	return tx.alone || tx.only == &tx.ks.partitions[partition] || tx.many && tx.held.has(partition)
}

// visit runs work with one partition locked. The Tx is exclusive or holds no partition.
func (tx *Tx) visit(partition int, work func()) {
	if tx.exclusive {
		work()
		return
	}
	if !tx.alone {
		tx.only = &tx.ks.partitions[partition]
		tx.only.mu.Lock()
	}
	work()
	tx.Commit()
	tx.serveWaiters()
	tx.unlockPartitions()
}

func (ks *Keyspace) lockLanes() {
	for _, l := range ks.lanes {
		l.mu.Lock()
	}
}

func (ks *Keyspace) unlockLanes() {
	for _, l := range ks.lanes {
		l.mu.Unlock()
	}
}

// SetBusy lets others enter, and find the keyspace Busy, while this exclusive Tx goes on with a long
// script. The script calls end before it returns.
func (tx *Tx) SetBusy() (end func()) {
	tx.assertExclusive()
	ks := tx.ks
	ks.busy = make(chan struct{})
	ks.unlockLanes()
	return func() {
		ks.lockLanes()
		close(ks.busy)
		ks.busy = nil
	}
}

// With runs work with the partitions of some keys locked, for a caller that holds nothing.
// It returns Access.Need.
func (a Access) With(db int, keys []Key, work func(*Tx)) (need int64) {
	a.Enter()
	a.AwaitIdle()
	work(a.Lock(db, keys, false))
	a.Unlock()
	a.Leave()
	return a.Need()
}

// Exclusively runs work with everything locked, for a caller that holds nothing. It returns Access.Need.
func (a Access) Exclusively(work func(*Tx)) (need int64) {
	for a.Enter(); a.Busy() || a.LockAll() == nil; {
		a.AwaitIdle()
	}
	work(a.Lock(0, nil, true))
	a.Unlock()
	a.Leave()
	return a.Need()
}

// inPartition is With for background work on one partition of a database.
func (ks *Keyspace) inPartition(db, partition int, work func(*Tx)) {
	ks.Access().With(db, nil, func(tx *Tx) { tx.visit(partition, func() { work(tx) }) })
}
