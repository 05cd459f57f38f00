package lua

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// instruction works on the registers a, b and c. By opcode, k is a constant, a jump target or a count.
// It is one word so that the interpreter can hold it in one machine register.
type instruction uint64

func newInstruction(op opcode, a, b, c uint8, k int32) instruction {
	return instruction(op) | instruction(a)<<8 | instruction(b)<<16 | instruction(c)<<24 | instruction(uint32(k))<<32
}

func (in instruction) op() opcode { return opcode(in) }
func (in instruction) a() uint8   { return uint8(in >> 8) }
func (in instruction) b() uint8   { return uint8(in >> 16) }
func (in instruction) c() uint8   { return uint8(in >> 24) }
func (in instruction) k() int     { return int(in >> 32) }

type opcode uint8

// R is the registers, K the constants and U the upvalues. A count that is stored plus one has 0 for
// "up to the top of the stack". A test jumps to k when its outcome equals c.
const (
	opMove      opcode = iota // R[a] = R[b]
	opConstant                // R[a] = K[k]
	opUpvalue                 // R[a] = U[b]
	opNewCell                 // R[a] = a new cell that holds R[a]
	opGetCell                 // R[a] = *R[b]
	opSetCell                 // *R[b] = R[a]
	opGetUpCell               // R[a] = *U[b]
	opSetUpCell               // *U[b] = R[a]
	opGetGlobal               // R[a] = globals[K[k]]
	opSetGlobal               // globals[K[k]] = R[a]
	opGetIndex                // R[a] = R[b][R[c]]
	opGetItem                 // R[a] = R[b][k]
	opGetField                // R[a] = R[b][K[k]]
	opMethod                  // R[a], R[a+1] = R[b][K[k]], R[b]
	opSetIndex                // R[b][R[c]] = R[a]
	opSetField                // R[b][K[k]] = R[a]
	opNewTable                // R[a] = a table for k items and 1<<b>>1 fields
	opSetList                 // R[a][k+i] = R[a+i] for i from 1 to b-1

	opAdd // R[a] = R[b] + R[c]
	opSub
	opMul
	opDiv
	opMod
	opPow
	opAddK // R[a] = R[b] + K[k]
	opSubK
	opMulK
	opDivK
	opModK
	opPowK
	opNegate // R[a] = -R[b]
	opNot
	opLength
	opConcat // R[a] = R[b] .. ... .. R[c]

	opJump
	opLoop  // a jump backwards, which burns fuel
	opTest  // R[a]
	opEqual // R[a] == R[b]
	opLess
	opLessEqual
	opEqualK // R[a] == K[b]
	opLessK
	opLessEqualK
	opGreaterK
	opGreaterEqualK

	opForPrepare // R[a] is the counter, then come the limit, the step and the variable
	opForLoop
	opIterate // R[a] is the iterator, then come its state, the control, a position and c variables

	opCall     // c-1 results from R[a] on = R[a](b-1 arguments)
	opTailCall // an opReturn follows, for a callee that is native
	opReturn   // b-1 values from R[a] on
	opClosure  // R[a] = a closure of children[k]
	opVararg   // c-1 values from R[a] on = ...
	opPackArg  // R[a] = {n = select('#', ...), ...}
)

// Proto is a compiled function. It never changes, and belongs to no State.
type Proto struct {
	code      []instruction
	constants []Value
	registers uint8
	params    uint8
	isVararg  bool
	children  []*Proto
	captures  []capture

	source   string
	lines    []int32
	operands []operandName // in order of pc
	size     int
}

// capture says where a new closure finds an upvalue: in its maker's registers, or its upvalues.
type capture struct {
	inRegister bool
	index      uint8
}

// operandName is what an error calls a register at one instruction.
type operandName struct {
	pc       int32
	register uint8
	sort     nameSort
	name     string
}

type nameSort uint8

const (
	localName nameSort = iota
	globalName
	upvalueName
	fieldName
	methodName
)

func (n nameSort) String() string {
	return [...]string{"local", "global", "upvalue", "field", "method"}[n]
}

// Size returns about how many bytes p takes, with the functions inside it.
func (p *Proto) Size() int { return p.size }

func (p *Proto) operand(pc int32, register uint8) (operandName, bool) {
	i, _ := slices.BinarySearchFunc(p.operands, pc, func(o operandName, pc int32) int { return cmp.Compare(o.pc, pc) })
	for ; i < len(p.operands) && p.operands[i].pc == pc; i++ {
		if p.operands[i].register == register {
			return p.operands[i], true
		}
	}
	return operandName{}, false
}

// The room that Lua gives the name of a chunk in a message.
const (
	runtimeNameWidth = 60
	compileNameWidth = 80
)

// position is the "chunk:line: " that starts a message.
func position(source string, line, width int) string {
	return shortName(source, width) + ":" + strconv.Itoa(line) + ": "
}

// shortName abridges a chunk's name: "=text" is literal, "@text" a file, and any other is source code.
func shortName(source string, width int) string {
	source, _, _ = strings.Cut(source, "\x00")
	if name, ok := strings.CutPrefix(source, "="); ok {
		return name[:min(len(name), width-1)]
	}
	if name, ok := strings.CutPrefix(source, "@"); ok {
		if room := width - 8; len(name) > room {
			return "..." + name[len(name)-room:]
		}
		return name
	}
	shown := source[:min(len(source), width-17)]
	if end := strings.IndexAny(shown, "\r\n"); end >= 0 {
		shown = shown[:end]
	}
	if len(shown) < len(source) {
		shown += "..."
	}
	return `[string "` + shown + `"]`
}
