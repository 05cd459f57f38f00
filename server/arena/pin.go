package arena

import (
	"sync/atomic"

	"redkite.dev/redkite/server/checked"
)

// MinPinnable is the least size of an allocation that Pin accepts. No two such start in one page, so the
// record of that page can count who holds it.
const MinPinnable = pageSize

var firstPinnableClass = classOf(MinPinnable)

func (s *span) pinnable() bool { return s.state != spanSlab || s.class >= firstPinnableClass }

func owners(r Ref) *int32 { return &spans[r>>pageShift].owners }

func owned(r Ref) Ref {
	*owners(r) = 1
	return r
}

// Pin keeps an allocation readable until Unpin, even if it is freed meanwhile.
// Its owner must not change it in place while it is Pinned.
func Pin(r Ref) { atomic.AddInt32(owners(r), 1) }

// Pinned reports whether anyone but its owner is reading the allocation.
func Pinned(r Ref) bool { return spanOf(r).pinnable() && atomic.LoadInt32(owners(r)) > 1 }

// Unpin undoes Pin.
func Unpin(r Ref) {
	s := spanOf(r)
	if checked.Enabled && (atomic.LoadInt32(owners(r)) < 1 || s.state != spanSlab && (s.state != spanLarge || refOf(pageOf(r)) != r)) {
		panic("arena: free of something that is not allocated")
	}
	switch {
	case atomic.AddInt32(owners(r), -1) > 0:
	case s.state == spanSlab:
		heaps[s.heap].free(s, r)
	default:
		freeLarge(s, r)
	}
}
