package syntax

import (
	"fmt"
	"slices"
)

// Lua 5.1's limits.
const (
	maxNesting  = 199
	maxLocals   = 200
	maxUpvalues = 60
)

// TooDeep is the message for source that nests beyond what can be compiled.
const TooDeep = "chunk has too many syntax levels"

type parser struct {
	lexer
	current  lexeme
	lastLine int // where the token before current ended
	nesting  int
	scope    *scope
}

// scope is the function being parsed.
type scope struct {
	outer    *scope
	function *Function
	visible  []*Var
	loops    int
}

// Parse reads a chunk. Its error is an *Error.
func Parse(source string) (chunk *Function, err error) {
	defer Catch(&err)
	chunk = &Function{IsVararg: true}
	p := &parser{lexer: lexer{source: source, line: 1}, scope: &scope{function: chunk}}
	p.advance()
	chunk.Body = p.statements()
	p.expect(tokenEOF)
	return chunk, nil
}

// Catch, when deferred, turns a panic with an *Error into a result.
func Catch(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}

func (p *parser) advance() {
	p.lastLine = p.line
	p.current = p.scan()
}

func (p *parser) fail(message string) { p.failNear(message, p.current.text) }

func (p *parser) accept(token Token) bool {
	if p.current.token != token {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(token Token) {
	if !p.accept(token) {
		p.fail(fmt.Sprintf("'%s' expected", token))
	}
}

func (p *parser) expectClosing(closer, opener Token, line int) {
	if p.current.token != closer && line != p.line {
		p.fail(fmt.Sprintf("'%s' expected (to close '%s' at line %d)", closer, opener, line))
	}
	p.expect(closer)
}

func (p *parser) name() string {
	text := p.current.text
	p.expect(tokenName)
	return text
}

func (p *parser) nest() {
	if p.nesting++; p.nesting > maxNesting {
		panic(&Error{p.line, TooDeep})
	}
}

func (p *parser) failLimit(s *scope, limit int, what string) {
	who := "main function"
	if s.outer != nil {
		who = fmt.Sprintf("function at line %d", s.function.Line)
	}
	panic(&Error{p.line, fmt.Sprintf("%s has more than %d %s", who, limit, what)})
}

// newVar adds a variable to those that a statement is about to declare.
func (p *parser) newVar(pending []*Var, name string) []*Var {
	if len(p.scope.visible)+len(pending) >= maxLocals {
		p.failLimit(p.scope, maxLocals, "local variables")
	}
	return append(pending, &Var{Name: name})
}

func (p *parser) declare(vars ...*Var) { p.scope.visible = append(p.scope.visible, vars...) }

// resolve finds what name means in s, and threads an outer variable through each function between.
func (p *parser) resolve(s *scope, name string) Expr {
	if s == nil {
		return &Global{name, p.lastLine}
	}
	for _, v := range slices.Backward(s.visible) {
		if v.Name == name {
			v.used = true
			return Local{v}
		}
	}
	outer := p.resolve(s.outer, name)
	v := variableOf(outer)
	if v == nil {
		return outer
	}
	v.Captured = true
	index := slices.Index(s.function.Upvalues, v)
	if index < 0 {
		if index = len(s.function.Upvalues); index == maxUpvalues {
			p.failLimit(s, maxUpvalues, "upvalues")
		}
		s.function.Upvalues = append(s.function.Upvalues, v)
	}
	return &Upvalue{v, index}
}

func variableOf(e Expr) *Var {
	switch e := e.(type) {
	case Local:
		return e.Var
	case *Upvalue:
		return e.Var
	}
	return nil
}

func (p *parser) atBlockEnd() bool {
	switch p.current.token {
	case "else", "elseif", "end", "until", tokenEOF:
		return true
	}
	return false
}

// statements parses up to the end of a block, and leaves its variables in scope.
func (p *parser) statements() (body []Stmt) {
	p.nest()
	for last := false; !last && !p.atBlockEnd(); p.accept(";") {
		last = p.current.token == "return" || p.current.token == "break"
		body = append(body, p.statement())
	}
	p.nesting--
	return body
}

func (p *parser) block(vars ...*Var) []Stmt {
	outside := len(p.scope.visible)
	p.declare(vars...)
	body := p.statements()
	p.scope.visible = p.scope.visible[:outside]
	return body
}

func (p *parser) loopBody(opener Token, line int, vars ...*Var) []Stmt {
	p.scope.loops++
	body := p.block(vars...)
	p.scope.loops--
	p.expectClosing("end", opener, line)
	return body
}

func (p *parser) statement() Stmt {
	line := p.line
	switch {
	case p.accept("if"):
		return p.ifStatement(line)
	case p.accept("while"):
		cond := p.expression()
		p.expect("do")
		return &While{cond, p.loopBody("while", line)}
	case p.accept("do"):
		body := p.block()
		p.expectClosing("end", "do", line)
		return &Do{body}
	case p.accept("for"):
		return p.forStatement(line)
	case p.accept("repeat"):
		return p.repeatStatement(line)
	case p.accept("function"):
		return p.functionStatement(line)
	case p.accept("local"):
		return p.localStatement()
	case p.accept("return"):
		if p.atBlockEnd() || p.current.token == ";" {
			return &Return{}
		}
		return &Return{p.expressions()}
	case p.accept("break"):
		if p.scope.loops == 0 {
			p.fail("no loop to break")
		}
		return Break{}
	}
	return p.callOrAssignment()
}

func (p *parser) ifStatement(line int) Stmt {
	s := &If{}
	for more := true; more; more = p.accept("elseif") {
		cond := p.expression()
		p.expect("then")
		s.Arms = append(s.Arms, Arm{cond, p.block()})
	}
	if p.accept("else") {
		s.Else = p.block()
	}
	p.expectClosing("end", "if", line)
	return s
}

func (p *parser) repeatStatement(line int) Stmt {
	outside := len(p.scope.visible)
	p.scope.loops++
	body := p.statements()
	p.scope.loops--
	p.expectClosing("until", "repeat", line)
	until := p.expression()
	p.scope.visible = p.scope.visible[:outside]
	return &Repeat{body, until}
}

func (p *parser) forStatement(line int) Stmt {
	// A loop's own state counts towards the limit on variables.
	const hidden = 3
	var vars []*Var
	for _, name := range [hidden + 1]string{hidden: p.name()} {
		vars = p.newVar(vars, name)
	}
	if p.accept("=") {
		s := &NumericFor{Var: vars[hidden], Start: p.expression(), Step: Number(1)}
		p.expect(",")
		if s.Limit = p.expression(); p.accept(",") {
			s.Step = p.expression()
		}
		p.expect("do")
		s.Line = p.lastLine
		s.Body = p.loopBody("for", line, vars...)
		return s
	}
	if p.current.token != "," && p.current.token != "in" {
		p.fail("'=' or 'in' expected")
	}
	for p.accept(",") {
		vars = p.newVar(vars, p.name())
	}
	p.expect("in")
	s := &GenericFor{Vars: vars[hidden:], Line: p.line}
	s.Values = p.expressions()
	p.expect("do")
	s.Body = p.loopBody("for", line, vars...)
	return s
}

func (p *parser) functionStatement(line int) Stmt {
	target := p.resolve(p.scope, p.name())
	for p.accept(".") {
		target = p.field(target)
	}
	isMethod := p.accept(":")
	if isMethod {
		target = p.field(target)
	}
	p.markAssigned(target)
	return &Assign{[]Expr{target}, []Expr{p.function(isMethod, line)}, line}
}

func (p *parser) localStatement() Stmt {
	if p.accept("function") {
		v := p.newVar(nil, p.name())[0]
		p.declare(v)
		return &DeclareFunction{v, p.function(false, p.line)}
	}
	s := &Declare{}
	for more := true; more; more = p.accept(",") {
		s.Vars = p.newVar(s.Vars, p.name())
	}
	if p.accept("=") {
		s.Values = p.expressions()
	}
	p.declare(s.Vars...)
	return s
}

func (p *parser) callOrAssignment() Stmt {
	target, bare := p.suffixed()
	if call, ok := target.(*Call); ok {
		return call
	}
	s := &Assign{}
	for {
		if !bare || !p.markAssigned(target) {
			p.fail("syntax error")
		}
		if s.Targets = append(s.Targets, target); !p.accept(",") {
			break
		}
		if target, bare = p.suffixed(); len(s.Targets) > maxNesting-p.nesting {
			p.failLimit(p.scope, maxNesting-p.nesting, "variables in assignment")
		}
	}
	p.expect("=")
	s.Values = p.expressions()
	s.Line = p.lastLine
	return s
}

// markAssigned notes a write to target, and reports whether target can be written at all.
func (p *parser) markAssigned(target Expr) bool {
	if v := variableOf(target); v != nil {
		v.Assigned = true
	}
	_, isCall := target.(*Call)
	return !isCall
}

func (p *parser) function(isMethod bool, line int) *Function {
	f := &Function{Line: line}
	p.scope = &scope{outer: p.scope, function: f}
	p.expect("(")
	if isMethod {
		f.Params = p.newVar(f.Params, "self")
	}
	for more := p.current.token != ")"; more; more = !f.IsVararg && p.accept(",") {
		switch {
		case p.current.token == tokenName:
			f.Params = p.newVar(f.Params, p.name())
		case p.accept("..."):
			f.IsVararg, f.PacksArg = true, true
		default:
			p.fail("<name> or '...' expected")
		}
	}
	p.declare(f.Params...)
	arg := &Var{Name: "arg"}
	if f.IsVararg {
		p.declare(arg)
	}
	p.expect(")")
	if f.Body = p.statements(); arg.used {
		f.Arg = arg
	}
	p.expectClosing("end", "function", line)
	p.scope = p.scope.outer
	return f
}
