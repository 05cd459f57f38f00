package keycmd

import (
	"math"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// Databases returns the commands on whole databases.
func Databases() command.Family {
	const (
		dangerous  = acl.Keyspace | acl.Dangerous
		everyShard = "request_policy:all_shards response_policy:all_succeeded"
	)
	return command.Family{Group: "server", Specs: []command.Spec{
		{Name: "dbsize", Arity: 1, Flags: fastRead | command.Exclusive, ACL: acl.Keyspace, Run: dbsize,
			Tips: "request_policy:all_shards response_policy:agg_sum", Summary: "Counts the keys in the selected database."},
		{Name: "flushdb", Arity: -1, Flags: command.Write | command.Exclusive, ACL: dangerous, Tips: everyShard,
			Run: func(c *command.Call) error { return flush(c, c.Tx.DB()) }, Syntax: "[ASYNC|SYNC]", Summary: "Empties the selected database."},
		{Name: "flushall", Arity: -1, Flags: command.Write | command.Exclusive, ACL: dangerous, Tips: everyShard,
			Run: func(c *command.Call) error { return flush(c, keyspace.AllDatabases) }, Syntax: "[ASYNC|SYNC]", Summary: "Empties every database."},
		{Name: "swapdb", Arity: 3, Flags: fastWrite | command.Exclusive, ACL: dangerous, Run: swapdb,
			Syntax: "index1 index2", Summary: "Exchanges two databases."},
	}}
}

func dbsize(c *command.Call) error {
	c.Reply.Int64(c.Tx.Len())
	return nil
}

// flush frees the keys with no lock held either way: SYNC only has the reply wait for it.
func flush(c *command.Call, db int) error {
	async := len(c.Args) == 2 && c.Is(1, "ASYNC")
	if len(c.Args) > 2 || len(c.Args) == 2 && !async && !c.Is(1, "SYNC") {
		return command.ErrSyntax
	}
	if garbage := c.Tx.Flush(db); async {
		garbage.FreeLater()
	} else {
		if c.Later(garbage.Free); c.MayBlock() { // which is when Redis frees them in the background
			c.Tx.Keyspace().CountCollected(garbage.Keys())
		}
	}
	c.EmitAsIs()
	c.Reply.OK()
	return nil
}

func swapdb(c *command.Call) error {
	if c.Clustered() {
		return resp.Error("ERR SWAPDB is not allowed in cluster mode")
	}
	if _, err := c.IntIn(1, math.MinInt32, math.MaxInt32, "ERR invalid first DB index"); err != nil {
		return err
	}
	if _, err := c.IntIn(2, math.MinInt32, math.MaxInt32, "ERR invalid second DB index"); err != nil {
		return err
	}
	first, firstErr := c.DB(1)
	second, secondErr := c.DB(2)
	if firstErr != nil || secondErr != nil {
		return command.ErrBadDB
	}
	c.Tx.Swap(first, second)
	c.EmitAsIs()
	c.Reply.OK()
	return nil
}
