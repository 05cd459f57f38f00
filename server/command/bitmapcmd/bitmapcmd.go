// Package bitmapcmd holds the commands that treat a string as bits.
package bitmapcmd

import (
	"math"
	"slices"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bitmap"
)

const (
	writes  = command.Write | command.DenyOOM
	reading = command.RO | command.Access
	editing = command.RW | command.Access | command.Update
)

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "bitmap", Specs: []command.Spec{
		{Name: "setbit", Arity: 4, Flags: writes | command.Quick, ACL: acl.Bitmap, Keys: command.Key(1, editing),
			Syntax: "key offset value", Summary: "Writes one bit, padding the string with zeros, and gives the old one.", Run: setbit},
		{Name: "getbit", Arity: 3, Flags: command.ReadOnly | command.Fast, ACL: acl.Bitmap, Keys: command.Key(1, reading),
			Syntax: "key offset", Summary: "Reads one bit.", Run: getbit},
		{Name: "bitcount", Arity: -2, Flags: command.ReadOnly | command.Quick, ACL: acl.Bitmap, Keys: command.Key(1, reading),
			Syntax: "key [start end [BYTE|BIT]]", Summary: "Counts the ones in a string, or in a part of it.", Run: bitcount},
		{Name: "bitpos", Arity: -3, Flags: command.ReadOnly | command.Quick, ACL: acl.Bitmap, Keys: command.Key(1, reading),
			Syntax: "key bit [start [end [BYTE|BIT]]]", Summary: "Finds where the first one, or the first zero, is.", Run: bitpos},
		{Name: "bitop", Arity: -4, Flags: writes, ACL: acl.Bitmap,
			Keys:    append(command.Key(2, command.OW|command.Update), command.KeysFrom(3, 1, reading)...),
			Syntax:  "AND|OR|XOR|NOT|DIFF|DIFF1|ANDOR|ONE destkey key [key ...]",
			Summary: "Combines strings bit by bit into another.", Run: bitop},
		{Name: "bitfield", Arity: -2, Flags: writes | command.Quick, ACL: acl.Bitmap, FindKeys: findFieldKey,
			Keys:    []command.KeySpec{{Flags: editing | command.VariableFlags, Index: 1, Step: 1, Notes: "Only read, unless there is a SET or an INCRBY."}},
			Syntax:  "key [(GET encoding offset|SET encoding offset value|INCRBY encoding offset increment|OVERFLOW WRAP|SAT|FAIL) ...]",
			Summary: "Reads, writes and increments integers of any width at any bit.", Run: bitfield},
		{Name: "bitfield_ro", Arity: -2, Flags: command.ReadOnly | command.Fast, ACL: acl.Bitmap, Keys: command.Key(1, reading),
			Syntax: "key [GET encoding offset ...]", Summary: "Is BITFIELD that can only read, for replicas.", Run: bitfield},
	}}
}

// parseOffset reads an offset in units of some bits. The limit on a string's size is for clients alone.
func parseOffset(c *command.Call, text []byte, unit int64) (int64, error) {
	n, ok := numeric.ParseInt(text)
	if !ok || n < 0 || n > math.MaxInt64/64 || n*unit>>3 >= math.MaxUint32-16 ||
		n*unit>>3 >= c.Tx.Settings.ProtoMaxBulkLen && c.Session.Role != command.Primary {
		return 0, resp.Error("ERR bit offset is not an integer or out of range")
	}
	return n * unit, nil
}

// edit returns the first key's string to be changed, with at least size bytes, and whether it had fewer.
func edit(c *command.Call, size int64) (value []byte, grown bool, err error) {
	e, err := c.Write(1, types.String)
	if err != nil {
		return nil, false, err
	}
	old := len(e.Bytes())
	if err := c.AffordString(e, max(old, int(size))); err != nil {
		return nil, false, err
	}
	c.Scanned(max(int(size)-old, 0))
	return c.Tx.EditString(c.Key(1), e, max(old, int(size))), int(size) > old, nil
}

func setbit(c *command.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	bit, err := c.IntIn(3, 0, 1, "ERR bit is not an integer or out of range")
	if err != nil {
		return err
	}
	value, grown, err := edit(c, offset>>3+1)
	if err != nil {
		return err
	}
	old := bitmap.Get(value, offset)
	flips := old != (bit == 1)
	if flips {
		bitmap.Flip(value, offset)
	}
	if flips || grown {
		c.Tx.Changed(c.Key(1), config.EventString, "setbit")
		c.EmitAsIs()
	}
	c.Reply.Flag(old)
	return nil
}

func getbit(c *command.Call) error {
	offset, err := parseOffset(c, c.Args[2], 1)
	if err != nil {
		return err
	}
	e, err := c.Read(1, types.String)
	if err == nil {
		c.Reply.Flag(bitmap.Get(e.Bytes(), offset))
	}
	return err
}

// A window is a part of a string. Its ends are in units of some bits, and from the end if negative.
type window struct{ start, end, unit int64 }

