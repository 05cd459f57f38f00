package streamcmd

import (
	"math"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

// everything is a count with no limit.
const everything = math.MaxInt

func xlen(c *command.Call) error {
	s, err := read(c, 1)
	if s != nil {
		c.Reply.Int(s.Len())
	} else if err == nil {
		c.Reply.Int(0)
	}
	return err
}

// replyEntry starts an array of some elements with an entry's ID and fields.
func replyEntry(c *command.Call, e *stream.Entry, elements int) {
	c.Reply.Array(elements)
	replyID(c, e.ID)
	c.Reply.Array(2 * e.Fields)
	for range e.Fields {
		name, value := e.Next()
		c.ReplyElement(name)
		c.ReplyElement(value)
	}
}

// replyEntries writes an array of up to count entries. more says whether the cursor is at the first.
func replyEntries(c *command.Call, cursor *stream.Cursor, more bool, count int) {
	array, n := c.Reply.Defer(resp.Array), 0
	for ; more; more = n < count && cursor.Next() {
		replyEntry(c, &cursor.Entry, 2)
		n++
	}
	c.Reply.End(array, n)
}

func xrange(reverse bool) command.Handler {
	start, end := 2, 3
	if reverse {
		start, end = end, start
	}
	return func(c *command.Call) error {
		first, last, err := parseRange(c.Args[start], c.Args[end])
		count := int64(everything)
		for arg := 4; arg < len(c.Args) && err == nil; arg += 2 {
			if c.IsOption(arg, "COUNT", 1) {
				count, err = c.Int(arg + 1)
			} else {
				err = command.ErrSyntax
			}
		}
		if err != nil {
			return err
		}
		var cursor stream.Cursor
		switch s, err := read(c, 1); {
		case err != nil:
			return err
		case s == nil:
			c.Reply.Array(0)
			return nil
		case count <= 0:
			c.Reply.NullArray()
			return nil
		case reverse:
			cursor.Backward(s, first, last)
		default:
			cursor.Forward(s, first, last)
		}
		replyEntries(c, &cursor, cursor.Next(), int(count))
		return nil
	}
}
