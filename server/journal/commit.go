package journal

import (
	"math"
	"slices"
)

// A Gate holds the commit mark back at what its owner has made safe. A Gate that can vouch for nothing
// more just stays where it is: what lies beyond is then never acknowledged.
type Gate struct {
	journal *Journal
	passed  int64
}

// NewGate returns a Gate that has passed everything up to an offset.
func (j *Journal) NewGate(offset int64) *Gate {
	g := &Gate{journal: j, passed: offset}
	j.commitMu.Lock()
	defer j.commitMu.Unlock()
	j.gates = append(j.gates, g)
	j.moveMark()
	return g
}

// Pass vouches for everything up to an offset.
func (g *Gate) Pass(offset int64) {
	g.journal.commitMu.Lock()
	defer g.journal.commitMu.Unlock()
	g.passed = max(g.passed, offset)
	g.journal.moveMark()
}

// Close stops holding the mark, which releases every reply that only this Gate held.
func (g *Gate) Close() {
	j := g.journal
	j.commitMu.Lock()
	defer j.commitMu.Unlock()
	j.gates = slices.DeleteFunc(j.gates, func(other *Gate) bool { return other == g })
	j.moveMark()
}

// Mark returns the commit mark.
func (j *Journal) Mark() int64 { return min(j.mark.Load(), j.End()) }

// Committed reports whether the mark has reached an offset.
func (j *Journal) Committed(offset int64) bool { return offset <= j.mark.Load() }

func (j *Journal) moveMark() {
	mark := int64(math.MaxInt64)
	for _, g := range j.gates {
		mark = min(mark, g.passed)
	}
	j.mark.Store(mark)
	j.waiters = slices.DeleteFunc(j.waiters, func(w *Waiter) bool {
		if w.offset <= mark {
			w.done <- struct{}{}
		}
		return w.offset <= mark
	})
}

// A Waiter is one goroutine's means to wait for the mark. The zero value is ready, and can be reused.
type Waiter struct {
	offset int64
	done   chan struct{}
}

// Await waits until the mark reaches an offset and returns true, or returns false once cancel yields.
func (j *Journal) Await(w *Waiter, offset int64, cancel <-chan struct{}) bool {
	if j.Committed(offset) {
		return true
	}
	if w.done == nil {
		w.done = make(chan struct{}, 1)
	}
	j.commitMu.Lock()
	if j.Committed(offset) {
		j.commitMu.Unlock()
		return true
	}
	w.offset = offset
	j.waiters = append(j.waiters, w)
	j.commitMu.Unlock()

	select {
	case <-w.done:
		return true
	case <-cancel:
	}
	j.commitMu.Lock()
	defer j.commitMu.Unlock()
	j.waiters = slices.DeleteFunc(j.waiters, func(other *Waiter) bool { return other == w })
	w.done = nil
	return false
}

// Others returns where the mark would be without this Gate.
func (g *Gate) Others() int64 {
	g.journal.commitMu.Lock()
	defer g.journal.commitMu.Unlock()
	mark := int64(math.MaxInt64)
	for _, other := range g.journal.gates {
		if other != g {
			mark = min(mark, other.passed)
		}
	}
	return mark
}
