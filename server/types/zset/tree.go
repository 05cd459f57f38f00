package zset

import "redkite.dev/redkite/server/arena"

const (
	innerSlots = 31
	// maxHeight is out of reach: each level takes at least 15 times the insertions of the one below.
	maxHeight = 12
)

// An inner node has, for each child, the key and item that come first under it and the number of items.
type inner struct {
	n        int
	keys     [innerSlots]sortKey
	children [innerSlots]arena.Ref
	counts   [innerSlots]int
	firsts   [innerSlots]arena.Ref
}

// search returns the child in which the items that p covers end.
func (in *inner) search(p *probe) int {
	low, high := 0, in.n-1
	if p.usesKey() {
		low, high = equalRun(in.keys[1:in.n], p.key)
	}
	if p.by == byScore {
		return high
	}
	return low + covered(p, high-low, func(i int) arena.Ref { return in.firsts[1+low+i] })
}

func (in *inner) copyFrom(at int, source *inner, from, to int) {
	copy(in.keys[at:], source.keys[from:to])
	copy(in.children[at:], source.children[from:to])
	copy(in.counts[at:], source.counts[from:to])
	copy(in.firsts[at:], source.firsts[from:to])
}

// adopt makes child, which has that many levels below it, the child at i.
func (in *inner) adopt(i int, child arena.Ref, height int) {
	in.children[i] = child
	if height == 0 {
		l := arena.At[leaf](child)
		in.keys[i], in.firsts[i], in.counts[i] = keyOf(l.item(0)), l.item(0), l.len()
		return
	}
	below := arena.At[inner](child)
	in.keys[i], in.firsts[i], in.counts[i] = below.keys[0], below.firsts[0], below.countBefore(below.n)
}

func (in *inner) insert(i int, child arena.Ref, height int) {
	in.copyFrom(i+1, in, i, in.n)
	in.n++
	in.adopt(i, child, height)
}

// drop frees the child at i, which holds nothing any more.
func (in *inner) drop(i int) {
	arena.Free(in.children[i])
	in.copyFrom(i, in, i+1, in.n)
	in.n--
}

func (in *inner) countBefore(i int) (count int) {
	for _, c := range in.counts[:i] {
		count += c
	}
	return count
}

// fill returns the slots that a node uses, and those that it has.
func fill(node arena.Ref, height int) (used, slots int) {
	if height == 0 {
		return arena.At[leaf](node).len(), leafSlots
	}
	return arena.At[inner](node).n, innerSlots
}

// merge joins the children at i and after it if they leave room to spare in one node.
func (in *inner) merge(i, height int) bool {
	if i < 0 || i+1 >= in.n {
		return false
	}
	left, right := in.children[i], in.children[i+1]
	used, slots := fill(left, height)
	if more, _ := fill(right, height); used+more > slots*7/8 {
		return false
	}
	if height == 0 {
		arena.At[leaf](left).absorb(arena.At[leaf](right))
	} else {
		into, from := arena.At[inner](left), arena.At[inner](right)
		into.copyFrom(into.n, from, 0, from.n)
		into.n += from.n
	}
	in.counts[i] += in.counts[i+1]
	in.drop(i + 1)
	return true
}

// A tree is a counted B+ tree of items. Nodes know neither parent nor sibling, so one can move freely.
// No node is empty, except a root that is a leaf.
type tree struct {
	root   arena.Ref
	height int // the levels of inner nodes
}

// A path is a position in a tree, valid until the tree changes. Index 0 is the leaf's parent.
type path struct {
	height  int
	nodes   [maxHeight]arena.Ref
	indexes [maxHeight]uint8
	leaf    arena.Ref
	at      int
}

func (p *path) step(level int) (*inner, int) {
	return arena.At[inner](p.nodes[level]), int(p.indexes[level])
}

func (p *path) item() arena.Ref { return arena.At[leaf](p.leaf).item(p.at) }

func (p *path) rank() int {
	rank := p.at
	for level := range p.height {
		in, i := p.step(level)
		rank += in.countBefore(i)
	}
	return rank
}

// seek sets p just after the last item that target covers, in that item's leaf.
func (t *tree) seek(p *path, target *probe) {
	node := t.root
	for level := t.height - 1; level >= 0; level-- {
		in := arena.At[inner](node)
		i := in.search(target)
		p.nodes[level], p.indexes[level], node = node, uint8(i), in.children[i]
	}
	p.height, p.leaf, p.at = t.height, node, loadLeaf(node).search(target)
}

// seekItem sets p at an item of the tree.
func (t *tree) seekItem(p *path, key sortKey, member []byte, item arena.Ref) {
	t.seek(p, &probe{key: key, member: member, item: item})
	p.at--
}

// seekRank sets p at the item that has rank items before it.
func (t *tree) seekRank(p *path, rank int) {
	node := t.root
	for level := t.height - 1; level >= 0; level-- {
		in, i := arena.At[inner](node), 0
		for ; rank >= in.counts[i]; i++ {
			rank -= in.counts[i]
		}
		p.nodes[level], p.indexes[level], node = node, uint8(i), in.children[i]
	}
	p.height, p.leaf, p.at = t.height, node, rank
}

// count returns the number of items that target covers.
func (t *tree) count(target *probe) int {
	var p path
	t.seek(&p, target)
	return p.rank()
}

