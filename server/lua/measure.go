package lua

// smallString is the length up to which a string is counted at each use, which is cheaper than
// remembering that it was seen.
const smallString = 64

// measurement adds up the memory that a run can still reach.
type measurement struct {
	mark    uint32
	bytes   int
	pending []Value
	seen    map[Value]struct{}
	protos  map[*Proto]struct{}
}

// LiveBytes returns the size of all that the globals and the running code can reach.
func (s *State) LiveBytes() int {
	m := s.newMeasurement()
	m.visit(s.Globals.Value())
	m.thread(&s.thread)
	for c := s.running; c != nil; c = c.resumer {
		m.visit(c.Value())
	}
	live := m.total() + s.buffered
	s.fuel -= live / valueSize
	return live
}

// SizeOf returns the size of all that some values reach.
func (s *State) SizeOf(values ...Value) int {
	m := s.newMeasurement()
	for _, v := range values {
		m.visit(v)
	}
	return m.total()
}

func (s *State) newMeasurement() *measurement {
	s.mark++
	return &measurement{mark: s.mark, seen: map[Value]struct{}{}, protos: map[*Proto]struct{}{}}
}

func (m *measurement) total() int {
	for len(m.pending) > 0 {
		v := m.pending[len(m.pending)-1]
		m.pending = m.pending[:len(m.pending)-1]
		m.expand(v)
	}
	return m.bytes
}

func (m *measurement) visit(v Value) {
	switch v.Kind() {
	case KindString:
		if text := v.text(); len(text) <= smallString || m.isNew(String(text)) {
			m.bytes += len(text)
		}
	case KindTable:
		m.queueOnce(v, &v.table().mark)
	case KindFunction:
		m.queueOnce(v, &v.function().mark)
	case KindThread, kindCell:
		if m.isNew(v) {
			m.pending = append(m.pending, v)
		}
	}
}

func (m *measurement) queueOnce(v Value, mark *uint32) {
	if *mark != m.mark {
		*mark = m.mark
		m.pending = append(m.pending, v)
	}
}

func (m *measurement) isNew(v Value) bool {
	before := len(m.seen)
	m.seen[v] = struct{}{}
	return len(m.seen) > before
}

func (m *measurement) values(values []Value) {
	m.bytes += len(values) * valueSize
	for _, v := range values {
		m.visit(v)
	}
}

func (m *measurement) expand(v Value) {
	switch v.Kind() {
	case KindTable:
		t := v.table()
		m.bytes += tableSize + len(t.nodes)*nodeSize
		m.values(t.array)
		for i := range t.nodes {
			m.visit(t.nodes[i].key)
			m.visit(t.nodes[i].value)
		}
		if t.meta != nil {
			m.visit(t.meta.Value())
		}
	case KindFunction:
		f := v.function()
		m.bytes += functionSize
		m.values(f.Upvalues)
		if _, seen := m.protos[f.proto]; f.proto != nil && !seen {
			m.protos[f.proto] = struct{}{}
			m.bytes += f.proto.Size()
		}
	case KindThread:
		m.thread(&v.Coroutine().thread)
	case kindCell:
		m.bytes += valueSize
		m.visit(*v.cell())
	}
}

func (m *measurement) thread(t *thread) {
	top := t.top
	if t.depth > 0 {
		if f := &t.frames[t.depth-1]; f.function.proto != nil {
			top = max(top, int(f.base)+int(f.function.proto.registers))
		}
	}
	m.values(t.stack[:top])
	m.bytes += (len(t.stack)-top)*valueSize + len(t.frames)*frameSize
}
