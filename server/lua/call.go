package lua

// AllResults asks Call for every result.
const AllResults = allValues

// Call calls the function that lies under args arguments on the stack, and leaves want results in
// their place.
func (s *State) Call(args, want int) {
	if s.nesting++; s.nesting >= MaxNesting {
		s.fail(nestingOverflow)
	}
	s.Work(1)
	callee, base := s.top-args-1, s.base
	if s.enter(callee, want, unnamed) {
		s.execute(s.depth - 1)
	}
	if want != allValues {
		s.top = callee + want
	}
	s.base = base
	s.nesting--
}

const nestingOverflow = "C stack overflow"

// Call1 returns the first result of f(args...).
func (s *State) Call1(f Value, args ...Value) Value {
	callee := s.top
	s.Push(f)
	for _, arg := range args {
		s.Push(arg)
	}
	if !s.enterPlain(f, callee, len(args)) {
		s.Call(len(args), 1)
		return s.Pop()
	}
	base := s.base
	s.nesting++
	s.execute(s.depth - 1)
	s.nesting--
	s.base, s.top = base, callee
	return s.stack[callee]
}

// enterPlain is enter for what sort and the metamethods mostly call: a Lua function that gets all its
// parameters, with every limit far off.
func (s *State) enterPlain(f Value, callee, args int) bool {
	if s.fuel--; !f.isFunction() || s.fuel < 0 || s.nesting+1 >= MaxNesting || s.depth == len(s.frames) || s.top+window > len(s.stack) {
		return false
	}
	if p := f.function().proto; p == nil || p.isVararg || int(p.params) > args {
		return false
	}
	s.frames[s.depth] = frame{function: f.function(), base: int32(callee + 1), results: int32(callee), want: 1}
	s.depth++
	return true
}

func (s *State) growStack(slots int) {
	slots = max(slots, 2*len(s.stack))
	s.Charge(slots * valueSize)
	s.stack = append(make([]Value, 0, slots), s.stack...)[:slots]
}

func (s *State) needStack(slots int) {
	if slots > len(s.stack) {
		s.growStack(slots)
	}
}

func (s *State) growFrames() {
	if s.depth >= maxCallDepth {
		s.fail("stack overflow")
	}
	size := min(2*len(s.frames), maxCallDepth)
	s.Charge(size * frameSize)
	s.frames = append(make([]frame, 0, size), s.frames...)[:size]
}

// callable returns the function to run for the value at callee. For a value with a __call metamethod,
// it makes the value the first argument.
func (s *State) callable(callee int, register uint8) *Function {
	v := s.stack[callee]
	if v.isFunction() {
		return v.function()
	}
	handler := s.Metamethod(v, eventCall)
	if !handler.isFunction() {
		s.failOperand("call", v, register)
	}
	s.Push(Nil)
	copy(s.stack[callee+1:s.top], s.stack[callee:])
	s.stack[callee] = handler
	return handler.function()
}

// enter starts a call whose arguments lie between callee and the top. A native runs at once. For a Lua
// function it pushes a frame and returns true.
func (s *State) enter(callee, want int, register uint8) bool {
	f := s.callable(callee, register)
	if s.depth == len(s.frames) {
		s.growFrames()
	}
	if f.proto == nil {
		s.callNative(f, callee, want)
		return false
	}
	base, args, varargs := callee+1, s.top-callee-1, 0
	params := int(f.proto.params)
	s.needStack(s.top + window)
	if f.proto.isVararg && args > params {
		base, varargs = s.top, args-params
		copy(s.stack[base:base+params], s.stack[callee+1:])
	}
	for i := args; i < params; i++ {
		s.stack[base+i] = Nil
	}
	s.frames[s.depth] = frame{function: f, base: int32(base), results: int32(callee), want: int32(want), varargs: int32(varargs)}
	s.depth++
	return true
}

// callNative needs room for a frame. A native that yields keeps its frame until it is resumed.
func (s *State) callNative(f *Function, callee, want int) {
	s.frames[s.depth] = frame{function: f, base: int32(callee + 1), results: int32(callee), want: int32(want)}
	s.depth++
	s.base = callee + 1
	switch n := f.native(s); {
	case n == 1 && want <= 1:
		s.stack[callee], s.top = s.stack[s.top-1], callee+1
		s.depth--
	case n != yielding:
		s.leaveFrame(s.top-n, n)
	}
}

// leaveFrame ends the current call, whose n results start at first.
func (s *State) leaveFrame(first, n int) {
	f := &s.frames[s.depth-1]
	results, want := int(f.results), int(f.want)
	if want == allValues {
		want = n
	}
	s.needStack(results + want)
	stack := s.stack
	for i := range want {
		if i < n {
			stack[results+i] = stack[first+i]
		} else {
			stack[results+i] = Nil
		}
	}
	s.top = results + want
	s.depth--
}

// tailCall replaces the current frame. A native is called in the plain way, so that its errors have
// a position.
func (s *State) tailCall(callee int, register uint8) {
	if s.callable(callee, register).proto == nil {
		s.enter(callee, allValues, register)
		return
	}
	old := s.frames[s.depth-1]
	s.top = int(old.results) + copy(s.stack[old.results:], s.stack[callee:s.top])
	s.depth--
	s.enter(int(old.results), int(old.want), unnamed)
	s.frames[s.depth-1].tails = min(old.tails+1, 1<<30)
}
