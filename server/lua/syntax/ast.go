// Package syntax turns Lua 5.1 source into a tree whose names are resolved to their variables.
//
// Errors carry Lua 5.1's wording. Nesting and size are bounded, so no source exhausts the stack.
// The tree points into the source text.
package syntax

// Var is one declaration of a local variable. Its flags are final once the chunk is parsed.
type Var struct {
	Name     string
	Captured bool // an inner function uses it
	Assigned bool // it changes after its declaration
	used     bool
}

// Expr is an expression. A Line field is the line that a failure of the operation reports.
type Expr interface{ expr() }

type (
	// Nil is the literal nil.
	Nil struct{}
	// Bool is true or false.
	Bool bool
	// Number is a numeral, or arithmetic on numerals.
	Number float64
	// String is a string literal with its escapes resolved.
	String string
	// Vararg is "...".
	Vararg struct{}
	// Local names a variable of the function that it appears in.
	Local struct{ Var *Var }
	// Upvalue names a variable of an enclosing function; Index is its place in Function.Upvalues.
	Upvalue struct {
		Var   *Var
		Index int
	}
	// Global names a field of the global table.
	Global struct {
		Name string
		Line int
	}
	// Index is Object[Key].
	Index struct {
		Object, Key Expr
		Line        int
	}
	// Call is Callee(Args), or Callee:Method(Args) when Method is not empty.
	Call struct {
		Callee Expr
		Method string
		Args   []Expr
		Line   int
	}
	// Binary is an operation on two operands.
	Binary struct {
		Op          Token
		Left, Right Expr
		Line        int
	}
	// Unary is negation, "not" or "#".
	Unary struct {
		Op      Token
		Operand Expr
		Line    int
	}
	// Single is a call or "..." in parentheses, which keep one value of it.
	Single struct{ Inner Expr }
	// Table is a table constructor.
	Table struct{ Fields []Field }
	// Function is a function body, or a whole chunk.
	Function struct {
		Params   []*Var
		IsVararg bool
		Arg      *Var // the implicit "arg" of a vararg function, if the body reads it
		PacksArg bool // Arg holds the extra arguments; it is nil in a body that uses "..."
		Upvalues []*Var
		Body     []Stmt
		Line     int
	}
)

// Field is an entry of a table constructor. A list item has no Key.
type Field struct {
	Key, Value Expr
	Line       int
}

// Stmt is a statement.
type Stmt interface{ stmt() }

type (
	// Declare is "local Vars = Values".
	Declare struct {
		Vars   []*Var
		Values []Expr
	}
	// DeclareFunction is "local function Var".
	DeclareFunction struct {
		Var      *Var
		Function *Function
	}
	// Assign is "Targets = Values".
	Assign struct {
		Targets, Values []Expr
		Line            int
	}
	// Do is a nested block.
	Do struct{ Body []Stmt }
	// While tests Cond before each round.
	While struct {
		Cond Expr
		Body []Stmt
	}
	// Repeat tests Until after each round, in the scope of Body.
	Repeat struct {
		Body  []Stmt
		Until Expr
	}
	// If runs the first arm whose condition holds.
	If struct {
		Arms []Arm
		Else []Stmt
	}
	// NumericFor counts from Start to Limit.
	NumericFor struct {
		Var                *Var
		Start, Limit, Step Expr
		Body               []Stmt
		Line               int
	}
	// GenericFor draws Vars from an iterator.
	GenericFor struct {
		Vars   []*Var
		Values []Expr
		Body   []Stmt
		Line   int
	}
	// Return leaves the function.
	Return struct{ Values []Expr }
	// Break leaves the innermost loop.
	Break struct{}
)

// Arm is the "if" or an "elseif" of an If.
type Arm struct {
	Cond Expr
	Body []Stmt
}

func (Nil) expr()       {}
func (Bool) expr()      {}
func (Number) expr()    {}
func (String) expr()    {}
func (Vararg) expr()    {}
func (Local) expr()     {}
func (*Upvalue) expr()  {}
func (*Global) expr()   {}
func (*Index) expr()    {}
func (*Call) expr()     {}
func (*Binary) expr()   {}
func (*Unary) expr()    {}
func (*Single) expr()   {}
func (*Table) expr()    {}
func (*Function) expr() {}

func (*Call) stmt()            {}
func (*Declare) stmt()         {}
func (*DeclareFunction) stmt() {}
func (*Assign) stmt()          {}
func (*Do) stmt()              {}
func (*While) stmt()           {}
func (*Repeat) stmt()          {}
func (*If) stmt()              {}
func (*NumericFor) stmt()      {}
func (*GenericFor) stmt()      {}
func (*Return) stmt()          {}
func (Break) stmt()            {}

// IsMulti reports whether e can give any number of values.
func IsMulti(e Expr) bool {
	switch e.(type) {
	case *Call, Vararg:
		return true
	}
	return false
}
