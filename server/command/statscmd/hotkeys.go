package statscmd

import (
	"math"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// hotKeys is the latest survey, if there is one. It changes under the exclusive lock.
type hotKeys struct {
	engine *command.Engine
	survey *survey
}

func hotkeys(engine *command.Engine) command.Spec {
	const flags, tips = command.Admin | command.NoScript | command.Exclusive, "request_policy:special"
	h := &hotKeys{engine: engine}
	engine.Info.Add(info.Hotkeys, func(_ *keyspace.Tx, s *info.Section) {
		if h.survey != nil {
			s.Flag("hotkeys-tracking-active", h.active())
		}
	})
	return command.Spec{Name: "hotkeys", Arity: -2, Summary: "Finds the keys that cost most.", Subcommands: []command.Spec{
		{Name: "start", Arity: -2, Flags: flags, Run: h.start, Tips: tips, Summary: "Starts to measure keys' time and traffic.",
			Syntax: "METRICS count [CPU] [NET] [COUNT k] [DURATION seconds] [SAMPLE ratio] [SLOTS count slot [slot ...]]"},
		{Name: "stop", Arity: 2, Flags: flags, Run: h.stop, Tips: tips, Summary: "Stops measuring, and keeps the result."},
		{Name: "reset", Arity: 2, Flags: flags, Run: h.reset, Tips: tips, Summary: "Drops the result."},
		{Name: "get", Arity: 2, Flags: flags, Run: h.get, Tips: "nondeterministic_output " + tips + " response_policy:special",
			Summary: "Returns the keys that cost most."},
	}}
}

func (h *hotKeys) active() bool { return h.survey != nil && h.survey.ended.at.IsZero() }

func parseMetrics(c *command.Call, s *survey) (next int, err error) {
	if !c.IsOption(2, "METRICS", 1) {
		return 0, resp.Error("ERR METRICS parameter is required")
	}
	count, err := c.IntIn(3, 1, 2, "ERR METRICS count must be > 0 and <= 2")
	if next = 4 + int(count); err == nil && next > len(c.Args) {
		err = resp.Error("ERR METRICS count does not match number of metric types provided")
	}
	for arg := 4; arg < next && err == nil; arg++ {
		for name, costs := range map[string]*ranking{"CPU": &s.byTime, "NET": &s.byBytes} {
			if c.Is(arg, name) && *costs != nil {
				err = resp.Error("ERR METRICS " + name + " defined more than once!")
			} else if c.Is(arg, name) {
				*costs = ranking{}
			}
		}
	}
	if err == nil && s.byTime == nil && s.byBytes == nil {
		err = resp.Error("ERR METRICS no valid metrics passed. Supported: CPU|NET")
	}
	return next, err
}

func parseSlots(c *command.Call, at int, s *survey) error {
	switch {
	case !c.Clustered():
		return resp.Error("ERR SLOTS parameter cannot be used in non-cluster mode")
	case s.slots != nil:
		return resp.Error("ERR SLOTS parameter already specified")
	}
	count, err := c.IntIn(at, 1, keyspace.Slots, "ERR SLOTS count must be between 1 and 16384")
	if err != nil {
		return err
	}
	if at+int(count) >= len(c.Args) {
		return resp.Error("ERR not enough slot numbers provided")
	}
	var chosen keyspace.SlotSet
	for arg := at + 1; arg <= at+int(count); arg++ {
		slot, err := c.Slot(arg)
		switch {
		case err != nil:
			return err
		case !c.Owns(slot):
			return resp.Errorf("ERR slot %d not handled by this node", slot)
		case chosen.Has(slot):
			return resp.Error("ERR duplicate slot number")
		}
		chosen.Add(slot)
	}
	s.slots = slotsWhere(chosen.Has)
	return nil
}

func slotsWhere(has func(slot int) bool) topology.Slots {
	var each topology.Slots
	for slot := range keyspace.Slots {
		if has(slot) {
			each = append(each, topology.SlotRange{First: slot, Last: slot})
		}
	}
	return each.Union(nil)
}

func (h *hotKeys) start(c *command.Call) error {
	s, seconds := &survey{top: 10, ratio: 1}, int64(0)
	arg, err := parseMetrics(c, s)
	for ; arg < len(c.Args) && err == nil; arg += 2 {
		switch {
		case c.IsOption(arg, "COUNT", 1):
			s.top, err = c.IntIn(arg+1, 1, 64, "ERR COUNT must be between 1 and 64")
		case c.IsOption(arg, "DURATION", 1):
			seconds, err = c.IntIn(arg+1, 1, 1_000_000, "ERR DURATION must be between 1 and 1000000")
		case c.IsOption(arg, "SAMPLE", 1):
			s.ratio, err = c.IntIn(arg+1, 1, math.MaxInt32, "ERR SAMPLE ratio must be positive")
		case c.IsOption(arg, "SLOTS", 1):
			err = parseSlots(c, arg+1, s)
			arg += s.slots.Count()
		default:
			err = command.ErrSyntax
		}
	}
	if h.active() {
		return resp.Error("ERR hotkey tracking session already in progress")
	}
	if err != nil {
		return err
	}
	s.began, h.survey = now(), s
	h.engine.SetTap(s, true)
	if seconds > 0 {
		time.AfterFunc(time.Duration(seconds)*time.Second, func() {
			h.engine.Keyspace.Access().Exclusively(func(*keyspace.Tx) {
				if h.survey == s {
					h.end()
				}
			})
		})
	}
	c.Reply.OK()
	return nil
}

func (h *hotKeys) end() (wasActive bool) {
	if wasActive = h.active(); wasActive {
		h.engine.SetTap(h.survey, false)
		h.survey.ended = now()
	}
	return wasActive
}

func (h *hotKeys) stop(c *command.Call) error {
	if h.end() {
		c.Reply.OK()
	} else {
		c.Reply.Null()
	}
	return nil
}

func (h *hotKeys) reset(c *command.Call) error {
	if h.active() {
		return resp.Error("ERR hotkey tracking session in progress, stop tracking first")
	}
	h.survey = nil
	c.Reply.OK()
	return nil
}

func (h *hotKeys) get(c *command.Call) error {
	if h.survey == nil {
		c.Reply.Null()
	} else {
		c.Reply.Array(1)
		h.survey.write(c.Reply, h.active(), slotsWhere(c.Owns))
	}
	return nil
}
