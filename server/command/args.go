package command

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
)

// Is reports whether an argument is a word, in any letter case.
func (c *Call) Is(arg int, word string) bool { return Is(c.Args[arg], word) }

// IsOption is Is for a word that has to be followed by this many values.
func (c *Call) IsOption(arg int, word string, values int) bool {
	return arg+values < len(c.Args) && Is(c.Args[arg], word)
}

// Int parses an argument.
func (c *Call) Int(arg int) (int64, error) {
	if n, ok := numeric.ParseInt(c.Args[arg]); ok {
		return n, nil
	}
	return 0, ErrNotInteger
}

// IntIn parses an argument that has to be within bounds. An empty failure stands for the usual errors.
func (c *Call) IntIn(arg int, least, most int64, failure resp.Error) (int64, error) {
	n, err := c.Int(arg)
	switch {
	case err == nil && least <= n && n <= most:
		return n, nil
	case failure != "":
		return 0, failure
	case err != nil:
		return 0, err
	}
	return 0, resp.Errorf("ERR value is out of range, value must between %d and %d", least, most)
}

// Count parses an argument that must not be negative.
func (c *Call) Count(arg int) (int64, error) { return c.IntIn(arg, 0, math.MaxInt64, ErrNotPositive) }

// Float parses an argument.
func (c *Call) Float(arg int) (float64, error) {
	if f, ok := numeric.ParseFloat(c.Args[arg]); ok {
		return f, nil
	}
	return 0, ErrNotFloat
}

// DB parses the number of a database.
func (c *Call) DB(arg int) (int, error) {
	n, err := c.IntIn(arg, math.MinInt32, math.MaxInt32, "")
	if err == nil && (n < 0 || int(n) >= c.Tx.Keyspace().Databases() || n > 0 && c.Clustered()) {
		return 0, ErrBadDB
	}
	return int(n), err
}

// Expiry is how a command gives a deadline.
type Expiry uint8

// The forms, named after their options.
const (
	NoExpiry Expiry = iota
	EX
	PX
	EXAT
	PXAT
)

// ExpiryOption returns the form that an argument names, if a value follows it, or NoExpiry.
func (c *Call) ExpiryOption(arg int) Expiry {
	for i, word := range [...]string{"EX", "PX", "EXAT", "PXAT"} {
		if c.IsOption(arg, word, 1) {
			return EX + Expiry(i)
		}
	}
	return NoExpiry
}

// Deadline parses an argument, which must be at least least, into Unix milliseconds.
func (c *Call) Deadline(arg int, form Expiry, least int64) (int64, error) {
	n, err := c.Int(arg)
	if err != nil {
		return 0, err
	}
	valid := n >= least
	if form == EX || form == EXAT {
		valid, n = valid && n <= math.MaxInt64/1000 && n >= math.MinInt64/1000, n*1000
	}
	if form == EX || form == PX {
		valid, n = valid && n <= math.MaxInt64-c.Tx.Now(), n+c.Tx.Now()
	}
	if !valid {
		return 0, resp.Error("ERR invalid expire time in '" + c.Spec.Name + "' command")
	}
	return n, nil
}

// TimeoutSeconds parses how long to block, in seconds with a fraction. Zero is for ever.
func (c *Call) TimeoutSeconds(arg int) (time.Duration, error) {
	seconds, ok := numeric.ParseFloat(c.Args[arg])
	if !ok {
		return 0, resp.Error("ERR timeout is not a float or out of range")
	}
	if seconds*1000 >= math.MaxInt64 {
		return 0, errTimeoutRange
	}
	return c.timeout(int64(max(math.Ceil(seconds*1000), -1)))
}

// TimeoutMillis parses how long to block, in milliseconds. Zero is for ever.
func (c *Call) TimeoutMillis(arg int) (time.Duration, error) {
	millis, err := c.IntIn(arg, math.MinInt64, math.MaxInt64, "ERR timeout is not an integer or out of range")
	if err != nil {
		return 0, err
	}
	return c.timeout(millis)
}

