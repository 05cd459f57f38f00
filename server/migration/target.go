package migration

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/topology"
)

// maxTargetHold bounds the hold by which the target keeps clients from bouncing between the two sides while
// only the source has seen the commit.
const maxTargetHold = 500 * time.Millisecond

var errNoRoom = fatalError{errors.New("the slots do not fit in maxmemory")}

// Serve takes one attempt of a source's, until that hangs up or the move is over.
func (m *Mover) Serve(conn net.Conn, from topology.ID) error {
	l := newLink(conn, m.engine.Config.Current().ReplTimeout)
	if err := conn.SetReadDeadline(time.Now().Add(l.patience)); err != nil {
		return err
	}
	f, _, err := l.receive(nil)
	if err != nil {
		return err
	}
	var t *task
	if err = f.unexpected(); f.kind == frameBegin {
		t, err = m.awaitImport(topology.MoveID(f.a), from, l.patience)
	}
	if err == nil {
		err = m.receive(t, l, f.b)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	var fatal int64
	if errors.As(err, new(fatalError)) {
		fatal = 1
		t.doom(err) // before the source hears of it, since its abort could end the task first
		defer m.abort(t, err)
	}
	if l.send(frameFailure, fatal, 0, fmt.Appendf(nil, "%.1000v", err)) == nil && conn.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, conn) // closing with input unread would reset the connection, and lose the frame
	}
	return err
}

// awaitImport waits for the record that the source has seen already.
func (m *Mover) awaitImport(id topology.MoveID, from topology.ID, patience time.Duration) (*task, error) {
	for expired := time.After(patience); ; {
		m.mu.Lock()
		v, changed, t := m.view, m.changed, m.open
		over := v.Map != nil && slices.ContainsFunc(m.tasks, func(t *task) bool { return t.group == v.Map.Group && t.move.ID >= id })
		m.mu.Unlock()
		switch {
		case t != nil && t.move.ID == id && !t.exporting:
			if source := primaryOf(v.Map, t.move.From); source != nil && source.ID == from {
				return t, nil
			}
		case over:
			return nil, errors.New("the move is over")
		}
		select {
		case <-changed:
		case <-expired:
			return nil, errors.New("it has not heard of the move")
		}
	}
}

// supersede ends the attempt in progress, and reports false if that is the later one.
func (t *task) supersede(attempt int64, hangUp context.CancelFunc) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if attempt <= t.attempt {
		return false
	}
	if t.hangUp != nil {
		t.hangUp()
	}
	t.attempt, t.hangUp = attempt, hangUp
	return true
}

// A receiver is one attempt of the target's.
type receiver struct {
	*Mover
	task    *task
	ctx     context.Context
	link    *link
	session *command.Session
	flushes int64
	written int64 // the journal's end after the last import
	waiter  journal.Waiter
	pacer   pace.Pacer
	warmers atomic.Int32
}

func (m *Mover) receive(t *task, l *link, attempt int64) error {
	ctx, hangUp := context.WithCancel(t.ctx)
	defer hangUp()
	if !t.supersede(attempt, hangUp) {
		return errors.New("a later attempt has begun")
	}
	defer context.AfterFunc(ctx, func() { l.conn.Close() })()
	t.receiving.Lock()
	defer t.receiving.Unlock()
	t.absence.Stop()
	defer t.absence.Reset(l.patience)
	t.update(func(s *status) { s.State, s.Retries = stateCopying, attempt-1 })

	r := &receiver{Mover: m, task: t, ctx: ctx, link: l}
	m.exclusively(func(tx *keyspace.Tx) {
		r.flushes = tx.Flushes()
		m.release(tx, t)
	})
	if err := m.clear(ctx, t.slots, func() (time.Duration, error) { return 0, nil }); err != nil {
		return err
	}
	r.written = m.engine.Keyspace.Journal().End()
	r.session = m.engine.NewImportSession(r.admit)
	defer r.session.Close()
	return r.run()
}

func (r *receiver) admit(tx *keyspace.Tx) (wait bool, err error) {
	if err = r.ctx.Err(); err == nil && tx.Flushes() != r.flushes {
		err = keyspace.ErrFlushed
	}
	return !r.mayWrite(tx), err
}

