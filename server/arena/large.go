package arena

import "redkite.dev/redkite/server/checked"

func allocLarge(n int) Ref {
	pages := pagesFor(n)
	first := pool.alloc(uint32(pages), spanLarge)
	usedBytes.Add(int64(pages) << pageShift)
	if checked.Enabled {
		scramble(refOf(first), maxSlabObject, false)
	}
	return owned(refOf(first))
}

func freeLarge(s *span, r Ref) {
	if checked.Enabled {
		fill(r, maxSlabObject, poisonByte)
	}
	usedBytes.Add(-int64(s.pages) << pageShift)
	pool.free(pageOf(r))
}
