// Package set is the set type, in Redis's three encodings.
//
// The root is an intset, a listpack, or a header with a table of members. Its first four bytes tell
// which: an intset's width, a listpack's size (never 2, 4 or 8), or zero. A set moves only towards the
// table, and frees itself with its last member. A member that is passed to a callback is a view, good
// until the callback returns.
package set

import (
	"math/rand/v2"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/sample"
)

// Limits are the settings up to which a set stays compact.
type Limits struct {
	IntsetEntries   int
	ListpackEntries int
	ListpackValue   int
}

// LimitsOf returns the limits in force.
func LimitsOf(s *config.Settings) Limits {
	return Limits{s.SetMaxIntsetEntries, s.SetMaxListpackEntries, s.SetMaxListpackValue}
}

// allow reports whether a listpack may take one more member.
func (l Limits) allow(p listpack.Pack, member []byte) bool {
	return p.Len() < l.ListpackEntries && len(member) <= l.ListpackValue && len(p)+len(member) < maxCompactSize
}

// Encoding is how a set is stored.
type Encoding uint8

// The encodings.
const (
	Empty Encoding = iota
	Intset
	Listpack
	Hashtable
)

// maxCompactSize bounds a compact set whatever the limits are, as its sizes have 32 bits.
const maxCompactSize = 1 << 30

type header struct {
	_       uint64 // zero, where the other encodings have a size
	members table.Table
}

const tableAt = 8

// Set is a handle on the set under a root.
type Set struct{ root *arena.Ref }

// At returns the handle for a root, which may be zero.
func At(root *arena.Ref) Set { return Set{root} }

// Encoding returns how the set is stored.
func (s Set) Encoding() Encoding {
	if *s.root == 0 {
		return Empty
	}
	switch *arena.At[uint32](*s.root) {
	case 0:
		return Hashtable
	case 2, 4, 8:
		return Intset
	}
	return Listpack
}

func (s Set) ints() intset        { return viewIntset(*s.root) }
func (s Set) pack() listpack.Pack { return listpack.View(*s.root) }
func (s Set) table() *table.Table { return &arena.At[header](*s.root).members }

// Len returns the number of members.
func (s Set) Len() int {
	switch s.Encoding() {
	case Intset:
		return s.ints().len()
	case Listpack:
		return s.pack().Len()
	case Hashtable:
		return s.table().Len()
	}
	return 0
}

// Contains reports whether member is in the set.
func (s Set) Contains(member []byte) bool {
	found := false
	switch s.Encoding() {
	case Intset:
		if n, ok := numeric.ParseInt(member); ok {
			_, found = s.ints().search(n)
		}
	case Listpack:
		found = s.pack().Find(listpack.First, listpack.Of(member), 0) != listpack.None
	case Hashtable:
		slot, _ := s.table().Find(table.Hash(member), member)
		found = slot != 0
	}
	return found
}

// Expect prepares for n members that are about to be added. As in Redis, their number alone can decide the encoding.
func (s Set) Expect(n int, first []byte, limits Limits) {
	switch encoding := s.Encoding(); {
	case n == 1, encoding == Empty && n <= limits.IntsetEntries && listpack.Of(first).IsInt():
	case encoding == Empty && n <= limits.ListpackEntries:
		listpack.Append(s.root)
	case encoding == Empty, encoding == Intset && n > limits.IntsetEntries, encoding == Listpack && n > limits.ListpackEntries:
		s.toTable(n)
	}
}

// AddAll adds members, and returns how many were new.
func (s Set) AddAll(members [][]byte, limits Limits) (added int) {
	s.Expect(len(members), members[0], limits)
	for _, member := range members {
		if s.Add(member, limits) {
			added++
		}
	}
	return added
}

// Add adds a member, and reports whether it was new.
func (s Set) Add(member []byte, limits Limits) bool {
	if s.Encoding() == Hashtable {
		return s.addToTable(member)
	}
	e := listpack.Of(member)
	if s.Encoding() == Empty && e.IsInt() && limits.IntsetEntries > 0 {
		*s.root = newIntset(widthOf(e.Int()), 0)
	}
	switch encoding := s.Encoding(); {
	case encoding == Intset && e.IsInt():
		index, found := s.ints().search(e.Int())
		if found {
			return false
		}
		if s.ints().len() < limits.IntsetEntries && len(s.ints()) < maxCompactSize {
			insertInt(s.root, index, e.Int())
			return true
		}
	case encoding == Intset:
		if n := s.Len(); n < limits.ListpackEntries && max(len(member), s.ints().longestText()) <= limits.ListpackValue &&
			n*listpack.MaxDigits+len(member) < maxCompactSize {
			s.toListpack(e)
			return true
		}
	default:
		p := s.pack()
		if p.Find(listpack.First, e, 0) != listpack.None {
			return false
		}
		if limits.allow(p, member) {
			listpack.Append(s.root, e)
			return true
		}
	}
	s.toTable(s.Len() + 1)
	return s.addToTable(member)
}

