package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/migration"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

const (
	maxUncommitted = 8 << 20
	pausePoll      = 5 * time.Millisecond
)

var errDismissed = errors.New("the server stopped being the primary, or its loading connection was killed")

// A target is the primary that a job fills. Several sources may fill it at once, each with slots of its own.
type target struct {
	backup.Parts
	job     *job
	journal *journal.Journal

	mu      sync.Mutex
	session *command.Session
}

func (s *Service) newTarget(j *job) *target {
	t := &target{Parts: s.Parts, job: j, journal: s.Engine.Keyspace.Journal()}
	t.session = s.Engine.NewPrimarySession(link{j}, 0)
	return t
}

func (t *target) close() { t.session.Close() }

// link lets the job know that its session was killed, as all are when a primary is deposed.
type link struct{ job *job }

func (link) Wake()                            {}
func (l link) Close()                         { l.job.fail(errDismissed) }
func (link) Buffered() (unread, unsent int64) { return 0, 0 }
func (link) Status() command.LinkStatus       { return command.LinkStatus{FD: -1} }

func leading(tx *keyspace.Tx) error {
	if tx.Following() {
		return errDismissed
	}
	return nil
}

// admit waits until the server may take more, as it would have a client wait.
func (t *target) admit(ctx context.Context) (err error) {
	for ctx.Err() == nil {
		if t.Engine.Keyspace.Access().With(0, nil, func(tx *keyspace.Tx) { err = leading(tx) }); err != nil {
			return err
		}
		if limit := t.Engine.Config.Current().MaxMemory; limit > 0 && t.Engine.Keyspace.Memory() > limit {
			if pending, _ := t.Engine.Keyspace.LazyFree(); pending == 0 {
				return fmt.Errorf("the data does not fit in maxmemory, which is %d bytes: give the cluster more memory or more shards", limit)
			}
		} else if err := t.Engine.Refused(command.LogFailed); err != nil {
			return err
		} else if paused, _ := t.Engine.Paused(); !paused && t.journal.Await(new(journal.Waiter), t.journal.End()-maxUncommitted, ctx.Done()) {
			return nil
		}
		_ = backup.Sleep(ctx, pausePoll) // the loop sees ctx end
	}
	return context.Cause(ctx)
}

// apply runs whole commands, which start in a database.
func (t *target) apply(ctx context.Context, db int, commands []byte) error {
	if len(commands) == 0 {
		return nil
	}
	if err := t.admit(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, input := range [][]byte{journal.AppendSelect(nil, db), commands} {
		consumed, err := t.session.Replay(input)
		switch {
		case t.session.Closing():
			return errDismissed
		case err != nil:
			return fmt.Errorf("cannot apply the source's %s: %w", t.session.LastCommand(), err)
		case consumed < len(input):
			return fmt.Errorf("the source's %s would wait", t.session.LastCommand())
		}
	}
	return nil
}

// empty removes every key and function.
func (t *target) empty(ctx context.Context) error {
	return t.apply(ctx, 0, resp.AppendCommand(resp.AppendCommand(nil, "FLUSHALL", "ASYNC"), "FUNCTION", "FLUSH"))
}

// purge removes the keys of some slots from database 0.
func (t *target) purge(ctx context.Context, slots topology.Slots) error {
	_, err := t.Engine.Keyspace.Purge(migration.SlotSet(slots), func(tx *keyspace.Tx) (wait time.Duration, _ error) {
		if paused, _ := t.Engine.Paused(); paused || !t.journal.Committed(t.journal.End()-maxUncommitted) {
			wait = pausePoll
		}
		return wait, cmp.Or(context.Cause(ctx), leading(tx))
	})
	return err
}

func (t *target) checkDatabase(db int) error {
	if db != 0 && t.job.order.Clustered {
		return fmt.Errorf("the source uses database %d, and a cluster has only database 0", db)
	}
	return nil
}

// loadSnapshot adds the keys that a sieve wants, and the functions if it wants those. checked says that the caller
// verifies the bytes.
func (t *target) loadSnapshot(ctx context.Context, r io.Reader, size int64, checked bool, s *sieve) (*rdb.Loaded, error) {
	settings := *t.Engine.Config.Current()
	settings.RDBChecksum = settings.RDBChecksum && !checked
	loader := rdb.Loader{Into: t.Engine.Keyspace, Settings: &settings, KeepExpired: true, Journalled: true}
	if s.all {
		loader.Size = max(size, 0)
	}
	if !s.all || t.job.order.Clustered {
		loader.Keep = func(db int, name []byte) (bool, error) { return s.wants(name), t.checkDatabase(db) }
	}
	loaded, err := loader.Load(ctx, &intake{ctx: ctx, target: t, source: r})
	if err != nil {
		return nil, err
	}
	for _, module := range loaded.SkippedModules {
		t.Log.Warn("Skipped the auxiliary record of a module", "module", module)
	}
	s.db = loaded.StreamDB(t.Engine.Keyspace.Databases())
	if s.startDB = s.db; !s.functions {
		return loaded, nil
	}
	return loaded, t.loadFunctions(ctx, loaded.Functions)
}

func (t *target) loadFunctions(ctx context.Context, libraries [][]byte) error {
	var commands []byte
	for _, source := range libraries {
		commands = resp.AppendCommand(commands, "FUNCTION", "LOAD", "REPLACE", string(source))
	}
	return t.apply(ctx, 0, commands)
}

// An intake reads a snapshot no faster than the target may take it, and counts the bytes.
type intake struct {
	ctx    context.Context
	target *target
	source io.Reader
}

func (in *intake) Read(p []byte) (int, error) {
	if err := in.target.admit(in.ctx); err != nil {
		return 0, err
	}
	n, err := in.source.Read(p)
	in.target.job.bytes.Add(int64(n))
	return n, err
}

// commit returns when all that was loaded is committed and on disk.
func (t *target) commit(ctx context.Context) error {
	if err := t.admit(ctx); err != nil {
		return err
	}
	if !t.journal.Await(new(journal.Waiter), t.journal.End(), ctx.Done()) {
		return context.Cause(ctx)
	}
	if log := t.Store.Log(); log != nil {
		return log.Sync()
	}
	return nil
}
