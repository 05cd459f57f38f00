package lua

import "fmt"

// maxIndexHops bounds a chain of __index or __newindex tables.
const maxIndexHops = 100

var (
	eventIndex     = Name("__index")
	eventNewIndex  = Name("__newindex")
	eventCall      = Name("__call")
	eventConcat    = Name("__concat")
	eventEqual     = Name("__eq")
	eventLess      = Name("__lt")
	eventLessEqual = Name("__le")

	arithmeticEvents = [...]Value{
		opAdd: Name("__add"), opSub: Name("__sub"), opMul: Name("__mul"), opDiv: Name("__div"),
		opMod: Name("__mod"), opPow: Name("__pow"), opNegate: Name("__unm"),
	}
)

// MetatableOf returns the metatable of any value, or nil.
func (s *State) MetatableOf(v Value) *Table {
	switch {
	case v.isTable():
		return v.table().meta
	case v.IsString():
		return s.StringMetatable
	}
	return nil
}

// Metamethod returns a field of v's metatable. The event is a Name that lives as long as s.
func (s *State) Metamethod(v, event Value) Value {
	if meta := s.MetatableOf(v); meta != nil {
		return meta.getShared(event)
	}
	return Nil
}

func (s *State) eitherMetamethod(a, b, event Value) Value {
	if handler := s.Metamethod(a, event); !handler.IsNil() {
		return handler
	}
	return s.Metamethod(b, event)
}

// Index returns object[key], with metamethods.
func (s *State) Index(object, key Value) Value { return s.index(object, key, unnamed) }

func (s *State) index(object, key Value, register uint8) Value {
	return s.indexBy((*Table).Get, object, key, register)
}

// field is index for a constant string.
func (s *State) field(object, key Value, register uint8) Value {
	return s.indexBy((*Table).getShared, object, key, register)
}

func (s *State) indexBy(get func(*Table, Value) Value, object, key Value, register uint8) Value {
	for range maxIndexHops {
		if object.isTable() {
			if v := get(object.table(), key); !v.IsNil() {
				return v
			}
		}
		handler := s.Metamethod(object, eventIndex)
		switch {
		case handler.isFunction():
			return s.Call1(handler, object, key)
		case !handler.IsNil():
			object, register = handler, unnamed
		case object.isTable():
			return Nil
		default:
			s.failOperand("index", object, register)
		}
	}
	s.fail("loop in gettable")
	return Nil
}

func (s *State) setIndex(object, key, value Value, register uint8) {
	for range maxIndexHops {
		handler := s.Metamethod(object, eventNewIndex)
		if t := object.Table(); t != nil {
			s.willWrite(t)
			if slot := s.slotFor(t, key); handler.IsNil() || !slot.IsNil() {
				*slot = value
				return
			}
		}
		switch {
		case handler.isFunction():
			s.Call1(handler, object, key, value)
			return
		case handler.IsNil():
			s.failOperand("index", object, register)
		}
		object, register = handler, unnamed
	}
	s.fail("loop in settable")
}

func (s *State) arithmetic(op opcode, a, b Value, registerA, registerB uint8) Value {
	x, okA := a.ToNumber()
	y, okB := b.ToNumber()
	if !okA || !okB {
		if handler := s.eitherMetamethod(a, b, arithmeticEvents[op]); !handler.IsNil() {
			return s.Call1(handler, a, b)
		}
		if okA {
			a, registerA = b, registerB
		}
		s.failOperand("perform arithmetic on", a, registerA)
	}
	switch op {
	case opAdd:
		return Number(x + y)
	case opSub:
		return Number(x - y)
	case opMul:
		return Number(x * y)
	case opDiv:
		return Number(x / y)
	case opMod:
		return Number(modulo(x, y))
	case opPow:
		return Number(Pow(x, y))
	}
	return Number(-x)
}

// concat joins the registers first to last, from the right, and uses them as scratch.
func (s *State) concat(base, first, last int) Value {
	for last > first {
		parts := s.stack[base : base+last+1]
		start := last + 1
		for start > first && parts[start-1].IsText() {
			start--
		}
		if start < last {
			parts[start], last = s.join(parts[start:]), start
			continue
		}
		a, b := parts[last-1], parts[last]
		handler := s.eitherMetamethod(a, b, eventConcat)
		if handler.IsNil() {
			if a.IsText() {
				s.failOperand("concatenate", b, uint8(last))
			}
			s.failOperand("concatenate", a, uint8(last-1))
		}
		last--
		joined := s.Call1(handler, a, b)
		s.stack[base+last] = joined
	}
	return s.stack[base+first]
}

func (s *State) join(parts []Value) Value {
	length := 0
	for i, part := range parts {
		if part.IsNumber() {
			parts[i] = s.NumberText(part.Float())
		}
		length += len(parts[i].text())
	}
	joined, bytes := s.NewBytes(length)
	for _, part := range parts {
		bytes = bytes[copy(bytes, part.text()):]
	}
	return joined
}

func (s *State) equal(a, b Value) bool {
	if RawEqual(a, b) {
		return true
	}
	outcome, _ := s.compareByMetamethod(a, b, eventEqual)
	return outcome
}

// compareByMetamethod applies only when both values have the same handler.
func (s *State) compareByMetamethod(a, b, event Value) (outcome, applies bool) {
	if !a.isTable() || !b.isTable() {
		return false, false
	}
	handler := s.Metamethod(a, event)
	if handler.IsNil() || !RawEqual(handler, s.Metamethod(b, event)) {
		return false, false
	}
	return s.Call1(handler, a, b).Truthy(), true
}

// Less is the < operator. Strings compare by their bytes.
func (s *State) Less(a, b Value) bool {
	if a.IsNumber() && b.IsNumber() {
		return a.Float() < b.Float()
	}
	if a.IsString() && b.IsString() {
		return a.text() < b.text()
	}
	outcome, applies := s.compareByMetamethod(a, b, eventLess)
	if !applies {
		s.failComparison(a, b)
	}
	return outcome
}

func (s *State) lessEqual(a, b Value) bool {
	if a.IsString() && b.IsString() {
		return !s.Less(b, a)
	}
	if outcome, applies := s.compareByMetamethod(a, b, eventLessEqual); applies {
		return outcome
	}
	greater, applies := s.compareByMetamethod(b, a, eventLess)
	if !applies {
		s.failComparison(a, b)
	}
	return !greater
}

func (s *State) failComparison(a, b Value) {
	left, right := a.Kind().String(), b.Kind().String()
	// Lua 5.1 tells types apart by their third letter, so it takes a string and a thread for alike.
	if left[2] == right[2] {
		s.fail(fmt.Sprintf("attempt to compare two %s values", left))
	}
	s.fail(fmt.Sprintf("attempt to compare %s with %s", left, right))
}
