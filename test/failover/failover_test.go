package failover

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"redkite.dev/redkite/test/servers"
)

func TestPrimaryKilled(t *testing.T) {
	for name, args := range map[string][]string{
		"on three machines": nil,
		"on one machine":    {"--machine-id", "one"},
		"strict":            {"--appendfsync", "always"},
		"with no log":       {"--appendonly", "no", "--save", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t, plan{args: all(args...)})
			w := g.write()
			old := g.whole()
			old.Kill()
			w.resumes("the kill")
			must(t, old.Start())
			g.whole()
			w.resumes("the old primary's return")
			w.audit()
		})
	}
}

func offset(p *servers.Process) int {
	n, _ := strconv.Atoi(field(p, "master_repl_offset"))
	return n
}

// The write is too large for the sockets to hold, so the frozen replica never gets it whole. That replica is
// promoted, for its priority, and the other has to give the write up.
func TestPrimaryKilledWithAWriteThatOneReplicaHas(t *testing.T) {
	g := start(t, plan{downAfter: patient, args: func(member int) []string {
		return []string{"--replica-priority", []string{"100", "1", "0"}[member]}
	}})
	w := g.write()
	primary, behind, ahead := g.members[0], g.members[1], g.members[2]
	writing, reading, readingReplica := primary.Connect(t), primary.Connect(t), ahead.Connect(t)
	g.freeze(behind)
	const size = 12 << 20
	writing.Send("SET", "undone", strings.Repeat("x", size))
	must(t, writing.Flush())
	g.await("the other replica has the write", func() bool { return offset(ahead) > size })
	for _, c := range []servers.Client{reading, readingReplica} {
		c.Send("STRLEN", "undone")
		must(t, c.Flush())
	}
	for _, p := range []*servers.Process{primary, ahead} {
		g.await("the read has run", func() bool {
			stats, _ := ask(p.Addr, "INFO", "commandstats")
			return strings.Contains(stats.Text, "cmdstat_strlen")
		})
	}
	primary.Kill()
	g.thaw(behind)
	w.resumes("the stall and the kill")
	for what, c := range map[string]servers.Client{"write": writing, "read": reading, "replica's read": readingReplica} {
		if reply, err := c.Receive(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the %s got %v, %v, want a closed connection", what, reply, err)
		}
	}
	must(t, primary.Start())
	if reply := g.settled("EXISTS", "undone"); reply.Int() != 0 {
		t.Error("the write that was never committed is there")
	}
	w.audit()
}

func TestPrimaryKilledWithItsReplicasStalled(t *testing.T) {
	g := start(t, plan{downAfter: patient})
	w := g.write()
	primary, conns := g.leading(1)
	g.freeze(g.others(primary)...)
	before := offset(primary)
	conns[0].Send("SET", "late", strings.Repeat("x", 1<<20))
	must(t, conns[0].Flush())
	g.await("the write has run", func() bool { return offset(primary) > before+1<<20 })
	socket := conns[0].Socket()
	must(t, socket.SetReadDeadline(time.Now().Add(200*time.Millisecond)))
	if _, err := socket.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("a write that no replica has was not held: %v", err)
	}
	primary.Kill()
	g.thaw(g.others(primary)...)
	w.resumes("the stall and the kill")
	must(t, primary.Start())
	w.audit()
}

// The primary goes on alone, so the shard has to wait for it.
func TestPrimaryKilledAfterDroppingItsReplicas(t *testing.T) {
	g := start(t, plan{})
	w := g.write()
	var primary *servers.Process
	g.await("the replicas are frozen under their primary", func() bool {
		primary = g.whole()
		g.freeze(g.others(primary)...)
		if field(primary, "group_role") == "primary" {
			return true
		}
		g.thaw(g.others(primary)...)
		return false
	})
	w.resumes("the freezing of both replicas")
	primary.Kill()
	g.thaw(g.others(primary)...)
	g.await("the sentinels find the primary down and the replicas up", func() bool {
		master, _ := ask(g.sentinels[0].Addr, "SENTINEL", "MASTER", name)
		replicas, err := ask(g.sentinels[0].Addr, "SENTINEL", "REPLICAS", name)
		return strings.Contains(master.String(), "o_down") && err == nil && !strings.Contains(replicas.String(), "s_down")
	})
	must(t, primary.Start())
	w.resumes("the lone primary's restart")
	w.audit()
}

func TestPrimaryFrozen(t *testing.T) {
	g := start(t, plan{})
	w := g.write()
	g.set("colour", "stale")
	old, conns := g.leading(2)
	g.freeze(old)
	w.resumes("the freeze")
	g.successor(old)
	g.set("colour", "fresh")
	// These are waiting in its sockets when it thaws, so they run before it has heard of its successor.
	conns[0].Send("GET", "colour")
	conns[1].Send("SET", "colour", "zombie")
	must(t, errors.Join(conns[0].Flush(), conns[1].Flush()))
	g.thaw(old)
	for _, c := range conns {
		if reply, err := c.Receive(); err == nil && reply.Err() == nil || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("the thawed primary answered %v, %v", reply, err)
		}
	}
	if reply := g.settled("GET", "colour"); reply.Text != "fresh" {
		t.Errorf("the colour is %v", reply)
	}
	w.audit()
}

