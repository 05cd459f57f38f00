package table

import (
	"encoding/binary"
	"hash/maphash"

	"redkite.dev/redkite/server/arena"
)

// An item is an allocation that starts with its key: one byte of length, or longKey and four more.
// What follows the key is the owner's.
const longKey = 0xff

// ShortItem is the last byte of most items, up to which they are prefetched before their size is known.
const ShortItem = 47

var seed = maphash.MakeSeed()

// Hash returns the hash of a key, which is the same in every table of the process.
func Hash(key []byte) uint64 { return maphash.Bytes(seed, key) }

// KeySize returns the bytes that a key of length n takes at the start of an item.
func KeySize(n int) int {
	if n < longKey {
		return 1 + n
	}
	return 5 + n
}

// NewItem allocates an item with room for extra bytes after its key, and returns the place of those too.
func NewItem(key []byte, extra int) (item, rest arena.Ref) {
	size := KeySize(len(key))
	item = arena.Alloc(size + extra)
	b := item.Bytes(size)
	if len(key) < longKey {
		b[0] = byte(len(key))
	} else {
		b[0] = longKey
		binary.LittleEndian.PutUint32(b[1:], uint32(len(key)))
	}
	copy(b[size-len(key):], key)
	return item, item + arena.Ref(size)
}

// Key returns a view of an item's key.
func Key(item arena.Ref) []byte {
	n, at := int(*arena.At[uint8](item)), item+1
	if n == longKey {
		n, at = int(*arena.At[uint32](at)), at+4
	}
	return at.Bytes(n)
}

// Rest returns the place of what follows an item's key.
func Rest(item arena.Ref) arena.Ref {
	if n := *arena.At[uint8](item); n != longKey {
		return item + 1 + arena.Ref(n)
	}
	return item + 5 + arena.Ref(*arena.At[uint32](item + 1))
}
