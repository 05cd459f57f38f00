package backup

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/bucket"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
)

const defaultInterval = 5 * time.Second

// An archiver uploads the journal for as long as its server is a primary, and otherwise waits to be one.
type archiver struct {
	*Service
	order   admin.ArchiveOrder
	bucket  *bucket.Bucket
	dir     string
	cancel  context.CancelFunc
	leaving func()
	leave   <-chan struct{}
	ended   chan struct{}

	stateMu sync.Mutex
	now     admin.Archiving
	// moved is when the shard's slots were last seen to change.
	moved time.Time
}

func (s *Service) archive(_ context.Context, order admin.ArchiveOrder) (admin.Archiving, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.archiver
	if old != nil && reflect.DeepEqual(old.order, order) {
		return old.state(), nil
	}
	if order.Bucket == nil {
		s.archiver = nil
		go old.finish()
		return admin.Archiving{}, nil
	}
	if err := CheckName("history", order.History); err != nil {
		return admin.Archiving{}, err
	}
	b, err := bucket.Open(*order.Bucket)
	if err != nil {
		return admin.Archiving{}, err
	}
	ctx, cancel := context.WithCancel(s.ctx)
	leave, leaving := context.WithCancel(ctx)
	s.archiver = &archiver{
		Service: s, order: order, bucket: b, dir: shardDir(order.History, order.Shard),
		cancel: cancel, leave: leave.Done(), leaving: leaving, ended: make(chan struct{}),
	}
	go s.archiver.run(ctx, old)
	return admin.Archiving{}, nil
}

// finish gives an archiver, if there is one, a moment for its last upload.
func (a *archiver) finish() {
	if a == nil {
		return
	}
	defer a.cancel()
	a.leaving()
	select {
	case <-a.ended:
	case <-time.After(3 * time.Second):
	}
}

func (a *archiver) state() admin.Archiving {
	a.stateMu.Lock()
	defer a.stateMu.Unlock()
	return a.now
}

func (a *archiver) update(change func()) {
	a.stateMu.Lock()
	defer a.stateMu.Unlock()
	change()
}

func (a *archiver) saved(until time.Time) { a.update(func() { a.now = admin.Archiving{Until: until} }) }

var (
	errStandingBy = errors.New("not a primary")
	errLeft       = errors.New("archiving has been stopped")
)

func (a *archiver) run(ctx context.Context, before *archiver) {
	const shortest, longest = 100 * time.Millisecond, 30 * time.Second
	defer close(a.ended)
	defer a.bucket.Close()
	go a.watchSlots(ctx)
	before.finish()
	for pause := shortest; ; {
		was := a.state()
		err := a.attempt(ctx)
		if a.state().Until.After(was.Until) {
			pause = shortest
		}
		switch {
		case errors.Is(err, errLeft) || ctx.Err() != nil:
			return
		case errors.Is(err, errStandingBy) || errors.Is(err, errRoleChanged):
			a.saved(time.Time{})
			pause = shortest
		default:
			if was.Failure != err.Error() {
				a.Log.Warn("Cannot archive the journal, and will try again", "error", err)
			}
			a.update(func() { a.now.Failure = err.Error() })
			pause = min(2*pause, longest)
		}
		select {
		case <-time.After(pause):
		case <-a.leave:
			return
		}
	}
}

// watchSlots notices slots that leave and come back while nothing can be archived.
func (a *archiver) watchSlots(ctx context.Context) {
	router := a.Engine.Router()
	for slots := ownedSlots(router); Sleep(ctx, 100*time.Millisecond) == nil; {
		if next := a.Engine.Router(); next != router {
			now := ownedSlots(next)
			// A member that has just started has no router yet.
			if router != nil && !slices.Equal(now, slots) {
				a.update(func() { a.moved = time.Now() })
			}
			router, slots = next, now
		}
	}
}

// leads does not count a primary that holds its writes: a handover waits for its journal to stand still.
func (a *archiver) leads(tx *keyspace.Tx) bool {
	paused, _ := a.Engine.Paused()
	return !tx.Following() && !paused && a.unsound() == nil
}

