package keyspace

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// locate finds a key whether or not it has expired.
func (tx *Tx) locate(k *Key) (table.Slot, Entry) {
	s := tx.shard(k)
	slot, item := k.hint, s.Confirm(k.hint, k.hash, k.Name)
	if item == 0 {
		if slot, item = s.Find(k.hash, k.Name); slot == 0 {
			return 0, 0
		}
	}
	return slot, Entry(item + arena.Ref(table.KeySize(len(k.Name))))
}

// find treats a key that is past its deadline as missing, and removes it if it may.
func (tx *Tx) find(k *Key) (table.Slot, Entry) {
	slot, e := tx.locate(k)
	if e == 0 || !e.expiredAt(tx.now) || tx.replay {
		return slot, e
	}
	if tx.MayExpire() {
		tx.expire(k, slot, e)
	}
	return 0, 0
}

// Peek looks a key up and leaves no trace in the statistics or in its access history.
func (tx *Tx) Peek(k *Key) Entry {
	_, e := tx.find(k)
	return e
}

// Inspect is Peek that counts a hit or a miss.
func (tx *Tx) Inspect(k *Key) Entry {
	_, e := tx.find(k)
	if e == 0 {
		tx.stats.Misses++
		tx.Notify(k, config.EventKeyMiss, "keymiss")
	} else {
		tx.stats.Hits++
	}
	return e
}

// Read looks a key up to read its value.
func (tx *Tx) Read(k *Key) Entry {
	e := tx.Inspect(k)
	if e != 0 && tx.history != lastWrite && !tx.noTouch {
		tx.recordAccess(e)
	}
	return e
}

// Write looks a key up to change it. A value may be changed only through an Entry from Write or Create.
func (tx *Tx) Write(k *Key) Entry {
	_, e := tx.find(k)
	if e != 0 {
		tx.willChange(k, e)
		if !tx.noTouch {
			tx.recordAccess(e)
		}
	}
	return e
}

// CountLookup counts a hit or a miss for a Write whose value is also revealed.
func (tx *Tx) CountLookup(e Entry) {
	if e == 0 {
		tx.stats.Misses++
	} else {
		tx.stats.Hits++
	}
}

func (tx *Tx) willChange(k *Key, e Entry) {
	if tx.touch(k); tx.ks.copying {
		tx.preserve(k, e)
	}
}

// Create gives a key an empty value of a type other than string, in place of whatever it had.
// The caller fills in the root, or deletes the key.
func (tx *Tx) Create(k *Key, t types.Type) Entry {
	e := tx.put(k, uint32(t), NoDeadline, rootSize)
	*e.Root() = 0
	return e
}

// Delete removes a key, and reports whether there was one.
func (tx *Tx) Delete(k *Key) bool {
	slot, e := tx.find(k)
	if e != 0 {
		tx.remove(k, slot, e)
	}
	return e != 0
}

// Drop removes a key whose collection has become empty, and tells whoever observes it.
func (tx *Tx) Drop(k *Key) {
	tx.Delete(k)
	tx.Signal(k)
	tx.Notify(k, config.EventGeneric, "del")
}

// SetDeadline sets or, with NoDeadline, clears the deadline of a key that exists. It returns the new Entry.
func (tx *Tx) SetDeadline(k *Key, deadline int64) Entry {
	slot, e := tx.locate(k)
	tx.willChange(k, e)
	size := e.payloadSize()
	return tx.reshape(k, slot, e, *e.header(), deadline, size, size)
}

// Move gives the value and deadline of a key that exists to another key, in any database, in place of
// whatever that had.
func (tx *Tx) Move(from, to *Key, toDB int) {
	slot, e := tx.locate(from)
	tx.willChange(from, e)
	item := slot.Item()
	tx.unlink(from, slot, e)
	tx.duplicate(e, to, toDB)
	arena.Free(item)
}

// Copy is Move that leaves the first key as it is.
func (tx *Tx) Copy(from Entry, to *Key, toDB int) {
	switch e := tx.duplicate(from, to, toDB); {
	case e.Type() != types.String:
		*e.Root() = Ops(e.Type()).Clone(*from.Root())
	case e.has(flagLongString):
		*e.Root() = arena.Copy(from.Bytes())
	}
}

func (tx *Tx) duplicate(from Entry, to *Key, toDB int) Entry {
	defer tx.Select(tx.index)
	tx.Select(toDB)
	size := from.payloadSize()
	e := tx.put(to, *from.header()&flagMask, from.Deadline(), size)
	*e.header() = *e.header()&flagMask | *from.header()&^flagMask
	copy(e.payload().Bytes(size), from.payload().Bytes(size))
	return e
}

// Touch is Read that records the access even for a client that asked not to.
func (tx *Tx) Touch(k *Key) Entry {
	e := tx.Inspect(k)
	if e != 0 && tx.history != lastWrite {
		tx.recordAccess(e)
	}
	return e
}
