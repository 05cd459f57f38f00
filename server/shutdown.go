package server

import (
	"context"

	"redkite.dev/redkite/server/config"
)

// Shutdown has Run return. If it fails, the server goes on.
func (s *Server) Shutdown(flags config.ShutdownFlags) error {
	s.stopping.Lock()
	defer s.stopping.Unlock()
	select {
	case <-s.stopped:
		return nil
	default:
	}
	s.log.Info("shutting down")
	if err := s.store.PrepareShutdown(context.Background(), flags); err != nil {
		s.log.Error("Cannot save the data before shutting down", "error", err)
		if flags&config.ShutdownForce == 0 {
			return err
		}
	}
	s.unready.Store(new("stopping"))
	close(s.stopped)
	return nil
}

// AbortShutdown reports false: a shutdown waits for nothing that could be called off.
func (s *Server) AbortShutdown() bool { return false }
