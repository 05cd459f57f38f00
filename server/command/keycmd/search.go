package keycmd

import (
	"math"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/resp"
)

func searches() []command.Spec {
	return []command.Spec{
		{Name: "keys", Arity: 2, Flags: command.ReadOnly | command.Roaming, ACL: acl.Keyspace | acl.Dangerous, Run: keys,
			Tips: "request_policy:all_shards nondeterministic_output_order", Syntax: "pattern",
			Summary: "Returns the keys that match a pattern, while other clients go on."},
		{Name: "scan", Arity: -2, Flags: command.ReadOnly | command.Roaming, ACL: acl.Keyspace, Run: scan,
			Tips:   "nondeterministic_output request_policy:special response_policy:special",
			Syntax: "cursor [MATCH pattern] [COUNT count] [TYPE type]", Summary: "Returns some keys, and the cursor for the next."},
		{Name: "randomkey", Arity: 1, Flags: command.ReadOnly | command.Exclusive, ACL: acl.Keyspace, Run: randomkey,
			Tips: "request_policy:all_shards response_policy:special nondeterministic_output", Summary: "Returns a key at random."},
	}
}

// walk writes the keys that pass a scan's filters, and lets other clients run between pieces unless the
// call is part of a transaction or script.
func walk(c *command.Call, s command.Scan, w *resp.Writer) (found int, next uint64) {
	const piece = 32 << 10
	visit := func(name []byte, e keyspace.Entry) {
		if (s.Type == nil || command.Is(s.Type, e.Type().String())) && s.Matches(name) {
			w.Bulk(name)
			found++
		}
	}
	for next = s.Cursor; ; {
		next = c.Tx.Scan(next, min(s.Count, piece), visit)
		if s.Count -= piece; next == 0 || s.Count <= 0 {
			return found, next
		}
		if c.Origin() == command.FromClient {
			c.Unlocked(pace.Yield)
		}
	}
}

func keys(c *command.Call) error {
	if err := command.CheckPatterns(c.Args[1]); err != nil {
		return err
	}
	list := c.Reply.Defer(resp.Array)
	all := command.Scan{Pattern: c.Args[1], Count: math.MaxInt64}
	if string(all.Pattern) == "*" {
		all.Pattern = nil
	}
	found, _ := walk(c, all, c.Reply)
	c.Reply.End(list, found)
	return nil
}

func scan(c *command.Call) error {
	s, err := c.ScanArgs(1)
	if err == nil {
		c.ReplyScan(func(w *resp.Writer) (int, uint64) { return walk(c, s, w) })
	}
	return err
}

func randomkey(c *command.Call) error {
	if name, ok := c.Tx.RandomKey(); ok {
		c.Reply.Bulk(name)
	} else {
		c.Reply.Null()
	}
	return nil
}
