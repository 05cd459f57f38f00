package keycmd

import (
	"math"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

func deadlines() []command.Spec {
	updated := command.Key(1, command.RW|command.Update)
	setter := func(name string, form command.Expiry, argument, summary string) command.Spec {
		return command.Spec{Name: name, Arity: -3, Flags: fastWrite, ACL: acl.Keyspace, Keys: updated, Run: expire(form),
			Syntax: "key " + argument + " [NX|XX|GT|LT]", Summary: summary}
	}
	getter := func(name string, form command.Expiry, tips, summary string) command.Spec {
		return command.Spec{Name: name, Arity: 2, Flags: fastRead, ACL: acl.Keyspace, Keys: command.Key(1, command.RO|command.Access),
			Run: timeToLive(form), Tips: tips, Syntax: "key", Summary: summary}
	}
	return []command.Spec{
		setter("expire", command.EX, "seconds", "Has a key expire after some seconds."),
		setter("pexpire", command.PX, "milliseconds", "Has a key expire after some milliseconds."),
		setter("expireat", command.EXAT, "unix-time-seconds", "Has a key expire at a time in seconds."),
		setter("pexpireat", command.PXAT, "unix-time-milliseconds", "Has a key expire at a time in milliseconds."),
		getter("ttl", command.EX, "nondeterministic_output", "Returns the seconds that a key has left."),
		getter("pttl", command.PX, "nondeterministic_output", "Returns the milliseconds that a key has left."),
		getter("expiretime", command.EXAT, "", "Returns a key's deadline in seconds."),
		getter("pexpiretime", command.PXAT, "", "Returns a key's deadline in milliseconds."),
		{Name: "persist", Arity: 2, Flags: fastWrite, ACL: acl.Keyspace, Keys: updated, Run: persist,
			Syntax: "key", Summary: "Clears a key's deadline."},
	}
}

type expireConditions struct{ nx, xx, gt, lt bool }

func parseConditions(c *command.Call) (only expireConditions, err error) {
	for arg := 3; arg < len(c.Args); arg++ {
		switch {
		case c.Is(arg, "NX"):
			only.nx = true
		case c.Is(arg, "XX"):
			only.xx = true
		case c.Is(arg, "GT"):
			only.gt = true
		case c.Is(arg, "LT"):
			only.lt = true
		default:
			return only, resp.Error("ERR Unsupported option " + command.Excerpt(c.Args[arg], math.MaxInt))
		}
	}
	switch {
	case only.nx && (only.xx || only.gt || only.lt):
		err = resp.Error("ERR NX and XX, GT or LT options at the same time are not compatible")
	case only.gt && only.lt:
		err = resp.Error("ERR GT and LT options at the same time are not compatible")
	}
	return only, err
}

func (only expireConditions) allow(current, next int64) bool {
	if current == keyspace.NoDeadline {
		return !only.xx && !only.gt
	}
	return !only.nx && (!only.gt || next > current) && (!only.lt || next < current)
}

func expire(form command.Expiry) command.Handler {
	return func(c *command.Call) error {
		only, err := parseConditions(c)
		if err != nil {
			return err
		}
		deadline, err := c.Deadline(2, form, math.MinInt64)
		if err != nil {
			return err
		}
		e := c.Tx.Write(c.Key(1))
		allowed := e != 0 && only.allow(e.Deadline(), deadline)
		if allowed {
			c.Expire(c.Key(1), deadline)
		}
		c.Reply.Flag(allowed)
		return nil
	}
}

func timeToLive(form command.Expiry) command.Handler {
	return func(c *command.Call) error {
		const missing, lasting = -2, -1
		switch e := c.Tx.Inspect(c.Key(1)); {
		case e == 0:
			c.Reply.Int(missing)
		case e.Deadline() == keyspace.NoDeadline:
			c.Reply.Int(lasting)
		default:
			millis := e.Deadline()
			if form == command.EX || form == command.PX {
				millis = max(millis-c.Tx.Now(), 0)
			}
			if form == command.EX || form == command.EXAT {
				millis = (millis + 500) / 1000
			}
			c.Reply.Int64(millis)
		}
		return nil
	}
}

func persist(c *command.Call) error {
	k := c.Key(1)
	e := c.Tx.Write(k)
	volatile := e != 0 && e.Deadline() != keyspace.NoDeadline
	if volatile {
		c.Tx.SetDeadline(k, keyspace.NoDeadline)
		c.Tx.Changed(k, config.EventGeneric, "persist")
		c.EmitAsIs()
	}
	c.Reply.Flag(volatile)
	return nil
}
