package hashcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/types/hash"
)

// What the commands reply for each field.
const (
	noField    = -2
	noDeadline = -1
	refused    = 0
	applied    = 1
	deletedNow = 2
)

// passed reports whether giving a field this deadline, which may be None or Keep, deletes it.
func (t target) passed(deadline int64) bool { return deadline > hash.None && t.c.Tx.Passed(deadline) }

// reschedule gives an existing field a deadline or None.
func (t target) reschedule(field []byte, deadline int64) (outcome int) {
	if t.passed(deadline) {
		t.hash().Delete(field)
		return deletedNow
	}
	t.hash().SetDeadline(field, deadline)
	return applied
}

// rescheduled tells of the fields that went through reschedule, if any did.
func (t target) rescheduled(fields [][]byte, deadline int64) {
	var effect keyspace.Effect
	switch {
	case len(fields) == 0 || t.passed(deadline):
		t.deleted(fields)
		return
	case deadline == hash.None:
		t.changed("hpersist", named(fields))
		effect = t.c.Tx.Emit("HPERSIST").Bytes(t.c.Args[1])
	default:
		t.changed("hexpire", named(fields))
		effect = t.c.Tx.Emit("HPEXPIREAT").Bytes(t.c.Args[1]).Int(deadline)
	}
	effect.Text("FIELDS").Int(int64(len(fields))).Bytes(fields...)
}

// prepare is for a command that is about to set deadlines. Like Redis's, the encoding changes even if it sets none.
func (t *target) prepare(fields keyspace.Fields) {
	if t.expire(fields); t.entry != 0 {
		t.hash().AllowDeadlines()
	}
}

func expire(form command.Expiry) command.Handler {
	return func(c *command.Call) error {
		t, err := openToWrite(c, keyspace.Fields{})
		if err != nil {
			return err
		}
		deadline, err := parseDeadline(c, 2, form)
		if err != nil {
			return err
		}
		fields, cond, err := parseExpire(c)
		if err != nil {
			return err
		}
		t.prepare(named(fields))
		c.Reply.Array(len(fields))
		done := make([][]byte, 0, fewFields)
		for _, field := range fields {
			switch old, found := t.deadline(field); {
			case !found:
				c.Reply.Int(noField)
			case !cond.allows(old, deadline):
				c.Reply.Int(refused)
			default:
				c.Reply.Int(t.reschedule(field, deadline))
				done = append(done, field)
			}
		}
		t.rescheduled(done, deadline)
		return nil
	}
}

func persist(c *command.Call) error {
	t, fields, err := openListed(c, openToWrite)
	if err != nil {
		return err
	}
	c.Reply.Array(len(fields))
	done := make([][]byte, 0, fewFields)
	for _, field := range fields {
		switch old, found := t.deadline(field); {
		case !found:
			c.Reply.Int(noField)
		case old == hash.None:
			c.Reply.Int(noDeadline)
		default:
			c.Reply.Int(t.reschedule(field, hash.None))
			done = append(done, field)
		}
	}
	t.rescheduled(done, hash.None)
	return nil
}

func tellDeadlines(form command.Expiry) command.Handler {
	return func(c *command.Call) error {
		t, fields, err := openListed(c, openToRead)
		if err != nil {
			return err
		}
		origin, unit := int64(0), int64(1)
		if form == command.EX || form == command.PX {
			origin = c.Tx.Now()
		}
		if form == command.EX || form == command.EXAT {
			unit = 1000
		}
		c.Reply.Array(len(fields))
		for _, field := range fields {
			switch deadline, found := t.deadline(field); {
			case !found:
				c.Reply.Int(noField)
			case deadline == hash.None:
				c.Reply.Int(noDeadline)
			default:
				c.Reply.Int64((deadline - origin + unit - 1) / unit)
			}
		}
		return nil
	}
}

func getWithDeadline(c *command.Call) error {
	t, err := openToWrite(c, keyspace.Fields{})
	if err != nil {
		return err
	}
	o, err := getSyntax.parse(c)
	if err != nil {
		return err
	}
	if o.deadline == hash.Keep {
		t.expire(o.fields)
	} else {
		t.prepare(o.fields)
	}
	c.Reply.Array(len(o.fields.Names))
	done := make([][]byte, 0, fewFields)
	for _, field := range o.fields.Names {
		if old, found := t.reply(field); found && o.deadline != hash.Keep && max(old, o.deadline) != hash.None {
			t.reschedule(field, o.deadline)
			done = append(done, field)
		}
	}
	t.rescheduled(done, o.deadline)
	return nil
}

func setWithDeadline(c *command.Call) error {
	o, err := setSyntax.parse(c)
	if err != nil {
		return err
	}
	t, err := openToWrite(c, o.fields)
	if err != nil {
		return err
	}
	pairs := o.fields.Names
	for i := 0; (o.onlyNew || o.onlyOld) && i < len(pairs); i += 2 {
		if _, found := t.deadline(pairs[i]); found != o.onlyOld {
			c.Reply.Flag(false)
			return nil
		}
	}
	t.set(o.deadline, pairs...)
	if o.deadline > hash.None {
		c.Tx.NotifyFields(c.Key(1), "hset", o.fields)
	}
	switch {
	case t.passed(o.deadline):
		gone := make([][]byte, 0, fewFields)
		for i := 0; i < len(pairs); i += 2 {
			t.hash().Delete(pairs[i])
			gone = append(gone, pairs[i])
		}
		t.deleted(gone)
	case o.deadline > hash.None:
		t.changed("hexpire", o.fields)
		emitSet(c, o.deadline, pairs...)
	default:
		t.changed("hset", o.fields)
		emitSet(c, o.deadline, pairs...)
	}
	c.Reply.Flag(true)
	return nil
}
