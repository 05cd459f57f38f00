package arena

import "golang.org/x/sys/unix"

// Warm makes one more run of free pages resident, unless so many bytes are, and reports whether it did. It lets
// another core take the page faults of a bulk load, and with no lock held. Release undoes what goes unused.
func Warm(bytes int) bool {
	const pages = 2 << 20 >> pageShift
	first := pool.takeCold(pages, bytes>>pageShift)
	if first == 0 {
		return false
	}
	err := unix.Madvise(space[int(first)<<pageShift:][:pages<<pageShift], unix.MADV_POPULATE_WRITE)
	pool.free(first)
	return err == nil // a kernel before 5.14 refuses
}

func (p *pageHeap) takeCold(pages uint32, enough int) (first uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dirty.pages >= enough {
		return 0
	}
	return p.takeClean(pages, spanLarge)
}
