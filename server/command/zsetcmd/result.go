package zsetcmd

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/zset"
)

// resultCopies is how often a Result is held at once: as itself, and as a set or a reply.
const resultCopies = 2

// Result is the entries of a new sorted set, whose members it owns.
type Result struct {
	Entries []zset.Entry
	text    []byte
	places  []int32 // an open-addressed index of Entries, counted from 1

	call        *command.Call
	size, asked int
	err         error
}

var results = sync.Pool{New: func() any { return new(Result) }}

// NewResult returns an empty result, which the caller releases.
func NewResult(c *command.Call) *Result {
	r := results.Get().(*Result)
	r.call, r.size, r.asked, r.err = c, 0, 0, nil
	return r
}

// Err is command.ErrNoRoom once a member did not fit. The result is then of no use, and keeps no more.
func (r *Result) Err() error { return r.err }

// Release lets the next command use the result's memory.
func (r *Result) Release() {
	const mostKept = 8192
	if cap(r.Entries) <= mostKept && cap(r.places) <= 4*mostKept && cap(r.text) <= 2*largestBlock {
		clear(r.Entries) // they would keep every earlier block
		r.Entries, r.text, r.call = r.Entries[:0], r.text[:0], nil
		results.Put(r)
	}
}

// find returns the index's cell for a member: zero, or where it is among the entries.
func (r *Result) find(member []byte) *int32 {
	for at := table.Hash(member); ; at++ {
		if cell := &r.places[at&uint64(len(r.places)-1)]; *cell == 0 || bytes.Equal(r.Entries[*cell-1].Member, member) {
			return cell
		}
	}
}

// index prepares find for the entries so far and some more.
func (r *Result) index(more int) {
	size := 1 << bits.Len(uint(len(r.Entries)+more)*3/2)
	if len(r.Entries) > 0 && size <= len(r.places) {
		return
	}
	r.places = append(r.places[:0], make([]int32, size)...)
	for i, e := range r.Entries {
		*r.find(e.Member) = int32(i + 1)
	}
}

const largestBlock = 64 << 10

// Keep returns a copy of a member that lives as long as the result.
func (r *Result) Keep(member []byte) []byte {
	// There has to be room for as much again, as a set or a reply.
	const perEntry = 96
	if r.size += len(member) + perEntry; r.err == nil && r.size > r.asked+r.asked/16+budget.Step {
		r.asked, r.err = r.size, r.call.Afford(r.size+r.size/4)
	}
	if r.err != nil {
		return nil
	}
	if len(member) > cap(r.text)-len(r.text) {
		r.text = make([]byte, 0, len(member)+min(2*cap(r.text)+256, largestBlock))
	}
	r.text = append(r.text, member...)
	return r.text[len(r.text)-len(member):]
}

// Add appends an entry whose member is not in the result yet.
func (r *Result) Add(member []byte, score float64) {
	if kept := r.Keep(member); r.err == nil {
		r.Entries = append(r.Entries, zset.Entry{Member: kept, Score: score})
	}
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
