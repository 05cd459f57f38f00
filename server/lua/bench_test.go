package lua_test

import (
	"testing"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/luatest"
)

func BenchmarkCompute(b *testing.B) {
	proto, err := lua.Compile(luatest.Compute, "@compute")
	if err != nil {
		b.Fatal(err)
	}
	s := luatest.NewState(1 << 30)
	s.MemoryLimit = lua.DefaultMemoryLimit
	for _, piece := range luatest.ComputePieces {
		b.Run(piece, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				s.Begin()
				s.Call1(s.Load(proto), lua.String(piece))
				s.End()
			}
		})
	}
}
