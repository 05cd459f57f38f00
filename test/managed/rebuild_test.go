package managed

import (
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func TestAFounderOutlivesVotersThatNeverHeardFromIt(t *testing.T) {
	t.Parallel()
	g := Prepare(t, Options{})
	founder := g.NewMember("--await-role", "no")
	founder.Client().Must("SET", "k", "v")
	voter := g.NewVoter()
	g.Voters, g.Members = []*Pod{voter}, [][]*Pod{{founder}}
	g.Charter = Call(voter, admin.Found, admin.FoundOrder{Voters: Addresses(g.Voters)})
	shard := admin.AddShardOrder{Settings: g.Settings(), Founder: founder.Name}
	Order(g, admin.AddShard, shard)
	voter.LoseVolume()
	Call(founder, admin.Join, admin.JoinOrder{Charter: g.Hinted(), Founder: true})
	voter.Revive()

	order := admin.RebuildOrder{Charter: g.Hinted(), Members: []string{founder.Address()}}
	if _, err := admin.Rebuild.Call(t.Context(), voter, order); !admin.TryAgain.Is(err) {
		t.Fatalf("with no word that there is nothing to remember: %v", err)
	}
	order.Unrecorded = true
	g.Charter = Call(voter, admin.Rebuild, order)
	Order(g, admin.AddShard, shard)
	g.Settle()
	founder.Client().Expect(`$"v"`, "GET", "k")
}

func TestVotersThatAreLostRightAfterARebuildDoNotReuseItsGeneration(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	g.Primary(0).Client().Must("SET", "k", "v")
	// Only the witness hears of the first rebuild, and only the other is heard in the second.
	witness, other := g.Members[0][0], g.Members[0][1]
	g.killTogether(append(g.Voters[:3:3], other)...)
	order := admin.RebuildOrder{Charter: g.Hinted(), Members: Addresses(g.Members[0])}
	rebuild := func() admin.Charter {
		g.Voters[0].LoseVolume()
		g.Voters[0].Revive()
		return Call(g.Voters[0], admin.Rebuild, order)
	}
	first, founded := rebuild(), time.Now()
	servers.Eventually(t, "the witness has heard", func() bool { return witness.Describe().Charter.Group == first.Group })
	g.killTogether(g.Voters[0], witness)
	other.Revive()
	servers.Eventually(t, "a pod could have restarted", func() bool { return time.Since(founded) > time.Second })
	if g.Charter = rebuild(); g.Charter.Group.Generation <= first.Group.Generation {
		t.Fatalf("generation %d follows %d", g.Charter.Group.Generation, first.Group.Generation)
	}
	g.Voters = g.Voters[:1]
	witness.Revive()
	g.Settle()
	g.Primary(0).Client().Expect(`$"v"`, "GET", "k")
}
