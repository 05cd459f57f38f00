package aof

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/vfs"
)

// Rewrite replaces the log with a snapshot and what follows it. It also starts a log, and mends one
// whose sync failed. The caller holds no lock.
func (l *Log) Rewrite(ctx context.Context) (err error) {
	l.status.setRewriting(true)
	defer l.status.setRewriting(false)
	defer func() {
		l.mu.Lock()
		defer l.unlock()
		if err != nil && (l.tail == nil || !l.tail.listed) {
			l.fail(err)
		}
	}()
	if err := l.syncAhead(); err != nil {
		return err
	}
	var snapshot *rdb.Snapshot
	var reader *journal.Reader
	var gate *journal.Gate
	var memory int64
	var db int
	err = rdb.WhenIdle(ctx, l.Keyspace, func(tx *keyspace.Tx) (err error) {
		if snapshot, err = l.begin(tx); err != nil {
			return err
		}
		l.cut.Store(snapshot.Offset)
		if memory, db = l.Keyspace.Memory(), l.databaseToName(); l.reader == nil {
			reader, gate = l.attach(snapshot.Offset)
		}
		return nil
	})
	if err != nil {
		return err
	}
	next, err := l.turnOver(reader, gate, db)
	if err != nil {
		snapshot.Close()
		return err
	}
	base, size, err := l.writeBase(ctx, snapshot, l.publishable)
	if err != nil {
		return err
	}
	m := manifest{base, next.part}
	if err := l.publish(m, next, size, memory); err != nil {
		return err
	}
	l.tidy(m)
	return nil
}

// Export leaves a log of the present data in the directory, and does not follow the journal.
func (l *Log) Export(ctx context.Context) error {
	if err := l.prepare(); err != nil {
		return err
	}
	var snapshot *rdb.Snapshot
	err := rdb.WhenIdle(ctx, l.Keyspace, func(tx *keyspace.Tx) (err error) {
		snapshot, err = l.begin(tx)
		return err
	})
	if err != nil {
		return err
	}
	base, _, err := l.writeBase(ctx, snapshot, l.journal.Mark)
	if err == nil {
		err = l.writeManifest(manifest{base})
	}
	if err == nil {
		l.tidy(manifest{base})
	}
	return err
}

// syncAhead does the slow part of turning over while the writer still goes on.
func (l *Log) syncAhead() error {
	if l.manifest == nil {
		return l.prepare()
	}
	l.syncAside()
	return nil
}

func (l *Log) begin(tx *keyspace.Tx) (*rdb.Snapshot, error) {
	return rdb.Begin(tx, rdb.Extras{Functions: l.Functions(tx), Aux: map[string]string{
		"aof-base":  "1",
		offsetField: strconv.FormatInt(l.journal.End(), 10),
	}})
}

// turnOver ends the tail at the cut and starts another. The first time, it is given the reader and gate.
func (l *Log) turnOver(reader *journal.Reader, gate *journal.Gate, db int) (*tail, error) {
	l.mu.Lock()
	defer l.unlock()
	defer l.wakeWriter()
	defer l.cut.Store(noCut)
	if reader != nil {
		l.start(reader, gate)
	}
	if err := l.flush(); err != nil && l.tail != nil {
		return nil, err
	}
	next, err := l.startTail(db)
	if err != nil {
		return nil, err
	}
	if old := l.tail; old != nil {
		if err := old.trim(); err != nil {
			return nil, errors.Join(err, l.discard(next))
		}
		if l.sync() == nil {
			return next, l.chain(next)
		}
	}
	// Nothing on disk leads to this tail, so it is listed only with its base.
	l.tail = next
	return next, nil
}

// chain lists a tail after the parts there are, all of which are durable, and moves on to it.
func (l *Log) chain(next *tail) error {
	m := append(slices.Clone(l.manifest), next.part)
	if err := l.writeManifest(m); errors.Is(err, vfs.ErrUnsettled) {
		l.fail(err)
		return errors.Join(err, next.close())
	} else if err != nil {
		return errors.Join(err, l.discard(next))
	}
	old := l.tail
	l.manifest, l.tail, next.listed = m, next, true
	if l.reserveErr = next.reserve(l.Directory); old == nil {
		return nil
	}
	l.earlier += old.size
	return old.close()
}

// writeBase saves a snapshot, closes it, and gives the file its name once the mark has passed its point.
func (l *Log) writeBase(ctx context.Context, snapshot *rdb.Snapshot, mark func() int64) (base part, size int64, err error) {
	if base, err = l.newPart(baseKind, l.manifest); err != nil {
		snapshot.Close()
		return base, 0, err
	}
	size, err = SaveFile(ctx, l.Files, l.path(base.name), snapshot, mark)
	return base, size, err
}

// SaveFile writes a snapshot and closes it. The file replaces path once mark has reached the snapshot's
// point, so that it never holds a write that might be undone.
func SaveFile(ctx context.Context, files vfs.FS, path string, snapshot *rdb.Snapshot, mark func() int64) (size int64, err error) {
	draft, err := vfs.NewDraft(files, path)
	if err == nil {
		defer draft.Close()
		err = snapshot.Save(ctx, draft)
	}
	if snapshot.Close(); err != nil {
		return 0, err
	}
	for mark() < snapshot.Offset && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	return draft.Size(), draft.Publish()
}

// publish makes a base and the tail after it the whole log.
func (l *Log) publish(m manifest, next *tail, baseSize, memory int64) error {
	// Between two manifests that both lead to the tail, the writer need not wait.
	listed := next.listed
	if listed {
		if err := l.writeManifest(m); err != nil {
			return err
		}
	}
	l.syncAside()
	l.mu.Lock()
	defer l.unlock()
	if l.tail != next {
		return l.brokenBy
	}
	if !listed {
		err := errors.Join(l.flush(), next.sync())
		if err == nil {
			err = l.writeManifest(m)
		}
		if err != nil {
			l.fail(err) // now, while the cause tells whether a manifest may list the tail
			return err
		}
		l.list(next)
	}
	l.manifest, l.earlier = m, baseSize
	l.status.rebased(baseSize, baseSize, memory)
	return nil
}

// list notes that the log is whole again: a durable manifest leads to its tail, which is synced.
func (l *Log) list(t *tail) {
	t.listed, l.Provisional, l.brokenBy = true, false, nil
	l.noteSynced(t.size, l.written)
	l.reserveErr = t.reserve(l.Directory)
}

func (l *Log) tidy(m manifest) {
	if err := l.sweep(m); err != nil {
		l.Logger.Warn("Cannot remove a file that the log no longer needs", "error", err)
	}
}
