package group

import (
	"context"
	"slices"
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/topology"
)

// firstCeiling returns the ceiling with which a process starts, which is 0 unless its data can be placed.
func firstCeiling(saved state, at replication.Position, logged, empty bool) *int64 {
	switch {
	case !at.Resumable && (empty || saved.Streams[0] != ""):
		return new(int64)
	case !logged && saved.Topology != nil && !slices.Contains(saved.Streams[:], at.ID):
		return new(int64) // a snapshot, unlike a log, may be older than the last full copy
	}
	return saved.Ceiling
}

// measure updates how far the log has come, and lifts the ceiling once the primary has agreed with the data.
func (m *member) measure() error {
	// In this order: whatever a later reading of the log vouches for, this position holds too.
	at := m.Replication.Position()
	if at.Adopting {
		return nil
	}
	m.shift = at.Shift + 1
	end := at.End + m.shift
	log, whole := topology.Log{End: end, Written: end, Synced: end}, true
	if m.disk != nil {
		status := m.disk.Status()
		log.Written = max(min(m.gate.Others(), at.End)+m.shift, 0)
		if log.Synced = log.Written; m.syncs() {
			log.Synced = max(min(status.Durable+m.shift, log.Written), 0)
		}
		if whole = !status.Broken && status.Durable >= 0; !whole {
			log.Written, log.Synced = min(m.log.Written, end), min(m.log.Synced, end)
		}
	}
	// A primary with no log names a new stream when a replica ends its time alone.
	placed := at.Agreed || m.status.Role == topology.Primary && m.disk == nil && at.Resumable
	if streams := [2]string{at.ID, at.Parent}; placed && whole && (m.ceiling != nil || streams != m.streams) {
		m.ceiling, m.streams = nil, streams
		if err := m.save(nil); err != nil {
			return err
		}
	}
	if m.log = log; m.ceiling != nil {
		m.log = topology.Log{End: min(log.End, *m.ceiling), Written: min(log.Written, *m.ceiling), Synced: min(log.Synced, *m.ceiling)}
	}
	m.holds.Store(m.log.End > 0)
	return nil
}

// syncs is false if the user has asked that no reply wait for a sync. What is written then counts as synced.
func (m *member) syncs() bool {
	policy, shard := m.Engine.Config.Current().AppendFsync, m.view.Load().shard
	return policy == config.FsyncAuto || policy == config.FsyncAlways || shard != nil && shard.Durability == topology.Strict
}

// steerDisk has the log synced as it is written, or once a second.
func (m *member) steerDisk(sync bool) {
	if m.disk == nil {
		return
	}
	if m.disk.SetReplicated(!sync); sync && m.log.Synced < m.log.Written {
		m.syncDue.give()
	}
}

// syncOnRequest syncs what was written before a sync was wanted, so that the member's goroutine need not.
func (m *member) syncOnRequest(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.syncDue:
		}
		if err := m.disk.Sync(); err != nil {
			m.Log.Debug("The log cannot be synced yet", "error", err)
			time.Sleep(topology.TickEvery)
		}
	}
}

// watchJournal stands in for the log of a member that has none.
func (m *member) watchJournal(ctx context.Context) {
	defer m.reader.Close()
	for {
		select {
		case <-ctx.Done():
			return
		case <-m.reader.Ready():
		}
		m.reader.Advance(m.journal.End())
		m.moved.give()
	}
}
