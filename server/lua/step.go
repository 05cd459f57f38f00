package lua

// step runs one instruction of frame f in full. Anything here may call Lua code, which may move the
// stack and the frames, so results are stored by index.
func (s *State) step(f *frame, in instruction) {
	p, base := f.function.proto, int(f.base)
	r := (*[window]Value)(s.stack[base:])
	a := base + int(in.a())

	// These may end a list of values that is open up to the top.
	switch in.op() {
	case opCall, opTailCall, opReturn, opSetList:
		s.stepOnList(in, a)
		return
	}

	s.top = base + int(p.registers)
	var result Value
	switch in.op() {
	case opGetGlobal:
		result = s.field(s.Globals.Value(), p.constants[in.k()], unnamed)
	case opGetField:
		result = s.field(r[in.b()], p.constants[in.k()], in.b())
	case opMethod:
		object := r[in.b()]
		result = s.field(object, p.constants[in.k()], in.b())
		s.stack[a+1] = object
	case opGetItem:
		result = s.index(r[in.b()], Int(in.k()), in.b())
	case opGetIndex:
		result = s.index(r[in.b()], r[in.c()], in.b())
	case opAdd, opSub, opMul, opDiv, opMod, opPow:
		result = s.arithmetic(in.op(), r[in.b()], r[in.c()], in.b(), in.c())
	case opAddK, opSubK, opMulK, opDivK, opModK, opPowK:
		result = s.arithmetic(in.op()-opAddK+opAdd, r[in.b()], p.constants[in.k()], in.b(), unnamed)
	case opNegate:
		result = s.arithmetic(opNegate, r[in.b()], r[in.b()], in.b(), in.b())
	case opLength:
		if !r[in.b()].isTable() {
			s.failOperand("get length of", r[in.b()], in.b())
		}
		result = Int(r[in.b()].table().Len())
	case opConcat:
		result = s.concat(base, int(in.b()), int(in.c()))
	case opNewTable:
		result = s.NewTable(in.k(), 1<<in.b()>>1).Value()
	case opNewCell:
		slot := &s.values.take(s, 1)[0]
		*slot = r[in.a()]
		result = cellValue(slot, s.run)
	case opPackArg:
		t := s.NewTable(int(f.varargs), 1)
		copy(t.array, s.stack[base-int(f.varargs):base])
		s.Set(t, String("n"), Int(int(f.varargs)))
		result = t.Value()
	default:
		s.stepForEffect(f, in, r)
		return
	}
	s.stack[a] = result
}

func (s *State) stepForEffect(f *frame, in instruction, r *[window]Value) {
	constants := f.function.proto.constants
	var outcome bool
	switch in.op() {
	case opEqual:
		outcome = s.equal(r[in.a()], r[in.b()])
	case opEqualK:
		outcome = RawEqual(r[in.a()], constants[in.b()])
	case opLess:
		outcome = s.Less(r[in.a()], r[in.b()])
	case opLessK:
		outcome = s.Less(r[in.a()], constants[in.b()])
	case opGreaterK:
		outcome = s.Less(constants[in.b()], r[in.a()])
	case opLessEqual:
		outcome = s.lessEqual(r[in.a()], r[in.b()])
	case opLessEqualK:
		outcome = s.lessEqual(r[in.a()], constants[in.b()])
	case opGreaterEqualK:
		outcome = s.lessEqual(constants[in.b()], r[in.a()])
	default:
		s.stepStatement(f, in, r)
		return
	}
	f = &s.frames[s.depth-1]
	f.pc = int32(in.branch(outcome, int(f.pc)))
}

