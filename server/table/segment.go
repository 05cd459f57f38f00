package table

import "redkite.dev/redkite/server/arena"

// A segment is an array of buckets for the hashes that share their top `depth` bits, in hash order.
// The value is its directory entry: place (34 bits, in buckets), buckets (9), depth (6) and count (15).
// A segment fills a run of the directory, and only the first entry of the run has the count.
type segment uint64

const (
	maxBuckets = 256
	countShift = 49
	oneItem    = segment(1) << countShift
)

func (s segment) place() arena.Ref { return arena.Ref(s&(1<<34-1)) * bucketSize }
func (s segment) buckets() uint64  { return uint64(s>>34) & (1<<9 - 1) }
func (s segment) depth() uint      { return uint(s>>43) & 63 }
func (s segment) count() int       { return int(s >> countShift) }

func (s segment) movedTo(place arena.Ref) segment {
	return s - segment(s.place()/bucketSize) + segment(place/bucketSize)
}

// home returns the bucket where a hash belongs.
func (s segment) home(hash uint64) uint64 { return (hash << s.depth() >> 32) * s.buckets() >> 32 }

func (s segment) bucketAt(index uint64) arena.Ref { return s.place() + arena.Ref(index*bucketSize) }
func (s segment) bucket(index uint64) *bucket     { return arena.At[bucket](s.bucketAt(index)) }

func (s segment) after(index uint64) uint64 {
	if index++; index == s.buckets() {
		return 0
	}
	return index
}

// span returns the first and last hash of the segment that holds hash.
func (s segment) span(hash uint64) (first, last uint64) {
	within := ^uint64(0) >> s.depth()
	return hash &^ within, hash | within
}

// capacity keeps a segment at most 85% full, past which probes get long.
func capacity(buckets uint64) int { return int(buckets*bucketSlots*85+99) / 100 }

// bucketsFor returns a size at which count items leave room to grow by about a third.
func bucketsFor(count int) uint64 {
	return uint64(min(arena.Fit((count*100/(66*bucketSlots)+1)*bucketSize)/bucketSize, maxBuckets))
}

func newSegment(buckets uint64, depth uint) segment {
	place := arena.AllocZeroed(int(buckets * bucketSize))
	return segment(place/bucketSize) | segment(buckets)<<34 | segment(depth)<<43
}

// put stores a word in a segment that has room, and does not count it.
func (s segment) put(hash uint64, word arena.Ref) Slot {
	tag := tagOf(hash)
	for index := s.home(hash); ; index = s.after(index) {
		b := s.bucket(index)
		if empty := b.matching(0); empty != 0 {
			slot := empty.first()
			b[slot] = tag
			b.setWord(slot, word)
			return slotAt(s.bucketAt(index), slot)
		}
		if passed := b.passed(tag); *passed != stuckCount {
			*passed++
		}
	}
}

// each visits the slots in use, or only the marked ones, a few buckets behind a prefetch of their items.
func (s segment) each(markedOnly bool, visit func(Slot) bool) bool {
	const stride = 4
	var lines [2 * stride * bucketSlots]arena.Ref
	var slots [2 * stride * bucketSlots]Slot
	ready := 0
	for index := uint64(0); index < s.buckets() || ready > 0; {
		n := ready
		for end := min(index+stride, s.buckets()); index < end; index++ {
			b := s.bucket(index)
			for set := b.occupied(); set != 0; set = set.rest() {
				if word := b.word(set.first()); !markedOnly || word&markBit != 0 {
					slots[n] = slotAt(s.bucketAt(index), set.first())
					lines[2*(n-ready)], lines[2*(n-ready)+1] = word, word+ShortItem
					n++
				}
			}
		}
		arena.PrefetchAll(lines[:2*(n-ready)])
		for _, slot := range slots[:ready] {
			if !visit(slot) {
				return false
			}
		}
		ready = copy(slots[:], slots[ready:n])
	}
	return true
}

// drain hands every word to put, with its hash, and frees the segment.
func (s segment) drain(put func(hash uint64, word arena.Ref)) {
	s.each(false, func(slot Slot) bool {
		put(Hash(Key(slot.Item())), slot.word())
		return true
	})
	arena.Free(s.place())
}
