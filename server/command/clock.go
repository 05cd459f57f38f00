package command

import (
	"time"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/stats"
)

const (
	// maxQuickSize bounds the request and the reply of a Quick command that is not timed by itself.
	maxQuickSize = 4 << 10
	// A slow log that is set below this has every command timed by itself.
	minCoarseThreshold = 5 * time.Millisecond
)

var epoch = time.Now()

// A clock times a batch's commands. Reading the time costs a good part of a simple command, so a run
// of Quick ones is timed as a whole and each gets an equal share.
type clock struct {
	session *Session
	tx      *keyspace.Tx
	last    time.Duration // the latest reading, since epoch
	precise bool
	run     []untimed
	calls   int64 // in run
}

type untimed struct {
	spec  *Spec
	calls int64
}

// timing is when a command started, if it is timed by itself.
type timing struct {
	alone   bool
	started time.Duration
}

func (k *clock) start(s *Session, tx *keyspace.Tx) {
	threshold := tx.Settings.SlowlogLogSlowerThan
	k.session, k.tx, k.last = s, tx, tx.Started().Sub(epoch)
	k.precise = threshold >= 0 && threshold < minCoarseThreshold
}

func (k *clock) before(c *Call, requestSize int, tapped bool) timing {
	if c.Tx != k.tx { // the wait for another lock is no command's time
		k.flush(c.Tx)
		k.start(k.session, c.Tx)
	}
	if c.Spec.Flags&Quick != 0 && requestSize <= maxQuickSize && !k.precise && !tapped {
		return timing{}
	}
	if c.origin != FromClient {
		return timing{true, time.Since(epoch)}
	}
	k.flush(c.Tx)
	return timing{true, k.last}
}

func (k *clock) after(c *Call, t timing, replySize int) time.Duration {
	work := replySize + c.scanned
	c.scanned = 0
	switch {
	case t.alone:
	case c.origin != FromClient: // its time is in that of the script or transaction
		return 0
	case work > maxQuickSize:
		t.started = k.last
		k.share(c.Tx, 0)
	default:
		if last := len(k.run) - 1; last >= 0 && k.run[last].spec == c.Spec {
			k.run[last].calls++
		} else {
			k.run = append(k.run, untimed{c.Spec, 1})
		}
		k.calls++
		return 0
	}
	now := time.Since(epoch)
	if c.origin == FromClient {
		k.start(k.session, c.Tx)
		k.advance(c.Tx, now)
	}
	c.record(now - t.started)
	return now - t.started
}

func (k *clock) advance(tx *keyspace.Tx, now time.Duration) {
	k.last = now
	tx.Tick(now - tx.Started().Sub(epoch))
}

// flush times the run of Quick commands that has just ended.
func (k *clock) flush(tx *keyspace.Tx) {
	if k.calls == 0 {
		return
	}
	now := time.Since(epoch)
	k.share(tx, (now-k.last)/time.Duration(k.calls))
	k.advance(tx, now)
}

func (k *clock) share(tx *keyspace.Tx, each time.Duration) {
	e := k.session.engine
	for _, u := range k.run {
		e.counter(tx, u.spec).Time(u.calls, each, tx.Settings.LatencyTracking)
	}
	e.Latency.Record("fast-command", each, tx.Settings)
	k.run, k.calls = k.run[:0], 0
}

// record accounts for a call that was timed by itself.
func (c *Call) record(elapsed time.Duration) {
	e, settings := c.Engine(), c.Engine().Config.Current()
	counter := e.counter(c.Tx, c.Spec)
	counter.Time(1, elapsed, settings.LatencyTracking)
	if c.Session.Role == Primary && c.Session.ID == 0 {
		return
	}
	if c.Spec.Flags&Fast != 0 {
		e.Latency.Record("fast-command", elapsed, settings)
	} else {
		e.Latency.Record("command", elapsed, settings)
	}
	if threshold := settings.SlowlogLogSlowerThan; threshold >= 0 && elapsed >= threshold && c.Spec.Flags&SkipSlowlog == 0 {
		entry := stats.SlowEntry{At: time.Now(), Elapsed: elapsed}
		if c.origin != FromScript {
			entry.Addr, entry.Name = c.Session.link.Status().Addr, c.Session.Name
		}
		counter.Slow.Add(stats.Slow{Calls: 1, Elapsed: elapsed, Longest: elapsed})
		e.SlowLog.Add(entry, c.Args, settings)
	}
}
