package lua

import (
	"errors"
	"slices"
	"strings"

	"redkite.dev/redkite/server/lua/syntax"
)

const (
	maxRegisters = 250
	// maxTreeDepth bounds chains such as a+b+c+..., which the parser reads without nesting.
	maxTreeDepth = 20000
	// allValues asks for every value that an expression gives.
	allValues = -1
)

// Compile compiles a chunk. Messages call it by name: "@user_script" gives "user_script:1: ...".
func Compile(source, name string) (*Proto, error) {
	proto, err := compileChunk(source, strings.Clone(name))
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, errors.New(position(name, fault.Line, compileNameWidth) + fault.Message)
	}
	return proto, err
}

func compileChunk(source, name string) (proto *Proto, err error) {
	chunk, err := syntax.Parse(source)
	if err != nil {
		return nil, err
	}
	defer syntax.Catch(&err)
	u := &unit{name: name, registers: map[*syntax.Var]int{}, strings: map[string]Value{}, line: 1}
	proto = u.function(chunk)
	proto.size += len(name)
	return proto, nil
}

// unit is what the functions of one chunk share while they are compiled.
type unit struct {
	name      string
	registers map[*syntax.Var]int
	strings   map[string]Value // one copy of each, so that equal constants are identical
	depth     int
	line      int
}

// generator writes the code of one function. Variables take the low registers, in order of
// declaration; above them temporaries are a stack.
//
// A closure copies the variables that it captures. One that is also assigned lives in a cell, and
// closures copy the reference to that. So nothing points into the stack, and nothing needs closing.
type generator struct {
	*unit
	*Proto
	tree      *syntax.Function
	constant  map[Value]int32
	variables int // registers that hold variables
	free      int // the first unused register
	breaks    []int
}

func inCell(v *syntax.Var) bool { return v.Captured && v.Assigned }

func (u *unit) function(tree *syntax.Function) *Proto {
	p := &Proto{source: u.name, params: uint8(len(tree.Params)), isVararg: tree.IsVararg}
	g := &generator{unit: u, Proto: p, tree: tree, constant: map[Value]int32{}}
	g.bind(g.reserve(len(tree.Params)), tree.Params...)
	if tree.Arg != nil {
		register := g.reserve(1)
		if tree.PacksArg {
			g.emit(opPackArg, register, 0, 0, 0)
		} else {
			g.load(Nil, register)
		}
		g.bind(register, tree.Arg)
	}
	g.statements(tree.Body)
	g.emit(opReturn, 0, 1, 0, 0)
	const protoSize, instructionSize, operandSize = 176, 12, 24
	p.size += protoSize + len(p.code)*instructionSize + len(p.constants)*valueSize + len(p.operands)*operandSize
	return p
}

func (g *generator) emit(op opcode, a, b, c int, k int32) int {
	g.code = append(g.code, newInstruction(op, uint8(a), uint8(b), uint8(c), k))
	g.lines = append(g.lines, int32(g.line))
	return len(g.code) - 1
}

func (g *generator) here() int32 { return int32(len(g.code)) }

// land makes jumps go to the next instruction.
func (g *generator) land(jumps ...int) {
	for _, pc := range jumps {
		g.code[pc] |= newInstruction(0, 0, 0, 0, g.here())
	}
}

func (g *generator) reserve(n int) int {
	first := g.free
	if g.free += n; g.free >= maxRegisters {
		panic(&syntax.Error{Line: g.line, Message: "function or expression too complex"})
	}
	g.Proto.registers = max(g.Proto.registers, uint8(g.free))
	return first
}

// bind turns the temporaries from first on into variables.
func (g *generator) bind(first int, vars ...*syntax.Var) {
	for i, v := range vars {
		if g.unit.registers[v] = first + i; inCell(v) {
			g.emit(opNewCell, first+i, 0, 0, 0)
		}
	}
	g.variables = g.free
}

func (g *generator) intern(text string) Value {
	v, ok := g.strings[text]
	if !ok {
		v = constant(text)
		g.strings[v.text()] = v
		g.size += len(text)
	}
	return v
}

