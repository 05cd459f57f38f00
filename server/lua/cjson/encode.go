package cjson

import (
	"math"
	"strings"

	"redkite.dev/redkite/server/lua"
)

// The bytes that have a short escape, and the letter of each.
const (
	escaped       = "\"\\/\b\f\n\r\t"
	escapeLetters = `"\/bfnrt`
)

type encoder struct {
	*codec
	lua.Buffer
	s *lua.State
}

func (c *codec) encode(s *lua.State) int {
	exactlyOne(s)
	e := encoder{c, s.NewBuffer(), s}
	e.value(s.Arg(1), 1)
	return s.Return(e.Finish())
}

func (e *encoder) refuse(kind lua.Kind, why string) {
	e.s.Errorf("Cannot serialise %s: %s", kind, why)
}

func (e *encoder) value(v lua.Value, depth int) {
	switch kind := v.Kind(); kind {
	case lua.KindString:
		e.text(v.Text())
	case lua.KindNumber:
		e.number(v.Float())
	case lua.KindBoolean:
		e.Add(v.String())
	case lua.KindNil, lua.KindUserdata:
		e.Add("null")
	case lua.KindTable:
		if depth > e.encodeDepth || !e.s.MakeRoom(depth+2) {
			e.s.Errorf("Cannot serialise, excessive nesting (%d)", depth)
		}
		if length, isArray := e.arrayLength(v); isArray {
			e.array(v.Table(), length, depth+1)
		} else {
			e.object(v.Table(), depth+1)
		}
	default:
		e.refuse(kind, "type not supported")
	}
}

func (e *encoder) number(n float64) {
	e.Grow(lua.MaxNumberLength)
	switch finite := math.Abs(n) <= math.MaxFloat64; {
	case !finite && e.encodeInvalid == off:
		e.refuse(lua.KindNumber, "must not be NaN or Inf")
	case !finite && e.encodeInvalid == asNull:
		e.Add("null")
	case math.IsNaN(n):
		e.Add("nan")
	case e.precision == 14:
		e.B = lua.AppendNumber(e.B, n)
	default:
		e.B = lua.AppendFloat(e.B, n, 'g', e.precision)
	}
}

func (e *encoder) text(text string) {
	const hex = "0123456789abcdef"
	e.AddByte('"')
	copied := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' && c != '/' && c != 0x7f {
			continue
		}
		e.Add(text[copied:i])
		copied = i + 1
		e.Grow(len(`\u0000`))
		if short := strings.IndexByte(escaped, c); short >= 0 {
			e.B = append(e.B, '\\', escapeLetters[short])
		} else {
			e.B = append(e.B, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	e.Add(text[copied:])
	e.AddByte('"')
}

// arrayLength decides whether a table is an array: it is if it has keys, all positive integers, and
// is not too sparse.
func (e *encoder) arrayLength(v lua.Value) (length int, isArray bool) {
	if e.s.Metamethod(v, arrayMark).Truthy() {
		return v.Table().Len(), true
	}
	count := 0
	for key := range v.Table().All {
		n := key.Float()
		if !key.IsNumber() || n < 1 || n > math.MaxInt32 || n != math.Floor(n) {
			return 0, false
		}
		count, length = count+1, max(length, int(n))
	}
	if e.sparseRatio > 0 && length > count*e.sparseRatio && length > e.sparseSafe {
		if e.convertSparse == off {
			e.refuse(lua.KindTable, "excessively sparse array")
		}
		return 0, false
	}
	return length, length > 0
}

func (e *encoder) array(t *lua.Table, length, depth int) {
	e.AddByte('[')
	for i := range length {
		if e.s.Work(1); i > 0 {
			e.AddByte(',')
		}
		e.value(t.At(i+1), depth)
	}
	e.AddByte(']')
}

func (e *encoder) object(t *lua.Table, depth int) {
	e.AddByte('{')
	start := len(e.B)
	for key, value := range t.All {
		if e.s.Work(1); len(e.B) > start {
			e.AddByte(',')
		}
		switch {
		case key.IsString():
			e.text(key.Text())
		case key.IsNumber():
			e.AddByte('"')
			e.number(key.Float())
			e.AddByte('"')
		default:
			e.refuse(key.Kind(), "table key must be a number or string")
		}
		e.AddByte(':')
		e.value(value, depth)
	}
	e.AddByte('}')
}
