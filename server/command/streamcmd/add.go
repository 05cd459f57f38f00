package streamcmd

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/stream"
)

// referenceOption reads KEEPREF, DELREF or ACKED.
func referenceOption(c *command.Call, arg int) (stream.References, bool) {
	for i, word := range [...]string{stream.KeepReferences: "KEEPREF", stream.DeleteReferences: "DELREF", stream.OnlyAcked: "ACKED"} {
		if c.Is(arg, word) {
			return stream.References(i), true
		}
	}
	return 0, false
}

// trimOptions are the options that XADD and XTRIM share.
type trimOptions struct {
	stream.Trimming
	hasStrategy, hasLimit, hasReferences bool
}

// parse reads the option at an argument and returns the next argument, or the same if there is no option.
func (o *trimOptions) parse(c *command.Call, arg int) (next int, err error) {
	switch {
	case c.IsOption(arg, "MAXLEN", 1), c.IsOption(arg, "MINID", 1):
		if o.hasStrategy {
			return 0, resp.Error("ERR syntax error, MAXLEN and MINID options at the same time are not compatible")
		}
		o.hasStrategy, o.ByID, o.Approximate = true, c.Is(arg, "MINID"), c.IsOption(arg+1, "~", 1)
		if arg++; o.Approximate || c.IsOption(arg, "=", 1) {
			arg++
		}
		if o.ByID {
			o.MinID, err = parseID(c.Args[arg], 0)
		} else {
			o.MaxLen, err = natural(c, arg, "ERR The MAXLEN argument must be >= 0.")
		}
		return arg + 1, err
	case c.IsOption(arg, "LIMIT", 1):
		o.hasLimit = true
		o.Limit, err = natural(c, arg+1, "ERR The LIMIT argument must be >= 0.")
		return arg + 2, err
	}
	if references, ok := referenceOption(c, arg); ok && !o.hasReferences {
		o.References, o.hasReferences = references, true
		return arg + 1, nil
	}
	return arg, nil
}

// natural parses an integer that has an error of its own for being negative.
func natural(c *command.Call, arg int, negative resp.Error) (int, error) {
	n, err := c.Int(arg)
	if err == nil && n < 0 {
		return 0, negative
	}
	return int(n), err
}

// settle checks the options against each other and gives an approximate trimming its default limit.
func (o *trimOptions) settle(c *command.Call, needsStrategy bool) error {
	switch {
	case o.Limit > 0 && !o.hasStrategy:
		return resp.Error("ERR syntax error, LIMIT cannot be used without specifying a trimming strategy")
	case needsStrategy && !o.hasStrategy:
		return resp.Error("ERR syntax error, XTRIM must be called with a trimming strategy")
	case c.Tx.Replaying():
		o.Limit = 0 // a Redis primary has worked out the exact threshold, and leaves LIMIT in
	case o.hasLimit && !o.Approximate:
		return resp.Error("ERR syntax error, LIMIT cannot be used without the special ~ option")
	case !o.hasLimit && o.Approximate:
		const nodesAtOnce, usualNode, largestNode = 100, 100, 10_000
		o.Limit = nodesAtOnce * min(cmp.Or(c.Tx.Settings.StreamNodeMaxEntries, usualNode), largestNode)
	}
	return nil
}

// trimmed is what a trimming did.
type trimmed struct {
	count int
	// ids are those removed, unless references were kept, and holes those of them after an entry that stays.
	ids, holes []stream.ID
}

func (o *trimOptions) apply(s *stream.Stream) (t trimmed) {
	if !o.hasStrategy {
		return t
	}
	t.count = s.Trim(&o.Trimming, func(id stream.ID) { t.ids = append(t.ids, id) })
	if first := slices.IndexFunc(t.ids, s.FirstID().Less); first >= 0 && s.Len() > 0 {
		t.holes = t.ids[first:]
	}
	return t
}

