package conncmd

import (
	"math"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

// oversight is the subcommands of CLIENT that are about other connections.
func oversight() []command.Spec {
	return []command.Spec{
		{Name: "list", Arity: -2, Flags: overseer, Run: list, Tips: "nondeterministic_output",
			Syntax: "[TYPE type|ID id [id ...]]", Summary: "Describes each connection on a line."},
		{Name: "kill", Arity: -3, Flags: overseer, Run: kill,
			Syntax:  "[address] [ID id] [TYPE type] [USER username] [ADDR address] [LADDR address] [SKIPME yes-or-no] [MAXAGE seconds]",
			Summary: "Closes the connections that pass every filter."},
		{Name: "unblock", Arity: -3, Flags: overseer, Run: unblock, Syntax: "id [TIMEOUT|ERROR]", Summary: "Ends a connection's blocking command."},
	}
}

func parseClass(name []byte) (command.Class, error) {
	switch class := command.Class(strings.ToLower(string(name))); class {
	case "slave":
		return command.ReplicaClass, nil
	case command.NormalClass, command.ReplicaClass, command.PubSubClass, command.PrimaryClass:
		return class, nil
	}
	return "", resp.Errorf("ERR Unknown client type '%s'", command.Excerpt(name, math.MaxInt))
}

func list(c *command.Call) error {
	var sessions []*command.Session
	switch {
	case len(c.Args) == 2:
		sessions = c.Engine().Sessions()
	case len(c.Args) == 4 && c.Is(2, "TYPE"):
		class, err := parseClass(c.Args[3])
		if err != nil {
			return err
		}
		sessions = slices.DeleteFunc(c.Engine().Sessions(), func(s *command.Session) bool { return s.Class() != class })
	case c.IsOption(2, "ID", 1):
		for arg := 3; arg < len(c.Args); arg++ {
			id, err := c.IntIn(arg, math.MinInt64, math.MaxInt64, "ERR Invalid client ID")
			if err != nil {
				return err
			}
			if s := c.Engine().Session(id); s != nil {
				sessions = append(sessions, s)
			}
		}
	default:
		return command.ErrSyntax
	}
	text := make([]byte, 0, usualDescription*len(sessions))
	for _, s := range sessions {
		text = append(s.AppendDescription(text), '\n')
	}
	c.Reply.Verbatim("txt", text)
	return nil
}

// A killFilter passes everyone in the fields that are zero.
type killFilter struct {
	id, maxAge      int64
	class           command.Class
	user            *acl.User
	addr, localAddr []byte
	skip            *command.Session
}

func parseKillFilter(c *command.Call) (f killFilter, err error) {
	f.skip = c.Session
	for arg := 2; arg < len(c.Args) && err == nil; arg += 2 {
		switch {
		case c.IsOption(arg, "ID", 1):
			f.id, err = c.IntIn(arg+1, 1, math.MaxInt64, "ERR client-id should be greater than 0")
		case c.IsOption(arg, "MAXAGE", 1):
			f.maxAge, err = c.IntIn(arg+1, math.MinInt64, math.MaxInt64, "ERR maxage is not an integer or out of range")
			if err == nil && f.maxAge <= 0 {
				err = resp.Error("ERR maxage should be greater than 0")
			}
		case c.IsOption(arg, "TYPE", 1):
			f.class, err = parseClass(c.Args[arg+1])
		case c.IsOption(arg, "ADDR", 1):
			f.addr = c.Args[arg+1]
		case c.IsOption(arg, "LADDR", 1):
			f.localAddr = c.Args[arg+1]
		case c.IsOption(arg, "USER", 1):
			if f.user = c.Engine().Users.User(string(c.Args[arg+1])); f.user == nil {
				err = resp.Errorf("ERR No such user '%s'", command.Excerpt(c.Args[arg+1], math.MaxInt))
			}
		case c.IsOption(arg, "SKIPME", 1) && c.Is(arg+1, "YES"):
			f.skip = c.Session
		case c.IsOption(arg, "SKIPME", 1) && c.Is(arg+1, "NO"):
			f.skip = nil
		default:
			err = command.ErrSyntax
		}
	}
	return f, err
}

func (f *killFilter) passes(s *command.Session) bool {
	link := s.Link().Status()
	return s != f.skip && (f.id == 0 || s.ID == f.id) && (f.class == "" || s.Class() == f.class) && (f.user == nil || s.User == f.user) &&
		(f.addr == nil || link.Addr == string(f.addr)) && (f.localAddr == nil || link.LocalAddr == string(f.localAddr)) &&
		int64(time.Since(s.Created)/time.Second) >= f.maxAge
}

func kill(c *command.Call) (err error) {
	filter, byAddress := killFilter{addr: c.Args[2]}, len(c.Args) == 3
	if !byAddress {
		if filter, err = parseKillFilter(c); err != nil {
			return err
		}
	}
	killed := 0
	for _, s := range c.Engine().Sessions() {
		// An application cannot cut the operator or the members off.
		if !filter.passes(s) || c.Session.User.Managed() && (!s.User.Managed() || s.Role != command.Client) {
			continue
		}
		if killed++; s == c.Session {
			s.CloseAfterReply()
		} else {
			s.Kill(c.Tx)
		}
	}
	switch {
	case !byAddress:
		c.Reply.Int(killed)
	case killed == 0:
		return resp.Error("ERR No such client")
	default:
		c.Reply.OK()
	}
	return nil
}

func unblock(c *command.Call) error {
	var outcome error
	switch {
	case len(c.Args) > 4:
		return c.BadSubcommandSyntax()
	case len(c.Args) == 3 || c.Is(3, "TIMEOUT"):
	case c.Is(3, "ERROR"):
		outcome = resp.Error("UNBLOCKED client unblocked via CLIENT UNBLOCK")
	default:
		return resp.Error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR")
	}
	id, err := c.Int(2)
	if err == nil {
		s := c.Engine().Session(id)
		c.Reply.Flag(s != nil && s.Unblock(c.Tx, outcome))
	}
	return err
}
