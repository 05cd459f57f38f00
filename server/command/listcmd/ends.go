package listcmd

import (
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/list"
)

// These are indexed by list.End.
var (
	endNames    = [2]string{"LEFT", "RIGHT"}
	pushEvents  = [2]string{"lpush", "rpush"}
	popEvents   = [2]string{"lpop", "rpop"}
	popCommands = [2]string{"LPOP", "RPOP"}
)

func limit(c *command.Call) list.Limit { return list.Limit(c.Tx.Settings.ListMaxListpackSize) }

func parseEnd(c *command.Call, arg int) (list.End, error) {
	for end, name := range endNames {
		if c.Is(arg, name) {
			return list.End(end), nil
		}
	}
	return 0, command.ErrSyntax
}

// checkElements matters only where proto-max-bulk-len has been raised to 4 GB.
func checkElements(values [][]byte) error {
	for _, value := range values {
		if len(value) > list.MaxElement {
			return resp.Error("ERR Element too large")
		}
	}
	return nil
}

// changed tells of a change to the list in an argument, and deletes the key if the list is now empty.
func changed(c *command.Call, arg int, e keyspace.Entry, event string) {
	c.Tx.Changed(c.Key(arg), config.EventList, event)
	if *e.Root() == 0 {
		c.Tx.Drop(c.Key(arg))
	}
}

func push(end list.End, create bool) command.Handler {
	return func(c *command.Call) error {
		if err := checkElements(c.Args[2:]); err != nil {
			return err
		}
		e, err := c.Write(1, types.List)
		switch {
		case err != nil:
			return err
		case e == 0 && !create:
			c.Reply.Int(0)
			return nil
		case e == 0:
			e = c.Tx.Create(c.Key(1), types.List)
		}
		l := list.At(e.Root())
		l.Push(end, limit(c), c.Args[2:]...)
		c.Tx.Changed(c.Key(1), config.EventList, pushEvents[end])
		c.EmitAsIs()
		c.Reply.Int(l.Len())
		return nil
	}
}

// takeOne replies with the element at an end of the list in an argument, and removes it.
func takeOne(c *command.Call, arg int, e keyspace.Entry, end list.End) {
	l := list.At(e.Root())
	c.ReplyElement(l.Peek(end))
	l.Drop(end, 1, limit(c))
	c.Tx.Emit(popCommands[end]).Bytes(c.Args[arg])
	changed(c, arg, e, popEvents[end])
}

// takeMany is takeOne for an array of up to count elements.
func takeMany(c *command.Call, arg int, e keyspace.Entry, end list.End, count int64) {
	l := list.At(e.Root())
	n := min(int(count), l.Len())
	if c.Reply.Array(n); n == 0 {
		return
	}
	cursor := l.From(end)
	for range n {
		c.ReplyElement(cursor.Away(end))
	}
	l.Drop(end, n, limit(c))
	c.Tx.Emit(popCommands[end]).Bytes(c.Args[arg]).Int(int64(n))
	changed(c, arg, e, popEvents[end])
}

func pop(end list.End) command.Handler {
	return func(c *command.Call) (err error) {
		var count int64
		counted := len(c.Args) == 3
		if len(c.Args) > 3 {
			return command.WrongArity(c.Spec.Name)
		} else if counted {
			if count, err = c.Count(2); err != nil {
				return err
			}
		}
		switch e, err := c.Write(1, types.List); {
		case err != nil:
			return err
		case e == 0 && counted:
			c.Reply.NullArray()
		case e == 0:
			c.Reply.Null()
		case counted:
			takeMany(c, 1, e, end, count)
		default:
			takeOne(c, 1, e, end)
		}
		return nil
	}
}

// firstList finds the first key that exists among some arguments, and starts the reply that names it.
func firstList(c *command.Call, first, last int) (arg int, e keyspace.Entry, err error) {
	for arg = first; arg <= last && err == nil; arg++ {
		if e, err = c.Write(arg, types.List); e != 0 {
			c.Reply.Array(2)
			c.Reply.Bulk(c.Args[arg])
			break
		}
	}
	return arg, e, err
}

func blockingPop(end list.End) command.Handler {
	return func(c *command.Call) error {
		last := len(c.Args) - 2
		timeout, err := c.TimeoutSeconds(last + 1)
		if err != nil {
			return err
		}
		arg, e, err := firstList(c, 1, last)
		if err != nil {
			return err
		}
		if e == 0 {
			return c.Block(command.Wait{First: 1, Last: last, Type: types.List, Timeout: timeout})
		}
		takeOne(c, arg, e, end)
		return nil
	}
}

func multiPop(blocking bool) command.Handler {
	return func(c *command.Call) error {
		pop, err := c.MultiPopArgs(endNames[0], endNames[1])
		var timeout time.Duration
		if err == nil && blocking {
			timeout, err = c.TimeoutSeconds(1)
		}
		if err != nil {
			return err
		}
		switch arg, e, err := firstList(c, pop.First, pop.Last); {
		case err != nil:
			return err
		case e != 0:
			takeMany(c, arg, e, list.End(pop.End), pop.Count)
		case blocking:
			return c.Block(command.Wait{First: pop.First, Last: pop.Last, Type: types.List, Timeout: timeout})
		default:
			c.Reply.NullArray()
		}
		return nil
	}
}

func lmove(c *command.Call) error {
	from, err := parseEnd(c, 3)
	if err != nil {
		return err
	}
	to, err := parseEnd(c, 4)
	if err != nil {
		return err
	}
	return move(c, from, to)
}

func rpoplpush(c *command.Call) error { return move(c, list.Tail, list.Head) }

// move serves the blocking forms too, whose last argument is the timeout.
func move(c *command.Call, from, to list.End) (err error) {
	var timeout time.Duration
	blocking := c.Spec.Flags&command.Blocking != 0
	if blocking {
		if timeout, err = c.TimeoutSeconds(len(c.Args) - 1); err != nil {
			return err
		}
	}
	source, err := c.Write(1, types.List)
	switch {
	case err != nil:
		return err
	case source == 0 && blocking && c.MayBlock():
		return c.Block(command.Wait{First: 1, Last: 1, Type: types.List, Timeout: timeout})
	case source == 0:
		c.Reply.Null()
		return nil
	}
	destination, err := c.WriteOrCreate(2, types.List)
	if err != nil {
		return err
	}
	giver := list.At(source.Root())
	c.ReplyElement(giver.Peek(from))
	giver.Move(from, list.At(destination.Root()), to, limit(c))
	c.Tx.Emit("LMOVE").Bytes(c.Args[1:3]...).Text(endNames[from]).Text(endNames[to])
	c.Tx.Signal(c.Key(2)) // a move counts as one change
	c.Tx.Notify(c.Key(2), config.EventList, pushEvents[to])
	changed(c, 1, source, popEvents[from])
	return nil
}
