// Package cluster runs a bare cluster of real processes for tests, of Redkite or of Redis, and forms it
// with the commands that a user would send.
package cluster

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"redkite.dev/redkite/client"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/test/servers"
)

// askTimeout lets a test get past a node that is frozen.
const askTimeout = 10 * time.Second

// Node is one process in cluster mode.
type Node struct {
	*servers.Process
	ID string
}

// Cluster is some nodes that have met.
type Cluster struct {
	// Nodes has the first primary of each shard, in the order of their slots, and then the replicas:
	// one for each shard in turn.
	Nodes []*Node

	t       testing.TB
	program servers.Program
	args    []string
	place   func(*servers.Process)
}

// StartNode starts a node that knows no other and has no slots. Its cluster-node-timeout is long unless
// args set it, so that a starved machine causes no failover.
func StartNode(t testing.TB, program servers.Program, args ...string) *Node {
	t.Helper()
	return (&Cluster{t: t, program: program, args: args}).startNode()
}

func (c *Cluster) startNode() *Node {
	c.t.Helper()
	defaults := []string{"--cluster-enabled", "yes", "--cluster-node-timeout", "15000", "--repl-diskless-sync-delay", "0"}
	p := servers.Prepare(c.t, c.program, slices.Concat(defaults, c.args)...)
	if c.place != nil {
		c.place(p)
	}
	if err := p.Start(); err != nil {
		c.t.Fatal(err)
	}
	n := &Node{Process: p}
	c.await("the node has an id", func() bool {
		id := n.Ask("CLUSTER", "MYID")
		n.ID = id.Text
		return id.Kind == client.Bulk
	})
	return n
}

// Start forms a cluster whose shards have even ranges of slots, and waits until it is Settled.
// args are given to every node.
func Start(t testing.TB, program servers.Program, shards, replicasPerShard int, args ...string) *Cluster {
	t.Helper()
	return StartPlaced(t, program, nil, shards, replicasPerShard, args...)
}

