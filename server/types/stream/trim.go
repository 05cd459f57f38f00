package stream

import "redkite.dev/redkite/server/arena"

// References says what deleting an entry does about the groups that refer to it.
type References uint8

const (
	// KeepReferences leaves the entry pending wherever it is.
	KeepReferences References = iota
	// DeleteReferences takes it out of every pending list.
	DeleteReferences
	// OnlyAcked spares an entry that some group has yet to read or acknowledge.
	OnlyAcked
)

// Trimming says which entries Trim removes.
type Trimming struct {
	// MaxLen is how many entries may stay, unless ByID is set: then those from MinID on may.
	MaxLen int
	MinID  ID
	ByID   bool
	// Approximate spares the node in which the limit falls, if references are kept.
	Approximate bool
	// Limit stops before a node that would bring the removed entries above it. Zero is no limit.
	Limit      int
	References References
}

// wants reports whether the oldest entry is to go, if it has an ID.
func (t *Trimming) wants(s *Stream, id ID) bool {
	if t.ByID {
		return id.Less(t.MinID)
	}
	return s.length > t.MaxLen
}

func (t *Trimming) wantsAll(s *Stream, n *node) bool {
	if t.ByID {
		return n.lastID().Less(t.MinID)
	}
	return s.length-n.live >= t.MaxLen
}

// Trim removes the oldest entries and returns how many. Unless references are kept, it tells each of them
// to removing first.
func (s *Stream) Trim(t *Trimming, removing func(ID)) int {
	if s.length == 0 || !t.wants(s, s.firstID) {
		return 0
	}
	before, skip := s.length, s.trimmed
	for nodes := firstLeaf[arena.Ref](s.nodes.root, s.nodes.height); len(nodes) > 0 && (t.ByID || s.length > t.MaxLen); skip = 0 {
		n := viewNode(&nodes[0])
		whole := t.wantsAll(s, &n)
		if (t.Limit > 0 && before-s.length+n.live > t.Limit) || (!whole && t.Approximate && t.References == KeepReferences) {
			break
		}
		if whole && t.References == KeepReferences {
			s.length, n.live = s.length-n.live, 0
		} else {
			s.trimNode(t, &n, n.body+skip, removing)
		}
		s.store(&n, &nodes[0].value)
		if !whole { // even if entries were spared, as in Redis
			break
		}
		nodes = s.nodes.after(n.base)
	}
	if s.length < before {
		s.findFirst()
	}
	return before - s.length
}

func (s *Stream) trimNode(t *Trimming, n *node, at int, removing func(ID)) {
	for e := (Entry{}); at < n.pack.End(); {
		if at = n.read(at, &e); e.deleted {
			continue
		}
		if !t.wants(s, e.ID) {
			return
		}
		if t.References == OnlyAcked && s.Awaited(e.ID) {
			continue
		}
		if t.References != KeepReferences {
			removing(e.ID)
		}
		n.markDeleted(&e)
		s.length--
	}
}

// Awaited reports whether some group has yet to read or to acknowledge an ID.
func (s *Stream) Awaited(id ID) bool {
	for _, r := range s.groups.records() {
		if g := arena.At[Group](r); g.LastID.Less(id) || g.Pending(id) != nil {
			return true
		}
	}
	return false
}
