package stringcmd

import (
	"math"
	"slices"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

func setters() []command.Spec {
	const (
		overwritten = command.OW | command.Update
		inserted    = command.OW | command.Insert
		spread      = "request_policy:multi_shard response_policy:all_succeeded"
	)
	return []command.Spec{
		{Name: "set", Arity: -3, Flags: growing | command.Quick, ACL: acl.String, Run: set,
			Keys: command.Key(1, exchanged|command.VariableFlags), KeyFlagsFor: setKeyFlags,
			Syntax:  "key value [NX|XX|" + comparisonSyntax + "] [GET] [" + expirySyntax + "|KEEPTTL]",
			Summary: "Sets a key to a string, whatever it held."},
		{Name: "setnx", Arity: 3, Flags: growing | command.Fast, ACL: acl.String, Keys: command.Key(1, inserted), Run: msetnx,
			Syntax: "key value", Summary: "Sets a key that does not exist."},
		{Name: "setex", Arity: 4, Flags: growing | command.Quick, ACL: acl.String, Keys: command.Key(1, overwritten), Run: setWithTTL(command.EX),
			Syntax: "key seconds value", Summary: "Sets a key to a string that expires after some seconds."},
		{Name: "psetex", Arity: 4, Flags: growing | command.Quick, ACL: acl.String, Keys: command.Key(1, overwritten), Run: setWithTTL(command.PX),
			Syntax: "key milliseconds value", Summary: "Sets a key to a string that expires after some milliseconds."},
		{Name: "getset", Arity: 3, Flags: growing | command.Fast, ACL: acl.String, Keys: command.Key(1, exchanged),
			Run:    func(c *command.Call) error { return setWith(c, 2, &options{get: true}) },
			Syntax: "key value", Summary: "Sets a key to a string and returns the one that it held."},
		{Name: "mset", Arity: -3, Flags: growing | command.Quick, ACL: acl.String, Keys: command.KeysFrom(1, 2, overwritten), Run: mset,
			Tips: spread, Syntax: "key value [key value ...]", Summary: "Sets several keys at once."},
		{Name: "msetnx", Arity: -3, Flags: growing | command.Quick, ACL: acl.String, Keys: command.KeysFrom(1, 2, inserted), Run: msetnx,
			Syntax: "key value [key value ...]", Summary: "Sets several keys, if none of them exists."},
		{Name: "msetex", Arity: -4, Flags: growing | command.Quick, ACL: acl.String, Keys: command.CountedKeys(1, 2, overwritten), Run: msetex,
			Tips: spread, Syntax: "numkeys key value [key value ...] [NX|XX] [" + expirySyntax + "|KEEPTTL]",
			Summary: "Sets several keys with one deadline."},
	}
}

func setKeyFlags(args [][]byte) command.KeyFlag {
	switch {
	case slices.ContainsFunc(args[3:], func(arg []byte) bool { return command.Is(arg, "GET") }):
		return exchanged
	case slices.ContainsFunc(args[3:], func(arg []byte) bool { return conditionNamed(arg).compares() }):
		return command.RW | command.Update
	}
	return command.OW | command.Update
}

func set(c *command.Call) error {
	if len(c.Args) == 3 {
		store(c, c.Key(1), c.Args[2], keyspace.NoDeadline)
		c.Reply.OK()
		return nil
	}
	o, err := parseOptions(c, 3, allowExistence|allowKeepTTL|allowGet|allowComparison)
	if err != nil {
		return err
	}
	return setWith(c, 2, &o)
}

func setWithTTL(form command.Expiry) command.Handler {
	return func(c *command.Call) error { return setWith(c, 3, &options{expiry: form, expiryArg: 2}) }
}

func setWith(c *command.Call, valueArg int, o *options) error {
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}
	k, holds := c.Key(1), true
	var old keyspace.Entry
	switch {
	case o.get:
		old, err = c.Read(1, types.String)
	case o.comparison != always && o.existence != ifMissing:
		old, err = c.Write(1, types.String)
	case o.existence != always:
		old = c.Tx.Write(k)
	}
	for _, cond := range [...]condition{o.existence, o.comparison} {
		if err == nil && holds && cond != always {
			holds, err = cond.holds(old, c.Args[o.operand])
		}
	}
	switch {
	case err != nil:
		return err
	case o.get:
		c.ReplyString(old)
	case holds:
		c.Reply.OK()
	default:
		c.Reply.Null()
	}
	if holds {
		store(c, k, c.Args[valueArg], deadline)
	}
	return nil
}

// store sets a key, tells its observers and emits the effect.
func store(c *command.Call, k *keyspace.Key, value []byte, deadline int64) {
	if deadline > 0 && c.Tx.Passed(deadline) {
		c.Delete(k)
		return
	}
	e := c.Tx.PutString(k, value, deadline)
	c.Tx.Changed(k, config.EventString, "set")
	if deadline > 0 {
		c.Tx.Notify(k, config.EventGeneric, "expire")
	}
	emitSet(c, k, value, e.Deadline())
}

func emitSet(c *command.Call, k *keyspace.Key, value []byte, deadline int64) {
	switch {
	case !c.Tx.Journalled():
	case deadline == keyspace.NoDeadline:
		c.Tx.EmitArgs([][]byte{[]byte("SET"), k.Name, value})
	default:
		c.Tx.Emit("SET").Bytes(k.Name, value).Text("PXAT").Int(deadline)
	}
}

func mset(c *command.Call) error {
	if len(c.Args)%2 == 0 {
		return command.WrongArity(c.Spec.Name)
	}
	storePairs(c)
	c.Reply.OK()
	return nil
}

func storePairs(c *command.Call) {
	for arg := 1; arg < len(c.Args); arg += 2 {
		c.Tx.PutString(c.Key(arg), c.Args[arg+1], keyspace.NoDeadline)
		c.Tx.Changed(c.Key(arg), config.EventString, "set")
	}
	c.Tx.Emit("MSET").Bytes(c.Args[1:]...)
}

func allAre(c *command.Call, cond condition) bool {
	for i := range c.Keys() {
		if exists := c.Tx.Write(&c.Keys()[i]) != 0; exists != (cond == ifPresent) {
			return false
		}
	}
	return true
}

func msetnx(c *command.Call) error {
	if len(c.Args)%2 == 0 {
		return command.WrongArity(c.Spec.Name)
	}
	missing := allAre(c, ifMissing)
	if missing {
		storePairs(c)
	}
	c.Reply.Flag(missing)
	return nil
}

func msetex(c *command.Call) error {
	pairs, err := c.IntIn(1, 1, math.MaxInt32, "ERR invalid numkeys value")
	if err != nil {
		return err
	}
	end := 2 + 2*int(pairs)
	if end > len(c.Args) {
		return resp.Error("ERR wrong number of key-value pairs")
	}
	o, err := parseOptions(c, end, allowExistence|allowKeepTTL)
	if err != nil {
		return err
	}
	deadline, err := o.deadline(c)
	if err != nil {
		return err
	}
	holds := o.existence == always || allAre(c, o.existence)
	for arg := 2; arg < end && holds; arg += 2 {
		store(c, c.Key(arg), c.Args[arg+1], deadline)
	}
	c.Reply.Flag(holds)
	return nil
}
