package stream

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/types/listpack"
)

// Ops is the stream's types.Ops.
type Ops struct{}

// compactStep is how many allocations one call of Compact passes to arena.Relocate.
const compactStep = 4096

// visitor is given the place of an allocation once nothing under it remains to be visited.
type visitor func(r *arena.Ref)

func free(r *arena.Ref) { arena.Free(*r) }

func (v visitor) page(r *arena.Ref, _ bool) { v(r) }

// allocations visits everything under a group.
func (g *Group) allocations(visit visitor) {
	g.pending.pages(visit.page)
	g.byAge.pages(visit.page)
	records := g.consumers.records()
	for i := range records {
		c := arena.At[Consumer](records[i])
		c.pending.pages(visit.page)
		visit(&c.text)
		visit(&records[i])
	}
	if g.consumers.array != 0 {
		visit(&g.consumers.array)
	}
	visit(&g.text)
}

// groupAllocations visits the stream's groups and everything under them.
func (s *Stream) groupAllocations(visit visitor) {
	records := s.groups.records()
	for i := range records {
		arena.At[Group](records[i]).allocations(visit)
		visit(&records[i])
	}
	if s.groups.array != 0 {
		visit(&s.groups.array)
	}
}

func visitNodes(leaf arena.Ref, visit visitor) {
	items := itemsOf[arena.Ref](leaf)
	for i := range items {
		visit(&items[i].value)
	}
}

// Len implements types.Ops. It counts what takes time to free, pending entries included.
func (Ops) Len(root arena.Ref) int {
	n := At(root).length
	for g := range At(root).Groups {
		n += 1 + g.PendingCount() + g.ConsumerCount()
	}
	return n
}

// HintLines returns the places that a command on a stream is likely to read after the root. It runs
// without the lock on a root that may be garbage.
func HintLines(root arena.Ref) [6]arena.Ref {
	s := arena.Peek[Stream](root)
	oldest := s.hintStart + arena.Ref(s.trimmed) + 32 // about where a short stream's first entry is
	return [...]arena.Ref{s.nodes.root, s.nodes.root + 31, s.hintStart, oldest, s.hintEnd, s.hintEnd + 64}
}

// Encoding implements types.Ops.
func (Ops) Encoding(arena.Ref) string { return "stream" }

// Size implements types.Ops. Its samples are nodes.
func (Ops) Size(root arena.Ref, samples int) int {
	s, size := At(root), arena.Size(root)
	add := visitor(func(r *arena.Ref) { size += arena.Size(*r) })
	s.groupAllocations(add)
	s.nodes.pages(add.page)
	sampled, bytes := 0, 0
	s.nodes.walk(ID{}, func(_ ID, r *arena.Ref) bool {
		sampled, bytes = sampled+1, bytes+arena.Size(*r)
		return sampled != samples
	})
	return size + bytes*s.nodes.count/max(sampled, 1)
}

// Clone implements types.Ops.
func (Ops) Clone(root arena.Ref) arena.Ref {
	cloneRoot := New()
	s, clone := At(root), At(cloneRoot)
	*clone = *s
	clone.nodes, clone.groups = tree[arena.Ref]{}, roster{}
	s.Nodes(func(base ID, p listpack.Pack) bool {
		place, _ := clone.nodes.insert(base)
		*place = arena.Copy(p)
		return true
	})
	for g := range s.Groups {
		g.copyTo(clone.AddGroup(g.Name(), g.LastID, g.EntriesRead))
	}
	return cloneRoot
}

func (g *Group) copyTo(clone *Group) {
	twins := make(map[*Consumer]*Consumer, g.ConsumerCount())
	for c := range g.Consumers {
		twins[c] = clone.AddConsumer(c.Name(), c.Seen)
		twins[c].Active = c.Active
	}
	g.pending.walk(ID{}, func(id ID, d *Delivery) bool {
		twin := clone.Assign(id, twins[d.Owner()], d.time)
		twin.Count, twin.turn = d.Count, d.turn
		return true
	})
	clone.turns = g.turns
}

// Free implements types.Ops.
func (Ops) Free(root arena.Ref) {
	At(root).groupAllocations(free)
	At(root).nodes.pages(func(r *arena.Ref, leaf bool) {
		if leaf {
			visitNodes(*r, free)
		}
		free(r)
	})
	arena.Free(root)
}

// Compact implements types.Ops. The cursor counts allocations, with a leaf of nodes as fanout more.
func (Ops) Compact(root *arena.Ref, cursor uint64) uint64 {
	*root = arena.Relocate(*root)
	s, passed := At(*root), uint64(0)
	due := func(weight uint64) bool {
		passed += weight
		return cursor < passed && passed <= cursor+compactStep
	}
	relocate := func(r *arena.Ref) { *r = arena.Relocate(*r) }
	relocateDue := func(r *arena.Ref) {
		if due(1) {
			relocate(r)
		}
	}
	s.nodes.pages(func(r *arena.Ref, leaf bool) {
		if leaf && due(fanout) {
			visitNodes(*r, relocate)
		}
		relocateDue(r)
	})
	s.groupAllocations(relocateDue)
	for g := range s.Groups {
		g.followMoves()
	}
	if passed <= cursor+compactStep {
		return 0
	}
	return cursor + compactStep
}

// followMoves points deliveries at the consumers that have moved.
func (g *Group) followMoves() {
	for _, r := range g.consumers.records() {
		if c := arena.At[Consumer](r); c.self != r {
			c.self = r
			g.WalkPending(c, ID{}, func(_ ID, d *Delivery) bool {
				d.owner = r
				return true
			})
		}
	}
}
