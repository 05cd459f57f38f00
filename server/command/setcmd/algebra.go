package setcmd

import (
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/set"
)

// readSets looks up the keys in the arguments from first up to end.
func readSets(c *command.Call, first, end int) ([]set.Set, error) {
	sets := make([]set.Set, end-first)
	for i := range sets {
		var err error
		if sets[i], err = setOf(c.Read(first+i, types.Set)); err != nil {
			return nil, err
		}
	}
	return sets, nil
}

// An operation visits the members of its result.
type operation func(sets []set.Set, limits set.Limits, yield func(member []byte) bool)

func intersect(sets []set.Set, _ set.Limits, yield func([]byte) bool) { set.Intersect(sets, yield) }
func subtract(sets []set.Set, _ set.Limits, yield func([]byte) bool)  { set.Subtract(sets, yield) }

func unite(sets []set.Set, limits set.Limits, yield func([]byte) bool) {
	union := set.At(new(arena.Ref))
	defer union.Clear()
	union.Union(sets, limits)
	union.All(yield)
}

// uniting asks first for the memory of a union of the keys from an argument on.
func uniting(first int, run command.Handler) command.Handler {
	return func(c *command.Call) error {
		if err := c.AffordCopies(1, first, len(c.Args)); err != nil {
			return err
		}
		return run(c)
	}
}

// filtering asks first for the memory of an intersection or a difference that is to be stored. It is no larger
// than the first operand, and is measured only if that would not fit.
func filtering(combine operation, run command.Handler) command.Handler {
	return func(c *command.Call) error {
		if c.AffordCopies(1, 2, 3) == nil {
			return run(c)
		}
		sets, err := readSets(c, 2, len(c.Args))
		if err != nil {
			return err
		}
		const perMember, perPlace = 16, 8
		size := perPlace * sets[0].Len()
		combine(sets, set.Limits{}, func(member []byte) bool {
			size += len(member) + len(member)/8 + perMember
			return true
		})
		if err := c.Afford(size); err != nil {
			return err
		}
		return run(c)
	}
}

func listing(combine operation) command.Handler {
	return func(c *command.Call) error {
		sets, err := readSets(c, 1, len(c.Args))
		if err != nil {
			return err
		}
		reply, n := c.Reply.Defer(resp.Set), 0
		combine(sets, set.LimitsOf(c.Tx.Settings), func(member []byte) bool {
			c.Reply.Bulk(member)
			n++
			return true
		})
		c.Reply.End(reply, n)
		return nil
	}
}

func store(fill func(set.Set, []set.Set, set.Limits)) command.Handler {
	return func(c *command.Call) error {
		sets, err := readSets(c, 2, len(c.Args))
		if err != nil {
			return err
		}
		var root arena.Ref
		fill(set.At(&root), sets, set.LimitsOf(c.Tx.Settings))
		if k := c.Key(1); root != 0 {
			*c.Tx.Create(k, types.Set).Root() = root
			c.Tx.Changed(k, config.EventSet, c.Spec.Name)
			c.EmitAsIs()
		} else if c.Tx.Delete(k) {
			c.Tx.Changed(k, config.EventGeneric, "del")
			c.Tx.Emit("DEL").Bytes(k.Name)
		}
		c.Reply.Int(set.At(&root).Len())
		return nil
	}
}

func countCommon(c *command.Call) error {
	keys, err := c.IntIn(1, 1, math.MaxInt64, "ERR numkeys should be greater than 0")
	if err != nil {
		return err
	}
	if keys > int64(len(c.Args)-2) {
		return resp.Error("ERR Number of keys can't be greater than number of args")
	}
	var limit, n int64
	for arg := 2 + int(keys); arg < len(c.Args); arg += 2 {
		if !c.IsOption(arg, "LIMIT", 1) {
			return command.ErrSyntax
		}
		if limit, err = c.IntIn(arg+1, 0, math.MaxInt64, "ERR LIMIT can't be negative"); err != nil {
			return err
		}
	}
	sets, err := readSets(c, 2, 2+int(keys))
	if err != nil {
		return err
	}
	set.Intersect(sets, func([]byte) bool {
		n++
		return n != limit
	})
	c.Reply.Int64(n)
	return nil
}
