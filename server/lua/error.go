package lua

import "fmt"

// Error is a Lua error on its way up. Its Value is valid until the run ends.
type Error struct {
	Value Value
	// Fatal errors end the run: pcall and coroutines pass them on.
	Fatal bool
	// Source and Line are where the innermost Lua function stood. Source is the chunk's whole name,
	// and empty if there was none.
	Source string
	Line   int
}

func (e *Error) Error() string { return e.Value.String() }

// Raise throws v.
func (s *State) Raise(v Value) { panic(s.newError(v)) }

// Abort ends the run with an error that no script can catch.
func (s *State) Abort(v Value) {
	e := s.newError(v)
	e.Fatal = true
	panic(e)
}

func (s *State) newError(v Value) *Error {
	e := &Error{Value: v}
	for i := s.depth - 1; i >= 0; i-- {
		if f := &s.frames[i]; f.function.proto != nil {
			e.Source, e.Line = f.function.proto.source, f.line()
			break
		}
	}
	return e
}

func (f *frame) line() int { return int(f.function.proto.lines[max(0, f.pc-1)]) }

// Where returns the "chunk:line: " of a running function: 0 is the current one, 1 its caller.
// It is empty for a native, and for a function that a tail call has replaced.
func (s *State) Where(level int) string {
	i := s.depth - 1
	for ; i >= 0 && level > 0; i-- {
		level -= 1 + int(s.frames[i].tails)
	}
	if i < 0 || level < 0 || s.frames[i].function.proto == nil {
		return ""
	}
	return position(s.frames[i].function.proto.source, s.frames[i].line(), runtimeNameWidth)
}

// Errorf raises a native's error, at the position of its caller.
func (s *State) Errorf(format string, args ...any) {
	s.raiseText(s.Where(1) + fmt.Sprintf(format, args...))
}

// fail raises an error of the language itself, at the current position.
func (s *State) fail(message string) { s.raiseText(s.Where(0) + message) }

func (s *State) raiseText(message string) {
	s.Charge(len(message))
	s.Raise(String(message))
}

// unnamed is a register that no instruction has.
const unnamed = 255

// failOperand says that an operation does not apply to v, which the current instruction has in register.
func (s *State) failOperand(operation string, v Value, register uint8) {
	if s.depth > 0 {
		if f := &s.frames[s.depth-1]; f.function.proto != nil {
			if o, ok := f.function.proto.operand(f.pc-1, register); ok {
				s.fail(fmt.Sprintf("attempt to %s %s '%s' (a %s value)", operation, o.sort, o.name, v.Kind()))
			}
		}
	}
	s.fail(fmt.Sprintf("attempt to %s a %s value", operation, v.Kind()))
}

// checkpoint is what an error unwinds to.
type checkpoint struct{ depth, base, top, nesting, buffered int }

// unwind is deferred. It stops a Lua error, except a fatal one that has further to go.
func (s *State) unwind(to checkpoint, caught **Error) {
	fault := recover()
	if fault == nil {
		return
	}
	e, ok := fault.(*Error)
	if !ok || e.Fatal && to.nesting > 0 {
		panic(fault)
	}
	for s.running != nil && s.running.nesting > to.nesting {
		s.leave(Dead)
	}
	s.depth, s.base, s.top, s.nesting, s.buffered = to.depth, to.base, to.top, to.nesting, to.buffered
	// An error costs as much as many instructions.
	s.fuel -= 100
	*caught = e
}

// Protect runs body, and returns the error that it raises, if any, with the stack as it was.
func (s *State) Protect(body func()) (caught *Error) {
	defer s.unwind(checkpoint{s.depth, s.base, s.top, s.nesting, s.buffered}, &caught)
	body()
	return nil
}

// PCall is Call that returns an error, with the function and its arguments popped.
func (s *State) PCall(args, want int) (caught *Error) {
	defer s.unwind(checkpoint{s.depth, s.base, s.top - args - 1, s.nesting, s.buffered}, &caught)
	s.Call(args, want)
	return nil
}
