package lua

import "math"

// The bytes that each sort of object takes, for the memory limit.
const (
	valueSize    = 16
	nodeSize     = 40
	tableSize    = 80
	functionSize = 48
	frameSize    = 32
)

const (
	// auditInterval is how many bytes are allocated between looks at the limit and the interrupt.
	auditInterval = 1 << 20
	// unaskedBytes is what a run may take however short of memory the process is.
	unaskedBytes = 4 << 20
	// quietRuns is how many runs use the Go heap after one has kept something. It bounds the memory
	// that kept objects pin by sharing a region with garbage.
	quietRuns = 4096
	// maxRegion is the most bytes that one region grows to.
	maxRegion = 2 << 20
	// maxString keeps a length within the bits that a Value has for it.
	maxString = math.MaxInt32
	// keptScratch is the largest buffer that is kept for reuse.
	keptScratch = 64 << 10
)

// region hands out objects that all die when the run ends, which most do. What does not fit comes
// from the Go heap.
type region[T any] struct {
	items    []T
	used     int
	spilled  int // items of this run that did not fit
	itemSize int
}

// take returns n items, zeroed unless they are bytes.
func (r *region[T]) take(s *State, n int) []T {
	start := r.used
	if end := start + n; end <= len(r.items) {
		r.used = end
		return r.items[start:end:end]
	}
	r.spilled += n
	s.Charge(n * r.itemSize)
	return make([]T, n)
}

// recycle takes back every item. A region that was too small grows, up to mostBytes.
func (r *region[T]) recycle(mostBytes int) {
	if r.spilled > 0 {
		r.grow(mostBytes)
	}
	if r.used > 0 {
		clear(r.items[:r.used])
		r.used = 0
	}
}

func (r *region[T]) grow(mostBytes int) {
	wanted := min(2*(r.used+r.spilled), mostBytes/r.itemSize)
	if r.spilled = 0; len(r.items) > 0 && wanted > len(r.items) {
		r.replace(wanted, r.itemSize)
	}
}

func (r *region[T]) replace(items, itemSize int) {
	*r = region[T]{items: make([]T, items), itemSize: itemSize}
}

// memory is a State's allocator and its account.
type memory struct {
	bytes     region[byte]
	values    region[Value]
	nodes     region[node]
	tables    region[Table]
	functions region[Function]

	run     uint64 // numbers the runs, from 1
	escaped bool   // an object of an earlier run may point to one of this run
	quiet   int    // runs left before the regions come back

	credit      int  // bytes left before the next audit
	estimate    int  // no less than the live bytes, as of the last audit
	kept        int  // the estimate when the run began
	largest     int  // allocation so far
	keptLargest int  // when the run began
	tolerated   int  // the estimate may reach this before it is measured again
	buffered    int  // bytes in the Buffers now in use
	held        bool // between Hold and Release
	exhausted   bool // the limit was passed meanwhile
	mark        uint32
	scratch     []byte
}

// resetRegions leaves the regions to the collector and starts new ones, empty if scale is 0.
func (m *memory) resetRegions(scale int) {
	m.bytes.replace(scale*16<<10, 1)
	m.values.replace(scale*1024, valueSize)
	m.nodes.replace(scale*512, nodeSize)
	m.tables.replace(scale*192, tableSize)
	m.functions.replace(scale*96, functionSize)
}

// Begin starts a run whose values the host will not keep: after End, nothing that the run made may be
// used from Go. That lets the next run reuse the memory. What scripts themselves keep, in the tables,
// upvalues and coroutines of earlier runs, is noticed and stays valid.
func (s *State) Begin() {
	s.run++
	s.escaped, s.kept, s.keptLargest, s.credit = false, s.estimate, s.largest, auditInterval
	s.refuel()
	if s.quiet == 0 && len(s.bytes.items) == 0 {
		s.resetRegions(1)
	}
}

// BeginKept starts a run whose values stay valid after End.
func (s *State) BeginKept() {
	s.resetRegions(0)
	s.quiet = quietRuns
	s.Begin()
	s.escaped = true
}

// End finishes a run and empties the stack.
func (s *State) End() {
	allocated := s.estimate - s.kept + auditInterval - s.credit
	if s.escaped {
		s.resetRegions(0)
		s.quiet = quietRuns
		s.estimate += auditInterval - s.credit
	} else {
		most := min(maxRegion, s.MemoryLimit/32)
		if s.bytes.used = 0; s.bytes.spilled > 0 {
			s.bytes.grow(most)
		}
		s.values.recycle(most)
		s.nodes.recycle(most)
		s.tables.recycle(most)
		s.functions.recycle(most)
		s.quiet = max(0, s.quiet-1)
		s.estimate, s.largest = s.kept, s.keptLargest
	}
	// Dead registers would keep a large run's garbage alive.
	if allocated > keptScratch || allocated < 0 {
		s.thread = newThread(mainStack)
	}
	s.top, s.tolerated = 0, 0
}

