package command

import (
	"errors"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/stats"
)

var errPaused = errors.New("paused")

// dispatch answers one request. It returns false if that has to wait, and be sent here again.
func (b *batch) dispatch(r *request) bool {
	s := b.session
	flags, err := b.admit(r)
	if s.Tracking != nil && s.Mailbox.Full() { // making room may have evicted what the client has cached
		b.collect()
	}
	start := len(s.Reply.Bytes)
	switch {
	case err != nil:
	case s.transaction == nil:
		err = b.execute(r, flags)
	case flags&Unqueued == 0:
		s.enqueue(r, flags)
	case r.spec.Name == "exec":
		err = b.execute(r, flags|b.prepareExec(r))
	default:
		err = b.execute(r, flags)
	}
	if err != nil {
		if errors.Is(err, errPaused) {
			s.paused.Store(true)
			return false
		}
		b.reject(r, err)
	}
	if s.Reply.Overflowed {
		b.dropReply(start, flags)
	}
	if s.ReplyMode != ReplyOn || s.Role != Client {
		s.silence(start, flags)
	}
	return true
}

// dropReply takes back a reply that there was no memory for. An error would tell the client that nothing
// happened, so one whose command may have written is closed instead.
func (b *batch) dropReply(start int, flags Flag) {
	s := b.session
	s.Reply.Truncate(start)
	if s.Reply.Overflowed = false; flags&ReadOnly == 0 {
		s.CloseAfterReply()
		return
	}
	b.fail(nil, resp.Error("OOM the reply is too large for the memory that is left"))
}

// collect adds what was posted to the replies.
func (b *batch) collect() {
	b.session.Mailbox.Collect(&b.session.Reply.Output)
	b.session.access.Tx().ObserveAll()
	b.session.ran |= ReadOnly
}

// silence drops the reply that starts at an offset, if the client is not to get it.
func (s *Session) silence(start int, flags Flag) {
	// The confirmation of a subscription is a push.
	if isPush := flags&(PubSub|WhileSubscribed) == PubSub|WhileSubscribed; s.Role == Primary || s.ReplyMode != ReplyOn && !isPush {
		s.Reply.Truncate(start)
	}
	switch s.ReplyMode {
	case ReplySkipNext:
		s.ReplyMode = replySkipThis
	case replySkipThis:
		s.ReplyMode = ReplyOn
	}
}

// admit returns a request's flags, and why it may not run now.
func (b *batch) admit(r *request) (Flag, error) {
	s, spec := b.session, r.spec
	if s.last = spec; r.err != nil {
		return 0, r.err
	}
	flags := spec.flagsFor(r.args)
	if s.Role == Primary {
		s.access.AwaitIdle()
		return flags, nil
	}
	if flags&NoAuth == 0 && s.NeedsAuth() {
		return flags, ErrNoAuth
	}
	ofAny, ofAll := flags, flags
	if t := s.transaction; t != nil {
		if flags&NoMulti != 0 {
			return flags, resp.Error("ERR Command not allowed inside a transaction")
		}
		if spec.Name == "exec" {
			ofAny, ofAll = flags|t.ofAny, flags&t.ofAll
		}
	}
	if !s.User.Free(spec.ID) {
		if denial := b.authorize(spec, r.args, FromClient); denial != nil {
			return flags, resp.Error("NOPERM " + denial.Error())
		}
	}
	if b.routes = s.engine.routes.Load(); b.routes != nil {
		if err := b.route(b.routes, r, flags); err != nil {
			return flags, err
		}
	}
	busy := s.access.Busy()
	if b.outOfMemory = !busy && !s.access.Tx().MakeRoom(); b.outOfMemory && ofAny&DenyOOM != 0 {
		return flags, ErrOOM
	}
	if s.Subscriber.Any() && !s.Reply.RESP3 && flags&WhileSubscribed == 0 {
		return flags, resp.Errorf("ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / QUIT / RESET are allowed in this context", spec.Name)
	}
	if s.Monitor && flags&(ReadOnly|Write|MayReplicate) != 0 {
		return flags, resp.Error("ERR Replica can't interact with the keyspace")
	}
	restricted := s.engine.restrictions.Load()
	if restricted != nil {
		if err := restricted.refuse(ofAny, ofAll); err != nil {
			return flags, err
		}
	}
	if busy && flags&AllowBusy == 0 {
		return flags, s.engine.busyError
	}
	if restricted != nil && s.Role == Client && restricted.pausing(ofAny) {
		return flags, errPaused
	}
	return flags, nil
}

