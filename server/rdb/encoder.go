package rdb

import (
	"encoding/binary"
	"math"
)

// The first byte of a length, or of a string that is not written as it is.
const (
	length14  = 0x40
	length32  = 0x80
	length64  = 0x81
	stringI8  = 0xc0
	stringI16 = 0xc1
	stringI32 = 0xc2
	stringLZF = 0xc3
)

// Encoder appends to Buf. The zero value is ready, and does not compress.
type Encoder struct {
	Buf      []byte
	Compress bool

	sink func([]byte) // if set, it takes Buf whenever that holds a piece
}

const pieceSize = 64 << 10

func (e *Encoder) pass() {
	if e.sink != nil && len(e.Buf) >= pieceSize {
		e.flush()
	}
}

func (e *Encoder) flush() {
	e.sink(e.Buf)
	e.Buf = e.Buf[:0]
}

// Byte appends one byte.
func (e *Encoder) Byte(b byte) { e.Buf = append(e.Buf, b) }

// Raw appends bytes with no length.
func (e *Encoder) Raw(b []byte) {
	if e.sink != nil && len(b) >= pieceSize {
		e.flush()
		e.sink(b) // b may lie in Buf's spare room, which nothing has touched
		return
	}
	e.Buf = append(e.Buf, b...)
}

// Length appends any unsigned number, in 1 to 9 bytes.
func (e *Encoder) Length(n uint64) {
	switch {
	case n < 1<<6:
		e.Buf = append(e.Buf, byte(n))
	case n < 1<<14:
		e.Buf = append(e.Buf, length14|byte(n>>8), byte(n))
	case n <= math.MaxUint32:
		e.Buf = binary.BigEndian.AppendUint32(append(e.Buf, length32), uint32(n))
	default:
		e.Buf = binary.BigEndian.AppendUint64(append(e.Buf, length64), n)
	}
}

// Count appends a number of elements.
func (e *Encoder) Count(n int) { e.Length(uint64(n)) }

// Millis appends a time in milliseconds, in 8 bytes.
func (e *Encoder) Millis(t int64) { e.Buf = binary.LittleEndian.AppendUint64(e.Buf, uint64(t)) }

// Double appends a number in 8 bytes.
func (e *Encoder) Double(f float64) { e.Millis(int64(math.Float64bits(f))) }

// String appends a string in its shortest form: as an integer, compressed, or as it is.
func (e *Encoder) String(s []byte) {
	e.pass()
	if n, ok := parseInt32(s); ok {
		e.int32(n)
		return
	}
	if len(s) > longestUncompressed && e.Compress && e.compressed(s) {
		return
	}
	e.Verbatim(s)
}

// Verbatim appends a string as it is, for bytes that are not worth trying to compress.
func (e *Encoder) Verbatim(s []byte) {
	e.Length(uint64(len(s)))
	e.Raw(s)
}

func (e *Encoder) int32(n int32) {
	switch {
	case int32(int8(n)) == n:
		e.Buf = append(e.Buf, stringI8, byte(n))
	case int32(int16(n)) == n:
		e.Buf = binary.LittleEndian.AppendUint16(append(e.Buf, stringI16), uint16(n))
	default:
		e.Buf = binary.LittleEndian.AppendUint32(append(e.Buf, stringI32), uint32(n))
	}
}

// parseInt32 accepts only the one spelling that a number is printed in.
func parseInt32(s []byte) (int32, bool) {
	if len(s) == 0 || len(s) > len("-2147483648") || s[0] > '9' {
		return 0, false
	}
	digits, sign := s, int64(1)
	if s[0] == '-' {
		digits, sign = s[1:], -1
	}
	if len(digits) == 0 || digits[0] == '0' && len(s) > 1 {
		return 0, false
	}
	var n int64
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = n*10 + int64(c-'0')
	}
	n *= sign
	return int32(n), int64(int32(n)) == n
}
