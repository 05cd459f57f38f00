package managed

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func (g *Group) killAll() { g.killTogether(g.Pods()...) }

// killTogether freezes all first, so that none outlives another for long enough to drop it from the in-sync set.
func (g *Group) killTogether(pods ...*Pod) {
	for _, p := range pods {
		_ = p.Signal(syscall.SIGSTOP) // It fails only if the process has ended.
	}
	for _, p := range pods {
		p.Kill()
	}
}

// setAside returns the contents of the logs that a pod has set aside.
func (p *Pod) setAside() (logs []byte) {
	p.group.t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.Dir, "set-aside-2*", "appendonlydir", "*"))
	p.group.must(err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		p.group.must(err)
		logs = append(logs, data...)
	}
	return logs
}

func TestEverythingStopsAndResumesWithNoOperator(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1, DownAfter: time.Second}) // twice that is how long a member tries to hand over
	w := g.Write()
	for _, p := range g.Pods() {
		g.must(p.Signal(syscall.SIGTERM))
	}
	for _, p := range g.Pods() {
		g.must(p.Wait())
	}
	for _, p := range slices.Backward(g.Pods()) {
		p.Revive()
	}
	g.Settle()
	g.awaitNamed(g.Primary(0).Name)
	w.Audit()
}

func TestAnotherInstallAtAnOldAddressIsLeftAlone(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1, NoDNS: true})
	w, gone := g.Write(), g.Primary(0)
	stranger := Prepare(t, g.Options).NewMember()
	stranger.Kill()
	gone.Kill()
	stranger.StartAt(gone.IP())
	servers.Eventually(t, "the voters have asked the stranger", func() bool {
		return strings.Contains(g.Voters[0].Log(), "the server at this address is "+stranger.Name)
	})
	if p := stranger.Describe(); p.Standing != admin.Unassigned || !p.Data.Blank {
		t.Errorf("the stranger is %+v, with %+v", p, p.Data)
	}
	gone.StartAt(NewIP())
	g.Settle()
	w.Audit()
}

func TestEmptiedMembersRefillWithNoOperator(t *testing.T) {
	t.Parallel()
	for name, o := range map[string]Options{"volumes": {Replicas: 1}, "ephemeral": {Replicas: 1, Ephemeral: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := Start(t, o)
			w := g.Write()
			replica := g.Replica(0)
			replica.LoseVolume()
			replica.Revive()
			g.Settle()
			w.Resumes()

			// With the voters frozen, it is back before any of them can have noticed.
			primary := g.Primary(0)
			for _, voter := range g.Voters {
				g.must(voter.Signal(syscall.SIGSTOP))
			}
			primary.LoseVolume()
			primary.Revive()
			wantError(t, primary.Client(), "READONLY", "SET", "k", "v")
			wantError(t, primary.Client(), "MASTERDOWN", "GET", "k")
			if _, err := primary.Do(t.Context(), "PSYNC", "?", "-1"); err == nil || primary.Readiness() != "waiting for a role" {
				t.Errorf("it answers PSYNC with %v, and /readyz with %q", err, primary.Readiness())
			}
			for _, voter := range g.Voters {
				g.must(voter.Signal(syscall.SIGCONT))
			}
			if g.Settle(); g.Primary(0) == primary {
				t.Error("the empty one leads")
			}
			w.Resumes()

			// A container that restarts keeps its directory, and with it the membership.
			primary = g.Primary(0)
			primary.Kill()
			primary.Revive()
			g.Settle()
			w.Audit()
		})
	}
}

func TestACacheThatLostEveryCopyComesBackEmpty(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1, Ephemeral: true, Durability: admin.Async})
	for _, lose := range []func(*Pod){(*Pod).LoseVolume, (*Pod).Kill} {
		g.Primary(0).Client().Must("SET", "k", "v")
		for _, p := range g.Members[0] {
			lose(p)
		}
		for _, p := range g.Members[0] {
			p.Revive()
		}
		g.Settle()
		g.Primary(0).Client().Expect(":0", "DBSIZE")
	}
}

func TestAShardThatLostItsVolumesOpensOnlyByOrder(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{})
	only := g.Members[0][0]
	only.LoseVolume()
	only.Revive()
	g.Await("the shard is down", func(shown admin.Topology) bool {
		return shown.Shards[0].Primary == "" && len(shown.Shards[0].Awaited) == 0
	})
	wantError(t, only.Client(), "READONLY", "SET", "k", "v")
	Order(g, admin.Promote, admin.MemberOrder{Member: only.Name})
	if cause := g.Settle().Shards[0].Cause; cause != admin.Forced {
		t.Errorf("the cause is %q", cause)
	}
}

// rebuild empties the first voters, and has the very first found the next generation.
func (g *Group) rebuild(lost int) {
	g.t.Helper()
	for _, voter := range g.Voters[:lost] {
		voter.LoseVolume()
		voter.StartAt(NewIP())
	}
	g.Charter = *g.Members[0][0].Describe().Charter
	order := admin.RebuildOrder{Charter: g.Hinted(), Members: Addresses(slices.Concat(g.Members...))}
	for range 2 {
		if g.Charter = Call(g.Voters[0], admin.Rebuild, order); g.Charter.Group.Generation <= order.Charter.Group.Generation {
			g.t.Fatalf("the generation is %d", g.Charter.Group.Generation)
		}
	}
	for _, voter := range g.Voters[1:] {
		g.Join(voter)
	}
}

