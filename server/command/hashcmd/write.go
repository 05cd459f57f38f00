package hashcmd

import (
	"strconv"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/listpack"
)

func setFields(c *command.Call) error {
	if len(c.Args)%2 != 0 {
		return command.WrongArity(c.Spec.Name)
	}
	t, err := openToWrite(c, paired(c.Args[2:]))
	if err != nil {
		return err
	}
	added := t.set(hash.None, c.Args[2:]...)
	t.changed("hset", paired(c.Args[2:]))
	c.EmitAsIs()
	if c.Spec.Name == "hset" {
		c.Reply.Int(added)
	} else {
		c.Reply.OK()
	}
	return nil
}

func setIfMissing(c *command.Call) error {
	t, err := openToWrite(c, paired(c.Args[2:]))
	if err != nil {
		return err
	}
	_, found := t.deadline(c.Args[2])
	if !found {
		t.set(hash.None, c.Args[2:]...)
		t.changed("hset", paired(c.Args[2:]))
		c.EmitAsIs()
	}
	c.Reply.Flag(!found)
	return nil
}

func addInteger(c *command.Call) error {
	increment, err := c.Int(3)
	if err != nil {
		return err
	}
	t, err := openToWrite(c, paired(c.Args[2:]))
	if err != nil {
		return err
	}
	var scratch listpack.Scratch
	value, _, found := t.get(c.Args[2], &scratch)
	old, ok := numeric.ParseInt(value)
	if !found {
		old = 0
	} else if !ok {
		return resp.Error("ERR hash value is not an integer")
	}
	sum, ok := numeric.AddInt(old, increment)
	if !ok {
		return command.ErrOverflow
	}
	t.set(hash.Keep, c.Args[2], strconv.AppendInt(scratch[:0], sum, 10))
	t.changed("hincrby", paired(c.Args[2:]))
	c.EmitAsIs()
	c.Reply.Int64(sum)
	return nil
}

func addFloat(c *command.Call) error {
	increment, ok := numeric.ParseLong(c.Args[3])
	if !ok {
		return command.ErrNotFloat
	} else if increment.IsInf() {
		return resp.Error("ERR value is NaN or Infinity")
	}
	t, err := openToWrite(c, paired(c.Args[2:]))
	if err != nil {
		return err
	}
	var scratch listpack.Scratch
	var sum numeric.Long
	value, deadline, found := t.get(c.Args[2], &scratch)
	if found {
		if sum, ok = numeric.ParseLong(value); !ok {
			return resp.Error("ERR hash value is not a float")
		}
	}
	if sum, ok = sum.Add(increment); !ok {
		return command.ErrNotFinite
	}
	text := sum.Append(make([]byte, 0, 64))
	t.set(hash.Keep, c.Args[2], text)
	t.changed("hincrbyfloat", paired(c.Args[2:]))
	emitSet(c, deadline, c.Args[2], text)
	c.Reply.Bulk(text)
	return nil
}

// emitSet emits fields and values that alternate, with a deadline, None or Keep.
func emitSet(c *command.Call, deadline int64, pairs ...[]byte) {
	if deadline == hash.None {
		c.Tx.Emit("HSET").Bytes(c.Args[1]).Bytes(pairs...)
		return
	}
	effect := c.Tx.Emit("HSETEX").Bytes(c.Args[1])
	if deadline == hash.Keep {
		effect.Text("KEEPTTL")
	} else {
		effect.Text("PXAT").Int(deadline)
	}
	effect.Text("FIELDS").Int(int64(len(pairs) / 2)).Bytes(pairs...)
}

func deleteFields(c *command.Call) error {
	t, err := openToWrite(c, named(c.Args[2:]))
	if err != nil {
		return err
	}
	gone := make([][]byte, 0, fewFields)
	for _, field := range c.Args[2:] {
		if t.entry != 0 && t.hash().Delete(field) {
			gone = append(gone, field)
		}
	}
	t.deleted(gone)
	c.Reply.Int(len(gone))
	return nil
}

func getAndDelete(c *command.Call) error {
	t, fields, err := openListed(c, openToWrite)
	if err != nil {
		return err
	}
	c.Reply.Array(len(fields))
	gone := make([][]byte, 0, fewFields)
	for _, field := range fields {
		if _, found := t.reply(field); found && t.hash().Delete(field) {
			gone = append(gone, field)
		}
	}
	t.deleted(gone)
	return nil
}