// attempt archives until something breaks.
func (a *archiver) attempt(ctx context.Context) error {
	var leads bool
	if a.Engine.Keyspace.Access().With(0, nil, func(tx *keyspace.Tx) { leads = a.leads(tx) }); !leads {
		return errStandingBy
	}
	last, err := lastLeg(ctx, a.bucket, a.dir)
	if err != nil {
		return err
	}
	if last == nil {
		return a.startAfresh(ctx, leg{Number: 1}, nil)
	}
	next := leg{Number: last.Number + 1}
	if last.doubt == nil {
		if err := a.goOn(ctx, next, last); !errors.Is(err, journal.ErrNotKept) {
			return err
		}
	}
	return a.startAfresh(ctx, next, last)
}

// startAfresh begins a leg with a snapshot. last is the leg that it cannot go on from, or nil.
func (a *archiver) startAfresh(ctx context.Context, l leg, last *leg) error {
	var w *watch
	c, err := a.capture(ctx, func(tx *keyspace.Tx) error {
		if !a.leads(tx) {
			return errStandingBy
		}
		reader, err := tx.Keyspace().Journal().NewReader(tx.Keyspace().Journal().End())
		if err == nil {
			a.Replication.KeepStream(tx)
			w = a.startWatch(standingOf(tx), reader)
		}
		return err
	})
	if w != nil {
		defer w.stop()
	}
	if err != nil {
		return err
	}
	l.place(a.dir)
	c.file.Shard = a.order.Shard
	base, err := c.send(ctx, a.bucket, l.dir, baseName, new(tally))
	if err != nil {
		return err
	}
	l.Base, l.Stream, l.Slots, l.Clustered, l.From, l.Since = &base, base.Stream, base.Slots, base.Clustered, base.Offset, base.Time
	// A shard that was removed and added again has no slots at either end, and other shards' archives had them all.
	if last != nil && (last.doubt != nil || len(last.Slots)+len(l.Slots) > 0) {
		a.Log.Warn("The archive cannot go on from where it ends, so it starts again from a snapshot and has a gap",
			"from", last.Until, "to", l.Since, "cause", cmp.Or(last.doubt, journal.ErrNotKept))
	}
	return a.follow(ctx, newLegWriter(a.bucket, l, a.saved), w)
}

// holds reports whether a History's stream is the same as a leg's, up to the leg's end.
func holds(h *journal.History, l *leg) bool {
	return h != nil && (h.ID == l.Stream || h.Parent == l.Stream && l.To <= h.Fork)
}

// goOn archives from the end of the last leg, or returns journal.ErrNotKept if the server has lost that point.
// It reads what it missed from the log, which knows the times, or else from the backlog.
func (a *archiver) goOn(ctx context.Context, l leg, last *leg) error {
	j := a.Engine.Keyspace.Journal()
	var at standing
	var owned ownership
	var live, backlog *journal.Reader
	err := errStandingBy
	a.Engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		if !a.leads(tx) {
			return
		}
		if live, err = j.NewReader(j.End()); err != nil {
			return
		}
		h := a.Replication.KeepStream(tx)
		if at, owned = standingOf(tx), (ownership{ownedSlots(a.Engine.Router()), a.Engine.Router() != nil}); holds(h, last) {
			backlog, _ = j.NewReader(last.To - h.Shift) // without one, the log may do
		}
	})
	if err != nil {
		return err
	}
	w := a.startWatch(at, live)
	defer w.stop()
	missed, remembered := copyUpTo(backlog, w.start)
	if err := a.awaitCommit(ctx, w.start, at); err != nil {
		return err
	}
	if last.To > w.start+at.history.Shift {
		return journal.ErrNotKept
	}

	l.Parent, l.Stream, l.Slots, l.Clustered, l.From = last.name(), at.history.ID, owned.slots, owned.clustered, last.To
	a.update(func() {
		if owned.is(last) && a.moved.Before(last.Until) {
			l.Since = last.Until
		}
	})
	l.place(a.dir)
	writer := newLegWriter(a.bucket, l, a.saved)
	err = a.recall(ctx, writer, last, w)
	if errors.Is(err, journal.ErrNotKept) && remembered && writer.end() == l.From {
		l.Since = time.Time{}
		writer = newLegWriter(a.bucket, l, a.saved)
		err = writer.write(ctx, missed)
		writer.note(0)
	}
	if err != nil {
		return err
	}
	return a.follow(ctx, writer, w)
}