// maxLen is the threshold of the exact trimming that removes all but the holes.
func (t *trimmed) maxLen(s *stream.Stream) int64 { return int64(s.Len() + len(t.holes)) }

// finish does and journals what trimming to maxLen does not.
func (t *trimmed) finish(c *command.Call, s *stream.Stream, references stream.References) {
	if len(t.holes) > 0 {
		withIDs(c.Tx.Emit("XDEL").Bytes(c.Args[1]), t.holes...)
		withIDs(withIDs(c.Tx.Emit("XSETID").Bytes(c.Args[1]), s.LastID).Text("MAXDELETEDID"), s.MaxDeletedID)
	}
	if references == stream.DeleteReferences {
		ackEverywhere(c, s, t.ids...)
	}
	c.Tx.Changed(c.Key(1), config.EventStream, "xtrim")
}

func xtrim(c *command.Call) error {
	var options trimOptions
	for arg := 2; arg < len(c.Args); {
		next, err := options.parse(c, arg)
		if err != nil {
			return err
		} else if next == arg {
			return command.ErrSyntax
		}
		arg = next
	}
	if err := options.settle(c, true); err != nil {
		return err
	}
	s, err := write(c, 1)
	if err != nil {
		return err
	}
	var t trimmed
	if s != nil {
		t = options.apply(s)
	}
	if t.count > 0 {
		c.Tx.Emit("XTRIM").Bytes(c.Args[1]).Text("MAXLEN").Int(t.maxLen(s))
		t.finish(c, s, options.References)
	}
	c.Reply.Int(t.count)
	return nil
}

// addition is the arguments of XADD.
type addition struct {
	trimOptions
	mustExist bool
	// id has only its milliseconds if autoSeq is set, and nothing if auto is.
	id            stream.ID
	auto, autoSeq bool
	fields        [][]byte
}

func (a *addition) parse(c *command.Call) error {
	for arg := 2; arg < len(c.Args); {
		if text := c.Args[arg]; len(text) > 0 && text[0] > '9' { // spares an ID the comparisons
			next, err := a.parseOption(c, arg)
			if err != nil {
				return err
			} else if next > arg {
				arg = next
				continue
			}
		}
		if err := a.parseID(c.Args[arg]); err != nil {
			return err
		}
		a.fields = c.Args[arg+1:]
		break
	}
	switch err := a.settle(c, false); {
	case err != nil:
		return err
	case len(a.fields) == 0 || len(a.fields)%2 != 0:
		return command.WrongArity(c.Spec.Name)
	case !a.auto && !a.autoSeq && a.id.IsZero():
		return resp.Error("ERR The ID specified in XADD must be greater than 0-0")
	case stream.EntrySize(a.fields) > stream.MaxEntry:
		return resp.Error("ERR Elements are too large to be stored")
	}
	return nil
}

func (a *addition) parseOption(c *command.Call, arg int) (next int, err error) {
	switch {
	case c.Is(arg, "NOMKSTREAM"):
		a.mustExist = true
		return arg + 1, nil
	case c.IsOption(arg, "IDMP", 2) && c.Tx.Replaying(): // the primary has found that the entry is new
		return arg + 3, nil
	case c.IsOption(arg, "IDMPAUTO", 1) && c.Tx.Replaying():
		return arg + 2, nil
	case c.Is(arg, "IDMP"), c.Is(arg, "IDMPAUTO"):
		return 0, resp.Error("ERR Redkite does not support IDMP and IDMPAUTO")
	}
	return a.trimOptions.parse(c, arg)
}

func (a *addition) parseID(text []byte) (err error) {
	if a.auto = string(text) == "*"; a.auto {
		return nil
	}
	if ms, seq, _ := bytes.Cut(text, []byte("-")); string(seq) == "*" {
		a.autoSeq, text = true, ms
	}
	a.id, err = parseID(text, 0)
	return err
}

