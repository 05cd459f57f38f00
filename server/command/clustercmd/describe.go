package clustercmd

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// describer serves the subcommands that only read.
type describer struct {
	node   *cluster.Node
	offset func() int64
}

// Describing returns the part of CLUSTER that only reads. offset gives the server's replication offset.
func Describing(engine *command.Engine, node *cluster.Node, offset func() int64) []command.Spec {
	d := describer{node, offset}
	return []command.Spec{
		{Name: "count-failure-reports", Run: d.viewing(countFailureReports)},
		{Name: "countkeysinslot", Flags: command.Roaming, Run: countKeysInSlot},
		{Name: "getkeysinslot", Flags: command.Roaming, Run: getKeysInSlot},
		{Name: "help", Run: help},
		{Name: "info", Run: d.viewing(d.info)},
		{Name: "keyslot", Run: keyslot},
		{Name: "links", Run: d.viewing(d.links)},
		{Name: "myid", Run: d.viewing(myID)},
		{Name: "myshardid", Run: d.viewing(myShardID)},
		{Name: "nodes", Run: d.viewing(nodes)},
		{Name: "replicas", Run: d.viewing(replicas)},
		{Name: "shards", Run: d.mapping(d.shards)},
		{Name: "slaves", Run: d.viewing(replicas)},
		{Name: "slot-stats", Flags: command.Roaming, Run: newSlotStats(engine).report},
		{Name: "slots", Run: d.mapping(slots)},
	}
}

func (d describer) viewing(run func(*command.Call, *cluster.View) error) command.Handler {
	return func(c *command.Call) error {
		if v := d.node.View(); v != nil && v.Self != nil {
			return run(c, v)
		}
		return resp.Error("LOADING This node has no place in a cluster yet")
	}
}

// mapping is viewing for a reply that clients take in place of the map that they have.
func (d describer) mapping(run func(*command.Call, *cluster.View) error) command.Handler {
	return d.viewing(func(c *command.Call, v *cluster.View) error {
		if v.Partial {
			return resp.Error("LOADING This node has yet to hear of the other shards")
		}
		return run(c, v)
	})
}

func help(c *command.Call) error { return c.Spec.Container.Help(c) }

func keyslot(c *command.Call) error {
	c.Reply.Int(int(keyspace.Slot(c.Args[2])))
	return nil
}

func countKeysInSlot(c *command.Call) error {
	slot, err := c.Int(2)
	if err != nil {
		return err
	}
	if slot < 0 || slot >= keyspace.Slots {
		return resp.Error("ERR Invalid slot")
	}
	c.Tx.ObserveAll()
	c.Reply.Int64(c.Tx.CountInSlot(int(slot)))
	return nil
}

func getKeysInSlot(c *command.Call) error {
	slot, slotErr := c.Int(2)
	count, countErr := c.Int(3)
	if err := cmp.Or(slotErr, countErr); err != nil {
		return err
	}
	if slot < 0 || slot >= keyspace.Slots || count < 0 {
		return resp.Error("ERR Invalid slot or number of keys")
	}
	names, found := c.Reply.Defer(resp.Array), 0
	c.Tx.ObserveAll()
	c.Tx.KeysInSlot(int(slot), min(count, math.MaxInt32), func(name []byte) {
		c.Reply.Bulk(name)
		found++
	})
	c.Reply.End(names, found)
	return nil
}

func myID(c *command.Call, v *cluster.View) error {
	c.Reply.Text(v.Self.ID)
	return nil
}

func myShardID(c *command.Call, v *cluster.View) error {
	c.Reply.Text(v.Self.Shard.ID)
	return nil
}

func named(c *command.Call, v *cluster.View) (*cluster.Member, error) {
	if m := v.Member(string(c.Args[2])); m != nil {
		return m, nil
	}
	return nil, resp.Errorf("ERR Unknown node %s", command.Excerpt(c.Args[2], 128))
}

// countFailureReports counts the voters' verdict as one report.
func countFailureReports(c *command.Call, v *cluster.View) error {
	m, err := named(c, v)
	if err == nil {
		c.Reply.Flag(m.Failed)
	}
	return err
}

func (d describer) info(c *command.Call, v *cluster.View) error {
	var known, size, epoch int64
	for _, shard := range v.Shards {
		known, size, epoch = known+int64(len(shard.Members)), size+int64(min(len(shard.Slots), 1)), max(epoch, shard.Epoch)
	}
	assigned, failed := v.CountSlots()
	relay := d.node.Relay()
	text := fmt.Appendf(nil, "cluster_state:%s\r\ncluster_slots_assigned:%d\r\ncluster_slots_ok:%d\r\ncluster_slots_pfail:0\r\n"+
		"cluster_slots_fail:%d\r\ncluster_known_nodes:%d\r\ncluster_size:%d\r\ncluster_current_epoch:%d\r\ncluster_my_epoch:%d\r\n"+
		"cluster_stats_messages_sent:%d\r\ncluster_stats_messages_received:%d\r\ntotal_cluster_links_buffer_limit_exceeded:%d\r\n"+
		"cluster_slot_migration_active_tasks:%s\r\n",
		either(v.Up, "ok", "fail"), assigned, assigned-failed, failed, known, size, epoch, v.Self.Shard.Epoch,
		relay.Sent.Load(), relay.Received.Load(), relay.Overflows.Load(), either(v.Moving, "1", "0"))
	c.Reply.Verbatim("txt", text)
	return nil
}

func either(which bool, ifSo, ifNot string) string {
	if which {
		return ifSo
	}
	return ifNot
}

