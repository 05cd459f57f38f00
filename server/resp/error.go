// Package resp is the wire format: it parses requests and writes typed replies.
// Nothing above it knows how RESP2 and RESP3 differ.
package resp

import (
	"errors"
	"fmt"
	"strings"
)

// Error is an error reply. Its first word is its code, as in "ERR syntax error".
type Error string

func (e Error) Error() string { return string(e) }

// Code returns the first word.
func (e Error) Code() string {
	code, _, _ := strings.Cut(string(e), " ")
	return code
}

// Relayed is an error that a script got from a command and passed on. The statistics count it only once.
type Relayed struct{ Reply Error }

func (r Relayed) Error() string { return string(r.Reply) }
func (r Relayed) Unwrap() error { return r.Reply }

// Errorf formats an Error. The format starts with the code.
func Errorf(format string, args ...any) Error { return Error(fmt.Sprintf(format, args...)) }

// AsError returns the reply for err: itself if it is an Error, and else its text under the code ERR.
func AsError(err error) Error {
	if reply, ok := errors.AsType[Error](err); ok {
		return reply
	}
	return Error("ERR " + err.Error())
}
