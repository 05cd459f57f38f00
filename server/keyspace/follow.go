package keyspace

import (
	"sync"
	"time"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/pace"
)

// A replica's journal is its primary's stream, byte for byte, so that offsets mean the same on both.
// What the replica's own clients write stays out of it.

// Follow makes the keyspace a replica's, or with false a primary's. It ends the transaction in
// progress, so that the journal's end is where the role changed. The Tx has to be exclusive.
func (tx *Tx) Follow(on bool) {
	tx.Commit()
	tx.publishOwn()
	tx.SetPassive(WhileReplica, on)
	if tx.ks.journal.Reselect(); !on {
		// What was relayed has marked no slot, and a primary reveals only what is committed.
		tx.ks.floor = tx.ks.journal.End()
		tx.ks.own.mu.Lock()
		defer tx.ks.own.mu.Unlock()
		tx.ks.own.keys = nil
	}
}

// Following reports whether the keyspace is a replica's.
func (tx *Tx) Following() bool { return tx.ks.passive&WhileReplica != 0 }

// Strayed reports whether the data holds changes that the journal lacks.
func (ks *Keyspace) Strayed() bool { return ks.strayed.Load() }

// SetStrayed sets what Strayed reports, until a replica next changes something by itself.
func (ks *Keyspace) SetStrayed(strayed bool) { ks.strayed.Store(strayed) }

// withhold drops the effects of the open transaction, which is a replica's own.
func (tx *Tx) withhold() {
	f := &tx.effects
	f.buffer, f.commands = f.buffer[:f.start], 0
	tx.ks.strayed.Store(true)
}

// Relay adds whole transactions of the primary's that have just been applied, and that leave a database
// selected. They reach the journal before the outer lock is dropped, so no snapshot falls in between.
func (a *Access) Relay(commands []byte, db int) {
	a.relayed, a.relayedDB = append(a.relayed, commands...), db
}

func (a *Access) publishRelayed() {
	first := journal.NoDB
	if a.Imports {
		first = 0
	}
	a.ks.journal.Append(first, a.relayedDB, a.relayed)
	if a.relayed = a.relayed[:0]; cap(a.relayed) > maxKeptBuffer {
		a.relayed = nil
	}
}

// ownDeadlines is the keys with a deadline that a replica's own clients wrote. No primary will delete those.
type ownDeadlines struct {
	mu   sync.Mutex
	keys map[observedKey]struct{}
}

func (tx *Tx) noteOwnWrite(k *Key) {
	if _, e := tx.locate(k); e == 0 || e.Deadline() == NoDeadline {
		return
	}
	own := &tx.ks.own
	own.mu.Lock()
	defer own.mu.Unlock()
	if own.keys == nil {
		own.keys = map[observedKey]struct{}{}
	}
	own.keys[observedKey{tx.index, string(k.Name)}] = struct{}{}
}

// expireOwn looks at random samples of those keys, for as long as many are due and the budget lasts.
func (ks *Keyspace) expireOwn(budget time.Duration) {
	const sample = 256
	ks.own.mu.Lock()
	worthwhile := len(ks.own.keys) > 0
	ks.own.mu.Unlock()
	for started := time.Now(); worthwhile && time.Since(started) < budget; pace.Yield() {
		ks.Access().Exclusively(func(tx *Tx) {
			seen, gone := 0, 0
			for id := range ks.own.keys {
				if seen++; seen > sample || ks.passive != WhileReplica {
					break
				}
				if tx.Select(id.db); tx.settleOwn(NewKey([]byte(id.name))) {
					delete(ks.own.keys, id)
					gone++
				}
			}
			worthwhile = gone > sample/10
		})
	}
}

// settleOwn removes a key if it is due, and reports whether there is no deadline left to wait for.
func (tx *Tx) settleOwn(k Key) bool {
	slot, e := tx.locate(&k)
	if e == 0 || !e.expiredAt(tx.now) {
		return e == 0 || e.Deadline() == NoDeadline
	}
	tx.expire(&k, slot, e)
	return true
}
