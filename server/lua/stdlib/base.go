// Package stdlib is the part of Lua 5.1's standard library that a sandbox may have: the base
// functions, coroutine, string, table, math and os.clock. Nothing here reaches a file, the
// environment or bytecode.
package stdlib

import (
	"math"
	"strings"
	"time"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/syntax"
)

// Open adds the libraries to the globals of s.
func Open(s *lua.State) {
	openBase(s)
	openCoroutine(s)
	openString(s)
	openTable(s)
	openMath(s)
	start := time.Now()
	s.NewLibrary("os", lua.Library{"clock": func(s *lua.State) int {
		return s.Return(lua.Number(time.Since(start).Seconds()))
	}})
}

var (
	eventToString  = lua.Name("__tostring")
	eventMetatable = lua.Name("__metatable")
)

func openBase(s *lua.State) {
	g := s.Globals
	s.Register(g, lua.Library{
		"assert": assert, "error": raise, "pcall": PCall, "xpcall": xpcall,
		"getmetatable": getMetatable, "setmetatable": setMetatable,
		"rawequal": rawEqual, "rawget": rawGet, "rawset": rawSet,
		"select": selectArgs, "unpack": unpack, "type": typeName,
		"tonumber": toNumber, "tostring": toString, "load": load, "loadstring": loadString,
		"collectgarbage": newCollector(), "gcinfo": gcInfo,
	})
	s.Set(g, lua.Name("_G"), g.Value())
	s.Set(g, lua.Name("_VERSION"), lua.String("Lua 5.1"))
	s.Set(g, lua.Name("next"), s.NewNext())
	s.Set(g, lua.Name("pairs"), s.NewNative(startLoop, s.NewNext(), lua.Nil))
	s.Set(g, lua.Name("ipairs"), s.NewNative(startLoop, s.NewIpairsStep(), lua.Int(0)))
}

// startLoop is pairs and ipairs. Its upvalues are the iterator and the first control value.
func startLoop(s *lua.State) int {
	t, loop := s.Check(1, lua.KindTable), s.Upvalues()
	s.Push(loop[0])
	s.Push(t)
	s.Push(loop[1])
	return 3
}

func assert(s *lua.State) int {
	if !s.CheckAny(1).Truthy() {
		s.Errorf("%s", cString(s.OptString(2, "assertion failed!")))
	}
	return s.Top()
}

// cString cuts text where C would take it to end.
func cString(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}

func raise(s *lua.State) int {
	v := s.Arg(1)
	if level := s.OptInt(2, 1); level > 0 && v.IsText() {
		v = prefixed(s, s.Where(level), v)
	}
	s.Raise(v)
	return 0
}

func prefixed(s *lua.State, prefix string, text lua.Value) lua.Value {
	b := s.NewBuffer()
	b.Add(prefix)
	b.AddText(text)
	return b.Finish()
}

// PCall is Lua's pcall, for a host that wraps it.
func PCall(s *lua.State) int {
	s.CheckAny(1)
	if err := s.PCall(s.Top()-1, lua.AllResults); err != nil {
		return s.Return2(lua.False, err.Value)
	}
	return succeeded(s, s.Top())
}

// succeeded returns true and the top n values.
func succeeded(s *lua.State, n int) int {
	s.Push(lua.Nil)
	results := s.Args()[s.Top()-n-1:]
	copy(results[1:], results)
	results[0] = lua.True
	return n + 1
}

func xpcall(s *lua.State) int {
	handler := s.CheckAny(2)
	s.SetTop(2)
	s.Push(s.Arg(1))
	err := s.PCall(0, lua.AllResults)
	if err == nil {
		return succeeded(s, s.Top()-2)
	}
	// The handler also handles its own errors, as often as nesting would let it.
	for i := 0; i < lua.MaxNesting && handler.Function() != nil; i++ {
		s.Push(handler)
		s.Push(err.Value)
		if err = s.PCall(1, 1); err == nil {
			return s.Return2(lua.False, s.Pop())
		}
	}
	return s.Return2(lua.False, lua.String("error in error handling"))
}

func getMetatable(s *lua.State) int {
	meta := s.MetatableOf(s.CheckAny(1))
	if meta == nil {
		return s.Return(lua.Nil)
	}
	if cover := meta.Get(eventMetatable); !cover.IsNil() {
		return s.Return(cover)
	}
	return s.Return(meta.Value())
}

func setMetatable(s *lua.State) int {
	t, meta := s.CheckTable(1), s.Arg(2)
	if s.Top() < 2 || !meta.IsNil() && meta.Table() == nil {
		s.ArgError(2, "nil or table expected")
	}
	if !s.Metamethod(t.Value(), eventMetatable).IsNil() {
		s.Errorf("cannot change a protected metatable")
	}
	s.SetMetatable(t, meta.Table())
	return s.Return(t.Value())
}

