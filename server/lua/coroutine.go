package lua

// Coroutine is a Lua thread. It needs no goroutine: Lua 5.1 yields only through Lua frames, so a
// yield is a return from the interpreter and a resume is a call to it.
type Coroutine struct {
	// thread is the coroutine's own, except while it runs: then it is its resumer's.
	thread  thread
	resumer *Coroutine
	status  Status
	nesting int // the State's, while the coroutine's own Lua code runs
	run     uint64
}

// Status is what a coroutine is doing.
type Status uint8

// The states of a coroutine. A Normal one has resumed another.
const (
	Suspended Status = iota
	Running
	Normal
	Dead
)

func (s Status) String() string { return [...]string{"suspended", "running", "normal", "dead"}[s] }

// yielding is the result count of a native that yields.
const yielding = -1

// Status returns what c is doing.
func (c *Coroutine) Status() Status { return c.status }

// NewCoroutine returns a coroutine that will run body, a Lua function.
func (s *State) NewCoroutine(body Value) *Coroutine {
	const slots = window + 32
	s.Charge(slots * valueSize)
	c := &Coroutine{thread: newThread(slots), run: s.run}
	c.thread.stack[0], c.thread.top = body, 1
	return c
}

// Running returns the coroutine that runs, or nil in the main program.
func (s *State) Running() *Coroutine { return s.running }

// Yield suspends the running coroutine with the native's arguments. The native returns its result.
func (s *State) Yield() int {
	if s.running == nil || s.nesting != s.running.nesting {
		s.fail("attempt to yield across metamethod/C-call boundary")
	}
	s.running.status = Suspended
	return yielding
}

// Resume runs c with the top args values, which it replaces with the n that c yields or returns.
func (s *State) Resume(c *Coroutine, args int) (n int, err *Error) {
	s.top -= args
	switch {
	case c.status != Suspended:
		return 0, &Error{Value: String("cannot resume " + c.status.String() + " coroutine")}
	case s.nesting+1 >= MaxNesting:
		return 0, &Error{Value: String(nestingOverflow)}
	}
	if c.run != s.run {
		s.escaped = true
	}
	var results []Value
	if err := s.Protect(func() { results = s.runCoroutine(c, s.stack[s.top:s.top+args]) }); err != nil {
		return 0, err
	}
	if !s.MakeRoom(len(results) + 1) {
		s.Errorf("too many results to resume")
	}
	for _, v := range results {
		s.Push(v)
	}
	return len(results), nil
}

func (s *State) runCoroutine(c *Coroutine, args []Value) (results []Value) {
	if s.running != nil {
		s.running.status = Normal
	}
	s.nesting++
	c.resumer, c.status, c.nesting, s.running = s.running, Running, s.nesting, c
	s.thread, c.thread = c.thread, s.thread

	s.needStack(s.top + len(args))
	for _, v := range args {
		s.Push(v)
	}
	if s.depth == 0 {
		s.enter(0, allValues, unnamed)
	} else {
		s.leaveFrame(s.top-len(args), len(args))
	}
	s.execute(0)

	s.nesting--
	if c.status == Suspended {
		results, s.top = s.Args(), s.base
		s.leave(Suspended)
	} else {
		results = s.stack[:s.top]
		s.leave(Dead)
	}
	return results
}

// leave switches from the running coroutine back to its resumer.
func (s *State) leave(status Status) {
	c := s.running
	s.thread, c.thread = c.thread, s.thread
	s.running, c.resumer, c.status = c.resumer, nil, status
	if s.running != nil {
		s.running.status = Running
	}
	if status == Dead {
		c.thread = thread{}
	}
}
