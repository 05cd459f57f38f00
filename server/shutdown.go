package server

import "redkite.dev/redkite/server/config"

// Shutdown has Run return. If it fails, the server goes on.
func (s *Server) Shutdown(config.ShutdownFlags) error {
	s.stopping.Lock()
	defer s.stopping.Unlock()
	select {
	case <-s.stopped:
		return nil
	default:
	}
	s.log.Info("shutting down")
	s.unready.Store(new("stopping"))
	close(s.stopped)
	return nil
}

// AbortShutdown reports false: a shutdown waits for nothing that could be called off.
func (s *Server) AbortShutdown() bool { return false }
