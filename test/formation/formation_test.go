// Package formation_test changes the shape of bare clusters of real processes, by commands and with redis-cli.
package formation_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"redkite.dev/redkite/test/cluster"
	"redkite.dev/redkite/test/servers"
)

func lone(t *testing.T, args ...string) *cluster.Node {
	return cluster.StartNode(t, servers.Redkite, args...)
}

func meet(n *cluster.Node) []string {
	return []string{"CLUSTER", "MEET", "127.0.0.1", strconv.Itoa(n.Port)}
}

func info(n *cluster.Node, field string) string { return cluster.Fields(n.Ask("INFO").Text)[field] }

func known(n *cluster.Node) int { return strings.Count(n.Ask("CLUSTER", "NODES").Text, "\n") }

// awaitShape waits until each of the nodes knows just the others, and so many of them vote.
func awaitShape(t *testing.T, voters int, nodes ...*cluster.Node) {
	t.Helper()
	err := servers.Until("the cluster has its shape", func() bool {
		voting := 0
		for _, n := range nodes {
			if known(n) != len(nodes) || info(n, "cluster_voters") != strconv.Itoa(voters) {
				return false
			} else if info(n, "cluster_voter") == "1" {
				voting++
			}
		}
		return voting == voters
	})
	if err != nil {
		for _, n := range nodes {
			t.Logf("%s:\n%s%s\n%s", n.Addr, n.Ask("CLUSTER", "NODES").Text, n.Ask("INFO", "cluster").Text, n.Log())
		}
		t.Fatal(err)
	}
}

func awaitValue(t *testing.T, n *cluster.Node, key, want string) {
	t.Helper()
	if err := servers.Until(n.Addr+" serves "+key, func() bool { return n.Ask("GET", key).Text == want }); err != nil {
		t.Fatalf("%v: %v\n%s\n%s", err, n.Ask("GET", key), n.Ask("CLUSTER", "NODES").Text, n.Log())
	}
}

func mustSay(t *testing.T, n *cluster.Node, want string, args ...string) {
	t.Helper()
	if got := n.Ask(args...).String(); !strings.Contains(got, want) {
		t.Errorf("%v gave %s, want %s", args, got, want)
	}
}

func changePort(t *testing.T, n *cluster.Node) {
	port, err := servers.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	n.Port, n.Addr = port, "127.0.0.1:"+strconv.Itoa(port)
}

