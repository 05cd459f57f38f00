package replication

import (
	"context"
	"errors"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// acknowledge takes the offsets in the stream that a replica has applied and has synced to its disk.
func (n *Node) acknowledge(f *feed, acked, synced int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	select {
	case <-f.started:
	default:
		close(f.started)
	}
	f.acked, f.ackedAt = max(f.acked, acked-f.shift), time.Now()
	if f.synced = synced - f.shift; synced < 0 {
		f.synced = unacknowledged
	}
	n.feedsChanged()
}

// feedsChanged and count are called with mu held.
func (n *Node) feedsChanged() {
	if n.refuseForReplicas(); n.acked != nil {
		close(n.acked)
		n.acked = nil
	}
}

// count returns how many replicas are online and meet a condition.
func (n *Node) count(meets func(*feed) bool) (total int) {
	for _, f := range n.feeds {
		if f.state == Online && meets(f) {
			total++
		}
	}
	return total
}

// Progress is how many replicas have reached an offset.
type Progress struct {
	// Applied have run the writes before it, and Synced have them on disk.
	Applied, Synced int
	// Changed is closed when it is worth asking again.
	Changed <-chan struct{}
}

// Progress may be called with the keyspace locked.
func (n *Node) Progress(offset int64) Progress {
	n.mu.Lock()
	defer n.mu.Unlock()
	return Progress{
		// No write precedes offset zero, so there is nothing to acknowledge.
		Applied: n.count(func(f *feed) bool { return f.acked >= offset || offset == 0 }),
		Synced:  n.count(func(f *feed) bool { return f.synced >= offset }),
		Changed: n.nextChange(),
	}
}

func (n *Node) nextChange() <-chan struct{} {
	if n.acked == nil {
		n.acked = make(chan struct{})
	}
	return n.acked
}

var getAckCommand = resp.AppendCommand(nil, "REPLCONF", "GETACK", "*")

// Hurry has replicas acknowledge an offset as soon as they reach it, and not with their next heartbeat.
// The caller holds no lock.
func (n *Node) Hurry(offset int64) {
	n.appending(func() {
		if paused, _ := n.engine.Paused(); paused && n.member != nil {
			return // a handover counts on the journal's end to stand still
		}
		if n.upstream == nil && len(n.feeds) > 0 && n.asked < offset {
			n.asked = n.journal.Append(journal.NoDB, journal.NoDB, getAckCommand)
		}
	})
}

// awaitFeeds returns once a condition holds, which is asked with mu held, or with the cause of ctx's end.
func (n *Node) awaitFeeds(ctx context.Context, holds func() bool) error {
	for {
		var changed <-chan struct{}
		n.locked(func() {
			if !holds() {
				changed = n.nextChange()
			}
		})
		if changed == nil {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (n *Node) caughtUp(f *feed) bool { return f.state == Online && f.acked >= n.journal.End() }

// Drain holds writes back for a shutdown, until every replica has all of them or shutdown-timeout has
// passed. They stay held, unless ctx ends first or the caller goes on to call Undrain.
func (n *Node) Drain(ctx context.Context) error {
	var needless bool
	timeout := n.settings().ShutdownTimeout
	if n.locked(func() { needless = n.upstream != nil || len(n.feeds) == 0 }); needless || timeout == 0 {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	n.exclusively(func(tx *keyspace.Tx) { n.engine.Pause(tx, command.PausedForShutdown, false, time.Now().Add(forever)) })
	behind := func() (total int) {
		for _, f := range n.feeds {
			if f.acknowledges() && !n.caughtUp(f) {
				total++
			}
		}
		return total
	}
	var waiting int
	if n.locked(func() { waiting = behind() }); waiting > 0 {
		n.log.Info("Waiting for replicas before shutting down", "replicas", waiting)
		n.Hurry(n.journal.End())
	}
	if err := n.awaitFeeds(limited, func() bool { return behind() == 0 }); errors.Is(err, context.DeadlineExceeded) {
		n.log.Warn("Shutting down though some replicas lack the last writes")
	} else if err != nil {
		n.Undrain()
		return err
	}
	return nil
}

// Undrain lets writes run again after a shutdown that failed.
func (n *Node) Undrain() {
	n.exclusively(func(tx *keyspace.Tx) { n.engine.Resume(tx, command.PausedForShutdown) })
}

// AbandonCopies drops the replicas that are being sent a snapshot, so that a shutdown can take its own.
func (n *Node) AbandonCopies() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range n.feeds {
		if f.state != Online {
			f.drop(errStopping)
		}
	}
}

const forever = 100 * 365 * 24 * time.Hour
