// Package luatest is what tests of Lua share: a State with every library, and seeded programs.
package luatest

import (
	_ "embed"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/bit"
	"redkite.dev/redkite/server/lua/cjson"
	"redkite.dev/redkite/server/lua/cmsgpack"
	"redkite.dev/redkite/server/lua/stdlib"
	"redkite.dev/redkite/server/lua/structs"
)

// Compute is a script of pure computation. Its one argument is one of ComputePieces.
//
//go:embed compute.lua
var Compute string

// ComputePieces name the parts of Compute.
var ComputePieces = []string{"arithmetic", "calls", "arrays", "objects", "strings", "library", "json"}

// NewState returns a State with every library and read-only globals. It has 32 MiB of memory, and
// ends a run with the error "interrupted" after the given number of polls.
func NewState(polls int) *lua.State {
	s := lua.NewState()
	for _, open := range []func(*lua.State){stdlib.Open, cjson.Open, cmsgpack.Open, structs.Open, bit.Open} {
		open(s)
	}
	s.Globals.Freeze()
	s.StringMetatable.Freeze()
	s.MemoryLimit = 32 << 20
	left := polls
	s.Interrupt = func() {
		if left--; left < 0 {
			left = polls
			s.Abort(lua.String("interrupted"))
		}
	}
	return s
}

// Run runs source with args as its "...". It returns the first result as text, or "error: " and the error.
func Run(s *lua.State, source string, args ...string) string {
	proto, err := lua.Compile(source, "@user_script")
	if err != nil {
		return "error: " + err.Error()
	}
	s.Begin()
	defer s.End()
	s.Push(s.Load(proto))
	for _, arg := range args {
		s.Push(lua.String(arg))
	}
	if err := s.PCall(len(args), 1); err != nil {
		return "error: " + err.Error()
	}
	return string([]byte(s.Pop().String()))
}
