package formation_test

import (
	"context"
	"os/exec"
	"strings"
	"testing"

	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

// manage runs redis-cli --cluster, which has to succeed and to say something.
func manage(t *testing.T, want string, args ...string) {
	t.Helper()
	path, err := servers.Tool("redis", "redis-cli")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), servers.Patience)
	defer cancel()
	cli := exec.CommandContext(ctx, path, append([]string{"--cluster"}, args...)...)
	cli.Stdin = strings.NewReader("yes\nyes\n")
	if out, err := cli.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		t.Fatalf("redis-cli --cluster %v: %v, and want %q in\n%s", args, err, want, out)
	}
}

func TestRedisCLIManagesACluster(t *testing.T) {
	t.Parallel()
	const covered = "All 16384 slots covered"
	nodes, create := []*cluster.Node{}, []string{"create", "--cluster-replicas", "1"}
	for range 6 {
		n := lone(t)
		nodes, create = append(nodes, n), append(create, n.Addr)
	}
	first := nodes[0]
	manage(t, covered, create...)
	awaitShape(t, 5, nodes...)
	key := cluster.KeyIn(7)
	first.Connect(t).Must("SET", key, "v")
	manage(t, "All nodes agree about slots configuration", "check", nodes[5].Addr)
	manage(t, "1 keys | 5461 slots | 1 slaves", "info", first.Addr)

	first.Connect(t).Must("CLUSTER", "DELSLOTS", "7", "8")
	servers.Eventually(t, "all know of the gap", func() bool {
		for _, n := range nodes {
			if cluster.Fields(n.Ask("CLUSTER", "INFO").Text)["cluster_slots_assigned"] != "16382" {
				return false
			}
		}
		return true
	})
	manage(t, "Covering slot 7 with "+first.Addr, "fix", first.Addr)
	awaitValue(t, first, key, "v")

	empty, replica := lone(t), lone(t)
	manage(t, "New node added correctly", "add-node", empty.Addr, first.Addr)
	manage(t, "New node added correctly", "add-node", replica.Addr, first.Addr, "--cluster-slave", "--cluster-master-id", first.ID)
	awaitShape(t, 5, append(nodes, empty, replica)...)
	servers.Eventually(t, "the new replica is in sync", func() bool { return info(first, "group_in_sync") == "3" })
	for _, n := range []*cluster.Node{empty, replica, nodes[5]} {
		manage(t, "Sending CLUSTER RESET SOFT", "del-node", first.Addr, n.ID)
		awaitShape(t, 1, n)
		mustSay(t, n, ":0", "DBSIZE")
	}
	awaitShape(t, 5, nodes[:5]...)
	manage(t, covered, "check", first.Addr)
}
