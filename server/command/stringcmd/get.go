package stringcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/types"
)

func getters() []command.Spec {
	return []command.Spec{
		{Name: "get", Arity: 2, Flags: fastRead, ACL: acl.String, Keys: command.Key(1, revealed), Run: get,
			Syntax: "key", Summary: "Returns a string."},
		{Name: "mget", Arity: -2, Flags: fastRead, ACL: acl.String, Keys: command.KeysFrom(1, 1, revealed), Run: mget,
			Tips: "request_policy:multi_shard", Syntax: "key [key ...]", Summary: "Returns several strings, with a null for a key that holds none."},
		{Name: "strlen", Arity: 2, Flags: fastRead, ACL: acl.String, Keys: command.Key(1, command.RO), Run: strlen,
			Syntax: "key", Summary: "Returns the length of a string."},
		{Name: "getdel", Arity: 2, Flags: command.Write | command.Fast, ACL: acl.String, Run: getdel,
			Keys: command.Key(1, command.RW|command.Access|command.Delete), Syntax: "key", Summary: "Returns a string and deletes it."},
		{Name: "getex", Arity: -2, Flags: command.Write | command.Fast, ACL: acl.String, Keys: command.Key(1, exchanged), Run: getex,
			Syntax: "key [" + expirySyntax + "|PERSIST]", Summary: "Returns a string and sets or clears its deadline."},
	}
}

func get(c *command.Call) error {
	e, err := c.Read(1, types.String)
	if err == nil {
		c.ReplyString(e)
	}
	return err
}

func mget(c *command.Call) error {
	c.Reply.Array(len(c.Args) - 1)
	for arg := 1; arg < len(c.Args); arg++ {
		e, _ := c.Read(arg, types.String) // another type reads as missing
		c.ReplyString(e)
	}
	return nil
}

func strlen(c *command.Call) error {
	e, err := c.Read(1, types.String)
	if err == nil {
		c.Reply.Int(len(e.Bytes()))
	}
	return err
}

func getdel(c *command.Call) error {
	e, err := c.Read(1, types.String)
	if err != nil {
		return err
	}
	if c.ReplyString(e); e != 0 {
		c.Delete(c.Key(1))
	}
	return nil
}

func getex(c *command.Call) error {
	o, err := parseOptions(c, 2, allowPersist)
	if err != nil {
		return err
	}
	e, err := c.Read(1, types.String)
	if err != nil {
		return err
	}
	if e == 0 {
		c.Reply.Null()
		return nil
	}
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}
	c.ReplyString(e)
	switch k := c.Key(1); {
	case o.expiry != command.NoExpiry:
		c.Expire(k, deadline)
	case o.persist && e.Deadline() != keyspace.NoDeadline:
		c.Tx.SetDeadline(k, keyspace.NoDeadline)
		c.Tx.Changed(k, config.EventGeneric, "persist")
		c.Tx.Emit("PERSIST").Bytes(k.Name)
	}
	return nil
}
