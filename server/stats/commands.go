// Package stats keeps what the server knows about its own work: counts and times of commands, the slow
// log and the latency monitor.
package stats

import (
	"maps"
	"math/bits"
	"sync"
	"time"
)

// Command is the counters of one command. Each lane has its own, so they are plain integers.
type Command struct {
	Calls, Rejected, Failed int64
	Elapsed                 time.Duration
	// Latencies is nil until a call is tracked.
	Latencies *Histogram
	Slow      Slow
}

// Slow sums up calls that reached the slow log.
type Slow struct {
	Calls            int64
	Elapsed, Longest time.Duration
}

// Add adds other's calls.
func (s *Slow) Add(other Slow) {
	*s = Slow{s.Calls + other.Calls, s.Elapsed + other.Elapsed, max(s.Longest, other.Longest)}
}

// Ended counts a call.
func (c *Command) Ended(err error) {
	if c.Calls++; err != nil {
		c.Failed++
	}
}

// Time records that some calls each took this long.
func (c *Command) Time(calls int64, each time.Duration, track bool) {
	if c.Elapsed += time.Duration(calls) * each; track {
		if c.Latencies == nil {
			c.Latencies = new(Histogram)
		}
		c.Latencies[bucketOf(each)] += calls
	}
}

// Add adds other's counts.
func (c *Command) Add(other *Command) {
	c.Calls, c.Rejected, c.Failed = c.Calls+other.Calls, c.Rejected+other.Rejected, c.Failed+other.Failed
	c.Slow.Add(other.Slow)
	if c.Elapsed += other.Elapsed; other.Latencies != nil {
		if c.Latencies == nil {
			c.Latencies = new(Histogram)
		}
		for bucket, count := range other.Latencies {
			c.Latencies[bucket] += count
		}
	}
}

// Histogram counts durations in four buckets for each doubling, up to about 18 minutes.
type Histogram [4 * 39]int64

func bucketOf(d time.Duration) int {
	n := uint64(max(d, 4))
	shift := bits.Len64(n) - 3
	return min(4*shift+int(n>>shift), len(Histogram{})-1)
}

// upperBound returns the least duration that is past a bucket.
func upperBound(bucket int) time.Duration {
	return time.Duration(bucket%4+5) << max(bucket/4-1, 0)
}

// Count returns the number of durations.
func (h *Histogram) Count() int64 { return h.AtMost(1<<63 - 1) }

// AtMost returns the number of durations in the buckets that end by a bound.
func (h *Histogram) AtMost(bound time.Duration) (n int64) {
	for bucket, count := range h {
		if upperBound(bucket) <= bound {
			n += count
		}
	}
	return n
}

// Percentile returns a duration that this percentage of them did not pass.
func (h *Histogram) Percentile(percent float64) time.Duration {
	wanted, seen := percent/100*float64(h.Count()), int64(0)
	for bucket, count := range h {
		if seen += count; count > 0 && float64(seen) >= wanted {
			return upperBound(bucket)
		}
	}
	return 0
}

// maxErrorCodes bounds the codes that are told apart, since a script can make up any.
const maxErrorCodes = 128

// Errors counts error replies by their code. The zero value is ready.
type Errors struct {
	mu     sync.Mutex
	total  int64
	byCode map[string]int64
}

// Add counts one.
func (e *Errors) Add(code string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.total++; e.byCode == nil {
		e.byCode = map[string]int64{}
	}
	if _, known := e.byCode[code]; known || len(e.byCode) < maxErrorCodes && len(code) <= 32 {
		e.byCode[code]++
	}
}

// Counts returns the total, and a copy of the counts by code.
func (e *Errors) Counts() (int64, map[string]int64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.total, maps.Clone(e.byCode)
}

// Reset forgets everything.
func (e *Errors) Reset() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.total, e.byCode = 0, nil
}
