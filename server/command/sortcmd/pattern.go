package sortcmd

import (
	"bytes"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/types"
	"redkite.dev/redkite/server/types/hash"
	"redkite.dev/redkite/server/types/listpack"
)

// itself is the pattern that gives the element.
const itself = "#"

// A pattern is "prefix*suffix", which names a string for each element, or "prefix*suffix->field".
type pattern struct {
	prefix, suffix, field []byte
	namesKeys, isItself   bool

	name    []byte
	scratch listpack.Scratch
}

func parsePattern(text []byte) pattern {
	p := pattern{isItself: string(text) == itself}
	p.prefix, p.suffix, p.namesKeys = bytes.Cut(text, []byte("*"))
	if suffix, field, _ := bytes.Cut(p.suffix, []byte("->")); len(field) > 0 {
		p.suffix, p.field = suffix, field
	}
	return p
}

// lookUp returns a view of what the pattern gives for an element, good until the next look-up.
func (p *pattern) lookUp(tx *keyspace.Tx, element []byte) (value []byte, found bool) {
	if !p.namesKeys {
		return element, p.isItself
	}
	p.name = append(append(append(p.name[:0], p.prefix...), element...), p.suffix...)
	switch e := tx.Read(tx.Key(p.name)); {
	case e != 0 && p.field == nil && e.Type() == types.String:
		return e.Bytes(), true
	case e != 0 && p.field != nil && e.Type() == types.Hash:
		value, deadline, found := hash.At(e.Root()).Get(p.field, &p.scratch)
		return value, found && !hash.Expired(deadline, tx.FieldClock())
	}
	return nil, false
}
