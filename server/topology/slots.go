package topology

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"
)

// SlotCount is the number of hash slots.
const SlotCount = 16384

// SlotRange includes both its ends.
type SlotRange struct{ First, Last int }

// Slots is a set of hash slots, as ranges in order that do not touch. It is never changed in place.
type Slots []SlotRange

// AllSlots returns the set of every slot.
func AllSlots() Slots { return Slots{{0, SlotCount - 1}} }

// NewSlots returns the union of ranges that come in any order.
func NewSlots(ranges ...SlotRange) (Slots, error) {
	for _, r := range ranges {
		if r.First < 0 || r.First > r.Last || r.Last >= SlotCount {
			return nil, fmt.Errorf("%d-%d is not a range of slots, which go from 0 to %d", r.First, r.Last, SlotCount-1)
		}
	}
	return Slots(nil).Union(ranges), nil
}

func (s Slots) valid() bool {
	next := 0
	for _, r := range s {
		if r.First < next || r.Last < r.First || r.Last >= SlotCount {
			return false
		}
		next = r.Last + 2
	}
	return true
}

// Has reports whether a slot is in the set.
func (s Slots) Has(slot int) bool {
	at := sort.Search(len(s), func(i int) bool { return s[i].Last >= slot })
	return at < len(s) && s[at].First <= slot
}

// Count returns the number of slots.
func (s Slots) Count() (n int) {
	for _, r := range s {
		n += r.Last - r.First + 1
	}
	return n
}

// All yields each slot, in order.
func (s Slots) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for _, r := range s {
			for slot := r.First; slot <= r.Last; slot++ {
				if !yield(slot) {
					return
				}
			}
		}
	}
}

// Union returns the slots that are in either set.
func (s Slots) Union(other Slots) (union Slots) {
	both := slices.Concat(s, other)
	slices.SortFunc(both, func(a, b SlotRange) int { return cmp.Compare(a.First, b.First) })
	for _, r := range both {
		if n := len(union); n > 0 && r.First <= union[n-1].Last+1 {
			union[n-1].Last = max(union[n-1].Last, r.Last)
		} else {
			union = append(union, r)
		}
	}
	return union
}

// Intersect returns the slots that are in both sets.
func (s Slots) Intersect(other Slots) (both Slots) {
	for len(s) > 0 && len(other) > 0 {
		if r := (SlotRange{max(s[0].First, other[0].First), min(s[0].Last, other[0].Last)}); r.First <= r.Last {
			both = append(both, r)
		}
		if s[0].Last < other[0].Last {
			s = s[1:]
		} else {
			other = other[1:]
		}
	}
	return both
}

// Minus returns the slots that are not in the other set.
func (s Slots) Minus(other Slots) Slots {
	gaps, next := make(Slots, 0, len(other)+1), 0
	for _, r := range other {
		gaps, next = append(gaps, SlotRange{next, r.First - 1}), r.Last+1
	}
	return s.Intersect(append(gaps, SlotRange{next, SlotCount - 1}))
}

// String returns the ranges as CLUSTER NODES has them: "0-99 200".
func (s Slots) String() string {
	words := make([]string, len(s))
	for i, r := range s {
		if words[i] = fmt.Sprint(r.First); r.Last != r.First {
			words[i] += fmt.Sprint("-", r.Last)
		}
	}
	return strings.Join(words, " ")
}
