package arena

import (
	"sync"
	"unsafe"

	"redkite.dev/redkite/server/checked"
)

const heapCount = 16

// A heap carves slabs into slots for the processors that map to it.
type heap struct {
	mu         sync.Mutex
	id         uint8
	unreported int64                // bytes allocated that usedBytes does not have yet
	open       [classCount]spanList // slabs with a free slot
	draining   spanList
	_          [64]byte
}

var heaps [heapCount]heap

func init() {
	for i := range heaps {
		heaps[i].id = uint8(i)
	}
}

func localHeap() *heap { return &heaps[uint(Processor())%heapCount] }

func freeLink(slot Ref) *uint32 { return (*uint32)(unsafe.Add(base, slot)) }

func (h *heap) alloc(class uint8) Ref {
	c := &classes[class]
	h.mu.Lock()
	first := uint32(h.open[class])
	if first == 0 {
		first = h.newSlab(class)
	}
	s, r := &spans[first], refOf(first)
	reused := s.freeSlot != 0
	if reused {
		r += Ref(s.freeSlot - 1)
		s.freeSlot = *freeLink(r)
	} else {
		r += Ref(s.carved) * Ref(c.size)
		s.carved++
	}
	if s.used++; s.used == c.slots {
		h.open[class].remove(first)
	}
	h.count(int64(c.size))
	h.mu.Unlock()
	if checked.Enabled {
		scramble(r, int(c.size), reused)
	}
	if class >= firstPinnableClass {
		return owned(r)
	}
	return r
}

func (h *heap) newSlab(class uint8) uint32 {
	pages := classes[class].pages
	first := pool.alloc(pages, spanSlab)
	// The first and last are marked already, and neighbours read those under the pool's lock.
	for page := first + 1; page < first+pages-1; page++ {
		firstPage[page] = first
	}
	spans[first].class, spans[first].heap = class, h.id
	h.open[class].push(first)
	return first
}

func (h *heap) free(s *span, r Ref) {
	c, first := &classes[s.class], pageOf(r)
	h.mu.Lock()
	if checked.Enabled {
		poisonSlot(s, r)
	}
	*freeLink(r) = s.freeSlot
	s.freeSlot = uint32(r-refOf(first)) + 1
	s.used--
	switch list := &h.open[s.class]; {
	case s.draining:
		if s.used == 0 {
			h.draining.remove(first)
			pool.free(first)
		}
	case s.used == c.slots-1:
		list.push(first)
	case s.used == 0 && uint32(*list) != first: // the head stays, or one key set and deleted would churn pages
		list.remove(first)
		pool.free(first)
	}
	h.count(-int64(c.size))
	h.mu.Unlock()
}

func (h *heap) dropEmptySlabs() {
	const maxVisits = 8 // only a slab that was the head can be empty, so those are near the front
	h.mu.Lock()
	defer h.mu.Unlock()
	for class := range h.open {
		for first, visits := uint32(h.open[class]), 0; first != 0 && visits < maxVisits; visits++ {
			next := spans[first].next
			if spans[first].used == 0 {
				h.open[class].remove(first)
				pool.free(first)
			}
			first = next
		}
	}
}