var whole = window{start: 0, end: -1, unit: 8}

func (w *window) parseUnit(c *command.Call, arg int) error {
	if c.Is(arg, "BIT") {
		w.unit = 1
	} else if !c.Is(arg, "BYTE") {
		return command.ErrSyntax
	}
	return nil
}

// in returns the first and last bit of a string that the window shows, if it shows any.
func (w window) in(value []byte) (first, last int64, ok bool) {
	n := int64(len(value))
	if w.unit == 1 {
		n *= 8
	}
	if w.start < 0 {
		w.start = max(w.start+n, 0)
	}
	if w.end < 0 {
		w.end = max(w.end+n, 0)
	}
	w.end = min(w.end, n-1)
	return w.start * w.unit, (w.end+1)*w.unit - 1, w.start <= w.end
}

func bitcount(c *command.Call) (err error) {
	w := whole
	if n := len(c.Args); n == 3 || n > 5 {
		return command.ErrSyntax
	} else if n > 3 {
		if w.start, err = c.Int(2); err == nil {
			w.end, err = c.Int(3)
		}
		if err == nil && n == 5 {
			err = w.parseUnit(c, 4)
		}
	}
	if err != nil {
		return err
	}
	e, err := c.Read(1, types.String)
	if err != nil {
		return err
	}
	if first, last, ok := w.in(e.Bytes()); ok && (w.start >= 0 || w.start <= w.end) {
		c.Scanned(int(last-first) >> 3)
		c.Reply.Int64(bitmap.Count(e.Bytes(), first, last))
	} else {
		c.Reply.Int(0)
	}
	return nil
}

func parsePosition(c *command.Call) (bit bool, w window, err error) {
	n, err := c.Int(2)
	switch w = whole; {
	case err != nil:
	case n != 0 && n != 1:
		err = resp.Error("ERR The bit argument must be 1 or 0.")
	case len(c.Args) > 6:
		err = command.ErrSyntax
	case len(c.Args) > 3:
		w.start, err = c.Int(3)
	}
	if err == nil && len(c.Args) == 6 {
		err = w.parseUnit(c, 5)
	}
	if err == nil && len(c.Args) > 4 {
		w.end, err = c.Int(4)
	}
	return n == 1, w, err
}

func bitpos(c *command.Call) error {
	bit, w, err := parsePosition(c)
	if err != nil {
		return err
	}
	e, err := c.Read(1, types.String)
	if err != nil {
		return err
	}
	offset := int64(-1)
	if first, last, ok := w.in(e.Bytes()); ok {
		c.Scanned(int(last-first) >> 3)
		// With no end given, the zeros that follow the string count.
		if offset = bitmap.Find(e.Bytes(), bit, first, last); offset < 0 && !bit && len(c.Args) < 5 {
			offset = last + 1
		}
	} else if e == 0 && !bit {
		offset = 0
	}
	c.Reply.Int64(offset)
	return nil
}

var operatorNames = []string{
	bitmap.And: "AND", bitmap.Or: "OR", bitmap.Xor: "XOR", bitmap.Not: "NOT",
	bitmap.ExactlyOne: "ONE", bitmap.OnlyFirst: "DIFF", bitmap.OnlyOthers: "DIFF1", bitmap.FirstAndOthers: "ANDOR",
}

func bitop(c *command.Call) error {
	index := slices.IndexFunc(operatorNames, func(name string) bool { return c.Is(1, name) })
	op := bitmap.Operator(index)
	switch {
	case index < 0:
		return command.ErrSyntax
	case op == bitmap.Not && len(c.Args) > 4:
		return resp.Error("ERR BITOP NOT must be called with a single source key.")
	case op >= bitmap.OnlyFirst && len(c.Args) == 4:
		return resp.Errorf("ERR BITOP %s must be called with at least two source keys.", operatorNames[op])
	}
	sources, size := make([][]byte, 0, 8), 0
	for arg := 3; arg < len(c.Args); arg++ {
		e, err := c.Read(arg, types.String)
		if err != nil {
			return err
		}
		sources, size = append(sources, e.Bytes()), max(size, len(e.Bytes()))
	}
	if err := c.Afford(size); err != nil {
		return err
	}
	if key := c.Key(2); size > 0 {
		result := arena.Alloc(size)
		bitmap.Combine(op, result.Bytes(size), sources)
		value := c.Tx.EditString(key, c.Tx.PutAllocated(key, result, size, keyspace.NoDeadline), size)
		if c.Tx.Changed(key, config.EventString, "set"); op <= bitmap.Not {
			c.EmitAsIs()
		} else { // Valkey, and Redis before 8.2, lack the operator
			c.Tx.Emit("SET").Bytes(key.Name, value)
		}
	} else if c.Tx.Delete(key) {
		c.Tx.Changed(key, config.EventGeneric, "del")
		c.Tx.Emit("DEL").Bytes(key.Name)
	}
	c.Reply.Int(size)
	return nil
}
