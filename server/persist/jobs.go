package persist

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
)

// The reasons for which a job does not start.
const (
	ErrSaving    resp.Error = "ERR Background save already in progress"
	ErrRewriting resp.Error = "ERR Background append only file rewriting already in progress"
	ErrOtherJob  resp.Error = "ERR Another child process is active (AOF?): can't BGSAVE right now. " +
		"Use BGSAVE SCHEDULE in order to schedule a BGSAVE whenever possible."
	errStopping resp.Error = "ERR the server is loading or shutting down"
)

const never = -time.Second

// A job is one save or rewrite. Jobs wait for each other only to take their snapshots.
type job struct {
	started time.Time
	cancel  context.CancelFunc
	done    chan struct{}
	err     error
}

// A series is the jobs of one kind.
type series struct {
	running  *job
	count    int64
	failures int // in a row
	lastErr  error
	ended    time.Time
	took     time.Duration
}

func (r *series) cancel() {
	if r.running != nil {
		r.running.cancel()
	}
}

// rested reports whether the pause after a failure, which doubles with each, is over.
func (r *series) rested() bool {
	return r.failures == 0 || time.Since(r.ended) >= 250*time.Millisecond<<min(r.failures-1, 7)
}

// start runs work in the background. The caller holds mu.
func (s *Store) start(r *series, what string, work func(context.Context) error) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{started: time.Now(), cancel: cancel, done: make(chan struct{})}
	r.running = j
	r.count++
	s.jobs.Go(func() {
		defer close(j.done)
		defer cancel()
		j.err = work(ctx)
		took := time.Since(j.started)
		abandoned := errors.Is(j.err, context.Canceled)
		if j.err == nil {
			s.logger.Info("Finished "+what, "took", took.Round(time.Millisecond))
		} else if !abandoned {
			s.logger.Error("Failed "+what, "error", j.err)
		}
		s.locked(func() {
			if r.running = nil; !abandoned {
				r.lastErr, r.ended, r.took, r.failures = j.err, time.Now(), took, r.failures+1
			}
			if j.err == nil {
				r.failures = 0
			}
			s.reconcile()
		})
	})
	return j
}

func (j *job) wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// abandon ends the running job of a series, if there is one.
func (s *Store) abandon(r *series) {
	var j *job
	s.locked(func() { j = r.running })
	if j != nil {
		j.cancel()
		<-j.done
	}
}

// AbandonSave ends a save that may hold writes which will never be committed. The caller holds no lock.
func (s *Store) AbandonSave() { s.abandon(&s.saves) }

// reconcile brings the log and the refusal for failed saves in line with the settings. The caller holds mu.
func (s *Store) reconcile() {
	settings := s.settings()
	s.refuseForSave(settings)
	switch {
	case !s.accepting || s.stopping || s.detaching:
	case s.rewrites.running != nil:
		if settings.AppendOnly != (s.log != nil) {
			s.rewrites.cancel()
		}
	case !settings.AppendOnly && s.log != nil:
		s.detach()
	case settings.AppendOnly && s.log == nil:
		s.log = s.newLog(true)
		s.startRewrite()
	case s.log != nil && s.rewrites.rested() && rewriteDue(s.log.Status(), settings):
		s.startRewrite()
	}
}

func (s *Store) refuseForSave(settings *config.Settings) {
	refusing := s.engine.Refused(command.SaveFailed) != nil
	switch must := s.saves.lastErr != nil && settings.StopWritesOnBgsaveError && len(settings.Save) > 0; {
	case must && !refusing:
		s.engine.Refuse(command.SaveFailed, command.Refusal{With: command.Write, Err: resp.Errorf(
			"MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk (%v). "+
				"Writes resume once a snapshot succeeds, or stop-writes-on-bgsave-error is set to no.", s.saves.lastErr)})
	case !must && refusing:
		s.engine.Allow(command.SaveFailed)
	}
}

func rewriteDue(log aof.Status, settings *config.Settings) bool {
	percent := int64(settings.AutoAOFRewritePercentage)
	grown := log.Size >= settings.AutoAOFRewriteMinSize && (log.Size-log.BaseSize)*100/max(log.BaseSize, 1) >= percent
	return log.Broken || percent > 0 && (grown || log.Cramped)
}

