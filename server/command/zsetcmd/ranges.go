package zsetcmd

import (
	"bytes"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/zset"
)

// A measure is what the ends of a range are given in.
type measure uint8

const (
	byRank measure = iota + 1
	byScore
	byLex
)

// An interval is a range as a request gives it. Only the fields of its measure are set.
type interval struct {
	by     measure
	ranks  [2]int64
	scores [2]zset.ScoreBound
	words  [2]zset.LexBound
}

// parse reads the low end and the high end from two arguments.
func (in *interval) parse(c *command.Call, by measure, low, high int) (err error) {
	in.by = by
	for end, arg := range [2]int{low, high} {
		switch by {
		case byRank:
			in.ranks[end], err = c.Int(arg)
		case byScore:
			in.scores[end], err = parseScoreBound(c.Args[arg])
		case byLex:
			in.words[end], err = parseLexBound(c.Args[arg])
		}
		if err != nil {
			break
		}
	}
	return err
}

func parseScoreBound(text []byte) (zset.ScoreBound, error) {
	text, exclusive := bytes.CutPrefix(text, []byte("("))
	score, ok := numeric.ParseBound(text)
	if !ok {
		return zset.ScoreBound{}, resp.Error("ERR min or max is not a float")
	}
	return zset.ScoreBound{Score: score, Exclusive: exclusive}, nil
}

func parseLexBound(text []byte) (zset.LexBound, error) {
	switch {
	case string(text) == "-":
		return zset.LexBound{Infinite: -1}, nil
	case string(text) == "+":
		return zset.LexBound{Infinite: 1}, nil
	case len(text) > 0 && (text[0] == '(' || text[0] == '['):
		return zset.LexBound{Member: text[1:], Exclusive: text[0] == '('}, nil
	}
	return zset.LexBound{}, resp.Error("ERR min or max not valid string range item")
}

// in returns the members of a set in the interval. Ranks count in a direction.
func (in *interval) in(set zset.Set, direction zset.Direction) zset.Span {
	switch in.by {
	case byScore:
		return set.ByScore(in.scores[0], in.scores[1])
	case byLex:
		return set.ByLex(in.words[0], in.words[1])
	}
	first, last, n := in.ranks[0], in.ranks[1], int64(set.Len())
	if first < 0 {
		first = max(first+n, 0)
	}
	if last < 0 {
		last += n
	}
	if last = min(last, n-1); first > last {
		return zset.Span{}
	}
	return page(set.All(), direction, first, last-first+1)
}

// page returns count members of a span, or all if that is negative, after skipping some in a direction.
func page(span zset.Span, direction zset.Direction, skip, count int64) zset.Span {
	n := int64(span.Len()) - skip
	if skip < 0 || n <= 0 {
		return zset.Span{}
	}
	if count >= 0 {
		n = min(n, count)
	}
	if direction == descending {
		return zset.Span{From: span.To - int(skip+n), To: span.To - int(skip)}
	}
	return zset.Span{From: span.From + int(skip), To: span.From + int(skip+n)}
}

func zcount(by measure) command.Handler {
	return func(c *command.Call) error {
		var in interval
		if err := in.parse(c, by, 2, 3); err != nil {
			return err
		}
		set, err := Read(c, 1)
		if err == nil {
			c.Reply.Int(in.in(set, ascending).Len())
		}
		return err
	}
}

func zremrange(by measure) command.Handler {
	return func(c *command.Call) error {
		var in interval
		if err := in.parse(c, by, 2, 3); err != nil {
			return err
		}
		set, err := shrinkable(c, 1)
		if err != nil {
			return err
		}
		span := in.in(set, ascending)
		if span.Len() > 0 {
			set.RemoveSpan(span)
			changed(c, 1, set, span.Len(), c.Spec.Name)
			// Ranks mean the same to every replica, which a range of strings among unequal scores does not.
			c.Tx.Emit("ZREMRANGEBYRANK").Bytes(c.Args[1]).Int(int64(span.From)).Int(int64(span.To - 1))
		}
		c.Reply.Int(span.Len())
		return nil
	}
}

// A query is ZRANGE or one of its kin. What the command's name leaves at zero, options may set.
type query struct {
	by          measure
	direction   zset.Direction
	stores      bool
	withScores  bool
	skip, count int64
}

func (q *query) parseOptions(c *command.Call, arg int) (err error) {
	for q.count = -1; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case !q.stores && c.Is(arg, "WITHSCORES"):
			q.withScores = true
		case c.IsOption(arg, "LIMIT", 2):
			if q.skip, err = c.Int(arg + 1); err == nil {
				q.count, err = c.Int(arg + 2)
			}
			arg += 2
		case q.direction == 0 && c.Is(arg, "REV"):
			q.direction = descending
		case q.by == 0 && c.Is(arg, "BYSCORE"):
			q.by = byScore
		case q.by == 0 && c.Is(arg, "BYLEX"):
			q.by = byLex
		default:
			err = command.ErrSyntax
		}
	}
	if q.by = max(q.by, byRank); q.direction == 0 {
		q.direction = ascending
	}
	switch {
	case err != nil:
		return err
	case q.by == byRank && q.count != -1:
		return resp.Error("ERR syntax error, LIMIT is only supported in combination with either BYSCORE or BYLEX")
	case q.by == byLex && q.withScores:
		return resp.Error("ERR syntax error, WITHSCORES not supported in combination with BYLEX")
	}
	return nil
}

func (q query) run(c *command.Call) error {
	source := 1
	if q.stores {
		source = 2
	}
	if err := q.parseOptions(c, source+3); err != nil {
		return err
	}
	low, high := source+1, source+2
	if q.direction == descending && q.by != byRank {
		low, high = high, low
	}
	var in interval
	if err := in.parse(c, q.by, low, high); err != nil {
		return err
	}
	set, err := Read(c, source)
	if err != nil {
		return err
	}
	span := in.in(set, q.direction)
	if q.by != byRank {
		span = page(span, q.direction, q.skip, q.count)
	}
	var cursor zset.Cursor
	if q.stores {
		if err := c.AffordCopies(resultCopies*float64(span.Len())/float64(max(set.Len(), 1)), source, source+1); err != nil {
			return err
		}
		result := NewResult(c)
		defer result.Release()
		result.Entries = slices.Grow(result.Entries, span.Len())
		for cursor.Open(set, span, ascending); cursor.Next(); {
			result.Add(cursor.Member(), cursor.Score())
		}
		if result.err != nil {
			return result.err
		}
		// Where scores differ, a range of strings is whatever each server's search comes upon.
		result.Store(c, 1, "zrangestore", q.by != byLex)
		return nil
	}
	out := listing{c.Reply, q.withScores}
	out.start(span.Len())
	for cursor.Open(set, span, q.direction); cursor.Next(); {
		if q.withScores {
			out.entry(cursor.Member(), cursor.Score())
		} else {
			out.Bulk(cursor.Member())
		}
	}
	return nil
}
