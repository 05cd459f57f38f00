package keyspace

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
)

// Entry is a key's record. Zero means that there is no such key. An Entry, and what its methods return,
// is valid until the key's deadline or string is set, the key is removed, or the Tx ends.
//
// It is the rest of a table item: a 4-byte header (flags, then 24 bits of access history), the deadline
// if there is one, and then a short string's length and bytes, or a longString, or a root.
type Entry arena.Ref

const (
	typeMask        = 7
	flagDeadline    = 1 << 3
	flagLongString  = 1 << 4
	flagEdited      = 1 << 5 // a string that was changed in place, which OBJECT ENCODING calls raw
	flagTimedValue  = 1 << 6 // parts of the value have deadlines
	flagFloat       = 1 << 6 // the same bit in a string: it is text, even if it spells an integer
	flagParity      = 1 << 7
	flagBits        = 8
	flagMask        = 1<<flagBits - 1
	headerSize      = 4
	deadlineSize    = 8
	rootSize        = 8
	maxInlineString = 255
)

// NoDeadline is the deadline of a key that does not expire. Any other is in Unix milliseconds.
const NoDeadline = 0

type longString struct {
	data   arena.Ref
	length uint32
}

const longStringSize = 12

func entryOf(item arena.Ref) Entry { return Entry(table.Rest(item)) }

func (e Entry) header() *uint32      { return arena.At[uint32](arena.Ref(e)) }
func (e Entry) has(flag uint32) bool { return *e.header()&flag != 0 }

// payloadOffset relies on flagDeadline being deadlineSize.
func payloadOffset(header uint32) int { return headerSize + int(header&flagDeadline) }

func (e Entry) payload() arena.Ref { return arena.Ref(e) + arena.Ref(payloadOffset(*e.header())) }

func (e Entry) payloadSize() int {
	switch {
	case e.Type() != types.String:
		return rootSize
	case e.has(flagLongString):
		return longStringSize
	}
	return 1 + int(*arena.At[uint8](e.payload()))
}

func (e Entry) size() int { return payloadOffset(*e.header()) + e.payloadSize() }

// Type returns the type of the value.
func (e Entry) Type() types.Type { return types.Type(*e.header() & typeMask) }

// Deadline returns when the key expires, or NoDeadline.
func (e Entry) Deadline() int64 {
	if !e.has(flagDeadline) {
		return NoDeadline
	}
	return *e.deadlineCell()
}

func (e Entry) deadlineCell() *int64 { return arena.At[int64](arena.Ref(e) + headerSize) }

// Root returns the cell that holds the root of a value that is not a string.
func (e Entry) Root() *arena.Ref { return arena.At[arena.Ref](e.payload()) }

func (e Entry) longString() longString {
	return longString{*e.Root(), *arena.At[uint32](e.payload() + rootSize)}
}

func (e Entry) setLongString(data arena.Ref, length int) {
	*e.Root(), *arena.At[uint32](e.payload() + rootSize) = data, uint32(length)
}

// Stored returns where a string is, and its length. A long one starts an allocation.
func (e Entry) Stored() (arena.Ref, int) {
	if e.has(flagLongString) {
		long := e.longString()
		return long.data, int(long.length)
	}
	at := e.payload()
	return at + 1, int(*arena.At[uint8](at))
}

// Bytes returns a view of a string, for reading; of no entry, nothing. Tx.EditString gives one to change.
func (e Entry) Bytes() []byte {
	if e == 0 {
		return nil
	}
	at, length := e.Stored()
	return at.Bytes(length)
}

// Edited reports whether a string was changed in place since it was set.
func (e Entry) Edited() bool { return e.has(flagEdited) }

// IsFloat reports whether a string was last set by Tx.ReplaceFloat.
func (e Entry) IsFloat() bool { return e.has(flagFloat) }

// Size returns the bytes that the key takes, estimated from that many of its elements; zero means all.
func (e Entry) Size(k *Key, samples int) int {
	const slotShare = 8
	size := slotShare + arena.Fit(table.KeySize(len(k.Name))+e.size())
	switch {
	case e.Type() != types.String:
		size += Ops(e.Type()).Size(*e.Root(), samples)
	case e.has(flagLongString):
		size += arena.Size(*e.Root())
	}
	return size
}

func (e Entry) expiredAt(now int64) bool { return e.has(flagDeadline) && *e.deadlineCell() < now }
