package zsetcmd

import (
	"math"
	"strconv"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/sample"
	"redkite.dev/redkite/server/types/zset"
)

// Addition is a request to give members scores in the first key.
type Addition struct {
	Mode zset.Mode
	// CountUpdates has the reply count the members whose score changed, beside the new ones.
	CountUpdates bool
}

// Parse takes one of the options that ZADD and GEOADD share, and reports whether the argument is one.
func (a *Addition) Parse(c *command.Call, arg int) bool {
	switch {
	case c.Is(arg, "NX"):
		a.Mode |= zset.OnlyNew
	case c.Is(arg, "XX"):
		a.Mode |= zset.OnlyExisting
	case c.Is(arg, "CH"):
		a.CountUpdates = true
	default:
		return false
	}
	return true
}

// Contradictory reports NX with XX.
func (a *Addition) Contradictory() bool {
	return a.Mode&zset.OnlyNew != 0 && a.Mode&zset.OnlyExisting != 0
}

// Run adds the entries, emits the request and replies.
func (a *Addition) Run(c *command.Call, entries []zset.Entry) error {
	e, err := c.Write(1, types.SortedSet)
	if err != nil {
		return err
	}
	if e == 0 && a.Mode&zset.OnlyExisting == 0 {
		e = c.Tx.Create(c.Key(1), types.SortedSet)
	}
	var added, updated int
	score, outcome, event := 0.0, zset.Refused, "zadd"
	if a.Mode&zset.Increment != 0 {
		event = "zincr"
	}
	if e != 0 {
		set, limits := zset.At(e.Root()), zset.LimitsOf(c.Tx.Settings)
		if len(entries) > limits.Entries {
			set.Enlarge(len(entries))
		}
		for _, entry := range entries {
			switch score, outcome = set.Add(entry.Member, entry.Score, a.Mode, limits); outcome {
			case zset.Added:
				added++
			case zset.Updated:
				updated++
			}
		}
		if added+updated > 0 {
			changed(c, 1, set, added+updated, event)
			c.EmitAsIs()
		}
	}
	switch {
	case a.Mode&zset.Increment == 0 && a.CountUpdates:
		c.Reply.Int(added + updated)
	case a.Mode&zset.Increment == 0:
		c.Reply.Int(added)
	case outcome == zset.NotANumber:
		return resp.Error("ERR resulting score is not a number (NaN)")
	default:
		replyScore(c, score, outcome != zset.Refused)
	}
	return nil
}

func zadd(c *command.Call) error    { return add(c, Addition{}) }
func zincrby(c *command.Call) error { return add(c, Addition{Mode: zset.Increment}) }

func add(c *command.Call, a Addition) error {
	first := a.parseAll(c)
	pairs := (len(c.Args) - first) / 2
	switch conditions := a.Mode & (zset.OnlyNew | zset.OnlyGreater | zset.OnlyLess); {
	case pairs == 0 || first+2*pairs != len(c.Args):
		return command.ErrSyntax
	case a.Contradictory():
		return resp.Error("ERR XX and NX options at the same time are not compatible")
	case conditions&(conditions-1) != 0:
		return resp.Error("ERR GT, LT, and/or NX options at the same time are not compatible")
	case a.Mode&zset.Increment != 0 && pairs > 1:
		return resp.Error("ERR INCR option supports a single increment-element pair")
	}
	entries := zset.Entries(pairs)
	for arg := first; arg < len(c.Args); arg += 2 {
		score, err := c.Float(arg)
		if err != nil {
			return err
		}
		entries = append(entries, zset.Entry{Member: c.Args[arg+1], Score: score})
	}
	return a.Run(c, entries)
}

// parseAll takes ZADD's options and returns the argument after them.
func (a *Addition) parseAll(c *command.Call) (next int) {
	for next = 2; next < len(c.Args); next++ {
		switch {
		case a.Parse(c, next):
		case c.Is(next, "GT"):
			a.Mode |= zset.OnlyGreater
		case c.Is(next, "LT"):
			a.Mode |= zset.OnlyLess
		case c.Is(next, "INCR"):
			a.Mode |= zset.Increment
		default:
			return next
		}
	}
	return next
}

