package lua_test

import (
	"fmt"
	"strings"
	"testing"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/luatest"
)

// expectError runs source, under pcall too if the error cannot be caught, and then reuses the State.
func expectError(t *testing.T, s *lua.State, source, want string, fatal bool) {
	t.Helper()
	if fatal {
		source = "pcall(function() coroutine.resume(coroutine.create(function() " + source + " end)) end)"
	}
	if got := luatest.Run(s, source); !strings.HasPrefix(got, "error: ") || !strings.HasSuffix(got, want) {
		t.Errorf("%.100s\n got %.100q, want an error that ends with %q", source, got, want)
	}
	if got := luatest.Run(s, "return tostring(coroutine.running()) .. #{1, 2}"); got != "nil2" {
		t.Errorf("after %.100s the State gives %q", source, got)
	}
}

func TestRunawayMemoryEndsTheRun(t *testing.T) {
	s := luatest.NewState(1 << 30)
	s.MemoryLimit = 2 << 20
	for _, source := range []string{
		"local s = 'x' while true do s = s .. s end",
		"string.rep('abcdefgh', 2^31 - 1)",
		"local t = {} for i = 1, 1e9 do t[i] = i end",
		"local t while true do t = {next = t} end",
		"local f while true do local g = f f = function() return g end end",
		"local t = {} while true do t[#t+1] = coroutine.create(function() end) end",
		"local t = {} for i = 1, 100 do t[i] = coroutine.wrap(function() coroutine.yield((unpack({}, 1, 7000))) end) t[i]() end",
		"local t = {} while true do t[#t+1] = loadstring('return 1') end",
		"local function f(...) return 1 + f(1, ...) end f(unpack({}, 1, 7000))",
		"local t = {} for i = 1, 100 do t = {t, t} end cjson.encode(t)",
		"local t = {} for i = 1, 15 do t = {t, t, t, t, t} end cmsgpack.pack(t)",
		"cjson.decode('[' .. string.rep('{},', 2e5) .. '1]')",
		"cmsgpack.unpack('\\221\\255\\255\\255\\255' .. string.rep('\\144', 5e5))",
		"local s = string.rep('x', 1e5) s:gsub('.', s)",
		"local s = string.rep('x', 1e5) local function f() ('ab'):gsub('.', function(c) return c == 'a' and s or f() end) end f()",
		"load(function() return 'x = 1 ' end)",
	} {
		expectError(t, s, source, "not enough memory", true)
	}
}

func TestGarbageDoesNotCountAgainstTheLimit(t *testing.T) {
	s := luatest.NewState(1 << 30)
	s.MemoryLimit = 2 << 20
	const source = `local big, shared = string.rep('x', 5e5), {}
		for i = 1, 1000 do shared[i] = big end
		for i = 1, 100 do local copy = big .. i pcall(table.concat, {big, {}}) end
		return #shared`
	if got := luatest.Run(s, source); got != "1000" {
		t.Errorf("got %s", got)
	}
}

func TestEndlessWorkIsInterrupted(t *testing.T) {
	s := luatest.NewState(3)
	for _, source := range []string{
		"while true do end",
		"repeat until false",
		"for i = 1, 2, -0 do end for i = 1, math.huge do end",
		"for _ in function() return 1 end do end",
		"local function f() return f() end f()",
		"local function f(n) if n > 0 then f(n - 1) f(n - 1) end end f(100)",
		"while true do pcall(error) end",
		"table.insert({}, -2^31, 1)",
		"string.rep('a', 40):find(string.rep('a*', 40) .. 'b')",
		"string.rep('(', 1e6):find('%b()')",
	} {
		expectError(t, s, source, "interrupted", true)
	}
}

func TestStepsOnLargeValuesArePolledSooner(t *testing.T) {
	s, polls := luatest.NewState(0), 0
	s.Interrupt = func() { polls++ }
	const steps, size = 10_000, 16 << 20
	luatest.Run(s, "local big = string.rep('x', ...) for i = 1, select(2, ...) do end", fmt.Sprint(size), fmt.Sprint(steps))
	if mostBytesBetweenPolls := steps / polls * size; mostBytesBetweenPolls > 2<<30 {
		t.Errorf("only %d polls", polls)
	}
}

func TestNestingIsBounded(t *testing.T) {
	s := luatest.NewState(1 << 30)
	for source, want := range map[string]string{
		"return 1" + strings.Repeat("+a", 30000):                                            "chunk has too many syntax levels",
		"return a" + strings.Repeat(".b()", 30000):                                          "chunk has too many syntax levels",
		"if a" + strings.Repeat(" or a", 30000) + " then end":                               "chunk has too many syntax levels",
		"return " + strings.Repeat("{", 300):                                                "chunk has too many syntax levels",
		"string.rep('a', 2e4):find(string.rep('a?', 2e4))":                                  "pattern too complex",
		"local t = setmetatable({}, {__index = function(t, k) return t[k] end}) return t.x": "C stack overflow",
	} {
		expectError(t, s, source, want, false)
	}
}

// A function library keeps tables, upvalues and coroutines from call to call, while other calls reuse memory.
func TestWhatARunKeepsSurvivesLaterRuns(t *testing.T) {
	for name, library := range map[string]string{
		"table":     "local t = {} return function(v) t[1] = v or t[1] return t[1][1] end",
		"field":     "local t = {x = 1} return function(v) if v then t.x = v end return t.x[1] end",
		"key":       "local t = {} return function(v) if v then rawset(t, v[1], true) end return (next(t)) end",
		"metatable": "local t = {} return function(v) if v then setmetatable(t, v) end return getmetatable(t)[1] end",
		"upvalue":   "local kept return function(v) kept = v or kept return kept[1] end",
		"coroutine": "return coroutine.wrap(function(v) while true do coroutine.yield(v[1]) end end)",
	} {
		s := luatest.NewState(1 << 30)
		proto, err := lua.Compile(library, name)
		if err != nil {
			t.Fatal(err)
		}
		s.BeginKept()
		function := s.Call1(s.Load(proto))
		s.End()
		churn := func() {
			for range 5000 {
				s.Begin()
				s.SetAt(s.NewTable(1, 1), 1, s.NewString([]byte("lost")))
				s.End()
			}
		}
		churn()
		s.Begin()
		kept := s.NewTable(1, 0)
		s.SetAt(kept, 1, s.NewString([]byte("kept")))
		s.Call1(function, kept.Value())
		s.End()
		churn()
		s.Begin()
		if got := s.Call1(function).Text(); got != "kept" {
			t.Errorf("%s: got %q", name, got)
		}
		s.End()
	}
}

func TestAShortRunAllocatesNothing(t *testing.T) {
	s := luatest.NewState(1 << 30)
	proto, err := lua.Compile(`local job = cmsgpack.unpack(cmsgpack.pack({id = 7, 'a', 'b'}))
		local count = 0
		local function key(name) count = count + 1 return string.format('%s:%d', name, job.id) .. count end
		for _, v in ipairs(job) do job[key(v):match('%d+')] = tostring(1.5) end
		return cjson.decode(cjson.encode(job)).id`, "")
	if err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(20, func() {
		s.Begin()
		if got := s.Call1(s.Load(proto)); got != lua.Int(7) {
			t.Errorf("got %v", got)
		}
		s.End()
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
