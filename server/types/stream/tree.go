package stream

import "redkite.dev/redkite/server/arena"

const fanout = 32

// tree is a B+tree from IDs to values, tuned for inserts at the end and deletes at the start.
// No page is empty. Pointers to values are ended by an insert or a delete.
type tree[V any] struct {
	root   arena.Ref
	count  int
	height int // zero if the root is a leaf
}

// item is a value in a leaf. In a branch it is a child with a lower bound for that child's IDs, which
// means nothing for the first child.
type item[V any] struct {
	value V
	id    ID
}

// page precedes the items of a leaf or a branch. Only a root has room for fewer than fanout.
type page struct{ count, capacity uint32 }

const pageHeader = 8

func itemsOf[V any](r arena.Ref) []item[V] {
	return arena.Slice[item[V]](r+pageHeader, int(arena.At[page](r).count))
}

func childrenOf(r arena.Ref) []item[arena.Ref] { return itemsOf[arena.Ref](r) }

func newPage[V any](capacity int, items []item[V]) arena.Ref {
	r := arena.Alloc(pageHeader + capacity*arena.SizeOf[item[V]]())
	*arena.At[page](r) = page{uint32(len(items)), uint32(capacity)}
	copy(itemsOf[V](r), items)
	return r
}

// above returns how many items have an ID of at most id.
func above[V any](items []item[V], id ID) int {
	lo, hi := 0, len(items)
	if hi == 0 || !id.Less(items[hi-1].id) {
		return hi
	}
	for lo < hi {
		if mid := (lo + hi) >> 1; id.Less(items[mid].id) {
			hi = mid
		} else {
			lo = mid + 1
		}
	}
	return lo
}

func childFor(children []item[arena.Ref], id ID) int { return above(children[1:], id) }

func (t *tree[V]) find(id ID) *V {
	if t.count == 0 {
		return nil
	}
	r := t.root
	for range t.height {
		children := childrenOf(r)
		r = children[childFor(children, id)].value
	}
	items := itemsOf[V](r)
	if i := above(items, id) - 1; i >= 0 && items[i].id == id {
		return &items[i].value
	}
	return nil
}

func (t *tree[V]) first() *item[V] { return &firstLeaf[V](t.root, t.height)[0] }

func (t *tree[V]) last() *item[V] {
	items := lastLeaf[V](t.root, t.height)
	return &items[len(items)-1]
}

func firstLeaf[V any](r arena.Ref, height int) []item[V] {
	for range height {
		r = childrenOf(r)[0].value
	}
	return itemsOf[V](r)
}

func lastLeaf[V any](r arena.Ref, height int) []item[V] {
	for range height {
		children := childrenOf(r)
		r = children[len(children)-1].value
	}
	return itemsOf[V](r)
}

// from returns the first item at or after id, with the rest of its leaf.
func (t *tree[V]) from(id ID) []item[V] {
	if t.count == 0 {
		return nil
	}
	r, later, laterHeight := t.root, arena.Ref(0), 0
	for height := t.height; height > 0; height-- {
		children := childrenOf(r)
		i := childFor(children, id)
		if i+1 < len(children) {
			later, laterHeight = children[i+1].value, height-1
		}
		r = children[i].value
	}
	items := itemsOf[V](r)
	i := above(items, id)
	if i > 0 && items[i-1].id == id {
		i--
	}
	if i == len(items) && later != 0 {
		return firstLeaf[V](later, laterHeight)
	}
	return items[i:]
}

// after is from for the IDs above id.
func (t *tree[V]) after(id ID) []item[V] {
	if next, ok := id.Next(); ok {
		return t.from(next)
	}
	return nil
}

// floor returns the last item at or before id, or nil.
func (t *tree[V]) floor(id ID) *item[V] {
	if t.count == 0 {
		return nil
	}
	r, earlier, earlierHeight := t.root, arena.Ref(0), 0
	for height := t.height; height > 0; height-- {
		children := childrenOf(r)
		i := childFor(children, id)
		if i > 0 {
			earlier, earlierHeight = children[i-1].value, height-1
		}
		r = children[i].value
	}
	items := itemsOf[V](r)
	if items = items[:above(items, id)]; len(items) == 0 {
		if earlier == 0 {
			return nil
		}
		items = lastLeaf[V](earlier, earlierHeight)
	}
	return &items[len(items)-1]
}

// walk yields the items from id on. The tree must not gain or lose items meanwhile.
func (t *tree[V]) walk(id ID, yield func(ID, *V) bool) {
	for items := t.from(id); len(items) > 0; items = t.after(items[len(items)-1].id) {
		for i := range items {
			if !yield(items[i].id, &items[i].value) {
				return
			}
		}
	}
}

