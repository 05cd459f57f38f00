package stream

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// A node is a listpack laid out as in Redis's files. It starts with
//
//	live entries, deleted entries, n, n field names, 0
//
// and each entry of its body is one of
//
//	flags, ms, seq, n, n names each with its value, count
//	flags with sharedNames, ms, seq, a value for each of the node's names, count
//
// where ms and seq are differences from the node's base ID, and count is how many elements of the entry
// precede it. A deleted entry keeps its place, so an offset from the start of the body never changes.
const (
	flagDeleted     = 1
	flagSharedNames = 2
)

// node is a parsed view of a node, which a change to that node ends.
type node struct {
	pack          listpack.Pack
	base          ID
	live, deleted int
	nameCount     int
	names, body   int // offsets
}

func viewNode(it *item[arena.Ref]) node { return parseNode(it.id, listpack.View(it.value)) }

func parseNode(base ID, p listpack.Pack) node {
	n := node{pack: p, base: base}
	live, at := intAt(p, listpack.First)
	deleted, at := intAt(p, at)
	names, at := intAt(p, at)
	n.live, n.deleted, n.nameCount, n.names = int(live), int(deleted), int(names), at
	n.body = p.Skip(at, n.nameCount+1)
	return n
}

// intAt is Read for an integer, with a short path for the small ones that most of a node consists of.
func intAt(p listpack.Pack, at int) (value int64, next int) {
	if tag := p[at]; tag < 0x80 {
		return int64(tag), at + 2
	}
	e, next := p.Read(at)
	return e.Int(), next
}

// Entry is a view of an entry, which a change to the stream ends.
type Entry struct {
	ID ID
	// Fields is how many times Next may be called.
	Fields int

	pack listpack.Pack
	// start is the offset of the flags, and values that of the next value or name and value.
	start, values int
	// names is the offset of the next shared name, or zero if the entry has its own.
	names   int
	deleted bool
}

// Next returns the next field.
func (e *Entry) Next() (name, value listpack.Element) {
	if e.names != 0 {
		name, e.names = e.pack.Read(e.names)
	} else {
		name, e.values = e.pack.Read(e.values)
	}
	value, e.values = e.pack.Read(e.values)
	return name, value
}

// read fills e, whose pack is the node's, from the entry at an offset and returns the offset after it.
func (n *node) read(at int, e *Entry) (next int) {
	e.start = at
	flags, at := intAt(n.pack, at)
	ms, at := intAt(n.pack, at)
	seq, at := intAt(n.pack, at)
	e.ID, e.deleted = ID{n.base.Ms + uint64(ms), n.base.Seq + uint64(seq)}, flags&flagDeleted != 0
	if flags&flagSharedNames != 0 {
		e.Fields, e.names, e.values = n.nameCount, n.names, at
		return n.pack.Skip(at, n.nameCount+1)
	}
	fields, at := intAt(n.pack, at)
	e.Fields, e.names, e.values = int(fields), 0, at
	return n.pack.Skip(at, 2*e.Fields+1)
}

// before returns the offset of the entry that ends at an offset.
func (n *node) before(at int) int {
	at = n.pack.Prev(at)
	count, _ := intAt(n.pack, at)
	return n.pack.Skip(at, -int(count))
}

// lastID returns the ID of the last entry, even if it is deleted.
func (n *node) lastID() ID {
	var e Entry
	n.read(n.before(n.pack.End()), &e)
	return e.ID
}

func (n *node) sharesNames(fields [][]byte) bool {
	if len(fields) != 2*n.nameCount {
		return false
	}
	for i, at := 0, n.names; i < len(fields); i += 2 {
		var name listpack.Element
		if name, at = n.pack.Read(at); !name.Equal(listpack.Of(fields[i])) {
			return false
		}
	}
	return true
}

// markDeleted flags an entry, and leaves it to storeCounts to record that.
func (n *node) markDeleted(e *Entry) {
	n.pack[e.start] |= flagDeleted
	n.live--
	n.deleted++
}

// storeCounts writes live and deleted to the pack at r, which may move.
func (n *node) storeCounts(r *arena.Ref) {
	const liveAt, deletedAt = listpack.First, listpack.First + 2
	if p := listpack.View(*r); int(p[liveAt]|p[deletedAt])|n.live|n.deleted < 0x80 { // one byte each, before and after
		p[liveAt], p[deletedAt] = byte(n.live), byte(n.deleted)
		return
	}
	listpack.Splice(r, listpack.First, 2, listpack.Int(int64(n.live)), listpack.Int(int64(n.deleted)))
}

// newNode returns a node with no entries whose shared names are those of fields.
func newNode(fields [][]byte) (r arena.Ref) {
	var room [16]listpack.Element
	elements := append(room[:0], listpack.Int(0), listpack.Int(0), listpack.Int(int64(len(fields)/2)))
	for i := 0; i < len(fields); i += 2 {
		elements = append(elements, listpack.Of(fields[i]))
	}
	listpack.Append(&r, append(elements, listpack.Int(0))...)
	return r
}

// append adds an entry to the node stored at r.
func (n *node) append(r *arena.Ref, id ID, fields [][]byte) {
	var room [32]listpack.Element
	elements := append(room[:0], listpack.Int(0), listpack.Int(int64(id.Ms-n.base.Ms)), listpack.Int(int64(id.Seq-n.base.Seq)))
	if n.sharesNames(fields) {
		elements[0] = listpack.Int(flagSharedNames)
		for i := 1; i < len(fields); i += 2 {
			elements = append(elements, listpack.Of(fields[i]))
		}
	} else {
		elements = append(elements, listpack.Int(int64(len(fields)/2)))
		for _, field := range fields {
			elements = append(elements, listpack.Of(field))
		}
	}
	listpack.Append(r, append(elements, listpack.Int(int64(len(elements))))...)
	n.live++
	n.storeCounts(r)
}
