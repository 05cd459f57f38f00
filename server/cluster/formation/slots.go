package formation

import (
	"context"
	"slices"
	"sync"

	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// promises are the changes of slots that have been accepted and not yet made. A transaction's are made after
// EXEC, and its later commands are judged as if they had been.
type promises struct {
	mu   sync.Mutex
	open []*promise
}

type promise struct {
	slots topology.Slots
	adds  bool
}

// make accepts a change if judge, given the slots that will then have no owner, finds nothing against it.
func (p *promises) make(next *promise, unassigned topology.Slots, judge func(unassigned topology.Slots) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, earlier := range p.open {
		if earlier.adds {
			unassigned = unassigned.Minus(earlier.slots)
		} else {
			unassigned = unassigned.Union(earlier.slots)
		}
	}
	err := judge(unassigned)
	if err == nil {
		p.open = append(p.open, next)
	}
	return err
}

func (p *promises) end(done *promise) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.open = slices.DeleteFunc(p.open, func(other *promise) bool { return other == done })
}

func (n *Node) slotsCommand(adds bool, width int) handler {
	return func(c *command.Call, v view) error {
		if len(c.Args)%width != 0 {
			return resp.Errorf("ERR wrong number of arguments for '%s' command", c.Spec.Name)
		}
		slots, err := cluster.ParseSlots(c.Args[2:], width)
		if err != nil {
			return err
		}
		if adds && n.Group.Mover().Dropping(slots) {
			return resp.Error("ERR this node is still dropping keys that it had in those slots; try again")
		}
		return n.changeSlots(c, v, &promise{slots, adds})
	}
}

func (n *Node) flushSlots(c *command.Call, v view) error {
	switch {
	case holdsKeys(c.Tx):
		return resp.Error("ERR DB must be empty to perform CLUSTER FLUSHSLOTS.")
	case v.shard == nil || len(v.shard.Slots) == 0:
		c.Reply.OK()
		return nil
	}
	return n.changeSlots(c, v, &promise{slots: v.shard.Slots})
}

func (n *Node) changeSlots(c *command.Call, v view, change *promise) error {
	if v.shard == nil {
		return errNoPlace
	}
	step := func(v view) (topology.Entry, bool, error) { return unassign(v, change.slots) }
	if change.adds {
		step = func(v view) (topology.Entry, bool, error) { return assign(v, change.slots) }
	}
	err := n.promised.make(change, v.Unassigned(), func(unassigned topology.Slots) error {
		if busy := change.slots.Minus(unassigned); change.adds && len(busy) > 0 {
			return errSlotBusy(busy)
		} else if free := change.slots.Intersect(unassigned); !change.adds && len(free) > 0 {
			return resp.Errorf("ERR Slot %d is already unassigned", free[0].First)
		} else if !change.adds {
			_, _, err := step(v)
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return n.answer(c, func(ctx context.Context) error {
		defer n.promised.end(change)
		return n.inTurn(ctx, func(ctx context.Context) error { return n.pursue(ctx, step) })
	})
}

func errSlotBusy(busy topology.Slots) error {
	return resp.Errorf("ERR Slot %d is already busy", busy[0].First)
}

func assign(v view, slots topology.Slots) (topology.Entry, bool, error) {
	if v.shard == nil {
		return none, false, errNoPlace
	}
	if slots = slots.Minus(v.shard.Slots); len(slots) == 0 {
		return none, true, nil
	}
	if busy := slots.Minus(v.Unassigned()); len(busy) > 0 {
		return none, false, errSlotBusy(busy)
	}
	return entry(v.shard, &topology.Assign{Slots: slots}), false, nil
}

// unassign takes slots from the whole cluster, where Redis takes them from one node's view. So it takes
// another shard's only if that is lost.
func unassign(v view, slots topology.Slots) (next topology.Entry, done bool, err error) {
	for _, shard := range v.Shards {
		owned := shard.Slots.Intersect(slots)
		switch {
		case len(owned) == 0:
		case shard != v.shard && !v.lost(shard):
			return none, false, resp.Errorf("ERR Slot %d is served by another node: send this to it", owned[0].First)
		case shard.Move != nil && shard != v.shard:
			next = entry(shard, &topology.AbortMove{ID: shard.Move.ID})
		default:
			next = entry(shard, &topology.Unassign{Slots: owned})
		}
	}
	return next, next.Change == nil, nil
}
