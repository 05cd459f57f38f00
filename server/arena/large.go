package arena

import (
	"sync/atomic"

	"redkite.dev/redkite/server/checked"
)

// MinPinnable is the least size of an allocation that Pin accepts.
const MinPinnable = maxSlabObject + 1

func allocLarge(n int) Ref {
	pages := pagesFor(n)
	first := pool.alloc(uint32(pages), spanLarge)
	spans[first].owners = 1
	usedBytes.Add(int64(pages) << pageShift)
	if checked.Enabled {
		scramble(refOf(first), maxSlabObject, false)
	}
	return refOf(first)
}

// Pin keeps a large allocation readable until Unpin, even if it is freed meanwhile.
// Its owner must not change it in place while it is Pinned.
func Pin(r Ref) { atomic.AddInt32(&spanOf(r).owners, 1) }

// Pinned reports whether anyone but its owner is reading the allocation.
func Pinned(r Ref) bool {
	s := spanOf(r)
	return s.state == spanLarge && atomic.LoadInt32(&s.owners) > 1
}

// Unpin undoes Pin.
func Unpin(r Ref) {
	s := spanOf(r)
	if checked.Enabled && (s.state != spanLarge || refOf(pageOf(r)) != r) {
		panic("arena: free of something that is not allocated")
	}
	if atomic.AddInt32(&s.owners, -1) > 0 {
		return
	}
	if checked.Enabled {
		fill(r, maxSlabObject, poisonByte)
	}
	usedBytes.Add(-int64(s.pages) << pageShift)
	pool.free(pageOf(r))
}
