package rdb

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/bloom"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/list"
	"redkite.dev/redkite/server/types/set"
	"redkite.dev/redkite/server/types/stream"
	"redkite.dev/redkite/server/types/zset"
)

// codec is how one type other than string is written and read.
type codec struct {
	form   func(root arena.Ref) Form
	encode func(e *Encoder, root arena.Ref)
	decode func(d *Decoder, form Form, s *config.Settings) arena.Ref
	free   func(root arena.Ref)
}

var codecs = [types.Count]codec{
	types.List: {always(FormListQuicklist2), encodeList, decodeList, list.Ops{}.Free},

	types.Set: {setForm, encodeSet, decodeSet, set.Ops{}.Free},

	types.SortedSet: {sortedSetForm, encodeSortedSet, decodeSortedSet, zset.Ops{}.Free},

	types.Hash: {hashForm, encodeHash, decodeHash, hash.Ops{}.Free},

	types.Stream: {always(FormStream3), encodeStream, decodeStream, stream.Ops{}.Free},

	types.Bloom: {always(FormModule), encodeBloom, decodeBloom, bloom.Ops{}.Free},
}

func always(f Form) func(arena.Ref) Form { return func(arena.Ref) Form { return f } }

// Value is a key's value: Bytes if it is a string, and otherwise the tree under Root.
type Value struct {
	Type  types.Type
	Bytes []byte
	Root  arena.Ref
}

// Empty reports whether a decoded value is a collection with nothing in it, which no key may hold.
func (v Value) Empty() bool { return v.Type != types.String && v.Root == 0 }

// Free releases a decoded value that no key took.
func (v Value) Free() {
	if v.Root != 0 {
		codecs[v.Type].free(v.Root)
	}
}

func (v Value) form() Form {
	if v.Type == types.String {
		return FormString
	}
	return codecs[v.Type].form(v.Root)
}

// Value appends a value without its type byte, and returns its form.
func (e *Encoder) Value(v Value) Form {
	if v.Type == types.String {
		e.String(v.Bytes)
	} else {
		codecs[v.Type].encode(e, v.Root)
	}
	return v.form()
}

// Value reads a value, which the caller then owns. After a failure there is nothing to free.
func (d *Decoder) Value(form Form, s *config.Settings) Value {
	if form == FormString {
		return Value{Bytes: d.String()}
	}
	t, known := form.Type()
	if !known || codecs[t].decode == nil {
		d.Fail(form.unsupported())
		return Value{}
	}
	v := Value{Type: t, Root: codecs[t].decode(d, form, s)}
	if !d.OK() {
		v.Free()
		return Value{}
	}
	return v
}
