package command

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

// Wait is what a command that cannot be served yet waits for.
type Wait struct {
	// First and Last are the arguments that name the keys to wait on.
	First, Last int
	// Type is what one of them has to hold for the command to be tried again.
	Type types.Type
	// OnDelete has it tried also when one is removed or changes type.
	OnDelete bool
	// Timeout is zero for ever. The reply at its end is a null array.
	Timeout time.Duration
	// Args, if set, replace the request's when it is tried again, as XREAD has to fix the meaning of "$".
	// They name the keys in the same places.
	Args [][]byte
	// RetryIn, unless zero, has it tried again after this long even if no key changes.
	RetryIn time.Duration
}

// A block is a command whose reply comes through the session's mailbox.
type block struct {
	spec   *Spec
	db     int
	silent bool // CLIENT REPLY has turned the reply off
	waiter keyspace.Waiter
	timer  *time.Timer
	alarm  *time.Timer             // for Wait.RetryIn, guarded by the keys' locks
	cancel context.CancelCauseFunc // set for Await, which has no waiter
	done   atomic.Bool
	answer resp.Output // of one that is dataless
}

// dataless reports whether the command runs beside a long script, and so reveals no data. Its reply waits neither
// for the script nor for the commit mark, as all that comes through the mailbox does.
func (b *block) dataless() bool { return b.spec.Flags&AllowBusy != 0 }

// MayBlock is false inside a transaction or a script, where a blocking command answers at once.
func (c *Call) MayBlock() bool { return c.origin == FromClient && c.Session.Role == Client }

// Block suspends the client instead of replying. Whenever one of the keys may serve it, the handler is
// run again from the top, in order of arrival, by the command that changed the key. It then replies, or
// calls Block again to stay where it is in the queue. Where the call may not block, it replies with a null array.
func (c *Call) Block(wait Wait) error {
	switch {
	case c.batch == nil:
		c.blocked = true
		c.retried.setAlarm(wait.RetryIn)
		return nil
	case !c.MayBlock():
		c.Reply.NullArray()
		return nil
	}
	if wait.Args == nil {
		wait.Args = c.Args
	}
	s, db := c.Session, c.Tx.DB()
	args, keys := new(keeper).keep(wait.Args, c.keys)
	b := s.newBlock(c.Spec)
	c.blocked = true
	locked := func(work func(*keyspace.Tx)) {
		s.engine.Keyspace.Access().With(db, keys, func(tx *keyspace.Tx) {
			if b.waiter.Waiting() {
				work(tx)
			}
		})
	}
	b.waiter = keyspace.Waiter{
		Keys: keys, Type: wait.Type, OnDelete: wait.OnDelete,
		On: slices.DeleteFunc(slices.Clone(keys), func(k keyspace.Key) bool { return int(k.Arg) < wait.First || int(k.Arg) > wait.Last }),
		Retry: func(tx *keyspace.Tx) bool {
			return s.retry(b, &Call{Args: args, Tx: tx, Session: s, Spec: b.spec, keys: keys, retried: b})
		},
		Nudge: func() { go locked(func(tx *keyspace.Tx) { tx.Serve(&b.waiter) }) },
	}
	c.Tx.Wait(&b.waiter)
	b.setAlarm(wait.RetryIn)
	if s.block = b; wait.Timeout > 0 {
		b.timer = time.AfterFunc(wait.Timeout, func() { locked(func(tx *keyspace.Tx) { s.interrupt(tx, b, nil) }) })
	}
	return nil
}

func (s *Session) newBlock(spec *Spec) *block {
	return &block{spec: spec, db: s.DB, silent: s.ReplyMode != ReplyOn}
}

// suspend is the rest of invoke for a call that blocked. It is counted and timed when it ends.
func (b *batch) suspend(c *Call, taps *[]Tap) {
	c.blocked = false
	if s := c.Session; s.Tracking != nil {
		s.Tracking.Ran(c)
	}
	if taps != nil {
		for _, tap := range *taps {
			tap.Ran(c, 0, 0)
		}
	}
}

func (b *block) setAlarm(after time.Duration) {
	if b.alarm != nil {
		b.alarm.Stop()
	}
	if after > 0 {
		b.alarm = time.AfterFunc(after, b.waiter.Nudge)
	}
}

