package resp

import (
	"bytes"
	"math"
	"slices"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/words"
)

// MaxInline bounds an inline command, and the line that gives a length.
const MaxInline = 64 << 10

// What a client may send before it has authenticated.
const (
	maxStrangerArgs = 10
	maxStrangerBulk = 16 << 10
)

// An argument of six bytes can cost the server about argCost, as a key.
const (
	argCost        = 256
	maxUnaskedArgs = 4096
)

// ErrNoRoom refuses a request that the process has no memory for.
const ErrNoRoom Error = "OOM the request is too large for the memory that is left"

// Parser cuts requests from a stream. It remembers how far it got into an incomplete one, so a request
// that arrives in pieces costs time in proportion to its size, and no memory until it is whole.
type Parser struct {
	// MaxBulk bounds an argument.
	MaxBulk int64
	// Stranger applies the tight limits for a client that has not authenticated.
	Stranger bool
	// Bounded refuses a request with more arguments than there is memory for. What has run once, as in a log, is not.
	Bounded bool

	checked int // bytes of the incomplete request that hold whole arguments
	missing int // arguments after those
	need    int
}

// Need returns a size that the incomplete request is known to reach.
func (p *Parser) Need() int { return p.need }

// Next parses the request at the start of input and appends its arguments, which are views of input, to
// args. It returns the bytes consumed, which is zero if the request is incomplete; the next call must
// then start at the same request. An empty request consumes bytes and has no arguments.
func (p *Parser) Next(input []byte, args [][]byte) (_ [][]byte, consumed int, err error) {
	if p.checked == 0 && !p.Stranger {
		if parsed, end := parseCommon(input, args); end > 0 {
			return parsed, end, nil
		}
	}
	if len(input) == 0 {
		return args, 0, nil
	}
	if input[0] != '*' {
		return parseInline(input, args)
	}
	count, start, err := lengthLine(input, 0, "mbulk")
	switch {
	case start == 0:
		return args, 0, err
	case count == invalidLength || count > math.MaxInt32:
		return args, 0, protocolError("invalid multibulk length")
	case count > maxStrangerArgs && p.Stranger:
		return args, 0, protocolError("unauthenticated multibulk length")
	}
	if p.checked == 0 {
		p.checked, p.missing = start, int(count)
	}
	for ; p.missing > 0; p.missing-- {
		_, end, err := p.bulk(input, p.checked)
		if end == 0 {
			return args, 0, err
		}
		p.checked = end
	}
	if p.Bounded && count > maxUnaskedArgs && !budget.Fits(count*argCost) {
		return args, 0, ErrNoRoom
	}
	args = slices.Grow(args, int(max(count, 0)))
	for range count {
		var arg []byte
		arg, start, _ = p.bulk(input, start)
		args = append(args, arg)
	}
	p.checked, p.need = 0, 0
	return args, start, nil
}

// parseCommon parses a whole, well-formed request with short lengths, and gives up on anything else.
func parseCommon(input []byte, args [][]byte) (_ [][]byte, end int) {
	count, at := shortLength(input, 0, '*')
	if count > maxUnaskedArgs {
		return nil, 0
	}
	for ; count > 0; count-- {
		size, start := shortLength(input, at, '$')
		if at = start + size + 2; start == 0 || at > len(input) {
			return nil, 0
		}
		args = append(args, input[start:start+size:start+size])
	}
	return args, at
}

// shortLength reads a mark, up to five digits and a line end, or returns zeros.
// Five digits stay below the least that MaxBulk can be.
func shortLength(input []byte, at int, mark byte) (n, next int) {
	if len(input)-at < 6 {
		return 0, 0
	}
	line := input[at:]
	n = int(line[1] - '0')
	if line[0] != mark || n > 9 {
		return 0, 0
	}
	if line[2] == '\r' {
		return n, at + 4
	}
	for i := 2; i <= 5 && n > 0 && i+1 < len(line); i++ {
		digit := int(line[i] - '0')
		if digit > 9 {
			break
		}
		if n = n*10 + digit; line[i+1] == '\r' {
			return n, at + i + 3
		}
	}
	return 0, 0
}

const invalidLength = math.MinInt64

// lengthLine reads the number after the mark at input[at]. next is zero if the line is incomplete.
func lengthLine(input []byte, at int, kind string) (n int64, next int, err error) {
	line := input[at:]
	end := bytes.IndexByte(line, '\r')
	if end < 0 || end+1 == len(line) {
		if len(line) > MaxInline {
			err = protocolError("too big " + kind + " count string")
		}
		return 0, 0, err
	}
	n, ok := numeric.ParseInt(line[min(1, end):end])
	if !ok {
		n = invalidLength
	}
	return n, at + end + 2, nil
}

func (p *Parser) bulk(input []byte, at int) (arg []byte, end int, err error) {
	size, start, err := lengthLine(input, at, "bulk")
	switch {
	case start == 0:
		return nil, 0, err
	case input[at] != '$':
		return nil, 0, protocolError("expected '$', got '" + string(input[at:at+1]) + "'")
	case size < 0 || size > min(p.MaxBulk, math.MaxUint32):
		return nil, 0, protocolError("invalid bulk length")
	case size > maxStrangerBulk && p.Stranger:
		return nil, 0, protocolError("unauthenticated bulk length")
	}
	if end = start + int(size); end+2 > len(input) {
		p.need = end + 2
		return nil, 0, nil
	}
	return input[start:end:end], end + 2, nil
}

func parseInline(input []byte, args [][]byte) (_ [][]byte, consumed int, err error) {
	end := bytes.IndexByte(input, '\n')
	if end < 0 {
		if len(input) > MaxInline {
			err = protocolError("too big inline request")
		}
		return args, 0, err
	}
	split, err := words.Split(input[:end])
	if err != nil {
		return args, 0, protocolError("unbalanced quotes in request")
	}
	return append(args, split...), end + 1, nil
}

func protocolError(cause string) error { return Error("ERR Protocol error: " + cause) }
