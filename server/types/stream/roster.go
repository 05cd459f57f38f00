package stream

import (
	"bytes"
	"slices"

	"redkite.dev/redkite/server/arena"
)

// label is a name. It is the first field of every record of a roster.
type label struct {
	text arena.Ref
	size int
}

// Name returns the name.
func (l *label) Name() []byte {
	if l.size == 0 {
		return nil
	}
	return l.text.Bytes(l.size)
}

// roster holds records in the order of their names, which is the order that commands list them in.
type roster struct {
	array arena.Ref
	count int
}

func (r *roster) records() []arena.Ref {
	if r.count == 0 {
		return nil
	}
	return arena.Slice[arena.Ref](r.array, r.count)
}

func (r *roster) search(name []byte) (int, bool) {
	return slices.BinarySearchFunc(r.records(), name, func(record arena.Ref, name []byte) int {
		return bytes.Compare(arena.At[label](record).Name(), name)
	})
}

func (r *roster) resize(count int) {
	size := arena.SizeOf[arena.Ref]()
	r.array, r.count = arena.Resize(r.array, r.count*size, count*size), count
}

func lookUp[T any](r *roster, name []byte) *T {
	if i, found := r.search(name); found {
		return arena.At[T](r.records()[i])
	}
	return nil
}

// enrol adds a zero record with a name, or returns nil if the name is taken.
func enrol[T any](r *roster, name []byte) arena.Ref {
	i, found := r.search(name)
	if found {
		return 0
	}
	record := arena.New[T]()
	*arena.At[label](record) = label{arena.Copy(name), len(name)}
	r.resize(r.count + 1)
	records := r.records()
	copy(records[i+1:], records[i:])
	records[i] = record
	return record
}

// strike takes out the record with a name, which must exist, and returns it.
func (r *roster) strike(name []byte) arena.Ref {
	i, _ := r.search(name)
	records := r.records()
	record := records[i]
	copy(records[i:], records[i+1:])
	r.resize(r.count - 1)
	return record
}

func each[T any](r *roster, yield func(*T) bool) {
	for _, record := range r.records() {
		if !yield(arena.At[T](record)) {
			return
		}
	}
}
