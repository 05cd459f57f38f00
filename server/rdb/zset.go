package rdb

import (
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/zset"
)

func sortedSetForm(root arena.Ref) Form {
	if zset.At(&root).IsLarge() {
		return FormZSet2
	}
	return FormZSetListpack
}

func encodeSortedSet(e *Encoder, root arena.Ref) {
	set := zset.At(&root)
	if p := set.Packed(); p != nil {
		e.String(p)
		return
	}
	e.Count(set.Len())
	// Redis loads a sorted set fastest from its highest score down.
	var c zset.Cursor
	for c.Open(set, set.All(), zset.Descending); c.Next(); {
		e.String(c.Member())
		e.Double(c.Score())
	}
}

func decodeSortedSet(d *Decoder, form Form, s *config.Settings) arena.Ref {
	var root arena.Ref
	b := sortedSetBuilder{d: d, set: zset.At(&root), limits: zset.LimitsOf(s)}
	switch form {
	case FormZSetListpack:
		p, err := listpack.Validate(d.String())
		if d.Fail(err); !d.OK() || b.set.Adopt(p, b.limits) {
			break
		}
		for at := listpack.First; at < p.End() && d.OK(); at = p.Next(at) {
			b.addText(p.At(at).AppendText(nil))
		}
	case FormZSetZiplist:
		for text := range d.Ziplist() {
			b.addText(text)
		}
	default:
		count := d.Count()
		if count > b.limits.Entries {
			b.set.Enlarge(count)
		}
		for ; count > 0 && d.OK(); count-- {
			if member := d.String(); form == FormZSet {
				b.add(member, d.TextDouble())
			} else {
				b.add(member, d.Double())
			}
		}
	}
	if b.hasMember {
		d.Failf("a member of a sorted set has no score")
	}
	return root
}

type sortedSetBuilder struct {
	d         *Decoder
	set       zset.Set
	limits    zset.Limits
	member    []byte
	hasMember bool
}

func (b *sortedSetBuilder) add(member []byte, score float64) {
	if math.IsNaN(score) {
		b.d.Failf("a score of a sorted set is not a number")
	} else if _, outcome := b.set.Add(member, score, zset.OnlyNew, b.limits); outcome != zset.Added {
		b.d.Failf("a sorted set has a member twice")
	}
}

// addText takes members and scores in turn.
func (b *sortedSetBuilder) addText(text []byte) {
	if b.hasMember = !b.hasMember; b.hasMember {
		b.member = text
	} else if score, ok := numeric.ParseFloat(text); ok {
		b.add(b.member, score)
	} else {
		b.add(b.member, math.NaN())
	}
}
