package managed

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/test/servers"
)

func TestAShardThatWasRemovedBringsNoStaleKeyBack(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 2, Replicas: 1})
	w, away, present := g.Write(), g.Replica(1), g.Primary(1)
	const key, slot = "foo", 12182
	present.Client().Must("SET", key, "stale")
	refused(t, g.Voters[0], admin.RemoveShard, admin.ShardOrder{Shard: 1}, "still has slots")
	refused(t, g.Voters[0], admin.AssignSlots, admin.SlotsOrder{Slots: []admin.SlotRange{{First: slot, Last: slot}}}, "belongs to")
	refused(t, g.Voters[0], admin.AssignSlots, admin.SlotsOrder{Slots: []admin.SlotRange{{First: 2, Last: 1}}}, "not a range")
	refused(t, g.Voters[0], admin.MoveSlots, admin.Move{To: 2}, "no shard 2")
	g.must(away.Stop())
	g.Move(1, 0, 8192, 16383)
	for range 2 {
		Order(g, admin.RemoveShard, admin.ShardOrder{Shard: 1})
	}
	g.Members = g.Members[:1]
	present.AwaitStanding(admin.Removed)
	g.Primary(0).Client().Expect(":1", "DEL", key)

	// The shard is made again, and one that never heard of its end is to found it.
	Order(g, admin.AddShard, admin.AddShardOrder{Shard: 1, Settings: g.Settings(), Founder: away.Name})
	away.Revive()
	present.Kill()
	present.Revive()
	away.SetAside()
	present.SetAside()
	g.AddShard(away)
	g.AddReplica(1, present)
	g.Settle()
	g.Move(0, 1, 8192, 16383)
	g.Settle()
	g.Primary(1).Client().Expect(":0", "EXISTS", key)
	if !bytes.Contains(away.setAside(), []byte("stale")) {
		t.Error("the files were not kept")
	}
	w.Audit()
}

func TestAMoveThatBeginsDuringALongScriptSilencesNoMember(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 2, Replicas: 1})
	const key, slot = "foo", 12182
	source, replica := g.Primary(1), g.Replica(1)
	source.Client().Must("SET", key, "kept")
	var killers []servers.Client
	for _, p := range []*Pod{source, replica} {
		scripted, other := p.Client(), p.Client()
		_, err := p.Do(t.Context(), "CONFIG", "SET", "busy-reply-threshold", "10")
		g.must(err)
		scripted.Send("EVAL", "while true do end", "0")
		g.must(scripted.Flush())
		servers.Eventually(t, "the server is busy", func() bool {
			reply, err := other.Do("PING")
			return err == nil && strings.HasPrefix(reply.Text, "BUSY")
		})
		killers = append(killers, other)
	}
	Order(g, admin.MoveSlots, admin.Move{From: 1, To: 0, Slots: []admin.SlotRange{{First: slot, Last: slot}}})
	// Each record is saved by the goroutine that answers the voters, so a second shows that the first did not stop it.
	settings := g.Settings()
	for range 2 {
		settings.DownAfter += time.Second
		Order(g, admin.Configure, admin.ConfigureOrder{Shard: 1, Settings: settings})
		for _, p := range []*Pod{source, replica} {
			servers.Eventually(t, p.Name+" follows the record", func() bool { return p.Describe().Data.Shard.DownAfter == settings.DownAfter })
		}
	}
	for _, killer := range killers {
		killer.Must("SCRIPT", "KILL")
	}
	g.Settle()
	servers.Eventually(t, "the key has moved", func() bool {
		reply, err := g.Primary(0).Client().Do("GET", key)
		return err == nil && reply.Text == "kept"
	})
}

func TestAMemberOfAClusterSaysSoBeforeItHasLoaded(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 1, Ephemeral: true})
	p := g.Primary(0)
	p.Kill()
	g.must(os.WriteFile(filepath.Join(p.Dir, "dump.rdb"), []byte("it never loads"), 0o600))
	p.Revive()
	c := p.Client()
	if reply, err := c.Do("CLUSTER", "SLOTS"); err != nil || !strings.HasPrefix(reply.Text, "LOADING") || c.Must("HELLO", "2").Field("mode").Text != "cluster" {
		t.Errorf("CLUSTER SLOTS got %v, %v, and HELLO %v", reply, err, c.Must("HELLO", "2"))
	}
}

func TestWritesThatNoJournalCountedReachNewMembersAndShards(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 2, Ephemeral: true})
	for shard := range g.Members {
		g.Primary(shard).Client().AwaitInfo("repl_backlog_active", "0")
	}
	source := g.Primary(1)
	c := source.Client()
	offset := source.Describe().Data.Offset
	if c.Must("SET", "foo", "uncounted"); source.Describe().Data.Offset != offset {
		t.Error("the write was journalled")
	}
	w := g.Write()
	g.Move(1, 0, 8192, 16383)
	w.Resumes()
	first := g.Primary(0)
	g.AddReplica(0, g.NewMember())
	g.Settle()
	w.Resumes()
	first.Kill()
	g.Members[0][1].Client().AwaitInfo("role", "master")
	w.Resumes()
	g.Members[0][1].Client().Expect(`$"uncounted"`, "GET", "foo")
	w.Audit()
}

func TestASnapshotOfWritesThatNoJournalCountedIsLoaded(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{Shards: 1, Ephemeral: true})
	p := g.Primary(0)
	c := p.Client()
	c.AwaitInfo("repl_backlog_active", "0")
	c.Must("SET", "k", "saved")
	c.Must("SAVE")
	p.Kill()
	p.Revive()
	g.Settle()
	p.Client().Expect(`$"saved"`, "GET", "k")
}

func TestAGroupEntersAndLeavesClusterMode(t *testing.T) {
	t.Parallel()
	g := Start(t, Options{})
	w, only := g.Write(), g.Members[0][0]
	held, sentinel := only.Client(), g.Voters[2].Connect(t)
	clustered := g.Settings()
	clustered.Clustered = true
	held.Must("SET", "high", "1")
	held.Must("MOVE", "high", "3")
	refused(t, g.Voters[0], admin.Configure, admin.ConfigureOrder{Settings: clustered}, "database 3")
	held.Must("SELECT", "3")
	held.Must("DEL", "high")
	held.Must("SELECT", "0")

	Order(g, admin.Configure, admin.ConfigureOrder{Settings: clustered})
	held.AwaitInfo("cluster_enabled", "1")
	servers.Eventually(t, "the cluster is up", func() bool { return strings.Contains(held.Must("CLUSTER", "INFO").Text, "cluster_state:ok") })
	if node := held.Must("CLUSTER", "SLOTS").Elems[0].Elems[2]; node.Elems[0].Text != only.Name || node.Elems[1].Text != strconv.Itoa(only.Port) {
		t.Errorf("the slots are on %v", node)
	}
	sentinel.Expect("*[]", "SENTINEL", "MASTERS")
	refused(t, only, admin.StandAlone, admin.None{}, "clustered")
	w.Resumes()

	Order(g, admin.Configure, admin.ConfigureOrder{Settings: g.Settings()})
	held.AwaitInfo("cluster_enabled", "0")
	g.awaitNamed(only.Name)
	Call(only, admin.StandAlone, admin.None{})
	held.Must("MSET", "a", "1", "b", "2")
	w.Audit()
}
