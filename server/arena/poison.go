package arena

import (
	"bytes"
	"fmt"
)

// What the checked build writes over memory, so that a read of it gives an answer that tests notice.
const (
	poisonByte = 0xdd // freed
	junkByte   = 0xaa // allocated and not yet written
	linkSize   = 4    // a freed slot starts with the link to the next
)

func fill(r Ref, n int, with byte) {
	b := space[r:][:n]
	b[0] = with
	for done := 1; done < n; done *= 2 {
		copy(b[done:], b[:done])
	}
}

func poisoned(slot Ref, size int) bool {
	return bytes.Count(space[slot:][linkSize:size], []byte{poisonByte}) == size-linkSize
}

func scramble(r Ref, size int, wasFreed bool) {
	if wasFreed && !poisoned(r, size) {
		panic(fmt.Sprintf("arena: %#x was written after it was freed", r))
	}
	fill(r, size, junkByte)
}

func poisonSlot(s *span, r Ref) {
	size, slab := int(classes[s.class].size), refOf(pageOf(r))
	if int(r-slab)%size != 0 {
		panic(fmt.Sprintf("arena: free of %#x, which is inside an allocation", r))
	}
	if poisoned(r, size) {
		for link := s.freeSlot; link != 0; link = *freeLink(slab + Ref(link-1)) {
			if slab+Ref(link-1) == r {
				panic(fmt.Sprintf("arena: %#x freed twice", r))
			}
		}
	}
	fill(r, size, poisonByte)
}

// assertLive catches a view of nil, and one that runs over the end of its slot.
func assertLive(r Ref, n int) {
	if n == 0 {
		return
	}
	if r < pageSize {
		panic("arena: view of nil")
	}
	first := pageOf(r)
	s, offset := &spans[first], int(r-refOf(first))
	// The inner pages of a large allocation keep whatever firstPage said before, hence the range check.
	if s.state != spanSlab || offset < 0 || offset >= int(s.pages)<<pageShift {
		return
	}
	if size := int(classes[s.class].size); offset%size+n > size {
		panic(fmt.Sprintf("arena: view of %d bytes at %#x runs past its %d-byte slot", n, r, size))
	}
}
