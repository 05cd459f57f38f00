package hash

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// timedRoot is the root of the listpackex encoding.
type timedRoot struct {
	tag  uint64
	pack arena.Ref
}

// small is a listpack of records: a field, a value and, in the listpackex encoding, a deadline or None.
// Records with a deadline come first, earliest first.
type small struct {
	ref   *arena.Ref
	width int
}

const (
	plainWidth = 2
	timedWidth = 3
)

func (s small) pack() listpack.Pack { return listpack.View(*s.ref) }

func (s small) find(field listpack.Element) int {
	return s.pack().Find(listpack.First, field, s.width-1)
}

// read returns the record at an offset, and the offset after it.
func (s small) read(at int, field, value *listpack.Scratch) (Entry, int) {
	p := s.pack()
	f, at := p.ReadBytes(at, field)
	v, at := p.ReadBytes(at, value)
	var deadline listpack.Element
	if s.width == timedWidth {
		deadline, at = p.Read(at)
	}
	return Entry{f, v, deadline.Int()}, at
}

func (s small) deadlineAt(record int) int64 {
	if s.width == plainWidth {
		return None
	}
	p := s.pack()
	return p.At(p.Skip(record, 2)).Int()
}

// insert adds a record where its deadline puts it.
func (s small) insert(field, value listpack.Element, deadline int64) {
	if s.width == plainWidth {
		listpack.Append(s.ref, field, value)
		return
	}
	at := s.pack().End()
	if deadline != None {
		at, _ = s.skipBefore(deadline)
	}
	listpack.Insert(s.ref, at, field, value, listpack.Int(deadline))
}

// skipBefore returns the offset after the records whose deadline is before a time, and their number.
func (s small) skipBefore(time int64) (at, n int) {
	p := s.pack()
	for at = listpack.First; s.width == timedWidth && at < p.End(); n++ {
		deadline, next := p.Read(p.Skip(at, 2))
		if deadline.Int() == None || deadline.Int() >= time {
			break
		}
		at = next
	}
	return at, n
}

func (s small) set(field, value listpack.Element, deadline int64) (added bool) {
	at := s.find(field)
	if at != listpack.None {
		if deadline == Keep || deadline == s.deadlineAt(at) {
			listpack.Replace(s.ref, s.pack().Next(at), value)
			return false
		}
		listpack.Delete(s.ref, at, s.width)
	}
	s.insert(field, value, max(deadline, None))
	return at == listpack.None
}
