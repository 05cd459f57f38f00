package rdb

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types/hash"
)

func hashForm(root arena.Ref) Form {
	switch h := hash.At(&root); {
	case h.Encoding() == hash.Listpack:
		return FormHashListpack
	case h.Earliest() == hash.None:
		return FormHash
	case h.Encoding() == hash.ListpackEx:
		return FormHashPackedTTL
	}
	return FormHashTTL
}

func encodeHash(e *Encoder, root arena.Ref) {
	h := hash.At(&root)
	form, earliest := hashForm(root), h.Earliest()
	if earliest != hash.None {
		e.Millis(earliest)
	}
	if form == FormHashListpack || form == FormHashPackedTTL {
		e.String(h.Bytes())
		return
	}
	e.Count(h.Len())
	for entry := range h.All {
		if entry.Deadline != hash.None {
			e.Length(uint64(entry.Deadline - earliest + 1))
		} else if form == FormHashTTL {
			e.Length(0)
		}
		e.String(entry.Field)
		e.String(entry.Value)
	}
}

func decodeHash(d *Decoder, form Form, settings *config.Settings) (root arena.Ref) {
	h, limits := hash.At(&root), hash.LimitsOf(settings)
	add := func(field, value []byte, deadline int64) {
		if !h.Set(field, value, deadline, limits) {
			d.Fail(hash.ErrRepeated)
		}
	}
	earliest := int64(1)
	if form == FormHashTTL || form == FormHashPackedTTL {
		earliest = d.Millis()
	}
	switch form {
	case FormHashListpack:
		d.Fail(h.FromListpack(d.String(), hash.Listpack, limits))
	case FormHashPackedEarly, FormHashPackedTTL:
		d.Fail(h.FromListpack(d.String(), hash.ListpackEx, limits))
	case FormHashZipmap:
		for field, value := range d.Zipmap() {
			add(field, value, hash.None)
		}
	case FormHashZiplist:
		var field []byte
		n := 0
		for element := range d.Ziplist() {
			if n++; n%2 == 0 {
				add(field, element, hash.None)
			}
			field = element
		}
		if n%2 != 0 {
			d.Fail(hash.ErrRepeated)
		}
	default:
		n := d.Count()
		h.Expect(n, limits)
		for ; n > 0 && d.OK(); n-- {
			add(d.hashEntry(form, earliest))
		}
	}
	return root
}

func (d *Decoder) hashEntry(form Form, earliest int64) (field, value []byte, deadline int64) {
	if form == FormHashTTL || form == FormHashTTLEarly {
		if offset := d.Length(); offset != 0 {
			deadline = earliest + int64(offset) - 1
			if max(offset, uint64(earliest), uint64(deadline)) > uint64(hash.MaxDeadline) {
				d.Failf("a hash field's deadline is out of range")
			}
			deadline = max(deadline, 1)
		}
	}
	field, value = d.String(), d.String()
	if form == FormValkeyHashTTL {
		switch at := d.Millis(); {
		case at >= 0:
			deadline = min(max(at, 1), hash.MaxDeadline) // Valkey's range goes on past the year 4199
		case at != -1:
			d.Failf("a hash field's deadline is negative")
		}
	}
	return field, value, deadline
}
