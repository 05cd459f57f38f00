package bitmapcmd

import (
	"bytes"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bitmap"
)

type verb uint8

const (
	get verb = iota
	set
	increment
)

// An operation is one step of BITFIELD.
type operation struct {
	bitmap.Field
	verb     verb
	overflow bitmap.Overflow
	operand  int64
}

var overflowNames = []string{bitmap.Wrap: "WRAP", bitmap.Saturate: "SAT", bitmap.Fail: "FAIL"}

// findFieldKey lets a user who may only read the key send a BITFIELD that only reads.
func findFieldKey(args [][]byte, found []command.KeyArg) []command.KeyArg {
	for rest := args[2:]; len(rest) > 0; {
		switch {
		case len(rest) >= 3 && command.Is(rest[0], "GET"):
			rest = rest[3:]
		case len(rest) >= 2 && command.Is(rest[0], "OVERFLOW"):
			rest = rest[2:]
		default:
			return append(found, command.KeyArg{Index: 1, Flags: editing})
		}
	}
	return append(found, command.KeyArg{Index: 1, Flags: reading})
}

func parseField(c *command.Call, arg int) (f bitmap.Field, err error) {
	digits, signed := bytes.CutPrefix(c.Args[arg], []byte("i"))
	known, widest := signed, int64(64)
	if !signed {
		digits, known = bytes.CutPrefix(digits, []byte("u"))
		widest = 63
	}
	width, _ := numeric.ParseInt(digits)
	if !known || width < 1 || width > widest {
		return f, resp.Error("ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.")
	}
	f.Signed, f.Width = signed, uint8(width)
	text, inFields := bytes.CutPrefix(c.Args[arg+1], []byte("#"))
	if !inFields {
		width = 1
	}
	f.Offset, err = parseOffset(c, text, width)
	return f, err
}

// parseOperations also returns the size of string that the writes among them need, or zero for none.
func parseOperations(c *command.Call, operations []operation) (_ []operation, size int64, err error) {
	var op operation
	for arg := 2; arg < len(c.Args) && err == nil; {
		switch {
		case c.IsOption(arg, "GET", 2):
			op.verb = get
		case c.IsOption(arg, "SET", 3):
			op.verb = set
		case c.IsOption(arg, "INCRBY", 3):
			op.verb = increment
		case c.IsOption(arg, "OVERFLOW", 1):
			index := slices.IndexFunc(overflowNames, func(name string) bool { return c.Is(arg+1, name) })
			if index < 0 {
				return nil, 0, resp.Error("ERR Invalid OVERFLOW type specified")
			}
			op.overflow, arg = bitmap.Overflow(index), arg+2
			continue
		default:
			return nil, 0, command.ErrSyntax
		}
		op.Field, err = parseField(c, arg+1)
		if arg += 3; err == nil && op.verb != get {
			op.operand, err = c.Int(arg)
			size, arg = max(size, op.End()), arg+1
		}
		operations = append(operations, op)
	}
	return operations, size, err
}

func bitfield(c *command.Call) error {
	operations, size, err := parseOperations(c, make([]operation, 0, 8))
	if err != nil {
		return err
	}
	value, grown, err := openFields(c, size)
	if err != nil {
		return err
	}
	changes := int64(0)
	c.Reply.Array(len(operations))
	for _, op := range operations {
		old := op.Get(value)
		next, reply, fits := old, old, true
		switch op.verb {
		case set:
			next, fits = op.Fit(op.operand, op.overflow)
		case increment:
			next, fits = op.Add(old, op.operand, op.overflow)
			reply = next
		}
		if !fits {
			c.Reply.Null()
			continue
		}
		if c.Reply.Int64(reply); next != old || grown && op.verb != get {
			op.Set(value, next)
			changes++
		}
	}
	if changes > 0 || grown {
		c.Tx.Count().Changes += max(changes-1, 0)
		c.Tx.Changed(c.Key(1), config.EventString, "setbit")
		c.EmitAsIs()
	}
	return nil
}

func openFields(c *command.Call, size int64) (value []byte, grown bool, err error) {
	if size == 0 {
		e, err := c.Read(1, types.String)
		return e.Bytes(), false, err
	}
	if c.Spec.Flags&command.Write == 0 {
		return nil, false, resp.Error("ERR BITFIELD_RO only supports the GET subcommand")
	}
	return edit(c, size)
}
