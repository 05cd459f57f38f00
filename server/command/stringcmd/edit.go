package stringcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
)

func editors() []command.Spec {
	getRange := command.Spec{Name: "getrange", Arity: 4, Flags: command.ReadOnly | command.Quick, ACL: acl.String, Run: getrange,
		Keys: command.Key(1, revealed), Syntax: "key start end", Summary: "Returns a part of a string."}
	substr := getRange
	substr.Name = "substr"
	return []command.Spec{
		getRange, substr,
		{Name: "append", Arity: 3, Flags: growing | command.Fast, ACL: acl.String, Keys: command.Key(1, command.RW|command.Insert), Run: appendTo,
			Syntax: "key value", Summary: "Adds to the end of a string."},
		{Name: "setrange", Arity: 4, Flags: growing, ACL: acl.String, Keys: command.Key(1, command.RW|command.Update), Run: setrange,
			Syntax: "key offset value", Summary: "Overwrites a part of a string, which is padded with zeros if it is too short."},
	}
}

func getrange(c *command.Call) error {
	start, err := c.Int(2)
	if err != nil {
		return err
	}
	end, err := c.Int(3)
	if err != nil {
		return err
	}
	e, err := c.Read(1, types.String)
	if err != nil {
		return err
	}
	value := e.Bytes()
	length, backwards := int64(len(value)), start < 0 && end < start
	if start < 0 {
		start = max(start+length, 0)
	}
	if end < 0 {
		end = max(end+length, 0)
	}
	if end = min(end, length-1); backwards || start > end {
		start, end = 0, -1
	}
	c.Reply.Bulk(value[start : end+1])
	return nil
}

func appendTo(c *command.Call) error {
	e, err := c.Write(1, types.String)
	if err != nil {
		return err
	}
	k, tail, length := c.Key(1), c.Args[2], len(e.Bytes())
	switch {
	case e == 0:
		c.Tx.PutString(k, tail, keyspace.NoDeadline)
	case !c.FitsString(int64(length), len(tail)):
		return command.ErrTooLong
	default:
		if err := c.AffordString(e, length+len(tail)); err != nil {
			return err
		}
		copy(c.Tx.EditString(k, e, length+len(tail))[length:], tail)
	}
	c.Tx.Changed(k, config.EventString, "append")
	c.EmitAsIs()
	c.Reply.Int(length + len(tail))
	return nil
}

func setrange(c *command.Call) error {
	offset, err := c.Int(2)
	if err != nil {
		return err
	}
	if offset < 0 {
		return resp.Error("ERR offset is out of range")
	}
	e, err := c.Write(1, types.String)
	if err != nil {
		return err
	}
	k, part, length := c.Key(1), c.Args[3], len(e.Bytes())
	if len(part) > 0 {
		if !c.FitsString(offset, len(part)) {
			return command.ErrTooLong
		}
		length = max(length, int(offset)+len(part))
		if err := c.AffordString(e, length); err != nil {
			return err
		}
		copy(c.Tx.EditString(k, e, length)[offset:], part)
		c.Tx.Changed(k, config.EventString, "setrange")
		c.EmitAsIs()
	}
	c.Reply.Int(length)
	return nil
}
