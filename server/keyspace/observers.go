package keyspace

import (
	"container/list"
	"slices"
	"sync/atomic"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/checked"
	"redkite.dev/redkite/server/config"
)

// Notifier publishes keyspace events. It is called with the key's partition locked.
type Notifier interface {
	Notify(tx *Tx, key []byte, event string)
	NotifyFields(tx *Tx, key []byte, event string, fields [][]byte)
}

// Tracker serves client-side caching. It is called with the key's partition locked.
type Tracker interface {
	KeyChanged(tx *Tx, k *Key)
	Flushed(tx *Tx)
	// Committed ends a transaction, whether or not it changed a key.
	Committed(tx *Tx)
}

// SetNotifier is called before the keyspace is used.
func (ks *Keyspace) SetNotifier(n Notifier) { ks.notifier = n }

// SetTracker sets or, with nil, removes the Tracker. The Tx has to be exclusive.
func (tx *Tx) SetTracker(t Tracker) {
	tx.assertExclusive()
	tx.ks.tracker = t
}

type observedKey struct {
	db   int
	name string
}

// observers are those who watch or wait for one key.
type observers struct {
	id      observedKey
	key     Key
	watches []*Watch
	waiters list.List // of *Waiter, in order of arrival
	isReady bool

	// What the waiters need, which only grows until the last has left.
	needs            partitionSet
	chains, onDelete bool

	// Room for the usual name and watches, so that observing a key is one allocation.
	shortName  [48]byte
	firstWatch [1]*Watch
}

// Changed is what a handler calls after it changes a key: it counts the change, and tells the key's
// observers and the subscribers of keyspace events.
func (tx *Tx) Changed(k *Key, class config.Events, event string) {
	if tx.stats.Changes++; tx.Following() && !tx.replay {
		tx.noteOwnWrite(k)
	}
	tx.Signal(k)
	tx.Notify(k, class, event)
}

// Notify only publishes a keyspace event.
func (tx *Tx) Notify(k *Key, class config.Events, event string) {
	if tx.events&class != 0 {
		tx.notify(k, event)
	}
}

func (tx *Tx) notify(k *Key, event string) {
	if !tx.isHidden(k) {
		tx.HoldPushes()
		tx.ks.notifier.Notify(tx, k.Name, event)
	}
}

// HoldPushes makes what is pushed from now on wait for this transaction's effects.
func (tx *Tx) HoldPushes() {
	if tx.Journalled() {
		tx.openEffects()
	}
}

// Signal only tells those who watch, wait for or cache a key that it changed.
func (tx *Tx) Signal(k *Key) {
	if checked.Enabled && tx.journalled && !tx.effects.hasTouched(k) {
		panic("keyspace: a key was changed that was not looked up to write")
	}
	if len(tx.ks.partitions[k.Partition()].observed) > 0 {
		if o := tx.observersOf(tx.index, k); o != nil {
			o.spoilWatches()
			tx.markReady(o)
		}
	}
	if tx.ks.tracker != nil && !tx.isHidden(k) {
		tx.HoldPushes()
		tx.ks.tracker.KeyChanged(tx, k)
	}
}

// Wake only has the key's waiters look again.
func (tx *Tx) Wake(k *Key) {
	if o := tx.observersOf(tx.index, k); o != nil {
		tx.markReady(o)
	}
}

func (tx *Tx) observersOf(db int, k *Key) *observers {
	return tx.ks.partitions[k.Partition()].observed[observedKey{db, string(k.Name)}]
}

// addObservers takes over spare, which may be nil, if the key has none yet.
func (tx *Tx) addObservers(db int, k *Key, spare *observers) *observers {
	o := tx.observersOf(db, k)
	if o == nil {
		p := &tx.ks.partitions[k.Partition()]
		if p.observed == nil {
			p.observed = map[observedKey]*observers{}
		}
		if o = spare; o == nil {
			o = new(observers)
		}
		*o = observers{key: *k}
		o.key.Name, o.watches = append(o.shortName[:0], k.Name...), o.firstWatch[:0]
		o.id = observedKey{db, arena.String(o.key.Name)}
		p.observed[o.id] = o
		tx.ks.observed.Add(1)
	}
	return o
}

func (tx *Tx) dropIfUnobserved(o *observers) (dropped bool) {
	if dropped = len(o.watches) == 0 && o.waiters.Len() == 0; dropped {
		delete(tx.ks.partitions[o.key.Partition()].observed, o.id)
		tx.ks.observed.Add(-1)
	}
	return dropped
}

func (ks *Keyspace) allObservers(yield func(*observers) bool) {
	if ks.observed.Load() == 0 {
		return
	}
	for i := range ks.partitions {
		for _, o := range ks.partitions[i].observed {
			if !yield(o) {
				return
			}
		}
	}
}

// Observed returns how many keys are watched, how many are waited for, and how many of those by a
// command that their deletion ends. The Tx has to be exclusive.
func (tx *Tx) Observed() (watched, awaited, onDelete int) {
	tx.assertExclusive()
	for o := range tx.ks.allObservers {
		watched, awaited = watched+min(len(o.watches), 1), awaited+min(o.waiters.Len(), 1)
		for element := o.waiters.Front(); element != nil && o.onDelete; element = element.Next() {
			if element.Value.(*Waiter).OnDelete {
				onDelete++
				break
			}
		}
	}
	return watched, awaited, onDelete
}

// Watch is the keys that one client watches. The zero value has none.
type Watch struct {
	spoiled atomic.Bool
	of      []*observers
	keys    []Key
	spare   *observers // the last that it was alone in
}

func (o *observers) spoilWatches() {
	for _, w := range o.watches {
		w.spoiled.Store(true)
	}
}

// Keys returns the keys that have to be locked for Unwatch.
func (w *Watch) Keys() []Key { return w.keys }

// Spoiled reports whether a key is known to have changed.
func (w *Watch) Spoiled() bool { return w.spoiled.Load() }

// Watch adds a key in the selected database.
func (tx *Tx) Watch(w *Watch, k *Key) {
	tx.Peek(k) // a key that has expired already does not count as changed later
	o := tx.addObservers(tx.index, k, w.spare)
	if o == w.spare {
		w.spare = nil
	}
	if !slices.Contains(o.watches, w) {
		o.watches = append(o.watches, w)
		w.of, w.keys = append(w.of, o), append(w.keys, o.key)
	}
}

// Unwatch forgets every key, and reports whether none changed or expired while it was watched.
func (tx *Tx) Unwatch(w *Watch) (unchanged bool) {
	defer tx.Select(tx.index)
	for _, o := range w.of {
		tx.Select(o.id.db)
		tx.Peek(&o.key)
		o.watches = slices.DeleteFunc(o.watches, func(other *Watch) bool { return other == w })
		if tx.dropIfUnobserved(o) && !o.isReady && len(o.key.Name) <= len(o.shortName) {
			w.spare = o
		}
	}
	const fewKeys = 8
	clear(w.of)
	clear(w.keys)
	if w.of, w.keys = w.of[:0], w.keys[:0]; cap(w.of) > fewKeys {
		w.of, w.keys = nil, nil
	}
	return !w.spoiled.Swap(false)
}