func freeze(t *testing.T, nodes ...*cluster.Node) {
	for _, n := range nodes {
		if err := n.Signal(syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRepliesAreThoseOfRedis(t *testing.T) {
	t.Parallel()
	nodes := []*cluster.Node{lone(t), cluster.StartNode(t, servers.Redis)}
	conns := []servers.Client{nodes[0].Connect(t), nodes[1].Connect(t)}
	for line := range strings.Lines(`addslots x
		addslots 16384
		addslots 1 1
		addslots 1 2
		addslots 3 2
		addslotsrange 1 2 3
		addslotsrange 9 5
		addslotsrange 5 9 7 12
		addslotsrange 5 x
		addslotsrange 5 9 20 20
		delslots 4
		delslots 1 1
		delslots 7 1
		delslots 7
		delslotsrange 2 1
		delslotsrange 1 2 3
		delslotsrange 5 6
		addslots 5 6 7
		flushslots
		addslots 20
		meet localhost 1
		meet 127.0.0.1 x
		meet 127.0.0.1 70000
		meet 127.0.0.1 0
		meet 127.0.0.1 1 x
		meet 127.0.0.1 1 70000
		meet 127.0.0.1 1 2 3
		forget x
		forget SELF
		replicate x
		replicate SELF
		failover
		failover takeover
		failover x
		failover force x
		set-config-epoch x
		set-config-epoch -1
		set-config-epoch 3
		set-config-epoch 4
		saveconfig
		reset x
		reset hard x
		reset hard
		set-config-epoch 4
		addslots 20`) {
		var replies [2]string
		for i, conn := range conns {
			reply, err := conn.Do(strings.Fields("cluster " + strings.Replace(line, "SELF", nodes[i].ID, 1))...)
			if err != nil {
				t.Fatal(line, err)
			}
			replies[i] = reply.String()
		}
		if replies[0] != replies[1] {
			t.Errorf("%s: got %s, and Redis says %s", strings.TrimSpace(line), replies[0], replies[1])
		}
	}
}

func TestALoneNodeKeepsItsIDSlotsAndKeys(t *testing.T) {
	t.Parallel()
	n := lone(t)
	c := n.Connect(t)
	c.Must("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	c.Must("SET", "k", "v")
	c.Expect("-ERR DB must be empty to perform CLUSTER FLUSHSLOTS.", "CLUSTER", "FLUSHSLOTS")
	c.Expect("-ERR CLUSTER RESET can't be called with master nodes containing keys", "CLUSTER", "RESET")
	for _, command := range []string{"MULTI", "CLUSTER DELSLOTS 7629", "CLUSTER ADDSLOTS 7629", "CLUSTER BUMPEPOCH"} {
		c.Must(strings.Fields(command)...)
	}
	if replies := c.Must("EXEC").Elems; replies[0].Text != "OK" || replies[1].Text != "OK" || !strings.HasPrefix(replies[2].Text, "STILL ") {
		t.Errorf("EXEC gave %v", replies)
	}
	c.Expect(`$"v"`, "GET", "k")

	n.Kill()
	changePort(t, n)
	if err := n.Start(); err != nil {
		t.Fatal(err)
	}
	awaitValue(t, n, "k", "v")
	mustSay(t, n, n.ID+" ", "CLUSTER", "NODES")

	if err := n.Stop(); err != nil {
		t.Fatal(err)
	}
	n.Args = append(n.Args, "--cluster-enabled", "no")
	if err := n.Start(); err == nil || !strings.Contains(err.Error(), "set cluster-enabled yes") {
		t.Fatalf("without cluster-enabled: %v", err)
	}
	if err := os.RemoveAll(filepath.Join(n.Dir, "redkite-group")); err != nil {
		t.Fatal(err)
	}
	if err := n.Start(); err != nil {
		t.Fatal(err)
	}
	awaitValue(t, n, "k", "v")
}

func TestMeeting(t *testing.T) {
	t.Parallel()
	a, b, c, d, e := lone(t), lone(t), lone(t), lone(t), lone(t)
	onB, key := b.Connect(t), cluster.KeyIn(100)
	a.Connect(t).Must("CLUSTER", "ADDSLOTSRANGE", "0", "99")
	onB.Must("CLUSTER", "ADDSLOTSRANGE", "99", "16383")
	onB.Must("CONFIG", "SET", "cluster-require-full-coverage", "no")
	onB.Must("SET", key, "kept")
	mustSay(t, a, "both sides have slot 99", meet(b)...)
	mustSay(t, a, "+OK", meet(a)...)
	onB.Must("CLUSTER", "DELSLOTS", "99")

	onB.Must(meet(a)...)
	onB.Expect(`$"kept"`, "GET", key)
	mustSay(t, a, "+OK", meet(c)...)
	mustSay(t, b, "+OK", meet(c)...)
	awaitShape(t, 3, a, b, c)
	mustSay(t, c, "MOVED 100 "+b.Addr, "GET", key)
	mustSay(t, c, "Slot 100 is served by another node", "CLUSTER", "DELSLOTS", "100")
	mustSay(t, a, "serves slots", "CLUSTER", "FORGET", b.ID)

	// Each waits for the other.
	crossed := make(chan string)
	go func() { crossed <- e.Ask(meet(d)...).String() }()
	if first, second := d.Ask(meet(e)...).String(), <-crossed; first != "+OK" || second != "+OK" {
		t.Errorf("meeting each other gave %s and %s", first, second)
	}
	mustSay(t, d, "clusters do not merge", meet(a)...)
	mustSay(t, a, "clusters do not merge", meet(e)...)
	awaitShape(t, 1, d, e)

	// A node that is not up yet is met when it is.
	mustSay(t, d, "+OK", "CLUSTER", "RESET")
	awaitShape(t, 1, e)
	d.Kill()
	mustSay(t, a, "+OK", meet(d)...)
	if err := d.Start(); err != nil {
		t.Fatal(err)
	}
	awaitShape(t, 3, a, b, c, d)
	mustSay(t, a, d.ID, "CLUSTER", "NODES")

	plain := &cluster.Node{Process: servers.Start(t, servers.Redkite)}
	mustSay(t, a, "not a Redkite server with cluster-enabled", meet(plain)...)
}

func TestOnlyThoseWithThePasswordJoin(t *testing.T) {
	t.Parallel()
	closed, friend, stranger := lone(t), lone(t), lone(t)
	onClosed, onFriend := closed.Connect(t), friend.Connect(t)
	onClosed.Must("CONFIG", "SET", "requirepass", "sesame")
	onFriend.Must("CONFIG", "SET", "requirepass", "sesame")
	mustSay(t, stranger, "NOAUTH", meet(closed)...)
	mustSay(t, stranger, "+OK", "CONFIG", "SET", "masterauth", "guess")
	mustSay(t, stranger, "WRONGPASS", meet(closed)...)
	onFriend.Must(meet(closed)...)

	// A node that anyone may ask is not let in by one that has a password, since it would tell the secret.
	if reply, _ := onClosed.Do(meet(stranger)...); !strings.Contains(reply.String(), "does not take the password") {
		t.Errorf("meeting an open node gave %s", reply)
	}
	if nodes := onClosed.Must("CLUSTER", "NODES").Text; strings.Contains(nodes, stranger.ID) || known(stranger) != 1 {
		t.Errorf("the stranger is in:\n%s", nodes)
	}

	onClosed.Must("ACL", "SETUSER", "node", "on", ">own", "+redkite")
	mustSay(t, stranger, "+OK", "CONFIG", "SET", "masteruser", "node", "masterauth", "own")
	mustSay(t, stranger, "+OK", meet(closed)...)
	servers.Eventually(t, "it knows the others", func() bool { return known(stranger) == 3 })
}

func TestVotersAreSpreadAndReplaced(t *testing.T) {
	t.Parallel()
	var nodes []*cluster.Node
	for _, machine := range []string{"a", "a", "a", "b"} {
		n := lone(t, "--machine-id", machine)
		if nodes = append(nodes, n); len(nodes) > 1 {
			n.Connect(t).Must(meet(nodes[0])...)
		}
	}
	last := nodes[3]
	servers.Eventually(t, "the other machine has a voter", func() bool { return info(last, "cluster_voter") == "1" })
	awaitShape(t, 3, nodes...)

	// First one that has died, and then those that run, down to the last.
	last.Kill()
	for _, voters := range []int{3, 1, 1} {
		at := slices.IndexFunc(nodes, func(n *cluster.Node) bool { return n == last })
		if at < 0 {
			at = slices.IndexFunc(nodes, func(n *cluster.Node) bool { return info(n, "cluster_voter") == "1" })
		}
		gone := nodes[at]
		nodes = slices.Delete(nodes, at, at+1)
		for _, n := range nodes {
			mustSay(t, n, "+OK", "CLUSTER", "FORGET", gone.ID)
		}
		gone.Kill()
		awaitShape(t, voters, nodes...)
	}
	nodes[0].Connect(t).Must("CLUSTER", "ADDSLOTS", "1")
}

func TestAReplicaChangesShardFailsOverAndLeaves(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 0)
	first, second, n := c.Nodes[0], c.Nodes[1], c.Add()
	low, high := cluster.KeyIn(0), cluster.KeyIn(16383)
	first.Connect(t).Must("SET", low, "low")
	second.Connect(t).Must("SET", high, "high")
	mustSay(t, first, "must be empty", "CLUSTER", "REPLICATE", second.ID)

	conn := n.Connect(t)
	conn.Must("READONLY")
	for _, follow := range []struct {
		primary *cluster.Node
		key     string
	}{{first, low}, {second, high}} {
		conn.Must("CLUSTER", "REPLICATE", follow.primary.ID)
		servers.Eventually(t, "it has that shard's keys, and no other", func() bool {
			keys := n.Ask("KEYS", "*").Elems
			return len(keys) == 1 && keys[0].Text == follow.key && info(follow.primary, "group_in_sync") == "2"
		})
	}
	conn.Expect("$"+strconv.Quote(n.ID), "CLUSTER", "MYID")
	conn.Expect("-ERR Can't forget my master!", "CLUSTER", "FORGET", second.ID)
	c.Settle()
	mustSay(t, first, "only replicate a master", "CLUSTER", "REPLICATE", n.ID)

	for _, step := range []struct {
		to   *cluster.Node
		args []string
	}{{n, []string{"CLUSTER", "FAILOVER"}}, {second, []string{"CLUSTER", "FAILOVER", "FORCE"}}} {
		mustSay(t, step.to, "+OK", step.args...)
		awaitValue(t, step.to, high, "high")
		c.Settle()
	}

	// Under writes, a replica always has some that it does not know to be committed.
	writer, written := second.Connect(t), make(chan struct{})
	go func() {
		defer close(written)
		for err := error(nil); err == nil; {
			_, err = writer.Do("SET", high, "high")
		}
	}()
	conn = n.Connect(t)
	conn.Must("CLUSTER", "RESET", "HARD")
	writer.Close()
	<-written
	conn.Expect(":0", "DBSIZE")
	if id := conn.Must("CLUSTER", "MYID").Text; id == n.ID || known(n) != 1 {
		t.Errorf("after a hard reset it is %s, and knows %d nodes", id, known(n))
	}
	awaitShape(t, 1, first, second)
}

func TestTakeoverAfterMostVotersAreLost(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 1, "--cluster-node-timeout", "2000")
	awaitShape(t, 3, c.Nodes...)
	keys := []string{cluster.KeyIn(0), cluster.KeyIn(16383)}
	var primaries, replicas [2]*cluster.Node
	for i, key := range keys {
		primaries[i] = c.Owner(16383 * i)
		replicas[i] = map[bool]*cluster.Node{true: c.Nodes[2+i], false: c.Nodes[i]}[primaries[i] == c.Nodes[i]]
		primaries[i].Connect(t).Must("SET", key, "v")
	}
	// One shard loses its primary and the other its replica, chosen so that two of the three voters go.
	orphan := 0
	if info(primaries[0], "cluster_voter") != "1" || info(replicas[1], "cluster_voter") != "1" {
		orphan = 1
	}
	freeze(t, primaries[orphan], replicas[1-orphan]) // so that neither helps to replace the other
	primaries[orphan].Kill()
	replicas[1-orphan].Kill()
	heir, other := replicas[orphan], primaries[1-orphan]
	servers.Eventually(t, "it misses the voters", func() bool { return strings.Contains(heir.Ask("CLUSTER", "FAILOVER").Text, "no majority") })
	mustSay(t, heir, "+OK", "CLUSTER", "FAILOVER", "TAKEOVER")
	awaitValue(t, heir, keys[orphan], "v")
	awaitValue(t, other, keys[1-orphan], "v")
	other.Connect(t).Must("SET", keys[1-orphan], "w")
	awaitShape(t, 1, heir, other)
}

func TestAClusterFailsOverAndRestarts(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 1, 2, "--cluster-node-timeout", "600000")
	awaitShape(t, 3, c.Nodes...)
	primary, barred, heir := c.Nodes[0], c.Nodes[1], c.Nodes[2]
	barred.Args = append(barred.Args, "--cluster-replica-no-failover", "yes", "--replica-priority", "1")
	if err := barred.Restart(); err != nil {
		t.Fatal(err)
	}
	c.Settle()
	conn := primary.Connect(t)
	conn.Must("SET", "k", "v")
	conn.Must("CONFIG", "SET", "cluster-node-timeout", "1500")
	servers.Eventually(t, "the shard has the timeout", func() bool { return info(heir, "cluster_node_timeout") == "1500" })
	freeze(t, primary)
	awaitValue(t, heir, "k", "v")

	for _, n := range c.Nodes {
		n.Kill()
	}
	changePort(t, heir)
	for _, n := range c.Nodes {
		if err := n.Start(); err != nil {
			t.Fatal(err)
		}
	}
	c.Settle()
	awaitValue(t, c.Owner(0), "k", "v")
	awaitShape(t, 3, c.Nodes...)
}

func TestAForgottenPrimaryKeepsItsKeysUntilItIsReset(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 0)
	stays, lost := c.Nodes[0], c.Nodes[1]
	third := c.Add()
	awaitShape(t, 3, c.Nodes...)
	lost.Connect(t).Must("SET", cluster.KeyIn(16383), "v")
	lost.Kill()
	servers.Eventually(t, "it is forgotten", func() bool { return stays.Ask("CLUSTER", "FORGET", lost.ID).Text == "OK" })
	awaitShape(t, 1, stays, third)
	mustSay(t, stays, "+OK", "CLUSTER", "ADDSLOTSRANGE", "8192", "16383")
	if err := lost.Start(); err != nil {
		t.Fatal(err)
	}
	servers.Eventually(t, "it knows", func() bool { return info(lost, "group_role") == "removed" })
	mustSay(t, stays, "CLUSTER RESET deletes them", meet(lost)...)
	mustSay(t, lost, "-", "GET", cluster.KeyIn(16383))
	mustSay(t, lost, "+OK", "CLUSTER", "RESET")
	mustSay(t, lost, ":0", "DBSIZE")
	mustSay(t, stays, "+OK", meet(lost)...)
	awaitShape(t, 3, c.Nodes...)
}

