package table

import (
	"math/bits"
	"slices"

	"redkite.dev/redkite/server/arena"
)

const depthShift = 56

func (t *Table) depth() uint             { return uint(t.directory>>depthShift) & 63 }
func (t *Table) directoryRef() arena.Ref { return arena.Ref(t.directory & (1<<depthShift - 1)) }

// indexOf returns the top depth bits of a hash. Two shifts spare the check for a shift by 64.
func (t *Table) indexOf(hash uint64) uint64 { return hash >> 1 >> (63 - t.depth()) }

func (t *Table) entryRef(hash uint64) arena.Ref {
	return t.directoryRef() + arena.Ref(t.indexOf(hash)*8)
}

func (t *Table) segmentFor(hash uint64) segment { return *arena.At[segment](t.entryRef(hash)) }

// counted returns the directory entry that has the count of the segment for hash.
func (t *Table) counted(hash uint64) *segment {
	first, _ := t.segmentFor(hash).span(hash)
	return arena.At[segment](t.entryRef(first))
}

func (t *Table) entries() []segment {
	if t.directory == 0 {
		return nil
	}
	return arena.Slice[segment](t.directoryRef(), 1<<t.depth())
}

func (t *Table) segments(yield func(segment) bool) {
	entries := t.entries()
	for i := 0; i < len(entries) && yield(entries[i]); {
		i += 1 << (t.depth() - entries[i].depth())
	}
}

// install makes s the segment for its span around hash.
func (t *Table) install(hash uint64, s segment) {
	first, last := s.span(hash)
	run := t.entries()[t.indexOf(first) : t.indexOf(last)+1]
	for i := range run {
		run[i] = s
	}
}

func (t *Table) setDepth(depth uint) {
	old, oldRef, oldDepth := t.entries(), t.directoryRef(), t.depth()
	ref := arena.Alloc(8 << depth)
	entries := arena.Slice[segment](ref, 1<<depth)
	for i := 0; old != nil && i < len(entries); i++ {
		entries[i] = old[i<<oldDepth>>depth]
	}
	t.directory = uint64(ref) | uint64(depth)<<depthShift
	arena.Free(oldRef)
}

// Reserve sizes a table that was never used for count items, which spares the rebuilds on the way there.
func (t *Table) Reserve(count int) {
	if t.directory != 0 || count <= 0 {
		return
	}
	// The slack is for segments that get more than their share.
	count += count / 12
	depth := uint(bits.Len(uint(count / capacity(maxBuckets))))
	buckets := min(arena.Fit(((count>>depth)*100/(85*bucketSlots)+1)*bucketSize)/bucketSize, maxBuckets)
	t.setDepth(depth)
	for i := range t.entries() {
		t.entries()[i] = newSegment(uint64(buckets), depth)
	}
}

// rebuild moves the items of some segments, which together span what one of this depth does, into one.
func (t *Table) rebuild(hash uint64, depth uint, from ...segment) {
	count := 0
	for _, s := range from {
		count += s.count()
	}
	into := newSegment(bucketsFor(count), depth)
	for _, s := range from {
		s.drain(func(hash uint64, word arena.Ref) { into.put(hash, word) })
	}
	t.install(hash, into+segment(count)*oneItem)
}

func (t *Table) grow(hash uint64) {
	s := *t.counted(hash)
	if s.buckets() < maxBuckets*7/8 {
		t.rebuild(hash, s.depth(), s)
		return
	}
	if s.depth() == t.depth() {
		t.setDepth(t.depth() + 1)
	}
	type hashed struct {
		hash uint64
		word arena.Ref
	}
	scratch := arena.Alloc(s.count() * arena.SizeOf[hashed]())
	defer arena.Free(scratch)
	all := arena.Slice[hashed](scratch, s.count())[:0]
	var counts [2]int
	bit := 63 - s.depth()
	s.drain(func(hash uint64, word arena.Ref) {
		all = append(all, hashed{hash, word})
		counts[hash>>bit&1]++
	})
	var halves [2]segment
	for i, count := range counts {
		halves[i] = newSegment(bucketsFor(count), s.depth()+1) + segment(count)*oneItem
		t.install(hash&^(1<<bit)|uint64(i)<<bit, halves[i])
	}
	for _, h := range all {
		halves[h.hash>>bit&1].put(h.hash, h.word)
	}
}

func (t *Table) shrink(hash uint64) {
	s := *t.counted(hash)
	if s.depth() > 0 {
		buddy := *t.counted(hash ^ 1<<(64-s.depth()))
		if buddy.depth() == s.depth() && s.count()+buddy.count() <= capacity(maxBuckets)/2 {
			t.rebuild(hash, s.depth()-1, s, buddy)
			if !slices.ContainsFunc(t.entries(), func(s segment) bool { return s.depth() == t.depth() }) {
				t.setDepth(t.depth() - 1)
			}
			return
		}
	}
	if bucketsFor(s.count()) < s.buckets() {
		t.rebuild(hash, s.depth(), s)
	}
}
