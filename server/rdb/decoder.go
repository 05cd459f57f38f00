package rdb

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"redkite.dev/redkite/server/budget"
)

// ErrTruncated says that the input ends inside what was being read.
var ErrTruncated = errors.New("unexpected end of data")

// ErrNoRoom says that a payload unpacks to more than the process has memory for.
var ErrNoRoom = errors.New("no memory for the unpacked value")

// Decoder reads from bytes in memory. Its first error sticks, and every later read gives zeros.
type Decoder struct {
	data    []byte
	at      int
	err     error
	scratch []byte       // holds the strings that the input does not hold as they are
	source  io.Reader    // if set, data grows from it on demand
	meter   budget.Meter // bounds what is unpacked, if metered
	metered bool
}

// NewDecoder reads data, which it never changes.
func NewDecoder(data []byte) *Decoder { return &Decoder{data: data} }

func (d *Decoder) reset(data []byte) { *d = Decoder{data: data, scratch: d.scratch[:0]} }

// OK reports whether all has gone well so far.
func (d *Decoder) OK() bool { return d.err == nil }

// Err returns the first failure.
func (d *Decoder) Err() error { return d.err }

// Fail records a failure, unless err is nil or there was one before.
func (d *Decoder) Fail(err error) {
	if d.err == nil && err != nil {
		d.err, d.data = err, d.data[:d.at]
	}
}

// Failf is Fail with a message.
func (d *Decoder) Failf(format string, args ...any) { d.Fail(fmt.Errorf(format, args...)) }

// Remaining returns the number of bytes not read yet.
func (d *Decoder) Remaining() int { return len(d.data) - d.at }

// fill makes n bytes remain, or fails. It waits for no byte past those, and grows only by what arrives.
func (d *Decoder) fill(n uint64) bool {
	const leastRead, mostRead = 4 << 10, 128 << 10
	for d.source != nil && d.OK() && uint64(d.Remaining()) < n {
		end := len(d.data)
		if cap(d.data)-end < leastRead {
			d.data = slices.Grow(d.data, max(end, leastRead))
		}
		got, err := d.source.Read(d.data[end:min(cap(d.data), end+mostRead)])
		if d.data = d.data[:end+got]; errors.Is(err, io.EOF) {
			break
		} else if got == 0 {
			d.Fail(err)
		}
	}
	if uint64(d.Remaining()) < n {
		d.Fail(ErrTruncated)
	}
	return d.OK()
}

// Byte reads one byte.
func (d *Decoder) Byte() byte {
	if d.at >= len(d.data) && !d.fill(1) {
		return 0
	}
	d.at++
	return d.data[d.at-1]
}

var zeros [16]byte

// Raw returns a view of the next n bytes, n being at most 16. After a failure they are zeros.
func (d *Decoder) Raw(n int) []byte {
	if b := d.take(uint64(n)); b != nil {
		return b
	}
	return zeros[:n:n]
}

func (d *Decoder) take(n uint64) []byte {
	if n > uint64(d.Remaining()) && !d.fill(n) {
		return nil
	}
	start := d.at
	d.at += int(n)
	return d.data[start:d.at:d.at]
}

// Length reads any unsigned number.
func (d *Decoder) Length() uint64 { return d.lengthFrom(d.Byte()) }

func (d *Decoder) lengthFrom(first byte) uint64 {
	switch {
	case first < length14:
		return uint64(first)
	case first < length32:
		return uint64(first-length14)<<8 | uint64(d.Byte())
	case first == length32:
		return uint64(binary.BigEndian.Uint32(d.Raw(4)))
	case first == length64:
		return binary.BigEndian.Uint64(d.Raw(8))
	}
	d.Failf("no length starts with the byte %#x", first)
	return 0
}

// Count reads a number of elements. It is at most Remaining, so it is safe to size a table by.
func (d *Decoder) Count() int {
	n := d.Length()
	if n > uint64(d.Remaining()) && !d.fill(n) {
		return 0
	}
	return int(n)
}

// Millis reads a time in milliseconds.
func (d *Decoder) Millis() int64 { return int64(binary.LittleEndian.Uint64(d.Raw(8))) }

// Double reads a number in 8 bytes. It may be NaN.
func (d *Decoder) Double() float64 { return math.Float64frombits(uint64(d.Millis())) }

// TextDouble reads a number as FormZSet has it. It may be NaN.
func (d *Decoder) TextDouble() float64 {
	n := d.Byte()
	switch n {
	case 253:
		return math.NaN()
	case 254:
		return math.Inf(1)
	case 255:
		return math.Inf(-1)
	}
	f, err := strconv.ParseFloat(string(d.take(uint64(n))), 64)
	d.Fail(err)
	return f
}

// String reads a string in any form. The result must not be changed, and is valid until the whole
// value has been decoded.
func (d *Decoder) String() []byte {
	switch first := d.Byte(); first {
	case stringI8:
		return d.decimal(int64(int8(d.Byte())))
	case stringI16:
		return d.decimal(int64(int16(binary.LittleEndian.Uint16(d.Raw(2)))))
	case stringI32:
		return d.decimal(int64(int32(binary.LittleEndian.Uint32(d.Raw(4)))))
	case stringLZF:
		return d.decompressed()
	default:
		return d.take(d.lengthFrom(first))
	}
}

func (d *Decoder) skipString() {
	switch first := d.Byte(); first {
	case stringI8, stringI16, stringI32:
		d.take(1 << (first - stringI8))
	case stringLZF:
		packed := d.Length()
		d.Length()
		d.take(packed)
	default:
		d.take(d.lengthFrom(first))
	}
}

func (d *Decoder) decimal(n int64) []byte {
	var digits [20]byte
	text := appendInt(digits[:0], n)
	room := d.room(len(text))
	copy(room, text)
	return room
}

// room returns n bytes of scratch. A full block is left to the strings that still point into it.
func (d *Decoder) room(n int) []byte {
	const largestBlock = 64 << 10
	if n > largestBlock {
		return make([]byte, n)
	}
	if n > cap(d.scratch)-len(d.scratch) {
		d.scratch = make([]byte, 0, min(largestBlock, 2*cap(d.scratch)+n+64))
	}
	start := len(d.scratch)
	d.scratch = d.scratch[:start+n]
	return d.scratch[start : start+n : start+n]
}

func appendInt(b []byte, n int64) []byte { return strconv.AppendInt(b, n, 10) }
