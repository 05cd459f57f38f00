package hashcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/listpack"
)

// sweptOnTheWay is how many expired fields a command removes besides those that it names: enough to
// tidy most hashes at once, and few enough to leave a mass expiry to the background.
const sweptOnTheWay = 64

func named(names [][]byte) keyspace.Fields  { return keyspace.Fields{Names: names, Step: 1} }
func paired(pairs [][]byte) keyspace.Fields { return keyspace.Fields{Names: pairs, Step: 2} }

// target is the hash in a call's first key. Its entry is zero while there is no such key.
type target struct {
	c     *command.Call
	entry keyspace.Entry
}

// openToRead removes expired fields if the server does so by itself. Any that stay are hidden by get.
func openToRead(c *command.Call, fields keyspace.Fields) (target, error) {
	e, err := c.Read(1, types.Hash)
	if e != 0 && e.HasFieldDeadlines() && c.Tx.MayExpire() {
		e = c.Tx.ExpireFields(c.Key(1), e, fields, sweptOnTheWay)
	}
	return target{c, e}, err
}

// openToWrite sees to it that none of the fields is there and expired.
func openToWrite(c *command.Call, fields keyspace.Fields) (target, error) {
	e, err := c.Write(1, types.Hash)
	t := target{c, e}
	t.expire(fields)
	return t, err
}

func (t *target) expire(fields keyspace.Fields) {
	if t.entry != 0 && t.entry.HasFieldDeadlines() && len(fields.Names) > 0 {
		t.entry = t.c.Tx.ExpireFields(t.c.Key(1), t.entry, fields, sweptOnTheWay)
	}
}

func (t target) hash() hash.Hash     { return hash.At(t.entry.Root()) }
func (t target) limits() hash.Limits { return hash.LimitsOf(t.c.Tx.Settings) }

func (t target) get(field []byte, scratch *listpack.Scratch) (value []byte, deadline int64, found bool) {
	if t.entry != 0 {
		if value, deadline, found = t.hash().Get(field, scratch); !hash.Expired(deadline, t.c.Tx.FieldClock()) {
			return value, deadline, found
		}
	}
	return nil, hash.None, false
}

func (t target) deadline(field []byte) (deadline int64, found bool) {
	var scratch listpack.Scratch
	_, deadline, found = t.get(field, &scratch)
	return deadline, found
}

// reply replies with a field's value or a null.
func (t target) reply(field []byte) (deadline int64, found bool) {
	var scratch listpack.Scratch
	value, deadline, found := t.get(field, &scratch)
	if found {
		t.c.Reply.Bulk(value)
	} else {
		t.c.Reply.Null()
	}
	return deadline, found
}

// set sets fields and values that alternate, making the key if need be, and counts the new fields.
func (t *target) set(deadline int64, pairs ...[]byte) (added int) {
	if t.entry == 0 {
		t.entry = t.c.Tx.Create(t.c.Key(1), types.Hash)
	}
	h, limits := t.hash(), t.limits()
	h.Expect(len(pairs)/2, limits)
	for i := 0; i < len(pairs); i += 2 {
		if h.Set(pairs[i], pairs[i+1], deadline, limits) {
			added++
		}
	}
	return added
}

func (t target) changed(event string, fields keyspace.Fields) {
	t.c.Tx.FieldsChanged(t.c.Key(1), t.entry, event, fields)
}

// deleted tells of fields that were deleted, if any were.
func (t target) deleted(fields [][]byte) {
	if len(fields) > 0 {
		t.changed("hdel", named(fields))
		t.c.Tx.Emit("HDEL").Bytes(t.c.Args[1]).Bytes(fields...)
	}
}

// fewFields is how many changed fields a handler keeps on its stack.
const fewFields = 16
