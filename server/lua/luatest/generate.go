package luatest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Prelude defines show(...), which spells out values with their order and border but no addresses.
// It stops the collector, whose timing shows in where Lua puts a key that was once removed.
const Prelude = `collectgarbage('stop') ` +
	`local function one(v, depth) local kind = type(v) ` +
	`if kind == 'string' then return '"' .. v .. '"' end ` +
	`if kind == 'function' or kind == 'thread' then return kind end ` +
	`if kind ~= 'table' then return tostring(v) end ` +
	`if depth > 2 then return '{..}' end ` +
	`local parts = {'#' .. #v} for k, x in next, v do parts[#parts+1] = one(k, depth+1) .. '=' .. one(x, depth+1) end ` +
	`return '{' .. table.concat(parts, ' ') .. '}' end ` +
	`local function show(...) local parts = {} ` +
	`for i = 1, select('#', ...) do parts[i] = one((select(i, ...)), 0) end return table.concat(parts, ', ') end `

const programHead = Prelude + `
local lines = {}
local function out(...) if #lines < 300 then lines[#lines+1] = show(...) end return ... end
local function cut(s) return type(s) == 'string' and s:sub(1, 40) or s end
local function try(f) local ok, e = pcall(f) if not ok then out(e) end end
local meta = {__index = function(t, k) return k end, __newindex = function(t, k, v) rawset(t, k, out(v)) end,
  __call = function(self, ...) return select('#', ...), ... end, __unm = function() return -1 end,
  __eq = function(a, b) return #a == #b end, __lt = function(a, b) return #a < #b end}
for i, event in ipairs{'add', 'sub', 'mul', 'div', 'mod', 'pow', 'concat'} do
  meta['__' .. event] = function(a, b) out(event, type(a), type(b)) return i end
end
local class = {x = 7, m = function(self, ...) return self.a, ... end} class.__index = class
local n1, n2, s1, s2, t1, t2, v1, v2, f1 = 3, 0.5, 'one two', '12', {1, 2, 3}, {a = 1}, nil, true, out
`

