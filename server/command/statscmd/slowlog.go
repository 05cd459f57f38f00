package statscmd

import (
	"math"

	"redkite.dev/redkite/server/command"
)

func slowlog() command.Spec {
	return command.Spec{Name: "slowlog", Arity: -2, Summary: "Shows the commands that took long.", Subcommands: []command.Spec{
		{Name: "get", Arity: -2, Flags: overseer, Run: slowlogGet, Tips: everyNode + " nondeterministic_output",
			Syntax: "[count]", Summary: "Returns the latest entries: 10, or with -1 all."},
		{Name: "len", Arity: 2, Flags: overseer, Tips: everyNode + " response_policy:agg_sum nondeterministic_output", Summary: "Counts the entries.",
			Run: func(c *command.Call) error {
				c.Reply.Int(c.Engine().SlowLog.Len())
				return nil
			}},
		{Name: "reset", Arity: 2, Flags: overseer, Tips: everyNode + " response_policy:all_succeeded", Summary: "Drops the entries.",
			Run: func(c *command.Call) error {
				c.Engine().SlowLog.Reset()
				c.Reply.OK()
				return nil
			}},
	}}
}

func slowlogGet(c *command.Call) (err error) {
	count := int64(10)
	if len(c.Args) > 3 {
		return c.BadSubcommandSyntax()
	}
	if len(c.Args) == 3 {
		if count, err = c.IntIn(2, -1, math.MaxInt64, "ERR count should be greater than or equal to -1"); err != nil {
			return err
		}
	}
	if count == -1 {
		count = math.MaxInt64
	}
	entries := c.Engine().SlowLog.Latest(int(count))
	c.Reply.Array(len(entries))
	for _, entry := range entries {
		c.Reply.Array(6)
		c.Reply.Int64(entry.ID)
		c.Reply.Int64(entry.At.Unix())
		c.Reply.Int64(entry.Elapsed.Microseconds())
		c.Reply.Texts(entry.Args...)
		c.Reply.Text(entry.Addr)
		c.Reply.Text(entry.Name)
	}
	return nil
}