// copyUpTo closes a reader, which may be nil, so that it holds no memory while the bucket is slow.
func copyUpTo(reader *journal.Reader, end int64) (_ []byte, ok bool) {
	if reader == nil {
		return nil, false
	}
	defer reader.Close()
	if end-reader.Offset() > leastAllowance {
		return nil, false
	}
	pieces, _ := reader.Peek(nil, end)
	return slices.Concat(pieces...), true
}

// recall writes what the log has between the last leg's end and the watch's start.
func (a *archiver) recall(ctx context.Context, writer *legWriter, last *leg, w *watch) error {
	h, log := w.standing.history, a.Store.Log()
	from := last.To - h.Shift
	continues := func(then *journal.History) bool { return holds(then, last) && then.Shift == h.Shift }
	switch {
	case from == w.start && continues(h):
		return nil
	case log == nil:
		return journal.ErrNotKept
	case from == w.start:
		return log.Recall(from-1, from, func(b aof.Batch) error { return notKeptUnless(continues(b.History)) })
	}
	timed := !writer.leg.Since.IsZero()
	return log.Recall(from, w.start, func(b aof.Batch) error {
		start, next := b.End-int64(len(b.Commands)), writer.end()-h.Shift
		if next == from && !continues(b.History) && (start != from || !continues(b.Before)) {
			return journal.ErrNotKept
		}
		if err := writer.write(ctx, b.Commands[next-start:min(b.End, w.start)-start]); err != nil {
			return err
		}
		if timed {
			writer.note(b.Time + 1) // rounded up, as by nowMillis
		} else {
			writer.note(0)
		}
		return nil
	})
}

func notKeptUnless(kept bool) error {
	if kept {
		return nil
	}
	return journal.ErrNotKept
}

// follow writes what the watch sees, and starts another leg whenever the slots change.
func (a *archiver) follow(ctx context.Context, writer *legWriter, w *watch) error {
	ticker := time.NewTicker(cmp.Or(max(a.order.Interval, 0), defaultInterval))
	defer ticker.Stop()
	buffer := make([]byte, 0, 128<<10)
	var left error
	for {
		sightings, ended := w.take()
		for _, s := range sightings {
			if !s.owned.is(&writer.leg) {
				next, err := a.turn(ctx, writer, s)
				if err != nil {
					return err
				}
				writer = next
			}
			for more := true; more; {
				commands, err := w.read(buffer, s.Offset)
				if more = len(commands) > 0; err == nil {
					err = writer.write(ctx, commands)
				}
				if err != nil {
					return err
				}
			}
			writer.note(s.Time)
		}
		if err := cmp.Or(writer.flush(ctx), ended, left); err != nil {
			return err
		}
		select {
		case <-ticker.C:
		case <-w.due:
		case <-a.leave:
			left = cmp.Or(Sleep(ctx, 2*sampleEvery), errLeft)
		}
	}
}

// turn ends a leg just before a sighting that has other slots, and begins the next.
func (a *archiver) turn(ctx context.Context, old *legWriter, s sighting) (*legWriter, error) {
	if old.last.Time != 0 && s.Time-old.last.Time <= handoverTime.Milliseconds() {
		old.note(s.Time - 1)
	}
	if err := old.flush(ctx); err != nil {
		return nil, err
	}
	l := leg{Number: old.leg.Number + 1, Parent: old.leg.name(), Stream: old.leg.Stream, From: old.leg.To, Slots: s.owned.slots, Clustered: s.owned.clustered}
	l.place(a.dir)
	return newLegWriter(a.bucket, l, a.saved), nil
}