func TestTheGroupIsRebuiltFromItsMembers(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 2, NoDNS: true})
	w := g.Write()
	for _, lost := range []int{2, 3} {
		g.rebuild(lost)
		if shard := g.Settle().Shards[0]; shard.Cause != admin.Rebuilt || shard.Settings != g.Settings() {
			t.Errorf("the shard is %+v", shard)
		}
		w.Resumes()
	}
	g.awaitNamed(g.Primary(0).Name)
	g.Primary(0).Kill()
	w.Audit()
}

func TestClonedVolumesAreAdoptedIntoANewGroup(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	g.Primary(0).Client().Must("SET", "k", "cloned")
	g.killAll()
	clone := Prepare(t, g.Options)
	clone.Voters = []*Pod{clone.NewVoter(), clone.NewVoter(), clone.NewVoter()}
	founder, replica := clone.NewMember(), clone.NewMember()
	for i, p := range append(slices.Clone(clone.Voters), founder, replica) {
		original := g.Pods()[i]
		p.LoseVolume()
		g.must(os.CopyFS(p.Dir, os.DirFS(original.Dir)))
		original.Revive()
		p.Revive()
		if process := p.AwaitStanding(admin.Renamed); process.FormerName != original.Name || process.Charter != nil {
			t.Errorf("the clone is %+v", process)
		}
	}
	g.Settle()
	g.Primary(0).Client().Must("SET", "k", "original")
	wantError(t, founder.Client(), "MASTERDOWN", "GET", "k")
	if shard := founder.Describe().Data.Shard; shard.Primary != g.Members[0][0].Name {
		t.Errorf("the clone remembers %+v", shard)
	}

	clone.Found()
	clone.AddShard(founder)
	clone.AddReplica(0, replica)
	clone.Settle()
	replica.Client().Expect(`$"cloned"`, "GET", "k")
	g.Settle()
	g.Primary(0).Client().Expect(`$"original"`, "GET", "k")
	if !bytes.Contains(replica.setAside(), []byte("cloned")) {
		t.Error("the replica's files were not kept")
	}
}

// damage changes a value in the middle of the log of a pod that does not run.
func (p *Pod) damage(value string) {
	p.group.t.Helper()
	paths, err := filepath.Glob(filepath.Join(p.Dir, "appendonlydir", "*.incr.aof"))
	p.group.must(err)
	data, err := os.ReadFile(paths[len(paths)-1])
	p.group.must(err)
	p.group.must(os.WriteFile(paths[len(paths)-1], bytes.Replace(data, []byte(value), bytes.ToUpper([]byte(value)), 1), 0o600))
}

func TestADamagedLogIsSetAsideOnlyIfThereIsAnotherCopy(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1, Password: "the application's", Durability: admin.Strict})
	damaged, whole := g.Primary(0), g.Replica(0)
	damaged.Client().Must("SET", "k", "precious")
	w := g.Write()
	g.killAll()
	damaged.damage("precious")
	for _, p := range append(slices.Clone(g.Voters), damaged) {
		p.Revive()
	}
	servers.Eventually(t, "it says why", func() bool { return strings.Contains(damaged.Readiness(), "cannot load the data") })
	g.Await("both are found down", func(shown admin.Topology) bool {
		return shown.Leader != "" && shown.Shards[0].Members[0].Down && shown.Shards[0].Members[1].Down
	})
	if p := damaged.Describe(); !p.Data.Damaged || p.Standing != admin.Grouped || damaged.setAside() != nil {
		t.Errorf("with no other copy it is %+v, with %+v", p, p.Data)
	}

	whole.Revive()
	g.Settle()
	damaged.Client().Expect(`$"precious"`, "GET", "k")
	if !bytes.Contains(damaged.setAside(), []byte("PRECIOUS")) {
		t.Error("the damaged files were not kept")
	}
	w.Audit()
}

func TestADamagedMembershipIsSetAsideOnlyIfThereIsAnotherCopy(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	damaged, whole := g.Primary(0), g.Replica(0)
	damaged.Client().Must("SET", "k", "precious")
	g.killTogether(damaged, whole)
	g.Await("both are found down", func(shown admin.Topology) bool {
		return shown.Shards[0].Members[0].Down && shown.Shards[0].Members[1].Down
	})
	g.must(os.Truncate(filepath.Join(damaged.Dir, "redkite-group", "member.json"), 40))
	damaged.Revive()
	if p := damaged.Describe(); !p.Data.Damaged || p.Data.Blank || !strings.Contains(p.Unready, "member.json") || damaged.setAside() != nil {
		t.Errorf("with no other copy it is %+v, with %+v", p, p.Data)
	}
	if reply, err := damaged.Client().Do("GET", "k"); err != nil || reply.Err() == nil {
		t.Errorf("a read got %v, %v", reply, err)
	}

	whole.Revive()
	g.Settle()
	damaged.Client().Expect(`$"precious"`, "GET", "k")
	if !bytes.Contains(damaged.setAside(), []byte("precious")) {
		t.Error("the files were not kept")
	}
}
