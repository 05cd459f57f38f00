package rdb

import (
	"encoding/binary"
	"iter"
	"math"
)

// The iterators here read one string and walk the container in it. They fail the Decoder, and end,
// at the first fault; duplicates and pairing are the caller's to check. What they yield is valid as
// long as what String returns.

// Ziplist yields the elements of a ziplist, integers as decimal text.
func (d *Decoder) Ziplist() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		z := Decoder{data: d.String()}
		size, tail := binary.LittleEndian.Uint32(z.Raw(4)), binary.LittleEndian.Uint32(z.Raw(4))
		announced := int(binary.LittleEndian.Uint16(z.Raw(2)))
		count, previous := 0, z.at
		for z.OK() {
			start := z.at
			back := int(z.Byte())
			if back == 255 {
				break
			}
			if back == 254 {
				back = int(binary.LittleEndian.Uint32(z.Raw(4)))
			}
			element := d.ziplistElement(&z)
			if back != start-previous {
				z.Fail(ErrTruncated)
			}
			if z.OK() && !yield(element) {
				return
			}
			count, previous = count+1, start
		}
		if !z.OK() || z.Remaining() > 0 || int(size) != z.at || int(tail) != previous ||
			announced != count && announced != math.MaxUint16 {
			d.Failf("damaged ziplist")
		}
	}
}

func (d *Decoder) ziplistElement(z *Decoder) []byte {
	switch first := z.Byte(); {
	case first <= length32:
		return z.take(z.lengthFrom(first))
	case first == 0xc0:
		return d.decimal(signed(z.Raw(2)))
	case first == 0xd0:
		return d.decimal(signed(z.Raw(4)))
	case first == 0xe0:
		return d.decimal(signed(z.Raw(8)))
	case first == 0xf0:
		return d.decimal(signed(z.Raw(3)))
	case first == 0xfe:
		return d.decimal(signed(z.Raw(1)))
	case first > 0xf0 && first < 0xfe:
		return d.decimal(int64(first - 0xf1))
	}
	z.Fail(ErrTruncated)
	return nil
}

// signed reads a little-endian integer of 1 to 8 bytes.
func signed(b []byte) int64 {
	var wide [8]byte
	copy(wide[8-len(b):], b)
	return int64(binary.LittleEndian.Uint64(wide[:])) >> (64 - 8*len(b))
}

// Zipmap yields the fields and values of a zipmap.
func (d *Decoder) Zipmap() iter.Seq2[[]byte, []byte] {
	return func(yield func(field, value []byte) bool) {
		z := Decoder{data: d.String()}
		length := func(first byte) uint64 {
			if first == 254 {
				return uint64(binary.LittleEndian.Uint32(z.Raw(4)))
			}
			return uint64(first)
		}
		announced, count := int(z.Byte()), 0
		for first := z.Byte(); first != 255 && z.OK(); first = z.Byte() {
			field := z.take(length(first))
			size, unused := length(z.Byte()), z.Byte()
			value := z.take(size)
			z.take(uint64(unused))
			if z.OK() && !yield(field, value) {
				return
			}
			count++
		}
		if !z.OK() || z.Remaining() > 0 || announced < 254 && announced != count {
			d.Failf("damaged zipmap")
		}
	}
}