const errTimeoutRange resp.Error = "ERR timeout is out of range"

func (c *Call) timeout(millis int64) (time.Duration, error) {
	switch {
	case millis < 0:
		return 0, resp.Error("ERR timeout is negative")
	case millis > math.MaxInt64-c.Tx.Now():
		return 0, errTimeoutRange
	}
	return time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond, nil
}

// Scan is the arguments that SCAN and its kin share.
type Scan struct {
	Cursor uint64
	Count  int64
	// Pattern is nil if everything matches.
	Pattern []byte
	// Type is SCAN's alone, and NoValues HSCAN's.
	Type     []byte
	NoValues bool
}

// Cursor parses a cursor. The commands that scan a key do so before they look the key up.
func (c *Call) Cursor(arg int) (uint64, error) {
	n, plain := numeric.ParseInt(c.Args[arg])
	if plain && n >= 0 {
		return uint64(n), nil
	}
	// As in Redis, blanks and a sign may lead, unless that spells a negative integer in the usual way.
	text := bytes.TrimLeft(c.Args[arg], " \t\n\v\f\r")
	if len(text) > 1 && (text[0] == '+' || text[0] == '-') {
		text = text[1:]
	}
	cursor, err := strconv.ParseUint(string(text), 10, 64)
	if err != nil || plain {
		return 0, resp.Error("ERR invalid cursor")
	}
	return cursor, nil
}

// CheckPatterns refuses glob patterns that could make a match slow.
func CheckPatterns(patterns ...[]byte) error {
	for _, pattern := range patterns {
		if err := glob.Check(pattern); err != nil {
			return resp.AsError(err)
		}
	}
	return nil
}

// ScanArgs parses a cursor and the options after it.
func (c *Call) ScanArgs(arg int) (scan Scan, err error) {
	scan.Count = 10
	scan.Cursor, err = c.Cursor(arg)
	for arg++; arg < len(c.Args) && err == nil; arg += 2 {
		switch {
		case c.IsOption(arg, "COUNT", 1):
			if scan.Count, err = c.Int(arg + 1); err == nil && scan.Count < 1 {
				err = ErrSyntax
			}
		case c.IsOption(arg, "MATCH", 1):
			if scan.Pattern = c.Args[arg+1]; string(scan.Pattern) == "*" {
				scan.Pattern = nil
			}
			err = CheckPatterns(scan.Pattern)
		case c.IsOption(arg, "TYPE", 1) && c.Spec.Name == "scan":
			scan.Type = c.Args[arg+1]
		case c.Is(arg, "NOVALUES") && c.Spec.Name == "hscan":
			scan.NoValues = true
			arg--
		case c.Is(arg, "NOVALUES"):
			err = resp.Error("ERR NOVALUES option can only be used in HSCAN")
		default:
			err = ErrSyntax
		}
	}
	return scan, err
}

// Matches reports whether a name passes MATCH.
func (s *Scan) Matches(name []byte) bool { return s.Pattern == nil || glob.Match(s.Pattern, name) }

// ReplyScan writes the reply of a scan. walk writes the elements to the Writer that it is given, and
// returns their number and the next cursor.
func (c *Call) ReplyScan(walk func(*resp.Writer) (elements int, next uint64)) {
	found := &c.batch.scanned
	found.RESP3, found.Bounded, found.Overflowed = false, c.Reply.Bounded, false
	elements, next := walk(found)
	if c.Reply.Bounded && (found.Overflowed || c.Afford(found.Len()) != nil) {
		found.Output, c.Reply.Overflowed = resp.Output{}, true
		return
	}
	c.Reply.Array(2)
	c.Reply.BulkInt(int64(next))
	c.Reply.Array(elements)
	c.Reply.Bulks(&found.Output)
}
