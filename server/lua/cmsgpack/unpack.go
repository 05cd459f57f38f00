package cmsgpack

import (
	"math"

	"redkite.dev/redkite/server/lua"
)

type decoder struct {
	s      *lua.State
	data   string
	offset int
}

func unpack(s *lua.State) int    { return unpackValues(s, 0, 0) }
func unpackOne(s *lua.State) int { return unpackValues(s, 1, s.OptInt(2, 0)) }

func unpackLimit(s *lua.State) int {
	limit := s.CheckInt(2)
	return unpackValues(s, limit, s.OptInt(3, 0))
}

// unpackValues returns every value if limit and offset are 0. Otherwise it returns where the next
// value starts, or -1, and up to limit values.
func unpackValues(s *lua.State, limit, offset int) int {
	d := decoder{s, s.CheckString(1), offset}
	if limit < 0 || offset < 0 {
		s.Errorf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(d.data))
	}
	if offset > len(d.data) {
		s.Errorf("Start offset %d greater than input length %d.", offset, len(d.data))
	}
	all := limit == 0 && offset == 0
	s.SetTop(2)
	count := 0
	for ; d.offset < len(d.data) && (all || count < limit); count++ {
		s.NeedRoom(1, "too many return values at once; use unpack_one or unpack_limit instead.")
		s.Push(d.value())
	}
	if all {
		return count
	}
	if d.offset == len(d.data) {
		d.offset = -1
	}
	s.Args()[1] = lua.Int(d.offset)
	return count + 1
}

// skip passes n bytes and returns where they start.
func (d *decoder) skip(n int) int {
	if n > len(d.data)-d.offset {
		d.s.Errorf("Missing bytes in input.")
	}
	d.offset += n
	return d.offset - n
}

func (d *decoder) uint(size int) (n uint64) {
	for i := d.skip(size); i < d.offset; i++ {
		n = n<<8 | uint64(d.data[i])
	}
	return n
}

func (d *decoder) value() lua.Value {
	switch format := d.data[d.skip(1)]; {
	case format < fixMap || format >= fixMinus:
		return lua.Int(int(int8(format)))
	case format < fixArray:
		return d.table(int(format-fixMap), true)
	case format < fixString:
		return d.table(int(format-fixArray), false)
	case format < null:
		return d.text(int(format - fixString))
	case format == null:
		return lua.Nil
	case format == boolFalse, format == boolTrue:
		return lua.Bool(format == boolTrue)
	case format == float32At:
		return lua.Number(float64(math.Float32frombits(uint32(d.uint(4)))))
	case format == float64At:
		return lua.Number(math.Float64frombits(d.uint(8)))
	case format-uint8At < 4:
		return lua.Int(int(d.uint(1 << (format - uint8At))))
	case format-int8At < 4:
		size := 1 << (format - int8At)
		return lua.Int(int(d.uint(size)<<(64-8*size)) >> (64 - 8*size))
	case format-string8At < 3:
		return d.text(int(d.uint(1 << (format - string8At))))
	case format-array16At < 2:
		return d.table(int(d.uint(2<<(format-array16At))), false)
	case format-map16At < 2:
		return d.table(int(d.uint(2<<(format-map16At))), true)
	}
	d.s.Errorf("Bad data format in input.")
	return lua.Nil
}

func (d *decoder) text(length int) lua.Value {
	start := d.skip(length)
	return d.s.Substring(d.data, start, d.offset)
}

// table grows its result an entry at a time: the count is not to be trusted, and the border of an
// array with nils depends on how it grew. Being on the stack bounds the depth and counts the memory.
func (d *decoder) table(count int, isMap bool) lua.Value {
	s := d.s
	s.NeedRoom(2, "in function mp_decode_to_lua_array")
	t := s.NewTable(0, 0)
	s.Push(t.Value())
	for i := range count {
		if s.Work(1); isMap {
			s.Push(d.value())
			value := d.value()
			s.Set(t, s.Pop(), value)
		} else {
			s.SetAt(t, i+1, d.value())
		}
	}
	return s.Pop()
}
