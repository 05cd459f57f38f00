package set

import (
	"errors"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// ErrRepeated says that a stored set has a member twice.
var ErrRepeated = errors.New("a set has a member twice")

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
		return errors.New("malformed intset")
	}
	s.adopt(b, limits.IntsetEntries)
	return nil
}

// FromListpack fills an empty set from the untrusted bytes of a listpack.
func (s Set) FromListpack(b []byte, limits Limits) error {
	p, err := listpack.Validate(b)
	if err != nil {
		return err
	}
	if !p.Distinct(1) {
		return ErrRepeated
	}
	s.adopt(p, limits.ListpackEntries)
	return nil
}

func (s Set) adopt(compact []byte, maxLen int) {
	*s.root = arena.Copy(compact)
	if s.Len() > maxLen {
		s.toTable(0)
	}
	s.clearIfEmpty()
}
