package lua

// execute runs Lua frames until only floor frames are left, or a coroutine yields.
//
// The inner loop has the common case of each instruction, and calls no Go function, so that the
// compiler keeps its variables in machine registers. A case that is done continues. Any other falls
// out of the switch to step, after which the variables are loaded afresh.
func (s *State) execute(floor int) {
reload:
	for s.depth > floor {
		f := &s.frames[s.depth-1]
		p := f.function.proto
		if p == nil {
			return // the frame of the native that yielded
		}
		r := (*[window]Value)(s.stack[f.base:])
		pc := int(f.pc)
		for {
			in := p.code[pc]
			pc++
			switch in.op() {
			case opMove:
				r[in.a()] = r[in.b()]
				continue
			case opConstant:
				r[in.a()] = p.constants[in.k()]
				continue
			case opUpvalue:
				r[in.a()] = f.function.Upvalues[in.b()]
				continue
			case opGetCell:
				r[in.a()] = *r[in.b()].cell()
				continue
			case opSetCell:
				s.setCell(r[in.b()], r[in.a()])
				continue
			case opGetUpCell:
				r[in.a()] = *f.function.Upvalues[in.b()].cell()
				continue
			case opSetUpCell:
				s.setCell(f.function.Upvalues[in.b()], r[in.a()])
				continue

			case opGetGlobal:
				key := p.constants[in.k()]
				if n := s.Globals.probe(key); n != nil && n.key.ref == key.ref && !n.value.IsNil() {
					r[in.a()] = n.value
					continue
				}
			case opMethod:
				object, key := r[in.b()], p.constants[in.k()]
				for t, hops := object.Table(), 0; t != nil && hops < 4; hops++ {
					if n := t.probe(key); n != nil {
						if n.key.ref != key.ref || n.value.IsNil() {
							break
						}
						r[in.a()], r[in.a()+1] = n.value, object
						goto next
					}
					if t.meta == nil {
						break
					}
					n := t.meta.probe(eventIndex)
					if n == nil || n.key.ref != eventIndex.ref {
						break
					}
					t = n.value.Table()
				}
			case opGetField:
				if object := r[in.b()]; object.isTable() {
					t, key := object.table(), p.constants[in.k()]
					if n := t.probe(key); n == nil {
						if t.meta == nil {
							r[in.a()] = Nil
							continue
						}
					} else if n.key.ref == key.ref && (!n.value.IsNil() || t.meta == nil) {
						r[in.a()] = n.value
						continue
					}
				}
			case opGetItem:
				if object := r[in.b()]; object.isTable() {
					if t, i := object.table(), uint(in.k()-1); i < uint(len(t.array)) && (t.meta == nil || !t.array[i].IsNil()) {
						r[in.a()] = t.array[i]
						continue
					}
				}
			case opGetIndex:
				if object := r[in.b()]; object.isTable() {
					t := object.table()
					if i, ok := t.arrayIndex(r[in.c()]); ok && (t.meta == nil || !t.array[i].IsNil()) {
						r[in.a()] = t.array[i]
						continue
					}
				}
			case opSetField:
				if object := r[in.b()]; object.isTable() && object.table().run == s.run {
					t, key := object.table(), p.constants[in.k()]
					if n := t.probe(key); n != nil && n.key.ref == key.ref && (t.meta == nil || !n.value.IsNil()) {
						n.value = r[in.a()]
						continue
					}
					if t.meta == nil && len(t.nodes) > 0 {
						if n := &t.nodes[key.hash()&(len(t.nodes)-1)]; n.key.IsNil() {
							n.key, n.value = key, r[in.a()]
							continue
						}
					}
				}
			case opSetIndex:
				if object := r[in.b()]; object.isTable() && object.table().run == s.run {
					t := object.table()
					if i, ok := t.arrayIndex(r[in.c()]); ok && (t.meta == nil || !t.array[i].IsNil()) {
						t.array[i] = r[in.a()]
						continue
					}
				}

			case opAdd:
				if b, c := &r[in.b()], &r[in.c()]; b.IsNumber() && c.IsNumber() {
					r[in.a()].setNumber(b.Float() + c.Float())
					continue
				}
			case opSub:
				if b, c := &r[in.b()], &r[in.c()]; b.IsNumber() && c.IsNumber() {
					r[in.a()].setNumber(b.Float() - c.Float())
					continue
				}
			case opMul:
				if b, c := &r[in.b()], &r[in.c()]; b.IsNumber() && c.IsNumber() {
					r[in.a()].setNumber(b.Float() * c.Float())
					continue
				}
			case opDiv:
				if b, c := &r[in.b()], &r[in.c()]; b.IsNumber() && c.IsNumber() {
					r[in.a()].setNumber(b.Float() / c.Float())
					continue
				}
			case opMod:
				if b, c := &r[in.b()], &r[in.c()]; b.IsNumber() && c.IsNumber() {
					if n, ok := quickModulo(b.Float(), c.Float()); ok {
						r[in.a()].setNumber(n)
						continue
					}
				}
			case opAddK:
				if b := &r[in.b()]; b.IsNumber() {
					r[in.a()].setNumber(b.Float() + p.constants[in.k()].Float())
					continue
				}
			case opSubK:
				if b := &r[in.b()]; b.IsNumber() {
					r[in.a()].setNumber(b.Float() - p.constants[in.k()].Float())
					continue
				}
			case opMulK:
				if b := &r[in.b()]; b.IsNumber() {
					r[in.a()].setNumber(b.Float() * p.constants[in.k()].Float())
					continue
				}
			case opDivK:
				if b := &r[in.b()]; b.IsNumber() {
					r[in.a()].setNumber(b.Float() / p.constants[in.k()].Float())
					continue
				}
			case opModK:
				if b := &r[in.b()]; b.IsNumber() {
					if n, ok := quickModulo(b.Float(), p.constants[in.k()].Float()); ok {
						r[in.a()].setNumber(n)
						continue
					}
				}
			case opNegate:
				if b := &r[in.b()]; b.IsNumber() {
					r[in.a()].setNumber(-b.Float())
					continue
				}
			case opNot:
				r[in.a()] = Bool(!r[in.b()].Truthy())
				continue
			case opLength:
				if b := r[in.b()]; b.IsString() {
					r[in.a()] = Int(len(b.text()))
					continue
				} else if b.isTable() {
					if n, ok := b.table().borderWithin(); ok {
						r[in.a()] = Int(n)
						continue
					}
				}

			case opJump:
				pc = in.k()
				continue
			case opLoop:
				if s.fuel--; s.fuel >= 0 {
					pc = in.k()
					continue
				}
			case opTest:
				pc = in.branch(r[in.a()].Truthy(), pc)
				continue
			case opEqual:
				a, b := r[in.a()], r[in.b()]
				if a.IsNumber() && b.IsNumber() {
					pc = in.branch(a.Float() == b.Float(), pc)
					continue
				}
				if a == b || a.differsPlainly(b) && !a.isTable() {
					pc = in.branch(a == b, pc)
					continue
				}
			case opEqualK:
				a, b := r[in.a()], p.constants[in.b()]
				if a.IsNumber() && b.IsNumber() {
					pc = in.branch(a.Float() == b.Float(), pc)
					continue
				}
				if a == b || a.differsPlainly(b) {
					pc = in.branch(a == b, pc)
					continue
				}
			case opLess:
				if a, b := &r[in.a()], &r[in.b()]; a.IsNumber() && b.IsNumber() {
					pc = in.branch(a.Float() < b.Float(), pc)
					continue
				}
			case opLessEqual:
				if a, b := &r[in.a()], &r[in.b()]; a.IsNumber() && b.IsNumber() {
					pc = in.branch(a.Float() <= b.Float(), pc)
					continue
				}
			case opLessK:
				if a := &r[in.a()]; a.IsNumber() {
					pc = in.branch(a.Float() < p.constants[in.b()].Float(), pc)
					continue
				}
			case opLessEqualK:
				if a := &r[in.a()]; a.IsNumber() {
					pc = in.branch(a.Float() <= p.constants[in.b()].Float(), pc)
					continue
				}
			case opGreaterK:
				if a := &r[in.a()]; a.IsNumber() {
					pc = in.branch(a.Float() > p.constants[in.b()].Float(), pc)
					continue
				}
			case opGreaterEqualK:
				if a := &r[in.a()]; a.IsNumber() {
					pc = in.branch(a.Float() >= p.constants[in.b()].Float(), pc)
					continue
				}

			case opForLoop:
				if s.fuel--; s.fuel >= 0 {
					limit, step := r[in.a()+1].Float(), r[in.a()+2].Float()
					if i := r[in.a()].Float() + step; step > 0 && i <= limit || !(step > 0) && limit <= i {
						r[in.a()].setNumber(i)
						r[in.a()+3].setNumber(i)
						pc = in.k()
					}
					continue
				}
			case opIterate:
				// The next item of an array is the same for pairs and ipairs.
				iterator, state, control := r[in.a()], r[in.a()+1], r[in.a()+2]
				if iterator.isFunction() && iterator.function().iterator != 0 && state.isTable() && in.c() <= 2 {
					t := state.table()
					if i, ok := t.arrayIndex(control); ok && i+1 < len(t.array) && !t.array[i+1].IsNil() {
						r[in.a()+2].setNumber(float64(i + 2))
						r[in.a()+4].setNumber(float64(i + 2))
						r[in.a()+5] = t.array[i+1]
						pc = in.k()
						s.fuel--
						continue
					}
				}

			case opCall:
				callee := r[in.a()]
				if s.fuel--; !callee.isFunction() || in.b() == 0 || s.depth == len(s.frames) || s.fuel < 0 {
					break
				}
				f.pc = int32(pc)
				function, at := callee.function(), int(f.base)+int(in.a())
				if function.proto == nil {
					s.top = at + int(in.b())
					s.callNative(function, at, int(in.c())-1)
					continue reload
				}
				if function.proto.isVararg || at+1+window > len(s.stack) {
					break
				}
				p = function.proto
				r = (*[window]Value)(s.stack[at+1:])
				for i := in.b() - 1; i < p.params; i++ {
					r[i] = Nil
				}
				f = &s.frames[s.depth]
				f.function, f.base, f.results, f.want, f.tails = function, int32(at+1), int32(at), int32(in.c())-1, 0
				s.depth++
				pc = 0
				continue
			case opTailCall:
				callee := r[in.a()]
				if !callee.isFunction() || callee.function().proto != nil || in.b() == 0 || s.depth == len(s.frames) {
					break
				}
				at := int(f.base) + int(in.a())
				f.pc, s.top = int32(pc), at+int(in.b())
				s.callNative(callee.function(), at, allValues)
				continue reload
			case opReturn:
				single := in.b() == 2 || in.b() == 0 && s.top == int(f.base)+int(in.a())+1
				if single && (f.want == 1 || f.want == allValues) {
					s.stack[f.results] = r[in.a()]
					s.top = int(f.results) + 1
				} else if f.want != 0 {
					break
				}
				s.depth--
				continue reload
			}
			f.pc = int32(pc)
			s.step(f, in)
			continue reload
		next:
		}
	}
}

// branch returns where a test goes on.
func (in instruction) branch(outcome bool, pc int) int {
	if outcome == (in.c() != 0) {
		return in.k()
	}
	return pc
}

// setNumber spares the write barrier when v is a number already.
func (v *Value) setNumber(n float64) {
	number := Number(n)
	if v.bits = number.bits; !v.IsNumber() {
		v.ref = number.ref
	}
}

// differsPlainly reports that two values that are not identical need no comparison of text.
func (v Value) differsPlainly(other Value) bool {
	return uint32(v.bits) != uint32(other.bits) || !v.IsString() || !other.IsString()
}

// quickModulo is modulo for a positive quotient, whose floor needs no call.
func quickModulo(a, b float64) (float64, bool) {
	quotient := a / b
	return a - float64(float64(int64(quotient))*b), quotient > 0 && quotient < 1<<53
}

func (s *State) setCell(cell, v Value) {
	if cell.bits != cellBits|s.run && !v.IsNumber() {
		s.escaped = true
	}
	*cell.cell() = v
}
