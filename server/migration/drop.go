package migration

import (
	"context"
	"errors"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
)

const (
	// pausePoll is how often the server's own writes look whether they may go on.
	pausePoll = 5 * time.Millisecond
	// maxLead is how far they run past the commit mark. Clients' writes are synced and replicated behind them.
	maxLead = 4 << 20
	// No one waits for keys to be dropped, so that takes a third of a core at most.
	dropFor, restFor = 5 * time.Millisecond, 10 * time.Millisecond
)

var errRevoked = errors.New("the slots are no longer to be dropped")

// mayWrite reports whether the server may add to its journal.
func (m *Mover) mayWrite(tx *keyspace.Tx) bool {
	paused, _ := m.engine.Paused()
	return !paused && !tx.Following() && m.engine.Refused(command.LogFailed) == nil
}

// clear deletes the keys of some slots. Before each step, wanted may have it wait or stop.
func (m *Mover) clear(ctx context.Context, slots *keyspace.SlotSet, wanted func() (time.Duration, error)) error {
	journal := m.engine.Keyspace.Journal()
	deleted, err := m.engine.Keyspace.Purge(slots, func(tx *keyspace.Tx) (wait time.Duration, err error) {
		if wait, err = wanted(); !m.mayWrite(tx) || !journal.Committed(journal.End()-maxLead) {
			wait = pausePoll
		}
		return wait, errors.Join(ctx.Err(), err)
	})
	m.counts.dropped.Add(deleted)
	return err
}

// Dropping reports whether some slots may still have keys from before they left. The shard must not be assigned
// such a slot, or the keys would be back.
func (m *Mover) Dropping(slots topology.Slots) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.undropped.Intersect(slots)) > 0
}

// Run drops the keys of slots that have left, or that never came, until ctx ends.
func (m *Mover) Run(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.dropDue:
		}
		m.mu.Lock()
		stale, revoked := m.undropped, m.revoked.Load()
		m.mu.Unlock()
		restAt := time.Now().Add(dropFor)
		// It fails only when ctx ends, or for a change of the slots, which has made another round due.
		err := m.clear(ctx, SlotSet(stale), func() (wait time.Duration, err error) {
			if m.revoked.Load() != revoked {
				return 0, errRevoked
			}
			if now := time.Now(); now.After(restAt) {
				wait, restAt = restFor, now.Add(restFor+dropFor)
			}
			return wait, nil
		})
		if m.mu.Lock(); err == nil && m.revoked.Load() == revoked {
			m.undropped = m.undropped.Minus(stale)
		}
		m.mu.Unlock()
	}
}
