package stringcmd

import (
	"math"
	"strconv"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

func counters() []command.Spec {
	counter := func(name string, arity int, run command.Handler, syntax, summary string) command.Spec {
		return command.Spec{Name: name, Arity: arity, Flags: growing | command.Fast, ACL: acl.String, Keys: command.Key(1, exchanged),
			Run: run, Syntax: syntax, Summary: summary}
	}
	return []command.Spec{
		counter("incr", 2, func(c *command.Call) error { return add(c, 1) }, "key", "Adds one to an integer."),
		counter("decr", 2, func(c *command.Call) error { return add(c, -1) }, "key", "Subtracts one from an integer."),
		counter("incrby", 3, incrby, "key increment", "Adds to an integer."),
		counter("decrby", 3, decrby, "key decrement", "Subtracts from an integer."),
		counter("incrbyfloat", 3, incrbyfloat, "key increment", "Adds to a number that may have a fraction."),
		counter("increx", -2, increx, increxSyntax, "Adds to a number within bounds, and sets or clears its deadline."),
	}
}

func incrby(c *command.Call) error {
	by, err := c.Int(2)
	if err != nil {
		return err
	}
	return add(c, by)
}

func decrby(c *command.Call) error {
	by, err := c.Int(2)
	if err != nil {
		return err
	}
	if by == math.MinInt64 {
		return resp.Error("ERR decrement would overflow")
	}
	return add(c, -by)
}

// storedInt reads a missing key as zero.
func storedInt(e keyspace.Entry) (int64, error) {
	if n, ok := numeric.ParseInt(e.Bytes()); ok || e == 0 {
		return n, nil
	}
	return 0, command.ErrNotInteger
}

// storedLong reads a missing key as zero.
func storedLong(e keyspace.Entry) (numeric.Long, error) {
	if n, ok := numeric.ParseLong(e.Bytes()); ok || e == 0 {
		return n, nil
	}
	return numeric.Long{}, command.ErrNotFloat
}

func add(c *command.Call, by int64) error {
	e, err := c.Write(1, types.String)
	if err != nil {
		return err
	}
	n, err := storedInt(e)
	if err != nil {
		return err
	}
	sum, ok := numeric.AddInt(n, by)
	if !ok {
		return command.ErrOverflow
	}
	var text [numeric.MaxIntLen]byte
	c.Tx.ReplaceString(c.Key(1), e, strconv.AppendInt(text[:0], sum, 10))
	c.Tx.Changed(c.Key(1), config.EventString, "incrby")
	c.EmitAsIs()
	c.Reply.Int64(sum)
	return nil
}

func incrbyfloat(c *command.Call) error {
	e, err := c.Write(1, types.String)
	if err != nil {
		return err
	}
	n, err := storedLong(e)
	by, ok := numeric.ParseLong(c.Args[2])
	if err != nil || !ok {
		return command.ErrNotFloat
	}
	sum, ok := n.Add(by)
	if !ok {
		return command.ErrNotFinite
	}
	k, text := c.Key(1), sum.Append(make([]byte, 0, 64))
	c.Tx.ReplaceFloat(k, e, text)
	c.Tx.Changed(k, config.EventString, "incrbyfloat")
	c.Tx.Emit("SET").Bytes(k.Name, text).Text("KEEPTTL")
	c.Reply.Bulk(text)
	return nil
}
