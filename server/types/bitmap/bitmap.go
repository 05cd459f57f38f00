// Package bitmap reads and writes a string as bits, where bit 0 is the highest of the first byte.
// Bits past the end read as zeros; a writer first makes the string long enough.
package bitmap

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Get returns a bit.
func Get(b []byte, offset int64) bool {
	return offset>>3 < int64(len(b)) && b[offset>>3]&(0x80>>(offset&7)) != 0
}

// Flip inverts a bit.
func Flip(b []byte, offset int64) { b[offset>>3] ^= 0x80 >> (offset & 7) }

// outside returns the bits of the first and the last byte of a range that are not in it.
func outside(first, last int64) (before, after byte) {
	return ^(0xff >> (first & 7)), 0x7f >> (last & 7)
}

// Count returns the number of ones from bit first to bit last, which are in order and in b.
func Count(b []byte, first, last int64) int64 {
	b = b[first>>3 : last>>3+1]
	before, after := outside(first, last)
	n := -bits.OnesCount8(b[0]&before) - bits.OnesCount8(b[len(b)-1]&after)
	ones, b := countBlocks(b)
	n += ones
	for ; len(b) >= 8; b = b[8:] {
		n += bits.OnesCount64(word(b))
	}
	for _, c := range b {
		n += bits.OnesCount8(c)
	}
	return int64(n)
}

func word(b []byte) uint64 { return binary.LittleEndian.Uint64(b) }

// Find returns the first offset from first to last, which are in order and in b, that holds bit, or -1.
func Find(b []byte, bit bool, first, last int64) int64 {
	var other uint64
	if !bit {
		other = math.MaxUint64
	}
	before, _ := outside(first, last)
	rest := b[first>>3 : last>>3+1]
	found := (rest[0] ^ byte(other)) &^ before
	for rest = rest[1:]; found == 0 && len(rest) >= 32; rest = rest[32:] {
		if (word(rest)^other)|(word(rest[8:])^other)|(word(rest[16:])^other)|(word(rest[24:])^other) != 0 {
			break
		}
	}
	for ; found == 0 && len(rest) > 0; rest = rest[1:] {
		found = rest[0] ^ byte(other)
	}
	if offset := (last>>3-int64(len(rest)))<<3 + int64(bits.LeadingZeros8(found)); offset <= last {
		return offset
	}
	return -1
}
