package set

import (
	"cmp"
	"slices"
	"sync"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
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
	const cached = 4096 // a table of fewer members stays in the cache
	// A compact set's views do not last, so they cannot wait for a batch.
	if s.Encoding() != Hashtable || !slices.ContainsFunc(others, func(other Set) bool { return other.Len() >= cached }) {
		s.All(func(member []byte) bool {
			for _, other := range others {
				if other.Contains(member) != wanted {
					return true
				}
			}
			return yield(member)
		})
		return
	}
	var buffer [batchSize][]byte
	batch, going := buffer[:0], true
	flush := func() {
		for i := 0; i < len(others) && len(batch) > 0; i++ {
			others[i].prefetch(batch)
			batch = slices.DeleteFunc(batch, func(member []byte) bool { return others[i].Contains(member) != wanted })
		}
		going = !slices.ContainsFunc(batch, func(member []byte) bool { return !yield(member) })
		batch = batch[:0]
	}
	s.All(func(member []byte) bool {
		if batch = append(batch, member); len(batch) == batchSize {
			flush()
		}
		return going
	})
	flush()
}

func (s Set) prefetch(members [][]byte) {
	if s.Encoding() != Hashtable {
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
	f := s.startFilling(most, limits)
	for i, source := range sets {
		f.mayRepeat = i > 0
		source.All(f.add)
	}
	f.finish()
}

// Intersection fills an empty set with what Intersect visits.
func (s Set) Intersection(sets []Set, limits Limits) {
	sets = distinct(sets)
	f := s.startFilling(sets[0].Len(), limits)
	Intersect(sets, f.add)
	f.finish()
}

// Difference fills an empty set with what Subtract visits.
func (s Set) Difference(sets []Set, limits Limits) {
	f := s.startFilling(sets[0].Len(), limits)
	Subtract(sets, f.add)
	f.finish()
}

// A filler gives an empty set what Add would, with less work. A listpack grows aside, where the arena would
// move it for each member. A table's members come in hash order, and would crowd one end of a table that
// grew with them, so a table starts with room for the most that can come and is cut down after.
type filler struct {
	set       Set
	limits    Limits
	most      int
	mayRepeat bool
	reserved  bool
	growing   listpack.Pack // the set's listpack, while that is aside
	room      [1024]byte
}

var fillers = sync.Pool{New: func() any { return new(filler) }}

func (s Set) startFilling(most int, limits Limits) *filler {
	f := fillers.Get().(*filler)
	f.set, f.limits, f.most, f.mayRepeat, f.reserved = s, limits, most, false, false
	return f
}

func (f *filler) add(member []byte) bool {
	if f.growing != nil {
		e := listpack.Of(member)
		if f.mayRepeat && f.growing.Find(listpack.First, e, 0) != listpack.None {
			return true
		}
		if f.limits.allow(f.growing, member) {
			f.growing = f.growing.Append(e)
			return true
		}
		f.putBack()
	}
	if f.reserved && !f.mayRepeat {
		item, _ := table.NewItem(member, 0)
		f.set.table().Insert(table.Hash(member), item)
		return true
	}
	switch f.set.Add(member, f.limits); {
	case f.set.Encoding() == Listpack:
		f.growing = append(f.room[:0], f.set.pack()...)
	case f.set.Encoding() == Hashtable && !f.reserved:
		f.reserved = true
		f.set.resizeTable(f.most)
	}
	return true
}

func (f *filler) putBack() {
	if f.growing != nil {
		f.set.replace(arena.Copy(f.growing))
		f.growing = nil
	}
}

func (f *filler) finish() {
	if f.putBack(); f.reserved && f.set.Len() < f.most*3/4 {
		f.set.resizeTable(f.set.Len())
	}
	fillers.Put(f)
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
