package lua

import (
	"math"
	"math/bits"
	"strings"

	"redkite.dev/redkite/server/lua/syntax"
)

// itemsPerFlush is how many items of a constructor wait in registers before they are stored.
const itemsPerFlush = 50

// arithmeticOperators are in the order of their opcodes.
const arithmeticOperators = "+-*/%^"

func (g *generator) descend() {
	if g.depth++; g.depth > maxTreeDepth {
		panic(&syntax.Error{Line: g.line, Message: syntax.TooDeep})
	}
}

func (g *generator) move(dst, src int) {
	if dst != src {
		g.emit(opMove, dst, src, 0, 0)
	}
}

func (g *generator) literal(e syntax.Expr) (Value, bool) {
	switch e := e.(type) {
	case syntax.Nil:
		return Nil, true
	case syntax.Bool:
		return Bool(bool(e)), true
	case syntax.Number:
		return Number(float64(e)), true
	case syntax.String:
		return g.intern(string(e)), true
	}
	return Nil, false
}

func (g *generator) registerOf(e syntax.Expr) (int, bool) {
	if local, ok := e.(syntax.Local); ok && !inCell(local.Var) {
		return g.unit.registers[local.Var], true
	}
	return 0, false
}

// isCellOfThisFunction picks out operands that must be read late: Lua reads a function's own variable
// when the operation runs, after a call in another operand may have changed it.
func isCellOfThisFunction(e syntax.Expr) bool {
	local, ok := e.(syntax.Local)
	return ok && inCell(local.Var)
}

// push evaluates e into a new temporary.
func (g *generator) push(e syntax.Expr) int {
	register := g.reserve(1)
	g.into(e, register)
	return register
}

// operand returns a register that holds e, for reading only.
func (g *generator) operand(e syntax.Expr) int {
	if register, ok := g.registerOf(e); ok {
		return register
	}
	return g.push(e)
}

// operands evaluates the two sides of an operation.
func (g *generator) operands(left, right syntax.Expr) (b, c int) {
	if isCellOfThisFunction(left) {
		c = g.operand(right)
		return g.operand(left), c
	}
	b = g.operand(left)
	return b, g.operand(right)
}

// pushAll evaluates a list into temporaries and returns their count, or allValues if its end is open.
func (g *generator) pushAll(list []syntax.Expr) int {
	for i, e := range list {
		if i == len(list)-1 && syntax.IsMulti(e) {
			g.multi(e, allValues)
			return allValues
		}
		g.push(e)
	}
	return len(list)
}

// exactly evaluates a list into n temporaries, and returns the first.
func (g *generator) exactly(n int, list []syntax.Expr) int {
	first := g.free
	for i, e := range list {
		if i == len(list)-1 && syntax.IsMulti(e) {
			g.multi(e, max(0, n-i))
		} else {
			g.push(e)
		}
	}
	for g.free < first+n {
		g.load(Nil, g.reserve(1))
	}
	g.free = first + n
	return first
}

// multi evaluates a call or "..." into want temporaries.
func (g *generator) multi(e syntax.Expr, want int) {
	first := g.free
	if call, ok := e.(*syntax.Call); ok {
		g.call(call, opCall, want)
	} else {
		g.emit(opVararg, first, 0, want+1, 0)
	}
	g.free = first
	g.reserve(max(0, want))
}

// call returns the register where the results start.
func (g *generator) call(e *syntax.Call, op opcode, want int) int {
	callee, extra := g.free, 0
	if e.Method == "" {
		g.push(e.Callee)
	} else {
		object := g.operand(e.Callee)
		g.free, g.line, extra = callee, e.Line, 1
		g.reserve(2)
		g.describe(object, e.Callee)
		g.emit(opMethod, callee, object, 0, g.stringIndex(e.Method))
	}
	count := g.pushAll(e.Args)
	if count != allValues {
		count += extra
	}
	if g.line = e.Line; e.Method == "" {
		g.describe(callee, e.Callee)
	} else {
		g.nameOperand(callee, methodName, e.Method)
	}
	g.emit(op, callee, count+1, want+1, 0)
	return callee
}

// into evaluates e into dst, which is a variable or the newest temporary. A variable is written last,
// since e may read it; a temporary is given back meanwhile, so that chains need only one.
func (g *generator) into(e syntax.Expr, dst int) {
	g.descend()
	free := g.free
	if dst >= g.variables && dst == free-1 {
		g.free = dst
	}
	if v, ok := g.literal(e); ok {
		g.load(v, dst)
	} else {
		g.compute(e, dst)
	}
	g.free = free
	g.depth--
}

