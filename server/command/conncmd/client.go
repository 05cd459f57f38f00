package conncmd

import (
	"math"
	"slices"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/tracking"
)

const (
	own       = command.NoScript | anyTime
	overseer  = own | command.Admin | command.Exclusive
	everyNode = "request_policy:all_nodes response_policy:all_succeeded"
)

func client(cached *tracking.Table) command.Spec {
	subcommands := slices.Concat(oversight(), caching(cached), []command.Spec{
		{Name: "id", Arity: 2, Flags: own, Run: clientID, Summary: "Returns the connection's id."},
		{Name: "info", Arity: 2, Flags: own, Run: clientInfo, Tips: "nondeterministic_output", Summary: "Returns the connection's line of CLIENT LIST."},
		{Name: "getname", Arity: 2, Flags: own, Run: getName, Summary: "Returns the connection's name."},
		{Name: "setname", Arity: 3, Flags: own, Run: setName, Tips: everyNode, Syntax: "name", Summary: "Names the connection."},
		{Name: "setinfo", Arity: 4, Flags: own, Run: setInfo, Tips: everyNode, Syntax: "LIB-NAME name|LIB-VER version",
			Summary: "Says which library the client uses."},
		{Name: "reply", Arity: 3, Flags: own, Run: setReplyMode, Syntax: "ON|OFF|SKIP", Summary: "Turns replies on or off, or skips the next."},
		{Name: "no-evict", Arity: 3, Flags: own | command.Admin, Syntax: "ON|OFF", Summary: "Exempts the connection from maxmemory-clients.",
			Run: toggle(func(c *command.Call, on bool) { c.Session.NoEvict = on })},
		{Name: "no-touch", Arity: 3, Flags: own, Syntax: "ON|OFF", Summary: "Has the connection's commands leave keys' access history as it is.",
			Run: toggle((*command.Call).SetNoTouch)},
		{Name: "pause", Arity: -3, Flags: overseer, Run: pause, Syntax: "milliseconds [WRITE|ALL]", Summary: "Holds back writes, or all commands."},
		{Name: "unpause", Arity: 2, Flags: overseer, Run: unpause, Summary: "Ends CLIENT PAUSE."},
	})
	for i := range subcommands {
		subcommands[i].ACL = acl.Connection
	}
	return command.Spec{Name: "client", Arity: -2, Subcommands: subcommands, Summary: "Manages connections."}
}

func clientID(c *command.Call) error {
	c.Reply.Int64(c.Session.ID)
	return nil
}

// usualDescription is room for a line of CLIENT LIST.
const usualDescription = 448

func clientInfo(c *command.Call) error {
	c.Reply.Verbatim("txt", append(c.Session.AppendDescription(make([]byte, 0, usualDescription)), '\n'))
	return nil
}

func getName(c *command.Call) error {
	if c.Session.Name == "" {
		c.Reply.Null()
	} else {
		c.Reply.Text(c.Session.Name)
	}
	return nil
}

// isWord reports whether text can stand in a line of CLIENT LIST without posing as another field.
func isWord(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c < '!' || c > '~' })
}

func checkName(name []byte) error {
	if !isWord(name) {
		return resp.Error("ERR Client names cannot contain spaces, newlines or special characters.")
	}
	return nil
}

func setName(c *command.Call) error {
	err := checkName(c.Args[2])
	if err == nil {
		c.Session.Name = string(c.Args[2])
		c.Reply.OK()
	}
	return err
}

func setInfo(c *command.Call) error {
	field := &c.Session.LibName
	if c.Is(2, "LIB-VER") {
		field = &c.Session.LibVersion
	} else if !c.Is(2, "LIB-NAME") {
		return resp.Errorf("ERR Unrecognized option '%s'", command.Excerpt(c.Args[2], math.MaxInt))
	}
	if !isWord(c.Args[3]) {
		return resp.Errorf("ERR %s cannot contain spaces, newlines or special characters.", c.Args[2])
	}
	*field = string(c.Args[3])
	c.Reply.OK()
	return nil
}

func setReplyMode(c *command.Call) error {
	switch s := c.Session; {
	case c.Is(2, "ON"):
		s.ReplyMode = command.ReplyOn
	case c.Is(2, "OFF"):
		s.ReplyMode = command.ReplyOff
	case !c.Is(2, "SKIP"):
		return command.ErrSyntax
	case s.ReplyMode != command.ReplyOff:
		s.ReplyMode = command.ReplySkipNext
	}
	c.Reply.OK()
	return nil
}

func toggle(set func(c *command.Call, on bool)) command.Handler {
	return func(c *command.Call) error {
		if !c.Is(2, "ON") && !c.Is(2, "OFF") {
			return command.ErrSyntax
		}
		set(c, c.Is(2, "ON"))
		c.Reply.OK()
		return nil
	}
}

func pause(c *command.Call) error {
	if len(c.Args) > 4 {
		return c.BadSubcommandSyntax()
	}
	all := len(c.Args) == 3 || c.Is(3, "ALL")
	if !all && !c.Is(3, "WRITE") {
		return resp.Error("ERR CLIENT PAUSE mode must be WRITE or ALL")
	}
	length, err := c.TimeoutMillis(2)
	if err == nil {
		c.Engine().Pause(c.Tx, command.PausedByClient, all, time.Now().Add(length))
		c.Reply.OK()
	}
	return err
}

func unpause(c *command.Call) error {
	c.Engine().Resume(c.Tx, command.PausedByClient)
	c.Reply.OK()
	return nil
}
