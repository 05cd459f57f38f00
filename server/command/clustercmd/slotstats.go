package clustercmd

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// slotStats is CLUSTER SLOT-STATS. It is a command.Tap while cluster-slot-stats-enabled asks for costs.
type slotStats struct {
	costs atomic.Pointer[[keyspace.Slots]slotCosts] // nil while it is not
}

type slotCosts struct{ elapsed, in, out atomic.Int64 }

func newSlotStats(engine *command.Engine) *slotStats {
	s := new(slotStats)
	follow := func(settings *config.Settings) {
		on := settings.ClusterEnabled && settings.ClusterSlotStats&(config.SlotStatsAll|config.SlotStatsCPU|config.SlotStatsNet) != 0
		if !on {
			s.costs.Store(nil)
		} else if s.costs.Load() == nil {
			s.costs.Store(new([keyspace.Slots]slotCosts))
		}
		engine.SetTap(s, on)
	}
	follow(engine.Config.Current())
	engine.Config.Notify(func(_, next *config.Settings) { follow(next) })
	engine.Info.OnReset(func() {
		s.costs.Store(nil)
		follow(engine.Config.Current())
	})
	return s
}

// Ran charges a command to the slot of its first key. A script's own commands are in its time already.
func (s *slotStats) Ran(c *command.Call, elapsed time.Duration, replyBytes int) {
	if costs := s.costs.Load(); costs != nil && len(c.Keys()) > 0 && c.Origin() != command.FromScript {
		slot := &costs[c.Keys()[0].Slot()]
		slot.elapsed.Add(int64(elapsed))
		slot.in.Add(int64(resp.CommandSize(c.Args)))
		slot.out.Add(int64(replyBytes))
	}
}

type metric struct {
	name string
	of   func(slot int) int64
}

func (s *slotStats) metrics(c *command.Call) []metric {
	metrics := []metric{{"key-count", c.Tx.CountInSlot}}
	costs, enabled := s.costs.Load(), c.Tx.Settings.ClusterSlotStats
	if costs != nil && enabled&(config.SlotStatsAll|config.SlotStatsCPU) != 0 {
		metrics = append(metrics, metric{"cpu-usec", func(slot int) int64 { return costs[slot].elapsed.Load() / int64(time.Microsecond) }})
	}
	if costs != nil && enabled&(config.SlotStatsAll|config.SlotStatsNet) != 0 {
		metrics = append(metrics,
			metric{"network-bytes-in", func(slot int) int64 { return costs[slot].in.Load() }},
			metric{"network-bytes-out", func(slot int) int64 { return costs[slot].out.Load() }})
	}
	return metrics
}

func (s *slotStats) report(c *command.Call) (err error) {
	var slots []int
	metrics := s.metrics(c)
	switch {
	case c.Is(2, "SLOTSRANGE") && len(c.Args) == 5:
		slots, err = slotsInRange(c)
	case c.Is(2, "ORDERBY"):
		slots, err = slotsInOrder(c, metrics)
	default:
		err = c.BadSubcommandSyntax()
	}
	if err != nil {
		return err
	}
	c.Reply.Array(len(slots))
	for _, slot := range slots {
		c.Reply.Array(2)
		c.Reply.Int(slot)
		c.Reply.Map(len(metrics))
		for _, m := range metrics {
			c.Reply.IntField(m.name, m.of(slot))
		}
	}
	return nil
}

func ownSlots(c *command.Call, first, last int) (slots []int) {
	for slot := first; slot <= last; slot++ {
		if c.Owns(slot) {
			slots = append(slots, slot)
		}
	}
	return slots
}

func slotsInRange(c *command.Call) ([]int, error) {
	first, firstErr := c.Slot(3)
	last, lastErr := c.Slot(4)
	if err := cmp.Or(firstErr, lastErr); err != nil {
		return nil, err
	}
	if first > last {
		return nil, resp.Errorf("ERR Start slot number %d is greater than end slot number %d", first, last)
	}
	return ownSlots(c, first, last), nil
}

func slotsInOrder(c *command.Call, metrics []metric) (slots []int, err error) {
	at := slices.IndexFunc(metrics, func(m metric) bool { return c.Is(3, m.name) })
	if at < 0 {
		return nil, resp.Error("ERR Unrecognized sort metric for ORDERBY.")
	}
	limit, sign, limits, orders := int64(keyspace.Slots), int64(-1), 0, 0
	for arg := 4; arg < len(c.Args); arg++ {
		switch {
		case c.IsOption(arg, "LIMIT", 1):
			arg, limits = arg+1, limits+1
			limit, err = c.IntIn(arg, 1, keyspace.Slots, "ERR Limit has to lie in between 1 and 16384 (maximum number of slots).")
		case c.Is(arg, "ASC"):
			sign, orders = 1, orders+1
		case c.Is(arg, "DESC"):
			sign, orders = -1, orders+1
		default:
			err = command.ErrSyntax
		}
		if err != nil {
			return nil, err
		}
		if limits > 1 || orders > 1 {
			return nil, resp.Error("ERR Multiple filters of the same type are disallowed.")
		}
	}
	slots, ranks := ownSlots(c, 0, keyspace.Slots-1), make([]int64, keyspace.Slots)
	for _, slot := range slots {
		ranks[slot] = sign * metrics[at].of(slot)
	}
	slices.SortStableFunc(slots, func(a, b int) int { return cmp.Compare(ranks[a], ranks[b]) })
	return slots[:min(int(limit), len(slots))], nil
}
