package streamcmd

import (
	"math"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

// handover makes entries pending for one consumer, and journals each run of them that has the same
// delivery count as one XCLAIM. Nothing else may be emitted or looked up between give and finish.
type handover struct {
	group group
	to    *stream.Consumer
	time  int64

	open   bool
	effect keyspace.Effect
	count  int64
}

func (h *handover) give(id stream.ID, count int64) {
	g := &h.group
	g.Assign(id, h.to, h.time).Count = count
	if !h.open || count != h.count {
		h.finish()
		h.open, h.count = true, count
		h.effect = g.c.Tx.Emit("XCLAIM").Bytes(g.key(), g.Name(), h.to.Name()).Text("0")
	}
	withIDs(h.effect, id)
}

func (h *handover) finish() {
	if h.open {
		h.effect.Text("TIME").Int(h.time).Text("RETRYCOUNT").Int(h.count).Text("FORCE").Text("JUSTID")
		if h.open = false; h.group.KeepsAges() {
			h.group.wake() // a reader that waits with CLAIM has a new time to watch
		}
	}
}

func oneMore(count int64) int64 { return min(count, math.MaxInt64-1) + 1 }

// claim is what XCLAIM and XAUTOCLAIM share.
type claim struct {
	handover
	minIdle int64
	// retries is the delivery count to set, or negative to count the delivery.
	retries int64
	justID  bool
	cursor  stream.Cursor
	// gone are the pending entries that turned out to be deleted, and were dropped.
	gone []stream.ID
}

// exists places the cursor at an entry. If there is none, the group stops waiting for it.
func (cl *claim) exists(id stream.ID) bool {
	if cl.cursor.Seek(cl.group.stream, id) {
		return true
	}
	if cl.group.Ack(id) {
		cl.gone = append(cl.gone, id)
	}
	return false
}

func (cl *claim) ripe(d *stream.Delivery) bool {
	return cl.minIdle <= 0 || d.Owner() == nil || cl.group.c.Tx.Now()-d.Time() >= cl.minIdle
}

// take hands over an entry that has been delivered count times.
func (cl *claim) take(id stream.ID, count int64) {
	if cl.retries >= 0 {
		count = cl.retries
	} else if !cl.justID {
		count = oneMore(count)
	}
	cl.give(id, count)
}

func (cl *claim) reply(id stream.ID) {
	if c := cl.group.c; cl.justID {
		replyID(c, id)
	} else {
		cl.cursor.Seek(cl.group.stream, id)
		replyEntry(c, &cl.cursor.Entry, 2)
	}
}

// conclude journals the claim and replies with the entries that it took.
func (cl *claim) conclude(taken []stream.ID) {
	if cl.finish(); len(taken) > 0 {
		cl.to.Active = cl.group.c.Tx.Now()
		cl.group.touched("")
	}
	cl.group.emitAcks(cl.gone)
	cl.group.c.Reply.Array(len(taken))
	for _, id := range taken {
		cl.reply(id)
	}
}

func (cl *claim) parseOptions(c *command.Call, arg int) (force bool, lastID stream.ID, err error) {
	for ; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.Is(arg, "FORCE"):
			force = true
			continue
		case c.Is(arg, "JUSTID"):
			cl.justID = true
			continue
		case c.IsOption(arg, "IDLE", 1):
			cl.time, err = anyInt(c, arg+1, "ERR Invalid IDLE option argument for XCLAIM")
			cl.time = c.Tx.Now() - cl.time
		case c.IsOption(arg, "TIME", 1):
			cl.time, err = anyInt(c, arg+1, "ERR Invalid TIME option argument for XCLAIM")
		case c.IsOption(arg, "RETRYCOUNT", 1):
			cl.retries, err = anyInt(c, arg+1, "ERR Invalid RETRYCOUNT option argument for XCLAIM")
		case c.IsOption(arg, "LASTID", 1):
			lastID, err = parseID(c.Args[arg+1], 0)
		default:
			err = resp.Errorf("ERR Unrecognized XCLAIM option '%s'", cString(c.Args[arg]))
		}
		arg++
	}
	if cl.time < 0 || cl.time > c.Tx.Now() {
		cl.time = c.Tx.Now()
	}
	return force, lastID, err
}