// idAfter returns the new entry's ID.
func (a *addition) idAfter(last stream.ID, now int64) (stream.ID, error) {
	id := a.id
	next, ok := last.Next()
	switch {
	case !ok:
		return id, resp.Error("ERR The stream has exhausted the last possible ID, unable to add more items")
	case a.auto && uint64(now) > last.Ms:
		id = stream.ID{Ms: uint64(now)}
	case a.auto, a.autoSeq && id.Ms == last.Ms && last.Seq < math.MaxUint64:
		id = next
	case !last.Less(id):
		return id, resp.Error("ERR The ID specified in XADD is equal or smaller than the target stream top item")
	}
	return id, nil
}

func xadd(c *command.Call) error {
	var a addition
	if err := a.parse(c); err != nil {
		return err
	}
	s, err := write(c, 1)
	switch {
	case err != nil:
		return err
	case s == nil && a.mustExist:
		c.Reply.Null()
		return nil
	case s == nil:
		s = create(c, 1) // every ID that parses is above an empty stream's
	}
	id, err := a.idAfter(s.LastID, c.Tx.Now())
	if err != nil {
		return err
	}
	settings := c.Tx.Settings
	s.Add(id, a.fields, stream.NodeLimits{Bytes: settings.StreamNodeMaxBytes, Entries: settings.StreamNodeMaxEntries})
	t := a.apply(s)

	var room [stream.MaxIDText]byte
	text := id.Append(room[:0])
	effect := c.Tx.Emit("XADD").Bytes(c.Args[1])
	if t.count > 0 {
		effect.Text("MAXLEN").Int(t.maxLen(s))
	}
	effect.Bytes(text).Bytes(a.fields...)
	c.Tx.Changed(c.Key(1), config.EventStream, "xadd")
	if t.count > 0 {
		t.finish(c, s, a.References)
	}
	c.Reply.Bulk(text)
	return nil
}

func xsetid(c *command.Call) error {
	id, err := parseID(c.Args[2], 0)
	added, maxDeleted, hasMaxDeleted := stream.Unknown, stream.ID{}, false
	for arg := 3; arg < len(c.Args) && err == nil; arg += 2 {
		switch {
		case c.IsOption(arg, "ENTRIESADDED", 1):
			added, err = natural(c, arg+1, "ERR entries_added must be positive")
		case c.IsOption(arg, "MAXDELETEDID", 1):
			if maxDeleted, err = parseID(c.Args[arg+1], 0); err == nil && id.Less(maxDeleted) {
				err = resp.Error("ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id")
			}
			// Redis takes 0-0 for no change. The journal needs it to undo what its XDEL did for a trimming.
			hasMaxDeleted = !maxDeleted.IsZero() || (c.Tx.Replaying() && len(c.Args) == 5)
		default:
			err = command.ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	s, err := write(c, 1)
	if s == nil {
		return cmp.Or[error](err, command.ErrNoSuchKey)
	}
	var newest stream.Cursor
	switch newest.Backward(s, stream.ID{}, stream.MaxID); {
	case id.Less(s.MaxDeletedID):
		return resp.Error("ERR The ID specified in XSETID is smaller than current max_deleted_entry_id")
	case newest.Next() && id.Less(newest.ID):
		return resp.Error("ERR The ID specified in XSETID is smaller than the target stream top item")
	case added != stream.Unknown && added < s.Len():
		return resp.Error("ERR The entries_added specified in XSETID is smaller than the target stream length")
	}
	if s.LastID = id; added != stream.Unknown {
		s.EntriesAdded = int64(added)
	}
	if hasMaxDeleted {
		s.MaxDeletedID = maxDeleted
	}
	effect := withIDs(c.Tx.Emit("XSETID").Bytes(c.Args[1]), id).Text("ENTRIESADDED").Int(s.EntriesAdded)
	if hasMaxDeleted {
		withIDs(effect.Text("MAXDELETEDID"), maxDeleted)
	}
	c.Tx.Count().Changes++
	c.Tx.Notify(c.Key(1), config.EventStream, "xsetid")
	c.Reply.OK()
	return nil
}