func (d describer) links(c *command.Call, v *cluster.View) error {
	links, w := d.node.Relay().Links(v), c.Reply
	w.Array(len(links))
	for _, link := range links {
		w.Map(6)
		w.TextField("direction", either(link.Outbound, "to", "from"))
		w.TextField("node", link.Node)
		w.IntField("create-time", link.Created.UnixMilli())
		w.TextField("events", either(link.Unsent > 0, "rw", "r"))
		w.IntField("send-buffer-allocated", link.Unsent)
		w.IntField("send-buffer-used", link.Unsent)
	}
	return nil
}

// nodeLine returns a member's line of CLUSTER NODES. Members do not ping each other, so one that the voters
// have not found down counts as heard now.
func nodeLine(v *cluster.View, m *cluster.Member, secure bool) []byte {
	line := fmt.Appendf(nil, "%s %s:%d@%d", m.ID, m.IP, m.PortFor(secure), m.BusPort)
	if m.Hostname != "" {
		line = fmt.Append(line, ",", m.Hostname)
	}
	failed, heard := m.Failed && m != v.Self, time.Now().UnixMilli()
	if failed || m == v.Self {
		heard = 0
	}
	line = fmt.Appendf(line, " %s%s%s %s 0 %d %d %s",
		either(m == v.Self, "myself,", ""), either(m.IsPrimary(), "master", "slave"), either(failed, ",fail", ""),
		either(m.IsPrimary(), "-", m.Shard.Primary().ID), heard, m.Shard.Epoch, either(failed, "disconnected", "connected"))
	if m.IsPrimary() && len(m.Shard.Slots) > 0 {
		line = fmt.Append(line, " ", m.Shard.Slots.String())
	}
	return line
}

func nodes(c *command.Call, v *cluster.View) error {
	var text bytes.Buffer
	secure := c.Session.Secure()
	for m := range v.Members {
		text.Write(append(nodeLine(v, m, secure), '\n'))
	}
	c.Reply.Verbatim("txt", text.Bytes())
	return nil
}

func replicas(c *command.Call, v *cluster.View) error {
	primary, err := named(c, v)
	if err != nil {
		return err
	}
	if !primary.IsPrimary() {
		return resp.Error("ERR The specified node is not a master")
	}
	c.Reply.Array(len(primary.Shard.Members) - 1)
	for _, m := range primary.Shard.Members[1:] {
		c.Reply.Bulk(nodeLine(v, m, c.Session.Secure()))
	}
	return nil
}

func slots(c *command.Call, v *cluster.View) error {
	type run struct {
		topology.SlotRange
		members []*cluster.Member
	}
	var runs []run
	for _, shard := range v.Shards {
		serving := slices.DeleteFunc(slices.Clone(shard.Members), func(m *cluster.Member) bool { return !m.IsPrimary() && (m.Failed || !m.InSync) })
		for _, r := range shard.Slots {
			runs = append(runs, run{r, serving})
		}
	}
	slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.First, b.First) })
	w, secure := c.Reply, c.Session.Secure()
	w.Array(len(runs))
	for _, r := range runs {
		w.Array(2 + len(r.members))
		w.Int(r.First)
		w.Int(r.Last)
		for _, m := range r.members {
			writeEndpoint(w, v, m, secure)
		}
	}
	return nil
}

// writeEndpoint writes a member for CLUSTER SLOTS. The names that are not its endpoint come last.
func writeEndpoint(w *resp.Writer, v *cluster.View, m *cluster.Member, secure bool) {
	w.Array(4)
	if v.EndpointType() == config.EndpointUnknown {
		w.Null()
	} else {
		w.Text(v.Endpoint(m))
	}
	w.Int(m.PortFor(secure))
	w.Text(m.ID)
	others, count := w.Defer(resp.Map), 0
	if v.EndpointType() != config.EndpointIP {
		w.TextField("ip", m.IP)
		count++
	}
	if v.EndpointType() != config.EndpointHostname && m.Hostname != "" {
		w.TextField("hostname", m.Hostname)
		count++
	}
	w.End(others, count)
}

func (d describer) shards(c *command.Call, v *cluster.View) error {
	w := c.Reply
	w.Array(len(v.Shards))
	for _, shard := range v.Shards {
		w.Map(2)
		w.Text("slots")
		w.Array(2 * len(shard.Slots))
		for _, r := range shard.Slots {
			w.Int(r.First)
			w.Int(r.Last)
		}
		w.Text("nodes")
		w.Array(len(shard.Members))
		for _, m := range shard.Members {
			d.writeMember(w, v, m)
		}
	}
	return nil
}

func (d describer) writeMember(w *resp.Writer, v *cluster.View, m *cluster.Member) {
	fields, count := w.Defer(resp.Map), 6
	w.TextField("id", m.ID)
	if m.Port != 0 {
		w.IntField("port", int64(m.Port))
		count++
	}
	if m.TLSPort != 0 {
		w.IntField("tls-port", int64(m.TLSPort))
		count++
	}
	w.TextField("ip", m.IP)
	w.TextField("endpoint", v.Endpoint(m))
	if m.Hostname != "" {
		w.TextField("hostname", m.Hostname)
		count++
	}
	w.TextField("role", either(m.IsPrimary(), "master", "replica"))
	var offset int64 // members do not tell each other theirs
	if m == v.Self {
		offset = d.offset()
	}
	w.IntField("replication-offset", offset)
	w.TextField("health", either(m.Failed, "fail", either(m.InSync, "online", "loading")))
	w.End(fields, count)
}
