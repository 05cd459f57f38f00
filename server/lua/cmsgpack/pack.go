// Package cmsgpack is Lua's cmsgpack library: MessagePack without its binary and extension types.
package cmsgpack

import (
	"math"

	"redkite.dev/redkite/server/lua"
)

// The first bytes of MessagePack's formats. The wider forms of each follow it in order.
const (
	fixMap    = 0x80
	fixArray  = 0x90
	fixString = 0xa0
	null      = 0xc0
	boolFalse = 0xc2
	boolTrue  = 0xc3
	float32At = 0xca
	float64At = 0xcb
	uint8At   = 0xcc
	int8At    = 0xd0
	string8At = 0xd9
	array16At = 0xdc
	map16At   = 0xde
	fixMinus  = 0xe0
)

// maxPackDepth is where a table is packed as nil, which also ends a cycle.
const maxPackDepth = 16

// Open adds the global table cmsgpack.
func Open(s *lua.State) {
	t := s.NewLibrary("cmsgpack", lua.Library{
		"pack": pack, "unpack": unpack, "unpack_one": unpackOne, "unpack_limit": unpackLimit,
	})
	s.Set(t, lua.Name("_NAME"), lua.String("cmsgpack"))
	s.Set(t, lua.Name("_VERSION"), lua.String("lua-cmsgpack 0.4.0"))
}

type encoder struct {
	lua.Buffer
	s *lua.State
}

func pack(s *lua.State) int {
	if s.Top() == 0 {
		s.Errorf("bad argument #0 to 'pack' (MessagePack pack needs input.)")
	}
	e := encoder{s.NewBuffer(), s}
	for _, v := range s.Args() {
		e.value(v, 0)
	}
	return s.Return(e.Finish())
}

// head writes a format byte and the low size bytes of n.
func (e *encoder) head(format byte, n uint64, size int) {
	e.Grow(1 + size)
	e.B = append(e.B, format)
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		e.B = append(e.B, byte(n>>shift))
	}
}

// narrowest writes n in the first form that holds magnitude. The forms start at format and size, and double.
func (e *encoder) narrowest(format byte, size int, n, magnitude uint64) {
	for ; size < 8 && magnitude>>(8*size) != 0; size *= 2 {
		format++
	}
	e.head(format, n, size)
}

func (e *encoder) length(n int, fix byte, fixLimit int, format byte, size int) {
	if n < fixLimit {
		e.AddByte(fix | byte(n))
	} else {
		e.narrowest(format, size, uint64(n), uint64(n))
	}
}

func (e *encoder) value(v lua.Value, depth int) {
	switch {
	case v.IsString():
		e.length(len(v.Text()), fixString, 32, string8At, 1)
		e.Add(v.Text())
	case v.IsNumber():
		e.number(v.Float())
	case v == lua.True:
		e.AddByte(boolTrue)
	case v == lua.False:
		e.AddByte(boolFalse)
	case v.Table() != nil && depth < maxPackDepth:
		e.table(v.Table(), depth+1)
	default:
		e.AddByte(null)
	}
}

func (e *encoder) number(n float64) {
	switch whole := lua.Truncate(n); {
	case float64(whole) != n && float64(float32(n)) == n:
		e.head(float32At, uint64(math.Float32bits(float32(n))), 4)
	case float64(whole) != n:
		e.head(float64At, math.Float64bits(n), 8)
	case whole >= -32 && whole < 128:
		e.AddByte(byte(whole))
	case whole > 0:
		e.narrowest(uint8At, 1, uint64(whole), uint64(whole))
	default:
		e.narrowest(int8At, 1, uint64(whole), uint64(^whole)<<1)
	}
}

// table writes an array if the keys are exactly 1 to n, and otherwise a map.
func (e *encoder) table(t *lua.Table, depth int) {
	count, largest, isArray := 0, 0.0, true
	for key := range t.All {
		count++
		if n := key.Float(); key.IsNumber() && n >= 1 && n == math.Floor(n) {
			largest = max(largest, n)
		} else {
			isArray = false
		}
	}
	e.s.Work(1 + count)
	if isArray && largest == float64(count) {
		e.length(count, fixArray, 16, array16At, 2)
		for i := range count {
			e.value(t.At(i+1), depth)
		}
		return
	}
	e.length(count, fixMap, 16, map16At, 2)
	for key, value := range t.All {
		e.value(key, depth)
		e.value(value, depth)
	}
}
