package zset

import (
	"bytes"
	"math"
	"math/bits"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/table"
)

// A sortKey is a score as an integer with the same order. The two zeros share one.
type sortKey uint64

func keyOfScore(score float64) sortKey {
	if score == 0 {
		return 1 << 63
	}
	b := math.Float64bits(score)
	return sortKey(b ^ (uint64(int64(b)>>63) | 1<<63))
}

// An item is a member followed by its score. The table and the tree both point at it.
func newItem(member []byte, score float64) arena.Ref {
	item, rest := table.NewItem(member, arena.SizeOf[float64]())
	*arena.At[float64](rest) = score
	return item
}

func scoreOf(item arena.Ref) *float64 { return arena.At[float64](table.Rest(item)) }
func keyOf(item arena.Ref) sortKey    { return keyOfScore(*scoreOf(item)) }

// A probe is a place in the order. A search counts the items that it covers: those at or before it.
type probe struct {
	key    sortKey
	member []byte
	item   arena.Ref // the item at this place, if known, which is then never read
	by     criterion
}

type criterion uint8

const (
	byBoth criterion = iota
	byScore
	byMember      // for sets whose scores are all equal
	byMemberBelow // the same, without the member itself
)

func (p *probe) usesKey() bool { return p.by <= byScore }

func (p *probe) coversAll() bool { return p.by == byScore && p.key >= keyOfScore(math.Inf(1)) }

func (p *probe) covers(item arena.Ref) bool {
	if item == p.item {
		return true
	}
	if p.usesKey() {
		if key := keyOf(item); key != p.key {
			return key < p.key
		}
	}
	return p.coversMember(table.Key(item))
}

// coversMember decides for an entry whose score does not.
func (p *probe) coversMember(member []byte) bool {
	if p.by == byScore {
		return true
	}
	order := bytes.Compare(member, p.member)
	return order < 0 || order == 0 && p.by != byMemberBelow
}

const (
	leafSlots = 71
	leafSize  = 512
)

// A leaf holds items in order. Beside each it keeps 16 bits of its key, measured from base in steps of
// 1<<shift, so that a search reads only the items that those bits cannot tell from its probe.
type leaf struct {
	base   sortKey
	shift  uint8
	n      uint8
	coarse [leafSlots]uint16
	items  [leafSlots * arena.RefSize]byte
}

func (l *leaf) len() int                      { return int(l.n) }
func (l *leaf) item(i int) arena.Ref          { return arena.GetRef(l.items[i*arena.RefSize:]) }
func (l *leaf) setItem(i int, item arena.Ref) { arena.PutRef(l.items[i*arena.RefSize:], item) }

// loadLeaf asks for all of a leaf's lines at once, where a search would miss them one by one.
func loadLeaf(r arena.Ref) *leaf {
	var lines [leafSize / arena.CacheLine]arena.Ref
	for i := range lines {
		lines[i] = r + arena.Ref(i*arena.CacheLine)
	}
	arena.PrefetchAll(lines[:])
	return arena.At[leaf](r)
}

// prefetch asks for the items from one position up to another.
func (l *leaf) prefetch(from, to int) {
	const batch = 16
	var items [batch]arena.Ref
	for ; from < to; from += batch {
		n := min(batch, to-from)
		for i := range n {
			items[i] = l.item(from + i)
		}
		arena.PrefetchAll(items[:n])
	}
}

// coarsen never reverses the order of two keys. It saturates for a key outside the leaf's frame.
func (l *leaf) coarsen(key sortKey) (coarse uint16, inFrame bool) {
	if key < l.base {
		return 0, false
	}
	steps := (key - l.base) >> l.shift
	return uint16(min(steps, math.MaxUint16)), steps <= math.MaxUint16
}

// reframe fits the frame to the items, with as much again to spare, and so has to read them all.
func (l *leaf) reframe() {
	l.prefetch(0, l.len())
	low, high := keyOf(l.item(0)), keyOf(l.item(l.len()-1))
	span := high - low
	l.base = low - min(low, span/2)
	l.shift = uint8(min(max(bits.Len64(uint64(span))+1, 16), 64) - 16)
	for i := range l.len() {
		l.coarse[i], _ = l.coarsen(keyOf(l.item(i)))
	}
}

// sharpen reframes a leaf that splits have left with a sliver of its frame.
func (l *leaf) sharpen() {
	const sliver = 2048
	if l.n > 0 && l.shift > 0 && l.coarse[l.n-1]-l.coarse[0] < sliver {
		l.reframe()
	}
}

// search returns the number of items that p covers.
func (l *leaf) search(p *probe) int {
	low, high := 0, l.len()
	if p.usesKey() {
		coarse, _ := l.coarsen(p.key)
		low, high = equalRun(l.coarse[:l.n], coarse)
	}
	return low + covered(p, high-low, func(i int) arena.Ref { return l.item(low + i) })
}

// searchFrom is search for a probe that is likely to end soon after a position, and returns no less than that.
func (l *leaf) searchFrom(at int, p *probe) int {
	if p.usesKey() {
		return max(at, l.search(p))
	}
	for step := 2; at < l.len(); step *= 6 {
		last := min(at+step, l.len()) - 1
		if !p.covers(l.item(last)) {
			return at + covered(p, last-at, func(i int) arena.Ref { return l.item(at + i) })
		}
		at = last + 1
	}
	return at
}

// covered returns how many of n items in order p covers.
func covered(p *probe, n int, item func(int) arena.Ref) int {
	low := 0
	for low < n {
		if middle := (low + n) >> 1; p.covers(item(middle)) {
			low = middle + 1
		} else {
			n = middle
		}
	}
	return low
}

// equalRun returns where the keys that equal key start and end. It takes no branch on the way to the start.
func equalRun[K uint16 | sortKey](keys []K, key K) (start, end int) {
	for n := len(keys); n > 0; n >>= 1 {
		_, less := bits.Sub64(uint64(keys[start+n>>1]), uint64(key), 0)
		start += (n - n>>1) & -int(less)
	}
	if start < len(keys) && keys[len(keys)-1] == key {
		return start, len(keys)
	}
	for end = start; end < len(keys) && keys[end] == key; {
		end++
	}
	return start, end
}

func (l *leaf) insert(at int, key sortKey, item arena.Ref) {
	l.copyFrom(at+1, l, at, l.len())
	l.n++
	l.setItem(at, item)
	var inFrame bool
	if l.coarse[at], inFrame = l.coarsen(key); !inFrame {
		l.reframe()
	}
}

func (l *leaf) remove(at int) {
	l.copyFrom(at, l, at+1, l.len())
	l.n--
}

func (l *leaf) copyFrom(at int, source *leaf, from, to int) {
	copy(l.coarse[at:], source.coarse[from:to])
	copy(l.items[at*arena.RefSize:], source.items[from*arena.RefSize:to*arena.RefSize])
}

// split moves the items from a position on to a new leaf.
func (l *leaf) split(at int) arena.Ref {
	ref := arena.Alloc(leafSize)
	right := arena.At[leaf](ref)
	right.base, right.shift, right.n = l.base, l.shift, l.n-uint8(at)
	right.copyFrom(0, l, at, l.len())
	l.n = uint8(at)
	l.sharpen()
	right.sharpen()
	return ref
}

func (l *leaf) absorb(right *leaf) {
	l.copyFrom(l.len(), right, 0, right.len())
	l.n += right.n
	l.reframe()
}
