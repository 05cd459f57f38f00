package table

import (
	"math/rand/v2"

	"redkite.dev/redkite/server/arena"
)

// CursorBits is the width of a cursor: the top bits of the hash at which a walk goes on.
// A walk starts at cursor zero and is over when it gets zero back. It meets every item that is in the
// table for the whole of it, whatever else changes between its steps. A step's visit function may
// Replace and mark, and must not Insert or Remove.
const CursorBits = 40

const cursorShift = 64 - CursorBits

// All visits every item.
func (t *Table) All(yield func(item arena.Ref) bool) {
	for s := range t.segments {
		if !s.each(false, func(slot Slot) bool { return yield(slot.Item()) }) {
			return
		}
	}
}

// Scan takes one small step, of about a bucket, and visits no item twice in a walk.
func (t *Table) Scan(cursor uint64, visit func(item arena.Ref)) (next uint64) {
	if t.count == 0 {
		return 0
	}
	from := cursor << cursorShift
	s := t.segmentFor(from)
	first, last := s.span(from)
	home := s.home(from)
	if home+1 < s.buckets() {
		// The first position of the next bucket, rounded up to one that a cursor can name.
		boundary := first | ((home+1)<<32+s.buckets()-1)/s.buckets()<<32>>s.depth()
		last = (boundary - 1) | (1<<cursorShift - 1)
	}
	spill := s.home(last) - home
	// Past the home buckets, only an item whose kind of tag has passed each bucket so far can belong here.
	kinds := [4]bool{true, true, true, true}
	for index, steps := home, uint64(0); steps < s.buckets() && kinds != [4]bool{}; index, steps = s.after(index), steps+1 {
		var buffer [bucketSlots]arena.Ref
		b, items := s.bucket(index), buffer[:0]
		for set := b.occupied(); set != 0; set = set.rest() {
			if kinds[b[set.first()]&3] {
				items = append(items, b.item(set.first()))
			}
		}
		arena.PrefetchAll(items)
		for _, item := range items {
			if hash := Hash(Key(item)); from <= hash && hash <= last {
				visit(item)
			}
		}
		for kind := range kinds {
			kinds[kind] = steps < spill || kinds[kind] && *b.passed(byte(kind)) != 0
		}
	}
	return (last + 1) >> cursorShift
}

// Sweep takes one large step, of a segment (about 2,000 items at most), and costs far less per item
// than Scan. It may visit an item again if the table shrank since the last step.
func (t *Table) Sweep(cursor uint64, markedOnly bool, visit func(Slot)) (next uint64) {
	if t.count == 0 {
		return 0
	}
	from := cursor << cursorShift
	s := t.segmentFor(from)
	s.each(markedOnly, func(slot Slot) bool {
		visit(slot)
		return true
	})
	_, last := s.span(from)
	return (last + 1) >> cursorShift
}

// Compact takes a step as Sweep does, and moves the table's own memory out of slabs that the arena is
// emptying. It passes each slot to visit, which relocates the item, unless that is nil.
func (t *Table) Compact(cursor uint64, visit func(Slot)) (next uint64) {
	if t.count == 0 {
		return 0
	}
	t.directory += uint64(arena.Relocate(t.directoryRef()) - t.directoryRef())
	s := *t.counted(cursor << cursorShift)
	if moved := arena.Relocate(s.place()); moved != s.place() {
		t.install(cursor<<cursorShift, s.movedTo(moved))
	}
	if visit == nil {
		_, last := s.span(cursor << cursorShift)
		return (last + 1) >> cursorShift
	}
	return t.Sweep(cursor, false, visit)
}

// Random returns a slot in use, each about equally likely, or zero if the table is empty.
func (t *Table) Random() Slot {
	const triesPerSegment = 16
	for t.count > 0 {
		s := t.segmentFor(rand.Uint64())
		for range triesPerSegment {
			n := rand.Uint64N(s.buckets() * bucketSlots)
			if slot := slotAt(s.bucketAt(n/bucketSlots), int(n%bucketSlots)); slot.bucket()[slot.index()] != 0 {
				return slot
			}
		}
	}
	return 0
}

// Sample visits the slots in use, or the marked ones, in hash order from a random place and around,
// until visit returns false. Neighbours in hash order are unrelated, and cheaper than as many Random.
func (t *Table) Sample(markedOnly bool, visit func(Slot) bool) {
	t.walkFrom(rand.Uint64(), markedOnly, visit)
}

func (t *Table) walkFrom(hash uint64, markedOnly bool, visit func(Slot) bool) {
	if t.count == 0 {
		return
	}
	s := t.segmentFor(hash)
	start, _ := s.span(hash)
	for index := s.home(hash); ; index = 0 {
		for range s.buckets() {
			b := s.bucket(index)
			for set := b.occupied(); set != 0; set = set.rest() {
				if (!markedOnly || b.word(set.first())&markBit != 0) && !visit(slotAt(s.bucketAt(index), set.first())) {
					return
				}
			}
			index = s.after(index)
		}
		_, last := s.span(hash)
		if hash = last + 1; hash == start {
			return
		}
		s = t.segmentFor(hash)
	}
}
