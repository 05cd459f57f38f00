package hash

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// Ops implements types.Ops and types.Indexed.
type Ops struct{}

var encodingNames = [...]string{Listpack: "listpack", ListpackEx: "listpackex", Hashtable: "hashtable"}

func (Ops) Len(root arena.Ref) int         { return At(&root).Len() }
func (Ops) Encoding(root arena.Ref) string { return encodingNames[At(&root).Encoding()] }
func (Ops) Free(root arena.Ref)            { At(&root).Clear() }

func (Ops) Size(root arena.Ref, samples int) int {
	switch h := At(&root); h.Encoding() {
	case Hashtable:
		return arena.Size(root) + h.large().fields.SizeWithItems(samples) + h.large().deadlines.size()
	case ListpackEx:
		return arena.Size(root) + arena.Size(*h.small().ref)
	}
	return arena.Size(root)
}

func (Ops) Clone(root arena.Ref) arena.Ref {
	h := At(&root)
	switch h.Encoding() {
	case Hashtable:
		if h.Earliest() != None {
			return h.asTable(0)
		}
		clone := arena.New[large]()
		arena.At[large](clone).fields = h.large().fields.Clone()
		return clone
	case ListpackEx:
		return newTimedRoot(h.Bytes())
	}
	return arena.Copy(h.Bytes())
}

func (Ops) Compact(root *arena.Ref, cursor uint64) uint64 {
	*root = arena.Relocate(*root)
	h := At(root)
	if h.Encoding() != Hashtable {
		*h.small().ref = arena.Relocate(*h.small().ref)
		return 0
	}
	l := h.large()
	if cursor == 0 {
		l.deadlines.relocate()
	}
	return l.fields.Compact(cursor, func(slot table.Slot) {
		item := arena.Relocate(slot.Item())
		if slot.Replace(item); isTimed(item) {
			l.deadlines.at(int(*positionOf(item))).item = item
		}
	})
}

func (Ops) HintTable(root arena.Ref) arena.Ref {
	if *arena.Peek[uint32](root) != uint32(Hashtable) {
		return 0
	}
	return root + tableAt
}

// HintTimedPack returns, with no lock, where a small hash with deadlines keeps its fields, or zero.
func HintTimedPack(root arena.Ref) arena.Ref {
	if r := arena.Peek[timedRoot](root); r.tag == uint64(ListpackEx) {
		return r.pack
	}
	return 0
}
