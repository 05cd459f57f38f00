// Package conncmd is the commands that set up and manage connections.
package conncmd

import (
	"errors"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/tracking"
)

const (
	anyTime   = command.Loading | command.Stale
	handshake = command.NoScript | anyTime | command.Fast | command.NoAuth | command.AllowBusy
	leaving   = handshake | command.Unqueued | command.WhileSubscribed
)

// Family returns the commands.
func Family(cached *tracking.Table) command.Family {
	return command.Family{Group: "connection", Specs: []command.Spec{
		{Name: "ping", Arity: -1, Flags: command.Fast | command.WhileSubscribed, ACL: acl.Connection, Run: ping,
			Tips: "request_policy:all_shards response_policy:all_succeeded", Syntax: "[message]", Summary: "Returns PONG, or the message."},
		{Name: "echo", Arity: 2, Flags: anyTime | command.Fast, ACL: acl.Connection, Run: echo,
			Syntax: "message", Summary: "Returns the message."},
		{Name: "select", Arity: 2, Flags: anyTime | command.Fast, ACL: acl.Connection, Run: selectDB,
			Syntax: "index", Summary: "Changes the connection's database."},
		{Name: "quit", Arity: -1, Flags: leaving, ACL: acl.Connection, Run: quit, Summary: "Closes the connection."},
		{Name: "reset", Arity: 1, Flags: leaving | command.Exclusive, ACL: acl.Connection, Run: reset,
			Summary: "Makes the connection as it was when it was opened."},
		{Name: "auth", Arity: -2, Flags: handshake, ACL: acl.Connection, Run: auth,
			Syntax: "[username] password", Summary: "Logs in."},
		{Name: "hello", Arity: -1, Flags: handshake, ACL: acl.Connection, Run: hello,
			Syntax: "[protover [AUTH username password] [SETNAME clientname]]", Summary: "Chooses the protocol, and describes the server."},
		client(cached),
	}}
}

func ping(c *command.Call) error {
	switch {
	case len(c.Args) > 2:
		return command.WrongArity(c.Spec.Name)
	case c.Session.Subscriber.Any() && !c.Reply.RESP3 && c.Origin() != command.FromScript:
		c.Reply.Array(2)
		c.Reply.Text("pong")
		c.Reply.Bulk(append(c.Args[1:len(c.Args):len(c.Args)], nil)[0])
	case len(c.Args) == 2:
		c.Reply.Bulk(c.Args[1])
	default:
		c.Reply.Status("PONG")
	}
	return nil
}

func echo(c *command.Call) error {
	c.Reply.Bulk(c.Args[1])
	return nil
}

func selectDB(c *command.Call) error {
	db, err := c.DB(1)
	if errors.Is(err, command.ErrBadDB) && c.Clustered() {
		return resp.Error("ERR SELECT is not allowed in cluster mode")
	}
	if err == nil {
		c.Select(db)
		c.Reply.OK()
	}
	return err
}

func quit(c *command.Call) error {
	c.Session.CloseAfterReply()
	c.Reply.OK()
	return nil
}

func reset(c *command.Call) error {
	c.Reset()
	c.Reply.Status("RESET")
	return nil
}
