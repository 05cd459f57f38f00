package keycmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

const policyNote = " Please note that when switching between policies at runtime LRU and LFU data will take some time to adjust."

func objects() []command.Spec {
	sub := func(name, summary string, describe func(*command.Call, keyspace.Entry) error) command.Spec {
		return command.Spec{Name: name, Arity: 3, Flags: command.ReadOnly, ACL: acl.Keyspace, Keys: command.Key(2, command.RO),
			Tips: "nondeterministic_output", Syntax: "key", Summary: summary, Run: func(c *command.Call) error {
				e := c.Tx.Peek(c.Key(2))
				if c.Tx.CountLookup(e); e != 0 {
					return describe(c, e)
				}
				c.Reply.Null()
				return nil
			}}
	}
	return []command.Spec{{Name: "object", Arity: -2, Summary: "Tells how a key is held.", Subcommands: []command.Spec{
		sub("encoding", "Returns the name that Redis has for the value's form.", encoding),
		sub("freq", "Returns the key's logarithmic access count, under an LFU policy.", frequency),
		sub("idletime", "Returns the seconds since the key was used, under any other policy.", idleTime),
		sub("refcount", "Returns 1: values are never shared.", func(c *command.Call, _ keyspace.Entry) error {
			c.Reply.Int(1)
			return nil
		}),
	}}}
}

func encoding(c *command.Call, e keyspace.Entry) error {
	// Redis calls a string embedded when it shares a cache line with its key.
	const maxEmbedded = 41
	if e.Type() != types.String {
		c.Reply.Text(keyspace.Ops(e.Type()).Encoding(*e.Root()))
		return nil
	}
	switch _, isInt := numeric.ParseInt(e.Bytes()); {
	case isInt && !e.Edited() && !e.IsFloat():
		c.Reply.Text("int")
	case len(c.Args[2])+len(e.Bytes()) <= maxEmbedded && !e.Edited():
		c.Reply.Text("embstr")
	default:
		c.Reply.Text("raw")
	}
	return nil
}

func frequency(c *command.Call, e keyspace.Entry) error {
	if !c.Tx.Settings.MaxMemoryPolicy.LFU() {
		return resp.Error("ERR An LFU maxmemory policy is not selected, access frequency not tracked." + policyNote)
	}
	c.Reply.Int(c.Tx.Frequency(e))
	return nil
}

func idleTime(c *command.Call, e keyspace.Entry) error {
	if c.Tx.Settings.MaxMemoryPolicy.LFU() {
		return resp.Error("ERR An LFU maxmemory policy is selected, idle time not tracked." + policyNote)
	}
	c.Reply.Int64(c.Tx.Idle(e))
	return nil
}
