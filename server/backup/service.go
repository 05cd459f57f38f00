package backup

import (
	"context"
	"log/slog"
	"sync"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bucket"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
)

// Parts are what a Service works with.
type Parts struct {
	Engine      *command.Engine
	Store       *persist.Store
	Replication *replication.Node
	Functions   persist.Functions
	Log         *slog.Logger
}

// Service answers the Ops of backups and archives. Nothing runs until it is given one.
type Service struct {
	Parts
	ctx  context.Context
	stop context.CancelFunc

	// mu is taken with the keyspace locked, so it is never held while waiting for that.
	mu       sync.Mutex
	uploads  []*upload
	archiver *archiver
}

// New adds the Ops to a Mux.
func New(parts Parts, mux *admin.Mux) *Service {
	s := &Service{Parts: parts}
	s.ctx, s.stop = context.WithCancel(context.Background())
	admin.Snapshot.Handle(mux, s.snapshot)
	admin.Archive.Handle(mux, s.archive)
	admin.SealBackup.Handle(mux, func(ctx context.Context, order admin.SealOrder) (admin.None, error) {
		return within(order.Bucket, func(b *bucket.Bucket) (admin.None, error) { return admin.None{}, seal(ctx, b, order.Manifest) })
	})
	admin.PruneBackups.Handle(mux, func(ctx context.Context, order admin.PruneOrder) ([]string, error) {
		return within(order.Bucket, func(b *bucket.Bucket) ([]string, error) { return prune(ctx, b, order) })
	})
	admin.FindPoint.Handle(mux, func(ctx context.Context, source admin.RestoreSource) (admin.Point, error) {
		return within(source.Bucket, func(b *bucket.Bucket) (admin.Point, error) {
			plan, err := Find(ctx, b, source)
			return plan.Point, err
		})
	})
	parts.Engine.Info.Add(info.Persistence, s.report)
	return s
}

func within[T any](place admin.Bucket, work func(*bucket.Bucket) (T, error)) (none T, _ error) {
	b, err := bucket.Open(place)
	if err != nil {
		return none, err
	}
	defer b.Close()
	return work(b)
}

// Close gives uploads up, and lets the archive take what has been committed if that is quick.
func (s *Service) Close() {
	s.mu.Lock()
	a := s.archiver
	s.mu.Unlock()
	a.finish()
	s.stop()
}

func (s *Service) report(_ *keyspace.Tx, out *info.Section) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.archiver == nil {
		return
	}
	state := s.archiver.state()
	if out.Flag("archive_failing", state.Failure != ""); !state.Until.IsZero() {
		out.Int64("archive_until_time", state.Until.Unix())
	}
}
