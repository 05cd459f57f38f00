package bitmap

import (
	"encoding/binary"
	"math"
)

// Field is an integer at any bit offset: signed with 1 to 64 bits, or unsigned with 1 to 63.
type Field struct {
	Offset int64
	Width  uint8
	Signed bool
}

// Overflow says what becomes of a value that does not fit a field.
type Overflow uint8

// The ways to overflow.
const (
	Wrap Overflow = iota
	Saturate
	Fail
)

// End returns how many bytes a string needs to hold the field.
func (f Field) End() int64 { return (f.Offset + int64(f.Width) + 7) >> 3 }

// Get returns the field's value.
func (f Field) Get(b []byte) int64 {
	var window [9]byte
	copy(window[:], b[min(f.Offset>>3, int64(len(b))):])
	skip := f.Offset & 7
	top := binary.BigEndian.Uint64(window[:])<<skip | uint64(window[8])>>(8-skip)
	return f.wrap(int64(top >> (64 - f.Width)))
}

// Set stores the low bits of value.
func (f Field) Set(b []byte, value int64) {
	var window [9]byte
	skip, flips := f.Offset&7, uint64(value^f.Get(b))<<(64-f.Width)
	binary.BigEndian.PutUint64(window[:], flips>>skip)
	window[8] = byte(flips << (8 - skip))
	for i := range b[f.Offset>>3 : f.End()] {
		b[f.Offset>>3+int64(i)] ^= window[i]
	}
}

func (f Field) wrap(value int64) int64 {
	spare := 64 - f.Width
	if f.Signed {
		return value << spare >> spare
	}
	return int64(uint64(value) << spare >> spare)
}

func (f Field) limits() (low, high int64) {
	if f.Signed {
		high = math.MaxInt64 >> (64 - f.Width)
		return ^high, high
	}
	return 0, math.MaxInt64 >> (63 - f.Width)
}

// Fit returns what setting the field to value stores, unless it fails. To an unsigned field a negative
// value is a very large one. So, as in Redis, is one whose distance from the field's top overflows.
func (f Field) Fit(value int64, overflow Overflow) (int64, bool) {
	_, high := f.limits()
	return f.settle(value, f.wrap(value) == value, high-value < 0 || !f.Signed, overflow)
}

// Add returns what incrementing the field's value stores, unless it fails.
func (f Field) Add(value, increment int64, overflow Overflow) (int64, bool) {
	sum := value + increment
	return f.settle(sum, f.wrap(sum) == sum && sum > value == (increment > 0), increment > 0, overflow)
}

func (f Field) settle(value int64, fits, tooHigh bool, overflow Overflow) (int64, bool) {
	if fits || overflow == Wrap {
		return f.wrap(value), true
	}
	limit, high := f.limits()
	if tooHigh {
		limit = high
	}
	return limit, overflow == Saturate
}
