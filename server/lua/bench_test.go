package lua_test

import (
	"os"
	"testing"

	"redkite.dev/redkite/server/lua"
	"redkite.dev/redkite/server/lua/luatest"
)

func BenchmarkCompute(b *testing.B) {
	source, err := os.ReadFile("testdata/compute.lua")
	if err != nil {
		b.Fatal(err)
	}
	proto, err := lua.Compile(string(source), "@compute")
	if err != nil {
		b.Fatal(err)
	}
	s := luatest.NewState(1 << 30)
	for _, piece := range []string{"arithmetic", "calls", "arrays", "objects", "strings", "library", "json"} {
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
