// Package sample draws random elements from the containers that sets, hashes and sorted sets are made of.
//
// Every function takes a count as SRANDMEMBER does: a positive one asks for distinct elements, at most
// all of them, and a negative one for exactly that many independent draws. The container is not empty,
// and does not change meanwhile.
package sample

import (
	"math/rand/v2"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
)

// Size returns how many elements a count draws from a container of n.
func Size(count, n int) int {
	if count < 0 {
		return -count
	}
	return min(count, n)
}

// selection picks wanted of the left elements of a walk, every subset being equally likely.
type selection struct{ wanted, left int }

func (s *selection) takesNext() bool {
	taken := s.wanted >= s.left || rand.IntN(s.left) < s.wanted
	if s.left--; taken {
		s.wanted--
	}
	return taken
}

// Indexes draws from 0 to n-1. Distinct indexes come in ascending order.
func Indexes(n, count int, yield func(index int) bool) {
	if count < 0 || count == 1 {
		for range Size(count, n) {
			if !yield(rand.IntN(n)) {
				return
			}
		}
		return
	}
	s := selection{Size(count, n), n}
	for i := 0; s.wanted > 0; i++ {
		if s.takesNext() && !yield(i) {
			return
		}
	}
}

// Pack draws the offsets of a listpack's records, each of which is width elements.
func Pack(p listpack.Pack, width, count int, yield func(at int) bool) {
	n := p.Len() / width
	switch {
	case count == 1 || count == -1:
		yield(p.Seek(rand.IntN(n) * width))
	case count >= 0:
		at, reached := listpack.First, 0
		Indexes(n, count, func(i int) bool {
			at, reached = p.Skip(at, (i-reached)*width), i
			return yield(at)
		})
	default:
		offsets := make([]uint32, 0, 128)
		for at := listpack.First; at < p.End(); at = p.Skip(at, width) {
			offsets = append(offsets, uint32(at))
		}
		Indexes(n, count, func(i int) bool { return yield(int(offsets[i])) })
	}
}

// Table draws a table's items.
func Table(t *table.Table, count int, yield func(item arena.Ref) bool) {
	const walkShare = 8 // from one item in this many, a walk is cheaper than a probe for each
	switch {
	case count < 0 || count == 1:
		for range Size(count, t.Len()) {
			if !yield(t.Random().Item()) {
				return
			}
		}
	case count > t.Len()/walkShare:
		s := selection{Size(count, t.Len()), t.Len()}
		t.All(func(item arena.Ref) bool { return (!s.takesNext() || yield(item)) && s.wanted > 0 })
	default:
		for seen := map[table.Slot]bool{}; len(seen) < count; {
			if slot := t.Random(); !seen[slot] {
				if seen[slot] = true; !yield(slot.Item()) {
					return
				}
			}
		}
	}
}
