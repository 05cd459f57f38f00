package streamcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

// pendingQuery is the arguments of the long form of XPENDING.
type pendingQuery struct {
	minIdle, count int64
	first, last    stream.ID
	consumerArg    int
}

func (q *pendingQuery) parse(c *command.Call) (err error) {
	if len(c.Args) < 6 || len(c.Args) > 9 {
		return command.ErrSyntax
	}
	arg := 3
	if c.Is(arg, "IDLE") {
		if q.minIdle, err = c.Int(arg + 1); err != nil {
			return err
		} else if arg += 2; len(c.Args) < 8 {
			return command.ErrSyntax
		}
	}
	if arg+3 < len(c.Args) {
		q.consumerArg = arg + 3
	}
	if q.count, err = c.Int(arg + 2); err == nil {
		q.first, q.last, err = parseRange(c.Args[arg], c.Args[arg+1])
	}
	return err
}

func xpending(c *command.Call) error {
	var q pendingQuery
	summary := len(c.Args) == 3
	if !summary {
		if err := q.parse(c); err != nil {
			return err
		}
	}
	g, err := requireGroup(c, read)
	if err != nil {
		return err
	}
	if summary {
		replySummary(c, g.Group)
	} else {
		q.reply(c, g.Group)
	}
	return nil
}

func replySummary(c *command.Call, g *stream.Group) {
	c.Reply.Array(4)
	if c.Reply.Int(g.PendingCount()); g.PendingCount() == 0 {
		c.Reply.Null()
		c.Reply.Null()
		c.Reply.NullArray()
		return
	}
	first, last := g.PendingSpan()
	replyID(c, first)
	replyID(c, last)
	array, n := c.Reply.Defer(resp.Array), 0
	for consumer := range g.Consumers {
		if consumer.PendingCount() > 0 {
			c.Reply.Array(2)
			c.Reply.Bulk(consumer.Name())
			c.Reply.BulkInt(int64(consumer.PendingCount()))
			n++
		}
	}
	c.Reply.End(array, n)
}

func (q *pendingQuery) reply(c *command.Call, g *stream.Group) {
	var owner *stream.Consumer
	if q.consumerArg != 0 {
		if owner = g.Consumer(c.Args[q.consumerArg]); owner == nil {
			q.count = 0
		}
	}
	array, n := c.Reply.Defer(resp.Array), 0
	g.WalkPending(owner, q.first, func(id stream.ID, d *stream.Delivery) bool {
		if int64(n) >= q.count || q.last.Less(id) {
			return false
		}
		idle := max(c.Tx.Now()-d.Time(), 0)
		if d.Owner() == nil {
			idle = stream.Unknown
		} else if idle < q.minIdle {
			return true
		}
		c.Reply.Array(4)
		replyID(c, id)
		replyOwner(c, d)
		c.Reply.Int64(idle)
		c.Reply.Int64(d.Count)
		n++
		return true
	})
	c.Reply.End(array, n)
}

func replyOwner(c *command.Call, d *stream.Delivery) {
	if owner := d.Owner(); owner != nil {
		c.Reply.Bulk(owner.Name())
	} else {
		c.Reply.Text("")
	}
}
