package zsetcmd

import (
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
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

// Result is the entries of a new sorted set, whose members it owns.
type Result struct {
	Entries []zset.Entry
	text    []byte
}

// Keep returns a copy of a member that lives as long as the result.
func (r *Result) Keep(member []byte) []byte {
	const largestBlock = 64 << 10
	if len(member) > cap(r.text)-len(r.text) {
		r.text = make([]byte, 0, len(member)+min(2*cap(r.text)+256, largestBlock))
	}
	r.text = append(r.text, member...)
	return r.text[len(r.text)-len(member):]
}

// Add appends an entry whose member is not in the result yet.
func (r *Result) Add(member []byte, score float64) {
	r.Entries = append(r.Entries, zset.Entry{Member: r.Keep(member), Score: score})
}

func (r *Result) sort() { slices.SortFunc(r.Entries, zset.Compare) }

// Store puts the result in place of whatever a key held, and replies with its size. It emits the
// request if every replica computes the same from that, and otherwise the entries.
func (r *Result) Store(c *command.Call, arg int, event string, portable bool) {
	key := c.Key(arg)
	r.sort()
	c.Reply.Int(len(r.Entries))
	switch {
	case len(r.Entries) > 0:
		root := zset.Build(r.Entries, zset.LimitsOf(c.Tx.Settings))
		*c.Tx.Create(key, types.SortedSet).Root() = root
		c.Tx.Changed(key, config.EventZSet, event)
	case c.Tx.Delete(key):
		c.Tx.Changed(key, config.EventGeneric, "del")
	default:
		return
	}
	if portable {
		c.EmitAsIs()
	} else if c.Tx.Journalled() {
		r.emit(c.Tx, key.Name)
	}
}

func (r *Result) emit(tx *keyspace.Tx, key []byte) {
	const entriesPerCommand = 1024
	tx.Emit("DEL").Bytes(key)
	var score [numeric.MaxFloatLen]byte
	for entries := range slices.Chunk(r.Entries, entriesPerCommand) {
		effect := tx.Emit("ZADD").Bytes(key)
		for _, e := range entries {
			effect.Bytes(numeric.AppendFloat(score[:0], e.Score), e.Member)
		}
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
