package failover

import (
	"flag"
	"math/rand/v2"
	"testing"
)

var (
	steps = flag.Int("steps", 5, "faults in TestChurn")
	seed  = flag.Uint64("seed", 1, "which faults")
)

// Each fault comes as soon as writes have resumed, while the last one's victim may still be catching up. The
// backlog is so small that it often needs a full copy.
func TestChurn(t *testing.T) {
	g := start(t, plan{args: all("--repl-backlog-size", "16kb")})
	w := g.write()
	random := rand.New(rand.NewPCG(*seed, 0))
	for range *steps {
		victim := g.members[random.IntN(len(g.members))]
		if primary := g.named(); random.IntN(2) == 0 && primary != nil {
			victim = primary
		}
		switch random.IntN(6) {
		case 0:
			victim.Kill()
			must(t, victim.Start())
			w.resumes("a kill")
		case 1:
			must(t, victim.Restart())
			w.resumes("a restart")
		case 2:
			g.whole() // else the shard may rightly wait for the victim
			g.freeze(victim)
			w.resumes("a freeze")
			g.thaw(victim)
		case 3:
			for _, p := range g.others(victim) {
				p.Kill()
			}
			for _, p := range g.others(victim) {
				must(t, p.Start())
			}
			w.resumes("two kills")
		case 4:
			_, _ = ask(g.sentinels[0].Addr, "SENTINEL", "FAILOVER", name) // refused if no replica is in sync
			w.resumes("a switchover")
		case 5:
			_, _ = ask(victim.Addr, "BGREWRITEAOF") // refused if one is running
			victim.Kill()
			must(t, victim.Start())
			w.resumes("a kill during a rewrite")
		}
	}
	w.audit()
}
