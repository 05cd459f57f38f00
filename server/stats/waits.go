package stats

import (
	"sync/atomic"
	"time"
)

// Waits is a Histogram that any goroutine may add to. The zero value is ready.
type Waits struct {
	buckets [len(Histogram{})]atomic.Int64
	total   atomic.Int64
}

// Add counts one wait.
func (w *Waits) Add(d time.Duration) {
	w.buckets[bucketOf(d)].Add(1)
	w.total.Add(int64(d))
}

// Read returns the waits so far, and their sum.
func (w *Waits) Read() (*Histogram, time.Duration) {
	h := new(Histogram)
	for i := range h {
		h[i] = w.buckets[i].Load()
	}
	return h, time.Duration(w.total.Load())
}
