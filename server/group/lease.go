package group

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"redkite.dev/redkite/server/topology"
)

// now reads a clock that runs while the machine sleeps, which Go's own does not.
func now() time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(sleeplessClock, &t); err != nil {
		panic(err) // the kernel has had it since before Go's minimum
	}
	return time.Duration(t.Nano())
}

// A guard is the command.Guard of a member.
type guard struct {
	applied func() int64
	lease   atomic.Pointer[lease]
}

type lease struct {
	leading  bool
	until    time.Duration
	replaced chan struct{}
}

func newGuard(leading bool, applied func() int64) *guard {
	g := &guard{applied: applied}
	g.lease.Store(&lease{leading: leading, replaced: make(chan struct{})})
	return g
}

func (g *guard) leading() bool { return g.lease.Load().leading }

// lapsed reports whether a primary has had no lease for some time, or has none at all.
func (g *guard) lapsed(grace time.Duration) bool {
	until := g.lease.Load().until
	return until == 0 || until < now()-grace
}

func (g *guard) set(leading bool, until time.Duration) {
	if old := g.lease.Load(); old.leading != leading || old.until != until {
		g.lease.Store(&lease{leading, until, make(chan struct{})})
		close(old.replaced)
	}
}

// Clear waits for a lease that has run out to be renewed, which shows that there was no other primary meanwhile.
func (g *guard) Clear(cancel <-chan struct{}) (need int64, ok bool) {
	for {
		l := g.lease.Load()
		switch {
		case !l.leading:
			return g.applied(), true
		case l.until == topology.Forever || now() < l.until:
			return 0, true
		}
		select {
		case <-l.replaced:
		case <-cancel:
			return 0, false
		}
	}
}
