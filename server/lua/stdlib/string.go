package stdlib

import (
	"slices"

	"redkite.dev/redkite/server/lua"
)

func openString(s *lua.State) {
	t := s.NewLibrary("string", lua.Library{
		"byte": byteCodes, "char": fromCodes, "dump": dump, "format": format, "len": length,
		"lower": mapBytes(toLower), "upper": mapBytes(toUpper), "rep": repeat, "reverse": reverse,
		"sub": substring, "find": find, "match": match, "gmatch": gmatch, "gsub": gsub,
	})
	s.Set(t, lua.Name("gfind"), t.Get(lua.String("gmatch")))
	s.StringMetatable = s.NewTable(0, 1)
	s.Set(s.StringMetatable, lua.Name("__index"), t.Value())
}

// fromEnd turns a negative position into one that counts from the start, or 0.
func fromEnd(position int, text string) int {
	if position < 0 {
		return max(0, position+len(text)+1)
	}
	return position
}

// bounds turns a first and a last position into the limits of a slice of text.
func bounds(text string, first, last int) (start, end int) {
	end = min(fromEnd(last, text), len(text))
	return min(max(fromEnd(first, text), 1)-1, end), end
}

func length(s *lua.State) int { return s.Return(lua.Int(len(s.CheckString(1)))) }

func substring(s *lua.State) int {
	text := s.CheckString(1)
	start, end := bounds(text, s.CheckLong(2), s.OptLong(3, -1))
	return s.Return(s.Substring(text, start, end))
}

func byteCodes(s *lua.State) int {
	text := s.CheckString(1)
	first := fromEnd(s.OptLong(2, 1), text)
	start, end := bounds(text, first, s.OptLong(3, first))
	s.NeedRoom(end-start, "string slice too long")
	for i := start; i < end; i++ {
		s.Push(lua.Int(int(text[i])))
	}
	return end - start
}

func fromCodes(s *lua.State) int {
	result, bytes := s.NewBytes(s.Top())
	for i := range bytes {
		code := s.CheckInt(i + 1)
		if code < 0 || code > 255 {
			s.ArgError(i+1, "invalid value")
		}
		bytes[i] = byte(code)
	}
	return s.Return(result)
}

// dump gives only the signature of bytecode, since nothing here can load the rest.
func dump(s *lua.State) int {
	if s.Check(1, lua.KindFunction).Function().IsNative() {
		s.Errorf("unable to dump given function")
	}
	return s.Return(lua.String("\x1bLuaQ"))
}

func toLower(c byte) byte {
	if c-'A' < 26 {
		return c + 'a' - 'A'
	}
	return c
}

func toUpper(c byte) byte {
	if c-'a' < 26 {
		return c - ('a' - 'A')
	}
	return c
}

func mapBytes(f func(byte) byte) lua.Native {
	return func(s *lua.State) int {
		text := s.CheckString(1)
		result, bytes := s.NewBytes(len(text))
		for i := range bytes {
			bytes[i] = f(text[i])
		}
		return s.Return(result)
	}
}

func repeat(s *lua.State) int {
	text := s.CheckString(1)
	result, bytes := s.NewBytes(len(text) * max(0, s.CheckInt(2)))
	for filled := copy(bytes, text); filled < len(bytes); {
		filled += copy(bytes[filled:], bytes[:filled])
	}
	return s.Return(result)
}

func reverse(s *lua.State) int {
	text := s.CheckString(1)
	result, bytes := s.NewBytes(len(text))
	copy(bytes, text)
	slices.Reverse(bytes)
	return s.Return(result)
}
