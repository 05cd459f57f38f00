package rdb

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types/set"
)

func setForm(root arena.Ref) Form {
	return [...]Form{set.Intset: FormSetIntset, set.Listpack: FormSetListpack, set.Hashtable: FormSet}[set.At(&root).Encoding()]
}

func encodeSet(e *Encoder, root arena.Ref) {
	s := set.At(&root)
	if s.Encoding() != set.Hashtable {
		e.String(s.Bytes())
		return
	}
	e.Count(s.Len())
	for member := range s.All {
		e.String(member)
	}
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
