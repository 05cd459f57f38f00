package script

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/bit"
	"redkite.dev/redkite/server/lua/cjson"
	"redkite.dev/redkite/server/lua/cmsgpack"
	"redkite.dev/redkite/server/lua/stdlib"
	"redkite.dev/redkite/server/lua/structs"
	"redkite.dev/redkite/server/resp"
)

// keptBuffer is the largest buffer that a sandbox keeps between runs.
const keptBuffer = 64 << 10

// sandbox is a Lua state whose globals are read-only, and what its redis table needs during a run.
type sandbox struct {
	s       *lua.State
	log     *slog.Logger
	host    Host
	started time.Time // of the first poll, which spares a short run the clock
	replies replies
	out     resp.Writer // to replies
	args    [][]byte
	digits  []byte
}

// newSandbox lets extend add globals before they are frozen.
func newSandbox(log *slog.Logger, extend func(s *lua.State, redis *lua.Table)) *sandbox {
	s := lua.NewState()
	b := &sandbox{s: s, log: log, replies: replies{s: s}}
	b.out.Sink, s.Interrupt = &b.replies, b.poll
	for _, open := range []func(*lua.State){stdlib.Open, cjson.Open, cmsgpack.Open, structs.Open, bit.Open} {
		open(s)
	}
	s.Register(s.Globals, lua.Library{"pcall": pcall})
	if redis := b.openRedis(); extend != nil {
		extend(s, redis)
	}
	forbidMissing(s, s.Globals)
	s.Globals.Freeze()
	s.StringMetatable.Freeze()
	return b
}

func addEvalGlobals(s *lua.State, redis *lua.Table) {
	s.Set(s.Globals, lua.Name("KEYS"), lua.False)
	s.Set(s.Globals, lua.Name("ARGV"), lua.False)
	// Effects are all that is ever replicated, and there is no debugger to stop in or to print to.
	s.Register(redis, lua.Library{
		"replicate_commands": func(s *lua.State) int { return s.Return(lua.True) },
		"breakpoint":         func(s *lua.State) int { return s.Return(lua.False) },
		"debug":              func(*lua.State) int { return 0 },
	})
}

// forbidMissing makes it an error to read a key that t lacks.
func forbidMissing(s *lua.State, t *lua.Table) {
	meta := s.NewTable(0, 1)
	s.Register(meta, lua.Library{"__index": func(s *lua.State) int {
		if !s.Arg(2).IsText() {
			s.Errorf("Second argument to luaProtectedTableError must be a string or number")
		}
		s.Errorf("Script attempted to access nonexistent global variable '%s'", s.CheckString(2))
		return 0
	}})
	s.SetMetatable(t, meta)
}

// pcall gives the text of an error table, as it did when commands raised strings.
func pcall(s *lua.State) int {
	n := stdlib.PCall(s)
	if results := s.Args()[s.Top()-n:]; results[0] == lua.False && results[1].Table() != nil {
		if text := s.Index(results[1], keyErr); text.IsText() {
			return s.Return2(lua.False, text)
		}
		s.Push(lua.Nil)
		return 3
	}
	return n
}

func (b *sandbox) poll() {
	if b.started.IsZero() {
		b.started = time.Now()
	}
	if err := b.host.Poll(time.Since(b.started)); err != nil {
		b.s.Abort(tagged(b.s, keyErr, lua.String(string(resp.AsError(err)))).Value())
	}
}

func (b *sandbox) prepare(host Host, memoryLimit int) {
	b.host, b.started, b.s.MemoryLimit, b.s.Room = host, time.Time{}, memoryLimit, nil
	b.setProtocol(false)
}

func (b *sandbox) setProtocol(resp3 bool) { b.out.RESP3, b.replies.resp3 = resp3, resp3 }

// run writes the reply for the value that call leaves on the stack.
func (b *sandbox) run(name string, r *Request, call func()) (err error) {
	s, before := b.s, len(r.Out.Bytes)
	b.prepare(r.Host, r.MemoryLimit)
	s.Room = budget.Fits
	s.Begin()
	fault := s.Protect(func() {
		call()
		v := s.Pop()
		if t := v.Table(); t != nil && t.Get(keyErr).IsString() {
			err = failure(t, errorText(t.Get(keyErr)))
			return
		}
		(&result{s, r.Out, b.out.RESP3, before + r.MemoryLimit}).write(v, 0)
	})
	if fault != nil {
		r.Out.Bytes = r.Out.Bytes[:before]
		where := fmt.Sprintf(" script: %s, on %s:%d.", name, cmp.Or(fault.Source, "?"), fault.Line)
		err = failure(fault.Value.Table(), describe(fault.Value)+resp.Error(where))
	}
	b.finish()
	return err
}

func (b *sandbox) finish() {
	b.s.End()
	b.host = nil
	if cap(b.out.Bytes) > keptBuffer {
		b.out.Bytes = nil
	}
}

// failure copies text out of the run's memory. t is the error table, or nil.
func failure(t *lua.Table, text resp.Error) error {
	text = resp.Error([]byte(text))
	if t != nil && t.Get(keyCounted).Truthy() {
		return resp.Relayed{Reply: text}
	}
	return text
}

// describe returns the error reply for a value that a script raised.
func describe(v lua.Value) resp.Error {
	t := v.Table()
	if t == nil {
		return "ERR " + resp.Error(cText(lua.String(v.String())))
	}
	if text := t.Get(keyErr); text.IsText() {
		return errorText(lua.String(text.String()))
	}
	return "ERR unknown error"
}
