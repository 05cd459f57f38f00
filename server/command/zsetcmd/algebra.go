package zsetcmd

import (
	"cmp"
	"math"
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/set"
	"redkite.dev/redkite/server/types/zset"
)

// An operand is a sorted set, or a set, whose members all score 1.
type operand struct {
	root   *arena.Ref
	isSet  bool
	size   int
	weight float64
}

func readOperand(c *command.Call, arg int) (operand, error) {
	switch e := c.Tx.Read(c.Key(arg)); {
	case e == 0:
		return operand{root: &missing, weight: 1}, nil
	case e.Type() == types.Set:
		return operand{e.Root(), true, set.At(e.Root()).Len(), 1}, nil
	case e.Type() == types.SortedSet:
		return operand{e.Root(), false, zset.At(e.Root()).Len(), 1}, nil
	}
	return operand{}, command.ErrWrongType
}

func (o operand) all(yield func(member []byte, score float64) bool) {
	if o.isSet {
		set.At(o.root).All(func(member []byte) bool { return yield(member, 1) })
		return
	}
	var cursor zset.Cursor
	cursor.Open(zset.At(o.root), zset.At(o.root).All(), ascending)
	for cursor.Next() && yield(cursor.Member(), cursor.Score()) {
	}
}

func (o operand) score(member []byte) (float64, bool) {
	if o.isSet {
		return 1, set.At(o.root).Contains(member)
	}
	return zset.At(o.root).Score(member)
}

// An aggregate is how the scores of one member in several operands become one.
type aggregate int

const (
	sum aggregate = iota
	least
	greatest
	tally // the sum of the weights alone
)

var aggregateNames = []string{sum: "SUM", least: "MIN", greatest: "MAX", tally: "COUNT"}

func (a aggregate) weigh(o operand, score float64) float64 {
	if a == tally {
		return o.weight
	}
	return float64(o.weight * score) // converted, so that it is not fused with the sum
}

// join ignores a NaN in a comparison, and makes one in a sum zero.
func (a aggregate) join(total, score float64) float64 {
	switch {
	case a == sum || a == tally:
		return zeroIfNaN(total + score)
	case a == least && score < total, a == greatest && score > total:
		return score
	}
	return total
}

func zeroIfNaN(score float64) float64 {
	if math.IsNaN(score) {
		return 0
	}
	return score
}

type (
	operator uint8
	output   uint8
)

const (
	union operator = iota
	intersection
	difference
)

const (
	replies output = iota
	stores
	counts
)

// An algebra is ZUNION or one of its kin.
type algebra struct {
	operator operator
	output   output
}

// A calculation is one request of an algebra.
type calculation struct {
	algebra
	operands   []operand
	first      int // the argument of the first
	aggregate  aggregate
	withScores bool
	limit      int64
}

func (a algebra) run(c *command.Call) error {
	calc := calculation{algebra: a}
	if err := calc.parse(c); err != nil {
		return err
	}
	if a.operator != difference {
		// The smallest comes first to make an intersection cheap, and for Redis's order of rounding.
		slices.SortStableFunc(calc.operands, func(x, y operand) int { return cmp.Compare(x.size, y.size) })
	}
	if a.output == counts {
		c.Reply.Int64(calc.count())
		return nil
	}
	result := NewResult(c)
	defer result.Release()
	switch a.operator {
	case union:
		if err := c.AffordCopies(resultCopies, calc.first, calc.first+len(calc.operands)); err != nil {
			return err
		}
		calc.unite(result)
	case intersection:
		for member, score := range calc.common {
			result.Add(member, score)
		}
	case difference:
		calc.subtract(result)
	}
	if result.err != nil {
		return result.err
	} else if a.output == stores {
		result.Store(c, 1, c.Spec.Name, calc.aggregate != tally) // Valkey has no AGGREGATE COUNT
		return nil
	}
	result.sort()
	out := listing{c.Reply, calc.withScores}
	out.start(len(result.Entries))
	for _, e := range result.Entries {
		out.entry(e.Member, e.Score)
	}
	return nil
}