func (g *generator) constantIndex(v Value) int32 {
	key := v
	// As in Lua 5.1, whichever of 0 and -0 comes first in a function stands for both.
	if v.IsNumber() && v.Float() == 0 {
		key = Number(0)
	}
	k, ok := g.constant[key]
	if !ok {
		k = int32(len(g.constants))
		g.constant[key], g.constants = k, append(g.constants, v)
	}
	return k
}

func (g *generator) stringIndex(text string) int32 { return g.constantIndex(g.intern(text)) }

func (g *generator) load(v Value, dst int) { g.emit(opConstant, dst, 0, 0, g.constantIndex(v)) }

func (g *generator) statements(body []syntax.Stmt) {
	for _, s := range body {
		g.statement(s)
		g.free = g.variables
	}
}

// scoped runs generate and then forgets the variables that it declared.
func (g *generator) scoped(generate func()) {
	outside := g.variables
	generate()
	g.variables, g.free = outside, outside
}

func (g *generator) block(body []syntax.Stmt) { g.scoped(func() { g.statements(body) }) }

// loop is scoped, with a place for break to go.
func (g *generator) loop(generate func()) {
	outer := g.breaks
	g.breaks = nil
	g.scoped(generate)
	g.land(g.breaks...)
	g.breaks = outer
}

func (g *generator) statement(s syntax.Stmt) {
	switch s := s.(type) {
	case *syntax.Call:
		g.call(s, opCall, 0)
	case *syntax.Declare:
		g.bind(g.exactly(len(s.Vars), s.Values), s.Vars...)
	case *syntax.DeclareFunction:
		g.declareFunction(s)
	case *syntax.Assign:
		g.assign(s)
	case *syntax.Do:
		g.block(s.Body)
	case *syntax.If:
		g.ifStatement(s)
	case *syntax.While:
		g.loop(func() {
			start := g.here()
			g.breaks = g.branch(s.Cond, false, nil)
			g.statements(s.Body)
			g.emit(opLoop, 0, 0, 0, start)
		})
	case *syntax.Repeat:
		g.loop(func() {
			start := g.here()
			g.statements(s.Body)
			g.breaks = g.branch(s.Until, true, g.breaks)
			g.emit(opLoop, 0, 0, 0, start)
		})
	case *syntax.NumericFor:
		g.loop(func() { g.numericFor(s) })
	case *syntax.GenericFor:
		g.loop(func() { g.genericFor(s) })
	case *syntax.Return:
		g.returnStatement(s.Values)
	case syntax.Break:
		g.breaks = append(g.breaks, g.emit(opJump, 0, 0, 0, 0))
	}
}

func (g *generator) declareFunction(s *syntax.DeclareFunction) {
	register := g.reserve(1)
	if !inCell(s.Var) {
		// opClosure stores the closure before it copies captures, so the function finds itself.
		g.bind(register, s.Var)
		g.closure(s.Function, register)
		return
	}
	g.load(Nil, register)
	g.bind(register, s.Var)
	g.emit(opSetCell, g.push(s.Function), register, 0, 0)
}

func (g *generator) closure(tree *syntax.Function, dst int) {
	child := g.function(tree)
	for _, v := range tree.Upvalues {
		if i := slices.Index(g.tree.Upvalues, v); i >= 0 {
			child.captures = append(child.captures, capture{false, uint8(i)})
		} else {
			child.captures = append(child.captures, capture{true, uint8(g.unit.registers[v])})
		}
	}
	g.emit(opClosure, dst, 0, 0, int32(len(g.children)))
	g.children = append(g.children, child)
	g.size += child.size
}

func (g *generator) ifStatement(s *syntax.If) {
	var done []int
	for i, arm := range s.Arms {
		skip := g.branch(arm.Cond, false, nil)
		if g.block(arm.Body); i < len(s.Arms)-1 || len(s.Else) > 0 {
			done = append(done, g.emit(opJump, 0, 0, 0, 0))
		}
		g.land(skip...)
	}
	g.block(s.Else)
	g.land(done...)
}