// StartPlaced is Start with a function that may change each process before it starts.
func StartPlaced(t testing.TB, program servers.Program, place func(*servers.Process), shards, replicasPerShard int, args ...string) *Cluster {
	t.Helper()
	c := &Cluster{t: t, program: program, args: args, place: place}
	for shard := range shards {
		n := c.startNode()
		first, last := EvenRange(shard, shards)
		n.Connect(t).Must("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(first), strconv.Itoa(last))
		c.meet(n)
	}
	for range shards * replicasPerShard {
		c.meet(c.startNode())
	}
	c.awaitAcquaintance()
	for i, replica := range c.Nodes[shards:] {
		replica.Connect(t).Must("CLUSTER", "REPLICATE", c.Nodes[i%shards].ID)
	}
	c.await("every node knows the replicas", func() bool {
		return !slices.ContainsFunc(c.Nodes, func(n *Node) bool {
			return strings.Count(n.Ask("CLUSTER", "NODES").Text, "slave ") != shards*replicasPerShard
		})
	})
	c.Settle()
	return c
}

// EvenRange returns the slots that Start gives a shard.
func EvenRange(shard, shards int) (first, last int) {
	return shard * keyspace.Slots / shards, (shard+1)*keyspace.Slots/shards - 1
}

func (c *Cluster) meet(n *Node) {
	c.t.Helper()
	if c.Nodes = append(c.Nodes, n); len(c.Nodes) > 1 {
		c.Nodes[0].Connect(c.t).Must("CLUSTER", "MEET", n.Host(), strconv.Itoa(n.Port))
	}
}

func (c *Cluster) awaitAcquaintance() {
	c.t.Helper()
	c.await("every node knows every other", func() bool {
		return !slices.ContainsFunc(c.Nodes, func(n *Node) bool {
			known := n.Ask("CLUSTER", "NODES").Text
			return slices.ContainsFunc(c.Nodes, func(other *Node) bool { return !strings.Contains("\n"+known, "\n"+other.ID) })
		})
	})
}

// Add starts one more node, a primary with no slots, and waits until all know it.
func (c *Cluster) Add() *Node {
	c.t.Helper()
	n := c.startNode()
	c.meet(n)
	c.awaitAcquaintance()
	return n
}

// Settle waits until the nodes, which all have to run, are Settled.
func (c *Cluster) Settle() {
	c.t.Helper()
	c.await("the cluster has settled", c.Settled)
}

func (c *Cluster) await(what string, holds func() bool) {
	c.t.Helper()
	if err := servers.Until(what, func() bool {
		if holds() {
			return true
		}
		time.Sleep(10 * time.Millisecond) // asking takes the cores that the servers need
		return false
	}); err != nil {
		for _, n := range c.Nodes {
			c.t.Logf("%s:\n%s%s\n%s", n.Addr, n.Ask("CLUSTER", "NODES").Text, n.Ask("INFO", "replication", "cluster").Text, n.Log())
		}
		c.t.Fatal(err)
	}
}

// Settled reports whether all nodes find the cluster well and agree on its slots, and each replica is
// linked to its primary and, in Redkite, may take its place.
func (c *Cluster) Settled() bool {
	var agreed []string
	for i, n := range c.Nodes {
		var owners []string
		for _, run := range n.Ask("CLUSTER", "SLOTS").Elems {
			owners = append(owners, run.Elems[0].String()+run.Elems[1].String()+run.Elems[2].Elems[2].Text)
		}
		if i == 0 {
			agreed = owners
		}
		role := Fields(n.Ask("INFO", "replication", "cluster").Text)
		if !slices.Equal(owners, agreed) || Fields(n.Ask("CLUSTER", "INFO").Text)["cluster_state"] != "ok" ||
			strings.Contains(n.Ask("CLUSTER", "NODES").Text, "fail") ||
			role["role"] != "master" && role["master_link_status"] != "up" || role["group_in_sync"] != role["group_members"] ||
			role["cluster_voters"] != role["cluster_voters_wanted"] {
			return false
		}
	}
	return true
}

// Fields parses the text of INFO or of CLUSTER INFO.
func Fields(text string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	return fields
}

// Ask runs a command on a connection of its own. If the node does not answer, the reply is the zero value.
func (n *Node) Ask(args ...string) client.Reply {
	conn, err := client.Options{Addr: n.Addr, Timeout: askTimeout}.Dial()
	if err != nil {
		return client.Reply{}
	}
	defer conn.Close()
	reply, _ := conn.Do(args...)
	return reply
}

// Owner returns the primary of a slot, as the first node that answers sees it, or nil.
func (c *Cluster) Owner(slot int) *Node {
	for _, asked := range c.Nodes {
		for _, run := range asked.Ask("CLUSTER", "SLOTS").Elems {
			if run.Elems[0].Int() <= int64(slot) && int64(slot) <= run.Elems[1].Int() {
				return c.Node(run.Elems[2].Elems[2].Text)
			}
		}
	}
	return nil
}

// Move has a primary take a range of slots from another, and waits until the cluster has settled on that.
func (c *Cluster) Move(first, last int, to *Node) {
	c.t.Helper()
	to.Connect(c.t).Must("CLUSTER", "MIGRATION", "IMPORT", strconv.Itoa(first), strconv.Itoa(last))
	c.await("the slots have moved", func() bool { return c.Owner(first) == to })
	c.Settle()
}

// Node returns the node with an id, or nil.
func (c *Cluster) Node(id string) *Node {
	if at := slices.IndexFunc(c.Nodes, func(n *Node) bool { return n.ID == id }); at >= 0 {
		return c.Nodes[at]
	}
	return nil
}

// Addrs returns the nodes' addresses.
func (c *Cluster) Addrs() (addrs []string) {
	for _, n := range c.Nodes {
		addrs = append(addrs, n.Addr)
	}
	return addrs
}

// KeyIn returns a key of a slot, which also serves as a hash tag.
func KeyIn(slot int) string {
	for i := 0; ; i++ {
		if key := strconv.FormatInt(int64(i), 36); int(keyspace.Slot([]byte(key))) == slot {
			return key
		}
	}
}
