package arena

import (
	"cmp"
	"slices"
)

// BeginCompaction picks the emptiest slabs whose contents fit in the free slots of the others, stops
// allocating from them, and returns their size in bytes. Owners then pass every allocation through
// Relocate, and each picked slab is freed as its last slot leaves.
func BeginCompaction() (bytes int64) { return BeginCompactionFrom(minSlabObject) }

// BeginCompactionFrom is BeginCompaction for allocations of at least a size.
func BeginCompactionFrom(size int) (bytes int64) {
	for i := range heaps {
		for class := classOf(size); class < classCount; class++ {
			bytes += heaps[i].drainSparse(class)
		}
	}
	return bytes
}

func (h *heap) drainSparse(class uint8) (bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := &classes[class]
	var open []uint32
	freeSlots := 0
	for first := uint32(h.open[class]); first != 0; first = spans[first].next {
		open = append(open, first)
		freeSlots += int(c.slots - spans[first].used)
	}
	slices.SortFunc(open, func(a, b uint32) int { return cmp.Compare(spans[a].used, spans[b].used) })
	for _, first := range open[:freeSlots/int(c.slots)] {
		h.open[class].remove(first)
		bytes += int64(c.pages) << pageShift
		if spans[first].used == 0 {
			pool.free(first)
			continue
		}
		spans[first].draining = true
		h.draining.push(first)
	}
	return bytes
}

// EndCompaction allocates again from the picked slabs that did not empty.
func EndCompaction() {
	for i := range heaps {
		h := &heaps[i]
		h.mu.Lock()
		for h.draining != 0 {
			first := uint32(h.draining)
			h.draining.remove(first)
			spans[first].draining = false
			h.open[spans[first].class].push(first)
		}
		h.mu.Unlock()
	}
}

// Relocate moves an allocation out of a slab that compaction is emptying, and returns where it is now.
// r may be nil.
func Relocate(r Ref) Ref {
	if r == 0 {
		return 0
	}
	s := spanOf(r)
	if !s.draining {
		return r
	}
	size := int(classes[s.class].size)
	moved := heaps[s.heap].alloc(s.class)
	copy(moved.Bytes(size), r.Bytes(size))
	Free(r)
	return moved
}