func (g *generator) numericFor(s *syntax.NumericFor) {
	state := g.push(s.Start)
	g.push(s.Limit)
	g.push(s.Step)
	g.line = s.Line
	prepare := g.emit(opForPrepare, state, 0, 0, 0)
	g.bind(g.reserve(1), s.Var)
	g.statements(s.Body)
	g.land(prepare)
	g.emit(opForLoop, state, 0, 0, int32(prepare+1))
}

func (g *generator) genericFor(s *syntax.GenericFor) {
	state := g.exactly(3, s.Values)
	g.load(Int(-1), g.reserve(1))
	enter := g.emit(opJump, 0, 0, 0, 0)
	first := g.reserve(max(2, len(s.Vars)))
	g.bind(first, s.Vars...)
	g.statements(s.Body)
	g.land(enter)
	g.line = s.Line
	g.nameOperand(state, localName, "(for generator)")
	g.emit(opIterate, state, 0, len(s.Vars), int32(enter+1))
}

func (g *generator) returnStatement(values []syntax.Expr) {
	if len(values) == 1 {
		if call, ok := values[0].(*syntax.Call); ok {
			g.emit(opReturn, g.call(call, opTailCall, allValues), 0, 0, 0)
			return
		}
		if !syntax.IsMulti(values[0]) {
			g.emit(opReturn, g.operand(values[0]), 2, 0, 0)
			return
		}
	}
	first := g.free
	g.emit(opReturn, first, g.pushAll(values)+1, 0, 0)
}

// target is the left side of an assignment, with the registers of a table and a key.
type target struct {
	syntax.Expr
	object, key int
}

func (g *generator) assign(s *syntax.Assign) {
	if len(s.Targets) == 1 && len(s.Values) == 1 {
		g.assignOne(s.Targets[0], s.Values[0], s.Line)
		return
	}
	// A variable that the statement also assigns is copied first.
	before := func(e syntax.Expr) int {
		if local, ok := e.(syntax.Local); ok && slices.Contains(s.Targets, syntax.Expr(local)) {
			return g.push(e)
		}
		return g.operand(e)
	}
	targets := make([]target, len(s.Targets))
	for i, e := range s.Targets {
		targets[i] = g.prepare(e, before)
	}
	first := g.exactly(len(targets), s.Values)
	for i, t := range slices.Backward(targets) {
		g.store(t, first+i, s.Line)
	}
}

func (g *generator) assignOne(left, right syntax.Expr, line int) {
	if register, ok := g.registerOf(left); ok {
		g.into(right, register)
		return
	}
	var late []func()
	t := g.prepare(left, func(e syntax.Expr) int {
		if !isCellOfThisFunction(e) {
			return g.operand(e)
		}
		register := g.reserve(1)
		late = append(late, func() { g.into(e, register) })
		return register
	})
	value := g.operand(right)
	for _, read := range late {
		read()
	}
	g.store(t, value, line)
}

func (g *generator) prepare(e syntax.Expr, evaluate func(syntax.Expr) int) target {
	t := target{Expr: e}
	if index, ok := e.(*syntax.Index); ok {
		t.object = evaluate(index.Object)
		if _, isField := index.Key.(syntax.String); !isField {
			t.key = evaluate(index.Key)
		}
	}
	return t
}

func (g *generator) store(t target, value, line int) {
	g.line = line
	switch e := t.Expr.(type) {
	case syntax.Local:
		if register := g.unit.registers[e.Var]; inCell(e.Var) {
			g.emit(opSetCell, value, register, 0, 0)
		} else {
			g.move(register, value)
		}
	case *syntax.Upvalue:
		g.emit(opSetUpCell, value, e.Index, 0, 0)
	case *syntax.Global:
		g.emit(opSetGlobal, value, 0, 0, g.stringIndex(e.Name))
	case *syntax.Index:
		g.describe(t.object, e.Object)
		if name, ok := e.Key.(syntax.String); ok {
			g.emit(opSetField, value, t.object, 0, g.stringIndex(string(name)))
		} else {
			g.emit(opSetIndex, value, t.object, t.key, 0)
		}
	}
}