func (g *generator) compute(e syntax.Expr, dst int) {
	switch e := e.(type) {
	case syntax.Local:
		if register := g.unit.registers[e.Var]; inCell(e.Var) {
			g.emit(opGetCell, dst, register, 0, 0)
		} else {
			g.move(dst, register)
		}
	case *syntax.Upvalue:
		if inCell(e.Var) {
			g.emit(opGetUpCell, dst, e.Index, 0, 0)
		} else {
			g.emit(opUpvalue, dst, e.Index, 0, 0)
		}
	case *syntax.Global:
		g.line = e.Line
		g.emit(opGetGlobal, dst, 0, 0, g.stringIndex(e.Name))
	case *syntax.Index:
		g.index(e, dst)
	case *syntax.Single:
		g.compute(e.Inner, dst)
	case *syntax.Call:
		g.move(dst, g.call(e, opCall, 1))
	case syntax.Vararg:
		g.emit(opVararg, dst, 0, 2, 0)
	case *syntax.Function:
		g.closure(e, dst)
	case *syntax.Table:
		g.move(dst, g.table(e))
	case *syntax.Unary:
		g.unary(e, dst)
	case *syntax.Binary:
		g.binary(e, dst)
	}
}

func (g *generator) index(e *syntax.Index, dst int) {
	var object, key int
	op, k := opGetIndex, int32(0)
	if name, ok := e.Key.(syntax.String); ok {
		op, object, k = opGetField, g.operand(e.Object), g.stringIndex(string(name))
	} else if n, ok := e.Key.(syntax.Number); ok && n >= 1 && n <= math.MaxInt32 && n == syntax.Number(int32(n)) {
		op, object, k = opGetItem, g.operand(e.Object), int32(n)
	} else {
		object, key = g.operands(e.Object, e.Key)
	}
	g.line = e.Line
	g.describe(object, e.Object)
	g.emit(op, dst, object, key, k)
}

func (g *generator) unary(e *syntax.Unary, dst int) {
	operand, op := g.operand(e.Operand), opNot
	switch e.Op {
	case "-":
		op = opNegate
	case "#":
		op = opLength
	}
	g.line = e.Line
	g.describe(operand, e.Operand)
	g.emit(op, dst, operand, 0, 0)
}

func (g *generator) binary(e *syntax.Binary, dst int) {
	switch e.Op {
	case "and", "or":
		result := g.push(e.Left)
		decided := g.emit(opTest, result, 0, flag(e.Op == "or"), 0)
		g.into(e.Right, result)
		g.land(decided)
		g.move(dst, result)
	case "..":
		g.concat(e, dst)
	case "+", "-", "*", "/", "%", "^":
		g.arithmetic(e, dst)
	default:
		holds := g.compare(e, true)
		g.load(False, dst)
		done := g.emit(opJump, 0, 0, 0, 0)
		g.land(holds)
		g.load(True, dst)
		g.land(done)
	}
}

func (g *generator) arithmetic(e *syntax.Binary, dst int) {
	offset := opcode(strings.Index(arithmeticOperators, string(e.Op)))
	if n, ok := e.Right.(syntax.Number); ok {
		left := g.operand(e.Left)
		g.line = e.Line
		g.describe(left, e.Left)
		g.emit(opAddK+offset, dst, left, 0, g.constantIndex(Number(float64(n))))
		return
	}
	left, right := g.operands(e.Left, e.Right)
	g.line = e.Line
	g.describe(left, e.Left)
	g.describe(right, e.Right)
	g.emit(opAdd+offset, dst, left, right, 0)
}

