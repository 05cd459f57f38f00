package command

import (
	"errors"
	"strings"

	"redkite.dev/redkite/server/keyspace"
)

// A relay is what a replica's session with its primary needs to pass the stream on to the journal.
type relay struct {
	held []byte // from a MULTI on
	// admit is set for an import.
	admit func(*keyspace.Tx) (wait bool, err error)
}

// ErrDismissed is what Replay returns for a command that did not run because the session was killed.
var ErrDismissed = errors.New("the server no longer follows this primary")

// NewPrimarySession starts a replay session whose commands also go to the journal as they came, once
// their transaction has run whole and without an error. The stream has a database selected already.
func (e *Engine) NewPrimarySession(link Link, db int) *Session {
	s := e.NewReplaySession(link)
	s.engine.Keyspace.Access().With(0, nil, func(*keyspace.Tx) { s.relay, s.DB = new(relay), db })
	return s
}

func (s *Session) pass(request []byte) {
	r := s.relay
	switch {
	case s.transaction != nil:
		r.held = append(r.held, request...)
	case len(r.held) > 0:
		s.access.Relay(append(r.held, request...), s.DB)
		if r.held = r.held[:0]; cap(r.held) > MaxUnsentReplies {
			r.held = nil
		}
	default:
		s.access.Relay(request, s.DB)
	}
}

// readmit returns why a command that was admitted may no longer run. Getting its locks can mean dropping
// the outer one, and meanwhile the client may be killed, a pause begin, a slot leave, or the server's role change.
func (b *batch) readmit(request *request, flags Flag) error {
	s := b.session
	if rt := s.engine.routes.Load(); rt != nil && s.Role != Primary && rt != b.routes {
		b.routes = rt
		if err := b.route(rt, request, flags); err != nil {
			return err
		}
	}
	switch r := s.engine.restrictions.Load(); {
	case s.Closing():
		return ErrDismissed
	case s.relay != nil && s.relay.admit != nil:
		return s.relay.readmit(s.access.Tx())
	case r == nil || s.Role == Primary:
	case s.Role == Client && r.pausing(flags):
		return errPaused
	case flags&Write != 0:
		return r.refuse(flags, ^Flag(0))
	}
	return nil
}

// LastCommand returns the name of the last command that the session was sent.
func (s *Session) LastCommand() string {
	if s.last == nil {
		return "command"
	}
	return strings.ToUpper(s.last.Name)
}
