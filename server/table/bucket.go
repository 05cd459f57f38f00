package table

import (
	"encoding/binary"
	"math/bits"

	"redkite.dev/redkite/server/arena"
)

// A bucket is one cache line: a tag byte for each slot (zero when empty), four counts of the items
// that belong here or earlier but had to go on to a later bucket, and a 5-byte Ref for each slot.
// A Ref is even, so its lowest bit holds the item's mark.
type bucket [bucketSize]byte

const (
	bucketSize  = 64
	bucketSlots = 10
	passedAt    = bucketSlots
	refsAt      = passedAt + 4
	markBit     = 1
	allSlots    = 1<<bucketSlots - 1
	stuckCount  = 0xff // a count that reached this is no longer kept, until the segment is rebuilt
)

func tagOf(hash uint64) byte { return max(byte(hash), 1) }

// slotSet has a bit for each slot of a bucket.
type slotSet uint

func (s slotSet) first() int    { return bits.TrailingZeros(uint(s)) }
func (s slotSet) rest() slotSet { return s & (s - 1) }

// equalBytes has a bit for each byte of word that equals the repeated byte in pattern.
func equalBytes(word, pattern uint64) slotSet {
	const low7, gather = 0x7f7f7f7f7f7f7f7f, 0x0002040810204081
	x := word ^ pattern
	return slotSet(^((x&low7 + low7) | x | low7) * gather >> 56)
}

func (b *bucket) matching(tag byte) slotSet {
	pattern := uint64(tag) * 0x0101010101010101
	return (equalBytes(binary.LittleEndian.Uint64(b[:]), pattern) | equalBytes(binary.LittleEndian.Uint64(b[8:]), pattern)<<8) & allSlots
}

func (b *bucket) occupied() slotSet { return b.matching(0) ^ allSlots }

// passed counts the items with a tag like this one that were pushed beyond the bucket.
func (b *bucket) passed(tag byte) *byte { return &b[passedAt+tag&3] }

// word returns a slot's Ref with its mark. It loads the eight bytes that end with the Ref.
func (b *bucket) word(slot int) arena.Ref {
	at := min(uint(refsAt-3+slot*arena.RefSize), bucketSize-8) // the min only spares the bounds checks
	return arena.Ref(binary.LittleEndian.Uint64(b[at:at+8]) >> 24)
}

func (b *bucket) item(slot int) arena.Ref { return b.word(slot) &^ markBit }

func (b *bucket) setWord(slot int, word arena.Ref) {
	arena.PutRef(b[refsAt+slot*arena.RefSize:], word)
}