func rawEqual(s *lua.State) int {
	return s.Return(lua.Bool(lua.RawEqual(s.CheckAny(1), s.CheckAny(2))))
}

func rawGet(s *lua.State) int { return s.Return(s.CheckTable(1).Get(s.CheckAny(2))) }

func rawSet(s *lua.State) int {
	s.Set(s.CheckTable(1), s.CheckAny(2), s.CheckAny(3))
	return s.Return(s.Arg(1))
}

func selectArgs(s *lua.State) int {
	count := s.Top()
	if strings.HasPrefix(s.Arg(1).Text(), "#") {
		return s.Return(lua.Int(count - 1))
	}
	first := s.CheckInt(1)
	if first < 0 {
		first += count
	}
	if first < 1 {
		s.ArgError(1, "index out of range")
	}
	return max(0, count-first)
}

func unpack(s *lua.State) int {
	t, first := s.CheckTable(1), s.OptInt(2, 1)
	count := max(0, s.OptInt(3, t.Len())-first+1)
	if !s.MakeRoom(count) {
		s.Errorf("too many results to unpack")
	}
	for i := range count {
		s.Push(t.At(first + i))
	}
	s.Work(count)
	return count
}

func typeName(s *lua.State) int { return s.Return(lua.String(s.CheckAny(1).Kind().String())) }

func toNumber(s *lua.State) int {
	var n float64
	var ok bool
	if base := s.OptInt(2, 10); base == 10 {
		n, ok = s.CheckAny(1).ToNumber()
	} else {
		text := s.CheckString(1)
		if base < 2 || base > 36 {
			s.ArgError(2, "base out of range")
		}
		n, ok = parseUnsigned(text, uint64(base))
	}
	if !ok {
		return s.Return(lua.Nil)
	}
	return s.Return(lua.Number(n))
}

// parseUnsigned reads text as C's strtoul does: it saturates, and a minus sign wraps around.
func parseUnsigned(text string, base uint64) (float64, bool) {
	text, negative := strings.CutPrefix(strings.Trim(cString(text), syntax.Spaces), "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	if base == 16 && len(text) > 2 && strings.EqualFold(text[:2], "0x") {
		text = text[2:]
	}
	var n uint64
	for _, c := range []byte(text) {
		digit := uint64(strings.IndexByte("0123456789abcdefghijklmnopqrstuvwxyz", toLower(c)))
		if digit >= base {
			return 0, false
		}
		if n > (math.MaxUint64-digit)/base {
			n, negative = math.MaxUint64, false
		} else {
			n = n*base + digit
		}
	}
	if negative {
		n = -n
	}
	return float64(n), text != ""
}

func toString(s *lua.State) int {
	v := s.CheckAny(1)
	switch handler := s.Metamethod(v, eventToString); {
	case !handler.IsNil():
		return s.Return(s.Call1(handler, v))
	case v.IsNumber():
		return s.Return(s.NumberText(v.Float()))
	}
	return s.Return(lua.String(v.String()))
}

func loadString(s *lua.State) int {
	source := s.CheckString(1)
	return compile(s, source, s.OptString(2, source))
}

func load(s *lua.State) int {
	name, reader := s.OptString(2, "=(load)"), s.Check(1, lua.KindFunction)
	var source lua.Value
	err := s.Protect(func() {
		b := s.NewBuffer()
		for piece := s.Call1(reader); !piece.IsNil() && !lua.RawEqual(piece, lua.String("")); piece = s.Call1(reader) {
			if !piece.IsText() {
				s.Errorf("reader function must return a string")
			}
			b.AddText(piece)
		}
		source = b.Finish()
	})
	if err != nil {
		return s.Return2(lua.Nil, err.Value)
	}
	return compile(s, source.Text(), name)
}

func compile(s *lua.State, source, name string) int {
	// The tree and the code take up to about this many bytes for a byte of source.
	const growth = 48
	s.Charge(growth*len(source) + len(name))
	proto, err := lua.Compile(source, name)
	if err != nil {
		return s.Return2(lua.Nil, lua.String(err.Error()))
	}
	return s.Return(s.Load(proto))
}

func gcInfo(s *lua.State) int { return s.Return(lua.Int(s.LiveBytes() / 1024)) }

// newCollector returns collectgarbage. Go collects the garbage, so only "count" does any work.
func newCollector() lua.Native {
	settings := map[string]int{"setpause": 200, "setstepmul": 200}
	return func(s *lua.State) int {
		switch option, arg := s.OptString(1, "collect"), s.OptInt(2, 0); option {
		case "count":
			return s.Return(lua.Number(float64(s.LiveBytes()) / 1024))
		case "step":
			return s.Return(lua.True)
		case "setpause", "setstepmul":
			previous := settings[option]
			settings[strings.Clone(option)] = arg
			return s.Return(lua.Int(previous))
		case "collect", "stop", "restart":
		default:
			s.ArgError(1, "invalid option '"+option+"'")
		}
		return s.Return(lua.Int(0))
	}
}
