package command

import "redkite.dev/redkite/server/keyspace"

// NewImportSession starts a replay session whose commands go to a primary's journal as they came. They keep
// to database 0, and to keys that nothing else writes. admit is asked before each, with its keys locked.
func (e *Engine) NewImportSession(admit func(*keyspace.Tx) (wait bool, err error)) *Session {
	s := e.NewReplaySession(nil)
	s.relay, s.access.Imports = &relay{admit: admit}, true
	return s
}

// Import is Replay for a session from NewImportSession. waits says that it stopped where admit had it wait.
func (s *Session) Import(input []byte) (consumed int, waits bool, err error) {
	s.paused.Store(false)
	consumed, err = s.Replay(input)
	return consumed, s.paused.Load(), err
}

func (r *relay) readmit(tx *keyspace.Tx) error {
	wait, err := r.admit(tx)
	if err == nil && wait {
		return errPaused
	}
	return err
}