func TestSwitchoverAndShutdown(t *testing.T) {
	g := start(t, plan{downAfter: patient})
	w := g.write()
	old, conns := g.leading(1)
	g.await("the sentinel takes the order", func() bool {
		_, err := ask(g.sentinels[0].Addr, "SENTINEL", "FAILOVER", name)
		return err == nil
	})
	g.successor(old)
	w.resumes("the switchover")
	if reply, err := conns[0].Receive(); err == nil || errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("an idle client of the old primary got %v, %v, want a closed connection", reply, err)
	}

	primary := g.whole()
	if copies := field(primary, "sync_full"); copies != "0" {
		t.Errorf("the switchover took %s full copies", copies)
	}
	must(t, primary.Stop())
	if log := primary.Log(); !strings.Contains(log[strings.LastIndex(log, "shutting down"):], "waiting") {
		t.Error("the primary did not give up its role before it stopped")
	}
	w.resumes("the primary's SIGTERM")
	must(t, primary.Start())

	replica := g.others(g.whole())[0]
	must(t, replica.Stop())
	w.resumes("a replica's SIGTERM")
	must(t, replica.Start())
	w.audit()
}

func TestReplicaKilledThenFrozen(t *testing.T) {
	g := start(t, plan{})
	w := g.write()
	replica := g.others(g.whole())[0]
	replica.Kill()
	w.resumes("the kill")
	must(t, replica.Start())
	replica = g.others(g.whole())[1]
	g.freeze(replica)
	w.resumes("the freeze")
	g.thaw(replica)
	w.audit()
}

func TestEverythingRestartsAtOnce(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "stopped": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			g := start(t, plan{})
			w := g.write()
			everything := slices.Concat(g.members, g.sentinels)
			for _, p := range everything {
				must(t, p.Signal(signal))
			}
			for _, p := range everything {
				if err := p.Wait(); signal == syscall.SIGTERM {
					must(t, err)
				}
			}
			// The first was never told to follow anyone, and must not lead by itself for that.
			must(t, g.members[0].Start())
			for command, want := range map[string]string{"SET a b": "READONLY", "LLEN " + list: "MASTERDOWN"} {
				if _, err := ask(g.members[0].Addr, strings.Fields(command)...); err == nil || !strings.HasPrefix(err.Error(), want) {
					t.Errorf("%s on a member with no role: got %v, want %s", command, err, want)
				}
			}
			if role := field(g.members[0], "group_role"); role != "waiting" {
				t.Errorf("its role is %q", role)
			}
			for _, p := range everything[1:] {
				must(t, p.Start())
			}
			w.resumes("the restart")
			w.audit()
		})
	}
}

func TestEnrolmentKeepsDataAndClients(t *testing.T) {
	var early servers.Client
	g := start(t, plan{downAfter: patient, members: 2, args: all("--appendonly", "no"), before: func(primary *servers.Process) {
		early = primary.Connect(t)
		early.Must("SET", "old", "data")
	}})
	early.Expect(`$"data"`, "GET", "old")
	for _, p := range g.members {
		c := p.Connect(t)
		for _, command := range []string{"REPLICAOF NO ONE", "REPLICAOF 127.0.0.1 " + strconv.Itoa(g.members[0].Port), "FAILOVER", "CONFIG SET appendonly yes"} {
			if _, err := c.Call(strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), "in a group") {
				t.Errorf("%s: got %v, want a refusal that names the group", command, err)
			}
		}
	}
	g.members[0].Kill()
	g.set("new", "data")
	g.members[1].Connect(t).Expect(`$"data"`, "GET", "old")
}

func TestAutoSyncsOnlyWithNoReplicaElsewhere(t *testing.T) {
	g := start(t, plan{downAfter: patient, args: func(member int) []string {
		return []string{"--machine-id", []string{"here", "here", "elsewhere"}[member]}
	}})
	c := g.members[0].Connect(t)
	synced := func() bool {
		c.Must("SET", "key", "value")
		c.Must("MULTI") // in which WAITAOF does not wait
		c.Must("WAITAOF", "1", "0", "0")
		return c.Must("EXEC").Elems[0].Elems[0].Int() == 1
	}
	g.await("a write is acknowledged before it is synced", func() bool { return !synced() })
	g.members[2].Kill()
	c.AwaitInfo("group_in_sync", "2")
	for range 20 {
		if !synced() {
			t.Fatal("a write was acknowledged that is on one machine and not synced")
		}
	}
}

func TestAsyncWaitsForNoReplica(t *testing.T) {
	g := start(t, plan{downAfter: patient, members: 2, args: all("--sync-replication", "no")})
	primary, replica := g.members[0], g.members[1]
	g.freeze(replica)
	primary.Connect(t).Expect("+OK", "SET", "key", "value")
	g.thaw(replica)
	g.settled("GET", "key")
	primary.Kill()
	g.set("other", "value")
	replica.Connect(t).Expect(`$"value"`, "GET", "key")
}