func (e *Engine) counter(tx *keyspace.Tx, spec *Spec) *stats.Command {
	return &e.counters[tx.Lane()][spec.ID]
}

func (b *batch) reject(r *request, err error) {
	s := b.session
	if r.spec != nil {
		s.engine.counter(s.access.Tx(), r.spec).Rejected++
	} else if Is(r.args[0], "POST") || Is(r.args[0], "Host:") {
		// A web page is making the browser send HTTP here, with commands in the body.
		s.CloseAfterReply()
		return
	}
	if s.transaction != nil {
		s.transaction.spoiled = true
	} else if s.Tracking != nil {
		s.Tracking.Rejected()
	}
	if r.spec != nil && r.spec.Name == "exec" {
		if !isRedirection(err) {
			err = resp.Error("EXECABORT Transaction discarded because of: " + string(withoutDefaultCode(resp.AsError(err))))
		}
		s.discard()
	}
	b.fail(nil, err)
}

func withoutDefaultCode(err resp.Error) resp.Error {
	if err.Code() == "ERR" && len(err) > 4 {
		return err[4:]
	}
	return err
}

// fail replies with an error, to a call or else to the client.
func (b *batch) fail(c *Call, err error) {
	s := b.session
	if c == nil || c.origin != FromScript {
		if s.Role == Primary && b.failure == nil {
			b.failure = err
		}
		s.Reply.Error(s.engine.countError(err))
	}
}

func (e *Engine) countError(err error) resp.Error {
	reply := resp.AsError(err)
	if _, counted := errors.AsType[resp.Relayed](err); !counted {
		e.Errors.Add(reply.Code())
	}
	return reply
}

// execute locks what a request needs and runs it, or returns why it may not run after all.
func (b *batch) execute(r *request, flags Flag) error {
	s := b.session
	tx := s.access.Tx()
	switch {
	case s.access.Busy() && len(r.keys) == 0 && (flags&Exclusive == 0 || !s.attached()): // else RESET has to wait
	case flags&Exclusive != 0 && s.access.LockAll() == nil:
		tx = nil
	default:
		s.access.AwaitIdle()
		tx = s.access.Lock(s.DB, r.keys, flags&(Write|MayReplicate) != 0)
	}
	if tx == nil { // a script became busy while this waited for it
		if s.Role != Primary && flags&AllowBusy == 0 {
			return s.engine.busyError
		}
		s.access.AwaitIdle()
		return b.execute(r, flags)
	}
	if err := b.readmit(r, flags); err != nil {
		s.access.Unlock()
		return err
	}
	b.wrote = b.wrote || flags&(Write|MayReplicate) != 0
	b.growth = growth{}
	c := &b.calls[FromClient]
	c.Args, c.Reply, c.Tx, c.Session, c.Spec, c.keys, c.batch = r.args, &s.Reply, tx, s, r.spec, r.keys, b
	if err := b.invoke(c, r.size); err != nil {
		b.fail(c, err)
	}
	if s.block == nil {
		s.commands++
	}
	s.access.Unlock()
	if flags&(Admin|Exclusive) != 0 {
		tx = s.access.Tx() // the handler may have dropped the first
		tx.Refresh()
		b.overfull = tx.Exclusive() && tx.Unpublished() > maxLead
	}
	return nil
}

// invoke runs a handler whose keys are locked, and accounts for it.
func (b *batch) invoke(c *Call, requestSize int) error {
	s := b.session
	taps := s.engine.taps.Load()
	timing := b.clock.before(c, requestSize, taps != nil)
	start, replied := len(c.Reply.Bytes), c.Reply.Len()
	s.ran |= c.Spec.Flags
	var err error
	if c.origin != FromClient && c.Spec.Flags&DenyOOM != 0 {
		err = c.AffordToGoOn()
	}
	if err == nil {
		err = c.Spec.Run(c)
	}
	if c.blocked {
		b.suspend(c, taps)
		return nil
	}
	if s.engine.counter(c.Tx, c.Spec).Ended(err); err != nil {
		c.Reply.Truncate(start)
	}
	if s.Tracking != nil {
		s.Tracking.Ran(c)
	}
	replied = c.Reply.Len() - replied
	if elapsed := b.clock.after(c, timing, replied); taps != nil {
		for _, tap := range *taps {
			tap.Ran(c, elapsed, replied)
		}
	}
	return err
}
