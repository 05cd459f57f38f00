package listcmd

import (
	"cmp"
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/list"
)

// missing is the root of the list that a key which does not exist reads as. Nothing writes to it.
var missing arena.Ref

func read(c *command.Call) (list.List, error) {
	e, err := c.Read(1, types.List)
	if e == 0 {
		return list.At(&missing), err
	}
	return list.At(e.Root()), nil
}

// index parses an argument that counts from the tail if negative, and reports whether it is in the list.
func index(c *command.Call, arg int, l list.List) (i int, exists bool, err error) {
	n, err := c.Int(arg)
	if i = int(n); i < 0 {
		i += l.Len()
	}
	return i, 0 <= i && i < l.Len(), err
}

// span is the start and stop arguments of LRANGE and LTRIM.
type span struct{ start, stop int64 }

func parseSpan(c *command.Call) (s span, err error) {
	if s.start, err = c.Int(2); err == nil {
		s.stop, err = c.Int(3)
	}
	return s, err
}

func (s span) in(length int) (first, count int) {
	first, last := int(s.start), int(s.stop)
	if first < 0 {
		first = max(first+length, 0)
	}
	if last < 0 {
		last += length
	}
	if last = min(last, length-1); first > last {
		return 0, 0
	}
	return first, last - first + 1
}

func llen(c *command.Call) error {
	l, err := read(c)
	if err == nil {
		c.Reply.Int(l.Len())
	}
	return err
}

func lindex(c *command.Call) error {
	l, err := read(c)
	if err != nil {
		return err
	}
	switch i, exists, err := index(c, 2, l); {
	case err != nil && l.Len() > 0:
		return err
	case exists:
		cursor := l.Before(i)
		c.ReplyElement(cursor.Next())
	default:
		c.Reply.Null()
	}
	return nil
}

func lrange(c *command.Call) error {
	s, err := parseSpan(c)
	if err != nil {
		return err
	}
	l, err := read(c)
	if err != nil {
		return err
	}
	first, count := s.in(l.Len())
	c.Reply.Array(count)
	cursor := l.Before(first)
	for range count {
		c.ReplyElement(cursor.Next())
	}
	return nil
}

const errZeroRank resp.Error = "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to start from the end of the list"

func lpos(c *command.Call) (err error) {
	const uncounted = -1
	rank, count, within := int64(1), int64(uncounted), int64(0)
	for arg := 3; arg < len(c.Args); arg += 2 {
		switch {
		case c.IsOption(arg, "RANK", 1):
			if rank, err = c.IntIn(arg+1, -math.MaxInt64, math.MaxInt64, ""); err == nil && rank == 0 {
				err = errZeroRank
			}
		case c.IsOption(arg, "COUNT", 1):
			count, err = c.IntIn(arg+1, 0, math.MaxInt64, "ERR COUNT can't be negative")
		case c.IsOption(arg, "MAXLEN", 1):
			within, err = c.IntIn(arg+1, 0, math.MaxInt64, "ERR MAXLEN can't be negative")
		default:
			err = command.ErrSyntax
		}
		if err != nil {
			return err
		}
	}
	l, err := read(c)
	if err != nil {
		return err
	}
	var array resp.Deferred
	if count != uncounted {
		array = c.Reply.Defer(resp.Array)
	}
	from, rank := direction(rank)
	found := 0
	l.Search(from, c.Args[2], allIfZero(within), func(index int) bool {
		if rank--; rank > 0 {
			return true
		}
		c.Reply.Int(index)
		found++
		return found < allIfZero(count)
	})
	if count != uncounted {
		c.Reply.End(array, found)
	} else if found == 0 {
		c.Reply.Null()
	}
	return nil
}

// direction splits a number that counts from the tail if it is negative.
func direction(n int64) (list.End, int64) {
	if n < 0 {
		return list.Tail, -n
	}
	return list.Head, n
}

func allIfZero(n int64) int {
	if n == 0 {
		return math.MaxInt
	}
	return int(n)
}

func lset(c *command.Call) error {
	e, err := c.Write(1, types.List)
	if err != nil {
		return err
	} else if e == 0 {
		return command.ErrNoSuchKey
	}
	l := list.At(e.Root())
	i, exists, err := index(c, 2, l)
	if err = cmp.Or(err, checkElements(c.Args[3:])); err != nil {
		return err
	}
	if l.Expect(limit(c), c.Args[3]); !exists {
		return resp.Error("ERR index out of range")
	}
	l.Set(i, c.Args[3], limit(c))
	c.EmitAsIs()
	changed(c, 1, e, "lset")
	c.Reply.OK()
	return nil
}

func linsert(c *command.Call) error {
	offset := 0
	if c.Is(2, "AFTER") {
		offset = 1
	} else if !c.Is(2, "BEFORE") {
		return command.ErrSyntax
	}
	e, err := c.Write(1, types.List)
	if err = cmp.Or(err, checkElements(c.Args[4:])); err != nil {
		return err
	} else if e == 0 {
		c.Reply.Int(0)
		return nil
	}
	l, pivot := list.At(e.Root()), -1
	l.Expect(limit(c), c.Args[4])
	l.Search(list.Head, c.Args[3], l.Len(), func(index int) bool {
		pivot = index
		return false
	})
	if pivot < 0 {
		c.Reply.Int(-1)
		return nil
	}
	l.Insert(pivot+offset, c.Args[4], limit(c))
	c.EmitAsIs()
	changed(c, 1, e, "linsert")
	c.Reply.Int(l.Len())
	return nil
}

func lrem(c *command.Call) error {
	count, err := c.IntIn(2, -math.MaxInt64, math.MaxInt64, "")
	if err != nil {
		return err
	}
	e, err := c.Write(1, types.List)
	if err != nil {
		return err
	}
	removed := 0
	if e != 0 {
		from, most := direction(count)
		removed = list.At(e.Root()).Remove(from, c.Args[3], allIfZero(most), limit(c))
	}
	if removed > 0 {
		c.EmitAsIs()
		changed(c, 1, e, "lrem")
	}
	c.Reply.Int(removed)
	return nil
}

func ltrim(c *command.Call) error {
	s, err := parseSpan(c)
	if err != nil {
		return err
	}
	e, err := c.Write(1, types.List)
	if err != nil {
		return err
	}
	if e != 0 {
		l := list.At(e.Root())
		length := l.Len()
		first, count := s.in(length)
		l.Drop(list.Tail, length-first-count, limit(c))
		l.Drop(list.Head, first, limit(c))
		if count < length {
			c.EmitAsIs()
		}
		changed(c, 1, e, "ltrim")
	}
	c.Reply.OK()
	return nil
}
