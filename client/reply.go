// Package client is a minimal RESP2 and RESP3 connection for the command-line tool and for tests.
//
// It interprets nothing: a reply is a tree that keeps the exact bytes that the server sent, an error reply is a
// reply like any other, and pushes arrive in order among the rest. Its RESP code is not the server's, so a fault in
// the server's wire format cannot cancel itself out in a test.
package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Kind is a reply's type mark on the wire.
type Kind byte

// The kinds of RESP2, then those that RESP3 adds.
const (
	Status    Kind = '+'
	Error     Kind = '-'
	Integer   Kind = ':'
	Bulk      Kind = '$'
	Array     Kind = '*'
	Null      Kind = '_'
	Double    Kind = ','
	Boolean   Kind = '#'
	BigNumber Kind = '('
	BulkError Kind = '!'
	Verbatim  Kind = '='
	Map       Kind = '%'
	Set       Kind = '~'
	Push      Kind = '>'
	attribute Kind = '|'
)

// IsAggregate reports whether replies of this kind hold other replies.
func (k Kind) IsAggregate() bool {
	return k == Array || k == Map || k == Set || k == Push
}

// maxDepth bounds nesting, so that a broken server cannot exhaust the stack.
const maxDepth = 10_000

// ErrProtocol marks bytes that are not RESP.
var ErrProtocol = errors.New("protocol error")

// Reply is one reply, or one element of an aggregate.
type Reply struct {
	Kind Kind
	// Nil is set for all three nulls: "$-1", "*-1" and "_".
	Nil bool
	// Text is a scalar's payload. A verbatim string keeps its "txt:" prefix.
	Text string
	// Elems are an aggregate's elements. A map has keys and values in turn.
	Elems []Reply
	// Raw is the reply as it was sent, with any attributes that came before it.
	Raw []byte
}

// ServerError is the text of an error reply.
type ServerError string

func (e ServerError) Error() string { return string(e) }

// Err returns a ServerError for an error reply, and nil for any other.
func (r Reply) Err() error {
	if r.Kind == Error || r.Kind == BulkError {
		return ServerError(r.Text)
	}
	return nil
}

// Int returns a scalar's value as an integer, or 0 if it is not one.
func (r Reply) Int() int64 {
	n, err := strconv.ParseInt(r.Text, 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// Strings returns the text of each element.
func (r Reply) Strings() []string {
	texts := make([]string, len(r.Elems))
	for i, elem := range r.Elems {
		texts[i] = elem.Text
	}
	return texts
}

// Field returns the value of a key in a map, or in the flat array that stands for a map in RESP2.
// A missing key gives the zero Reply.
func (r Reply) Field(key string) Reply {
	for i := 0; i+1 < len(r.Elems); i += 2 {
		if r.Elems[i].Text == key {
			return r.Elems[i+1]
		}
	}
	return Reply{}
}

// String gives the reply on one line with its type marks, such as `*[$"a" :1 $-1]`.
func (r Reply) String() string {
	mark := string(r.Kind)
	switch {
	case r.Kind == Null:
		return mark
	case r.Nil:
		return mark + "-1"
	case r.Kind.IsAggregate():
		elems := make([]string, len(r.Elems))
		for i, elem := range r.Elems {
			elems[i] = elem.String()
		}
		return mark + "[" + strings.Join(elems, " ") + "]"
	case r.Kind == Bulk || r.Kind == Verbatim || r.Kind == BulkError:
		return mark + Quote(r.Text)
	default:
		return mark + r.Text
	}
}

// ReadReply reads one reply. Memory grows with the bytes that arrive, never with a length that they announce.
func ReadReply(in *bufio.Reader) (Reply, error) {
	p := parser{in: in}
	reply, err := p.reply(0)
	if errors.Is(err, io.EOF) && p.raw.Len() > 0 {
		err = io.ErrUnexpectedEOF
	}
	return reply, err
}

type parser struct {
	in  *bufio.Reader
	raw bytes.Buffer
}

func (p *parser) reply(depth int) (Reply, error) {
	if depth > maxDepth {
		return Reply{}, fmt.Errorf("%w: nested deeper than %d", ErrProtocol, maxDepth)
	}
	start := p.raw.Len()
	line, err := p.in.ReadString('\n')
	p.raw.WriteString(line)
	if err != nil {
		return Reply{}, err
	}
	if len(line) < 3 || line[len(line)-2] != '\r' {
		return Reply{}, fmt.Errorf("%w: bad line %q", ErrProtocol, line)
	}
	r, head := Reply{Kind: Kind(line[0])}, line[1:len(line)-2]
	switch r.Kind {
	case Status, Error, Integer, Double, Boolean, BigNumber:
		r.Text = head
	case Null:
		r.Nil = true
	case Bulk, BulkError, Verbatim, Array, Map, Set, Push, attribute:
		if err := p.body(&r, head, depth); err != nil {
			return Reply{}, err
		}
	default:
		return Reply{}, fmt.Errorf("%w: unknown type in %q", ErrProtocol, line)
	}
	if r.Kind == attribute {
		if r, err = p.reply(depth + 1); err != nil {
			return Reply{}, err
		}
	}
	r.Raw = p.raw.Bytes()[start:p.raw.Len():p.raw.Len()]
	return r, nil
}

// body reads what follows a header that holds a length.
func (p *parser) body(r *Reply, head string, depth int) error {
	if head == "-1" && (r.Kind == Bulk || r.Kind == Array) {
		r.Nil = true
		return nil
	}
	length, err := strconv.ParseUint(head, 10, 62)
	if err != nil {
		return fmt.Errorf("%w: bad length %q", ErrProtocol, head)
	}
	switch r.Kind {
	case Bulk, BulkError, Verbatim:
		start := p.raw.Len()
		if _, err := io.CopyN(&p.raw, p.in, int64(length)+2); err != nil {
			return err
		}
		text, ok := bytes.CutSuffix(p.raw.Bytes()[start:], []byte("\r\n"))
		if !ok {
			return fmt.Errorf("%w: a string of %d bytes does not end in CRLF", ErrProtocol, length)
		}
		r.Text = string(text)
		return nil
	case Map, attribute:
		length *= 2
	}
	for range length {
		elem, err := p.reply(depth + 1)
		if err != nil {
			return err
		}
		r.Elems = append(r.Elems, elem)
	}
	return nil
}