// cross moves p to the near end of the next leaf in a direction of 1 or -1. There must be one.
func (p *path) cross(direction int) {
	level := 0
	in, i := p.step(level)
	for uint(i+direction) >= uint(in.n) {
		level++
		in, i = p.step(level)
	}
	for i += direction; level > 0; level-- {
		p.indexes[level], p.nodes[level-1] = uint8(i), in.children[i]
		in = arena.At[inner](in.children[i])
		i = nearEnd(in.n, direction)
	}
	p.indexes[0], p.leaf = uint8(i), in.children[i]
	p.at = nearEnd(loadLeaf(p.leaf).len(), direction)
}

func nearEnd(n, direction int) int {
	if direction > 0 {
		return 0
	}
	return n - 1
}

// setFirst tells the nodes from a level up of the item that now comes first under p's child there.
func (p *path) setFirst(level int, key sortKey, item arena.Ref) {
	for ; level < p.height; level++ {
		in, i := p.step(level)
		if in.keys[i], in.firsts[i] = key, item; i > 0 {
			return
		}
	}
}

func (p *path) addToCounts(delta int) {
	for level := range p.height {
		in, i := p.step(level)
		in.counts[i] += delta
	}
}

// splitPoint halves a leaf, except at either end of the tree: ordered input then leaves full leaves.
func (p *path) splitPoint() int {
	if p.at == 0 {
		return 0
	}
	last := p.at == leafSlots
	for level := 0; last && level < p.height; level++ {
		in, i := p.step(level)
		last = i == in.n-1
	}
	if last {
		return leafSlots
	}
	return leafSlots / 2
}

func (t *tree) insert(item arena.Ref, score float64, member []byte) {
	var p path
	key := keyOfScore(score)
	t.seek(&p, &probe{key: key, member: member})
	t.insertAt(&p, key, item)
}

// append adds an item that comes after all the others.
func (t *tree) append(item arena.Ref, score float64) {
	p := path{height: t.height, leaf: t.root}
	for level := t.height - 1; level >= 0; level-- {
		in := arena.At[inner](p.leaf)
		p.nodes[level], p.indexes[level], p.leaf = p.leaf, uint8(in.n-1), in.children[in.n-1]
	}
	p.at = arena.At[leaf](p.leaf).len()
	t.insertAt(&p, keyOfScore(score), item)
}

func (t *tree) insertAt(p *path, key sortKey, item arena.Ref) {
	p.addToCounts(+1)
	if p.at == 0 {
		p.setFirst(0, key, item)
	}
	l := arena.At[leaf](p.leaf)
	if l.len() < leafSlots {
		l.insert(p.at, key, item)
		return
	}
	cut := p.splitPoint()
	right := l.split(cut)
	if p.at <= cut && cut < leafSlots {
		l.insert(p.at, key, item)
	} else {
		arena.At[leaf](right).insert(p.at-cut, key, item)
	}
	t.link(p, right)
}

// link adds the node that was split from p's leaf, and splits the full nodes above it.
func (t *tree) link(p *path, right arena.Ref) {
	const kept = innerSlots / 2
	for level := range p.height {
		in, i := p.step(level)
		in.adopt(i, in.children[i], level)
		if in.n < innerSlots {
			in.insert(i+1, right, level)
			return
		}
		ref := arena.Alloc(arena.SizeOf[inner]())
		sibling := arena.At[inner](ref)
		sibling.copyFrom(0, in, kept, innerSlots)
		in.n, sibling.n = kept, innerSlots-kept
		if i < kept {
			in.insert(i+1, right, level)
		} else {
			sibling.insert(i+1-kept, right, level)
		}
		right = ref
	}
	ref := arena.New[inner]()
	root := arena.At[inner](ref)
	root.insert(0, t.root, t.height)
	root.insert(1, right, t.height)
	t.root = ref
	t.height++
}

// remove takes out the item at p, and does not free it.
func (t *tree) remove(p *path) {
	l := arena.At[leaf](p.leaf)
	l.remove(p.at)
	p.addToCounts(-1)
	if p.at == 0 && l.n > 0 {
		p.setFirst(0, keyOf(l.item(0)), l.item(0))
	}
	for level := range p.height {
		in, i := p.step(level)
		used, slots := fill(in.children[i], level)
		if used == 0 {
			if in.drop(i); i == 0 && in.n > 0 {
				p.setFirst(level+1, in.keys[0], in.firsts[0])
			}
		} else if used > slots/3 || in.n > 1 && !in.merge(i, level) && !in.merge(i-1, level) {
			return
		}
	}
	for t.height > 0 && arena.At[inner](t.root).n == 1 {
		old := t.root
		t.root = arena.At[inner](old).children[0]
		t.height--
		arena.Free(old)
	}
}

// replace puts item where p's item was before it moved.
func (p *path) replace(item arena.Ref) {
	arena.At[leaf](p.leaf).setItem(p.at, item)
	if p.at == 0 {
		p.setFirst(0, keyOf(item), item)
	}
}

// relocate passes the nodes on the way to a rank through the arena, and returns the rank after that leaf.
func (t *tree) relocate(rank int) int {
	var p path
	t.seekRank(&p, rank)
	node := &t.root
	for level := t.height - 1; level >= 0; level-- {
		*node = arena.Relocate(*node)
		node = &arena.At[inner](*node).children[p.indexes[level]]
	}
	*node = arena.Relocate(*node)
	return rank - p.at + arena.At[leaf](*node).len()
}

// eachNode visits the nodes under node, children first. It reads no leaf.
func eachNode(node arena.Ref, height int, visit func(node arena.Ref, height int)) {
	if height > 0 {
		in := arena.At[inner](node)
		for _, child := range in.children[:in.n] {
			eachNode(child, height-1, visit)
		}
	}
	visit(node, height)
}
