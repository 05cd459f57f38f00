// Package script runs EVAL scripts and functions as Redis does: the sandbox, the redis table, the
// conversions between replies and Lua values, the cache of scripts and the function libraries.
//
// It knows no client and no keyspace: a Host runs the commands. One script runs at a time, and the
// caller's lock guards an Engine. A command is never cut short: an interrupt or a lack of memory that
// comes up while one runs takes effect after it.
package script

import (
	"log/slog"
	"time"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/resp"
)

// Host is the server, as one run of a script sees it.
type Host interface {
	// Call runs a command, which either writes one reply to out or fails. It must not change or keep args.
	Call(args [][]byte, out *resp.Writer) error
	// Permits reports whether the caller's user may run a command.
	Permits(args [][]byte) (bool, error)
	// Poll is called now and then during a run that is not over at once. An error ends the run.
	Poll(running time.Duration) error
}

// Request is one call of a script or a function.
type Request struct {
	Host        Host
	Keys, Args  [][]byte
	Out         *resp.Writer
	MemoryLimit int
}

// Engine is the scripts and the functions of one server. Each sort has a Lua state of its own.
type Engine struct {
	Scripts Cache

	log        *slog.Logger
	evaluator  *sandbox
	keys, argv *lua.Value // the globals KEYS and ARGV
	functions  libraries
}

// New returns an Engine with no scripts. redis.log writes to log.
func New(log *slog.Logger) *Engine {
	e := &Engine{log: log}
	e.FlushScripts()
	return e
}

// FlushScripts forgets every script, and the settings that scripts gave to cjson.
func (e *Engine) FlushScripts() {
	e.Scripts.Flush()
	e.evaluator = newSandbox(e.log, addEvalGlobals)
	globals := e.evaluator.s.Globals
	e.keys, e.argv = globals.Slot(lua.String("KEYS")), globals.Slot(lua.String("ARGV"))
}

// Eval runs a script, and either writes its reply or fails.
func (e *Engine) Eval(s *Script, r *Request) error {
	e.Scripts.Use(s)
	b := e.evaluator
	err := b.run(s.Digest, r, func() {
		*e.keys, *e.argv = b.s.NewStrings(r.Keys).Value(), b.s.NewStrings(r.Args).Value()
		b.s.Push(b.s.Load(s.proto))
		b.s.Call(0, 1)
	})
	*e.keys, *e.argv = lua.False, lua.False
	return err
}

// Call runs a function, and either writes its reply or fails.
func (e *Engine) Call(f *Function, r *Request) error {
	b := e.functions.sandbox
	return b.run(f.Name, r, func() {
		b.s.Push(f.callback)
		b.s.Push(b.s.NewStrings(r.Keys).Value())
		b.s.Push(b.s.NewStrings(r.Args).Value())
		b.s.Call(2, 1)
	})
}

// Usage is what an Engine holds. Sizes are in bytes; code is compiled code with what it keeps.
type Usage struct {
	Scripts, Libraries, Functions int
	ScriptSource, ScriptCode      int
	LibrarySource, LibraryCode    int
}

// Usage counts what e holds.
func (e *Engine) Usage() Usage {
	c, l := &e.Scripts, &e.functions
	return Usage{c.Len(), len(l.byName), len(l.byFunction), c.sourceBytes, c.codeBytes, l.sourceBytes, l.codeBytes}
}
