package plugin

import (
	"fmt"
	"strings"
	"testing"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/plugin/sample"
	"redkite.dev/redkite/server/admin"
)

const first, second, third = "shop-shard-0-0", "shop-shard-0-1", "shop-shard-0-2"

func trio() *sample.Shop    { return sample.New(v1.ModeSentinel, 1, 3) }
func pair() *sample.Shop    { return sample.New(v1.ModeSentinel, 1, 2) }
func sharded() *sample.Shop { return sample.New(v1.ModeCluster, 3, 2) }
func alone() *sample.Shop   { return sample.New(v1.ModeStandalone, 1, 1) }

// A decision is an order's plan, or its refusal.
type decision struct{ got, want string }

func expect(t *testing.T, decisions []decision) {
	t.Helper()
	for _, d := range decisions {
		if !strings.Contains(d.got, d.want) || d.want == "" && d.got != "" {
			t.Errorf("got %q, want %q", d.got, d.want)
		}
	}
}

func outcome(plan string, err error) string {
	if err != nil {
		return "refused: " + err.Error()
	}
	return plan
}

func TestSwitchover(t *testing.T) {
	plan := func(s *sample.Shop, shard int, name string) string {
		next, err := planSwitchover(s.Report(), shard, name)
		return outcome(next.From+" to "+next.To, err)
	}
	expect(t, []decision{
		{plan(trio(), anyShard, ""), first + " to " + second},
		{plan(trio().Lag(second), anyShard, ""), first + " to " + third},
		{plan(trio(), anyShard, third), first + " to " + third},
		{plan(trio(), anyShard, first), first + " to " + first},
		{plan(sharded(), 2, ""), "shop-shard-2-0 to shop-shard-2-1"},
		{plan(sharded(), anyShard, ""), "refused: shop has 3 shards"},
		{plan(sharded(), 3, ""), "refused: shop has no shard 3"},
		{plan(sharded(), 2, second), "refused: shop-shard-0-1 is in shard 0"},
		{plan(pair(), anyShard, "nobody"), `refused: shop has no member "nobody"; it has ` + first},
		{plan(pair().Lag(second), anyShard, second), "refused: shop-shard-0-1 is syncing"},
		{plan(pair().Strand(second), anyShard, ""), "refused: shard 0 has no replica"},
		{plan(pair().Strand(first), anyShard, ""), "refused: shard 0 has no primary"},
		{plan(pair().Strand("shop-sentinel-1"), anyShard, ""), "refused: no sentinel"},
		{plan(alone(), anyShard, ""), "refused: a standalone server"},
	})
}

func TestPromotion(t *testing.T) {
	plan := func(s *sample.Shop, name string) string {
		next, plan, err := planPromotion(s.Report(), name)
		return outcome(fmt.Sprint(next.Abandoned, " ", plan), err)
	}
	loading := trio().Lag(third).Strand(first)
	loading.Data(second).Loading = true
	expect(t, []decision{
		{plan(pair().Lag(second).Strand(first), second), "[shop-shard-0-0] shop-shard-0-1 will lead shard 0 with the 125,000 keys"},
		{plan(pair().Lag(second).Damage(first), second), "shop-shard-0-0 was in sync and is damaged"},
		{plan(trio().Lag(second).Lag(third).Strand(first), third), "shop-shard-0-1 has come 2.0 KiB further"},
		{plan(trio().Lag(third).Strand(first), third), "refused: shop-shard-0-1 was in sync and runs"},
		{plan(loading, third), "refused: shop-shard-0-1 was in sync and is loading"},
		{plan(pair(), second), "refused: shard 0 is served by shop-shard-0-0"},
		{plan(pair().Strand(first), first), "refused: shop-shard-0-0 is down"},
		{plan(alone(), first), "refused: a standalone server"},
	})
}

func TestRepair(t *testing.T) {
	cut := admin.Damage{File: "log", Offset: 2048, Cause: "bad", Repairable: true, KeptBytes: 2048, LostBytes: 1024, LostCommands: 7}
	plan := func(s *sample.Shop, name string, damage admin.Damage, empty bool) string {
		member, shard, err := chooseDamaged(s.Report(), name)
		if err != nil {
			return outcome("", err)
		}
		return outcome(planRepair(member.Name, shard, damage, empty))
	}
	expect(t, []decision{
		{plan(alone().Damage(first), "", admin.Damage{Repairable: true, Membership: true}, false), "takes its seat again with all that it has"},
		{plan(alone().Damage(first), "", cut, false), "loads the 2.0 KiB before that, and loses every write from there on: about 7 commands, 1.0 KiB"},
		{plan(pair().Strand(second).Damage(first), "", cut, false), "shop-shard-0-1 was in sync and is down: it may have more"},
		{plan(pair().Damage(second), "", cut, false), "refused: shop-shard-0-0 has every write"},
		{plan(pair().Damage(first).Damage(second), "", cut, false), "refused: shop-shard-0-0, shop-shard-0-1 are damaged"},
		{plan(pair(), "", cut, false), "refused: no member"},
		{plan(pair(), first, cut, false), "refused: shop-shard-0-0 is serving, not damaged"},
		{plan(alone().Damage(first), "", cut, true), "leave out --start-empty"},
		{plan(alone().Damage(first), "", admin.Damage{}, false), "add --start-empty"},
		{plan(alone().Damage(first), "", admin.Damage{}, true), "All of its data is lost"},
	})
}

func TestReplacementAndRestart(t *testing.T) {
	replace := func(s *sample.Shop, name string) string { return outcome(planReplacement(s.Report(), name)) }
	cache, unattended := alone(), pair()
	cache.Cluster.Spec.Storage.Ephemeral, unattended.StoppedOperator = true, "redkite-system"
	unready := alone()
	unready.Cluster.Spec.Storage.Ephemeral, unready.Servers[first].Process.Unready = true, "an import holds it"
	expect(t, []decision{
		{replace(pair(), first), "will hand over"},
		{replace(pair().Strand(second), second), "refill from the primary"},
		{replace(pair(), "shop-sentinel-0"), "join the other sentinels"},
		{replace(pair().Lag(second), first), "refused: shop-shard-0-0 may hold the only copy"},
		{replace(alone(), first), "refused: shop-shard-0-0 may hold the only copy"},
		{harmOfRestart(pair().Report(), ""), ""},
		{harmOfRestart(pair().Report(), first), ""},
		{harmOfRestart(pair().Lag(second).Report(), first), "clients are not served"},
		{harmOfRestart(alone().Report(), ""), "clients are not served"},
		{harmOfRestart(cache.Report(), ""), "loses all the data"},
		{harmOfRestart(unready.Report(), first), "loses all the data"},
		{harmOfRestart(unattended.Report(), first), "will not follow"},
	})
}
