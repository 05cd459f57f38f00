package set

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// Ops implements types.Ops and types.Indexed.
type Ops struct{}

var encodingNames = [...]string{Intset: "intset", Listpack: "listpack", Hashtable: "hashtable"}

func (Ops) Len(root arena.Ref) int         { return At(&root).Len() }
func (Ops) Encoding(root arena.Ref) string { return encodingNames[At(&root).Encoding()] }
func (Ops) Free(root arena.Ref)            { At(&root).Clear() }

func (Ops) Size(root arena.Ref, samples int) int {
	if s := At(&root); s.Encoding() == Hashtable {
		return arena.Size(root) + s.table().SizeWithItems(samples)
	}
	return arena.Size(root)
}

func (Ops) Clone(root arena.Ref) arena.Ref {
	s := At(&root)
	if s.Encoding() != Hashtable {
		return arena.Copy(s.Bytes())
	}
	clone := arena.New[header]()
	*At(&clone).table() = s.table().Clone()
	return clone
}

func (Ops) Compact(root *arena.Ref, cursor uint64) uint64 {
	*root = arena.Relocate(*root)
	if At(root).Encoding() != Hashtable {
		return 0
	}
	return At(root).table().Compact(cursor, func(slot table.Slot) { slot.Replace(arena.Relocate(slot.Item())) })
}

func (Ops) HintTable(root arena.Ref) arena.Ref {
	if *arena.Peek[uint32](root) != 0 {
		return 0
	}
	return root + tableAt
}