func (g *generator) concat(e *syntax.Binary, dst int) {
	var parts []syntax.Expr
	for link := e; ; {
		parts = append(parts, link.Left)
		next, ok := link.Right.(*syntax.Binary)
		if !ok || next.Op != ".." {
			parts = append(parts, link.Right)
			break
		}
		link = next
	}
	first := g.free
	for _, part := range parts {
		g.push(part)
	}
	for i, part := range parts {
		g.describe(first+i, part)
	}
	g.line = e.Line
	g.emit(opConcat, dst, first, g.free-1, 0)
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// branch jumps if the truth of e equals when, and otherwise falls through. It appends its jumps.
func (g *generator) branch(e syntax.Expr, when bool, jumps []int) []int {
	g.descend()
	defer func(free int) { g.free = free; g.depth-- }(g.free)
	if v, ok := g.literal(e); ok {
		if v.Truthy() == when {
			jumps = append(jumps, g.emit(opJump, 0, 0, 0, 0))
		}
		return jumps
	}
	if not, ok := e.(*syntax.Unary); ok && not.Op == "not" {
		return g.branch(not.Operand, !when, jumps)
	}
	if e, ok := e.(*syntax.Binary); ok {
		switch e.Op {
		case "and", "or":
			if decisive := e.Op == "or"; decisive == when {
				return g.branch(e.Right, when, g.branch(e.Left, when, jumps))
			}
			skip := g.branch(e.Left, !when, nil)
			jumps = g.branch(e.Right, when, jumps)
			g.land(skip...)
			return jumps
		case "==", "~=", "<", "<=", ">", ">=":
			return append(jumps, g.compare(e, when))
		}
	}
	return append(jumps, g.emit(opTest, g.operand(e), 0, flag(when), 0))
}

var comparisonsWithConstant = map[syntax.Token]opcode{
	"==": opEqualK, "~=": opEqualK, "<": opLessK, "<=": opLessEqualK, ">": opGreaterK, ">=": opGreaterEqualK,
}

// compare emits one jump, taken if the outcome of e equals when.
func (g *generator) compare(e *syntax.Binary, when bool) int {
	op, outcome := comparisonsWithConstant[e.Op], flag(when != (e.Op == "~="))
	if v, ok := g.literal(e.Right); ok && (op == opEqualK || v.IsNumber()) && len(g.constants) < math.MaxUint8 {
		left := g.operand(e.Left)
		if k := g.constantIndex(v); k <= math.MaxUint8 {
			g.line = e.Line
			return g.emit(op, left, int(k), outcome, 0)
		}
		return g.compareRegisters(e, left, g.push(e.Right), outcome)
	}
	left, right := g.operands(e.Left, e.Right)
	return g.compareRegisters(e, left, right, outcome)
}

func (g *generator) compareRegisters(e *syntax.Binary, left, right, outcome int) int {
	op := opEqual
	switch e.Op {
	case "<", ">":
		op = opLess
	case "<=", ">=":
		op = opLessEqual
	}
	if e.Op[0] == '>' {
		left, right = right, left
	}
	g.line = e.Line
	return g.emit(op, left, right, outcome, 0)
}

func (g *generator) table(e *syntax.Table) int {
	t := g.reserve(1)
	create := g.emit(opNewTable, t, 0, 0, 0)
	var items, fields, stored int
	flush := func(count int) {
		g.emit(opSetList, t, count+1, 0, int32(stored))
		stored, g.free = items, t+1
	}
	for i, f := range e.Fields {
		switch {
		case f.Key != nil:
			free := g.free
			entry := target{Expr: &syntax.Index{Object: e, Key: f.Key}, object: t}
			if _, isField := f.Key.(syntax.String); !isField {
				entry.key = g.operand(f.Key)
			}
			g.store(entry, g.operand(f.Value), f.Line)
			g.free = free
			fields++
		case i == len(e.Fields)-1 && syntax.IsMulti(f.Value):
			g.multi(f.Value, allValues)
			flush(allValues)
		default:
			g.push(f.Value)
			if items++; items-stored == itemsPerFlush {
				flush(itemsPerFlush)
			}
		}
	}
	if items > stored {
		flush(items - stored)
	}
	g.code[create] = newInstruction(opNewTable, uint8(t), uint8(bits.Len(uint(nodesFor(fields)))), 0, int32(coarse(items)))
	return t
}

// coarse rounds up to four significant bits. A constructor's array has that size in Lua 5.1, which
// shows in the border of a list with holes.
func coarse(n int) int {
	shift := max(0, bits.Len(uint(n))-4)
	return (n + 1<<shift - 1) >> shift << shift
}

// describe records what errors of the next instruction call the register that holds e.
func (g *generator) describe(register int, e syntax.Expr) {
	// Lua names "a or b" after b, whichever of the two gave the value.
	for choice, ok := e.(*syntax.Binary); ok && (choice.Op == "or" || choice.Op == "and"); choice, ok = e.(*syntax.Binary) {
		e = choice.Right
	}
	switch e := e.(type) {
	case syntax.Local:
		g.nameOperand(register, localName, e.Var.Name)
	case *syntax.Upvalue:
		g.nameOperand(register, upvalueName, e.Var.Name)
	case *syntax.Global:
		g.nameOperand(register, globalName, e.Name)
	case *syntax.Index:
		name, ok := e.Key.(syntax.String)
		if !ok {
			name = "?"
		}
		g.nameOperand(register, fieldName, string(name))
	}
}

func (g *generator) nameOperand(register int, sort nameSort, name string) {
	g.Proto.operands = append(g.Proto.operands, operandName{g.here(), uint8(register), sort, g.intern(name).text()})
}
