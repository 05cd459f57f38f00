package managed

import (
	"strconv"
	"testing"

	"redkite.dev/redkite/test/servers"
)

func TestAwaitRoleKeepsAnEmptiedMemberOfPlainSentinelsFromTakingWrites(t *testing.T) {
	t.Parallel()
	g := Prepare(t, Options{})
	primary := &Pod{Process: servers.Start(t, servers.Redkite, "--await-role", "yes"), group: g}
	port := strconv.Itoa(primary.Port)
	replica := servers.Start(t, servers.Redkite, "--await-role", "yes", "--replicaof", "127.0.0.1", port)
	writes := func(p *servers.Process) bool {
		conn, err := p.Dial()
		g.must(err)
		defer conn.Close()
		_, err = conn.Call("INCR", "k")
		return err == nil
	}
	if writes(primary.Process) {
		t.Fatal("it takes writes with no role")
	}
	sentinel := servers.Start(t, servers.Redkite, "--sentinel", "monitor", MasterName, "127.0.0.1", port, "1")
	servers.Eventually(t, "the sentinel has given it a role", func() bool { return writes(primary.Process) })
	primary.Connect(t).AwaitInfo("group_in_sync", "2")

	sentinel.Kill()
	primary.LoseVolume()
	g.must(primary.Start())
	if writes(primary.Process) {
		t.Error("it takes writes with no data")
	}
	g.must(sentinel.Start())
	servers.Eventually(t, "the replica leads", func() bool { return writes(replica) })
	replica.Connect(t).AwaitInfo("group_in_sync", "2")
	primary.Connect(t).Expect(`$"2"`, "GET", "k")
}
