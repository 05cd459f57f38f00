package rdb

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// LZF is a series of runs. A first byte below 32 is followed by that many literal bytes plus one.
// Any other has a match's length less 2 in its top 3 bits (7: add the next byte), and in its low 5
// bits and the byte after, the distance back less 1.
const (
	longestLiteral      = 32
	longestMatch        = 2 + 7 + 255
	farthestMatch       = 1 << 13
	greatestRatio       = longestMatch / 3
	longestUncompressed = 20
)

// compressed appends s in LZF, unless that saves too little.
func (e *Encoder) compressed(s []byte) bool {
	if len(s) > math.MaxInt32 {
		return false
	}
	const longestHead = 1 + 5 + 5
	start := len(e.Buf)
	e.Buf = slices.Grow(e.Buf, longestHead+len(s))
	out := e.Buf[start+longestHead : start+longestHead+len(s)-4]
	var n int
	// The table is sized to the input, since clearing it is most of the cost of a short string.
	switch {
	case len(s) <= 128:
		n = compress(out, s, make([]uint16, 1<<6))
	case len(s) <= 2048:
		n = compress(out, s, make([]uint16, 1<<9))
	default:
		n = compress(out, s, make([]uint16, 1<<12))
	}
	if n == 0 {
		return false
	}
	e.Byte(stringLZF)
	e.Count(n)
	e.Count(len(s))
	e.Raw(out[:n])
	return true
}

// compress returns how much of out it filled, or zero if out is too small. recent holds, by hash,
// the low 16 bits of the place where four bytes were last seen.
func compress(out, in []byte, recent []uint16) int {
	written, literalsFrom := 0, 0
	mask := uint32(len(recent) - 1)
	for at := 0; at+4 <= len(in); {
		word := binary.LittleEndian.Uint32(in[at:])
		slot := &recent[word*2654435761>>20&mask]
		distance := int(uint16(at) - *slot)
		*slot = uint16(at)
		if distance == 0 || distance > farthestMatch || binary.LittleEndian.Uint32(in[at-distance:]) != word {
			at += 1 + (at-literalsFrom)>>4 // hurry through what does not compress
			continue
		}
		written = putLiterals(out, written, in[literalsFrom:at])
		if written+3 > len(out) {
			return 0
		}
		n := 4 + commonPrefix(in[at+4:min(len(in), at+longestMatch)], in[at+4-distance:])
		out[written] = byte(min(n-2, 7)<<5 | (distance-1)>>8)
		if n-2 >= 7 {
			written++
			out[written] = byte(n - 2 - 7)
		}
		out[written+1] = byte(distance - 1)
		written += 2
		at += n
		literalsFrom = at
	}
	if written = putLiterals(out, written, in[literalsFrom:]); written > len(out) {
		return 0
	}
	return written
}

// putLiterals returns the new end of the output, which is past out if they do not fit.
func putLiterals(out []byte, at int, literals []byte) int {
	end := at + len(literals) + (len(literals)+longestLiteral-1)/longestLiteral
	for end <= len(out) && len(literals) > 0 {
		n := copy(out[at+1:], literals[:min(len(literals), longestLiteral)])
		out[at] = byte(n - 1)
		at, literals = at+1+n, literals[n:]
	}
	return end
}

// commonPrefix wants b to be at least as long as a.
func commonPrefix(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

func (d *Decoder) decompressed() []byte {
	packed, size := d.Length(), d.Length()
	in := d.take(packed)
	if d.OK() && size <= packed*greatestRatio {
		if d.metered && !d.meter.Take(2*int(size)) { // it is unpacked, and then stored
			d.Fail(ErrNoRoom)
		} else if out := d.room(int(size)); decompress(out, in) {
			return out
		}
	}
	d.Failf("invalid LZF compressed string")
	return nil
}

// decompress reports whether in is sound and fills out exactly.
func decompress(out, in []byte) bool {
	written := 0
	for at := 0; at < len(in); {
		first := int(in[at])
		at++
		if first < longestLiteral {
			n := first + 1
			if at+n > len(in) || written+n > len(out) {
				return false
			}
			if n <= 8 && at+8 <= len(in) && written+8 <= len(out) { // what is moved beyond n is overwritten later
				*(*[8]byte)(out[written:]) = [8]byte(in[at:])
			} else {
				copy(out[written:], in[at:at+n])
			}
			written, at = written+n, at+n
			continue
		}
		n := first>>5 + 2
		if n == 7+2 && at < len(in) {
			n += int(in[at])
			at++
		}
		if at == len(in) {
			return false
		}
		from, end := written-1-(first&31<<8|int(in[at])), written+n
		at++
		if from < 0 || end > len(out) {
			return false
		}
		if n <= 32 && written-from >= 8 && end+8 <= len(out) {
			for ; written < end; written, from = written+8, from+8 {
				*(*[8]byte)(out[written:]) = [8]byte(out[from:])
			}
			written = end
		}
		for written < end {
			written += copy(out[written:end], out[from:written])
		}
	}
	return written == len(out)
}