// insert returns the value of an ID, which is zero if it had to be added.
func (t *tree[V]) insert(id ID) (value *V, added bool) {
	if t.root == 0 {
		t.root = newPage[V](1, nil)
	}
	value, added, sibling := insertUnder[V](&t.root, t.height, id, true)
	if sibling.value != 0 {
		t.root = newPage(4, []item[arena.Ref]{{value: t.root}, sibling})
		t.height++
	}
	if added {
		t.count++
	}
	return value, added
}

func insertUnder[V any](r *arena.Ref, height int, id ID, rightmost bool) (value *V, added bool, sibling item[arena.Ref]) {
	if height == 0 {
		items := itemsOf[V](*r)
		i := above(items, id)
		if i > 0 && items[i-1].id == id {
			return &items[i-1].value, false, sibling
		}
		value, sibling = insertAt(r, i, item[V]{id: id}, rightmost)
		return value, true, sibling
	}
	children := childrenOf(*r)
	i := childFor(children, id)
	value, added, sibling = insertUnder[V](&children[i].value, height-1, id, rightmost && i == len(children)-1)
	if sibling.value != 0 {
		_, sibling = insertAt(r, i+1, sibling, rightmost)
	}
	return value, added, sibling
}

// insertAt puts an item in a page, and returns the page's new right neighbour if it had to split.
func insertAt[V any](r *arena.Ref, i int, added item[V], rightmost bool) (value *V, sibling item[arena.Ref]) {
	target, items := *r, itemsOf[V](*r)
	switch {
	case len(items) == fanout:
		kept := fanout / 2
		if rightmost && i == fanout {
			kept = fanout // so that rising IDs fill their pages
		}
		sibling.value = newPage(fanout, items[kept:])
		arena.At[page](target).count = uint32(kept)
		if i > kept || kept == fanout {
			target, i = sibling.value, i-kept
		}
	case len(items) == int(arena.At[page](target).capacity):
		target = newPage(min(4*len(items), fanout), items)
		arena.Free(*r)
		*r = target
	}
	arena.At[page](target).count++
	items = itemsOf[V](target)
	copy(items[i+1:], items[i:])
	items[i] = added
	if sibling.value != 0 {
		sibling.id = itemsOf[V](sibling.value)[0].id
	}
	return &items[i].value, sibling
}

// remove deletes an ID and returns its value.
func (t *tree[V]) remove(id ID) (value V, found bool) {
	if t.count == 0 || !removeUnder(t.root, t.height, id, &value) {
		return value, false
	}
	t.count--
	for t.height > 0 && len(childrenOf(t.root)) == 1 {
		only := childrenOf(t.root)[0].value
		arena.Free(t.root)
		t.root = only
		t.height--
	}
	if t.count == 0 {
		arena.Free(t.root)
		*t = tree[V]{}
	}
	return value, true
}

func removeUnder[V any](r arena.Ref, height int, id ID, value *V) bool {
	if height == 0 {
		items := itemsOf[V](r)
		i := above(items, id) - 1
		if i < 0 || items[i].id != id {
			return false
		}
		*value = items[i].value
		removeAt[V](r, i)
		return true
	}
	children := childrenOf(r)
	i := childFor(children, id)
	if !removeUnder(children[i].value, height-1, id, value) {
		return false
	}
	switch left := arena.At[page](children[i].value).count; {
	case left == 0:
		arena.Free(children[i].value)
		removeAt[arena.Ref](r, i)
	case left > fanout/4 || len(children) == 1:
	case height == 1:
		joinIfSmall[V](r, max(i, 1), false)
	default:
		joinIfSmall[arena.Ref](r, max(i, 1), true)
	}
	return true
}

func removeAt[V any](r arena.Ref, i int) {
	items := itemsOf[V](r)
	copy(items[i:], items[i+1:])
	arena.At[page](r).count--
}

// joinIfSmall moves a branch's i-th child into the one before it.
func joinIfSmall[V any](parent arena.Ref, i int, branches bool) {
	children := childrenOf(parent)
	left, moved := children[i-1].value, itemsOf[V](children[i].value)
	kept := len(itemsOf[V](left))
	if kept+len(moved) > fanout*3/4 {
		return
	}
	if branches {
		moved[0].id = children[i].id
	}
	arena.At[page](left).count += uint32(len(moved))
	copy(itemsOf[V](left)[kept:], moved)
	arena.Free(children[i].value)
	removeAt[arena.Ref](parent, i)
}

// pages visits the place of every page, children first. visit may move or free the page.
func (t *tree[V]) pages(visit func(r *arena.Ref, leaf bool)) {
	if t.root != 0 {
		pagesUnder(&t.root, t.height, visit)
	}
}

func pagesUnder(r *arena.Ref, height int, visit func(*arena.Ref, bool)) {
	if height > 0 {
		children := childrenOf(*r)
		for i := range children {
			pagesUnder(&children[i].value, height-1, visit)
		}
	}
	visit(r, height == 0)
}
