package zsetcmd

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/zset"
)

const (
	ascending  = zset.Ascending
	descending = zset.Descending
)

// missing is the root of every key that does not exist. Nothing is ever added under it.
var missing arena.Ref

func setOf(e keyspace.Entry, err error) (zset.Set, error) {
	if e == 0 {
		return zset.At(&missing), err
	}
	return zset.At(e.Root()), nil
}

// Read looks up the key in an argument. A missing one reads as an empty set.
func Read(c *command.Call, arg int) (zset.Set, error) { return setOf(c.Read(arg, types.SortedSet)) }

// shrinkable is Read for a command that only removes.
func shrinkable(c *command.Call, arg int) (zset.Set, error) {
	return setOf(c.Write(arg, types.SortedSet))
}

// changed tells of n changes to a set, and removes its key if they have emptied it.
func changed(c *command.Call, arg int, set zset.Set, n int, event string) {
	c.Tx.Count().Changes += int64(n - 1)
	if c.Tx.Changed(c.Key(arg), config.EventZSet, event); set.Len() == 0 {
		c.Tx.Drop(c.Key(arg))
	}
}

// A listing is a reply of members, with or without their scores.
type listing struct {
	*resp.Writer
	withScores bool
}

func (l listing) start(n int) {
	if l.withScores {
		l.Pairs(n)
	} else {
		l.Array(n)
	}
}

func (l listing) entry(member []byte, score float64) {
	if !l.withScores {
		l.Bulk(member)
		return
	}
	l.Pair()
	l.Bulk(member)
	l.Double(score)
}
