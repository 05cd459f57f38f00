package command

// Router returns what SetRouter was last given.
func (e *Engine) Router() Router { return e.currentRoutes().router }

var noPatience = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

// Cleared reports, without waiting, whether the Guard would let a reply leave now. On a primary that
// means that no other has taken its place.
func (e *Engine) Cleared() bool {
	guard := e.guard.Load()
	if guard == nil {
		return true
	}
	_, ok := (*guard).Clear(noPatience)
	return ok
}
