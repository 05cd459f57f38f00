package hash

import (
	"encoding/binary"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// large is the root of the hashtable encoding.
//
// An item is its field; a byte with the value's length, or longValue, and timedBit; with timedBit, four
// bytes of position among the deadlines; with longValue, four bytes of length; and the value.
type large struct {
	_         uint64 // the tag, which is zero
	fields    table.Table
	deadlines deadlines
}

const (
	timedBit  = 0x80
	longValue = 0x7f
	tableAt   = 8
)

func isTimed(item arena.Ref) bool       { return *arena.At[uint8](table.Rest(item))&timedBit != 0 }
func positionOf(item arena.Ref) *uint32 { return arena.At[uint32](table.Rest(item) + 1) }

func valueOf(item arena.Ref) []byte {
	at := table.Rest(item)
	head := *arena.At[uint8](at)
	at += 1 + arena.Ref(head>>7)*4
	if n := int(head &^ timedBit); n != longValue {
		return at.Bytes(n)
	}
	return (at + 4).Bytes(int(*arena.At[uint32](at)))
}

func restSize(value []byte, timed bool) int {
	size := 1 + len(value)
	if timed {
		size += 4
	}
	if len(value) >= longValue {
		size += 4
	}
	return size
}

// putRest writes what follows the field, except for the position.
func putRest(rest []byte, value []byte, timed bool) {
	at := len(rest) - len(value)
	copy(rest[at:], value) // first, since it may be this item's own
	rest[0] = byte(min(len(value), longValue))
	if timed {
		rest[0] |= timedBit
	}
	if len(value) >= longValue {
		binary.LittleEndian.PutUint32(rest[at-4:], uint32(len(value)))
	}
}

func newItem(field, value []byte, timed bool) arena.Ref {
	size := restSize(value, timed)
	item, rest := table.NewItem(field, size)
	putRest(rest.Bytes(size), value, timed)
	return item
}

func (l *large) deadlineOf(item arena.Ref) int64 {
	if !isTimed(item) {
		return None
	}
	return l.deadlines.at(int(*positionOf(item))).deadline
}

func (l *large) entry(item arena.Ref) Entry {
	return Entry{table.Key(item), valueOf(item), l.deadlineOf(item)}
}

func (l *large) set(field, value []byte, deadline int64) (added bool) {
	hash := table.Hash(field)
	slot, _ := l.fields.Find(hash, field)
	if slot != 0 {
		l.update(slot, value, deadline)
		return false
	}
	item := newItem(field, value, deadline > None)
	l.fields.Insert(hash, item)
	if deadline > None {
		l.deadlines.push(timed{deadline, item})
	}
	return true
}

func (l *large) update(slot table.Slot, value []byte, deadline int64) {
	item := slot.Item()
	wasTimed, position := isTimed(item), 0
	if wasTimed {
		position = int(*positionOf(item))
		if deadline == Keep {
			deadline = l.deadlines.at(position).deadline
		}
	}
	nowTimed := deadline > None
	if wasTimed && !nowTimed {
		l.deadlines.remove(position)
	}
	// Equal lengths, the usual case, are settled without the arena's records, which would be another cache miss.
	rest, size := table.Rest(item), restSize(value, nowTimed)
	if old := restSize(valueOf(item), wasTimed); old == size || arena.Fit(int(rest-item)+old) == arena.Fit(int(rest-item)+size) {
		putRest(rest.Bytes(size), value, nowTimed)
	} else {
		moved := newItem(table.Key(item), value, nowTimed)
		slot.Replace(moved)
		arena.Free(item)
		item = moved
	}
	switch {
	case nowTimed && wasTimed:
		l.deadlines.settle(position, timed{deadline, item})
	case nowTimed:
		l.deadlines.push(timed{deadline, item})
	}
}

func (l *large) delete(field []byte) bool {
	hash := table.Hash(field)
	slot, item := l.fields.Find(hash, field)
	if slot == 0 {
		return false
	}
	if isTimed(item) {
		l.deadlines.remove(int(*positionOf(item)))
	}
	l.fields.Remove(hash, slot)
	arena.Free(item)
	return true
}
