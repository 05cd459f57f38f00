package managed

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func (p *Pod) awaitDamaged() admin.Process {
	p.group.t.Helper()
	servers.Eventually(p.group.t, "it says why", func() bool { return strings.Contains(p.Readiness(), "cannot load the data") })
	return p.Describe()
}

func TestRepairLoadsWhatPrecedesTheDamage(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1, Durability: admin.Strict})
	first, second := g.Primary(0), g.Replica(0)
	if _, err := Try(first, admin.Repair, admin.RepairOrder{RunID: first.Describe().RunID}); !admin.Refused.Is(err) {
		t.Fatalf("the repair of a sound server: %v", err)
	}
	for _, value := range []string{"early", "precious", "late", "last"} {
		first.Client().Must("RPUSH", "list", value)
	}
	g.killAll()
	first.damage("precious")
	second.damage("early")
	for _, p := range g.Pods() {
		p.Revive()
	}
	process := first.awaitDamaged()
	second.awaitDamaged()

	damage := Call(first, admin.DescribeDamage, admin.None{})
	if !damage.Repairable || damage.LostCommands != 3 || damage.LostBytes < 100 || damage.LostBytes > 200 || damage.KeptBytes < damage.Offset {
		t.Errorf("three small writes are lost, and the damage is %+v", damage)
	}
	if _, err := Try(first, admin.Repair, admin.RepairOrder{RunID: "another"}); !admin.Refused.Is(err) {
		t.Fatalf("a repair for another run: %v", err)
	}
	kept := Call(first, admin.Repair, admin.RepairOrder{RunID: process.RunID})

	g.Settle()
	g.Primary(0).Client().Must("RPUSH", "list", "new")
	for _, p := range []*Pod{first, second} {
		p.Client().Expect(`*[$"early" $"new"]`, "LRANGE", "list", "0", "-1")
	}
	first.Client().Must("BGREWRITEAOF")
	first.Client().AwaitInfo("aof_rewrite_in_progress", "0")
	if cut, err := os.ReadFile(kept[0]); !bytes.Contains(cut, []byte("PRECIOUS")) || !bytes.Contains(cut, []byte("last")) {
		t.Errorf("what was cut off is not in %q: %v", kept, err)
	}
}

func TestADamagedSnapshotIsNotRepaired(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{})
	only := g.Primary(0)
	only.Kill()
	bases, err := filepath.Glob(filepath.Join(only.Dir, "appendonlydir", "*.base.rdb"))
	g.must(err)
	g.must(os.WriteFile(bases[0], []byte("no snapshot"), 0o600))
	only.Revive()
	process := only.awaitDamaged()
	if damage := Call(only, admin.DescribeDamage, admin.None{}); damage.Repairable || damage.File != bases[0] {
		t.Errorf("the damage is %+v", damage)
	}
	if _, err := Try(only, admin.Repair, admin.RepairOrder{RunID: process.RunID}); !admin.Refused.Is(err) {
		t.Errorf("the repair: %v", err)
	}
}

func TestRepairSeatsTheOnlyCopyWhoseMembershipIsDamaged(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]Options{"alone": {}, "with an emptied replica": {Shards: 1, Replicas: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := Start(t, o)
			only := g.Primary(0)
			only.Client().Must("SET", "k", "precious")
			g.killAll()
			g.must(os.Truncate(filepath.Join(only.Dir, "redkite-group", "member.json"), 40))
			for _, p := range g.Members[0] {
				if p != only {
					p.LoseVolume()
				}
			}
			for _, p := range g.Pods() {
				p.Revive()
			}
			if damage := Call(only, admin.DescribeDamage, admin.None{}); !damage.Repairable || !damage.Membership {
				t.Fatalf("the damage is %+v", damage)
			}
			kept := Call(only, admin.Repair, admin.RepairOrder{RunID: only.Describe().RunID})
			g.Settle()
			g.Primary(0).Client().Must("SET", "new", "write")
			for _, p := range g.Members[0] {
				servers.Eventually(t, p.Name+" has both keys", func() bool { return p.Describe().Data.Keys == 2 })
			}
			only.Client().Expect(`$"precious"`, "GET", "k")
			if old, err := os.ReadFile(kept[0]); len(old) != 40 {
				t.Errorf("the damaged file is not in %q: %v", kept, err)
			}
		})
	}
}

func TestARepairedMembershipDoesNotOutrankACopyThatIsDown(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	damaged, whole := g.Primary(0), g.Replica(0)
	damaged.Client().Must("SET", "k", "precious")
	g.killAll()
	g.must(os.Truncate(filepath.Join(damaged.Dir, "redkite-group", "member.json"), 40))
	for _, p := range append(g.Voters[:3:3], damaged) {
		p.Revive()
	}
	Call(damaged, admin.Repair, admin.RepairOrder{RunID: damaged.Describe().RunID})
	g.Await("the shard waits for the other", func(shown admin.Topology) bool {
		return shown.Shards[0].Primary == "" && slices.Equal(shown.Shards[0].Awaited, []string{whole.Name})
	})
	whole.Revive()
	g.Settle()
	for _, p := range g.Members[0] {
		p.Client().Expect(`$"precious"`, "GET", "k")
	}
}
