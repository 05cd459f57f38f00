package migration

import (
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
)

type counts struct {
	moves, aborted          atomic.Int64
	sent, received, dropped atomic.Int64  // keys
	longestHold             time.Duration // under the exclusive lock
}

func (c *counts) completed(t *task) {
	if c.moves.Add(1); t.exporting {
		c.sent.Add(t.copied.Load())
	} else {
		c.received.Add(t.copied.Load())
	}
}

// Progress is how far a move has come, in keys.
type Progress struct{ Keys, Copied int64 }

// Progress returns that of the open move, or zeros.
func (m *Mover) Progress() Progress {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.open == nil {
		return Progress{}
	}
	copied := m.open.copied.Load()
	return Progress{max(m.open.keys.Load(), copied), copied}
}

// LastFailure returns why the last move that ended here was aborted, or nil if it was committed.
func (m *Mover) LastFailure() error {
	for _, t := range m.latestTasks() {
		if s := t.status(); !s.Ended.IsZero() {
			return s.Failure
		}
	}
	return nil
}

func (m *Mover) report(tx *keyspace.Tx, out *info.Section) {
	if !tx.Settings.ClusterEnabled {
		return
	}
	t, progress := m.open, m.Progress()
	if out.Flag("slot_move_in_progress", t != nil); t != nil {
		out.Text("slot_move_operation", t.operation())
		out.Text("slot_move_state", t.status().State)
		out.Int("slot_move_slots", t.move.Slots.Count())
		out.Int64("slot_move_keys", progress.Keys)
		out.Int64("slot_move_keys_copied", progress.Copied)
		out.Int64("slot_move_bytes", t.bytes.Load())
	}
	out.Int64("slot_moves_completed", m.counts.moves.Load())
	out.Int64("slot_moves_aborted", m.counts.aborted.Load())
	out.Int64("slot_moves_keys_sent", m.counts.sent.Load())
	out.Int64("slot_moves_keys_received", m.counts.received.Load())
	out.Int64("slot_moves_keys_dropped", m.counts.dropped.Load())
	defer tx.Select(tx.DB())
	tx.Select(0)
	out.Int64("slot_moves_keys_hidden", tx.CountInSlots(SlotSet(m.hidden)))
	out.Int64("slot_moves_longest_hold_usec", m.counts.longestHold.Microseconds())
}