// Charge counts n bytes that are about to be allocated, and ends the run if they pass the limit.
func (s *State) Charge(n int) {
	s.largest = max(s.largest, n)
	if s.credit -= n; s.credit < 0 {
		s.audit(n)
	}
}

func (s *State) audit(wanted int) {
	s.estimate += auditInterval - s.credit
	s.credit = auditInterval
	if s.estimate > max(s.MemoryLimit, s.tolerated) {
		if s.estimate = s.LiveBytes() + wanted; s.estimate > s.MemoryLimit {
			s.estimate -= wanted
			s.exhaust()
		}
		// A run that stays just under the limit must not be measured at every step.
		s.tolerated = s.estimate + s.MemoryLimit/4
	}
	if s.Room != nil && s.estimate-s.kept > unaskedBytes && !s.Room(int64(wanted+auditInterval)) {
		s.exhaust()
	}
	s.poll()
}

const outOfMemory = "not enough memory"

func (s *State) exhaust() {
	if !s.held {
		s.Abort(String(outOfMemory))
	}
	s.exhausted = true
}

// Hold puts off the interrupt and the memory error until Release, for a host that builds values in the
// middle of work that must not be cut short.
func (s *State) Hold() { s.held = true }

// Fits reports whether the host should go on building, with a string of n bytes next.
func (s *State) Fits(n int) bool {
	s.exhausted = s.exhausted || n > min(s.MemoryLimit, maxString) || n > unaskedBytes && s.Room != nil && !s.Room(int64(n))
	return !s.exhausted
}

// Release ends a Hold.
func (s *State) Release() {
	if s.held = false; s.exhausted {
		s.exhausted = false
		s.exhaust()
	}
}

// NewBytes returns a string of n bytes, and those bytes for the caller to fill at once.
func (s *State) NewBytes(n int) (Value, []byte) {
	if n > maxString {
		s.Abort(String(outOfMemory))
	}
	bytes := s.bytes.take(s, n)
	return adopt(bytes), bytes
}

// NewString returns a copy of text.
func (s *State) NewString(text []byte) Value {
	v, bytes := s.NewBytes(len(text))
	copy(bytes, text)
	return v
}

// NewStrings returns a list of copies of texts.
func (s *State) NewStrings(texts [][]byte) *Table {
	size := 0
	for _, text := range texts {
		size += len(text)
	}
	if size <= len(s.bytes.items)-s.bytes.used {
		t, bytes := s.NewTable(len(texts), 0), s.bytes.take(s, size)
		for i, text := range texts {
			n := copy(bytes, text)
			t.array[i], bytes = adopt(bytes[:n]), bytes[n:]
		}
		return t
	}
	// Outside a region each has its own memory, or one that is kept would pin the rest.
	t := s.NewTable(len(texts), 0)
	s.Push(t.Value())
	for i, text := range texts {
		t.array[i] = s.NewString(text)
	}
	return s.Pop().table()
}

// Substring returns a part of a Lua string. A part of a long one is a copy, so as not to pin the rest.
func (s *State) Substring(text string, start, end int) Value {
	part := String(text[start:end])
	if len(text) <= smallString || end-start == len(text) {
		return part
	}
	return s.NewString(part.Bytes())
}

// Buffer builds a string within the memory limit. B may be appended to after Grow has made room.
type Buffer struct {
	B    []byte
	s    *State
	held int
}

// NewBuffer returns an empty buffer, to be ended by Finish.
func (s *State) NewBuffer() Buffer {
	b := Buffer{B: s.scratch, s: s}
	s.scratch = nil
	return b
}

// Grow makes room for n more bytes.
func (b *Buffer) Grow(n int) {
	if cap(b.B)-len(b.B) < n {
		b.reallocate(n)
	}
}

func (b *Buffer) reallocate(n int) {
	if len(b.B)+n > maxString {
		b.s.Abort(String(outOfMemory))
	}
	size := min(max(len(b.B)+n, cap(b.B)+cap(b.B)/2, 256), maxString)
	b.s.buffered -= b.held
	b.s.Charge(size)
	b.s.buffered += size
	b.B, b.held = append(make([]byte, 0, size), b.B...), size
}

// Add appends text.
func (b *Buffer) Add(text string) {
	b.Grow(len(text))
	b.B = append(b.B, text...)
}

// AddByte appends c.
func (b *Buffer) AddByte(c byte) {
	b.Grow(1)
	b.B = append(b.B, c)
}

// AddText appends a string or a number.
func (b *Buffer) AddText(v Value) {
	if v.IsNumber() {
		b.Grow(MaxNumberLength)
		b.B = AppendNumber(b.B, v.Float())
	} else {
		b.Add(v.Text())
	}
}

// Finish returns the string that was built.
func (b *Buffer) Finish() Value {
	b.s.buffered -= b.held
	if cap(b.B) > keptScratch {
		return adopt(b.B)
	}
	b.s.scratch = b.B[:0]
	return b.s.NewString(b.B)
}
