package zsetcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/zset"
)

// A pop takes up to count members from the end of a set where a walk in its direction starts.
type pop struct {
	direction zset.Direction
	count     int64
}

func (p pop) size(set zset.Set) int { return int(min(p.count, int64(set.Len()))) }

// take writes each member and its score, as an array of two if nested, and removes them.
func (p pop) take(c *command.Call, arg int, set zset.Set, nested bool) {
	span := page(set.All(), p.direction, 0, p.count)
	if span.Len() == 0 {
		return
	}
	var cursor zset.Cursor
	for cursor.Open(set, span, p.direction); cursor.Next(); {
		if nested {
			c.Reply.Array(2)
		}
		c.Reply.Bulk(cursor.Member())
		c.Reply.Double(cursor.Score())
	}
	event, name := "zpopmin", "ZPOPMIN"
	if p.direction == descending {
		event, name = "zpopmax", "ZPOPMAX"
	}
	set.RemoveSpan(span)
	changed(c, arg, set, span.Len(), event)
	if effect := c.Tx.Emit(name).Bytes(c.Args[arg]); span.Len() > 1 {
		effect.Int(int64(span.Len()))
	}
}

func zpop(direction zset.Direction) command.Handler {
	return func(c *command.Call) (err error) {
		p, counted := pop{direction, 1}, len(c.Args) == 3
		if len(c.Args) > 3 {
			return command.ErrSyntax
		} else if counted {
			if p.count, err = c.Count(2); err != nil {
				return err
			}
		}
		set, err := shrinkable(c, 1)
		if err != nil {
			return err
		}
		if counted {
			c.Reply.Pairs(p.size(set))
		} else {
			c.Reply.Array(2 * p.size(set))
		}
		p.take(c, 1, set, counted && c.Reply.RESP3)
		return nil
	}
}

// firstFilled returns the first of the awaited keys that has members, or the argument zero.
func firstFilled(c *command.Call, wait command.Wait) (arg int, set zset.Set, err error) {
	for arg = wait.First; arg <= wait.Last; arg++ {
		if set, err = shrinkable(c, arg); err != nil || set.Len() > 0 {
			return arg, set, err
		}
	}
	return 0, set, nil
}

func bzpop(direction zset.Direction) command.Handler {
	return func(c *command.Call) (err error) {
		wait := command.Wait{First: 1, Last: len(c.Args) - 2, Type: types.SortedSet}
		if wait.Timeout, err = c.TimeoutSeconds(len(c.Args) - 1); err != nil {
			return err
		}
		arg, set, err := firstFilled(c, wait)
		if err != nil {
			return err
		} else if arg == 0 {
			return c.Block(wait)
		}
		c.Reply.Array(3)
		c.Reply.Bulk(c.Args[arg])
		pop{direction, 1}.take(c, arg, set, false)
		return nil
	}
}

func zmpop(c *command.Call) error {
	args, err := c.MultiPopArgs("MIN", "MAX")
	wait, p := command.Wait{First: args.First, Last: args.Last, Type: types.SortedSet}, pop{ascending, args.Count}
	if args.End == 1 {
		p.direction = descending
	}
	blocking := c.Spec.Flags&command.Blocking != 0
	if err == nil && blocking {
		wait.Timeout, err = c.TimeoutSeconds(1)
	}
	if err != nil {
		return err
	}
	switch arg, set, err := firstFilled(c, wait); {
	case err != nil:
		return err
	case arg == 0 && blocking:
		return c.Block(wait)
	case arg == 0:
		c.Reply.NullArray()
	default:
		c.Reply.Array(2)
		c.Reply.Bulk(c.Args[arg])
		c.Reply.Array(p.size(set))
		p.take(c, arg, set, true)
	}
	return nil
}