func zrem(c *command.Call) error {
	set, err := shrinkable(c, 1)
	if err != nil {
		return err
	}
	removed := 0
	for _, member := range c.Args[2:] {
		if set.Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		changed(c, 1, set, removed, "zrem")
		c.EmitAsIs()
	}
	c.Reply.Int(removed)
	return nil
}

func zcard(c *command.Call) error {
	set, err := Read(c, 1)
	if err == nil {
		c.Reply.Int(set.Len())
	}
	return err
}

func replyScore(c *command.Call, score float64, found bool) {
	if found {
		c.Reply.Double(score)
	} else {
		c.Reply.Null()
	}
}

func zscore(c *command.Call) error {
	set, err := Read(c, 1)
	if err == nil {
		score, found := set.Score(c.Args[2])
		replyScore(c, score, found)
	}
	return err
}

func zmscore(c *command.Call) error {
	set, err := Read(c, 1)
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, member := range c.Args[2:] {
		score, found := set.Score(member)
		replyScore(c, score, found)
	}
	return nil
}

func zrank(direction zset.Direction) command.Handler {
	return func(c *command.Call) error {
		withScore := len(c.Args) == 4
		if len(c.Args) > 4 {
			return command.WrongArity(c.Spec.Name)
		} else if withScore && !c.Is(3, "WITHSCORE") {
			return command.ErrSyntax
		}
		set, err := Read(c, 1)
		if err != nil {
			return err
		}
		rank, score, found := set.Rank(c.Args[2])
		if direction == descending {
			rank = set.Len() - 1 - rank
		}
		switch {
		case found && withScore:
			c.Reply.Array(2)
			c.Reply.Int(rank)
			c.Reply.Double(score)
		case found:
			c.Reply.Int(rank)
		case withScore:
			c.Reply.NullArray()
		default:
			c.Reply.Null()
		}
		return nil
	}
}

func zrandmember(c *command.Call) (err error) {
	draw, counted := command.OneSample(), len(c.Args) > 2
	if counted {
		if draw, err = c.SampleArgs("WITHSCORES"); err != nil {
			return err
		}
	}
	set, err := Read(c, 1)
	out := listing{c.Reply, draw.Paired}
	switch {
	case err != nil:
		return err
	case set.Len() == 0 && counted:
		c.Reply.Array(0)
		return nil
	case set.Len() == 0:
		c.Reply.Null()
		return nil
	case !draw.Fits(0):
		return draw.Err()
	case counted:
		out.start(sample.Size(draw.Count, set.Len()))
	}
	scoreSize := 0
	if draw.Paired {
		scoreSize = numeric.MaxFloatLen
	}
	set.Sample(draw.Count, func(e zset.Entry) bool {
		out.entry(e.Member, e.Score)
		return draw.Fits(len(e.Member) + scoreSize)
	})
	return draw.Err()
}

func zscan(c *command.Call) error {
	return c.ScanValue(types.SortedSet, func(e keyspace.Entry, scan command.Scan, found *resp.Writer) (next uint64, seen, written int) {
		var text [numeric.MaxFloatLen]byte
		set := zset.At(e.Root())
		next = set.Scan(scan.Cursor, func(entry zset.Entry) {
			if seen++; scan.Matches(entry.Member) {
				found.Bulk(entry.Member)
				found.Bulk(appendScanned(text[:0], entry.Score, set.IsLarge()))
				written += 2
			}
		})
		return next, seen, written
	})
}

// appendScanned writes a score as Redis's ZSCAN does, which for a large set is with 17 digits.
func appendScanned(dst []byte, score float64, large bool) []byte {
	if large && !math.IsInf(score, 0) {
		return strconv.AppendFloat(dst, score, 'g', 17, 64)
	}
	return numeric.AppendFloat(dst, score)
}
