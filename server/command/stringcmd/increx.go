package stringcmd

import (
	"math"
	"strconv"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

const (
	increxSyntax = "key [BYFLOAT increment|BYINT increment] [SATURATE] [LBOUND lowest] [UBOUND highest] [" +
		expirySyntax + "|PERSIST] [ENX]"

	errCrossedBounds   = resp.Error("ERR LBOUND can't be greater than UBOUND")
	errAppliedOverflow = resp.Error("ERR applied increment would overflow")
)

// maxLong is the greatest long double.
var maxLong, _ = numeric.ParseLong([]byte("1.18973149535723176502e4932"))

// increment is what INCREX's options ask for. None may be repeated.
type increment struct {
	options
	byInt              int64
	byFloat            numeric.Long
	float              bool
	lowerArg, upperArg int
	saturate           bool
	onlyFirstDeadline  bool
}

func (in *increment) parse(c *command.Call) error {
	in.byInt = 1
	hasAmount := false
	for arg := 2; arg < len(c.Args); arg++ {
		var ok bool
		form, timed := c.ExpiryOption(arg), in.expiry != command.NoExpiry
		switch {
		case c.IsOption(arg, "BYINT", 1) && !hasAmount:
			arg, hasAmount = arg+1, true
			if in.byInt, ok = numeric.ParseInt(c.Args[arg]); !ok {
				return resp.Error("ERR Increment is not an integer or out of range")
			}
		case c.IsOption(arg, "BYFLOAT", 1) && !hasAmount:
			arg, hasAmount, in.float = arg+1, true, true
			if in.byFloat, ok = numeric.ParseLong(c.Args[arg]); !ok {
				return resp.Error("ERR Increment is not a valid float")
			} else if in.byFloat.IsInf() {
				return resp.Error("ERR BYFLOAT increment cannot be Infinity")
			}
		case c.IsOption(arg, "LBOUND", 1) && in.lowerArg == 0:
			arg++
			in.lowerArg = arg
		case c.IsOption(arg, "UBOUND", 1) && in.upperArg == 0:
			arg++
			in.upperArg = arg
		case form != command.NoExpiry && !timed && !in.persist:
			arg++
			in.expiry, in.expiryArg = form, arg
		case c.Is(arg, "SATURATE") && !in.saturate:
			in.saturate = true
		case c.Is(arg, "PERSIST") && !timed && !in.persist && !in.onlyFirstDeadline:
			in.persist = true
		case c.Is(arg, "ENX") && !in.persist && !in.onlyFirstDeadline:
			in.onlyFirstDeadline = true
		default:
			return command.ErrSyntax
		}
	}
	return nil
}

// bounds reads LBOUND and UBOUND, given their defaults and how to say that one is no number.
func bounds[N int64 | numeric.Long](c *command.Call, in *increment, lower, upper N, parse func([]byte) (N, bool), want string) (N, N, error) {
	var ok bool
	if in.lowerArg != 0 {
		if lower, ok = parse(c.Args[in.lowerArg]); !ok {
			return lower, upper, resp.Error("ERR LBOUND is not " + want)
		}
	}
	if in.upperArg != 0 {
		if upper, ok = parse(c.Args[in.upperArg]); !ok {
			return lower, upper, resp.Error("ERR UBOUND is not " + want)
		}
	}
	return lower, upper, nil
}

// open checks the deadline's options and looks the key up.
func (in *increment) open(c *command.Call) (e keyspace.Entry, deadline int64, err error) {
	if in.onlyFirstDeadline && in.expiry == command.NoExpiry {
		return 0, 0, resp.Error("ERR ENX flag requires an expiration")
	}
	if deadline, err = in.deadline(c); err != nil {
		return 0, 0, err
	}
	e, err = c.Write(1, types.String)
	return e, deadline, err
}

func increx(c *command.Call) error {
	var in increment
	if err := in.parse(c); err != nil {
		return err
	}
	if in.float {
		return in.addFloat(c)
	}
	return in.addInt(c)
}

func (in *increment) addInt(c *command.Call) error {
	lower, upper, err := bounds(c, in, math.MinInt64, math.MaxInt64, numeric.ParseInt, "an integer or out of range")
	if err != nil {
		return err
	} else if lower > upper {
		return errCrossedBounds
	}
	e, deadline, err := in.open(c)
	if err != nil {
		return err
	}
	old, err := storedInt(e)
	if err != nil {
		return err
	}
	sum, fits := numeric.AddInt(old, in.byInt)
	inBounds := fits && lower <= sum && sum <= upper
	switch {
	case inBounds:
	case !in.saturate:
		sum = old
	case fits && sum > upper, !fits && in.byInt > 0:
		sum = upper
	default:
		sum = lower
	}
	applied := sum - old
	if (applied < 0) != (sum < old) {
		return errAppliedOverflow
	}
	if inBounds || in.saturate {
		var text [numeric.MaxIntLen]byte
		in.store(c, e, strconv.AppendInt(text[:0], sum, 10), deadline, "incrby")
	}
	c.Reply.Array(2)
	c.Reply.Int64(sum)
	c.Reply.Int64(applied)
	return nil
}

func (in *increment) addFloat(c *command.Call) error {
	lower, upper, err := bounds(c, in, maxLong.Neg(), maxLong, numeric.ParseLong, "a valid float")
	if err != nil {
		return err
	} else if lower.Compare(upper) > 0 {
		return errCrossedBounds
	}
	e, deadline, err := in.open(c)
	if err != nil {
		return err
	}
	old, err := storedLong(e)
	if err != nil {
		return err
	} else if old.IsInf() {
		return resp.Error("ERR value cannot be Infinity")
	}
	sum, finite := old.Add(in.byFloat)
	inBounds := finite && lower.Compare(sum) <= 0 && sum.Compare(upper) <= 0
	switch {
	case inBounds:
	case !in.saturate:
		sum = old
	case finite && sum.Compare(upper) > 0, !finite && sum.Compare(old) > 0:
		sum = upper
	default:
		sum = lower
	}
	applied, finite := sum.Add(old.Neg())
	if !finite {
		return resp.Error("ERR applied increment would be Infinity")
	}
	text := sum.Append(make([]byte, 0, 64))
	if inBounds || in.saturate {
		in.store(c, e, text, deadline, "incrbyfloat")
	}
	c.Reply.Array(2)
	c.Reply.Decimal(text)
	c.Reply.Decimal(applied.Append(text[:0]))
	return nil
}

func (in *increment) store(c *command.Call, e keyspace.Entry, value []byte, deadline int64, event string) {
	k, old := c.Key(1), int64(keyspace.NoDeadline)
	if e != 0 {
		old = e.Deadline()
	}
	expires := in.expiry != command.NoExpiry && (!in.onlyFirstDeadline || old == keyspace.NoDeadline)
	switch {
	case expires && c.Tx.Passed(deadline):
		c.Delete(k)
		return
	case !expires && !in.persist:
		deadline = old
	}
	if event == "incrbyfloat" {
		c.Tx.ReplaceFloat(k, e, value)
	} else {
		c.Tx.ReplaceString(k, e, value)
	}
	if deadline != old {
		c.Tx.SetDeadline(k, deadline)
	}
	c.Tx.Changed(k, config.EventString, event)
	if expires {
		c.Tx.Notify(k, config.EventGeneric, "expire")
	} else if deadline != old {
		c.Tx.Notify(k, config.EventGeneric, "persist")
	}
	emitSet(c, k, value, deadline)
}
