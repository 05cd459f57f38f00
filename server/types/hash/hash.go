// Package hash is the hash type, with a deadline for any field, in Redis's three encodings.
//
// The root is a listpack, a pointer to a listpack that also has deadlines, or a table of fields with a
// heap of their deadlines. Its first four bytes tell which: a listpack's size, or a tag that is too small
// to be one. A hash moves only towards the table, and frees itself with its last field.
//
// The package has no clock: a field whose deadline has passed is there until it is deleted. What is
// returned or passed to a callback is a view, good until the hash changes or the callback returns.
package hash

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/table"
	"redkite.dev/redkite/server/types/listpack"
	"redkite.dev/redkite/server/types/sample"
)

// Limits are the settings up to which a hash stays compact.
type Limits struct {
	Entries int
	Value   int
}

// LimitsOf returns the limits in force.
func LimitsOf(s *config.Settings) Limits {
	return Limits{s.HashMaxListpackEntries, s.HashMaxListpackValue}
}

// Encoding is how a hash is stored.
type Encoding uint8

// The encodings. The first two are also the tags of their roots.
const (
	Hashtable Encoding = iota
	ListpackEx
	Listpack
)

// A deadline is a Unix time in milliseconds from 1 to MaxDeadline, or one of these.
const (
	None int64 = 0
	// Keep leaves a field's deadline as it is.
	Keep int64 = -1
	// MaxDeadline is the latest that Redis accepts.
	MaxDeadline int64 = 1<<46 - 1
)

// maxCompactSize bounds a listpack whatever the limits are, as its size has 32 bits.
const maxCompactSize = 1 << 30

// Entry is a field with what belongs to it.
type Entry struct {
	Field, Value []byte
	Deadline     int64
}

// Expired reports whether a deadline is one, and is before now.
func Expired(deadline, now int64) bool { return deadline != None && deadline < now }

// Hash is a handle on the hash under a root.
type Hash struct{ root *arena.Ref }

// At returns the handle for a root, which may be zero.
func At(root *arena.Ref) Hash { return Hash{root} }

// Encoding returns how the hash is stored. An empty one is a listpack.
func (h Hash) Encoding() Encoding {
	if *h.root == 0 {
		return Listpack
	}
	return Encoding(min(*arena.At[uint32](*h.root), uint32(Listpack)))
}

func (h Hash) large() *large { return arena.At[large](*h.root) }

func (h Hash) small() small {
	if h.Encoding() == ListpackEx {
		return small{&arena.At[timedRoot](*h.root).pack, timedWidth}
	}
	return small{h.root, plainWidth}
}

// Len returns the number of fields.
func (h Hash) Len() int {
	switch h.Encoding() {
	case Hashtable:
		return h.large().fields.Len()
	case Listpack:
		return listpack.View(*h.root).Len() / plainWidth
	}
	return h.small().pack().Len() / timedWidth
}

// Get returns a field's value and deadline. The value may be in scratch.
func (h Hash) Get(field []byte, scratch *listpack.Scratch) (value []byte, deadline int64, found bool) {
	if h.Encoding() == Hashtable {
		l := h.large()
		if _, item := l.fields.Find(table.Hash(field), field); item != 0 {
			return valueOf(item), l.deadlineOf(item), true
		}
		return nil, None, false
	}
	s := h.small()
	at := s.find(listpack.Of(field))
	if at == listpack.None {
		return nil, None, false
	}
	p := s.pack()
	value, at = p.ReadBytes(p.Next(at), scratch)
	if s.width == timedWidth {
		deadline = p.At(at).Int()
	}
	return value, deadline, true
}

// Expect prepares for n fields that are about to be set. As in Redis, their number alone can decide the encoding.
func (h Hash) Expect(n int, limits Limits) {
	if n > limits.Entries && h.Encoding() != Hashtable {
		h.toTable(n)
	}
}

// Set gives a field a value and a deadline, and reports whether it is new. Neither may be a view of the hash.
func (h Hash) Set(field, value []byte, deadline int64, limits Limits) (added bool) {
	if h.Encoding() != Hashtable {
		if max(len(field), len(value)) <= limits.Value && len(h.small().pack())+len(field)+len(value) < maxCompactSize {
			if deadline > None {
				h.AllowDeadlines()
			}
			if added = h.small().set(listpack.Of(field), listpack.Of(value), deadline); added && h.Len() > limits.Entries {
				h.toTable(0)
			}
			return added
		}
		h.toTable(h.Len() + 1)
	}
	return h.large().set(field, value, deadline)
}

// SetDeadline gives a field a deadline or None. It does nothing if there is no such field.
func (h Hash) SetDeadline(field []byte, deadline int64) {
	if h.Encoding() == Hashtable {
		l := h.large()
		if slot, item := l.fields.Find(table.Hash(field), field); slot != 0 {
			l.update(slot, valueOf(item), deadline)
		}
		return
	}
	var scratch listpack.Scratch
	if value, old, found := h.Get(field, &scratch); found && old != deadline {
		value = append(make([]byte, 0, 64), value...)
		h.AllowDeadlines()
		h.small().set(listpack.Of(field), listpack.Of(value), deadline)
	}
}

// AllowDeadlines turns a listpack into a listpackex. The caller must see that the hash has or gets a field.
func (h Hash) AllowDeadlines() {
	if h.Encoding() != Listpack {
		return
	}
	old, p := listpack.View(*h.root), listpack.Start(make([]byte, 0, 512))
	for at := listpack.First; at < old.End(); at = old.Skip(at, plainWidth) {
		p = p.Append(old.At(at), old.At(old.Next(at)), listpack.Int(None))
	}
	h.replace(newTimedRoot(p))
}

