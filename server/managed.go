package server

import (
	"cmp"
	"context"
)

// whyUnready says why /readyz fails, or is nil.
func (s *Server) whyUnready() *string {
	return cmp.Or(s.unready.Load(), s.group.Unready(), s.replication.Unready())
}

// stopOnFailure stops the server, also while it loads, when its part in a group cannot go on or needs a restart.
func (s *Server) stopOnFailure(ctx context.Context) {
	select {
	case <-ctx.Done():
	case err := <-s.group.Failed():
		s.stop.Do(func() {
			s.failure.Store(&err)
			close(s.stopped)
		})
	}
}

func (s *Server) failed() error { return *cmp.Or(s.failure.Load(), new(error)) }
