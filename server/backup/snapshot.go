package backup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
)

// commitPatience bounds the waits for a replica to catch up, and for a snapshot's point to be committed.
const commitPatience = 30 * time.Second

var errRoleChanged = errors.New("the server's role changed")

// A standing is what must stay the same for the commit mark to vouch for what the journal held earlier.
// A server whose last writes the group undoes is a replica first, and then has another History.
type standing struct {
	history   *journal.History
	following bool
}

func standingOf(tx *keyspace.Tx) standing {
	return standing{tx.Keyspace().Journal().History(), tx.Following()}
}

func (s *Service) standing() (now standing) {
	s.Engine.Keyspace.Access().With(0, nil, func(tx *keyspace.Tx) { now = standingOf(tx) })
	return now
}

// unsound returns why the data in memory is not the shard's.
func (s *Service) unsound() error {
	for _, reason := range []command.Reason{command.IsLoading, command.IsUnconfirmed, command.IsBeingFilled} {
		if err := s.Engine.Refused(reason); err != nil {
			return err
		}
	}
	if s.Engine.Keyspace.Strayed() {
		return errors.New("this replica holds writes of its own")
	}
	return nil
}

// A capture is an open snapshot and its description.
type capture struct {
	snapshot *rdb.Snapshot
	file     admin.File
	standing standing
	memory   int64 // that the data takes
}

// capture begins a snapshot, and has also called at its very point. It returns when that is committed.
func (s *Service) capture(ctx context.Context, also func(*keyspace.Tx) error) (*capture, error) {
	// If the mark is stuck, the rewrite that frees it needs the snapshot more.
	if err := s.awaitCommit(ctx, s.Engine.Keyspace.Journal().End(), s.standing()); err != nil {
		return nil, err
	}
	c := &capture{memory: s.Engine.Keyspace.Memory()}
	err := rdb.WhenIdle(ctx, s.Engine.Keyspace, func(tx *keyspace.Tx) (err error) {
		if err := s.unsound(); err != nil {
			return err
		}
		if c.snapshot, err = rdb.Begin(tx, rdb.Extras{Functions: s.Functions.Libraries(tx)}); err != nil {
			return err
		}
		err = also(tx)
		c.standing, c.file.Slots, c.file.Clustered = standingOf(tx), ownedSlots(s.Engine.Router()), s.Engine.Router() != nil
		return err
	})
	if err == nil {
		err = s.awaitCommit(ctx, c.snapshot.Offset, c.standing)
	}
	if err != nil {
		if c.snapshot != nil {
			c.snapshot.Close()
		}
		return nil, err
	}
	c.file.Time = time.UnixMilli(nowMillis()).UTC()
	if h := c.standing.history; h != nil {
		c.file.Stream, c.file.Offset = h.ID, c.snapshot.Offset+h.Shift
	}
	for _, db := range c.snapshot.Sizes {
		c.file.Keys, c.file.LastDatabase = c.file.Keys+db.Keys, db.DB
	}
	return c, nil
}

// nowMillis rounds up, so that what has happened is never later than the result.
func nowMillis() int64 { return time.Now().UnixMilli() + 1 }

func (s *Service) awaitCommit(ctx context.Context, offset int64, at standing) error {
	ctx, cancel := context.WithTimeout(ctx, commitPatience)
	defer cancel()
	if !s.Engine.Keyspace.Journal().Await(new(journal.Waiter), offset, ctx.Done()) {
		return fmt.Errorf("the latest writes were not committed: %w", ctx.Err())
	}
	if s.standing() != at {
		return errRoleChanged
	}
	return s.unsound()
}

// A tally counts the bytes that are written to it.
type tally struct{ atomic.Int64 }

func (t *tally) Write(p []byte) (int, error) {
	t.Add(int64(len(p)))
	return len(p), nil
}

