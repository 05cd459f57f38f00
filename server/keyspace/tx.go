package keyspace

import (
	"time"

	"redkite.dev/redkite/server/checked"
	"redkite.dev/redkite/server/config"
)

// Tx reads and changes the keys whose partitions its Access has locked, in the selected database.
type Tx struct {
	// Settings are those in force when the batch began.
	Settings *config.Settings
	// Owner is the id of the client that makes the changes, or zero for the server itself.
	Owner int64

	ks        *Keyspace
	lane      int
	exclusive bool
	alone     bool       // no other Tx runs meanwhile, so partitions need no lock
	only      *partition // the one that is held, or else
	many      bool       // whether held is
	held      partitionSet

	index int
	db    *database

	now        int64
	started    time.Time
	history    historyKind
	events     config.Events // zero unless a channel carries them
	replay     bool
	noTouch    bool
	journalled bool

	ready   []*observers
	effects effects
	evictor *evictor
	stored  Key // one that the server itself works on
	scratch []byte
	stats   Stats
}

// Stats counts what has happened to keys.
type Stats struct {
	Hits, Misses     int64
	Expired, Evicted int64
	ExpiredFields    int64
	// Changes is never reset, since the save rules go by it.
	Changes int64
}

// Passivity is a set of reasons for which the server does not expire or evict keys by itself.
// A key past its deadline then reads as missing and stays.
type Passivity uint8

// The reasons.
const (
	WhileLoading Passivity = 1 << iota
	WhilePaused
	WhileReplica
	WhileLogFails
	WhileBeingFilled
)

func (tx *Tx) begin(a *Access) {
	tx.Owner, tx.replay, tx.noTouch, tx.db = a.Owner, a.Replay, a.NoTouch, nil
	tx.started = time.Now()
	tx.now = tx.started.UnixMilli()
	tx.Refresh()
}

// Refresh looks again at the settings and at whether the journal is read, after a command that may
// have changed them.
func (tx *Tx) Refresh() {
	s := tx.ks.config.Current()
	tx.Settings, tx.history, tx.events = s, historyFor(s.MaxMemoryPolicy), 0
	if s.NotifyKeyspaceEvents&(config.EventKeyspace|config.EventKeyevent) != 0 && tx.ks.notifier != nil {
		tx.events = s.NotifyKeyspaceEvents
	}
	tx.journalled = tx.ks.journal.Active()
}

// SetNoTouch overrides Access.NoTouch for the rest of the batch.
func (tx *Tx) SetNoTouch(noTouch bool) { tx.noTouch = noTouch }

// Keyspace returns the keyspace that the Tx is in.
func (tx *Tx) Keyspace() *Keyspace { return tx.ks }

// Lane returns a number that no concurrent Tx has, to stripe state by.
func (tx *Tx) Lane() int { return tx.lane }

// Exclusive reports whether every key is locked.
func (tx *Tx) Exclusive() bool { return tx.exclusive }

// Replaying reports Access.Replay.
func (tx *Tx) Replaying() bool { return tx.replay }

// Now returns the time in Unix milliseconds. It stands still between Ticks, and so within a command.
func (tx *Tx) Now() int64 { return tx.now }

// Started returns when the batch began.
func (tx *Tx) Started() time.Time { return tx.started }

// Tick moves Now to this long after Started.
func (tx *Tx) Tick(elapsed time.Duration) {
	tx.now = (tx.started.UnixNano() + int64(elapsed)) / int64(time.Millisecond)
}

// DB returns the number of the selected database.
func (tx *Tx) DB() int { return tx.index }

// Select selects a database, whose number is below Keyspace.Databases.
func (tx *Tx) Select(index int) {
	if tx.db == nil || tx.index != index {
		tx.index, tx.db = index, tx.ks.database(index)
	}
}

// Key locates a name that the command did not declare, for which the Tx has to be exclusive.
func (tx *Tx) Key(name []byte) *Key {
	tx.assertExclusive()
	keys := []Key{NewKey(name)}
	tx.Observe(keys)
	return &keys[0]
}

// SetPassive adds or removes a reason. The Tx has to be exclusive.
func (tx *Tx) SetPassive(reason Passivity, on bool) {
	tx.assertExclusive()
	if tx.ks.passive &^= reason; on {
		tx.ks.passive |= reason
	}
}

// MayExpire reports whether this Tx removes what is past its deadline.
func (tx *Tx) MayExpire() bool { return !tx.replay && tx.ks.passive == 0 }

// Count returns the counters of this lane, to add to.
func (tx *Tx) Count() *Stats { return &tx.stats }

func (ks *Keyspace) transactions(yield func(*Tx) bool) {
	for _, l := range ks.lanes {
		if !yield(&l.tx) {
			return
		}
	}
	yield(ks.sole)
}

// Stats returns the totals. The Tx has to be exclusive.
func (tx *Tx) Stats() (total Stats) {
	tx.assertExclusive()
	for other := range tx.ks.transactions {
		s := &other.stats
		total = Stats{
			total.Hits + s.Hits, total.Misses + s.Misses, total.Expired + s.Expired, total.Evicted + s.Evicted,
			total.ExpiredFields + s.ExpiredFields, total.Changes + s.Changes,
		}
	}
	return total
}

// ResetStats zeroes the totals. The Tx has to be exclusive.
func (tx *Tx) ResetStats() {
	tx.assertExclusive()
	for other := range tx.ks.transactions {
		other.stats = Stats{Changes: other.stats.Changes}
	}
	tx.ks.freeing.done.Store(0)
}

func (tx *Tx) assertExclusive() {
	if !tx.exclusive {
		panic("keyspace: the exclusive lock is not held")
	}
}

func (tx *Tx) shard(k *Key) *shard {
	if checked.Enabled && !tx.holds(k.Partition()) {
		panic("keyspace: the key's partition is not locked")
	}
	return tx.db.shard(k.Partition())
}
