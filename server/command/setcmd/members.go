package setcmd

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/sample"
	"redkite.dev/redkite/server/types/set"
)

// missing is the root of every key that does not exist. Nothing is ever added to it.
var missing arena.Ref

func setOf(e keyspace.Entry, err error) (set.Set, error) {
	if e == 0 {
		return set.At(&missing), err
	}
	return set.At(e.Root()), err
}

// changed tells of a change to n members, and drops a set that has none left.
func changed(c *command.Call, arg int, s set.Set, event string, n int) {
	c.Tx.Count().Changes += int64(n - 1)
	c.Tx.Changed(c.Key(arg), config.EventSet, event)
	if s.Encoding() == set.Empty {
		c.Tx.Drop(c.Key(arg))
	}
}

func add(c *command.Call) error {
	s, err := setOf(c.WriteOrCreate(1, types.Set))
	if err != nil {
		return err
	}
	added := s.AddAll(c.Args[2:], set.LimitsOf(c.Tx.Settings))
	if added > 0 {
		changed(c, 1, s, "sadd", added)
		c.EmitAsIs()
	}
	c.Reply.Int(added)
	return nil
}

func remove(c *command.Call) error {
	s, err := setOf(c.Write(1, types.Set))
	if err != nil {
		return err
	}
	removed := 0
	for _, member := range c.Args[2:] {
		if s.Remove(member) {
			removed++
		}
	}
	if removed > 0 {
		changed(c, 1, s, "srem", removed)
		c.EmitAsIs()
	}
	c.Reply.Int(removed)
	return nil
}

func move(c *command.Call) error {
	from, err := setOf(c.Write(1, types.Set))
	if err != nil {
		return err
	}
	to, err := setOf(c.Write(2, types.Set))
	member := c.Args[3]
	switch {
	case from.Encoding() == set.Empty:
		c.Reply.Flag(false)
		return nil
	case err != nil:
		return err
	case from == to || !from.Remove(member):
		c.Reply.Flag(from.Contains(member))
		return nil
	}
	changed(c, 1, from, "srem", 1)
	if to.Encoding() == set.Empty {
		to = set.At(c.Tx.Create(c.Key(2), types.Set).Root())
	}
	if to.Add(member, set.LimitsOf(c.Tx.Settings)) {
		changed(c, 2, to, "sadd", 1)
	}
	c.EmitAsIs()
	c.Reply.Flag(true)
	return nil
}

func pop(c *command.Call) (err error) {
	count, counted := int64(1), len(c.Args) == 3
	if len(c.Args) > 3 {
		return command.ErrSyntax
	} else if counted {
		count, err = c.Count(2)
	}
	if err != nil {
		return err
	}
	s, err := setOf(c.Write(1, types.Set))
	if err != nil {
		return err
	}
	n := min(int(count), s.Len())
	switch {
	case counted && n > 0 && n == s.Len():
		replyMembers(c, s)
		c.Tx.Changed(c.Key(1), config.EventSet, "spop")
		c.Tx.Drop(c.Key(1))
		c.Tx.Emit("DEL").Bytes(c.Args[1])
		return nil
	case counted:
		c.Reply.Set(n)
	case n == 0:
		c.Reply.Null()
	}
	const perEffect = 1024
	var effect keyspace.Effect
	var buffer [128]byte
	for i := range n {
		if i%perEffect == 0 {
			effect = c.Tx.Emit("SREM").Bytes(c.Args[1])
		}
		member := s.Pop(buffer[:0])
		effect.Bytes(member)
		c.Reply.Bulk(member)
	}
	if n > 0 {
		changed(c, 1, s, "spop", n)
	}
	return nil
}

func cardinality(c *command.Call) error {
	s, err := setOf(c.Read(1, types.Set))
	if err == nil {
		c.Reply.Int(s.Len())
	}
	return err
}

func isMember(c *command.Call) error {
	s, err := setOf(c.Read(1, types.Set))
	if err == nil {
		c.Reply.Flag(s.Contains(c.Args[2]))
	}
	return err
}

func areMembers(c *command.Call) error {
	s, err := setOf(c.Read(1, types.Set))
	if err != nil {
		return err
	}
	c.Reply.Array(len(c.Args) - 2)
	for _, member := range c.Args[2:] {
		c.Reply.Flag(s.Contains(member))
	}
	return nil
}

func members(c *command.Call) error {
	s, err := setOf(c.Read(1, types.Set))
	if err == nil {
		replyMembers(c, s)
	}
	return err
}

func replyMembers(c *command.Call, s set.Set) {
	c.Reply.Set(s.Len())
	for member := range s.All {
		c.Reply.Bulk(member)
	}
}

func randomMembers(c *command.Call) (err error) {
	draw, counted := command.OneSample(), len(c.Args) == 3
	if len(c.Args) > 3 {
		return command.ErrSyntax
	} else if counted {
		draw, err = c.SampleArgs("")
	}
	if err != nil {
		return err
	}
	s, err := setOf(c.Read(1, types.Set))
	switch empty := s.Encoding() == set.Empty; {
	case err != nil:
		return err
	case empty && counted:
		c.Reply.Array(0)
		return nil
	case empty:
		c.Reply.Null()
		return nil
	case draw.Err() != nil:
		return draw.Err()
	case counted:
		c.Reply.Array(sample.Size(draw.Count, s.Len()))
	}
	s.Sample(draw.Count, func(member []byte) bool {
		c.Reply.Bulk(member)
		return draw.Fits(len(member))
	})
	return draw.Err()
}

func scan(c *command.Call) error {
	return c.ScanValue(types.Set, func(e keyspace.Entry, args command.Scan, found *resp.Writer) (next uint64, seen, written int) {
		next = set.At(e.Root()).Scan(args.Cursor, func(member []byte) {
			if seen++; args.Matches(member) {
				found.Bulk(member)
				written++
			}
		})
		return next, seen, written
	})
}
