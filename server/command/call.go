package command

import (
	"math"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/listpack"
)

// Call is one run of a handler. It and its arguments are valid until the handler returns.
type Call struct {
	// Args starts with the command's name.
	Args    [][]byte
	Reply   *resp.Writer
	Tx      *keyspace.Tx
	Session *Session
	Spec    *Spec

	keys    []keyspace.Key
	nextKey int
	origin  Origin
	batch   *batch // nil when a blocked command is tried again
	retried *block // set then
	blocked bool
	scanned int
}

// Origin is what made a call.
type Origin uint8

// The origins.
const (
	FromClient Origin = iota
	FromTransaction
	FromScript
)

// Origin returns what made the call.
func (c *Call) Origin() Origin { return c.origin }

// Engine returns the engine that the call runs in.
func (c *Call) Engine() *Engine { return c.Session.engine }

// Keys returns all the keys that the request declares.
func (c *Call) Keys() []keyspace.Key { return c.keys }

// Key returns the key that an argument names. The command's declaration has to cover that argument.
func (c *Call) Key(arg int) *keyspace.Key {
	if len(c.keys) > 0 && int(c.keys[0].Arg) == arg {
		return &c.keys[0]
	}
	return c.laterKey(arg)
}

// laterKey starts after the last one found, since handlers go through their keys in order.
func (c *Call) laterKey(arg int) *keyspace.Key {
	for range c.keys {
		if c.nextKey >= len(c.keys) {
			c.nextKey = 0
		}
		if k := &c.keys[c.nextKey]; int(k.Arg) == arg {
			return k
		}
		c.nextKey++
	}
	return c.Tx.Key(c.Args[arg])
}

func typed(e keyspace.Entry, t types.Type) (keyspace.Entry, error) {
	if e != 0 && e.Type() != t {
		return 0, ErrWrongType
	}
	return e, nil
}

// Read looks up the key in an argument to read it. The Entry is zero if there is no such key.
func (c *Call) Read(arg int, t types.Type) (keyspace.Entry, error) {
	return typed(c.Tx.Read(c.Key(arg)), t)
}

// Write looks up the key in an argument to change it. The Entry is zero if there is no such key.
func (c *Call) Write(arg int, t types.Type) (keyspace.Entry, error) {
	return typed(c.Tx.Write(c.Key(arg)), t)
}

// WriteOrCreate is Write that gives a missing key an empty value, which the handler has to fill.
func (c *Call) WriteOrCreate(arg int, t types.Type) (keyspace.Entry, error) {
	e, err := c.Write(arg, t)
	if e == 0 && err == nil {
		e = c.Tx.Create(c.Key(arg), t)
	}
	return e, err
}

// EmitAsIs emits the request itself, for a command whose effect depends on nothing but the data.
func (c *Call) EmitAsIs() {
	if !c.Tx.Journalled() {
		return
	}
	if c.Engine().renames {
		c.Tx.Emit(c.Spec.top().Name).Bytes(c.Args[1:]...)
	} else {
		c.Tx.EmitArgs(c.Args)
	}
}

func (s *Spec) top() *Spec {
	if s.Container != nil {
		return s.Container
	}
	return s
}

// Delete removes a key, tells its observers and emits the effect. It reports whether there was one.
func (c *Call) Delete(k *keyspace.Key) bool {
	if !c.Tx.Delete(k) {
		return false
	}
	c.Tx.Changed(k, config.EventGeneric, "del")
	c.Tx.Emit("DEL").Bytes(k.Name)
	return true
}

// Expire gives a deadline to a key that exists, or deletes it if that has passed. It tells the key's
// observers and emits the effect.
func (c *Call) Expire(k *keyspace.Key, deadline int64) {
	if c.Tx.Passed(deadline) {
		c.Delete(k)
		return
	}
	c.Tx.SetDeadline(k, max(deadline, 1))
	c.Tx.Changed(k, config.EventGeneric, "expire")
	c.Tx.Emit("PEXPIREAT").Bytes(k.Name).Int(deadline)
}

// FitsString reports whether a string may grow to hold some bytes at an offset.
func (c *Call) FitsString(offset int64, bytes int) bool {
	limit := int64(math.MaxUint32)
	if !c.Tx.Replaying() {
		limit = min(limit, c.Tx.Settings.ProtoMaxBulkLen)
	}
	return offset <= limit-int64(bytes)
}

// ReplyString replies with a string from the keyspace, or with a null for no entry.
func (c *Call) ReplyString(e keyspace.Entry) {
	if e == 0 {
		c.Reply.Null()
	} else {
		c.Reply.Stored(e.Stored())
	}
}

// ReplyElement replies with an element of a listpack as a string.
func (c *Call) ReplyElement(e listpack.Element) {
	if e.IsInt() {
		c.Reply.BulkInt(e.Int())
	} else {
		c.Reply.Bulk(e.Text())
	}
}

// Scanned tells of bytes that a Quick command went through, beyond those of its request and reply.
// If they are many, it is timed by itself.
func (c *Call) Scanned(bytes int) { c.scanned += bytes }

var redacted = []byte("(redacted)")

// Redact hides an argument, after it was used, from the slow log and from MONITOR.
func (c *Call) Redact(arg int) { c.Args[arg] = redacted }

// Select changes the client's database.
func (c *Call) Select(db int) {
	c.Session.DB = db
	c.Tx.Select(db)
}

// WroteInBatch reports whether the client has writes that LastWrite does not count yet.
func (c *Call) WroteInBatch() bool { return c.batch.wrote }

// Later runs work once the locks are dropped, before the reply is sent and before the client's next command.
func (c *Call) Later(work func()) { c.batch.later = append(c.batch.later, work) }

// Unlocked runs work with no lock held, and then gives the call a new Tx that holds no key.
// It is only for a call whose Origin is FromClient.
func (c *Call) Unlocked(work func()) {
	access := &c.Session.access
	access.Unlock()
	c.batch.clock.flush(access.Tx())
	access.Leave()
	work()
	if access.Enter(); c.Spec.Flags&AllowBusy == 0 {
		access.AwaitIdle()
	}
	c.Tx = access.Lock(c.Session.DB, nil, false)
}

// Slowly runs work that waits on a file: Unlocked for a client's own command, and as it is in a transaction.
func (c *Call) Slowly(work func() error) (err error) {
	if c.origin != FromClient {
		return work()
	}
	c.Unlocked(func() { err = work() })
	return err
}

// Busy reports whether a long script holds the keyspace. Only AllowBusy commands run then, with no lock
// on any key.
func (c *Call) Busy() bool { return c.origin == FromClient && c.Session.access.Busy() }

// OutOfMemory reports whether memory was past maxmemory, after eviction, when the client's command began.
func (c *Call) OutOfMemory() bool { return c.batch != nil && c.batch.outOfMemory }
