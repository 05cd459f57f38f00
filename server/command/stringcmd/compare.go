package stringcmd

import (
	"bytes"
	"fmt"

	"github.com/zeebo/xxh3"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

const comparisonSyntax = "IFEQ value|IFNE value|IFDEQ digest|IFDNE digest"

func comparers() []command.Spec {
	return []command.Spec{
		{Name: "digest", Arity: 2, Flags: fastRead, ACL: acl.String, Keys: command.Key(1, revealed), Run: digest,
			Syntax: "key", Summary: "Returns the XXH3 hash of a string."},
		{Name: "delex", Arity: -2, Flags: command.Write | command.Fast, ACL: acl.String, Run: delex,
			Keys: command.Key(1, command.RW|command.Delete|command.VariableFlags), KeyFlagsFor: delexKeyFlags,
			Syntax: "key [" + comparisonSyntax + "]", Summary: "Deletes a key, if its string passes a comparison."},
		{Name: "delifeq", Arity: 3, Flags: command.Write | command.Fast, ACL: acl.String,
			Keys:   command.Key(1, command.RM|command.Delete),
			Run:    func(c *command.Call) error { return deleteIf(c, ifEqual) },
			Syntax: "key value", Summary: "Deletes a key that holds a given string."},
		{Name: "lcs", Arity: -3, Flags: command.ReadOnly, ACL: acl.String, Run: lcs,
			Keys:   []command.KeySpec{{Flags: revealed, Index: 1, Last: 1, Step: 1}},
			Syntax: "key1 key2 [LEN] [IDX] [MINMATCHLEN length] [WITHMATCHLEN]", Summary: "Finds the longest common subsequence of two strings."},
	}
}

// A condition is what has to be true of a key for a command to change it.
type condition uint8

const (
	always condition = iota
	ifMissing
	ifPresent
	ifEqual
	ifNotEqual
	ifDigestEqual
	ifDigestNotEqual
)

func conditionNamed(arg []byte) condition {
	for i, word := range [...]string{"NX", "XX", "IFEQ", "IFNE", "IFDEQ", "IFDNE"} {
		if command.Is(arg, word) {
			return ifMissing + condition(i)
		}
	}
	return always
}

func (cond condition) compares() bool { return cond >= ifEqual }

func (cond condition) holds(e keyspace.Entry, operand []byte) (bool, error) {
	switch {
	case e == 0:
		return cond == ifMissing || cond == ifNotEqual || cond == ifDigestNotEqual, nil
	case cond == ifEqual || cond == ifNotEqual:
		return bytes.Equal(e.Bytes(), operand) == (cond == ifEqual), nil
	case !cond.compares():
		return cond == ifPresent, nil
	case len(operand) != 16:
		return false, resp.Error("ERR must be exactly 16 hexadecimal characters")
	}
	return command.Is(operand, digestOf(e)) == (cond == ifDigestEqual), nil
}

func digestOf(e keyspace.Entry) string { return fmt.Sprintf("%016x", xxh3.Hash(e.Bytes())) }

func digest(c *command.Call) error {
	switch e, err := c.Read(1, types.String); {
	case err != nil:
		return err
	case e == 0:
		c.Reply.Null()
	default:
		c.Reply.Text(digestOf(e))
	}
	return nil
}

func delexKeyFlags(args [][]byte) command.KeyFlag {
	if len(args) > 2 && conditionNamed(args[2]).compares() {
		return command.RW | command.Delete
	}
	return command.RM | command.Delete
}

func delex(c *command.Call) error {
	if len(c.Args) == 2 {
		c.Reply.Flag(c.Delete(c.Key(1)))
		return nil
	}
	if len(c.Args) != 4 {
		return command.WrongArity(c.Spec.Name)
	}
	cond := conditionNamed(c.Args[2])
	switch e := c.Tx.Peek(c.Key(1)); {
	case e != 0 && e.Type() != types.String:
		return resp.Error("ERR Key should be of string type if conditions are specified")
	case e != 0 && !cond.compares():
		return resp.Error("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE")
	}
	return deleteIf(c, cond)
}

// deleteIf compares with the last argument.
func deleteIf(c *command.Call, cond condition) error {
	e, err := c.Write(1, types.String)
	holds := false
	if e != 0 {
		holds, err = cond.holds(e, c.Args[len(c.Args)-1])
	}
	if err == nil {
		c.Reply.Flag(holds && c.Delete(c.Key(1)))
	}
	return err
}