// retry runs in the goroutine of whoever made a key ready, and so leaves the session as it is.
func (s *Session) retry(b *block, c *Call) (done bool) {
	if writes, _ := s.engine.Paused(); writes && b.spec.Flags&Write != 0 || s.engine.routes.Load().holds(c.keys) {
		return false // until Resume or HoldSlots
	}
	c.Reply = &resp.Writer{RESP3: s.Mailbox.RESP3()}
	counter, err := s.engine.counter(c.Tx, b.spec), c.Refusal(c.Spec.Flags)
	if denial := s.User.Check(c.Spec.Request(c.Args)); denial != nil {
		// The session's own goroutine may still be changing what Describe reads.
		s.logDenial(denial, acl.TopLevel, s.identify(b.spec))
		err = resp.Error("NOPERM " + denial.Error())
	}
	if err != nil {
		counter.Rejected++
		s.finish(b, c.Reply, err)
		return true
	}
	s.Mailbox.Hold() // the pushes that the command causes follow its reply
	defer s.Mailbox.Release()
	started := time.Now()
	if err = c.Spec.Run(c); err == nil && c.blocked {
		return false
	}
	counter.Ended(err)
	c.record(time.Since(started))
	s.finish(b, c.Reply, err)
	return true
}

func (s *Session) finish(b *block, reply *resp.Writer, err error) {
	if err != nil {
		reply.Reset()
		reply.Error(s.engine.countError(err))
	}
	b.setAlarm(0)
	if !b.silent && b.dataless() {
		b.answer.Take(&reply.Output)
	} else if !b.silent {
		s.Mailbox.Answer(&reply.Output)
	}
	reply.Reset()
	b.done.Store(true)
	s.link.Wake()
}

func (s *Session) interrupt(tx *keyspace.Tx, b *block, err error) {
	tx.Unwait(&b.waiter)
	s.engine.counter(tx, b.spec).Ended(err)
	reply := &resp.Writer{RESP3: s.Mailbox.RESP3()}
	reply.NullArray()
	s.finish(b, reply, err)
}

// lookAgain has a client that waits for keys tried again, in its turn. The Tx has to be exclusive.
func (s *Session) lookAgain(tx *keyspace.Tx) {
	if b := s.block; b != nil && b.waiter.Waiting() {
		defer tx.Select(tx.DB())
		tx.Select(b.db)
		for i := range b.waiter.On {
			tx.Wake(&b.waiter.On[i])
		}
	}
}

// Unblock ends a client's wait with an error or, if that is nil, as its timeout would. It reports whether
// the client was waiting. The Tx has to be exclusive.
func (s *Session) Unblock(tx *keyspace.Tx, err error) bool {
	b := s.block
	switch {
	case b == nil || b.done.Load():
		return false
	case b.cancel != nil:
		b.cancel(err)
	default:
		s.interrupt(tx, b, err)
	}
	return true
}

// Await suspends the client while wait runs in a goroutine of its own, with no lock held, and writes the
// reply. Its context ends at the timeout, unless that is zero, or when the client is unblocked or gone.
// It is only for a call that MayBlock.
func (c *Call) Await(timeout time.Duration, wait func(context.Context, *resp.Writer) error) error {
	s := c.Session
	ctx, cancel := context.WithCancelCause(context.Background())
	b := s.newBlock(c.Spec)
	b.cancel = cancel
	if s.block = b; timeout > 0 {
		b.timer = time.AfterFunc(timeout, func() { cancel(nil) })
	}
	c.Later(func() {
		go func() {
			reply := &resp.Writer{RESP3: s.Mailbox.RESP3()}
			err := wait(ctx, reply)
			if cause, ok := errors.AsType[resp.Error](context.Cause(ctx)); ok {
				err = cause
			}
			cancel(nil)
			s.finish(b, reply, err)
		}()
	})
	return nil
}

// Blocked reports whether the client waits, for a reply or for a pause to end.
func (s *Session) Blocked() bool { return s.block != nil && !s.block.done.Load() || s.paused.Load() }

// BlockedWithTimeout reports whether the client waits for a reply that comes by some time.
func (s *Session) BlockedWithTimeout() bool {
	return s.block != nil && !s.block.done.Load() && s.block.timer != nil
}

// resume reports whether the session can run commands.
func (s *Session) resume() bool {
	if s.paused.Load() {
		s.paused.Store(false)
	}
	b := s.block
	if b == nil || !b.done.Load() {
		return b == nil
	}
	access := s.engine.Keyspace.Access()
	if access.Enter(); !b.dataless() { // others read the field under the exclusive lock
		access.AwaitIdle()
	}
	s.block = nil
	s.commands++
	s.lastActive.Store(access.Tx().Now())
	access.Leave()
	if b.timer != nil {
		b.timer.Stop()
	}
	if s.ran |= b.spec.Flags; b.dataless() {
		s.Reply.Take(&b.answer)
		return true
	}
	s.Mailbox.Collect(&s.Reply.Output)
	if s.need = max(s.need, s.engine.Keyspace.Settle()); b.spec.Flags&Write != 0 {
		s.LastWrite = s.need
	}
	return true
}