func (s *State) stepStatement(f *frame, in instruction, r *[window]Value) {
	p := f.function.proto
	switch in.op() {
	case opSetGlobal:
		s.setIndex(s.Globals.Value(), p.constants[in.k()], r[in.a()], unnamed)
	case opSetField:
		if t := r[in.b()].Table(); t != nil {
			t.getShared(p.constants[in.k()])
		}
		s.setIndex(r[in.b()], p.constants[in.k()], r[in.a()], in.b())
	case opSetIndex:
		s.setIndex(r[in.b()], r[in.c()], r[in.a()], in.b())
	case opLoop, opForLoop:
		s.poll()
		f.pc--
	case opForPrepare:
		s.prepareFor(r[in.a():][:3])
		f.pc = int32(in.k())
	case opIterate:
		if s.iterate(int(f.base)+int(in.a()), in) {
			s.frames[s.depth-1].pc = int32(in.k())
		}
	case opClosure:
		s.closure(p.children[in.k()], f.function.Upvalues, r, in.a())
	case opVararg:
		s.vararg(f, int(f.base)+int(in.a()), int(in.c())-1)
	}
}

func (s *State) stepOnList(in instruction, a int) {
	if in.op() == opReturn {
		if in.b() != 0 {
			s.top = a + int(in.b()) - 1
		}
		s.leaveFrame(a, s.top-a)
		return
	}
	if in.b() != 0 {
		s.top = a + int(in.b())
	}
	s.Work(s.top - a)
	switch in.op() {
	case opCall:
		s.enter(a, int(in.c())-1, in.a())
	case opTailCall:
		s.tailCall(a, in.a())
	case opSetList:
		t, items := s.stack[a].table(), s.stack[a+1:s.top]
		// A coroutine may have left the table half built in an earlier run.
		s.willWrite(t)
		if last := in.k() + len(items); last > len(t.array) {
			s.resize(t, last, len(t.nodes))
		}
		copy(t.array[in.k():], items)
	}
}

func (s *State) prepareFor(state []Value) {
	for i, what := range [...]string{"initial value", "limit", "step"} {
		n, ok := state[i].ToNumber()
		if !ok {
			s.fail("'for' " + what + " must be a number")
		}
		state[i] = Number(n)
	}
	state[0] = Number(state[0].Float() - state[2].Float())
}

// iterate starts the next round of a generic for loop, and reports whether there is one.
func (s *State) iterate(a int, in instruction) bool {
	s.Work(1)
	const control, position, variables = 2, 3, 4
	loop, count := s.stack[a:], int(in.c())
	if f, t := loop[0].Function(), loop[1].Table(); f != nil && t != nil && count <= 2 {
		var value Value
		key := loop[control]
		switch {
		case f.iterator == pairsIterator:
			// The position spares a look-up, as long as the table has not been rebuilt.
			next := int(loop[position].Float())
			if i := next - 1 - len(t.array); uint(i) >= uint(len(t.nodes)) || t.nodes[i].key != key {
				next = s.positionAfter(t, key)
			}
			key, value, next = t.entryFrom(next)
			loop[position] = Int(next)
		case f.iterator == ipairsIterator && key.IsNumber():
			i := int(int32(Truncate(key.Float()))) + 1
			key, value = Int(i), t.At(i)
		default:
			return s.callIterator(a, count)
		}
		loop[control], loop[variables], loop[variables+1] = key, key, value
		return !value.IsNil()
	}
	return s.callIterator(a, count)
}

func (s *State) callIterator(a, count int) bool {
	s.top = a + 4
	for i := range 3 {
		s.Push(s.stack[a+i])
	}
	s.Call(2, count)
	s.stack[a+2] = s.stack[a+4]
	return !s.stack[a+2].IsNil()
}

func (s *State) closure(p *Proto, outer []Value, r *[window]Value, dst uint8) {
	upvalues := s.values.take(s, len(p.captures))
	f := &s.functions.take(s, 1)[0]
	f.proto, f.Upvalues = p, upvalues
	r[dst] = f.Value()
	for i, c := range p.captures {
		if c.inRegister {
			upvalues[i] = r[c.index]
		} else {
			upvalues[i] = outer[c.index]
		}
	}
}

func (s *State) vararg(f *frame, dst, want int) {
	if want == allValues {
		want = int(f.varargs)
		s.needStack(dst + want)
		s.top = dst + want
	}
	given := copy(s.stack[dst:dst+want], s.stack[f.base-f.varargs:f.base])
	clear(s.stack[dst+given : dst+want])
}
