package persist

import (
	"sync"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// logFault is what the server gives up while its log fails: writes at once, and soon after expiry, since
// reads of an expired key's slot would wait for the disk. Writes resume only with expiry. Else one would
// take an expired key for missing with no deletion in the journal, and its replay would find the key.
type logFault struct {
	mu      sync.Mutex
	refusal *aof.Refusal
	passive bool
}

func (f *logFault) stopsAllWrites() bool { return f.refusal != nil && !f.refusal.GrowthOnly }

// LogFails reports whether the log takes no more writes for now.
func (s *Store) LogFails() bool {
	s.logFault.mu.Lock()
	defer s.logFault.mu.Unlock()
	return s.logFault.stopsAllWrites()
}

func (s *Store) refuseForLog(r *aof.Refusal) {
	f := &s.logFault
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.refusal = r; f.stopsAllWrites() || !f.passive {
		s.applyRefusal(r)
	}
}

// followLogFault turns expiry off or on. The caller holds no lock.
func (s *Store) followLogFault() {
	f := &s.logFault
	f.mu.Lock()
	changed := f.passive != f.stopsAllWrites()
	if f.mu.Unlock(); !changed {
		return
	}
	s.exclusively(func(tx *keyspace.Tx) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.passive = f.stopsAllWrites()
		tx.SetPassive(keyspace.WhileLogFails, f.passive)
		s.applyRefusal(f.refusal)
	})
}

func (s *Store) applyRefusal(r *aof.Refusal) {
	if r == nil {
		s.engine.Allow(command.LogFailed)
		return
	}
	refusal := command.Refusal{With: command.Write, Err: resp.Errorf("MISCONF Errors writing to the AOF file: %v", r.Cause)}
	if r.GrowthOnly {
		refusal.With = command.DenyOOM
	}
	s.engine.Refuse(command.LogFailed, refusal)
}
