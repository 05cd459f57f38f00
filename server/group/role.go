package group

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/migration"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/topology"
)

// changeRole ends the last role, and begins the next with writes held. It waits for any script.
func (m *member) changeRole(next topology.Status, v migration.View, cut bool) error {
	m.herald.flush()
	m.route(v)
	m.Log.Info("The group has changed this server's role", "role", roleNames[next.Role], "epoch", uint32(next.Epoch))
	// A server that was enrolled as a primary, and stays one, keeps its clients.
	if stays := m.status.Role == topology.Waiting && m.guard.leading() && next.Role == topology.Primary; !stays {
		m.standBy(cut && !m.journal.Committed(m.journal.End()))
	}
	m.share(v)
	m.status, m.awaited, m.sole = topology.Status{Role: next.Role, Epoch: next.Epoch}, nil, false
	claim := replication.Claim{Group: m.logic.Group().ID, Epoch: uint64(next.Epoch), Member: uint64(m.id)}
	switch next.Role {
	case topology.Primary:
		m.Log.Info("This server leads its shard", "cause", managed.Explain(m.logic.Shard()))
		return m.lead(claim)
	case topology.Replica:
		return m.follow(claim)
	}
	return nil
}

// standBy leaves the server with no role. If it led, or its data is in doubt, no reply that is still held can
// ever be known to be true, so every client is disconnected.
func (m *member) standBy(inDoubt bool) {
	inDoubt = inDoubt || m.guard.leading() && !m.idle()
	m.Replication.StopFollowing()
	m.exclusively(func(tx *keyspace.Tx) {
		m.Replication.StandBy(tx, inDoubt)
		if inDoubt {
			for _, s := range m.Engine.Sessions() {
				if s != m.spared.Load() {
					s.Kill(tx)
				}
			}
		}
		m.guard.set(false, 0)
		m.Engine.Resume(tx, command.PausedByGroup)
	})
	if inDoubt && !m.journal.Committed(m.journal.End()) {
		m.Store.AbandonSave()
	}
}

func (m *member) lead(claim replication.Claim) (err error) {
	m.exclusively(func(tx *keyspace.Tx) {
		m.holdWrites(tx)
		m.guard.set(true, 0)
		err = m.Replication.Lead(tx, claim)
	})
	if err != nil {
		return err
	}
	at := m.Replication.Position()
	m.opensAt, m.streams = at.End+at.Shift+1, [2]string{at.ID, at.Parent}
	if m.moved.give(); m.disk != nil {
		return nil // a log names its own streams, so the names can wait for the next save
	}
	return m.save(nil)
}

func (m *member) follow(claim replication.Claim) error {
	shard := m.logic.Shard()
	seat := shard.Seat(shard.Primary)
	primary, err := parseAddress(cmp.Or(seat.Hint, seat.Name)) // the hint is that of the very process that leads
	if err != nil {
		return fmt.Errorf("the primary's address: %w", err)
	}
	m.exclusively(func(tx *keyspace.Tx) { err = m.Replication.Follow(tx, claim, primary) })
	return err
}

func parseAddress(address string) (config.Address, error) {
	host, digits, err := net.SplitHostPort(address)
	if err != nil {
		return config.Address{}, err
	}
	port, err := strconv.Atoi(digits)
	return config.Address{Host: host, Port: port}, err
}

func (m *member) holdWrites(tx *keyspace.Tx) {
	const forever = 100 * 365 * 24 * time.Hour
	m.writesHeld.Store(true)
	m.Engine.Pause(tx, command.PausedByGroup, false, time.Now().Add(forever))
}

// allow lets the server do what a status says, within one role. It is the herald that lets writes run.
func (m *member) allow(next topology.Status) {
	if next.Role == topology.Primary {
		m.feedAwaited()
		if next.Mark >= m.opensAt {
			m.guard.set(true, next.ReadUntil)
		}
	}
	if m.steerDisk(next.Sync); next.Mark > 0 && next.Epoch != 0 {
		m.gate.Pass(next.Mark - m.shift)
	}
	if !next.Writable && m.status.Writable { // the lead is to be given up, so silence during a script costs nothing
		m.herald.flush()
		m.exclusively(m.holdWrites)
		m.moved.give()
	}
	m.status = next
}

// enforce is the herald's work.
func (m *member) enforce(n news) {
	m.route(n.View)
	if m.share(n.View); n.writable && m.writesHeld.Swap(false) {
		m.exclusively(func(tx *keyspace.Tx) { m.Engine.Resume(tx, command.PausedByGroup) })
	}
}

func (m *member) feedAwaited() {
	awaited, sole := m.scratch[:0], true
	for _, seat := range m.logic.Shard().Seats {
		waits := m.logic.WaitsFor(seat.ID)
		if sole = sole && !waits && (seat.ID == m.id || seat.Retired); waits {
			awaited = append(awaited, uint64(seat.ID))
		}
	}
	if sole != m.sole {
		m.sole = sole
		m.Replication.SetSole(sole)
	}
	if m.scratch = awaited; !slices.Equal(awaited, m.awaited) {
		m.awaited = slices.Clone(awaited)
		m.Replication.SetAwaited(awaited)
	}
}
