package topology

import (
	"math"
	"time"
)

const (
	// TickEvery is the longest that a runtime should leave between calls to Tick.
	TickEvery = 50 * time.Millisecond

	// The default and the range of Settings.DownAfter.
	DefaultDownAfter = time.Second
	MinDownAfter     = 500 * time.Millisecond
	MaxDownAfter     = 24 * time.Hour

	// Forever is the Status.ReadUntil of a primary that needs no lease.
	Forever = time.Duration(math.MaxInt64)

	lease     = 500 * time.Millisecond
	leaseWait = lease + lease/8 // covers clocks that each run up to 5% wrong

	beatEvery  = 100 * time.Millisecond // primary to replicas, Raft's heartbeat, and any request sent again
	pingEvery  = 200 * time.Millisecond // voters to members
	doubtLasts = 500 * time.Millisecond // another voter's doubt, unless repeated

	leaderSilence  = 250 * time.Millisecond
	electionJitter = 150 * time.Millisecond
	maxBackoff     = 10 // beats
)

// A stopwatch counts the time for which its owner was running. Silence is measured on it, so that a
// process which thaws does not take its own pause for the failure of everyone else.
type stopwatch struct {
	now   time.Duration // the clock, which leases use
	awake time.Duration
}

func (w *stopwatch) set(now time.Duration) {
	w.awake += min(max(now-w.now, 0), 4*TickEvery)
	w.now = max(w.now, now)
}

// due reports whether a timer has run out, and if so starts it again. Half a tick early is on time.
func (w *stopwatch) due(timer *time.Duration, every time.Duration) bool {
	if w.awake < *timer {
		return false
	}
	*timer = w.awake + every - TickEvery/2
	return true
}

// A contact is the evidence that a peer is alive.
type contact struct {
	heard   time.Duration // on the stopwatch
	refused bool
}

func (c contact) down(w *stopwatch, after time.Duration) bool {
	return c.refused || w.awake-c.heard > after
}