func (calc *calculation) parse(c *command.Call) error {
	at := 1
	if calc.output == stores {
		at = 2
	}
	keys, err := c.Int(at)
	switch {
	case err != nil:
		return err
	case keys < 1:
		return resp.Errorf("ERR at least 1 input key is needed for '%s' command", c.Spec.Name)
	case keys >= int64(len(c.Args)-at):
		return command.ErrSyntax
	}
	calc.operands, calc.first = make([]operand, keys), at+1
	for i := range calc.operands {
		if calc.operands[i], err = readOperand(c, at+1+i); err != nil {
			return err
		}
	}
	return calc.parseOptions(c, at+1+int(keys))
}

func (calc *calculation) parseOptions(c *command.Call, arg int) (err error) {
	scored := calc.operator != difference && calc.output != counts
	for ; arg < len(c.Args) && err == nil; arg++ {
		switch {
		case scored && c.IsOption(arg, "WEIGHTS", len(calc.operands)):
			for i := range calc.operands {
				arg++
				weight, ok := numeric.ParseFloat(c.Args[arg])
				if calc.operands[i].weight = weight; !ok {
					return resp.Error("ERR weight value is not a float")
				}
			}
		case scored && c.IsOption(arg, "AGGREGATE", 1):
			arg++
			if calc.aggregate = aggregate(slices.IndexFunc(aggregateNames, func(name string) bool { return c.Is(arg, name) })); calc.aggregate < 0 {
				err = command.ErrSyntax
			}
		case calc.output == replies && c.Is(arg, "WITHSCORES"):
			calc.withScores = true
		case calc.output == counts && c.IsOption(arg, "LIMIT", 1):
			arg++
			calc.limit, err = c.IntIn(arg, 0, math.MaxInt64, "ERR LIMIT can't be negative")
		default:
			err = command.ErrSyntax
		}
	}
	return err
}

func (calc *calculation) unite(result *Result) {
	for _, o := range calc.operands {
		result.index(o.size)
		for member, score := range o.all {
			score = zeroIfNaN(calc.aggregate.weigh(o, score))
			if cell := result.find(member); *cell != 0 {
				joined := &result.Entries[*cell-1].Score
				*joined = calc.aggregate.join(*joined, score)
			} else if result.Add(member, score); result.err != nil {
				return
			} else {
				*cell = int32(len(result.Entries))
			}
		}
	}
}

// common visits the members that all operands have, with their joined scores.
func (calc *calculation) common(yield func(member []byte, score float64) bool) {
	calc.operands[0].all(func(member []byte, score float64) bool {
		total := zeroIfNaN(calc.aggregate.weigh(calc.operands[0], score))
		for _, o := range calc.operands[1:] {
			score, found := o.score(member)
			if !found {
				return true
			}
			total = calc.aggregate.join(total, calc.aggregate.weigh(o, score))
		}
		return yield(member, total)
	})
}

func (calc *calculation) count() (n int64) {
	for range calc.common {
		if n++; n == calc.limit {
			break
		}
	}
	return n
}

// subtract looks each member up in the operands that are larger than the first, and gathers the members
// of the others, so that many small operands cost no more than their sizes.
func (calc *calculation) subtract(result *Result) {
	first := calc.operands[0]
	larger, smaller := make([]operand, 0, 4), calculation{operands: make([]operand, 0, 4)}
	for _, o := range calc.operands[1:] {
		if o.size >= first.size {
			larger = append(larger, o)
		} else {
			smaller.operands = append(smaller.operands, o)
		}
	}
	excluded := NewResult(result.call)
	defer excluded.Release()
	smaller.unite(excluded)
	result.err = excluded.err
	for member, score := range first.all {
		has := func(o operand) bool {
			_, found := o.score(member)
			return found
		}
		if (len(excluded.Entries) == 0 || *excluded.find(member) == 0) && !slices.ContainsFunc(larger, has) {
			result.Add(member, score)
		}
	}
}
