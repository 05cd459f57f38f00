package stringcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
)

// allowed is the options that a command takes besides a deadline.
type allowed uint8

const (
	allowPersist allowed = 1 << iota
	allowExistence
	allowKeepTTL
	allowGet
	allowComparison
)

// options are those of SET, MSETEX and GETEX.
type options struct {
	existence  condition
	comparison condition
	operand    int // the argument that a comparison is with
	expiry     command.Expiry
	expiryArg  int
	keepTTL    bool
	persist    bool
	get        bool
}

// parseOptions lets an option be repeated, and refuses two that contradict each other.
func parseOptions(c *command.Call, arg int, allow allowed) (o options, err error) {
	for ; arg < len(c.Args); arg++ {
		if form := c.ExpiryOption(arg); form != command.NoExpiry {
			if o.keepTTL || o.persist || o.expiry != command.NoExpiry && o.expiry != form {
				return o, command.ErrSyntax
			}
			arg++
			o.expiry, o.expiryArg = form, arg
			continue
		}
		switch cond := conditionNamed(c.Args[arg]); {
		case cond != always && o.existence != always && o.existence != cond:
			return o, command.ErrSyntax
		case (cond == ifMissing || cond == ifPresent) && allow&allowExistence != 0:
			o.existence = cond // As in Redis, it may follow a comparison, though not precede one.
		case cond.compares() && allow&allowComparison != 0 && arg+1 < len(c.Args) && (o.comparison == always || o.comparison == cond):
			arg++
			o.comparison, o.operand = cond, arg
		case c.Is(arg, "GET") && allow&allowGet != 0:
			o.get = true
		case c.Is(arg, "KEEPTTL") && allow&allowKeepTTL != 0 && o.expiry == command.NoExpiry:
			o.keepTTL = true
		case c.Is(arg, "PERSIST") && allow&allowPersist != 0 && o.expiry == command.NoExpiry:
			o.persist = true
		default:
			return o, command.ErrSyntax
		}
	}
	return o, nil
}

func (o *options) deadline(c *command.Call) (int64, error) {
	switch {
	case o.expiry != command.NoExpiry:
		return c.Deadline(o.expiryArg, o.expiry, 1)
	case o.keepTTL:
		return keyspace.KeepDeadline, nil
	}
	return keyspace.NoDeadline, nil
}
