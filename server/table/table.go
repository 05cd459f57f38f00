// Package table is the one hash table: it serves the keyspace and large hashes, sets and sorted sets.
//
// A table indexes items, which are arena allocations that start with their key and belong to the
// caller. It is an extendible hash: a directory of segments, each at most 16 KB of cache-line
// buckets in hash order. One change rebuilds at most one segment, so there is no long pause, and a
// position in hash order stays meaningful however the table changes, which is what Scan rests on.
// A Table holds no Go pointers, so it can live in the arena. Its owner locks it.
package table

import (
	"bytes"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/pace"
)

const hugeTable = 50_000

// Table is a set of items with distinct keys. The zero value is empty. One that was used holds
// memory until Clear.
type Table struct {
	// directory is the Ref of an array of 1<<depth segments, with depth in the top byte:
	// one word, so that a hint reads a pair that belongs together.
	directory uint64
	count     int
}

// Slot is an item's place in a table, valid until the next Insert or Remove. Zero means none.
type Slot arena.Ref

func slotAt(bucket arena.Ref, index int) Slot { return Slot(bucket) + Slot(index) }

func (s Slot) bucket() *bucket { return arena.At[bucket](arena.Ref(s) &^ (bucketSize - 1)) }
func (s Slot) index() int      { return int(s % bucketSize) }
func (s Slot) word() arena.Ref { return s.bucket().word(s.index()) }

// Item returns the item in the slot.
func (s Slot) Item() arena.Ref { return s.word() &^ markBit }

// Replace puts another item with the same key in the slot, and keeps the mark.
func (s Slot) Replace(item arena.Ref) { s.bucket().setWord(s.index(), item|s.word()&markBit) }

// Marked reports the slot's mark, which lets a walk pick out some items without touching the others.
func (s Slot) Marked() bool { return s.word()&markBit != 0 }

// SetMark sets or clears the slot's mark.
func (s Slot) SetMark(marked bool) {
	word := s.Item()
	if marked {
		word |= markBit
	}
	s.bucket().setWord(s.index(), word)
}

// Len returns the number of items.
func (t *Table) Len() int { return t.count }

// Find returns the slot and item with a key, or zeros. hash must be Hash(key).
func (t *Table) Find(hash uint64, key []byte) (Slot, arena.Ref) {
	if t.count == 0 {
		return 0, 0
	}
	s, tag := t.segmentFor(hash), tagOf(hash)
	index := s.home(hash)
	for range s.buckets() {
		b := s.bucket(index)
		for set := b.matching(tag); set != 0; set = set.rest() {
			if item := b.item(set.first()); bytes.Equal(Key(item), key) {
				return slotAt(s.bucketAt(index), set.first()), item
			}
		}
		if *b.passed(tag) == 0 {
			break
		}
		index = s.after(index)
	}
	return 0, 0
}

// Insert adds an item whose key is not in the table.
func (t *Table) Insert(hash uint64, item arena.Ref) Slot {
	if t.directory == 0 {
		t.Reserve(1)
	}
	s := t.counted(hash)
	for s.count() >= capacity(s.buckets()) {
		t.grow(hash)
		s = t.counted(hash)
	}
	*s += oneItem
	t.count++
	return s.put(hash, item)
}

// Remove takes an item out of the table and does not free it. hash is that of its key.
func (t *Table) Remove(hash uint64, slot Slot) {
	s, tag := t.counted(hash), tagOf(hash)
	for index := s.home(hash); s.bucket(index) != slot.bucket(); index = s.after(index) {
		if passed := s.bucket(index).passed(tag); *passed != stuckCount {
			*passed--
		}
	}
	slot.bucket()[slot.index()] = 0
	*s -= oneItem
	if t.count--; s.count()*4 < capacity(s.buckets()) {
		t.shrink(hash)
	}
}

// Clear empties the table and frees its own memory. It passes each item to free, unless that is nil.
// A huge table, which is freed in the background, lets clients run meanwhile.
func (t *Table) Clear(free func(item arena.Ref)) {
	if t.directory == 0 {
		return
	}
	var pacer pace.Pacer
	for s := range t.segments {
		if free != nil && t.count > hugeTable {
			pacer.Step()
		}
		if free != nil {
			s.each(false, func(slot Slot) bool {
				free(slot.Item())
				return true
			})
		}
		arena.Free(s.place())
	}
	arena.Free(t.directoryRef())
	*t = Table{}
}

// Size returns the bytes that the table takes, without its items.
func (t *Table) Size() int {
	size := len(t.entries()) * arena.SizeOf[segment]()
	for s := range t.segments {
		size += int(s.buckets()) * bucketSize
	}
	return size
}
