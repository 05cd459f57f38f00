package syntax

import "math"

const unaryPower = 8

// bindingPower says how tightly an operator holds the operand on each side; 0 is no operator.
func bindingPower(op Token) (left, right int) {
	switch op {
	case "or":
		return 1, 1
	case "and":
		return 2, 2
	case "<", ">", "<=", ">=", "==", "~=":
		return 3, 3
	case "..":
		return 5, 4
	case "+", "-":
		return 6, 6
	case "*", "/", "%":
		return 7, 7
	case "^":
		return 10, 9
	}
	return 0, 0
}

func (p *parser) expressions() []Expr {
	list := []Expr{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() Expr { return p.tighterThan(0) }

func (p *parser) tighterThan(power int) Expr {
	p.nest()
	e := p.unary()
	for {
		op := p.current.token
		left, right := bindingPower(op)
		if left <= power {
			break
		}
		p.advance()
		operand := p.tighterThan(right)
		e = fold(&Binary{op, e, operand, p.lastLine})
	}
	p.nesting--
	return e
}

// fold works out arithmetic on two numerals. It leaves what is not finite to run time, where the
// processor picks the sign of a NaN.
func fold(e *Binary) Expr {
	a, leftOK := e.Left.(Number)
	b, rightOK := e.Right.(Number)
	if !leftOK || !rightOK {
		return e
	}
	switch e.Op {
	case "+":
		a += b
	case "-":
		a -= b
	case "*":
		a *= b
	case "/":
		a /= b
	case "^":
		a = Number(math.Pow(float64(a), float64(b)))
	default:
		return e
	}
	if math.IsNaN(float64(a)) || math.IsInf(float64(a), 0) {
		return e
	}
	return a
}

func (p *parser) unary() Expr {
	op := p.current.token
	if op != "not" && op != "-" && op != "#" {
		return p.simple()
	}
	p.advance()
	operand := p.tighterThan(unaryPower)
	if n, ok := operand.(Number); ok && op == "-" {
		return -n
	}
	return &Unary{op, operand, p.lastLine}
}

func (p *parser) simple() Expr {
	var e Expr
	switch token := p.current.token; token {
	case tokenNumber:
		e = Number(p.current.number)
	case tokenString:
		e = String(p.current.value)
	case "nil":
		e = Nil{}
	case "true", "false":
		e = Bool(token == "true")
	case "...":
		if !p.scope.function.IsVararg {
			p.fail("cannot use '...' outside a vararg function")
		}
		p.scope.function.PacksArg = false
		e = Vararg{}
	case "{":
		return p.table()
	case "function":
		p.advance()
		return p.function(false, p.line)
	default:
		e, _ = p.suffixed()
		return e
	}
	p.advance()
	return e
}

// suffixed parses a name or a parenthesis with the indexes and calls after it.
// The result is bare unless it ends with that parenthesis.
func (p *parser) suffixed() (e Expr, bare bool) {
	switch line := p.line; {
	case p.current.token == tokenName:
		e, bare = p.resolve(p.scope, p.name()), true
	case p.accept("("):
		if e = p.expression(); IsMulti(e) {
			e = &Single{e}
		}
		p.expectClosing(")", "(", line)
	default:
		p.fail("unexpected symbol")
	}
	for ; ; bare = true {
		switch p.current.token {
		case ".":
			p.advance()
			e = p.field(e)
		case "[":
			key := p.bracketed()
			e = &Index{e, key, p.lastLine}
		case ":":
			p.advance()
			e = p.call(e, p.name())
		case "(", "{", tokenString:
			e = p.call(e, "")
		default:
			return e, bare
		}
	}
}

func (p *parser) field(object Expr) Expr {
	key := String(p.name())
	return &Index{object, key, p.lastLine}
}

func (p *parser) bracketed() Expr {
	p.expect("[")
	e := p.expression()
	p.expect("]")
	return e
}

func (p *parser) call(callee Expr, method string) Expr {
	c := &Call{Callee: callee, Method: method, Line: p.line}
	switch p.current.token {
	case "(":
		if p.line != p.lastLine {
			p.fail("ambiguous syntax (function call x new statement)")
		}
		if p.advance(); p.current.token != ")" {
			c.Args = p.expressions()
		}
		p.expectClosing(")", "(", c.Line)
	case "{", tokenString:
		c.Args = []Expr{p.simple()}
	default:
		p.fail("function arguments expected")
	}
	return c
}

func (p *parser) table() Expr {
	t, line := &Table{}, p.line
	p.expect("{")
	for more := true; more && p.current.token != "}"; more = p.accept(",") || p.accept(";") {
		var f Field
		if p.current.token == "[" {
			f.Key = p.bracketed()
		} else if p.current.token == tokenName && p.peek() == "=" {
			f.Key = String(p.name())
		}
		if f.Key != nil {
			p.expect("=")
		}
		f.Value = p.expression()
		f.Line = p.lastLine
		t.Fields = append(t.Fields, f)
	}
	p.expectClosing("}", "{", line)
	return t
}

func (p *parser) peek() Token {
	ahead := p.lexer
	return ahead.scan().token
}
