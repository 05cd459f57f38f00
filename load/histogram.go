package load

import (
	"math"
	"math/bits"
	"sync/atomic"
	"time"
)

// precisionBits gives 128 buckets to each power of two, so a quantile is high by less than 1%.
const precisionBits = 7

// Histogram counts durations. Many goroutines may use it at once.
type Histogram struct {
	buckets [(64 - precisionBits) << precisionBits]atomic.Int64
	total   atomic.Int64
}

// Record adds a duration that is not negative.
func (h *Histogram) Record(d time.Duration) {
	shift := max(bits.Len64(uint64(d))-precisionBits-1, 0)
	h.buckets[shift<<precisionBits+int(d>>shift)].Add(1)
	h.total.Add(int64(d))
}

func (h *Histogram) count() (n int64) {
	for i := range h.buckets {
		n += h.buckets[i].Load()
	}
	return n
}

// Mean returns the mean, or 0 if nothing is recorded.
func (h *Histogram) Mean() time.Duration { return time.Duration(h.total.Load() / max(h.count(), 1)) }

// Quantile returns the duration that the fraction q of all do not exceed: 0 gives the least and 1 the greatest.
func (h *Histogram) Quantile(q float64) time.Duration {
	rank := max(int64(math.Ceil(q*float64(h.count()))), 1)
	for i := range h.buckets {
		if rank -= h.buckets[i].Load(); rank <= 0 {
			shift := max(i>>precisionBits-1, 0)
			return time.Duration(i-shift<<precisionBits+1)<<shift - 1
		}
	}
	return 0
}
