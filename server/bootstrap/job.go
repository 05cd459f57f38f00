package bootstrap

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/topology"
)

// A job is one try at a load.
type job struct {
	order admin.LoadOrder
	slots topology.Slots
	// pause is how long after a failure the next try may begin.
	pause time.Duration
	end   context.CancelCauseFunc
	ended chan struct{}

	cutOver, force atomic.Bool
	bytes, total   atomic.Int64

	mu       sync.Mutex
	stage    admin.Stage
	lag      int64
	quiet    bool
	trouble  error
	failedAt time.Time
}

func (j *job) describe(state *admin.LoadState) {
	j.mu.Lock()
	defer j.mu.Unlock()
	state.Stage, state.Lag, state.Bytes, state.Total = j.stage, j.lag, j.bytes.Load(), j.total.Load()
	if state.Quiet = j.quiet; j.trouble != nil {
		state.Failure = j.trouble.Error()
	}
}

func (j *job) report(r reading) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.failedAt.IsZero() {
		j.stage, j.lag, j.quiet, j.trouble = r.stage, r.lag, r.quiet, r.trouble
	}
}

// fail is final. It is called at once, with the keyspace locked, when the server stops being a primary.
func (j *job) fail(cause error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.end(cause); j.failedAt.IsZero() {
		j.stage, j.lag, j.quiet, j.trouble, j.failedAt = admin.Held, 0, false, cause, time.Now()
	}
}

// retryAfter reports whether the job has failed long enough ago, and how long its successor is to pause.
func (j *job) retryAfter() (due bool, pause time.Duration) {
	const longest = 5 * time.Minute
	j.mu.Lock()
	defer j.mu.Unlock()
	if errors.Is(j.trouble, errDismissed) {
		return true, j.pause
	}
	return !j.failedAt.IsZero() && time.Since(j.failedAt) >= j.pause, min(2*j.pause, longest)
}

func (s *Service) dropJob() {
	if s.job != nil {
		s.job.fail(context.Canceled)
		<-s.job.ended
		s.job = nil
	}
}

func (s *Service) load(order admin.LoadOrder) error {
	slots, err := backup.ParseSlots(order.Slots)
	switch {
	case err != nil:
		return err
	case (order.Restore == nil) == (order.Import == nil):
		return errors.New("a load needs either a restore or an import")
	case order.ID != s.hold.ID:
		return errors.New("this server is not held for that load")
	case s.hold.Released:
		return nil
	case s.hold.Keeping:
		return admin.TryAgain.Errorf("the data that is to be replaced has not been saved yet")
	case s.Engine.Refused(command.IsLoading) != nil || s.Engine.Refused(command.IsReplica) != nil:
		return admin.TryAgain.Errorf("this server is not a primary that has loaded its files")
	}
	cutOver, force := order.CutOver, order.Force
	order.CutOver, order.Force = false, false
	pause, due := 2*time.Second, true
	if s.job != nil && reflect.DeepEqual(s.job.order, order) {
		due, pause = s.job.retryAfter()
		// An import that has ended has not seen what the source took since.
		due = due || order.Import != nil && !cutOver && s.state().Stage == admin.Loaded
	}
	if due {
		s.dropJob()
		ctx, end := context.WithCancelCause(s.ctx)
		s.job = &job{order: order, slots: slots, pause: pause, end: end, ended: make(chan struct{}), stage: admin.Loading}
		go s.run(ctx, s.job)
	}
	s.job.cutOver.Store(cutOver)
	s.job.force.Store(cutOver && force)
	return nil
}

func (s *Service) run(ctx context.Context, j *job) {
	defer close(j.ended)
	started := time.Now()
	t := s.newTarget(j)
	defer t.close()
	fill := t.restore
	if j.order.Import != nil {
		fill = t.importAll
	}
	err := fill(ctx)
	if err == nil {
		err = t.commit(ctx)
	}
	if err != nil {
		if j.fail(err); !errors.Is(context.Cause(ctx), context.Canceled) {
			s.Log.Error("Failed to load the data", "load", j.order.ID, "error", context.Cause(ctx))
		}
		return
	}
	s.Log.Info("Finished loading the data", "load", j.order.ID, "took", time.Since(started).Round(time.Millisecond))
	j.report(reading{stage: admin.Loaded})
	// Another primary would start afresh, so the target stays to learn of one.
	<-ctx.Done()
}
