// Package cjson is Lua's cjson library: JSON with the settings and the error texts of lua-cjson 2.1.
package cjson

import (
	"fmt"
	"math"

	"redkite.dev/redkite/server/lua"
)

// arrayMark, set in a metatable, makes a table encode as an array even when it is empty.
var arrayMark = lua.Name("__is_cjson_array")

// choice is a setting that is off, on or, for invalid numbers, "null".
type choice uint8

const (
	off choice = iota
	on
	asNull
)

// codec is one instance of the library. Its settings last as long as it does.
type codec struct {
	convertSparse           choice
	sparseRatio, sparseSafe int
	encodeDepth             int
	decodeDepth             int
	precision               int
	keepBuffer              choice // has no effect: the State reuses its buffers
	encodeInvalid           choice
	decodeInvalid           choice
	markArrays              choice
}

// Open adds the global table cjson.
func Open(s *lua.State) { s.Set(s.Globals, lua.Name("cjson"), newInstance(s)) }

func newInstance(s *lua.State) lua.Value {
	const closuresSize = 512
	s.Charge(closuresSize)
	c := &codec{
		sparseRatio: 2, sparseSafe: 10, encodeDepth: 1000, decodeDepth: 1000, precision: 14,
		keepBuffer: on, decodeInvalid: on,
	}
	t := s.NewTable(0, 16)
	s.Register(t, lua.Library{
		"encode":                     c.encode,
		"decode":                     c.decode,
		"new":                        func(s *lua.State) int { return s.Return(newInstance(s)) },
		"encode_sparse_array":        c.setSparse,
		"encode_max_depth":           integerSetting(&c.encodeDepth, math.MaxInt32),
		"decode_max_depth":           integerSetting(&c.decodeDepth, math.MaxInt32),
		"encode_number_precision":    integerSetting(&c.precision, 14),
		"encode_keep_buffer":         choiceSetting(&c.keepBuffer, on),
		"encode_invalid_numbers":     choiceSetting(&c.encodeInvalid, asNull),
		"decode_invalid_numbers":     choiceSetting(&c.decodeInvalid, on),
		"decode_array_with_array_mt": choiceSetting(&c.markArrays, on),
	})
	s.Set(t, lua.Name("null"), lua.Null)
	s.Set(t, lua.Name("_NAME"), lua.String("cjson"))
	s.Set(t, lua.Name("_VERSION"), lua.String("2.1.0"))
	return t.Value()
}

func atMost(s *lua.State, args int) {
	if s.Top() > args {
		s.ArgError(args+1, "found too many arguments")
	}
	s.SetTop(args)
}

func exactlyOne(s *lua.State) {
	if s.Top() != 1 {
		s.ArgError(1, "expected 1 argument")
	}
}

func (c *codec) setSparse(s *lua.State) int {
	atMost(s, 3)
	updateChoice(s, &c.convertSparse, on)
	updateInteger(s, 2, &c.sparseRatio, 0, math.MaxInt32)
	updateInteger(s, 3, &c.sparseSafe, 0, math.MaxInt32)
	return 3
}

func integerSetting(setting *int, most int) lua.Native {
	return func(s *lua.State) int {
		atMost(s, 1)
		return updateInteger(s, 1, setting, 1, most)
	}
}

func choiceSetting(setting *choice, last choice) lua.Native {
	return func(s *lua.State) int {
		atMost(s, 1)
		return updateChoice(s, setting, last)
	}
}

// updateInteger sets a setting from an argument that is not nil, and pushes its value.
func updateInteger(s *lua.State, arg int, setting *int, least, most int) int {
	n := s.OptInt(arg, *setting)
	if n < least || n > most {
		s.ArgError(1, fmt.Sprintf("expected integer between %d and %d", least, most))
	}
	*setting = n
	return s.Return(lua.Int(n))
}

func updateChoice(s *lua.State, setting *choice, last choice) int {
	switch v := s.Arg(1); {
	case v.IsNil():
	case v == lua.False, v.Text() == "off":
		*setting = off
	case v == lua.True, v.Text() == "on":
		*setting = on
	case v.Text() == "null" && last == asNull:
		*setting = asNull
	default:
		s.ArgError(1, "invalid option '"+s.CheckString(1)+"'")
	}
	if *setting == asNull {
		return s.Return(lua.String("null"))
	}
	return s.Return(lua.Bool(*setting == on))
}
