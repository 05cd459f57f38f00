package migration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
)

const (
	maxAttempts = 5
	// A hold is lifted if the target takes longer than this to vouch. Each round that fails allows a little more,
	// so that a slow disk or a far target gets through in the end.
	firstPatience, lastPatience = 30 * time.Millisecond, 5 * time.Second
)

func (m *Mover) export(t *task) {
	for attempt := int64(1); ; attempt++ {
		err := m.send(t, attempt)
		if err == nil {
			m.group.CommitMove(t.move.ID)
			return
		}
		if m.exclusively(func(tx *keyspace.Tx) { m.release(tx, t) }); attempt == maxAttempts || errors.As(err, new(fatalError)) {
			m.abort(t, err)
			return
		}
		t.update(func(s *status) { s.State, s.Failure, s.Retries = stateConnecting, err, attempt })
		if !pause(t.ctx, 10*time.Millisecond<<(2*attempt-2)) {
			return
		}
	}
}

// A sender is one attempt of the source's.
type sender struct {
	*Mover
	task *task
	ctx  context.Context
	link *link
	tail *tail
	acks chan int64
	// asked numbers the requests for an acknowledgement.
	asked int64
}

// send returns nil with the slots held and all their data safe on the target.
func (m *Mover) send(t *task, attempt int64) (err error) {
	v, _ := m.current()
	target := primaryOf(v.Map, t.move.To)
	if target == nil {
		return errors.New("the target's primary is not known")
	}
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, hangUp := context.WithCancelCause(t.ctx)
	defer hangUp(nil)
	conn, err := m.group.Dial(ctx, target)
	if err != nil {
		return fmt.Errorf("connect to the target: %w", err)
	}
	s := &sender{Mover: m, task: t, ctx: ctx, link: newLink(conn, m.engine.Config.Current().ReplTimeout), acks: make(chan int64, 1)}
	helpers.Go(func() { hangUp(s.listen()) })
	if err = s.link.send(frameBegin, int64(t.move.ID), attempt, nil); err == nil {
		err = s.transfer(&helpers, hangUp, len(v.Map.Shard(t.move.To).Slots) == 0)
	}
	if err != nil && !pause(ctx, 10*time.Millisecond) { // a write fails as soon as the target hangs up, which says why first
		err = context.Cause(ctx)
	}
	return err
}

func (s *sender) listen() error {
	for {
		switch f, text, err := s.link.receive(nil); {
		case err != nil:
			return fmt.Errorf("the link to the target: %w", err)
		case f.kind == frameFailure && f.a == 1:
			return fatalError{fmt.Errorf("the target: %s", text)}
		case f.kind == frameFailure:
			return fmt.Errorf("the target: %s", text)
		case f.kind != frameAck:
			return f.unexpected()
		default:
			select {
			case s.acks <- f.a:
			case <-s.ctx.Done():
				return nil
			}
		}
	}
}

func (s *sender) transfer(helpers *sync.WaitGroup, fail func(error), withFunctions bool) (err error) {
	var export *keyspace.Export
	s.exclusively(func(tx *keyspace.Tx) {
		if export, err = tx.Export(s.task.slots, encodeKeys, encodeLarge); err == nil {
			s.tail, err = newTail(s.engine, s.task.slots)
		}
	})
	if export == nil {
		return err
	}
	if err == nil {
		helpers.Go(func() { fail(s.tail.follow(s.ctx)) })
		err = s.copy(export)
	}
	if export.Close(); err != nil {
		return err
	}
	for patience := firstPatience; patience < lastPatience; patience += patience / 8 {
		s.task.enter(stateCatchingUp)
		began := time.Now()
		if _, err := s.confirm(frameSync, s.link.patience, true); err != nil {
			return err
		}
		if time.Since(began) < patience {
			if sealed, err := s.seal(patience, withFunctions); sealed || err != nil {
				return err
			}
		}
	}
	return fatalError{errors.New("the target does not keep up with the writes")}
}

func (s *sender) copy(export *keyspace.Export) error {
	s.task.enter(stateCopying)
	s.task.copied.Store(0)
	for partition := range keyspace.Partitions {
		if s.task.slots[partition] == 0 {
			continue
		}
		var keys int64
		announced := false
		err := export.Copy(partition, func(point, count int64) {
			keys = count
			s.tail.admit(partition, point)
		}, func(records []byte) error {
			if !announced {
				if err := s.link.queue(frameExpect, int64(partition), keys, nil); err != nil {
					return err
				}
			}
			announced = true
			return s.write(records)
		})
		if s.task.copied.Add(keys); err == nil {
			err = s.tail.drain(s.write)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sender) write(commands []byte) error {
	s.task.bytes.Add(int64(len(commands)))
	for piece := range slices.Chunk(commands, pieceSize) {
		if err := s.link.queue(frameData, s.task.copied.Load(), s.task.keys.Load(), piece); err != nil {
			return err
		}
	}
	return nil
}

// confirm sends the tail, and reports whether the target vouched for it in time. If it must, it is an error not to.
func (s *sender) confirm(request kind, patience time.Duration, must bool) (bool, error) {
	expired := time.After(patience)
	if err := s.tail.drain(s.write); err != nil {
		return false, err
	}
	s.asked++
	if err := s.link.send(request, s.asked, s.task.copied.Load(), nil); err != nil {
		return false, err
	}
	for {
		select {
		case acked := <-s.acks:
			if acked == s.asked {
				return true, nil
			}
		case <-s.ctx.Done():
			return false, context.Cause(s.ctx)
		case <-expired:
			if must {
				return false, errors.New("the target has not answered within repl-timeout")
			}
			return false, nil
		}
	}
}

// seal holds the slots, and keeps the hold only if it reports true.
func (s *sender) seal(patience time.Duration, withFunctions bool) (sealed bool, err error) {
	t := s.task
	if err := s.tail.drain(s.write); err != nil {
		return false, err
	}
	var libraries [][]byte
	s.exclusively(func(tx *keyspace.Tx) {
		if err = s.ctx.Err(); err == nil {
			s.hold(tx, t)
			libraries = s.functions.Libraries(tx)
		}
	})
	if err != nil {
		return false, err
	}
	t.enter(stateHandingOff)
	// The timer lifts the hold even while a write to the target is stuck.
	lifted := make(chan struct{})
	lift := time.AfterFunc(patience, func() {
		defer close(lifted)
		s.exclusively(func(tx *keyspace.Tx) { s.release(tx, t) })
	})
	if withFunctions && len(libraries) > 0 {
		restore := resp.AppendCommand(nil, "FUNCTION", "RESTORE", string(rdb.DumpFunctions(libraries, false)), "REPLACE")
		err = s.link.queue(frameFunctions, 0, 0, restore)
	}
	if err == nil {
		sealed, err = s.confirm(frameSeal, patience, false)
	}
	if (sealed || err != nil) && lift.Stop() {
		return sealed, err
	}
	<-lifted
	return false, err
}