func (s intset) longestText() int {
	var scratch listpack.Scratch
	return max(len(numeric.AppendInt(scratch[:0], s.at(0))), len(numeric.AppendInt(scratch[:0], s.at(s.len()-1))))
}

func (s Set) addToTable(member []byte) bool {
	t, hash := s.table(), table.Hash(member)
	if slot, _ := t.Find(hash, member); slot != 0 {
		return false
	}
	item, _ := table.NewItem(member, 0)
	t.Insert(hash, item)
	return true
}

// toListpack turns an intset into a listpack that ends with last.
func (s Set) toListpack(last listpack.Element) {
	p, ints := listpack.Start(make([]byte, 0, 512)), s.ints()
	for i := range ints.len() {
		p = p.Append(listpack.Int(ints.at(i)))
	}
	s.replace(arena.Copy(p.Append(last)))
}

func (s Set) toTable(capacity int) {
	root := arena.New[header]()
	large := At(&root)
	large.table().Reserve(max(capacity, s.Len()))
	for member := range s.All {
		large.addToTable(member)
	}
	s.replace(root)
}

func (s Set) replace(root arena.Ref) {
	if s.Encoding() == Hashtable {
		s.table().Clear(arena.Free)
	}
	arena.Free(*s.root)
	*s.root = root
}

// Clear frees the set, and leaves its root zero.
func (s Set) Clear() { s.replace(0) }

func (s Set) clearIfEmpty() {
	if s.Len() == 0 {
		s.Clear()
	}
}

// Remove removes a member, and reports whether it was there.
func (s Set) Remove(member []byte) bool {
	switch s.Encoding() {
	case Empty:
		return false
	case Intset:
		n, ok := numeric.ParseInt(member)
		index, found := s.ints().search(n)
		if !ok || !found {
			return false
		}
		deleteInt(s.root, index)
	case Listpack:
		at := s.pack().Find(listpack.First, listpack.Of(member), 0)
		if at == listpack.None {
			return false
		}
		listpack.Delete(s.root, at, 1)
	case Hashtable:
		hash := table.Hash(member)
		slot, item := s.table().Find(hash, member)
		if slot == 0 {
			return false
		}
		s.table().Remove(hash, slot)
		arena.Free(item)
	}
	s.clearIfEmpty()
	return true
}

// Pop removes a random member of a set that has one, and appends it to dst.
func (s Set) Pop(dst []byte) []byte {
	switch s.Encoding() {
	case Intset:
		index := rand.IntN(s.Len())
		dst = numeric.AppendInt(dst, s.ints().at(index))
		deleteInt(s.root, index)
	case Listpack:
		p := s.pack()
		at := p.Seek(rand.IntN(p.Len()))
		dst = p.At(at).AppendText(dst)
		listpack.Delete(s.root, at, 1)
	default:
		slot := s.table().Random()
		item := slot.Item()
		dst = append(dst, table.Key(item)...)
		s.table().Remove(table.Hash(table.Key(item)), slot)
		arena.Free(item)
	}
	s.clearIfEmpty()
	return dst
}

// All visits every member. The set must not change meanwhile.
func (s Set) All(yield func(member []byte) bool) {
	if s.Encoding() == Hashtable {
		s.table().All(func(item arena.Ref) bool { return yield(table.Key(item)) })
		return
	}
	scratch := listpack.BorrowScratch()
	defer scratch.Return()
	if s.Encoding() == Intset {
		ints := s.ints()
		for i := 0; i < ints.len() && yield(numeric.AppendInt(scratch[:0], ints.at(i))); {
			i++
		}
		return
	}
	p := s.pack()
	for at := listpack.First; at < p.End(); {
		var member []byte
		if member, at = p.ReadBytes(at, scratch); !yield(member) {
			return
		}
	}
}

// Sample visits random members, as many as package sample says for count.
func (s Set) Sample(count int, yield func(member []byte) bool) {
	scratch := listpack.BorrowScratch()
	defer scratch.Return()
	switch s.Encoding() {
	case Intset:
		ints := s.ints()
		sample.Indexes(ints.len(), count, func(i int) bool { return yield(numeric.AppendInt(scratch[:0], ints.at(i))) })
	case Listpack:
		p := s.pack()
		sample.Pack(p, 1, count, func(at int) bool { return yield(p.At(at).Bytes(scratch)) })
	case Hashtable:
		sample.Table(s.table(), count, func(item arena.Ref) bool { return yield(table.Key(item)) })
	}
}

// Scan takes one step of a walk, as table.Table.Scan does. A compact set is one step.
func (s Set) Scan(cursor uint64, visit func(member []byte)) (next uint64) {
	if s.Encoding() == Hashtable {
		return s.table().Scan(cursor, func(item arena.Ref) { visit(table.Key(item)) })
	}
	for member := range s.All {
		visit(member)
	}
	return 0
}
