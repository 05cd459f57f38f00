package migration

import (
	"context"
	"errors"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
)

const (
	// pausePoll is how often the server's own writes look whether they may go on.
	pausePoll = 5 * time.Millisecond
	// maxLead is how far they run past the commit mark. Clients' writes are synced and replicated behind them.
	maxLead = 4 << 20
)

var (
	errNotNow  = errors.New("writes are held")
	errRevoked = errors.New("the slots are no longer to be dropped")
)

// mayWrite returns errNotNow unless the server may add to its journal.
func (m *Mover) mayWrite(tx *keyspace.Tx) error {
	if paused, _ := m.engine.Paused(); paused || tx.Following() || m.engine.Refused(command.LogFailed) != nil {
		return errNotNow
	}
	return nil
}

// clear deletes the keys of some slots, for as long as wanted returns nil.
func (m *Mover) clear(ctx context.Context, slots *keyspace.SlotSet, wanted func() error) error {
	journal := m.engine.Keyspace.Journal()
	deleted, err := m.engine.Keyspace.Purge(slots, func(tx *keyspace.Tx) (wait time.Duration, err error) {
		if err = errors.Join(ctx.Err(), wanted()); err == nil && (m.mayWrite(tx) != nil || !journal.Committed(journal.End()-maxLead)) {
			wait = pausePoll
		}
		return wait, err
	})
	m.counts.dropped.Add(deleted)
	return err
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
		stale, revoked := m.stale, m.revoked.Load()
		m.mu.Unlock()
		// It fails only when ctx ends, or for a change of the slots, which has made another round due.
		_ = m.clear(ctx, slotSet(stale), func() error {
			if m.revoked.Load() != revoked {
				return errRevoked
			}
			return nil
		})
	}
}
