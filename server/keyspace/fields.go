package keyspace

import (
	"slices"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/listpack"
)

// A hash's fields may have deadlines. The hash keeps them in order; its entry has flagTimedValue and a
// marked slot while there is one, so that active expiry comes by. A field that expires is journalled as HDEL.

// Fields names some fields of a hash: every Step-th of Names.
type Fields struct {
	Names [][]byte
	Step  int
}

// FieldClock returns the time before which a field's deadline hides it. A command that is replayed
// sees every field, since the deletions follow in the journal.
func (tx *Tx) FieldClock() int64 {
	if tx.replay {
		return 0
	}
	return tx.now
}

// HasFieldDeadlines reports whether the value is a hash in which some field has a deadline.
func (e Entry) HasFieldDeadlines() bool { return e.has(flagTimedValue) && e.has(typeMask) }

func (e Entry) firstFieldDeadline() int64 {
	if !e.HasFieldDeadlines() {
		return NoDeadline
	}
	return hash.At(e.Root()).Earliest()
}

// nextDeadline returns the first of the key's and its fields'.
func (e Entry) nextDeadline() int64 { return earliest(e.Deadline(), e.firstFieldDeadline()) }

// TrackFields has active expiry follow the deadlines in a value that was loaded or changed.
func (tx *Tx) TrackFields(k *Key, e Entry) {
	if e.Type() != types.Hash {
		return
	}
	first := hash.At(e.Root()).Earliest()
	if first != hash.None {
		tx.shard(k).expiry.note(first)
	}
	if timed := first != hash.None; timed != e.has(flagTimedValue) {
		if *e.header() ^= flagTimedValue; timed {
			tx.shard(k).timedValues++
		} else {
			tx.shard(k).timedValues--
		}
		slot, _ := tx.locate(k)
		slot.SetMark(e.has(timedFlags))
	}
}

// FieldsChanged is Changed for a hash. It drops one that has no field left, and returns the Entry or zero.
func (tx *Tx) FieldsChanged(k *Key, e Entry, event string, fields Fields) Entry {
	tx.NotifyFields(k, event, fields)
	tx.stats.Changes += int64(len(fields.Names) / fields.Step)
	tx.Signal(k)
	if *e.Root() == 0 {
		tx.Drop(k)
		return 0
	}
	tx.TrackFields(k, e)
	return e
}

// NotifyFields is Notify for a hash, whose events also go to the channels that name fields.
func (tx *Tx) NotifyFields(k *Key, event string, fields Fields) {
	const channels = config.EventSubkeyspace | config.EventSubkeyevent | config.EventSubkeyspaceItem | config.EventSubkeyspaceEvent
	tx.Notify(k, config.EventHash, event)
	if events := tx.Settings.NotifyKeyspaceEvents; events&channels != 0 && events&config.EventHash != 0 && tx.ks.notifier != nil && !tx.isHidden(k) {
		var names [][]byte
		for i := 0; i < len(fields.Names); i += fields.Step {
			names = append(names, fields.Names[i])
		}
		tx.HoldPushes()
		tx.ks.notifier.NotifyFields(tx, k.Name, event, names)
	}
}

// ExpireFields removes the expired fields of a hash that are among those named, and at most so many
// others. It returns the Entry, or zero if no field is left.
func (tx *Tx) ExpireFields(k *Key, e Entry, named Fields, others int) Entry {
	const perEffect = 1024
	now := tx.FieldClock()
	for e != 0 && hash.Expired(e.firstFieldDeadline(), now) && (others > 0 || len(named.Names) > 0) {
		tx.willChange(k, e)
		h := hash.At(e.Root())
		var gone [][]byte
		var scratch listpack.Scratch
		for i := 0; i < len(named.Names); i += named.Step {
			if _, deadline, _ := h.Get(named.Names[i], &scratch); hash.Expired(deadline, now) && h.Delete(named.Names[i]) {
				gone = append(gone, named.Names[i])
			}
		}
		for text := []byte(nil); others > 0 && len(gone) < perEffect; others-- {
			var popped bool
			start := len(text)
			if text, popped = h.PopExpired(text, now); !popped {
				break
			}
			gone = append(gone, slices.Clip(text[start:]))
		}
		if named = (Fields{}); len(gone) > 0 {
			tx.stats.ExpiredFields += int64(len(gone))
			tx.Emit("HDEL").Bytes(k.Name).Bytes(gone...)
			e = tx.FieldsChanged(k, e, "hexpired", Fields{gone, 1})
		}
	}
	return e
}