func (s *Store) detach() {
	log := s.log
	s.log, s.detaching = nil, true
	s.jobs.Go(func() {
		if err := log.Detach(); err != nil {
			s.logger.Error("The log that was turned off lacks the last writes", "error", err)
		}
		s.refuseForLog(nil)
		s.locked(func() {
			s.detaching = false
			s.reconcile()
		})
	})
}

func (s *Store) startRewrite() *job {
	if s.log == nil {
		return s.start(&s.rewrites, "writing a log", s.newLog(false).Export)
	}
	return s.start(&s.rewrites, "rewriting the log", s.log.Rewrite)
}

// StartRewrite is BGREWRITEAOF. It reports whether the rewrite has to wait for a save.
func (s *Store) StartRewrite() (waits bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rewrites.running != nil || s.detaching {
		return false, ErrRewriting
	}
	if err := s.admitJob(); err != nil {
		return false, err
	}
	s.startRewrite()
	return s.saves.running != nil, nil
}

// rewriteNow waits for the running rewrite of the log, or for a new one.
func (s *Store) rewriteNow(ctx context.Context) error {
	var j *job
	s.locked(func() {
		if j = s.rewrites.running; j == nil && s.log != nil {
			j = s.startRewrite()
		}
	})
	if j == nil {
		return nil
	}
	return j.wait(ctx)
}

func (s *Store) admitJob() error {
	if !s.accepting {
		return errStopping
	}
	return s.claim(s.settings().Dir)
}

// StartSave is BGSAVE. With an exclusive Tx that is between transactions, the snapshot is of that very
// point unless another is open; with nil it is of a moment soon. It reports whether the save waits for
// a rewrite, which is an error unless it may.
func (s *Store) StartSave(tx *keyspace.Tx, mayWait bool) (waits bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if waits = s.rewrites.running != nil; waits && !mayWait && s.saves.running == nil {
		return false, ErrOtherJob
	}
	_, err = s.startSave(tx)
	return waits, err
}

// Save is SAVE, which holds up only its caller. The caller holds no lock.
func (s *Store) Save(ctx context.Context) (err error) {
	var j *job
	if s.locked(func() { j, err = s.startSave(nil) }); err != nil {
		return err
	}
	return j.wait(ctx)
}

func (s *Store) startSave(tx *keyspace.Tx) (*job, error) {
	if s.saves.running != nil {
		return nil, ErrSaving
	}
	if err := s.admitJob(); err != nil {
		return nil, err
	}
	var snapshot *rdb.Snapshot
	begin := func(tx *keyspace.Tx) (err error) {
		snapshot, err = rdb.Begin(tx, rdb.Extras{Functions: s.functions.Libraries(tx)})
		return err
	}
	if tx != nil && tx.SnapshotClosed() == nil {
		if err := begin(tx); err != nil {
			return nil, err
		}
	}
	path := s.settings().Path(s.settings().DBFilename)
	return s.start(&s.saves, "saving "+filepath.Base(path), func(ctx context.Context) error {
		if snapshot == nil {
			if err := rdb.WhenIdle(ctx, s.engine.Keyspace, begin); err != nil {
				return err
			}
		}
		if _, err := aof.SaveFile(ctx, s.files, path, snapshot, s.engine.Keyspace.Journal().Mark); err != nil {
			return err
		}
		s.locked(func() { s.lastSave, s.savedChanges = time.Now(), snapshot.Changes })
		return nil
	}), nil
}

// LastSave returns when the last snapshot was published, or else when the server started.
func (s *Store) LastSave() (at time.Time) {
	s.locked(func() { at = s.lastSave })
	return at
}

// saveDue is called with mu held. A failed save is tried again whatever the rules, since it refuses writes.
func (s *Store) saveDue(changes int64) bool {
	return !s.stopping && s.saves.running == nil && s.rewrites.running == nil && s.saves.rested() &&
		slices.ContainsFunc(s.settings().Save, func(rule config.SaveRule) bool {
			return s.saves.lastErr != nil || time.Since(s.lastSave) >= rule.After && changes-s.savedChanges >= rule.Changes
		})
}

// saveMayBeDue spares the exclusive lock, which counting changes needs.
func (s *Store) saveMayBeDue() (due bool) {
	s.locked(func() { due = s.saveDue(1 << 62) })
	return due
}

func (s *Store) followSaveRules(tx *keyspace.Tx) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saveDue(tx.Stats().Changes) {
		if _, err := s.startSave(tx); err != nil {
			s.logger.Error("Cannot start a snapshot", "error", err)
		}
	}
}
