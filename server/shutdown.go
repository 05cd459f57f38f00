package server

import (
	"context"
	"errors"

	"redkite.dev/redkite/server/config"
)

// Shutdown has Run return. If it fails, the server goes on.
func (s *Server) Shutdown(flags config.ShutdownFlags) error {
	if abort := s.abort.Load(); abort != nil && flags&config.ShutdownNow != 0 {
		(*abort)(errOvertaken)
	}
	// One that waits for nothing does not queue behind another, which a script may keep from ever saving.
	const hasty = config.ShutdownNow | config.ShutdownNoSave
	if flags&hasty != hasty {
		s.stopping.Lock()
		defer s.stopping.Unlock()
	}
	select {
	case <-s.stopped:
		return nil
	default:
	}
	s.log.Info("shutting down")
	if flags&hasty != hasty && s.leaveGroup(flags) {
		flags |= config.ShutdownForce // it has given up its role, and cannot go on
	} else if flags&config.ShutdownNow == 0 {
		if err := s.awaitReplicas(); err != nil {
			return err
		}
	}
	s.replication.AbandonCopies()
	if err := s.store.PrepareShutdown(context.Background(), flags); err != nil {
		s.log.Error("Cannot save the data before shutting down", "error", err)
		if flags&config.ShutdownForce == 0 {
			s.replication.Undrain()
			return err
		}
	}
	s.unready.Store(new("stopping"))
	s.stop.Do(func() { close(s.stopped) })
	return nil
}

// leaveGroup reports whether the server was in one.
func (s *Server) leaveGroup(flags config.ShutdownFlags) bool {
	patience, cancel := context.WithTimeout(context.Background(), s.settings.Current().ShutdownTimeout)
	defer cancel()
	if flags&config.ShutdownNow != 0 {
		cancel()
	}
	return s.group.Leave(patience)
}

var (
	errAborted   = errors.New("called off by SHUTDOWN ABORT")
	errOvertaken = errors.New("overtaken by SHUTDOWN NOW")
)

func (s *Server) awaitReplicas() error {
	ctx, abort := context.WithCancelCause(context.Background())
	defer abort(nil)
	s.abort.Store(&abort)
	err := s.replication.Drain(ctx)
	if s.abort.Swap(nil) == nil && err == nil { // called off at the last moment
		s.replication.Undrain()
		return errAborted
	}
	return err
}

// AbortShutdown calls off a shutdown that waits for replicas, and reports whether there was one.
func (s *Server) AbortShutdown() bool {
	abort := s.abort.Swap(nil)
	if abort != nil {
		(*abort)(errAborted)
	}
	return abort != nil
}
