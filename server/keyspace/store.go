package keyspace

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// KeepDeadline, in place of a deadline, leaves a key the one that it has.
const KeepDeadline = -1

// put makes an entry with an unwritten payload, and frees the value that the key had.
func (tx *Tx) put(k *Key, flags uint32, deadline int64, payloadSize int) Entry {
	slot, old := tx.locate(k)
	if old != 0 && old.expiredAt(tx.now) && !tx.replay {
		tx.expire(k, slot, old)
		old = 0
	}
	flags = flags&^flagParity | tx.db.parity
	if old == 0 {
		return tx.insert(k, flags, max(deadline, NoDeadline), payloadSize)
	}
	tx.willChange(k, old)
	if !tx.noTouch {
		tx.recordAccess(old)
	}
	if deadline == KeepDeadline {
		deadline = old.Deadline()
	}
	if tx.events != 0 {
		tx.Notify(k, config.EventOverwritten, "overwritten")
		if uint32(old.Type()) != flags&typeMask {
			tx.Notify(k, config.EventTypeChanged, "type_changed")
		}
	}
	tx.freeValue(old)
	return tx.reshape(k, slot, old, *old.header()&^flagMask|flags, deadline, payloadSize, 0)
}

func withDeadline(header uint32, deadline int64) uint32 {
	if deadline == NoDeadline {
		return header &^ flagDeadline
	}
	return header | flagDeadline
}

const timedFlags = flagDeadline | flagTimedValue

func (e Entry) init(header uint32, deadline int64) {
	if *e.header() = header; deadline != NoDeadline {
		*e.deadlineCell() = deadline
	}
}

func (tx *Tx) insert(k *Key, flags uint32, deadline int64, payloadSize int) Entry {
	header := withDeadline(flags, deadline) | tx.freshHistory()<<flagBits
	item, rest := table.NewItem(k.Name, payloadOffset(header)+payloadSize)
	e, s := Entry(rest), tx.shard(k)
	e.init(header, deadline)
	if slot := s.Insert(k.hash, item); header&timedFlags != 0 {
		slot.SetMark(true)
		s.countTimed(e, +1)
	}
	if tx.countIn(k); tx.ks.copying {
		tx.ks.export.born(tx, k)
	}
	tx.touch(k)
	tx.Notify(k, config.EventNew, "new")
	return e
}

// reshape gives an entry another header, deadline and size of payload, and keeps the payload's first bytes.
func (tx *Tx) reshape(k *Key, slot table.Slot, e Entry, header uint32, deadline int64, payloadSize, keep int) Entry {
	header = withDeadline(header, deadline)
	timed := (header|*e.header())&timedFlags != 0
	if timed {
		tx.shard(k).countTimed(e, -1)
	}
	keySize, oldSize, size := table.KeySize(len(k.Name)), e.size(), payloadOffset(header)+payloadSize
	var vacated arena.Ref
	from := e.payload()
	if size != oldSize && arena.Fit(keySize+size) != arena.Fit(keySize+oldSize) {
		item, rest := table.NewItem(k.Name, size)
		vacated, e = slot.Item(), Entry(rest)
		slot.Replace(item)
	}
	if to := arena.Ref(e) + arena.Ref(payloadOffset(header)); keep > 0 && to != from {
		copy(to.Bytes(keep), from.Bytes(keep))
	}
	if vacated != 0 {
		arena.Free(vacated)
	}
	if e.init(header, deadline); timed {
		slot.SetMark(header&timedFlags != 0)
		tx.shard(k).countTimed(e, +1)
	}
	return e
}

// unlink takes an entry out of its table and frees nothing.
func (tx *Tx) unlink(k *Key, slot table.Slot, e Entry) {
	s := tx.shard(k)
	if e.has(timedFlags) {
		s.countTimed(e, -1)
	}
	s.Remove(k.hash, slot)
	tx.countOut(k)
}

func (tx *Tx) remove(k *Key, slot table.Slot, e Entry) {
	tx.willChange(k, e)
	item := slot.Item()
	tx.unlink(k, slot, e)
	tx.freeValue(e)
	arena.Free(item)
}

// PutString sets a key to a copy of a string, whatever it held. value is not a view of that key.
func (tx *Tx) PutString(k *Key, value []byte, deadline int64) Entry {
	if len(value) > maxInlineString {
		return tx.PutAllocated(k, arena.Copy(value), len(value), deadline)
	}
	e := tx.put(k, uint32(types.String), deadline, 1+len(value))
	payload := e.payload().Bytes(1 + len(value))
	payload[0] = byte(len(value))
	copy(payload[1:], value)
	return e
}

// PutAllocated is PutString for the first bytes of an allocation, which becomes the key's.
func (tx *Tx) PutAllocated(k *Key, data arena.Ref, length int, deadline int64) Entry {
	e := tx.put(k, uint32(types.String)|flagLongString, deadline, longStringSize)
	e.setLongString(data, length)
	return e
}

// ReplaceString gives a string from Write another value, and keeps its deadline.
func (tx *Tx) ReplaceString(k *Key, e Entry, value []byte) Entry {
	if e == 0 {
		return tx.PutString(k, value, NoDeadline)
	}
	*e.header() &^= flagEdited | flagFloat
	e = tx.resizeString(k, e, len(value))
	copy(e.Bytes(), value)
	return e
}

// ReplaceFloat is ReplaceString for the result of floating-point arithmetic.
func (tx *Tx) ReplaceFloat(k *Key, e Entry, value []byte) {
	*tx.ReplaceString(k, e, value).header() |= flagFloat
}

// EditString returns the bytes of a string from Write to be changed in place, after cutting it or
// padding it with zeros to a length. With no entry it makes the key.
func (tx *Tx) EditString(k *Key, e Entry, length int) []byte {
	if e == 0 {
		e = tx.PutString(k, nil, NoDeadline)
	}
	_, oldLength := e.Stored()
	e = tx.resizeString(k, e, length)
	*e.header() |= flagEdited
	value := e.Bytes()
	arena.Zero(value[min(oldLength, length):])
	return value
}

func (tx *Tx) resizeString(k *Key, e Entry, length int) Entry {
	at, oldLength := e.Stored()
	keep := min(oldLength, length)
	if e.has(flagLongString) {
		if room := arena.Size(at); length > room || length < room/4 || arena.Pinned(at) {
			// The spare room makes a run of appends cost time in proportion to the result.
			moved := arena.Alloc(length + min(oldLength, length)/4)
			copy(moved.Bytes(keep), at.Bytes(keep))
			arena.Free(at)
			at = moved
		}
		e.setLongString(at, length)
		return e
	}
	if length == oldLength {
		return e
	}
	slot, _ := tx.locate(k)
	if length <= maxInlineString {
		e = tx.reshape(k, slot, e, *e.header(), e.Deadline(), 1+length, 1+keep)
		*arena.At[uint8](e.payload()) = uint8(length)
		return e
	}
	data := arena.Alloc(length)
	copy(data.Bytes(keep), at.Bytes(keep))
	e = tx.reshape(k, slot, e, *e.header()|flagLongString, e.Deadline(), longStringSize, 0)
	e.setLongString(data, length)
	return e
}
