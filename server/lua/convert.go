package lua

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"

	"redkite.dev/redkite/server/lua/syntax"
)

// Kind is the type of a value.
type Kind uint8

// Lua's types.
const (
	KindNil Kind = iota
	KindBoolean
	KindNumber
	KindString
	KindTable
	KindFunction
	KindUserdata
	KindThread
	// kindCell holds a variable that closures share. No program sees one.
	kindCell
)

var kindNames = [...]string{"nil", "boolean", "number", "string", "table", "function", "userdata", "thread", "cell"}

func (k Kind) String() string { return kindNames[k] }

// Bool returns b as a value.
func Bool(b bool) Value {
	if b {
		return True
	}
	return False
}

// Int returns n as a number.
func Int(n int) Value { return Number(float64(n)) }

// names maps the text of each Name to its one copy.
var names sync.Map

// Name returns a string that is quick to look up, for one of the fixed keys that Go code uses. It is
// kept for good, and the same constant in any script is identical to it.
func Name(text string) Value {
	name, _ := names.LoadOrStore(text, String(text).hashed())
	return name.(Value)
}

// constant returns a copy of a script's string, with its hash.
func constant(text string) Value {
	if name, ok := names.Load(text); ok {
		return name.(Value)
	}
	return String(strings.Clone(text)).hashed()
}

// hashed returns the string v with its hash filled in. The hash decides the order in which pairs
// visits a table, which scripts see, so it is the unseeded one that gives Lua 5.1's order.
func (v Value) hashed() Value {
	if v.hash() != 0 {
		return v
	}
	text := v.text()
	h := uint32(len(text))
	for i := len(text) - 1; i >= 0; i-- {
		h ^= h<<5 + h>>2 + uint32(text[i])
	}
	v.bits |= uint64(h&hashMask) << hashShift
	return v
}

func (v Value) hash() int { return int(v.bits >> hashShift & hashMask) }

// RawEqual compares without metamethods.
func RawEqual(a, b Value) bool {
	if a.IsNumber() {
		return b.IsNumber() && a.Float() == b.Float()
	}
	return a == b || a.IsString() && b.IsString() && a.text() == b.text()
}

// ToNumber returns the number that v is, or that the string v spells.
func (v Value) ToNumber() (float64, bool) {
	if v.IsNumber() {
		return v.Float(), true
	}
	return syntax.ParseNumber(v.Text())
}

// IsText reports whether v is a string, or a number, which converts to one.
func (v Value) IsText() bool { return v.IsNumber() || v.IsString() }

// String describes v as tostring does when there is no metamethod.
func (v Value) String() string {
	switch kind := v.Kind(); kind {
	case KindNil:
		return "nil"
	case KindBoolean:
		return strconv.FormatBool(v.Truthy())
	case KindNumber:
		return string(AppendNumber(nil, v.Float()))
	case KindString:
		return v.text()
	case KindUserdata:
		return "userdata: (nil)"
	default:
		return fmt.Sprintf("%s: %#x", kind, v.address())
	}
}

// MaxNumberLength is room enough for what AppendNumber writes.
const MaxNumberLength = 24

// AppendNumber writes n as C's "%.14g" does.
func AppendNumber(dst []byte, n float64) []byte {
	if whole := int64(n); float64(whole) == n && whole != 0 && -1e14 < whole && whole < 1e14 {
		return strconv.AppendInt(dst, whole, 10)
	}
	return AppendFloat(dst, n, 'g', 14)
}

// AppendFloat is strconv.AppendFloat with C's spelling of what is not finite.
func AppendFloat(dst []byte, n float64, format byte, precision int) []byte {
	if !math.IsNaN(n) && !math.IsInf(n, 0) {
		return strconv.AppendFloat(dst, n, format, precision, 64)
	}
	if math.Signbit(n) {
		dst = append(dst, '-')
	}
	if math.IsNaN(n) {
		return append(dst, "nan"...)
	}
	return append(dst, "inf"...)
}

// Truncate converts as C does on amd64, whatever the processor: out of range is the least integer.
func Truncate(n float64) int64 {
	if n >= -1<<63 && n < 1<<63 {
		return int64(n)
	}
	return math.MinInt64
}

// TruncateUnsigned is Truncate for C's unsigned types.
func TruncateUnsigned(n float64) uint64 {
	if n >= 1<<63 {
		return uint64(Truncate(n-1<<63)) ^ 1<<63
	}
	return uint64(Truncate(n))
}

// InvalidResult gives the NaN of an invalid operation its sign on amd64, where it prints as "-nan".
func InvalidResult(n float64) float64 {
	if math.IsNaN(n) {
		return math.Copysign(n, -1)
	}
	return n
}

// Pow is the ^ operator.
func Pow(a, b float64) float64 {
	n := math.Pow(a, b)
	switch {
	case !math.IsNaN(n):
		return n
	case math.IsNaN(a) || math.IsNaN(b):
		return a + b
	}
	return InvalidResult(n)
}

// modulo is the % operator. The conversion keeps the compiler from fusing the two operations.
func modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }
