// Package admin is the typed contract by which the operator and the kubectl plugin manage servers.
//
// A call is the command REDKITE OP JSON on the client port, answered with JSON, so it shares the port's
// TLS and accounts. On a server that has an operator, only the operator's account may make it.
//
// # Invariants
//
//   - Every order is safe to repeat, and one that is already true succeeds.
//   - An order to the group that returns nil is in the Topology that the same voter gives from then on,
//     unless its comment says that it only begins something.
//   - Ops and fields are only ever added, so that adjacent releases work together.
//   - The package imports nothing of the engine.
package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Command carries every Op.
const Command = "redkite"

// An Op is one call, with the types of its request and its answer.
type Op[Request, Answer any] struct{ Name string }

// None is an empty request or answer.
type None struct{}

// Conn sends one command, and returns its bulk reply. An error reply is returned as an *Error.
type Conn interface {
	Do(ctx context.Context, args ...string) ([]byte, error)
}

// Call makes the call on a server.
func (op Op[Request, Answer]) Call(ctx context.Context, conn Conn, request Request) (answer Answer, err error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	reply, err := conn.Do(ctx, Command, op.Name, string(encoded))
	if err != nil {
		return answer, err
	}
	return answer, json.Unmarshal(reply, &answer)
}

// Code is the first word of an error reply.
type Code string

const (
	// Refused will be the answer until something else changes.
	Refused Code = "REFUSED"
	// TryAgain is worth repeating soon, on this voter or another.
	TryAgain Code = "TRYAGAIN"
	// Unsupported comes from a release, or a kind of process, that lacks the Op.
	Unsupported Code = "UNSUPPORTED"
)

// Error is a server's answer that it has not done as asked.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an *Error.
func (c Code) Errorf(format string, args ...any) error {
	return &Error{c, fmt.Sprintf(format, args...)}
}

// Is reports whether err is an *Error with this code.
func (c Code) Is(err error) bool {
	answer, ok := errors.AsType[*Error](err)
	return ok && answer.Code == c
}

// ParseError reads an error reply.
func ParseError(reply string) *Error {
	switch code, message, _ := strings.Cut(reply, " "); {
	case Code(code) == Refused || Code(code) == TryAgain || Code(code) == Unsupported:
		return &Error{Code(code), message}
	case strings.HasPrefix(message, "unknown command"):
		return &Error{Unsupported, "the server's release is too old to be managed in this way"}
	}
	return &Error{Refused, reply}
}