func newTimedRoot(p listpack.Pack) arena.Ref {
	root := arena.New[timedRoot]()
	*arena.At[timedRoot](root) = timedRoot{uint64(ListpackEx), arena.Copy(p)}
	return root
}

// asTable returns the root of a copy in the hashtable encoding.
func (h Hash) asTable(capacity int) arena.Ref {
	root := arena.New[large]()
	l := arena.At[large](root)
	l.fields.Reserve(max(capacity, h.Len()))
	for e := range h.All {
		l.set(e.Field, e.Value, e.Deadline)
	}
	return root
}

func (h Hash) toTable(capacity int) { h.replace(h.asTable(capacity)) }

func (h Hash) replace(root arena.Ref) {
	switch h.Encoding() {
	case Hashtable:
		h.large().fields.Clear(arena.Free)
		h.large().deadlines.free()
	case ListpackEx:
		arena.Free(*h.small().ref)
	}
	arena.Free(*h.root)
	*h.root = root
}

// Clear frees the hash, and leaves its root zero.
func (h Hash) Clear() { h.replace(0) }

func (h Hash) clearIfEmpty() {
	if h.Len() == 0 {
		h.Clear()
	}
}

// Delete removes a field, and reports whether it was there.
func (h Hash) Delete(field []byte) (found bool) {
	if h.Encoding() == Hashtable {
		found = h.large().delete(field)
	} else {
		s := h.small()
		if at := s.find(listpack.Of(field)); at != listpack.None {
			listpack.Delete(s.ref, at, s.width)
			found = true
		}
	}
	h.clearIfEmpty()
	return found
}

// Earliest returns the first deadline of any field, or None.
func (h Hash) Earliest() int64 {
	switch h.Encoding() {
	case Hashtable:
		return h.large().deadlines.earliest()
	case ListpackEx:
		return h.small().deadlineAt(listpack.First)
	}
	return None
}

// CountExpired returns the number of fields whose deadline is before now, in time by that number.
func (h Hash) CountExpired(now int64) int {
	if h.Encoding() == Hashtable {
		return h.large().deadlines.expired(0, now)
	}
	_, n := h.small().skipBefore(now)
	return n
}

// PopExpired removes the field with the first deadline if that is before now, and appends it to dst.
func (h Hash) PopExpired(dst []byte, now int64) (_ []byte, popped bool) {
	if !Expired(h.Earliest(), now) {
		return dst, false
	}
	start := len(dst)
	if h.Encoding() == Hashtable {
		dst = append(dst, table.Key(h.large().deadlines.at(0).item)...)
	} else {
		dst = h.small().pack().At(listpack.First).AppendText(dst)
	}
	return dst, h.Delete(dst[start:])
}

// All visits every field. The hash must not change meanwhile.
func (h Hash) All(yield func(Entry) bool) {
	if h.Encoding() == Hashtable {
		l := h.large()
		l.fields.All(func(item arena.Ref) bool { return yield(l.entry(item)) })
		return
	}
	field, value := listpack.BorrowScratch(), listpack.BorrowScratch()
	defer field.Return()
	defer value.Return()
	s := h.small()
	for at, end := listpack.First, s.pack().End(); at < end; {
		var e Entry
		if e, at = s.read(at, field, value); !yield(e) {
			return
		}
	}
}

// Live visits the fields that have not expired by now, with their values. It is quicker than All.
func (h Hash) Live(now int64, visit func(field, value []byte)) {
	if h.Encoding() == Hashtable {
		l := h.large()
		someExpired := Expired(l.deadlines.earliest(), now)
		for item := range l.fields.All {
			if !someExpired || !Expired(l.deadlineOf(item), now) {
				visit(table.Key(item), valueOf(item))
			}
		}
		return
	}
	forField, forValue := listpack.BorrowScratch(), listpack.BorrowScratch()
	defer forField.Return()
	defer forValue.Return()
	s := h.small()
	p := s.pack()
	for at, _ := s.skipBefore(now); at < p.End(); {
		var field, value []byte
		field, at = p.ReadBytes(at, forField)
		value, at = p.ReadBytes(at, forValue)
		if visit(field, value); s.width == timedWidth {
			at = p.Next(at)
		}
	}
}

// Sample visits random fields, as many as package sample says for count.
func (h Hash) Sample(count int, yield func(Entry) bool) {
	if h.Encoding() == Hashtable {
		l := h.large()
		sample.Table(&l.fields, count, func(item arena.Ref) bool { return yield(l.entry(item)) })
	} else if s := h.small(); *h.root != 0 {
		field, value := listpack.BorrowScratch(), listpack.BorrowScratch()
		defer field.Return()
		defer value.Return()
		sample.Pack(s.pack(), s.width, count, func(at int) bool {
			e, _ := s.read(at, field, value)
			return yield(e)
		})
	}
}

// Scan takes one step of a walk, as table.Table.Scan does. A compact hash is one step.
func (h Hash) Scan(cursor uint64, visit func(Entry)) (next uint64) {
	if h.Encoding() == Hashtable {
		l := h.large()
		return l.fields.Scan(cursor, func(item arena.Ref) { visit(l.entry(item)) })
	}
	for e := range h.All {
		visit(e)
	}
	return 0
}
