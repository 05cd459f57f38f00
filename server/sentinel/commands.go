package sentinel

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/resp"
)

// Family returns the commands that only a sentinel has, or that differ on one.
func (s *Sentinel) Family() command.Family {
	sub := func(name string, arity int, run command.Handler, syntax, summary string) command.Spec {
		return command.Spec{Name: name, Arity: arity, Flags: command.Admin, Run: run, Syntax: syntax, Summary: summary}
	}
	refuse := func(why resp.Error) command.Handler { return func(*command.Call) error { return why } }
	replicas := s.on(func(c *command.Call, m *monitor) error { replyAll(c.Reply, m.replicaFields()); return nil })
	return command.Family{Group: "sentinel", Specs: []command.Spec{
		{Name: "role", Arity: 1, Flags: command.NoScript | command.Loading | command.Stale | command.Fast, ACL: acl.Admin | acl.Dangerous, Run: s.role,
			Summary: "On a sentinel, returns the names of its masters."},
		{Name: "publish", Arity: 3, Flags: command.PubSub | command.Fast, Syntax: "channel message", Summary: "Fails on a sentinel.",
			Run: refuse("ERR Only HELLO messages are accepted by Sentinel instances.")},
		{Name: "sentinel", Arity: -2, Summary: "Asks a sentinel about its masters, and gives it orders.", Subcommands: []command.Spec{
			sub("masters", 2, s.masters, "", "Describes every master."),
			sub("master", 3, s.on(func(c *command.Call, m *monitor) error { m.masterFields().reply(c.Reply); return nil }), "name", "Describes a master."),
			sub("replicas", 3, replicas, "name", "Describes a master's replicas."),
			sub("slaves", 3, replicas, "name", "The old name of SENTINEL REPLICAS."),
			sub("sentinels", 3, s.on(func(c *command.Call, m *monitor) error { replyAll(c.Reply, m.sentinelFields()); return nil }), "name", "Describes a master's other sentinels."),
			sub("get-master-addr-by-name", 3, s.masterAddress, "name", "Returns the host and port of the primary."),
			sub("is-master-down-by-addr", 6, s.isMasterDown, "ip port epoch runid", "Says whether this sentinel finds a primary down. It casts no vote."),
			sub("ckquorum", 3, s.on(checkQuorum), "name", "Checks that enough sentinels are in touch to fail over."),
			sub("myid", 2, func(c *command.Call) error { c.Reply.Text(s.id); return nil }, "", "Returns this sentinel's id."),
			sub("pending-scripts", 2, func(c *command.Call) error { s.scripts.list(c.Reply); return nil }, "", "Lists the scripts that run or wait to."),
			sub("failover", 3, s.order(func(m *monitor, _ []string) error { return m.failover() }), "name", "Has the primary hand over to a replica, with no write lost."),
			sub("reset", 3, s.reset, "pattern", "Forgets the sentinels and replicas that are down."),
			sub("monitor", 6, edits(s.monitor), "name ip port quorum", "Starts to monitor a master."),
			sub("remove", 3, edits(s.unmonitor), "name", "Stops monitoring a master."),
			sub("set", -5, edits(s.set), "name option value [option value ...]", "Changes a master's settings."),
			sub("config", -4, s.config, "GET|SET argument [argument ...]", "Reads or changes the sentinel's own settings."),
			sub("flushconfig", 2, edits(s.flush), "", "Writes the sentinel lines to the config file."),
			sub("retire", 5, s.order(func(m *monitor, args []string) error { return m.retire(args[0], args[1]) }), "name ip port",
				"Gives up a member that is down, and any write that it alone has. Redkite's own."),
			sub("promote", 5, s.order(func(m *monitor, args []string) error { return m.promote(args[0], args[1]) }), "name ip port",
				"Names the primary of a master that would otherwise stay down. Redkite's own."),
			sub("rebuild", 3, s.order(func(m *monitor, _ []string) error { return m.rebuild() }), "name",
				"Founds the group anew when most of its sentinels are lost for good. Redkite's own."),
			sub("info-cache", -3, refuse("ERR A Redkite sentinel keeps no INFO of its servers: ask them"), "name [name ...]", "Fails: a sentinel keeps no INFO of its servers."),
			sub("debug", -2, refuse("ERR A Redkite sentinel has no periods to tune"), "[parameter value ...]", "Fails: there are no periods to tune."),
			sub("simulate-failure", -3, refuse("ERR A Redkite sentinel simulates no failures"), "mode [mode ...]", "Fails: no failures are simulated."),
		}},
	}}
}

func (s *Sentinel) named(name string) *monitor { return (*s.monitors.Load())[name] }

// on runs a subcommand with the monitor that it names locked.
func (s *Sentinel) on(run func(*command.Call, *monitor) error) command.Handler {
	return func(c *command.Call) error {
		m := s.named(string(c.Args[2]))
		if m == nil {
			return errNoSuchMaster
		}
		m.group.Lock()
		defer m.group.Unlock()
		return run(c, m)
	}
}

func (s *Sentinel) each(visit func(*monitor)) {
	for _, m := range s.all() {
		m.group.Lock()
		visit(m)
		m.group.Unlock()
	}
}

func (s *Sentinel) order(give func(m *monitor, args []string) error) command.Handler {
	return s.on(func(c *command.Call, m *monitor) error {
		if m.ctx.Err() != nil {
			return errNoSuchMaster
		}
		c.Reply.OK()
		return give(m, arguments(c)[1:])
	})
}

func (s *Sentinel) role(c *command.Call) error {
	var names []string
	s.each(func(m *monitor) { names = append(names, m.name) })
	c.Reply.Array(2)
	c.Reply.Text("sentinel")
	c.Reply.Texts(names...)
	return nil
}

func (s *Sentinel) masters(c *command.Call) error {
	var all []fields
	s.each(func(m *monitor) { all = append(all, m.masterFields()) })
	replyAll(c.Reply, all)
	return nil
}

func (s *Sentinel) masterAddress(c *command.Call) error {
	if s.named(string(c.Args[2])) == nil {
		c.Reply.NullArray()
		return nil
	}
	return s.on(func(c *command.Call, m *monitor) error {
		c.Reply.Texts(m.shown(m.state.Primary))
		return nil
	})(c)
}

func (s *Sentinel) isMasterDown(c *command.Call) error {
	for _, arg := range []int{3, 4} {
		if _, err := c.Int(arg); err != nil {
			return err
		}
	}
	down := false
	s.each(func(m *monitor) {
		down = down || m.place(m.state.Primary) == string(c.Args[2])+" "+string(c.Args[3]) && m.primaryDown()
	})
	c.Reply.Array(3)
	c.Reply.Flag(down)
	c.Reply.Text("*")
	c.Reply.Int(0)
	return nil
}

func checkQuorum(c *command.Call, m *monitor) error {
	status, err := m.checkQuorum()
	c.Reply.Status(status)
	return err
}

func (s *Sentinel) reset(c *command.Call) error {
	count := 0
	s.each(func(m *monitor) {
		if glob.Match(c.Args[2], []byte(m.name)) {
			count++
			m.reset()
		}
	})
	c.Reply.Int(count)
	return nil
}
