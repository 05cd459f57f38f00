// Package structs is Lua's struct library, which packs values into binary records by a format.
// Sizes and the default byte order are those of a little-endian 64-bit machine, on every machine.
package structs

import (
	"fmt"
	"math"
	"strings"

	"redkite.dev/redkite/server/lua"
)

const (
	maxIntegerSize = 32
	maxAlignment   = 8
	integerCodes   = "bBhHlLTiI"
)

// Open adds the global table struct.
func Open(s *lua.State) {
	s.NewLibrary("struct", lua.Library{"pack": pack, "unpack": unpack, "size": size})
}

// layout walks a format.
type layout struct {
	s         *lua.State
	rest      string
	bigEndian bool
	alignment int
}

// field is one option of a format, and the padding before it.
type field struct {
	code          byte
	size, padding int
}

func newLayout(s *lua.State) layout {
	format, _, _ := strings.Cut(s.CheckString(1), "\x00")
	return layout{s: s, rest: format, alignment: 1}
}

func (l *layout) count(fallback int) int {
	if l.rest == "" || l.rest[0]-'0' > 9 {
		return fallback
	}
	n := 0
	for ; l.rest != "" && l.rest[0]-'0' <= 9; l.rest = l.rest[1:] {
		if n = n*10 + int(l.rest[0]-'0'); n > math.MaxInt32 {
			l.s.Errorf("integral size overflow")
		}
	}
	return n
}

// next reads the option that applies at offset.
func (l *layout) next(offset int) field {
	l.s.Work(1)
	f := field{code: l.rest[0]}
	l.rest = l.rest[1:]
	switch f.code {
	case 'b', 'B', 'x':
		f.size = 1
	case 'h', 'H':
		f.size = 2
	case 'f':
		f.size = 4
	case 'l', 'L', 'T', 'd':
		f.size = 8
	case 'c':
		f.size = l.count(1)
		return f
	case 'i', 'I':
		if f.size = l.count(4); f.size > maxIntegerSize {
			l.s.Errorf("integral size %d is larger than limit of %d", f.size, maxIntegerSize)
		}
	case '<', '>':
		l.bigEndian = f.code == '>'
	case '!':
		if l.alignment = l.count(maxAlignment); l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
			l.s.Errorf("alignment %d is not a power of 2", l.alignment)
		}
	}
	if f.size > 0 {
		unit := min(f.size, l.alignment)
		f.padding = (unit - offset&(unit-1)) & (unit - 1)
	}
	return f
}

// checkControl accepts the options that take no value.
func (l *layout) checkControl(code byte) {
	if strings.IndexByte(" <>!", code) < 0 {
		l.s.ArgError(1, fmt.Sprintf("invalid format option '%s'", []byte{code}))
	}
}

// shift returns how far byte i of a field of the given size lies from the low end of its number.
func (l *layout) shift(i, size int) int {
	if l.bigEndian {
		i = size - 1 - i
	}
	return 8 * i
}

func (l *layout) put(b *lua.Buffer, n uint64, size int) {
	for i := range size {
		b.AddByte(byte(n >> l.shift(i, size)))
	}
}

func (l *layout) get(data string) (n uint64) {
	for i := range len(data) {
		n |= uint64(data[i]) << l.shift(i, len(data))
	}
	return n
}

func pack(s *lua.State) int {
	l, b := newLayout(s), s.NewBuffer()
	s.Push(lua.Nil) // errors call a missing value nil
	for arg := 2; l.rest != ""; {
		f := l.next(len(b.B))
		l.put(&b, 0, f.padding)
		switch {
		case strings.IndexByte(integerCodes, f.code) >= 0:
			l.put(&b, lua.TruncateUnsigned(s.CheckNumber(arg)), f.size)
		case f.code == 'f':
			l.put(&b, uint64(math.Float32bits(float32(s.CheckNumber(arg)))), f.size)
		case f.code == 'd':
			l.put(&b, math.Float64bits(s.CheckNumber(arg)), f.size)
		case f.code == 's':
			b.Add(s.CheckString(arg))
			b.AddByte(0)
		case f.code == 'c':
			text := s.CheckString(arg)
			if len(text) < f.size {
				s.ArgError(arg+1, "string too short")
			}
			if f.size > 0 {
				text = text[:f.size]
			}
			b.Add(text)
		case f.code == 'x':
			b.AddByte(0)
			continue
		default:
			l.checkControl(f.code)
			continue
		}
		arg++
	}
	return s.Return(b.Finish())
}

func unpack(s *lua.State) int {
	l, data, start := newLayout(s), s.CheckString(2), s.OptLong(3, 1)
	if start == 0 {
		s.ArgError(3, "offset must be 1 or greater")
	}
	offset, args := start-1, s.Top()
	need := func(size int) {
		if size < 0 || offset < 0 || offset > len(data)-size {
			s.ArgError(2, "data string too short")
		}
	}
	for l.rest != "" {
		f := l.next(offset)
		offset += f.padding
		need(f.size)
		s.NeedRoom(2, "too many results")
		bytes := data[offset : offset+f.size]
		switch {
		case strings.IndexByte(integerCodes, f.code) >= 0:
			s.Push(integer(l.get(bytes), f))
		case f.code == 'f':
			s.Push(lua.Number(float64(math.Float32frombits(uint32(l.get(bytes))))))
		case f.code == 'd':
			s.Push(lua.Number(math.Float64frombits(l.get(bytes))))
		case f.code == 'c':
			if f.size == 0 {
				f.size = previousSize(s, args)
				need(f.size)
			}
			s.Push(s.Substring(data, offset, offset+f.size))
		case f.code == 's':
			length := strings.IndexByte(data[offset:], 0)
			if length < 0 {
				s.Errorf("unfinished string in data")
			}
			s.Push(s.Substring(data, offset, offset+length))
			f.size = length + 1
		case f.code != 'x':
			l.checkControl(f.code)
		}
		offset += f.size
	}
	s.Push(lua.Int(offset + 1))
	return s.Top() - args
}

// integer extends the sign for a code in lower case.
func integer(n uint64, f field) lua.Value {
	if f.code < 'a' {
		return lua.Number(float64(n))
	}
	unused := max(0, 64-8*f.size)
	return lua.Number(float64(int64(n<<unused) >> unused))
}

// previousSize takes back the last result, which "c0" uses as its length.
func previousSize(s *lua.State, args int) int {
	n, ok := s.Arg(s.Top()).ToNumber()
	if s.Top() == args || !ok {
		s.Errorf("format 'c0' needs a previous size")
	}
	s.Pop()
	return int(lua.Truncate(n))
}

func size(s *lua.State) int {
	l, total := newLayout(s), 0
	for l.rest != "" {
		f := l.next(total)
		switch {
		case f.code == 's':
			s.ArgError(1, "option 's' has no fixed size")
		case f.code == 'c' && f.size == 0:
			s.ArgError(1, "option 'c0' has no fixed size")
		case (f.code|0x20)-'a' >= 26 && f.code-'0' > 9:
			l.checkControl(f.code)
		}
		total += f.padding + f.size
	}
	return s.Return(lua.Int(total))
}
