package set

import (
	"cmp"
	"slices"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// distinct returns the sets without repeats, smallest first. It reuses the slice.
func distinct(sets []Set) []Set {
	slices.SortFunc(sets, func(a, b Set) int { return cmp.Or(cmp.Compare(a.Len(), b.Len()), cmp.Compare(*a.root, *b.root)) })
	return slices.CompactFunc(sets, func(a, b Set) bool { return *a.root == *b.root })
}

// Intersect visits the members that are in all of the sets, whose order it changes.
func Intersect(sets []Set, yield func(member []byte) bool) {
	sets = distinct(sets)
	sets[0].filter(sets[1:], true, yield)
}

// Subtract visits the members of the first set that are in none of the others, whose order it changes.
func Subtract(sets []Set, yield func(member []byte) bool) {
	first, others, total := sets[0], distinct(sets[1:]), 0
	for _, other := range others {
		total += other.Len()
	}
	// Many small sets are cheaper to merge than to ask one by one about every member.
	if first.Len()*len(others) > 4*(first.Len()+total) {
		var merged arena.Ref
		defer At(&merged).Clear()
		At(&merged).Union(others, Limits{})
		others = []Set{At(&merged)}
	}
	slices.Reverse(others)
	first.filter(others, false, yield)
}

// batchSize is how many members are looked up in a table at once, so that their cache misses overlap.
const batchSize = 32

// filter visits the members for which Contains gives wanted in each of the others.
func (s Set) filter(others []Set, wanted bool, yield func(member []byte) bool) {
	var buffer [batchSize][]byte
	batch, limit, going := buffer[:0], batchSize, true
	if s.Encoding() != Hashtable {
		limit = 1 // a compact set's views do not last
	}
	flush := func() {
		for i := 0; i < len(others) && len(batch) > 0; i++ {
			others[i].prefetch(batch)
			batch = slices.DeleteFunc(batch, func(member []byte) bool { return others[i].Contains(member) != wanted })
		}
		going = !slices.ContainsFunc(batch, func(member []byte) bool { return !yield(member) })
		batch = batch[:0]
	}
	s.All(func(member []byte) bool {
		if batch = append(batch, member); len(batch) == limit {
			flush()
		}
		return going
	})
	flush()
}

func (s Set) prefetch(members [][]byte) {
	const cached = 4096 // a table of fewer members stays in the cache
	if len(members) == 1 || s.Encoding() != Hashtable || s.Len() < cached {
		return
	}
	var hashes [batchSize]uint64
	var places [batchSize]arena.Ref
	for i, member := range members {
		hashes[i] = table.Hash(member)
		places[i] = table.HintBucket(*s.root+tableAt, hashes[i])
	}
	arena.PrefetchAll(places[:len(members)])
	for i := range members {
		_, item, _, pushedOn := table.HintItems(places[i], hashes[i])
		if pushedOn {
			item = table.HintFollowing(places[i])[0]
		}
		places[i] = item
	}
	arena.PrefetchAll(places[:len(members)])
}

// Union fills an empty set with the members of all the sets.
func (s Set) Union(sets []Set, limits Limits) {
	seen, most := map[arena.Ref]bool{}, 0
	sets = slices.DeleteFunc(sets, func(source Set) bool {
		repeated := seen[*source.root]
		if seen[*source.root] = true; !repeated {
			most += source.Len()
		}
		return repeated
	})
	s.fill(most, limits, func(yield func([]byte) bool) {
		for _, source := range sets {
			source.All(yield)
		}
	})
}

// Intersection fills an empty set with what Intersect visits.
func (s Set) Intersection(sets []Set, limits Limits) {
	sets = distinct(sets)
	s.fill(sets[0].Len(), limits, func(yield func([]byte) bool) { Intersect(sets, yield) })
}

// Difference fills an empty set with what Subtract visits.
func (s Set) Difference(sets []Set, limits Limits) {
	s.fill(sets[0].Len(), limits, func(yield func([]byte) bool) { Subtract(sets, yield) })
}

// fill adds at most that many members to an empty set. Those of a table come in hash order, and would
// crowd one end of a table that grew with them, so a table starts with room for all and is cut down after.
func (s Set) fill(most int, limits Limits, members func(yield func([]byte) bool)) {
	reserved := false
	members(func(member []byte) bool {
		s.Add(member, limits)
		if !reserved && s.Encoding() == Hashtable {
			reserved = true
			s.resizeTable(most)
		}
		return true
	})
	if reserved && s.Len() < most*3/4 {
		s.resizeTable(s.Len())
	}
}

func (s Set) resizeTable(capacity int) {
	var resized table.Table
	resized.Reserve(capacity)
	for item := range s.table().All {
		resized.Insert(table.Hash(table.Key(item)), item)
	}
	s.table().Clear(nil)
	*s.table() = resized
}