func TestEveryNodeIsResetInTurn(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, servers.Redkite, 2, 1)
	for _, n := range c.Nodes {
		n.Connect(t).Must("CLUSTER", "RESET")
		awaitShape(t, 1, n)
		n.Connect(t).Must("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	}
}

func TestNodesMeetAndReplicateByTLS(t *testing.T) {
	t.Parallel()
	var nodes []*cluster.Node
	var addresses []string
	var authority string
	for range 2 {
		p := servers.Prepare(t, servers.Redkite, "--cluster-enabled", "yes", "--tls-cluster", "yes")
		secure, err := p.EnableTLS()
		if err != nil {
			t.Fatal(err)
		}
		authority = cmp.Or(authority, filepath.Join(p.Dir, servers.CertFile))
		p.Args = append(p.Args, "--tls-ca-cert-file", authority, "--tls-cert-file", authority, "--tls-key-file", filepath.Join(filepath.Dir(authority), "tls.key"))
		if err := p.Start(); err != nil {
			t.Fatal(err)
		}
		nodes, addresses = append(nodes, &cluster.Node{Process: p, ID: p.Connect(t).Must("CLUSTER", "MYID").Text}), append(addresses, secure.Addr)
	}
	host, port, _ := strings.Cut(addresses[0], ":")
	mustSay(t, nodes[1], "+OK", "CLUSTER", "MEET", host, port)
	mustSay(t, nodes[1], "+OK", "CLUSTER", "REPLICATE", nodes[0].ID)
	servers.Eventually(t, "it follows by TLS", func() bool { return info(nodes[1], "master_port") == port && info(nodes[0], "group_in_sync") == "2" })
}
