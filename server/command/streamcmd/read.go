package streamcmd

import (
	"math"
	"slices"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/stream"
)

// findStreams passes over the options, since a group or a consumer may be called STREAMS.
func findStreams(args [][]byte, found []command.KeyArg) []command.KeyArg {
	for arg := 1; arg < len(args); arg++ {
		switch {
		case command.Is(args[arg], "STREAMS"):
			if rest := len(args) - arg - 1; rest%2 == 0 {
				for i := range rest / 2 {
					found = append(found, command.KeyArg{Index: arg + 1 + i, Flags: reads})
				}
			}
			return found
		case command.Is(args[arg], "GROUP"):
			arg += 2
		case !command.Is(args[arg], "NOACK"):
			arg++
		}
	}
	return found
}

// reading is one run of XREAD or XREADGROUP.
type reading struct {
	c       *command.Call
	grouped bool
	count   int
	blocks  bool
	timeout time.Duration
	// The keys are the arguments from firstKey on, and their IDs follow them.
	firstKey, keys int

	groupArg      int
	noAck, claims bool
	minIdle       int64
	// nextClaim is in how many milliseconds a pending entry will have been idle for long enough.
	nextClaim int64

	reply  resp.Deferred
	served int
}

// source is one of the streams that are read. Its stream is nil if the key is missing.
type source struct {
	group
	after stream.ID
	// unread is set for ">".
	unread bool
}

func (r *reading) parse() (err error) {
	c := r.c
	for arg := 1; arg < len(c.Args) && err == nil && r.keys == 0; arg += 2 {
		switch {
		case c.IsOption(arg, "STREAMS", 1):
			r.firstKey, r.keys = arg+1, (len(c.Args)-arg)/2
			if (len(c.Args)-r.firstKey)%2 != 0 {
				err = r.unbalanced()
			}
		case c.IsOption(arg, "COUNT", 1):
			var count int64
			if count, err = c.Int(arg + 1); count <= 0 {
				count = everything
			}
			r.count = int(count)
		case c.IsOption(arg, "BLOCK", 1):
			r.blocks = true
			r.timeout, err = c.TimeoutMillis(arg + 1)
		case c.IsOption(arg, "GROUP", 2):
			r.groupArg, err = arg+1, r.onlyInGroups("GROUP")
			arg++
		case c.Is(arg, "NOACK"):
			r.noAck, err = true, r.onlyInGroups("NOACK")
			arg--
		case c.IsOption(arg, "CLAIM", 1):
			err = r.parseClaim(arg + 1)
		default:
			err = command.ErrSyntax
		}
	}
	switch {
	case err != nil:
		return err
	case r.keys == 0:
		return command.ErrSyntax
	case r.grouped && r.groupArg == 0:
		return resp.Error("ERR Missing GROUP option for XREADGROUP")
	}
	return nil
}

func (r *reading) parseClaim(arg int) (err error) {
	if err = r.onlyInGroups("CLAIM"); err != nil {
		return err
	}
	r.claims = true
	if r.minIdle, err = anyInt(r.c, arg, "ERR min-idle-time is not an integer or out of range"); r.minIdle < 0 {
		return resp.Error("ERR min-idle-time must be a positive integer")
	}
	return err
}

func anyInt(c *command.Call, arg int, failure resp.Error) (int64, error) {
	return c.IntIn(arg, math.MinInt64, math.MaxInt64, failure)
}

func (r *reading) onlyInGroups(option string) error {
	if r.grouped {
		return nil
	}
	return resp.Error("ERR The " + option + " option is only supported by XREADGROUP. You called XREAD instead.")
}

func (r *reading) unbalanced() error {
	ids := "an ID, '+', or '$'"
	if r.grouped {
		ids = "an ID or '>'"
	}
	return resp.Errorf("ERR Unbalanced '%s' list of streams: for each stream key %s must be specified.", r.c.Spec.Name, ids)
}

// open looks up the key in an argument and reads its ID.
func (r *reading) open(keyArg int) (s source, err error) {
	c := r.c
	if !r.grouped {
		s.keyArg = keyArg
		s.stream, err = read(c, keyArg)
	} else if s.group, err = findGroup(c, write, keyArg, r.groupArg); err == nil && s.Group == nil {
		err = noKeyOrGroup(c.Args[keyArg], c.Args[r.groupArg], " in XREADGROUP with GROUP option")
	}
	if err != nil {
		return s, err
	}
	id := c.Args[keyArg+r.keys]
	switch relative := string(id) == "$" || string(id) == "+"; {
	case string(id) == ">" && r.grouped:
		s.unread = true
	case string(id) == ">":
		err = resp.Error("ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> <consumer> option.")
	case !relative:
		s.after, err = parseID(id, 0)
		s.unread = r.grouped && s.after == stream.MaxID
	case r.grouped:
		err = resp.Errorf("ERR The %s ID is meaningless in the context of XREADGROUP: you want to read the history of this consumer by "+
			"specifying a proper ID, or use the > ID to get new messages. The %[1]s ID would just return an empty result set.", id)
	case s.stream == nil:
	case id[0] == '$':
		s.after = s.stream.LastID
	default:
		var newest stream.Cursor
		if newest.Backward(s.stream, stream.ID{}, stream.MaxID); newest.Next() {
			s.after, _ = newest.ID.Prev()
		}
	}
	return s, err
}

