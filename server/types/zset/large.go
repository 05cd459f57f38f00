package zset

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// large is the root of a set past the limits: a table finds an item by member, and a tree by order.
type large struct {
	members table.Table
	order   tree
}

// largeBit is set in the root Ref of a large set. An allocation's own Ref is even.
const largeBit = 1

func newLarge(count int) arena.Ref {
	ref := arena.New[large]()
	l := arena.At[large](ref)
	l.members.Reserve(count)
	l.order.root = arena.AllocZeroed(leafSize)
	return ref | largeBit
}

func largeAt(root arena.Ref) *large { return arena.At[large](root &^ largeBit) }

func (l *large) find(member []byte) arena.Ref {
	_, item := l.members.Find(table.Hash(member), member)
	return item
}

// insert adds a member that is not in the set.
func (l *large) insert(hash uint64, member []byte, score float64) {
	item := newItem(member, score)
	l.members.Insert(hash, item)
	l.order.insert(item, score, member)
}

// append adds a member that comes after all the others.
func (l *large) append(member []byte, score float64) {
	item := newItem(member, score)
	l.members.Insert(table.Hash(member), item)
	l.order.append(item, score)
}

func (l *large) add(member []byte, score float64, mode Mode) (float64, Outcome) {
	hash := table.Hash(member)
	_, item := l.members.Find(hash, member)
	if item == 0 {
		if mode&OnlyExisting != 0 {
			return 0, Refused
		}
		l.insert(hash, member, score)
		return score, Added
	}
	stored := scoreOf(item)
	score, outcome := mode.update(*stored, score)
	if outcome == Updated {
		l.unlink(item, member)
		*stored = score
		l.order.insert(item, score, member)
	}
	return score, outcome
}

func (l *large) unlink(item arena.Ref, member []byte) {
	var p path
	l.order.seekItem(&p, keyOf(item), member, item)
	l.order.remove(&p)
}

func (l *large) remove(member []byte) bool {
	hash := table.Hash(member)
	slot, item := l.members.Find(hash, member)
	if item == 0 {
		return false
	}
	l.members.Remove(hash, slot)
	l.unlink(item, member)
	arena.Free(item)
	return true
}

func (l *large) removeSpan(span Span) {
	const ahead = 4
	var p path
	for range span.Len() {
		l.order.seekRank(&p, span.From)
		if at := arena.At[leaf](p.leaf); p.at+ahead < at.len() {
			arena.Prefetch(at.item(p.at + ahead))
		}
		item := p.item()
		member := table.Key(item)
		hash := table.Hash(member)
		slot, _ := l.members.Find(hash, member)
		l.members.Remove(hash, slot)
		l.order.remove(&p)
		arena.Free(item)
	}
}

func (l *large) rank(member []byte) (rank int, score float64, found bool) {
	item := l.find(member)
	if item == 0 {
		return 0, 0, false
	}
	score = *scoreOf(item)
	return l.order.count(&probe{key: keyOfScore(score), member: member, item: item}) - 1, score, true
}
