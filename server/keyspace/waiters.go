package keyspace

import (
	"container/list"
	"slices"

	"redkite.dev/redkite/server/types"
)

// Waiter is a blocked command.
type Waiter struct {
	// Keys are all that the command names, and On those of them that it waits for.
	Keys, On []Key
	// Type is what a key has to hold for the command to be tried again.
	Type types.Type
	// OnDelete has it tried also when a key is removed or changes type.
	OnDelete bool
	// Retry runs the command with its keys locked, and reports whether it is done.
	Retry func(*Tx) (done bool)
	// Nudge asks the command's own goroutine to Retry, when whoever changed a key lacks the other locks.
	Nudge func()

	needs  partitionSet
	places []place
}

type place struct {
	in      *observers
	element *list.Element
}

// Waiting reports whether w is queued. Its keys have to be locked.
func (w *Waiter) Waiting() bool { return w.places != nil }

// Wait queues w on its keys in the selected database.
func (tx *Tx) Wait(w *Waiter) {
	w.needs = partitionsOf(w.Keys)
	for i := range w.On {
		o := tx.addObservers(tx.index, &w.On[i], nil)
		if last := o.waiters.Back(); last != nil && last.Value == w {
			continue
		}
		if o.waiters.Len() == 0 {
			o.needs, o.chains, o.onDelete = partitionSet{}, false, false
		}
		o.needs, o.onDelete = o.needs.union(w.needs), o.onDelete || w.OnDelete
		o.chains = o.chains || len(w.Keys) > len(w.On)
		w.places = append(w.places, place{o, o.waiters.PushBack(w)})
		tx.ks.partitions[o.key.Partition()].waiters++
	}
}

// Unwait takes w out of its queues.
func (tx *Tx) Unwait(w *Waiter) {
	for _, p := range w.places {
		p.in.waiters.Remove(p.element)
		tx.ks.partitions[p.in.key.Partition()].waiters--
		tx.dropIfUnobserved(p.in)
	}
	w.places = nil
}

// waitersNeed returns the partitions that the waiters on some keys name, and whether serving one may
// make yet another key ready, as BLMOVE does.
func (tx *Tx) waitersNeed(keys []Key) (needs partitionSet, chains bool) {
	for i := range keys {
		if tx.ks.partitions[keys[i].Partition()].waiters == 0 {
			continue
		}
		for db := range tx.ks.databases { // MOVE, COPY and EXEC write to others than the selected one
			if o := tx.observersOf(db, &keys[i]); o != nil && o.waiters.Len() > 0 {
				needs, chains = needs.union(o.needs), chains || o.chains
			}
		}
	}
	return needs, chains
}

func (tx *Tx) markReady(o *observers) {
	if o.waiters.Len() > 0 && !o.isReady {
		o.isReady = true
		tx.ready = append(tx.ready, o)
	}
}

func (tx *Tx) serveWaiters() {
	defer tx.Select(tx.index)
	for i := 0; i < len(tx.ready); i++ { //nolint:intrange // serving may add to it
		o := tx.ready[i]
		o.isReady = false
		tx.Select(o.id.db)
		for element := o.waiters.Front(); element != nil; {
			w := element.Value.(*Waiter)
			element = element.Next()
			_, e := tx.locate(&o.key)
			if e == 0 && !o.onDelete {
				break
			}
			if w.OnDelete || e != 0 && e.Type() == w.Type {
				tx.Serve(w)
			}
		}
	}
	tx.ready = slices.Delete(tx.ready, 0, len(tx.ready))
}

// Serve tries a waiter again, in a transaction of its own.
func (tx *Tx) Serve(w *Waiter) {
	for partition := range w.needs.all {
		if !tx.holds(partition) {
			w.Nudge()
			return
		}
	}
	if tx.journalled {
		tx.observe(w.Keys)
	}
	tx.HoldPushes()
	owner := tx.Owner
	if tx.Owner = 0; w.Retry(tx) {
		tx.Unwait(w)
	}
	tx.Owner = owner
	tx.Commit()
}
