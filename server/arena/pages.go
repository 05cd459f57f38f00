package arena

import (
	"math/bits"
	"sync"
)

// Runs of up to exactBins pages have a bin for each length, and longer ones a bin for each power of two.
const (
	exactBins = 64
	binCount  = exactBins + 32
)

// freeRuns holds the free spans of one state, merged with their neighbours of that state.
type freeRuns struct {
	state spanState
	bins  [binCount]spanList
	pages int
}

// pageHeap hands out runs of pages.
type pageHeap struct {
	mu           sync.Mutex
	dirty, clean freeRuns
	end          uint32 // pages up to here are writable
	inUse        int
	idle         int      // the fewest dirty pages there have been since the last Release
	regions      []region // one for each region below end
}

type region struct {
	cleanPages int
	small      bool // huge pages are off, or the kernel would fill the holes again
}

var pool = pageHeap{dirty: freeRuns{state: spanDirty}, clean: freeRuns{state: spanClean}}

func binOf(pages uint32) int {
	if pages < exactBins {
		return int(pages)
	}
	return exactBins + bits.Len32(pages/exactBins) - 1
}

func mark(first, pages uint32, state spanState) {
	spans[first] = span{pages: pages, state: state}
	firstPage[first], firstPage[first+pages-1] = first, first
}

func (f *freeRuns) add(first, pages, end uint32) {
	if first > 1 {
		if before := firstPage[first-1]; spans[before].state == f.state {
			f.remove(before)
			first, pages = before, pages+spans[before].pages
		}
	}
	if after := first + pages; after < end && spans[after].state == f.state {
		f.remove(after)
		pages += spans[after].pages
	}
	mark(first, pages, f.state)
	f.bins[binOf(pages)].push(first)
	f.pages += int(pages)
}

func (f *freeRuns) remove(first uint32) {
	s := &spans[first]
	f.bins[binOf(s.pages)].remove(first)
	f.pages -= int(s.pages)
	s.state = spanUnlisted
}

// take cuts a run from the shortest span that has one, or returns zero.
func (f *freeRuns) take(pages, end uint32) uint32 {
	const maxTries = 16 // the first bin may be full of spans that are a little too short
	if f.pages < int(pages) {
		return 0
	}
	for _, bin := range f.bins[binOf(pages):] {
		for first, try := uint32(bin), 0; first != 0 && try < maxTries; first, try = spans[first].next, try+1 {
			if spans[first].pages >= pages {
				f.cut(first, pages, end)
				return first
			}
		}
	}
	return 0
}

func (f *freeRuns) cut(first, pages, end uint32) {
	rest := spans[first].pages - pages
	f.remove(first)
	mark(first, pages, spanUnlisted)
	if rest > 0 {
		f.add(first+pages, rest, end)
	}
}

func (p *pageHeap) alloc(pages uint32, state spanState) uint32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	first := p.dirty.take(pages, p.end)
	if p.idle = min(p.idle, p.dirty.pages); first == 0 {
		return p.takeClean(pages, state)
	}
	return p.use(first, pages, state)
}

func (p *pageHeap) takeClean(pages uint32, state spanState) uint32 {
	for {
		if first := p.clean.take(pages, p.end); first != 0 {
			p.countClean(first, pages, -1)
			return p.use(first, pages, state)
		}
		p.grow(pages)
	}
}

func (p *pageHeap) use(first, pages uint32, state spanState) uint32 {
	spans[first].state = state
	p.inUse += int(pages)
	return first
}

func (p *pageHeap) free(first uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	pages := spans[first].pages
	spans[first].state = spanUnlisted
	p.inUse -= int(pages)
	p.dirty.add(first, pages, p.end)
}

func (p *pageHeap) grow(pages uint32) {
	first, end := max(p.end, 1), p.end+(pages+regionPages-1)&^(regionPages-1)
	if int(end) > len(spans) {
		panic("out of memory: the arena's address space is used up")
	}
	makeWritable(space, int(end)<<pageShift)
	makeWritable(spans, int(end))
	makeWritable(firstPage, int(end))
	adviseHuge(space[int(p.end)<<pageShift:int(end)<<pageShift], true)
	p.regions = append(p.regions, make([]region, (end-p.end)/regionPages)...)
	p.end = end
	p.countClean(first, end-first, +1)
	p.clean.add(first, end-first, end)
}

// countClean records that a run became, or stopped being, clean. A region with no holes, or nothing
// but a hole, gets its huge pages back.
func (p *pageHeap) countClean(first, pages uint32, sign int) {
	for end := first + pages; first < end; {
		index := first / regionPages
		next := min(end, (index+1)*regionPages)
		r := &p.regions[index]
		r.cleanPages += sign * int(next-first)
		if r.small && (r.cleanPages == 0 || r.cleanPages == regionPages) {
			r.small = false
			adviseHuge(regionBytes(int(index)), true)
		}
		first = next
	}
}

// worthKeeping returns how many free pages stay resident beside those in use. Giving back scattered runs
// breaks up nearly every huge page. That costs a GET 2% in 240 MB of data, but 15% in ten times as much.
func worthKeeping(inUse int) int {
	const large = 512 << 20 >> pageShift
	return inUse/128 + max(inUse-large, 0)/10
}

// takeIdle removes the longest dirty run, up to a region, unless the rest were needed since the last Release.
func (p *pageHeap) takeIdle(kept func(inUse int) int) (first, pages uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for bin := binCount - 1; bin > 0 && p.idle > kept(p.inUse); bin-- {
		if first = uint32(p.dirty.bins[bin]); first == 0 {
			continue
		}
		pages = min(spans[first].pages, uint32(p.idle), regionPages-first%regionPages)
		p.dirty.cut(first, pages, p.end)
		p.idle -= int(pages)
		if r := &p.regions[first/regionPages]; !r.small {
			r.small = true
			adviseHuge(regionBytes(int(first/regionPages)), false)
		}
		return first, pages
	}
	p.idle = p.dirty.pages
	return 0, 0
}

// Release gives the system the free pages that have not been needed since the previous call.
// Calling it about once a second returns memory soon and spares a steady load the page faults.
func Release() { release(worthKeeping) }

func release(kept func(inUse int) int) {
	for i := range heaps {
		heaps[i].dropEmptySlabs()
	}
	for {
		first, pages := pool.takeIdle(kept)
		if pages == 0 {
			return
		}
		discard(first, pages)
		pool.mu.Lock()
		pool.countClean(first, pages, +1)
		pool.clean.add(first, pages, pool.end)
		pool.mu.Unlock()
	}
}

// ReleaseAll gives the system every free page.
func ReleaseAll() {
	none := func(int) int { return 0 }
	release(none)
	release(none)
}
