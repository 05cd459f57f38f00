package lua

import "fmt"

// This file is the stack as a Native sees it. Arguments count from 1.

// Top returns how many values the running native has on the stack: at first, its arguments.
func (s *State) Top() int { return s.top - s.base }

// SetTop drops values, or adds nils, until there are n.
func (s *State) SetTop(n int) {
	for s.Top() < n {
		s.Push(Nil)
	}
	s.top = s.base + n
}

// Args returns the native's part of the stack. It is valid until the next push or call.
func (s *State) Args() []Value { return s.stack[s.base:s.top] }

// Arg returns value i, or nil if there are fewer.
func (s *State) Arg(i int) Value {
	if at := s.base + i - 1; at < s.top {
		return s.stack[at]
	}
	return Nil
}

// Upvalues returns those of the running native.
func (s *State) Upvalues() []Value { return s.frames[s.depth-1].function.Upvalues }

// Push puts v on the stack, where it counts towards the memory limit.
func (s *State) Push(v Value) {
	if s.top < len(s.stack) {
		s.stack[s.top] = v
	} else {
		// Charging here would keep Push from being inlined. MakeRoom charges for any long run of pushes.
		s.stack = append(s.stack, v)
	}
	s.top++
}

// Pop takes the top value off the stack.
func (s *State) Pop() Value {
	s.top--
	return s.stack[s.top]
}

// MakeRoom comes before a native pushes many values. It reports whether n more are allowed.
func (s *State) MakeRoom(n int) bool {
	if n > maxNativeStack-s.Top() {
		return false
	}
	s.needStack(s.top + n)
	return true
}

// NeedRoom raises an error unless a native may push n more values.
func (s *State) NeedRoom(n int, why string) {
	if !s.MakeRoom(n) {
		s.Errorf("stack overflow (%s)", why)
	}
}

// Return pushes v and returns 1.
func (s *State) Return(v Value) int {
	s.Push(v)
	return 1
}

// Return2 pushes a and b and returns 2.
func (s *State) Return2(a, b Value) int {
	s.Push(a)
	s.Push(b)
	return 2
}

// ArgError blames argument i of the running native.
func (s *State) ArgError(i int, problem string) {
	name := "?"
	if s.depth >= 2 {
		if caller := &s.frames[s.depth-2]; caller.function.proto != nil {
			p, pc := caller.function.proto, caller.pc-1
			if in := p.code[pc]; in.op() == opCall || in.op() == opTailCall || in.op() == opIterate {
				if callee, ok := p.operand(pc, in.a()); ok {
					if name = callee.name; callee.sort == methodName {
						i--
					}
				}
			}
		}
	}
	if i == 0 {
		s.Errorf("calling '%s' on bad self (%s)", name, problem)
	}
	s.Errorf("bad argument #%d to '%s' (%s)", i, name, problem)
}

// TypeError says that argument i is not of the expected type.
func (s *State) TypeError(i int, expected Kind) {
	got := "no value"
	if i <= s.Top() {
		got = s.Arg(i).Kind().String()
	}
	s.ArgError(i, fmt.Sprintf("%s expected, got %s", expected, got))
}

// CheckAny returns argument i, which may be nil but not missing.
func (s *State) CheckAny(i int) Value {
	if i > s.Top() {
		s.ArgError(i, "value expected")
	}
	return s.Arg(i)
}

// Check returns argument i, which must be of the given kind.
func (s *State) Check(i int, kind Kind) Value {
	v := s.Arg(i)
	if v.Kind() != kind {
		s.TypeError(i, kind)
	}
	return v
}

// CheckTable returns argument i as a table.
func (s *State) CheckTable(i int) *Table { return s.Check(i, KindTable).table() }

// CheckNumber returns argument i as a number.
func (s *State) CheckNumber(i int) float64 {
	v := s.Arg(i)
	if v.IsNumber() {
		return v.Float()
	}
	n, ok := v.ToNumber()
	if !ok {
		s.TypeError(i, KindNumber)
	}
	return n
}

// CheckLong returns argument i cut to 64 bits.
func (s *State) CheckLong(i int) int { return int(Truncate(s.CheckNumber(i))) }

// CheckInt returns argument i cut to 32 bits.
func (s *State) CheckInt(i int) int { return int(int32(s.CheckLong(i))) }

// OptLong is CheckLong with a value for nil.
func (s *State) OptLong(i, fallback int) int {
	if s.Arg(i).IsNil() {
		return fallback
	}
	return s.CheckLong(i)
}

// OptInt is CheckInt with a value for nil.
func (s *State) OptInt(i, fallback int) int { return int(int32(s.OptLong(i, fallback))) }

// CheckString returns argument i as a string.
func (s *State) CheckString(i int) string {
	v := s.Arg(i)
	if v.IsString() {
		return v.text()
	}
	if !v.IsNumber() {
		s.TypeError(i, KindString)
	}
	return s.NumberText(v.Float()).text()
}

// OptString is CheckString with a value for nil.
func (s *State) OptString(i int, fallback string) string {
	if s.Arg(i).IsNil() {
		return fallback
	}
	return s.CheckString(i)
}

// NumberText returns n as a string.
func (s *State) NumberText(n float64) Value {
	var digits [MaxNumberLength]byte
	return s.NewString(AppendNumber(digits[:0], n))
}
