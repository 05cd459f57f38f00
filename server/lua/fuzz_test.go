package lua_test

import (
	"encoding/json"
	"strings"
	"testing"

	"redkite.dev/redkite/server/lua/luatest"
)

// FuzzCompile runs whatever compiles. A fault in the compiler or the interpreter is a Go panic.
func FuzzCompile(f *testing.F) {
	f.Add(luatest.Program(1))
	f.Add("local a, b = ... for i = 1, 3 do a = {a, [i] = function() return b end} end return a[1], #a .. 'x'")
	f.Add("repeat local x = -1e3 % 0x7 until x or [==[s]==] --[[c]] return ('a'):rep(2)")
	s := luatest.NewState(2)
	f.Fuzz(func(t *testing.T, source string) {
		luatest.Run(s, source)
		if got := luatest.Run(s, "return 6 * 7"); got != "42" {
			t.Errorf("the next run gives %q", got)
		}
	})
}

// fuzzPair runs a check on two strings. It returns true, or fails inside a library's own pcall.
func fuzzPair(f *testing.F, check string, seeds ...[2]string) {
	for _, seed := range seeds {
		f.Add(seed[0], seed[1])
	}
	s := luatest.NewState(20)
	f.Fuzz(func(t *testing.T, a, b string) {
		if got := luatest.Run(s, "local a, b = ... "+check, a, b); got != "true" && got != "error: interrupted" {
			t.Errorf("%q, %q: %s", a, b, got)
		}
	})
}

func FuzzPattern(f *testing.F) {
	fuzzPair(f, `local ok, first, last = pcall(string.find, a, b)
		local replaced, same = pcall(string.gsub, a, b, '%0')
		return (not ok or not first or first >= 1 and first <= last + 1 and last <= #a) and (not replaced or same == a)`,
		[2]string{"key = (a(b)) 12", "^(%w+)%s*=%s-(%b())()%f[%d]"}, [2]string{"aab]", "(a?)%1[^]%a-z]*.$"})
}

func FuzzFormat(f *testing.F) {
	fuzzPair(f, `pcall(string.format, a, b, b, b)
		return loadstring('return ' .. string.format('%q', b))() == b`,
		[2]string{"%-+8.3f %#x %5s", "12.5"}, [2]string{"%#.0g%c%q", "1e300"})
}

func FuzzMessagePack(f *testing.F) {
	fuzzPair(f, `pcall(cmsgpack.unpack_limit, a, #b, #b)
		local ok, v = pcall(cmsgpack.unpack, a)
		if not ok then return true end
		local packed = cmsgpack.pack(v)
		return #cmsgpack.pack((cmsgpack.unpack(packed))) <= #packed and cmsgpack.unpack(cmsgpack.pack(b)) == b`,
		[2]string{"\x83\xa1a\x93\x01\xd1\xff\x00\xc3\x02\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a\xd9\x01b\xdc\x00\x00", "x"})
}

func FuzzStruct(f *testing.F) {
	fuzzPair(f, `pcall(struct.pack, a, b, #b, b, #b)
		local sized, size = pcall(struct.size, a)
		local results = {pcall(struct.unpack, a, b)}
		return not (sized and results[1]) or results[#results] == size + 1`,
		[2]string{">!4bi3xHc2d", strings.Repeat("\x01", 40)}, [2]string{"Bc0s<f", "\x01ab\x00cdef"})
}

// FuzzJSON holds the decoder to Go's: it takes all valid JSON, and what it encodes again is valid.
func FuzzJSON(f *testing.F) {
	f.Add(`{"a":[1,-2.5e3,null,true],"b\n\u00e9\ud83d\ude00":{}}`)
	f.Add(`[0x1,nan,"\u12`)
	s := luatest.NewState(1 << 30)
	f.Fuzz(func(t *testing.T, text string) {
		got := luatest.Run(s, "return cjson.encode(cjson.decode(...))", text)
		if !strings.HasPrefix(got, "error: ") {
			if !json.Valid([]byte(got)) {
				t.Errorf("%q became %q", text, got)
			}
			return
		}
		for _, stricter := range []string{"invalid unicode", "NaN or Inf", "too many nested"} {
			if strings.Contains(got, stricter) {
				return
			}
		}
		if json.Valid([]byte(text)) {
			t.Errorf("%q: %s", text, got)
		}
	})
}
