package bitmap

import (
	"bytes"
	"crypto/subtle"
	"encoding/binary"
)

// Operator is a way to combine bitmaps.
type Operator uint8

// The operators. The last three set the first source against the union of the others.
const (
	And Operator = iota
	Or
	Xor
	Not
	ExactlyOne
	OnlyFirst
	OnlyOthers
	FirstAndOthers
)

// A block is small enough that the few in use stay in the nearest cache while all sources pass through.
const blockSize = 2048

// Combine fills dst, which is as long as the longest source and overlaps none, with op of the sources.
func Combine(op Operator, dst []byte, sources [][]byte) {
	if op == Xor && len(sources) == 2 && len(sources[0]) == len(sources[1]) {
		subtle.XORBytes(dst, sources[0], sources[1])
		return
	}
	var scratch [2][]byte
	if op > Not {
		scratch = [2][]byte{make([]byte, blockSize), make([]byte, blockSize)}
	}
	for at := 0; at < len(dst); at += blockSize {
		out := dst[at:min(at+blockSize, len(dst))]
		part := func(source []byte) []byte { return source[min(at, len(source)):min(at+len(out), len(source))] }
		clear(out[copy(out, part(sources[0])):])
		// others is the union of the later sources, or for ExactlyOne the bits that were seen twice.
		others := scratch[0][:min(len(out), len(scratch[0]))]
		clear(others)
		for _, source := range sources[1:] {
			switch in := part(source); op {
			case And:
				and(out, in)
				clear(out[len(in):])
			case Or:
				or(out, in)
			case Xor:
				xor(out, in)
			case ExactlyOne:
				both := append(scratch[1][:0], in...)
				and(both, out[:len(both)])
				or(others, both)
				or(out, in)
			default:
				or(others, in)
			}
		}
		switch op {
		case Not:
			xor(out, ones[:len(out)])
		case ExactlyOne, OnlyFirst:
			or(out, others)
			xor(out, others)
		case OnlyOthers:
			xor(out, ones[:len(out)])
			and(out, others)
		case FirstAndOthers:
			and(out, others)
		}
	}
}

var ones = bytes.Repeat([]byte{0xff}, blockSize)

// These three combine in into the start of out.

func xor(out, in []byte) { subtle.XORBytes(out, out, in) }

func and(out, in []byte) {
	for ; len(in) >= 32 && len(out) >= 32; out, in = out[32:], in[32:] {
		putWords(out, word(out)&word(in), word(out[8:])&word(in[8:]), word(out[16:])&word(in[16:]), word(out[24:])&word(in[24:]))
	}
	for i, c := range in {
		out[i] &= c
	}
}

func or(out, in []byte) {
	for ; len(in) >= 32 && len(out) >= 32; out, in = out[32:], in[32:] {
		putWords(out, word(out)|word(in), word(out[8:])|word(in[8:]), word(out[16:])|word(in[16:]), word(out[24:])|word(in[24:]))
	}
	for i, c := range in {
		out[i] |= c
	}
}

func putWords(out []byte, a, b, c, d uint64) {
	binary.LittleEndian.PutUint64(out, a)
	binary.LittleEndian.PutUint64(out[8:], b)
	binary.LittleEndian.PutUint64(out[16:], c)
	binary.LittleEndian.PutUint64(out[24:], d)
}