func xclaim(c *command.Call) error {
	g, err := requireGroup(c, write)
	if err != nil {
		return err
	}
	cl := claim{handover: handover{group: g, time: c.Tx.Now()}, retries: -1}
	if cl.minIdle, err = anyInt(c, 4, "ERR Invalid min-idle-time argument for XCLAIM"); err != nil {
		return err
	}
	var room fewIDs
	ids, _ := parseIDs(c.Args[5:], &room) // the options start at the first argument that is no ID
	force, lastID, err := cl.parseOptions(c, 5+len(ids))
	if err != nil {
		return err
	}
	if g.LastID.Less(lastID) {
		g.LastID = lastID
		g.emitPlace()
		g.touched("")
	}
	cl.to = g.meet(c.Args[3])
	taken := ids[:0]
	for _, id := range ids {
		if !cl.exists(id) {
			continue
		}
		if d := g.Pending(id); d != nil && cl.ripe(d) {
			cl.take(id, d.Count)
		} else if d == nil && force {
			cl.take(id, 1)
		} else {
			continue
		}
		taken = append(taken, id)
	}
	cl.conclude(taken)
	return nil
}

func xautoclaim(c *command.Call) error {
	const (
		looksPerEntry = 10
		maxCount      = math.MaxInt64 / stream.IDSize
	)
	minIdle, err := anyInt(c, 4, "ERR Invalid min-idle-time argument for XAUTOCLAIM")
	if err != nil {
		return err
	}
	start, err := parseStart(c.Args[5])
	cl, count := claim{minIdle: minIdle, retries: -1}, int64(100)
	for arg := 6; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.IsOption(arg, "COUNT", 1):
			arg++
			count, err = c.IntIn(arg, 1, maxCount, "ERR COUNT must be > 0")
		case c.Is(arg, "JUSTID"):
			cl.justID = true
		default:
			err = command.ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	g, err := requireGroup(c, write)
	if err != nil {
		return err
	}
	cl.handover = handover{group: g, to: g.meet(c.Args[3]), time: c.Tx.Now()}
	var room fewIDs
	taken := room[:0]
	id, d := g.NextPending(start)
	for looks := count * looksPerEntry; d != nil && looks > 0 && len(taken)+len(cl.gone) < int(count); looks-- {
		if cl.exists(id) && cl.ripe(d) {
			cl.take(id, d.Count)
			taken = append(taken, id)
		}
		id, d = g.PendingAfter(id)
	}
	c.Reply.Array(3)
	replyID(c, id)
	cl.conclude(taken)
	c.Reply.Array(len(cl.gone))
	for _, id := range cl.gone {
		replyID(c, id)
	}
	return nil
}

// release is the arguments of XNACK.
type release struct {
	// recount gives an entry's delivery count from the one that it had.
	recount func(int64) int64
	retries int
	force   bool
	ids     [][]byte
}

func (r *release) parse(c *command.Call) (err error) {
	switch {
	case c.Is(3, "SILENT"):
		r.recount = func(count int64) int64 { return max(count-1, 0) }
	case c.Is(3, "FAIL"):
		r.recount = func(count int64) int64 { return count }
	case c.Is(3, "FATAL"):
		r.recount = func(int64) int64 { return math.MaxInt64 }
	default:
		return resp.Error("ERR mode must be SILENT, FAIL, or FATAL")
	}
	for arg := 4; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.IsOption(arg, "IDS", 1):
			r.ids, err = countedIDs(c, arg, math.MaxInt32, "ERR numids must be a positive integer", "ERR number of IDs doesn't match numids")
			arg += 1 + len(r.ids)
		case c.IsOption(arg, "RETRYCOUNT", 1):
			arg++
			r.retries, err = natural(c, arg, "ERR Invalid RETRYCOUNT value, must be >= 0")
		case c.Is(arg, "FORCE"):
			r.force = true
		default:
			err = resp.Errorf("ERR Unrecognized XNACK option '%s'", cString(c.Args[arg]))
		}
	}
	if err == nil && r.ids == nil {
		return resp.Error("ERR syntax error, expected IDS keyword")
	}
	return err
}

func xnack(c *command.Call) error {
	g, err := requireGroup(c, write)
	if err != nil {
		return err
	}
	r := release{retries: -1}
	if err := r.parse(c); err != nil {
		return err
	}
	var room fewIDs
	ids, err := parseIDs(r.ids, &room)
	if err != nil {
		return err
	}
	released := 0
	for _, id := range ids {
		if g.Pending(id) == nil && (!r.force || !g.stream.Has(id)) {
			continue
		}
		d := g.Assign(id, nil, 0)
		if d.Count = r.recount(d.Count); r.retries >= 0 {
			d.Count = int64(r.retries)
		}
		released++
	}
	if released > 0 {
		c.EmitAsIs()
		g.touched("")
		g.wake()
	}
	c.Reply.Int(released)
	return nil
}
