package keycmd

import (
	"bytes"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const errSameObject resp.Error = "ERR source and destination objects are the same"

func movers() []command.Spec {
	const taken = command.RW | command.Access | command.Delete
	return []command.Spec{
		{Name: "rename", Arity: 3, Flags: command.Write | command.Quick, ACL: acl.Keyspace, Run: rename,
			Keys: command.KeyPair(taken, command.OW|command.Update), Syntax: "key newkey", Summary: "Renames a key, in place of any that has the new name."},
		{Name: "renamenx", Arity: 3, Flags: fastWrite, ACL: acl.Keyspace, Run: renamenx,
			Keys: command.KeyPair(taken, command.OW|command.Insert), Syntax: "key newkey", Summary: "Renames a key, if the new name is free."},
		{Name: "move", Arity: 3, Flags: fastWrite, ACL: acl.Keyspace, Run: move,
			Keys: command.Key(1, command.RW|command.Access|command.Update), Syntax: "key db", Summary: "Moves a key to a database that lacks it."},
		{Name: "copy", Arity: -3, Flags: command.Write | command.DenyOOM, ACL: acl.Keyspace, Run: copyKey,
			Keys:   command.KeyPair(command.RO|command.Access, command.OW|command.Update),
			Syntax: "source destination [DB db] [REPLACE]", Summary: "Copies a key's value and deadline to another key."},
	}
}

func rename(c *command.Call) error {
	_, err := renameKey(c, true)
	if err == nil {
		c.Reply.OK()
	}
	return err
}

func renamenx(c *command.Call) error {
	renamed, err := renameKey(c, false)
	if err == nil {
		c.Reply.Flag(renamed)
	}
	return err
}

func renameKey(c *command.Call, replace bool) (bool, error) {
	from, to := c.Key(1), c.Key(2)
	if c.Tx.Write(from) == 0 {
		return false, command.ErrNoSuchKey
	}
	if bytes.Equal(from.Name, to.Name) || c.Tx.Write(to) != 0 && !replace {
		return false, nil
	}
	c.Tx.Move(from, to, c.Tx.DB())
	c.Tx.Signal(from)
	c.Tx.Notify(from, config.EventGeneric, "rename_from")
	c.Tx.Changed(to, config.EventGeneric, "rename_to")
	c.EmitAsIs()
	return true, nil
}

// existsIn looks a key up in another database.
func existsIn(tx *keyspace.Tx, db int, k *keyspace.Key) bool {
	defer tx.Select(tx.DB())
	tx.Select(db)
	return tx.Write(k) != 0
}

func changedIn(tx *keyspace.Tx, db int, k *keyspace.Key, event string) {
	defer tx.Select(tx.DB())
	tx.Select(db)
	tx.Changed(k, config.EventGeneric, event)
}

func move(c *command.Call) error {
	if c.Clustered() {
		return resp.Error("ERR MOVE is not allowed in cluster mode")
	}
	db, err := c.DB(2)
	if err != nil {
		return err
	}
	if db == c.Tx.DB() {
		return errSameObject
	}
	k := c.Key(1)
	moved := c.Tx.Write(k) != 0 && !existsIn(c.Tx, db, k)
	if moved {
		c.Tx.Move(k, k, db)
		c.Tx.Signal(k)
		c.Tx.Notify(k, config.EventGeneric, "move_from")
		changedIn(c.Tx, db, k, "move_to")
		c.EmitAsIs()
	}
	c.Reply.Flag(moved)
	return nil
}

func copyKey(c *command.Call) (err error) {
	db, replace := c.Tx.DB(), false
	for arg := 3; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case c.Is(arg, "REPLACE"):
			replace = true
		case c.IsOption(arg, "DB", 1):
			arg++
			db, err = c.DB(arg)
		default:
			err = command.ErrSyntax
		}
	}
	if err != nil {
		return err
	}
	from, to := c.Key(1), c.Key(2)
	if db == c.Tx.DB() && bytes.Equal(from.Name, to.Name) {
		return errSameObject
	}
	source := c.Tx.Read(from)
	copied := source != 0 && (!existsIn(c.Tx, db, to) || replace)
	if copied {
		if err := c.AffordCopies(1, 1, 2); err != nil {
			return err
		}
		c.Tx.Copy(source, to, db)
		changedIn(c.Tx, db, to, "copy_to")
		c.EmitAsIs()
	}
	c.Reply.Flag(copied)
	return nil
}
