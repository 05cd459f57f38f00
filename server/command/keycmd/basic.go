package keycmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

func basics() []command.Spec {
	overKeys := func(name string, flags command.Flag, keyFlags command.KeyFlag, run command.Handler, summary string) command.Spec {
		return command.Spec{Name: name, Arity: -2, Flags: flags, ACL: acl.Keyspace, Keys: command.KeysFrom(1, 1, keyFlags), Run: run,
			Tips: "request_policy:multi_shard response_policy:agg_sum", Syntax: "key [key ...]", Summary: summary}
	}
	return []command.Spec{
		overKeys("del", command.Write|command.Quick, command.RM|command.Delete, del, "Deletes keys. A large value is freed in the background."),
		overKeys("unlink", fastWrite, command.RM|command.Delete, del, "Deletes keys, as DEL does."),
		overKeys("exists", fastRead, command.RO, count((*keyspace.Tx).Inspect), "Counts the keys that exist."),
		overKeys("touch", fastRead, command.RO, count((*keyspace.Tx).Touch), "Marks keys as just used, and counts those that exist."),
		{Name: "type", Arity: 2, Flags: fastRead, ACL: acl.Keyspace, Keys: command.Key(1, command.RO), Run: typeOf,
			Syntax: "key", Summary: "Returns the type of a key's value."},
	}
}

func del(c *command.Call) error {
	deleted := 0
	for i := range c.Keys() {
		if k := &c.Keys()[i]; c.Tx.Delete(k) {
			c.Tx.Changed(k, config.EventGeneric, "del")
			deleted++
		}
	}
	if deleted > 0 {
		c.EmitAsIs()
	}
	c.Reply.Int(deleted)
	return nil
}

func count(lookUp func(*keyspace.Tx, *keyspace.Key) keyspace.Entry) command.Handler {
	return func(c *command.Call) error {
		found := 0
		for i := range c.Keys() {
			if lookUp(c.Tx, &c.Keys()[i]) != 0 {
				found++
			}
		}
		c.Reply.Int(found)
		return nil
	}
}

func typeOf(c *command.Call) error {
	if e := c.Tx.Inspect(c.Key(1)); e != 0 {
		c.Reply.Status(e.Type().String())
	} else {
		c.Reply.Status("none")
	}
	return nil
}
