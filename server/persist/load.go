package persist

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/script"
	"redkite.dev/redkite/server/vfs"
)

// Recovered is what the start found.
type Recovered struct {
	// Log is nil unless a multi-part log was loaded, and Snapshot unless a snapshot was, alone or as its base.
	Log      *aof.Contents
	Snapshot *rdb.Loaded
}

// Recovered may be called once Load has returned.
func (s *Store) Recovered() Recovered { return s.recovered }

type progress struct {
	started       time.Time
	total, read   atomic.Int64
	keys, expired atomic.Int64
	failure       atomic.Pointer[error]
}

// Load fills the keyspace from the directory, starts the log, and lets commands run. After an error they
// stay refused, and an aof.DamageError says where the files are damaged.
func (s *Store) Load(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		s.progress.failure.Store(&err)
		s.exclusively(func(tx *keyspace.Tx) { tx.Flush(keyspace.AllDatabases).FreeLater() })
		return err
	}
	if err := s.removeDrafts(); err != nil {
		s.logger.Warn("Cannot remove an unfinished snapshot", "error", err)
	}
	s.logger.Info("Loaded the data", "bytes", s.progress.total.Load(), "took", time.Since(s.progress.started).Round(time.Millisecond))
	s.exclusively(func(tx *keyspace.Tx) {
		tx.SetPassive(keyspace.WhileLoading, false)
		s.onLoad(tx)
		s.locked(func() {
			s.savedChanges, s.accepting = tx.Stats().Changes, true
			s.reconcile()
		})
	})
	s.engine.Allow(command.IsLoading)
	return nil
}

func (s *Store) load(ctx context.Context) (err error) {
	settings := s.settings()
	t := &target{Store: s, ctx: ctx}
	defer t.endReplay()
	if !settings.AppendOnly {
		return t.loadDump(settings.Path(settings.DBFilename))
	}
	if err := s.checkLogIsCurrent(settings); err != nil {
		return err
	}
	contents, err := aof.DirectoryOf(s.files, settings).Read(t)
	if s.recovered.Log = contents; err == nil && contents == nil {
		contents, err = t.loadOlderFiles()
	}
	if err != nil {
		return err
	}
	if contents != nil && contents.Torn() != nil && !settings.AOFLoadTruncated {
		return fmt.Errorf("%w, or set aof-load-truncated to yes", contents.Torn())
	}

	log := s.newLog(false)
	s.locked(func() { s.log = log })
	if s.recovered.Log != nil {
		t.resume(contents.History(), t.replayer.selected())
		err = log.Resume(contents)
	} else {
		err = log.Rewrite(ctx)
	}
	// The data is whole, so the server can answer reads while it waits for its disk.
	if err != nil && ctx.Err() == nil {
		s.logger.Error("Cannot open the log for writing, and will try again", "error", err)
	}
	return ctx.Err()
}

// checkLogIsCurrent refuses a log that Redis may have left behind when appendonly was turned off. That
// is Redis's default, so with the same configuration it would load the snapshot.
func (s *Store) checkLogIsCurrent(settings *config.Settings) error {
	dump := settings.Path(settings.DBFilename)
	saved, err := s.files.Modified(dump)
	if settings.AppendOnlyGiven || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	dir := aof.DirectoryOf(s.files, settings)
	parts, found, err := dir.ForeignFiles()
	log := dir.Path
	if !found {
		log = settings.Path(settings.AppendFilename)
		parts = []string{log}
	}
	if err != nil || len(parts) == 0 {
		return err
	}
	for _, path := range parts {
		// What keeps a file from being read is the load's to report.
		if written, err := s.files.Modified(path); err != nil || written.After(saved) {
			return nil
		}
	}
	return fmt.Errorf("%[1]s is not a log that Redkite kept and is older than %[2]s, and appendonly is not set: "+
		"its default is yes here and no in Redis. To load %[2]s, move %[1]s away; to load the log, set appendonly to yes", log, dump)
}

// target takes files into the engine.
type target struct {
	*Store
	ctx      context.Context
	replayer *replayer
}

// loadOlderFiles loads what a directory has in place of a multi-part log, and leaves it there.
func (t *target) loadOlderFiles() (*aof.Contents, error) {
	settings := t.settings()
	names, err := t.files.List(settings.Dir)
	if err != nil {
		return nil, err
	}
	if slices.Contains(names, settings.AppendFilename) {
		t.logger.Info("Loading a single-file log; its place is taken by " + settings.AppendDirname)
		return aof.Directory{Files: t.files, Path: settings.Dir, Name: settings.AppendFilename}.ReadSingle(t)
	}
	return nil, t.loadDump(settings.Path(settings.DBFilename))
}

func (t *target) loadDump(path string) error {
	f, err := t.files.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	r, err := vfs.Reader(f)
	if err != nil {
		return err
	}
	isReplica := t.settings().ReplicaOf.Host != ""
	loaded, err := t.loadSnapshot(io.TeeReader(r, t.Begin(r.Size())), r.Size(), isReplica)
	if err != nil {
		return aof.SnapshotError(path, err)
	}
	if id, offset := loaded.Stream(); id != "" {
		ks := t.engine.Keyspace
		t.resume(&journal.History{ID: id, Shift: offset - ks.Journal().End()}, loaded.StreamDB(ks.Databases()))
	}
	return nil
}

// resume has the journal go on in the replication stream that the files were part of.
func (t *target) resume(history *journal.History, db int) {
	j := t.engine.Keyspace.Journal()
	j.SetHistory(history)
	j.Append(journal.NoDB, db, nil)
}

// removeDrafts deletes the snapshots that a crash left unfinished, if the directory is this server's.
func (s *Store) removeDrafts() (err error) {
	var dir string
	if s.locked(func() { dir = s.lockedDir }); dir == "" {
		return nil
	}
	names, err := s.files.List(dir)
	for _, name := range names {
		if strings.HasPrefix(name, vfs.TempPrefix) {
			err = errors.Join(err, s.files.Remove(filepath.Join(dir, name)))
		}
	}
	return err
}

func (t *target) Begin(size int64) io.Writer {
	t.progress.total.Store(size)
	return t
}

func (t *target) Write(read []byte) (int, error) {
	if err := t.ctx.Err(); err != nil {
		return 0, err
	}
	t.progress.read.Add(int64(len(read)))
	return len(read), nil
}

func (t *target) Snapshot(r io.Reader, size int64) (*rdb.Loaded, error) {
	return t.loadSnapshot(r, size, true)
}

func (t *target) loadSnapshot(r io.Reader, size int64, keepExpired bool) (*rdb.Loaded, error) {
	loaded, err := rdb.Loader{Into: t.engine.Keyspace, Settings: t.settings(), KeepExpired: keepExpired, Size: size}.Load(t.ctx, r)
	if err != nil {
		return nil, err
	}
	for _, module := range loaded.SkippedModules {
		t.logger.Warn("Skipped the auxiliary record of a module", "module", module)
	}
	t.recovered.Snapshot = loaded
	t.engine.Keyspace.SetStrayed(loaded.Strayed())
	t.progress.keys.Store(loaded.Keys)
	t.progress.expired.Store(loaded.Expired)
	t.exclusively(func(tx *keyspace.Tx) { err = t.functions.LoadLibraries(tx, loaded.Functions, script.Flush) })
	return loaded, err
}

func (t *target) endReplay() {
	if t.replayer != nil {
		t.replayer.close()
	}
}

func (t *target) Commands() func([]byte) error {
	t.endReplay()
	t.replayer = newReplayer(t.engine)
	return t.replayer.run
}
