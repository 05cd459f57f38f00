package set

import (
	"redkite.dev/redkite/server/arena"
)

// Bytes returns a view of an intset or a listpack as Redis stores it.
func (s Set) Bytes() []byte {
	if s.Encoding() == Intset {
		return s.ints()
	}
	return s.pack()
}

// FromIntset fills an empty set from the untrusted bytes of an intset.
func (s Set) FromIntset(b []byte, limits Limits) error {
	if !intset(b).valid() {
		return ErrMalformedIntset
	}
	*s.root = arena.Copy(b)
	if s.Len() > limits.IntsetEntries {
		s.toTable(0)
	}
	s.clearIfEmpty()
	return nil
}
