package persist

import (
	"context"
	"errors"
	"io"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/keyspace"
)

var errLogSwitched = errors.New("appendonly was changed meanwhile")

// Replace puts another server's data in place of all there is, in memory and in the log. Until that is
// whole, and durable if there is a log, the old data stays. The caller holds no lock.
func (s *Store) Replace(ctx context.Context, with aof.Replacement) error {
	for ctx.Err() == nil {
		var (
			j       *job
			logless bool
			err     error
		)
		s.locked(func() {
			switch logless = s.log == nil; {
			case !s.accepting || s.stopping:
				err = errStopping
			case !logless && s.rewrites.running == nil:
				log := s.log
				j = s.start(&s.rewrites, "replacing the log", func(job context.Context) error {
					// The caller reports a failure. One that broke the log is mended like any other.
					if err = log.Replace(job, with); err != nil {
						return context.Canceled
					}
					return nil
				})
			}
		})
		switch {
		case j != nil:
			defer context.AfterFunc(ctx, j.cancel)()
			<-j.done
			return err
		case err != nil:
			return err
		case logless:
			return s.replaceInMemory(ctx, with)
		}
		s.abandon(&s.rewrites)
	}
	return ctx.Err()
}

func (s *Store) replaceInMemory(ctx context.Context, with aof.Replacement) error {
	_, err := with.Receive(ctx, io.Discard)
	if err != nil {
		return err
	}
	s.exclusively(func(tx *keyspace.Tx) {
		s.locked(func() {
			if s.log != nil || s.detaching {
				err = errLogSwitched
			}
		})
		if err == nil {
			err = with.Adopt(tx)
		}
	})
	return err
}

// OnLoad has start called once the data is loaded, before any command can use it. The journal has its
// History by then, if the files give one.
func (s *Store) OnLoad(start func(*keyspace.Tx)) { s.onLoad = start }
