package hash

import (
	"errors"
	"math"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// ErrRepeated says that a stored hash is not distinct fields with a value each.
var ErrRepeated = errors.New("a hash has a field twice, or one without a value")

// Bytes returns a view of a listpack or a listpackex as Redis stores it.
func (h Hash) Bytes() []byte { return h.small().pack() }

// FromListpack fills an empty hash from untrusted bytes in one of the two compact encodings.
func (h Hash) FromListpack(b []byte, encoding Encoding, limits Limits) error {
	p, err := listpack.Validate(b)
	switch {
	case err != nil:
		return err
	case encoding == Listpack && p.Distinct(plainWidth):
		*h.root = arena.Copy(p)
	case encoding == Listpack || !p.Distinct(timedWidth):
		return ErrRepeated
	case !deadlinesAscend(p):
		return errors.New("a hash's deadlines are out of range or out of order")
	default:
		*h.root = newTimedRoot(p)
	}
	if h.Len() > limits.Entries {
		h.toTable(0)
	}
	h.clearIfEmpty()
	return nil
}

func deadlinesAscend(p listpack.Pack) bool {
	previous := int64(1)
	for at := listpack.First; at < p.End(); {
		var e listpack.Element
		e, at = p.Read(p.Skip(at, 2))
		deadline := e.Int()
		if deadline == None {
			deadline = math.MaxInt64
		}
		if !e.IsInt() || e.Int() > MaxDeadline || deadline < previous {
			return false
		}
		previous = deadline
	}
	return true
}
