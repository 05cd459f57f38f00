package zset

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"redkite.dev/redkite/server/arena"
)

func BenchmarkSet(b *testing.B) {
	for _, size := range []int{100, 1_000_000} {
		var root arena.Ref
		s := At(&root)
		var names []byte
		for i := range size {
			names = fmt.Appendf(names, "member:%09d", i)
			s.Add(names[16*i:], rand.Float64(), 0, defaults)
		}
		member := func() []byte { return names[16*rand.IntN(size):][:16] }
		run := func(name string, operation func()) {
			b.Run(fmt.Sprint(name, size), func(b *testing.B) {
				for b.Loop() {
					operation()
				}
			})
		}
		run("Score", func() { s.Score(member()) })
		run("Update", func() { s.Add(member(), rand.Float64(), 0, defaults) })
		run("Rank", func() { s.Rank(member()) })
		run("Count", func() { s.ByScore(ScoreBound{Score: rand.Float64()}, ScoreBound{Score: 1}) })
		Ops{}.Free(root)
	}
}
