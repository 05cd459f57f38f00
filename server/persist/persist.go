// Package persist looks after a server's directory: it loads the data at the start, and decides when
// snapshots are saved and when the log is started, rewritten and stopped.
//
// A server that keeps files holds its directory's lock. A start that cannot load everything loads
// nothing and changes no file. No method waits for the disk while its caller holds the keyspace.
package persist

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/script"
	"redkite.dev/redkite/server/vfs"
)

// Functions is the function libraries, which snapshots hold beside the keys.
type Functions interface {
	Libraries(*keyspace.Tx) [][]byte
	LoadLibraries(tx *keyspace.Tx, sources [][]byte, policy script.Policy) error
}

// Store is one server's persistence. Its life is New, Load, Run, Close.
type Store struct {
	engine    *command.Engine
	files     vfs.FS
	logger    *slog.Logger
	functions Functions
	onLoad    func(*keyspace.Tx)

	progress  progress
	recovered Recovered
	logFault  logFault
	jobs      sync.WaitGroup

	// mu is taken with the keyspace locked, so it is never held while waiting for that or for the disk.
	mu        sync.Mutex
	lock      io.Closer
	lockedDir string
	accepting bool // of jobs
	stopping  bool // no job starts by itself
	log       *aof.Log
	detaching bool
	saves     series
	rewrites  series
	lastSave  time.Time
	// savedChanges is keyspace.Stats.Changes as of the last snapshot.
	savedChanges int64
}

// New locks the directory if the settings keep files there, and has commands refused until Load is done.
func New(engine *command.Engine, files vfs.FS, logger *slog.Logger, functions Functions) (*Store, error) {
	s := &Store{engine: engine, files: files, logger: logger, functions: functions, lastSave: time.Now(), onLoad: func(*keyspace.Tx) {}}
	s.saves.took, s.rewrites.took = never, never
	if err := s.claimIfNeeded(s.settings()); err != nil {
		return nil, err
	}
	s.progress.started = time.Now()
	engine.Refuse(command.IsLoading, command.Refusal{Without: command.Loading, Err: command.ErrLoading})
	s.exclusively(func(tx *keyspace.Tx) { tx.SetPassive(keyspace.WhileLoading, true) })
	engine.Info.Add(info.Persistence, s.report)
	engine.Info.OnReset(s.resetCounts)
	engine.Config.Watch(s.vet)
	engine.Config.Notify(func(_, _ *config.Settings) { s.locked(s.reconcile) })
	return s, nil
}

func (s *Store) settings() *config.Settings { return s.engine.Config.Current() }

func (s *Store) exclusively(work func(*keyspace.Tx)) { s.engine.Keyspace.Access().Exclusively(work) }

func (s *Store) locked(work func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	work()
}

// vet refuses a change of settings that would leave the log behind, or share a directory.
func (s *Store) vet(old, next *config.Settings) (err error) {
	s.locked(func() {
		if next.Dir != old.Dir && (s.log != nil || s.detaching || s.saves.running != nil || s.rewrites.running != nil) {
			err = errors.New("the directory cannot change while appendonly is on or a file is being written")
		} else {
			err = s.claimIfNeeded(next)
		}
	})
	return err
}

func (s *Store) claimIfNeeded(settings *config.Settings) error {
	if !settings.AppendOnly && len(settings.Save) == 0 {
		return nil
	}
	return s.claim(settings.Dir)
}

func (s *Store) claim(dir string) error {
	if s.lockedDir == dir {
		return nil
	}
	lock, err := s.files.Lock(dir)
	if errors.Is(err, vfs.ErrLocked) {
		return fmt.Errorf("another server keeps its files in %s: give each a `dir` of its own", dir)
	} else if err != nil {
		return err
	}
	err = s.release()
	s.lock, s.lockedDir = lock, dir
	return err
}

// Claim locks the directory for a file that is not the Store's own.
func (s *Store) Claim() (err error) {
	s.locked(func() { err = s.claim(s.settings().Dir) })
	return err
}

func (s *Store) release() error {
	lock := s.lock
	if s.lock, s.lockedDir = nil, ""; lock == nil {
		return nil
	}
	return lock.Close()
}

// Log returns the log, or nil while there is none.
func (s *Store) Log() (log *aof.Log) {
	s.locked(func() { log = s.log })
	return log
}

func (s *Store) newLog(provisional bool) *aof.Log {
	return aof.New(aof.Options{
		Directory: aof.DirectoryOf(s.files, s.settings()), Keyspace: s.engine.Keyspace, Config: s.engine.Config,
		Logger: s.logger, Functions: s.functions.Libraries, Provisional: provisional, RefusalChanged: s.refuseForLog,
	})
}

// Run follows the save rules and rewrites the log when it is due, until ctx ends.
func (s *Store) Run(ctx context.Context) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	var counted time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.locked(s.reconcile)
		s.followLogFault()
		if time.Since(counted) >= time.Second && s.saveMayBeDue() {
			counted = time.Now()
			s.exclusively(s.followSaveRules)
		}
	}
}

// PrepareShutdown makes the files hold everything so far, with a snapshot if the flags or the save rules
// ask for one. The caller holds no lock. After an error the server goes on, unless the flags force it.
func (s *Store) PrepareShutdown(ctx context.Context, flags config.ShutdownFlags) error {
	if s.engine.Refused(command.IsLoading) != nil {
		return nil // what is in memory is less than what is on disk
	}
	saving := flags&config.ShutdownSave != 0 || flags&config.ShutdownNoSave == 0 && len(s.settings().Save) > 0
	if !saving {
		return s.syncLog(ctx)
	}
	s.locked(func() { s.stopping = true })
	s.exclusively(func(tx *keyspace.Tx) { s.engine.Pause(tx, command.PausedForShutdown, false, time.Now().Add(forever)) })
	// The log goes first: a snapshot would wait for ever for writes that it cannot commit.
	err := s.syncLog(ctx)
	if err == nil {
		s.abandon(&s.rewrites)
		for err = ErrSaving; errors.Is(err, ErrSaving); err = s.Save(ctx) {
			s.abandon(&s.saves)
		}
	}
	if err != nil && flags&config.ShutdownForce == 0 {
		s.locked(func() { s.stopping = false })
		s.exclusively(func(tx *keyspace.Tx) { s.engine.Resume(tx, command.PausedForShutdown) })
	}
	return err
}

// syncLog makes the log durable, by a rewrite if it is not whole.
func (s *Store) syncLog(ctx context.Context) error {
	log := s.Log()
	if log == nil || log.Sync() == nil {
		return nil
	}
	if err := s.rewriteNow(ctx); err != nil {
		return err
	}
	return log.Sync()
}

const (
	forever = 100 * 365 * 24 * time.Hour
	// closePatience bounds the wait for jobs, which a script that never ends keeps from the keyspace.
	closePatience = 5 * time.Second
)

// Close ends the jobs and the log, and frees the directory. No write is acknowledged afterwards.
func (s *Store) Close() (err error) {
	s.locked(func() {
		s.accepting = false
		s.saves.cancel()
		s.rewrites.cancel()
	})
	ended := make(chan struct{})
	go func() {
		s.jobs.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(closePatience):
		s.logger.Warn("Leaving a snapshot unfinished, so the shutdown is not marked as clean")
		return nil
	}
	if log := s.Log(); log != nil {
		err = log.Close()
	}
	s.locked(func() { err = errors.Join(err, s.release()) })
	return err
}
