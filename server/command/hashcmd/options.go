package hashcmd

import (
	"math"
	"strings"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/hash"
)

const (
	errFieldsTwice resp.Error = "ERR FIELDS keyword specified multiple times"
	errTooFew      resp.Error = "ERR wrong number of arguments"
	errNoFields    resp.Error = "ERR missing FIELDS argument"
)

func unknownArgument(arg []byte) error {
	return resp.Error("ERR unknown argument: " + strings.TrimRight(command.Excerpt(arg, len(arg)), "\r\n"))
}

// openListed opens the key of "key FIELDS numfields field...". A wrong type is told before bad arguments.
func openListed(c *command.Call, open func(*command.Call, keyspace.Fields) (target, error)) (target, [][]byte, error) {
	fields := c.Args[4:]
	count, malformed := c.IntIn(3, 1, math.MaxInt64, "ERR Number of fields must be a positive integer")
	if !c.Is(2, "FIELDS") {
		malformed = resp.Error("ERR Mandatory argument FIELDS is missing or not at the right position")
	} else if malformed == nil && count != int64(len(fields)) {
		malformed = resp.Error("ERR The `numfields` parameter must match the number of arguments")
	}
	t, err := open(c, named(fields))
	if err == nil {
		err = malformed
	}
	return t, fields, err
}

func parseDeadline(c *command.Call, arg int, form command.Expiry) (int64, error) {
	if n, err := c.Int(arg); err == nil && n < 0 {
		return 0, resp.Error("ERR invalid expire time, must be >= 0")
	}
	deadline, err := c.Deadline(arg, form, 0)
	if deadline > hash.MaxDeadline {
		return 0, resp.Error("ERR invalid expire time in '" + c.Spec.Name + "' command")
	}
	return max(deadline, 1), err
}

// fieldsAt returns what follows the FIELDS and the count at an argument: width arguments for each field.
func fieldsAt(c *command.Call, arg, width int, badCount resp.Error) ([][]byte, error) {
	count, err := c.IntIn(arg+1, 1, math.MaxInt32, badCount)
	if err != nil {
		return nil, err
	}
	if rest := c.Args[arg+2:]; int(count)*width <= len(rest) {
		return rest[:int(count)*width], nil
	}
	return nil, errTooFew
}

// A condition says which fields HEXPIRE is for.
type condition uint8

const (
	always condition = iota
	ifNone
	ifAny
	ifLater
	ifEarlier
)

var conditionWords = [...]string{ifNone: "NX", ifAny: "XX", ifLater: "GT", ifEarlier: "LT"}

func conditionOf(arg []byte) condition {
	for cond := ifNone; cond <= ifEarlier; cond++ {
		if command.Is(arg, conditionWords[cond]) {
			return cond
		}
	}
	return always
}

func (cond condition) allows(old, deadline int64) bool {
	switch cond {
	case ifNone:
		return old == hash.None
	case ifAny:
		return old != hash.None
	case ifLater:
		return old != hash.None && deadline > old
	case ifEarlier:
		return old == hash.None || deadline < old
	}
	return true
}

// parseExpire parses what follows the time in HEXPIRE.
func parseExpire(c *command.Call) (fields [][]byte, cond condition, err error) {
	conflict := false
	for arg := 3; arg < len(c.Args) && err == nil; arg++ {
		switch word := conditionOf(c.Args[arg]); {
		case word != always:
			conflict, cond = conflict || cond != always && cond != word, word
		case !c.Is(arg, "FIELDS"):
			err = unknownArgument(c.Args[arg])
		case fields != nil:
			err = errFieldsTwice
		case arg+2 >= len(c.Args):
			err = resp.Error("ERR FIELDS requires at least numfields and one field argument")
		default:
			fields, err = fieldsAt(c, arg, 1, "ERR Parameter `numFields` should be greater than 0")
			arg += 1 + len(fields)
		}
	}
	switch {
	case err != nil:
	case fields == nil:
		err = errNoFields
	case conflict:
		err = resp.Error("ERR Multiple condition flags specified")
	}
	return fields, cond, err
}

// timedOptions are the arguments of HGETEX or HSETEX.
type timedOptions struct {
	fields keyspace.Fields
	// deadline is a time, hash.None or hash.Keep.
	deadline         int64
	onlyNew, onlyOld bool
}

// timedSyntax is how those two differ.
type timedSyntax struct {
	width int
	// word is the option that stands in for a time. It means ifWord, and no option means otherwise.
	word              string
	ifWord, otherwise int64
	conditional       bool
}

var (
	getSyntax = timedSyntax{width: 1, word: "PERSIST", ifWord: hash.None, otherwise: hash.Keep}
	setSyntax = timedSyntax{width: 2, word: "KEEPTTL", ifWord: hash.Keep, otherwise: hash.None, conditional: true}
)

func (s *timedSyntax) parse(c *command.Call) (o timedOptions, err error) {
	o.deadline, o.fields.Step = s.otherwise, s.width
	for arg := 2; arg < len(c.Args) && err == nil; arg++ {
		switch form, isWord := formOf(c.Args[arg]), c.Is(arg, s.word); {
		case (isWord || form != command.NoExpiry) && o.deadline != s.otherwise:
			err = resp.Error("ERR Only one of EX, PX, EXAT, PXAT or " + s.word + " arguments can be specified")
		case isWord:
			o.deadline = s.ifWord
		case form != command.NoExpiry && arg+1 == len(c.Args):
			err = resp.Error("ERR missing expire time")
		case form != command.NoExpiry:
			arg++
			o.deadline, err = parseDeadline(c, arg, form)
		case s.conditional && (c.Is(arg, "FNX") || c.Is(arg, "FXX")):
			if o.onlyNew || o.onlyOld {
				err = resp.Error("ERR Only one of FXX or FNX arguments can be specified")
			}
			o.onlyNew, o.onlyOld = c.Is(arg, "FNX"), c.Is(arg, "FXX")
		case !c.Is(arg, "FIELDS"):
			err = unknownArgument(c.Args[arg])
		case o.fields.Names != nil:
			err = errFieldsTwice
		case arg+1 == len(c.Args):
			err = command.WrongArity(c.Spec.Name)
		default:
			o.fields.Names, err = fieldsAt(c, arg, s.width, "ERR invalid number of fields")
			arg += 1 + len(o.fields.Names)
		}
	}
	if err == nil && o.fields.Names == nil {
		err = errNoFields
	}
	return o, err
}

func formOf(arg []byte) command.Expiry {
	for i, word := range [...]string{"EX", "PX", "EXAT", "PXAT"} {
		if command.Is(arg, word) {
			return command.EX + command.Expiry(i)
		}
	}
	return command.NoExpiry
}
