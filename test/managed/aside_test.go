package managed

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

// awaitAside waits until a pod has so many directories that were set aside for good, and so many that expire.
func (p *Pod) awaitAside(lasting, expiring int) {
	p.group.t.Helper()
	var all []string
	err := servers.Until("the directories are as expected", func() bool {
		var err error
		all, err = filepath.Glob(filepath.Join(p.Dir, "set-aside-*"))
		p.group.must(err)
		marked, err := filepath.Glob(filepath.Join(p.Dir, "set-aside-*-expiring"))
		p.group.must(err)
		return len(all) == lasting+expiring && len(marked) == expiring
	})
	if err != nil {
		p.group.t.Fatalf("%s has %q, want %d that last and %d that expire", p.Name, all, lasting, expiring)
	}
}

// awaitRecord waits until a pod's record of its shard is as wanted.
func (p *Pod) awaitRecord(what string, wanted func(*admin.Shard) bool) {
	p.group.t.Helper()
	servers.Eventually(p.group.t, p.Name+" knows that "+what, func() bool {
		record := p.Describe().Data.Shard
		return record != nil && wanted(record)
	})
}

func (p *Pod) awaitUnseated() {
	p.group.t.Helper()
	p.awaitRecord("it has no seat", func(record *admin.Shard) bool {
		return !slices.ContainsFunc(record.Members, func(seat admin.Seat) bool { return seat.Name == p.Name })
	})
}

func TestAShardThatComesAndGoesKeepsOnlyItsLastFiles(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 2, Replicas: 1})
	members := slices.Clone(g.Members[1])
	for _, value := range []string{"earlier", "later"} {
		g.Primary(1).Client().Must("SET", "foo", value)
		g.Move(1, 0, 8192, 16383)
		for _, p := range members {
			p.awaitRecord("its shard has no slots", func(record *admin.Shard) bool { return len(record.Slots) == 0 })
		}
		g.RemoveShard()
		g.Primary(0).Client().Expect(":1", "DEL", "foo")
		for _, p := range members {
			p.SetAside()
			if p.awaitAside(0, 1); !bytes.Contains(p.setAside(), []byte(value)) {
				t.Errorf("%s has not kept the files with %q", p.Name, value)
			}
		}
		g.AddShard(members[0])
		g.AddReplica(1, members[1])
		g.Settle()
		g.Move(0, 1, 8192, 16383)
		g.Settle()
	}
}

func TestARetiredMembersFilesExpireUnlessARepairCutThem(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	w, leaver, stayer := g.Write(), g.Primary(0), g.Replica(0)
	Order(g, admin.Switchover, admin.MemberOrder{Member: stayer.Name})
	cycle := func() {
		g.Settle()
		g.Retire(0, leaver)
		leaver.awaitUnseated()
		leaver.SetAside()
		g.AddReplica(0, leaver)
	}
	for range 2 {
		cycle()
		leaver.awaitAside(0, 1)
	}
	g.Settle()
	g.must(os.WriteFile(filepath.Join(leaver.Dir, "appendonlydir", "appendonly.aof.1.incr.aof.7-1.cut"), []byte("writes"), 0o600))
	cycle()
	leaver.awaitAside(1, 1)
	w.Audit()
}

func TestAMemberThatWasGivenUpKeepsTheWritesThatOnlyItHas(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Replicas: 1})
	lost, behind := g.Primary(0), g.Replica(0)
	g.must(behind.Stop())
	lost.Client().Must("SET", "k", "precious")
	lost.Kill()
	behind.Revive()
	g.Await("the shard is down", func(shown admin.Topology) bool {
		return slices.ContainsFunc(shown.Shards[0].Members, func(seat admin.Seat) bool { return seat.Name == lost.Name && seat.Down })
	})
	g.Retire(0, lost)
	Order(g, admin.Promote, admin.MemberOrder{Member: behind.Name})
	g.Await("the seat is gone", func(shown admin.Topology) bool { return len(shown.Shards[0].Members) == 1 })

	lost.Revive()
	lost.SetAside()
	if lost.awaitAside(1, 0); !bytes.Contains(lost.setAside(), []byte("precious")) {
		t.Error("the files were not kept")
	}
	g.AddReplica(0, lost)
	g.Settle()
}
