// Package stream is the stream type: entries in the order of their IDs, and the groups that read them.
//
// Entries lie in nodes that have Redis's bytes and fill by Redis's rules, so saving is a copy and
// approximate trimming stops where Redis's does. Every node has a live entry. Unlike other values, a
// stream exists when it is empty. Streams, groups and consumers are arena memory used through pointers,
// which only Compact and their own removal end.
package stream

import "redkite.dev/redkite/server/arena"

// MaxEntry is the most bytes of names and values that one entry may have.
const MaxEntry = 1 << 30

// NodeLimits are stream-node-max-bytes and stream-node-max-entries. Zero is no limit.
type NodeLimits struct{ Bytes, Entries int }

// Stream is a stream.
type Stream struct {
	// LastID is the greatest ID given out. It may be set, but not below an entry.
	LastID ID
	// MaxDeletedID is the greatest ID given to Delete.
	MaxDeletedID ID
	// EntriesAdded counts the entries that the stream ever had.
	EntriesAdded int64

	length  int
	firstID ID
	// nodes is keyed by base ID, which no entry of the node is below.
	nodes tree[arena.Ref]
	// trimmed is how many bytes at the start of the first node's body are known to be deleted entries.
	trimmed int
	groups  roster
	// hintStart and hintEnd are where the last node lay after the latest Add.
	hintStart, hintEnd arena.Ref
}

// New returns the root of an empty stream.
func New() arena.Ref { return arena.New[Stream]() }

// At returns the stream at a root.
func At(root arena.Ref) *Stream { return arena.At[Stream](root) }

// Len returns the number of entries.
func (s *Stream) Len() int { return s.length }

// FirstID returns the ID of the first entry, or zero if there is none.
func (s *Stream) FirstID() ID { return s.firstID }

// NodeCount returns the number of nodes.
func (s *Stream) NodeCount() int { return s.nodes.count }

// IndexPages returns the number of pages in the index of nodes.
func (s *Stream) IndexPages() (count int) {
	s.nodes.pages(func(*arena.Ref, bool) { count++ })
	return count
}

// Add appends an entry whose ID is above LastID. fields holds names and values in turn.
func (s *Stream) Add(id ID, fields [][]byte, limits NodeLimits) {
	var (
		place *arena.Ref
		n     node
	)
	if s.length == 0 {
		s.firstID = id
	} else {
		last := s.nodes.last()
		if n = viewNode(last); limits.admit(&n, fields) {
			place = &last.value
		}
	}
	if place == nil {
		place, _ = s.nodes.insert(id)
		*place = newNode(fields)
		n = viewNode(&item[arena.Ref]{*place, id})
	}
	n.append(place, id, fields)
	s.hintStart, s.hintEnd = *place, *place+arena.Ref(len(n.pack))
	s.length++
	s.EntriesAdded++
	s.LastID = id
}

func (l NodeLimits) admit(n *node, fields [][]byte) bool {
	if l.Bytes == 0 || l.Bytes > MaxEntry {
		l.Bytes = MaxEntry
	}
	return len(n.pack)+EntrySize(fields) < l.Bytes && (l.Entries == 0 || n.live+n.deleted < l.Entries)
}

// EntrySize returns the bytes of an entry's names and values.
func EntrySize(fields [][]byte) (size int) {
	for _, field := range fields {
		size += len(field)
	}
	return size
}

// Has reports whether there is an entry with an ID.
func (s *Stream) Has(id ID) bool {
	var c Cursor
	return c.Find(s, id)
}

// Delete removes the entry with an ID, and reports whether there was one.
func (s *Stream) Delete(id ID) bool {
	var c Cursor
	if !c.Find(s, id) {
		return false
	}
	c.node.markDeleted(&c.Entry)
	s.length--
	s.store(&c.node, s.nodes.find(c.node.base))
	if s.MaxDeletedID.Less(id) {
		s.MaxDeletedID = id
	}
	if id == s.firstID {
		s.findFirst()
	}
	return true
}

// store records that a node has lost entries, and frees it if it has no more.
func (s *Stream) store(n *node, place *arena.Ref) {
	if n.live > 0 {
		n.storeCounts(place)
		return
	}
	if n.base == s.nodes.first().id {
		s.trimmed = 0
	}
	arena.Free(*place)
	s.nodes.remove(n.base)
}

func (s *Stream) findFirst() {
	s.firstID = ID{}
	if s.length == 0 {
		return
	}
	n := viewNode(s.nodes.first())
	var e Entry
	for next := n.read(n.body+s.trimmed, &e); e.deleted; {
		next = n.read(next, &e)
	}
	s.firstID, s.trimmed = e.ID, e.start-n.body
}
