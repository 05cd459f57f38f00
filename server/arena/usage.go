package arena

import "sync/atomic"

// reportStep is how far a heap's count may run ahead of the shared one, whose line all cores read.
const reportStep = 4 << 10

var usedBytes atomic.Int64

func (h *heap) count(bytes int64) {
	h.unreported += bytes
	if h.unreported > reportStep || h.unreported < -reportStep {
		usedBytes.Add(h.unreported)
		h.unreported = 0
	}
}

// Used returns the bytes in live allocations, to within 4 KB for each processor. It is one load.
func Used() int64 { return usedBytes.Load() }

// Usage is the arena's memory, in bytes.
type Usage struct {
	Used     int64 // in live allocations
	Active   int64 // in pages that hold at least one
	Resident int64 // Active, and free pages that are not given back yet
}

// Measure returns the exact usage.
func Measure() Usage {
	for i := range heaps {
		h := &heaps[i]
		h.mu.Lock()
		usedBytes.Add(h.unreported)
		h.unreported = 0
		h.mu.Unlock()
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	return Usage{Used: Used(), Active: int64(pool.inUse) << pageShift, Resident: int64(pool.inUse+pool.dirty.pages) << pageShift}
}
