package hashcmd

import (
	"math"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/sample"
)

func get(c *command.Call) error {
	t, err := openToRead(c, named(c.Args[2:]))
	if err == nil {
		t.reply(c.Args[2])
	}
	return err
}

func getMany(c *command.Call) error {
	t, err := openToRead(c, named(c.Args[2:]))
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, field := range c.Args[2:] {
		t.reply(field)
	}
	return nil
}

func exists(c *command.Call) error {
	t, err := openToRead(c, named(c.Args[2:]))
	if err == nil {
		_, found := t.deadline(c.Args[2])
		c.Reply.Flag(found)
	}
	return err
}

func valueLength(c *command.Call) error {
	t, err := openToRead(c, named(c.Args[2:]))
	if err == nil {
		var scratch listpack.Scratch
		value, _, _ := t.get(c.Args[2], &scratch)
		c.Reply.Int(len(value))
	}
	return err
}

// length may count expired fields that await removal, as Redis's does, which keeps it quick.
func length(c *command.Call) error {
	t, err := openToRead(c, keyspace.Fields{})
	if t.entry != 0 {
		c.Reply.Int(t.hash().Len())
	} else if err == nil {
		c.Reply.Int(0)
	}
	return err
}

type parts uint8

const (
	fieldsOnly parts = iota
	valuesOnly
	fieldsAndValues
)

func (p parts) write(w *resp.Writer, field, value []byte) (elements int) {
	if p != valuesOnly {
		w.Bulk(field)
		elements++
	}
	if p != fieldsOnly {
		w.Bulk(value)
		elements++
	}
	return elements
}

func listing(p parts) command.Handler {
	return func(c *command.Call) error {
		t, err := openToRead(c, keyspace.Fields{})
		if err != nil {
			return err
		}
		n, now := 0, c.Tx.FieldClock()
		if t.entry != 0 {
			n = t.hash().Len() - t.hash().CountExpired(now)
		}
		if p == fieldsAndValues {
			c.Reply.Map(n)
		} else {
			c.Reply.Array(n)
		}
		if n > 0 {
			t.hash().Live(now, func(field, value []byte) { p.write(c.Reply, field, value) })
		}
		return nil
	}
}

func randomFields(c *command.Call) (err error) {
	draw, counted := command.OneSample(), len(c.Args) > 2
	if counted {
		if draw, err = c.SampleArgs("WITHVALUES"); err != nil {
			return err
		}
	}
	t, err := openToRead(c, keyspace.Fields{})
	if t.entry != 0 && c.Tx.MayExpire() {
		t.entry = c.Tx.ExpireFields(c.Key(1), t.entry, keyspace.Fields{}, math.MaxInt)
	}
	switch {
	case err != nil:
		return err
	case t.entry == 0 && counted:
		c.Reply.Array(0)
		return nil
	case t.entry == 0:
		c.Reply.Null()
		return nil
	case draw.Err() != nil:
		return draw.Err()
	case draw.Paired:
		c.Reply.Pairs(sample.Size(draw.Count, t.hash().Len()))
	case counted:
		c.Reply.Array(sample.Size(draw.Count, t.hash().Len()))
	}
	t.hash().Sample(draw.Count, func(e hash.Entry) bool {
		if !draw.Paired {
			c.Reply.Bulk(e.Field)
			return draw.Fits(len(e.Field))
		}
		c.Reply.Pair()
		fieldsAndValues.write(c.Reply, e.Field, e.Value)
		return draw.Fits(len(e.Field) + len(e.Value))
	})
	return draw.Err()
}

func scan(c *command.Call) error {
	return c.ScanValue(types.Hash, func(entry keyspace.Entry, args command.Scan, found *resp.Writer) (next uint64, seen, written int) {
		p := fieldsAndValues
		if args.NoValues {
			p = fieldsOnly
		}
		next = hash.At(entry.Root()).Scan(args.Cursor, func(e hash.Entry) {
			if seen++; !hash.Expired(e.Deadline, c.Tx.FieldClock()) && args.Matches(e.Field) {
				written += p.write(found, e.Field, e.Value)
			}
		})
		return next, seen, written
	})
}
