package command

// A Guard has a say in when replies that reveal data leave. A member of a group has one.
type Guard interface {
	// Clear is called after the commands have run, with no lock held. It waits until what they saw counts,
	// and returns an offset for which their replies wait too. It returns false if cancel yields first.
	Clear(cancel <-chan struct{}) (need int64, ok bool)
}

// SetGuard gives the engine a Guard.
func (e *Engine) SetGuard(g Guard) { e.guard.Store(&g) }

// ClearGuard undoes SetGuard.
func (e *Engine) ClearGuard() { e.guard.Store(nil) }

// Guarded reports whether the engine has a Guard.
func (e *Engine) Guarded() bool { return e.guard.Load() != nil }

// AwaitGuard is called before Need, when the replies so far are to be sent. It returns false if cancel yields.
func (s *Session) AwaitGuard(cancel <-chan struct{}) bool {
	guard, reveals := s.engine.guard.Load(), s.ran&(ReadOnly|Write|MayReplicate) != 0
	if s.ran = 0; guard == nil || !reveals {
		return true
	}
	need, ok := (*guard).Clear(cancel)
	s.need = max(s.need, need)
	return ok
}
