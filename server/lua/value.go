package lua

import (
	"math"
	"unsafe"
)

// This is the one file of the package that uses unsafe. It packs every value into two words, so
// that a string needs no header on the heap and a register move is one 16-byte copy. With an interface
// in place of the pointer, the pieces of BenchmarkCompute take 6 to 29% longer, and each string allocates.

// Value is a Lua value. The zero Value is nil.
type Value struct {
	// ref is what the value points to, or one of the markers.
	ref unsafe.Pointer
	// bits is a number's bits. Any other value has its Kind in the top four. Below them a string has
	// 28 bits of hash (0 until needed) and 32 of length, and a cell has the run that made it.
	bits uint64
}

const (
	kindShift = 60
	hashShift = 32
	hashMask  = 1<<(kindShift-hashShift) - 1

	stringBits   = uint64(KindString) << kindShift
	tableBits    = uint64(KindTable) << kindShift
	functionBits = uint64(KindFunction) << kindShift
	threadBits   = uint64(KindThread) << kindShift
	cellBits     = uint64(kindCell) << kindShift
)

// Only the addresses of the markers matter.
var numberMarker, falseMarker, otherMarker byte

// The values that are alone of their sort. Null is a userdata that stands for nothing.
var (
	Nil   Value
	False = Value{unsafe.Pointer(&falseMarker), uint64(KindBoolean) << kindShift}
	True  = Value{unsafe.Pointer(&otherMarker), uint64(KindBoolean)<<kindShift | 1}
	Null  = Value{unsafe.Pointer(&otherMarker), uint64(KindUserdata) << kindShift}
)

// Number returns n as a value.
func Number(n float64) Value { return Value{unsafe.Pointer(&numberMarker), math.Float64bits(n)} }

// String returns text as a value, without copying it or counting its memory. Text is under 4 GiB.
func String(text string) Value {
	if text == "" {
		return Value{unsafe.Pointer(&otherMarker), stringBits}
	}
	return Value{unsafe.Pointer(unsafe.StringData(text)), stringBits | uint64(uint32(len(text)))}
}

// adopt makes a string of bytes that nothing will change while the string lives.
func adopt(bytes []byte) Value { return String(unsafe.String(unsafe.SliceData(bytes), len(bytes))) }

// Value returns t as a value.
func (t *Table) Value() Value { return Value{unsafe.Pointer(t), tableBits} }

// Value returns f as a value.
func (f *Function) Value() Value { return Value{unsafe.Pointer(f), functionBits} }

// Value returns c as a value.
func (c *Coroutine) Value() Value { return Value{unsafe.Pointer(c), threadBits} }

func cellValue(slot *Value, run uint64) Value { return Value{unsafe.Pointer(slot), cellBits | run} }

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if v.IsNumber() {
		return KindNumber
	}
	return Kind(v.bits >> kindShift)
}

// IsNil reports whether v is nil.
func (v Value) IsNil() bool { return v.ref == nil }

// Truthy reports whether v is neither nil nor false.
func (v Value) Truthy() bool { return v.ref != nil && v.ref != unsafe.Pointer(&falseMarker) }

// IsNumber reports whether v is a number.
func (v Value) IsNumber() bool { return v.ref == unsafe.Pointer(&numberMarker) }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.bits>>kindShift == uint64(KindString) && !v.IsNumber() }

func (v Value) isTable() bool    { return v.bits == tableBits && !v.IsNumber() }
func (v Value) isFunction() bool { return v.bits == functionBits && !v.IsNumber() }

// Float returns the number that v is known to be.
func (v Value) Float() float64 { return math.Float64frombits(v.bits) }

// Text returns the string that v is, or "". It is valid until the run ends.
func (v Value) Text() string {
	if !v.IsString() {
		return ""
	}
	return v.text()
}

// Bytes is Text without a conversion. The caller must not write to the result.
func (v Value) Bytes() []byte {
	text := v.Text()
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

// Table returns the table that v is, or nil.
func (v Value) Table() *Table {
	if !v.isTable() {
		return nil
	}
	return v.table()
}

// Function returns the function that v is, or nil.
func (v Value) Function() *Function {
	if !v.isFunction() {
		return nil
	}
	return v.function()
}

// Coroutine returns the coroutine that v is, or nil.
func (v Value) Coroutine() *Coroutine {
	if v.Kind() != KindThread {
		return nil
	}
	return (*Coroutine)(v.ref)
}

// These trust the caller to have checked the kind.

func (v Value) text() string        { return unsafe.String((*byte)(v.ref), uint32(v.bits)) }
func (v Value) table() *Table       { return (*Table)(v.ref) }
func (v Value) function() *Function { return (*Function)(v.ref) }
func (v Value) cell() *Value        { return (*Value)(v.ref) }
func (v Value) address() uintptr    { return uintptr(v.ref) }