// grammar has the forms of each sort of phrase. In a form, $ and a letter is another phrase, and @
// and a letter is a variable of that sort. The first form of each sort leads to no further nesting.
var grammar = map[byte][]string{
	'n': {"$d", "@n", "@n", "($n $o $n)", "$n $o $n", "@n $o $d", "- @n", "#$t", "#($s)", "$i ^ $i", "($b and $n or $n)",
		"math.floor($n)", "math.max($n, $n)", "math.min($n, $n)", "math.abs($n)", "math.fmod($n, 7)", "(math.modf($n))",
		"bit.band($n, $n)", "bit.bxor($n, $n, $n)", "bit.rol($n, $i)", "bit.arshift($n, $i)", "select('#', $l)",
		"(tonumber($s) or 1)", "(@s:byte($i) or 2)", "(@s:find($p) or 3)", "(@t[$k] or 4)", "('0x1F' + $n)", "table.maxn($t)"},
	'd': {"1", "2", "3", "7", "10", "255", "0.5", "1e15", "-4", "2^31", "0.1", "1234567.891", "0xff", "1e-7", "65536"},
	'i': {"1", "2", "3", "4", "0", "(-1)", "(-3)", "6", "9"},
	'o': {"+", "-", "*", "/", "%"},
	'c': {"<", "<=", ">", ">=", "==", "~="},
	's': {"$w", "@s", "@s", "$s .. $s", "($n) .. @s .. ($n)", "tostring($n)", "type($v)", "@s:sub($i, $i)", "@s:upper()",
		"string.rep($s, $i)", "@s:reverse()", "(@s:gsub($p, $r))", "(($s):match($p) or 'none')", "string.format($g, $n)",
		"string.format('%q|%-6s|%.3s', $s, $s, $s)", "table.concat({$n, $s, $n}, $w)", "cjson.encode($t)", "cmsgpack.pack($l)",
		"struct.pack('>hI3c0d', $n, $n, $s, $i)", "bit.tohex($n, $i)", "($b and $s or $s)"},
	'w': {"'a'", "''", "'key:1'", "'Hello, World'", "'10'", "' 2.5 '", `'a\0b\200\n'`, "'x=1, yy=22'", "[[(a(b)c)]]",
		"'a key that is longer than thirty-two bytes'"},
	'p': {"'%w+'", "'(%a)(%a*)'", "'^%s*(.-)%s*$'", "'()o()'", "'[^%d=]'", "'%b()'", "'%f[%w]%w'", "'l-o?'", "'(.)%1'", "''", "'.'", "'[a-k]+$'"},
	'r': {"'<%0>'", "'%1%1'", "''", "{a = 1, o = false}", "string.upper", "function(a, b) return b end"},
	'g': {"'%d'", "'%5.2f'", "'%g'", "'%+08.3e'", "'%#x'", "'%-7i|'", "'%s'", "'%.14g'", "'% 05d'", "'%#o'", "'%#.4G'"},
	'b': {"@v", "$n $c $n", "@n $c $d", "$s $c $s", "$t $c $t", "($v) == ($v)", "not ($v)", "($b and $b)", "($b or $b)", "$b and $b or $b", "true", "false"},
	'k': {"$i", "$i", "'a'", "'b'", "'name'", "$w", "$n", "true", "#@t + 1"},
	't': {"@t", "@t", "@t", "({$l})", "({$v, $v, nil, $v})", "({a = $v, name = $v, [$k] = $v; $l})", "setmetatable({$l}, meta)",
		"setmetatable({a = $v}, class)", "({$d, $d, $d, $d, $d, $d, $d, $d, $d, nil, $d, $d, $d, $d, $d, $d, nil})",
		`cjson.decode('{"id":[1,null,{"b":2.5}],"opts":{},"delay":"\\u00e9","z":0}')`, "({cmsgpack.unpack(cmsgpack.pack($l))})"},
	'v': {"@v", "$n", "$s", "$b", "$t", "nil", "@t[$k]", "@t.a", "@t.x", "($m)", "($v and $v)", "($v or $v)"},
	'm': {"out($d)", "@f($l)", "...", "select($i, $l)", "unpack($t, 1, $i)", "@s:find($p, $i)", "@t:m($l)", "@t($l)", "next($t)",
		"pcall(@f, $l)", "table.remove(@t)", "table.remove(@t, $i)", "struct.unpack('<bHc1', $s)", "@s:byte($i, $i)",
		"(function(...) @n = $n return $l end)($l)"},
	'l': {"@v", "$v, $v", "$m", "$v, $m", "$m, $v", "$v, $v, $v"},
	'S': {"out(@n, @s, @v)", "out($l)", "out($n)", "out($s)", "out($t)", "@n = $n", "@s = cut($s)", "@t = $t", "@v = cut($v)",
		"@n, @n = @n, @n", "@v, @v, @v = $m", "@n, @t[@n], @t = $n, $v, $t", "@t[$k] = $n", "@t[$k] = nil", "@t.a, @t.b = $d, $w",
		"table.insert(@t, $d)", "table.insert(@t, $i, $w)", "for i = $i, 12 do @t[i * $i] = i end",
		"if $b then $B end", "if $b then $B elseif $b then $B else $B end", "do $B end",
		"for n1 = $i, $i, 3 do $B end", "for n2 = 2, 1, -0.5 do $B if $b then break end end",
		"for v1, v2 in pairs{a = 1, $n, z = $s} do $B end", "for n1, v1 in ipairs{$v, $v} do $B end",
		"for s1 in @s:sub(1, 4):gmatch($p) do $B end",
		"do local i = 0 while i < 2 and ($b) do i = i + 1 $B end end",
		"do local i = 0 repeat local stop = i > 0 i = i + 1 $B until stop or $b end",
		"do local fs = {} for i = 1, 3 do local n1 = i fs[i] = function(...) n1 = n1 + $n return n1, i end end out(fs[1](), fs[1](), fs[3]()) end",
		"do local c = coroutine.wrap(function(...) $B out(coroutine.yield($l)) return $l end) out(c($l)) out(c($l)) end",
		"do local c = coroutine.create(function(...) $B coroutine.yield($l) end) out(coroutine.resume(c, $l)) out(coroutine.status(c)) end",
		"do local list = {} for i = 1, 3 + $i * 2 do list[i] = {i * $i % 5, i} end table.sort(list, function(a, b) return a[1] < b[1] end) out(list) end",
		"out(xpcall(function(...) $B error($s, $i) end, cut))", "out(pcall(function(...) $B return $l end, $l))"},
}

