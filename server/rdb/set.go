package rdb

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types/set"
)

func encodeSet(e *Encoder, root arena.Ref) Form {
	s := set.At(&root)
	switch s.Encoding() {
	case set.Intset:
		e.String(s.Bytes())
		return FormSetIntset
	case set.Listpack:
		e.String(s.Bytes())
		return FormSetListpack
	}
	e.Count(s.Len())
	for member := range s.All {
		e.String(member)
	}
	return FormSet
}

func decodeSet(d *Decoder, form Form, settings *config.Settings) (root arena.Ref) {
	s, limits := set.At(&root), set.LimitsOf(settings)
	switch form {
	case FormSetIntset:
		d.Fail(s.FromIntset(d.String(), limits))
	case FormSetListpack:
		d.Fail(s.FromListpack(d.String(), limits))
	default:
		for i, n := 0, d.Count(); i < n && d.OK(); i++ {
			member := d.String()
			if i == 0 {
				s.Expect(n, member, limits)
			}
			if !s.Add(member, limits) {
				d.Fail(set.ErrRepeated)
			}
		}
	}
	return root
}