func (r *receiver) run() (err error) {
	var input []byte
	var f frame
	for err == nil {
		if err = r.link.conn.SetReadDeadline(time.Now().Add(r.link.patience)); err != nil {
			break
		}
		if f, input, err = r.link.receive(input); err != nil {
			break
		}
		switch f.kind {
		case frameExpect:
			r.engine.Keyspace.Expect(int(uint64(f.a)%keyspace.Partitions), int(f.b))
		case frameData:
			r.warm(r.task.bytes.Add(int64(f.size)))
			r.task.copied.Store(f.a)
			r.task.keys.Store(f.b)
			input, err = r.apply(input)
		case frameFunctions:
			if v, _ := r.current(); v.Own == nil || len(v.Own.Slots) > 0 {
				input = input[:0]
			}
			input, err = r.apply(input)
		case frameSync, frameSeal:
			r.task.copied.Store(f.b)
			if err = f.unexpected(); len(input) == 0 {
				err = r.vouch(f)
			}
		default:
			err = f.unexpected()
		}
	}
	return err
}

// warm has other cores take the page faults of a large import, which are most of the cost of large values.
func (r *receiver) warm(received int64) {
	const worthwhile, ahead, mostWarmers = 2 << 20, 8 << 20, 4
	if cores := runtime.GOMAXPROCS(0); received < worthwhile || cores == 1 || int(r.warmers.Load()) >= min(cores, mostWarmers) {
		return
	}
	r.warmers.Add(1)
	go func() {
		defer r.warmers.Add(-1)
		for r.ctx.Err() == nil && arena.Warm(ahead) {
		}
	}()
}

// apply runs the whole commands in input, and returns the rest.
func (r *receiver) apply(input []byte) ([]byte, error) {
	j, rest := r.engine.Keyspace.Journal(), input
	for held := true; held; {
		consumed, waits, err := r.session.Import(rest)
		switch rest, held = rest[consumed:], waits; {
		case errors.Is(err, keyspace.ErrFlushed), errors.Is(err, context.Canceled):
			return nil, err
		case err != nil:
			return nil, fatalError{fmt.Errorf("%s: %w", r.session.LastCommand(), err)}
		case held && r.engine.Refused(command.LogFailed) != nil:
			return nil, fatalError{r.engine.Refused(command.LogFailed)}
		case held && !pause(r.ctx, pausePoll):
			return nil, r.ctx.Err()
		}
	}
	if len(rest) == len(input) {
		return input, nil
	}
	r.written = j.End()
	if !r.fits() {
		return nil, errNoRoom
	}
	if r.pacer.Step(); !j.Await(&r.waiter, r.written-maxLead, r.ctx.Done()) {
		return nil, r.ctx.Err()
	}
	return append(input[:0], rest...), nil
}

// fits stops short of a limit that no eviction keeps, at which the target's own clients would be refused.
func (r *receiver) fits() (fits bool) {
	switch s, ks := r.engine.Config.Current(), r.engine.Keyspace; {
	case s.MaxMemory == 0:
		return true
	case s.MaxMemoryPolicy == config.NoEviction:
		return ks.Memory() <= config.MoveCeiling(s.MaxMemory)
	default:
		ks.Access().With(0, nil, func(tx *keyspace.Tx) { fits = tx.MakeRoom() || !r.mayWrite(tx) })
		return fits
	}
}

func (r *receiver) vouch(f frame) (err error) {
	t := r.task
	t.enter(stateCatchingUp)
	// A flush after this check comes after the commit, if there is one, and else fails the next check.
	r.exclusively(func(tx *keyspace.Tx) {
		if _, err = r.admit(tx); err == nil && f.kind == frameSeal && t.heldSince.IsZero() {
			t.enter(stateHandingOff)
			r.hold(tx, t)
			time.AfterFunc(maxTargetHold, func() {
				if t.ctx.Err() == nil {
					r.exclusively(func(tx *keyspace.Tx) { r.release(tx, t) })
				}
			})
		} else if f.kind == frameSync {
			r.release(tx, t)
		}
	})
	if err == nil {
		err = r.group.Safeguard(r.ctx, r.written)
	}
	if err != nil {
		return err
	}
	return r.link.send(frameAck, f.a, 0, nil)
}