// begin starts the part of the reply for one stream.
func (r *reading) begin(s *source) {
	if r.served++; r.served == 1 {
		r.reply = r.c.Reply.DeferKeyed()
	}
	r.c.Reply.Key(r.c.Args[s.keyArg])
}

// startAfter places a cursor at the first entry above an ID, and reports whether there is one.
func startAfter(cursor *stream.Cursor, s *stream.Stream, id stream.ID) bool {
	if s == nil || !id.Less(s.LastID) {
		return false
	}
	first, _ := id.Next()
	cursor.Forward(s, first, stream.MaxID)
	return cursor.Next()
}

func xread(grouped bool) command.Handler {
	return func(c *command.Call) error {
		r := reading{c: c, grouped: grouped, count: everything}
		if err := r.parse(); err != nil {
			return err
		}
		var room [4]source
		sources := room[:0]
		for i := range r.keys {
			s, err := r.open(r.firstKey + i)
			if err != nil {
				return err
			}
			sources = append(sources, s)
		}
		for i := range sources {
			var cursor stream.Cursor
			switch s := &sources[i]; {
			case s.unread:
				r.deliver(s)
			case grouped:
				r.redeliver(s)
			case startAfter(&cursor, s.stream, s.after):
				r.begin(s)
				replyEntries(c, &cursor, true, r.count)
			}
		}
		switch {
		case r.served > 0:
			c.Reply.End(r.reply, r.served)
		case r.blocks:
			return c.Block(r.wait(sources))
		default:
			c.Reply.NullArray()
		}
		return nil
	}
}

func (r *reading) wait(sources []source) command.Wait {
	args := slices.Clone(r.c.Args)
	for _, s := range sources {
		if id := &args[s.keyArg+r.keys]; string(*id) == "$" {
			*id = s.after.Append(nil)
		}
	}
	const longestNap = int64(24 * time.Hour / time.Millisecond)
	return command.Wait{
		First: r.firstKey, Last: r.firstKey + r.keys - 1, Type: types.Stream, OnDelete: r.grouped,
		Timeout: r.timeout, Args: args, RetryIn: time.Duration(min(r.nextClaim, longestNap)) * time.Millisecond,
	}
}

// deliver gives the consumer the entries that it may claim, and then those that its group has not read.
func (r *reading) deliver(s *source) {
	c, now := r.c, r.c.Tx.Now()
	h := handover{group: s.group, to: s.meet(c.Args[r.groupArg+1]), time: now}
	var (
		room   fewIDs
		cursor stream.Cursor
	)
	idle, elements := room[:0], 2
	if r.claims {
		idle, elements = r.claimable(s, idle), 4
	}
	more := len(idle) < r.count && startAfter(&cursor, s.stream, s.LastID)
	if !more && len(idle) == 0 {
		return
	}
	r.begin(s)
	array, n := c.Reply.Defer(resp.Array), len(idle)
	var claimed stream.Cursor
	for _, id := range idle {
		d := s.Pending(id)
		claimed.Seek(s.stream, id)
		replyEntry(c, &claimed.Entry, elements)
		c.Reply.Int64(now - d.Time())
		c.Reply.Int64(d.Count)
		h.give(id, oneMore(d.Count))
	}
	for ; more; more = n < r.count && cursor.Next() {
		if replyEntry(c, &cursor.Entry, elements); r.claims {
			c.Reply.Int(0)
			c.Reply.Int(0)
		}
		if s.stream.Advance(s.Group, cursor.ID); !r.noAck {
			h.give(cursor.ID, 1)
		}
		n++
	}
	c.Reply.End(array, n)
	if h.open {
		h.to.Active = now
	}
	if h.finish(); n > len(idle) {
		s.emitPlace()
	}
	s.touched("")
}

// claimable appends the pending entries that have been idle for long enough, oldest first.
func (r *reading) claimable(s *source, ids []stream.ID) []stream.ID {
	now := r.c.Tx.Now()
	var cursor stream.Cursor
	s.WalkOldest(func(id stream.ID, delivered int64) bool {
		if left := r.minIdle - max(now-delivered, 0); left > 0 {
			if r.nextClaim == 0 || left < r.nextClaim {
				r.nextClaim = left
			}
			return false
		}
		if cursor.Seek(s.stream, id) {
			ids = append(ids, id)
		}
		return len(ids) < r.count
	})
	return ids
}

// redeliver gives the consumer the entries that it has pending, with a null for those since deleted.
func (r *reading) redeliver(s *source) {
	c := r.c
	h := handover{group: s.group, to: s.meet(c.Args[r.groupArg+1]), time: c.Tx.Now()}
	r.begin(s)
	array, n := c.Reply.Defer(resp.Array), 0
	first, _ := s.after.Next()
	var cursor stream.Cursor
	s.WalkPending(h.to, first, func(id stream.ID, d *stream.Delivery) bool {
		if cursor.Seek(s.stream, id) {
			replyEntry(c, &cursor.Entry, 2)
			h.give(id, oneMore(d.Count))
		} else {
			c.Reply.Array(2)
			replyID(c, id)
			c.Reply.NullArray()
		}
		n++
		return n < r.count
	})
	c.Reply.End(array, n)
	h.finish()
}
