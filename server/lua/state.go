// Package lua compiles and runs Lua 5.1. It knows nothing of Redis, and has no libraries: they are
// the packages beneath it.
//
// What a script can observe is as in Lua 5.1: error texts, number formats, the border of a table with
// holes, the order of pairs. No script can end the process: memory, call depth and nesting have
// limits, and anything that runs for long calls State.Interrupt.
//
// A State serves one goroutine at a time. Its methods raise Lua errors by panicking, so outside
// set-up they are called from a Native or under Protect. A run between Begin and End takes its objects
// from regions that the next run reuses, so a short script allocates nothing on the Go heap.
package lua

import (
	"maps"
	"slices"
)

// Lua 5.1's limits.
const (
	maxCallDepth = 19999
	// MaxNesting bounds calls that pass through Go: metamethods, pcall, resume, sort and the like.
	MaxNesting = 200
	// maxNativeStack bounds the arguments and results that a native function has on the stack.
	maxNativeStack = 8000
)

const (
	// window is how many slots an instruction can name. The stack always has that many above a
	// frame's base, so a register needs no bounds check.
	window    = 256
	mainStack = 2 * window
	// pollInterval is how many loop rounds and calls pass between two calls of Interrupt.
	pollInterval = 20000
	// sparseness oversizes the globals and the libraries, so that a look-up seldom follows a chain.
	sparseness = 4
	// DefaultMemoryLimit is the MemoryLimit of a new State.
	DefaultMemoryLimit = 1 << 30
)

// Native is a function written in Go. It finds its arguments on the stack, pushes its results, and
// returns their count.
type Native func(s *State) int

// Function is a Lua closure or a Native.
type Function struct {
	// Upvalues of a Native are its own to read, and to overwrite with numbers.
	Upvalues []Value
	proto    *Proto
	native   Native
	mark     uint32
	iterator iterator
}

// iterator marks the natives that a for loop runs without calling them.
type iterator uint8

const (
	pairsIterator iterator = iota + 1
	ipairsIterator
)

// IsNative reports whether f is written in Go.
func (f *Function) IsNative() bool { return f.proto == nil }

// frame is a call in progress.
type frame struct {
	function *Function
	pc       int32 // the next instruction
	base     int32 // where its registers, or a native's arguments, start
	results  int32 // where the callee was, and its results go
	want     int32 // how many results, or allValues
	varargs  int32 // how many extra arguments lie just below base
	tails    int32 // how many frames it has replaced by tail calls
}

// thread is the stack of the main program or of a coroutine.
type thread struct {
	stack  []Value
	frames []frame
	depth  int // frames in use
	base   int // of the running native
	top    int // the first free slot, for natives and open lists of values
}

func newThread(slots int) thread {
	return thread{stack: make([]Value, slots), frames: make([]frame, 8)}
}

// State is one Lua world.
type State struct {
	thread
	fuel    int // work left before the next poll
	nesting int
	running *Coroutine
	memory

	// Globals is the table of global variables.
	Globals *Table
	// StringMetatable is the metatable that all strings share.
	StringMetatable *Table
	// MemoryLimit bounds the live bytes of a run. They are measured now and then, so a run may pass
	// it by a quarter before it is ended.
	MemoryLimit int
	// Room, if set, says whether the process can take more bytes. Only a run that has taken much asks.
	Room func(bytes int64) bool
	// Interrupt, if set, is called now and then while a run goes on. It may call Abort.
	Interrupt func()
}

// NewState returns a State with empty globals.
func NewState() *State {
	s := &State{thread: newThread(mainStack), fuel: pollInterval, MemoryLimit: DefaultMemoryLimit}
	s.run, s.credit = 1, auditInterval
	s.resetRegions(0)
	s.Globals = s.NewTable(0, 64*sparseness)
	return s
}

// Work accounts for n steps of a native's own, so that a long one can be interrupted.
func (s *State) Work(n int) {
	if s.fuel -= n; s.fuel < 0 {
		s.poll()
	}
}

// refuel allows fewer steps the larger the largest object is, since one step may read all of it.
func (s *State) refuel() {
	const bytesPerPoll, fewestSteps = 1 << 30, 16
	if s.fuel = pollInterval; s.largest > bytesPerPoll/pollInterval {
		s.fuel = max(bytesPerPoll/s.largest, fewestSteps)
	}
}

func (s *State) poll() {
	if s.held {
		return
	}
	s.refuel()
	if s.Interrupt != nil {
		s.Interrupt()
	}
}

// Load returns the function that runs a compiled chunk.
func (s *State) Load(p *Proto) Value {
	f := &s.functions.take(s, 1)[0]
	f.proto = p
	return f.Value()
}

// NewNative returns a function that calls native. Any Value that it needs must be among upvalues.
func (s *State) NewNative(native Native, upvalues ...Value) Value {
	f := &s.functions.take(s, 1)[0]
	f.native, f.Upvalues = native, s.values.take(s, len(upvalues))
	copy(f.Upvalues, upvalues)
	return f.Value()
}

// Library is functions by name.
type Library map[string]Native

// Register puts functions into t, in an order that is the same in every State.
func (s *State) Register(t *Table, functions Library) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		s.Set(t, Name(name), s.NewNative(functions[name]))
	}
}

// NewLibrary makes a global table of functions.
func (s *State) NewLibrary(name string, functions Library) *Table {
	t := s.NewTable(0, len(functions)*sparseness)
	s.Register(t, functions)
	s.Set(s.Globals, Name(name), t.Value())
	return t
}

// NewNext returns the function next.
func (s *State) NewNext() Value {
	next := s.NewNative(func(s *State) int {
		key, value := s.Next(s.CheckTable(1), s.Arg(2))
		if key.IsNil() {
			return s.Return(Nil)
		}
		return s.Return2(key, value)
	})
	next.function().iterator = pairsIterator
	return next
}

// NewIpairsStep returns the iterator that ipairs gives.
func (s *State) NewIpairsStep() Value {
	step := s.NewNative(func(s *State) int {
		i := s.CheckInt(2) + 1
		if value := s.CheckTable(1).At(i); !value.IsNil() {
			return s.Return2(Int(i), value)
		}
		return 0
	})
	step.function().iterator = ipairsIterator
	return step
}