// declarations bring a new variable of a sort into scope; %s is its name.
var declarations = []struct {
	sort byte
	form string
}{
	{'n', "local %s = $n"}, {'s', "local %s = cut($s)"}, {'t', "local %s = $t"}, {'v', "local %s, v2 = $l"},
	{'f', "local function %s(v1, n2, ...) n2 = tonumber(n2) or 1 $B return $l end"},
	{'f', "local %s = function(...) $B return @f($l) end"},
}

type generator struct {
	random    *rand.Rand
	variables map[byte][]string
	names     int
}

// Program returns a program that always ends, and returns as one string all that it observed,
// errors included.
func Program(seed uint64) string {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0)), variables: map[byte][]string{
		'n': {"n1", "n2"}, 's': {"s1", "s2"}, 't': {"t1", "t2"}, 'v': {"v1", "v2"}, 'f': {"f1"},
	}}
	var program strings.Builder
	program.WriteString(programHead)
	for range 12 {
		fmt.Fprintf(&program, "try(function(...) %s end)\n", g.block(4))
	}
	return program.String() + "out(n1, n2, s1, s2, t1, t2, v1, v2) return table.concat(lines, '\\n')"
}

func (g *generator) pick(from []string) string { return from[g.random.IntN(len(from))] }

func (g *generator) block(depth int) string {
	var text strings.Builder
	for range 1 + g.random.IntN(3) {
		if depth <= 0 || g.random.IntN(3) > 0 {
			text.WriteString(g.phrase('S', depth) + ";\n")
			continue
		}
		d := declarations[g.random.IntN(len(declarations))]
		g.names++
		name := fmt.Sprintf("%c_%d", d.sort, g.names)
		text.WriteString(g.expand(strings.Replace(d.form, "%s", name, 1), depth-1) + ";\n")
		outside := g.variables[d.sort]
		g.variables[d.sort] = append(outside[:len(outside):len(outside)], name, name)
		defer func() { g.variables[d.sort] = outside }()
	}
	return text.String()
}

func (g *generator) phrase(sort byte, depth int) string {
	if sort == 'B' {
		return g.block(depth)
	}
	// Now and then an operand has the wrong type, for the sake of errors and metamethods.
	if (sort == 'n' || sort == 's') && g.random.IntN(40) == 0 {
		return g.expand(g.pick([]string{"@v", "@s", "@t.b", "setmetatable({}, meta).a"}), 0)
	}
	form := g.pick(grammar[sort])
	if depth <= 0 && strings.Contains(form, "$") {
		form = grammar[sort][0]
	}
	return g.expand(form, depth-1)
}

func (g *generator) expand(form string, depth int) string {
	var text strings.Builder
	for i := 0; i < len(form); i++ {
		switch c := form[i]; {
		case c == '@':
			i++
			text.WriteString(g.pick(g.variables[form[i]]))
		case c == '$' && form[i+1] != '\'':
			i++
			text.WriteString(" " + g.phrase(form[i], depth))
		default:
			text.WriteByte(c)
		}
	}
	return text.String()
}
