package sentinel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/words"
)

// arguments returns what follows the subcommand.
func arguments(c *command.Call) []string { return words.Strings(c.Args[2:]) }

// edits makes a handler of a change to the configuration, which waits on files.
func edits(edit func(args []string) error) command.Handler {
	return func(c *command.Call) error {
		args := arguments(c)
		if err := c.Slowly(func() error { return edit(args) }); err != nil {
			return err
		}
		c.Reply.OK()
		return nil
	}
}

func nothing() error { return nil }

func (s *Sentinel) flush([]string) error { return s.edit(func(*conf) error { return nil }, nothing) }

func (s *Sentinel) monitor(args []string) error {
	name := args[0]
	return s.edit(func(c *conf) error {
		if err := c.monitor(name, args[1], args[2], args[3]); err != nil {
			return err
		}
		if _, err := s.store.load(name); err != nil {
			return err
		}
		return s.checkIsRedkite(c.masters[name].address)
	}, func() error { return s.add(s.conf.Load().masters[name]) })
}

// checkIsRedkite lets a server pass that is down or wants a password, since either may change.
func (s *Sentinel) checkIsRedkite(address string) error {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	caller := bus.Caller{Dial: s.dial, Address: address}
	if _, err := caller.Enrol(ctx, bus.Login{}, bus.Request{}); errors.Is(err, bus.ErrNoBus) {
		return fmt.Errorf("cannot monitor %s: %w", address, err)
	}
	return nil
}

// unmonitor keeps the voter's state, so that the group is whole again if the master is monitored again.
func (s *Sentinel) unmonitor(args []string) error {
	var m *monitor
	return s.edit(func(c *conf) error {
		if m = s.named(args[0]); m == nil {
			return errNoSuchMaster
		}
		delete(c.masters, m.name)
		return nil
	}, func() error {
		s.remove(m)
		m.group.Lock()
		defer m.group.Unlock()
		m.alert("-monitor", "%s", m.describePrimary())
		if m.state.Met == "" {
			return nil
		}
		m.state.Met = ""
		return s.store.save(m.state)
	})
}

func (s *Sentinel) set(args []string) error {
	var m *monitor
	var changed []*option[masterConf]
	options := append([]option[masterConf]{quorumOption}, masterOptions...)
	return s.edit(func(c *conf) error {
		if m = s.named(args[0]); m == nil {
			return errNoSuchMaster
		}
		next := c.masters[m.name]
		for pair := range slices.Chunk(args[1:], 2) {
			o := find(options, pair[0])
			switch {
			case o == nil || len(pair) < 2:
				return resp.Errorf("ERR Unknown option or number of arguments for SENTINEL SET '%.128s'", pair[0])
			case isScript(o) && c.lockScripts:
				return resp.Error("ERR Reconfiguration of scripts path is denied for security reasons. " +
					"Check the deny-scripts-reconfig configuration directive in your Sentinel configuration")
			case next.set(s.settings.Current(), o, pair[1]) != nil:
				return resp.Errorf("ERR Invalid argument '%.128s' for SENTINEL SET '%s'", pair[1], o.name)
			}
			changed = append(changed, o)
		}
		c.masters[m.name] = next
		return nil
	}, func() error {
		m.group.Lock()
		defer m.group.Unlock()
		m.configured.Store(new(s.conf.Load().masters[m.name]))
		for _, o := range changed {
			m.noteSet(o)
		}
		return nil
	})
}

// noteSet also has a shared value proposed, even if only the group had another.
func (m *monitor) noteSet(o *option[masterConf]) {
	value := o.get(new(m.conf()))
	switch o.name {
	case "quorum":
		m.state.Settled.Quorum = 0
	case "down-after-milliseconds":
		m.state.Settled.DownAfter = 0
	case "auth-pass":
		value = "******"
	}
	m.alert("+set", "%s %s %s", m.describePrimary(), o.name, value)
}

func (s *Sentinel) config(c *command.Call) error {
	switch {
	case c.Is(2, "GET"):
		s.getConfig(arguments(c)[1:]).reply(c.Reply)
		return nil
	case c.Is(2, "SET") && len(c.Args) > 4:
		return edits(s.setConfig)(c)
	}
	return resp.Error("ERR Only SENTINEL CONFIG GET <param> [<param> <param> ...] / SET <param> <value> [<param> <value> ...] are supported.")
}

func (s *Sentinel) getConfig(patterns []string) (found fields) {
	add := func(name, value string) {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return glob.Match([]byte(strings.ToLower(pattern)), []byte(name)) }) {
			found = append(found, name, value)
		}
	}
	for _, o := range liveOptions {
		add(o.name, o.get(s.conf.Load()))
	}
	add("loglevel", s.settings.Get("loglevel")[0].Value)
	return found
}

func (s *Sentinel) setConfig(args []string) error {
	level := s.settings.Get("loglevel")[0].Value
	err := s.edit(func(c *conf) error {
		for pair := range slices.Chunk(args[1:], 2) {
			var err error
			switch o, isLevel := find(liveOptions, pair[0]), strings.EqualFold(pair[0], "loglevel"); {
			case o == nil && !isLevel:
				return resp.Errorf("ERR Invalid argument '%.128s' to SENTINEL CONFIG SET", pair[0])
			case len(pair) < 2:
				return resp.Errorf("ERR Missing argument '%s' value", pair[0])
			case isLevel:
				err = s.settings.Set("loglevel", pair[1])
			default:
				err = o.set(c, pair[1])
			}
			if err != nil {
				return resp.Errorf("ERR Invalid value '%.128s' to SENTINEL CONFIG SET '%s'", pair[1], pair[0])
			}
		}
		return nil
	}, nothing)
	if err != nil {
		if undo := s.settings.Set("loglevel", level); undo != nil {
			return errors.Join(err, undo)
		}
	}
	return err
}
