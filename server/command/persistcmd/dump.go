package persistcmd

import (
	"errors"
	"math"
	"sync"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
)

const maxKeptPayload = 256 << 10

var payloads = sync.Pool{New: func() any { return new([]byte) }}

func dump(c *command.Call) error {
	if e := c.Tx.Read(c.Key(1)); e == 0 {
		c.Reply.Null()
	} else if err := c.AffordCopies(2, 1, 2); err != nil {
		return err
	} else {
		buffer := payloads.Get().(*[]byte)
		*buffer = rdb.DumpInto(*buffer, rdb.ValueOf(e), c.Tx.Settings.RDBCompression)
		if c.Reply.Bulk(*buffer); cap(*buffer) <= maxKeptPayload {
			payloads.Put(buffer)
		}
	}
	return nil
}

func restoreSpec(name string, flags command.Flag, summary string) command.Spec {
	return command.Spec{
		Name: name, Arity: -4, Flags: command.Write | command.DenyOOM | flags, ACL: acl.Keyspace | acl.Dangerous,
		Keys: command.Key(1, command.OW|command.Update), Run: restore, Summary: summary,
		Syntax: "key ttl serialized-value [REPLACE] [ABSTTL] [IDLETIME seconds] [FREQ frequency]",
	}
}

const notGiven = -1

type restoreOptions struct {
	replace, absolute bool
	idle, frequency   int64
}

func parseRestoreOptions(c *command.Call) (o restoreOptions, err error) {
	o.idle, o.frequency = notGiven, notGiven
	for arg := 4; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.Is(arg, "REPLACE"):
			o.replace = true
		case c.Is(arg, "ABSTTL"):
			o.absolute = true
		case c.IsOption(arg, "IDLETIME", 1) && o.frequency == notGiven:
			arg++
			o.idle, err = bounded(c, arg, math.MaxInt64, "ERR Invalid IDLETIME value, must be >= 0")
		case c.IsOption(arg, "FREQ", 1) && o.idle == notGiven:
			arg++
			o.frequency, err = bounded(c, arg, math.MaxUint8, "ERR Invalid FREQ value, must be >= 0 and <= 255")
		default:
			err = command.ErrSyntax
		}
	}
	return o, err
}

func bounded(c *command.Call, arg int, most int64, outside resp.Error) (int64, error) {
	n, err := c.Int(arg)
	if err == nil && (n < 0 || n > most) {
		err = outside
	}
	return n, err
}

func restore(c *command.Call) error {
	o, err := parseRestoreOptions(c)
	if err != nil {
		return err
	}
	k := c.Key(1)
	if c.Tx.Peek(k) != 0 && !o.replace {
		return resp.Error("BUSYKEY Target key name already exists.")
	}
	deadline, err := bounded(c, 2, math.MaxInt64, "ERR Invalid TTL value, must be >= 0")
	if err != nil {
		return err
	}
	if deadline != keyspace.NoDeadline && !o.absolute {
		deadline += min(c.Tx.Now(), math.MaxInt64-deadline)
	}
	value, err := rdb.Restore(c.Args[3], c.Tx.Settings, c.Meter())
	if err != nil {
		return payloadError(err)
	}
	if deadline != keyspace.NoDeadline && c.Tx.Passed(deadline) {
		value.Free()
		c.Delete(k)
		c.Reply.OK()
		return nil
	}
	e := value.Store(c.Tx, k, deadline)
	if o.idle != notGiven {
		c.Tx.SetIdle(e, o.idle)
	}
	if o.frequency != notGiven {
		c.Tx.SetFrequency(e, int(o.frequency))
	}
	c.Tx.Changed(k, config.EventGeneric, "restore")
	effect := c.Tx.Emit("RESTORE").Bytes(k.Name).Int(deadline).Bytes(c.Args[3:]...)
	if deadline != keyspace.NoDeadline && !o.absolute {
		effect.Text("ABSTTL")
	}
	c.Reply.OK()
	return nil
}

func payloadError(err error) error {
	if errors.Is(err, rdb.ErrNoRoom) {
		return command.ErrNoRoom
	}
	if errors.Is(err, rdb.ErrFooter) {
		return resp.Error("ERR DUMP payload version or checksum are wrong")
	}
	if unsupported, ok := errors.AsType[*rdb.UnsupportedError](err); ok {
		return resp.Errorf("ERR Bad data format: %v", unsupported)
	}
	return resp.Error("ERR Bad data format")
}
