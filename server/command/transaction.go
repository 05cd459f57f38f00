package command

import (
	"cmp"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// A transaction is the commands between MULTI and EXEC.
type transaction struct {
	keeper
	queue        []request
	ofAny, ofAll Flag
	size         int64
	spoiled      bool // a command could not be queued
}

// What a queued command takes besides its text.
const queuedCost, argCost, keyCost = 96, 24, 96

func (t *transaction) memory() int64 {
	if t == nil {
		return 0
	}
	return t.size
}

// Queued returns the bytes of the commands that wait for EXEC.
func (s *Session) Queued() int64 { return s.transaction.memory() }

// Transactions returns MULTI and its kin, which are part of dispatch itself.
func Transactions() Family {
	const control = NoScript | Loading | Stale | Fast | AllowBusy
	return Family{Group: "transactions", Specs: []Spec{
		{Name: "multi", Arity: 1, Flags: control | Unqueued, ACL: acl.Transaction, Run: multi,
			Summary: "Starts to queue commands for EXEC."},
		{Name: "exec", Arity: 1, Flags: NoScript | Loading | Stale | SkipSlowlog | Unqueued, ACL: acl.Transaction, Run: exec,
			Summary: "Runs the queued commands as one, unless a watched key has changed."},
		{Name: "discard", Arity: 1, Flags: control | Unqueued, ACL: acl.Transaction, Run: discard,
			Summary: "Drops the queued commands, and watches no key."},
		{Name: "watch", Arity: -2, Flags: control | Unqueued, ACL: acl.Transaction, Keys: KeysFrom(1, 1, RO), Run: watch,
			Syntax: "key [key ...]", Summary: "Has the next EXEC fail if one of the keys changes first."},
		{Name: "unwatch", Arity: 1, Flags: control, ACL: acl.Transaction, Run: unwatch,
			Summary: "Watches no key."},
	}}
}

func multi(c *Call) error {
	if c.Session.transaction != nil {
		return resp.Error("ERR MULTI calls can not be nested")
	}
	t := c.batch.spare
	if c.batch.spare = nil; t == nil {
		t = new(transaction)
	}
	t.reset()
	*t = transaction{keeper: t.keeper, queue: t.queue[:0], ofAll: ^Flag(0)}
	c.Session.transaction = t
	c.Reply.OK()
	return nil
}

func (s *Session) enqueue(r *request, flags Flag) {
	if t := s.transaction; !t.spoiled {
		args, keys := t.keep(r.args, r.keys)
		t.queue = append(t.queue, request{spec: r.spec, args: args, keys: keys, size: r.size})
		t.ofAny, t.ofAll, t.size = t.ofAny|flags, t.ofAll&flags, t.size+int64(r.size+queuedCost+len(args)*argCost+len(keys)*keyCost)
	}
	s.Reply.Status("QUEUED")
}

func discard(c *Call) error {
	if c.Session.transaction == nil {
		return resp.Error("ERR DISCARD without MULTI")
	}
	c.Tx = c.Session.discard()
	c.Reply.OK()
	return nil
}

// discard ends the transaction for a command that holds no key, and returns the Tx, which may be a new one.
func (s *Session) discard() *keyspace.Tx {
	if s.transaction = nil; s.Watching() {
		s.access.AwaitIdle()
		s.access.Lock(s.DB, s.watch.Keys(), false).Unwatch(&s.watch)
		s.access.Unlock()
	}
	return s.access.Tx()
}

func (s *Session) endTransaction(tx *keyspace.Tx) (unchanged bool) {
	s.transaction = nil
	return tx.Unwatch(&s.watch)
}

func watch(c *Call) error {
	if c.Session.transaction != nil {
		return resp.Error("ERR WATCH inside MULTI is not allowed")
	}
	const perKey = 128 // of the list of them, which is copied as it grows
	if err := cmp.Or(c.AffordToKeep(), c.Afford(perKey*len(c.Session.watch.Keys()))); err != nil {
		return err
	}
	for i := range c.keys {
		c.Tx.Watch(&c.Session.watch, &c.keys[i])
	}
	c.Reply.OK()
	return nil
}

func unwatch(c *Call) error {
	if c.origin == FromClient { // EXEC has stopped watching already
		c.Tx = c.Session.discard()
	}
	c.Reply.OK()
	return nil
}

// prepareExec gives EXEC the keys that are watched or queued, and returns the flags that it is to lock by.
func (b *batch) prepareExec(r *request) Flag {
	s := b.session
	watched, count := s.watch.Keys(), 0
	for i := range s.transaction.queue {
		count += len(s.transaction.queue[i].keys)
	}
	r.keys = append(carve(&s.transaction.keys, len(watched)+count)[:0], watched...)
	for i := range s.transaction.queue {
		r.keys = append(r.keys, s.transaction.queue[i].keys...)
	}
	if len(r.keys) > 1 {
		b.prefetcher.Prefetch(s.access.Tx(), s.DB, r.keys, nil)
	}
	flags := s.transaction.ofAny
	if flags&Roaming != 0 {
		flags |= Exclusive
	}
	return flags & (Write | MayReplicate | Exclusive)
}

func exec(c *Call) error {
	s, b := c.Session, c.batch
	t := s.transaction
	if t == nil {
		return resp.Error("ERR EXEC without MULTI")
	}
	c.keys = nil // they are the queued commands' to account for
	switch unchanged := s.endTransaction(c.Tx); {
	case t.spoiled:
		return resp.Error("EXECABORT Transaction discarded because of previous errors.")
	case !unchanged:
		c.Reply.NullArray()
		return nil
	}
	c.Reply.Array(len(t.queue))
	for _, r := range t.queue {
		queued := &b.calls[FromTransaction]
		*queued = Call{Args: r.args, Reply: c.Reply, Tx: c.Tx, Session: s, Spec: r.spec, keys: r.keys, origin: FromTransaction, batch: b}
		if denial := b.authorize(r.spec, r.args, FromTransaction); denial != nil {
			b.fail(queued, changedRules(denial))
		} else if err := b.invoke(queued, r.size); err != nil {
			b.fail(queued, err)
		}
		if r.spec.Flags&Admin != 0 {
			c.Tx.Refresh()
		}
	}
	if t.size <= maxKeptBytes {
		b.spare = t
	}
	return nil
}

func changedRules(denial *acl.Denial) error {
	reason := "no permission to execute the command or subcommand"
	switch denial.Reason {
	case acl.DeniedKey:
		reason = "no permission to touch the specified keys"
	case acl.DeniedChannel:
		reason = "no permission to access one of the channels used as arguments"
	}
	return resp.Error("NOPERM ACLs rules changed between the moment the transaction was accumulated and the EXEC call. " +
		"This command is no longer allowed for the following reason: " + reason)
}