// send uploads the snapshot, and closes it as soon as it has been read.
func (c *capture) send(ctx context.Context, b *bucket.Bucket, dir, name string, sent *tally) (admin.File, error) {
	sum := sha256.New()
	err := b.Upload(ctx, path.Join(dir, name), c.memory/16, func(w io.Writer) error {
		defer c.snapshot.Close()
		return c.snapshot.Save(ctx, io.MultiWriter(w, sum, sent))
	})
	c.file.Name, c.file.Size, c.file.SHA256 = name, sent.Load(), hex.EncodeToString(sum.Sum(nil))
	return c.file, err
}

// An upload is one shard's file of a backup, on its way or finished.
type upload struct {
	backup, name string
	cancel       context.CancelFunc
	sent         tally
	outcome      atomic.Pointer[admin.Upload]
}

func (s *Service) snapshot(_ context.Context, order admin.SnapshotOrder) (admin.Upload, error) {
	if err := CheckName("backup", order.Backup); err != nil {
		return admin.Upload{}, err
	}
	name := fmt.Sprintf("shard-%d.rdb", order.Shard)
	if order.Attempt > 1 {
		name = fmt.Sprintf("shard-%d.try-%d.rdb", order.Shard, order.Attempt)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.IndexFunc(s.uploads, func(u *upload) bool { return u.backup == order.Backup && u.name == name })
	switch {
	case order.Cancel && at >= 0:
		s.uploads[at].cancel()
		fallthrough
	case order.Cancel:
		return admin.Upload{Failure: "it was cancelled"}, nil
	case at < 0:
		return admin.Upload{}, s.startUpload(order, name)
	}
	if outcome := s.uploads[at].outcome.Load(); outcome != nil {
		return *outcome, nil
	}
	return admin.Upload{Bytes: s.uploads[at].sent.Load()}, nil
}

// startUpload is called with mu held.
func (s *Service) startUpload(order admin.SnapshotOrder, name string) error {
	const remembered = 32
	if len(s.uploads) >= remembered {
		oldest := slices.IndexFunc(s.uploads, func(u *upload) bool { return u.outcome.Load() != nil })
		if oldest < 0 {
			return admin.TryAgain.Errorf("%d backups are under way on this server", remembered)
		}
		s.uploads = slices.Delete(s.uploads, oldest, oldest+1)
	}
	ctx, cancel := context.WithCancel(s.ctx)
	u := &upload{backup: order.Backup, name: name, cancel: cancel}
	s.uploads = append(s.uploads, u)
	go func() {
		defer cancel()
		started := time.Now()
		file, err := within(order.Bucket, func(b *bucket.Bucket) (admin.File, error) { return s.upload(ctx, b, order, u) })
		if err != nil {
			s.Log.Error("Failed a backup", "backup", order.Backup, "error", err)
			u.outcome.Store(&admin.Upload{Failure: err.Error()})
			return
		}
		s.Log.Info("Uploaded a backup", "backup", order.Backup, "bytes", file.Size, "took", time.Since(started).Round(time.Millisecond))
		u.outcome.Store(&admin.Upload{Bytes: file.Size, File: &file})
	}()
	return nil
}

func (s *Service) upload(ctx context.Context, b *bucket.Bucket, order admin.SnapshotOrder, u *upload) (admin.File, error) {
	if err := checkUnsealed(ctx, b, order.Backup); err != nil {
		return admin.File{}, err
	}
	if err := s.awaitOffset(ctx, order.Offset); err != nil {
		return admin.File{}, err
	}
	c, err := s.capture(ctx, func(*keyspace.Tx) error { return nil })
	if err != nil {
		return admin.File{}, err
	}
	c.file.Shard = order.Shard
	return c.send(ctx, b, backupDir(order.Backup), u.name, &u.sent)
}

func (s *Service) awaitOffset(ctx context.Context, offset int64) error {
	for started := time.Now(); ; {
		if lacking := offset - s.Replication.Status().Offset; lacking <= 0 {
			return nil
		} else if time.Since(started) > commitPatience {
			return fmt.Errorf("this replica is still %d bytes behind where its primary was when the backup began", lacking)
		}
		if err := Sleep(ctx, 5*time.Millisecond); err != nil {
			return err
		}
	}
}

// Sleep waits for a time, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
