package migration

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// Subcommands returns those of CLUSTER that move slots.
func (m *Mover) Subcommands() []command.Spec {
	return []command.Spec{
		{Name: "setslot", Run: m.setSlot},
		{Name: "migration", Arity: -4, Flags: command.Admin | command.Stale | command.NoAsyncLoading, Run: m.migration,
			Syntax:  "<IMPORT first last [first last ...]|STATUS <ID task-id|ALL>|CANCEL <ID task-id|ALL>>",
			Summary: "Moves ranges of slots to this node, describes recent moves, or calls one off."},
	}
}

// node returns the shard of the primary that an argument names.
func (v View) node(c *command.Call, arg int, unknown string) (*topology.Shard, error) {
	for _, shard := range v.Map.Shards {
		for i := range shard.Seats {
			if seat := &shard.Seats[i]; seat.Retired || seat.NodeID() != string(c.Args[arg]) {
				continue
			} else if seat.ID != shard.Primary {
				return nil, resp.Error("ERR Target node is not a master")
			}
			return shard, nil
		}
	}
	return nil, resp.Errorf("ERR %s %s", unknown, command.Excerpt(c.Args[arg], 128))
}

// await runs work that waits for the voters, and replies OK unless that has written a reply.
func await(c *command.Call, work func(context.Context, *resp.Writer) error) error {
	if !c.MayBlock() {
		return resp.Error("ERR slots cannot change hands inside a transaction")
	}
	return c.Await(0, func(ctx context.Context, reply *resp.Writer) error {
		if err := work(ctx, reply); err != nil {
			return resp.Errorf("ERR %v", err)
		}
		if reply.Len() == 0 {
			reply.OK()
		}
		return nil
	})
}

// setSlot takes the steps of Redis's move by keys. MIGRATING moves the whole slot, which leaves the tool that
// drives those steps no key to move, and NODE nothing to change.
func (m *Mover) setSlot(c *command.Call) error {
	v, _ := m.current()
	if v.Map == nil {
		return resp.Errorf("ERR %v", errNoCluster)
	}
	if !v.Leading {
		return resp.Error("ERR Please use SETSLOT only with masters.")
	}
	slot, err := c.Slot(2)
	if err != nil {
		return err
	}
	switch named := len(c.Args) == 5; {
	case c.Is(3, "MIGRATING") && named:
		if !v.Own.Slots.Has(slot) {
			return resp.Errorf("ERR I'm not the owner of hash slot %d", slot)
		}
		return m.give(c, v, slot, "I don't know about node")
	case c.Is(3, "NODE") && named:
		return m.give(c, v, slot, "Unknown node")
	case c.Is(3, "IMPORTING") && named:
		if v.Own.Slots.Has(slot) {
			return resp.Errorf("ERR I'm already the owner of hash slot %d", slot)
		}
		if _, err := v.node(c, 4, "I don't know about node"); err != nil {
			return err
		}
	case c.Is(3, "STABLE") && len(c.Args) == 4:
		m.cancel(c, func(t *task) bool { return t.slots.Has(slot) })
	default:
		return resp.Error("ERR Invalid CLUSTER SETSLOT action or number of arguments. Try CLUSTER HELP")
	}
	c.Reply.OK()
	return nil
}

// give has a slot go to the node in the last argument. A node that is neither side leaves that to those that are.
func (m *Mover) give(c *command.Call, v View, slot int, unknown string) error {
	to, err := v.node(c, 4, unknown)
	if err != nil {
		return err
	}
	switch from := v.Map.Owner(slot); {
	case from == nil && to.ID == v.Own.ID:
		return await(c, func(ctx context.Context, _ *resp.Writer) error { return m.assign(ctx, slot) })
	case from != nil && from.ID != to.ID && (from.ID == v.Own.ID || to.ID == v.Own.ID):
		return await(c, func(ctx context.Context, _ *resp.Writer) error { return m.moveSlot(ctx, from.ID, to.ID, slot) })
	}
	c.Reply.OK()
	return nil
}

func (m *Mover) cancel(c *command.Call, chosen func(*task) bool) (canceled int) {
	for _, t := range m.latestTasks() {
		if t.ctx.Err() == nil && chosen(t) {
			c.Later(func() { m.abort(t, errCanceled) })
			canceled++
		}
	}
	return canceled
}

func (m *Mover) migration(c *command.Call) error {
	if c.Is(2, "IMPORT") {
		return m.importSlots(c)
	}
	all := c.Is(3, "ALL")
	switch {
	case !c.Is(2, "STATUS") && !c.Is(2, "CANCEL"), !all && !c.Is(3, "ID"):
		return resp.Error("ERR unknown argument")
	case all && len(c.Args) != 4, !all && len(c.Args) != 5:
		return command.WrongArity(c.Spec.Name)
	}
	chosen := func(t *task) bool { return all || t.id == string(c.Args[4]) }
	if c.Is(2, "CANCEL") {
		c.Reply.Int(m.cancel(c, chosen))
		return nil
	}
	tasks := slices.DeleteFunc(m.latestTasks(), func(t *task) bool { return !chosen(t) })
	c.Reply.Array(len(tasks))
	for _, t := range tasks {
		t.describe(c.Reply)
	}
	return nil
}

func (t *task) describe(reply *resp.Writer) {
	s, failure, ended := t.status(), "", int64(-1)
	if s.Failure != nil {
		failure = s.Failure.Error()
	}
	if !s.Ended.IsZero() {
		ended = s.Ended.UnixMilli()
	}
	var ranges []string
	for _, r := range t.move.Slots {
		ranges = append(ranges, strconv.Itoa(r.First)+"-"+strconv.Itoa(r.Last))
	}
	reply.Map(12)
	reply.TextField("id", t.id)
	reply.TextField("slots", strings.Join(ranges, " "))
	reply.TextField("source", s.Source)
	reply.TextField("dest", s.Target)
	reply.TextField("operation", t.operation())
	reply.TextField("state", s.State)
	reply.TextField("last_error", failure)
	reply.IntField("retries", s.Retries)
	reply.IntField("create_time", s.Created.UnixMilli())
	reply.IntField("start_time", s.Created.UnixMilli())
	reply.IntField("end_time", ended)
	reply.IntField("write_pause_ms", time.Duration(t.held.Load()).Milliseconds())
}

var errOwner = errors.New("this node is already the owner of the slot range")

func (m *Mover) importSlots(c *command.Call) error {
	if len(c.Args)%2 == 0 {
		return command.WrongArity(c.Spec.Name)
	}
	slots, err := cluster.ParseSlots(c.Args[3:], 2)
	if err != nil {
		return err
	}
	v, _ := m.current()
	switch {
	case v.Map == nil:
		return resp.Errorf("ERR %v", errNoCluster)
	case !v.Leading:
		return resp.Error("ERR slot migration not allowed on replica.")
	}
	if vacant := slots.Intersect(v.Map.Unassigned()); len(vacant) > 0 {
		return resp.Errorf("ERR slot has no owner: %d", vacant[0].First)
	}
	from := v.Map.Owner(slots[0].First)
	switch {
	case len(slots.Minus(from.Slots)) > 0:
		return resp.Error("ERR slots belong to different source nodes")
	case from.ID == v.Own.ID:
		return resp.Errorf("ERR %v", errOwner)
	}
	return await(c, func(ctx context.Context, reply *resp.Writer) error {
		t, err := m.start(ctx, false, from.ID, v.Own.ID, slots)
		if t == nil {
			return cmp.Or(err, errOwner)
		}
		reply.Text(t.id)
		return nil
	})
}
