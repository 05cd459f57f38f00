// Package migration carries out the moves of slots that a primary finds in its shard's record, and keeps
// out of sight, and drops, the keys of slots that the shard does not have.
//
// The source sends its keys as commands, one partition at a time, and after each partition the writes that
// the journal has for it since. The target runs them through its own journal, so that its log and replicas
// have them as ordinary writes. When the target has caught up, the source holds the slots, sends the rest,
// and proposes the commit once the target's commit mark has passed all of it.
//
// # Invariants
//
//   - Imported keys are hidden until the commit, which makes every transaction in the stream atomic.
//   - A commit is proposed only under a hold that began before the last write was sent. From the proposal on,
//     only the outcome or the end of the role lifts that hold. Before it, a slow target does.
//   - Every attempt begins by clearing the slots on the target, which refuses any but the latest attempt.
//   - Nothing is saved here. A failover or a restart aborts the move in the record, and whoever then leads
//     drops the keys of the slots that the record calls foreign.
package migration

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/topology"
)

// Group is what a Mover needs of the server's membership. It is called with no lock held.
type Group interface {
	// Dial connects to a member's Mover.Serve. The connection ends with ctx.
	Dial(ctx context.Context, to *topology.Seat) (net.Conn, error)
	// Safeguard returns when the journal up to an offset would survive a failover.
	Safeguard(ctx context.Context, offset int64) error
	Submit(topology.Entry) error
	CommitMove(topology.MoveID)
	AbortMove(topology.MoveID)
}

// View is what a member knows. The zero value is that of a server outside a cluster.
type View struct {
	Map *topology.Map
	Own *topology.Shard
	// Leading is true for the shard's primary, and Ready once that may take its part in the shard's move.
	Leading, Ready bool
}

// Mover is one server's part in moves.
type Mover struct {
	engine    *command.Engine
	functions persist.Functions
	log       *slog.Logger
	group     Group
	counts    counts
	dropDue   chan struct{}

	// mu is taken with the keyspace locked, and never the other way round. What follows it, but for the view,
	// changes only under the exclusive lock too.
	mu      sync.Mutex
	view    View
	changed chan struct{} // closed when the view is replaced
	tasks   []*task       // the latest last
	open    *task
	hidden  topology.Slots
	stale   topology.Slots // those whose keys are to be dropped
	// undropped is those of stale that may still have keys. The end of a round changes it too.
	undropped topology.Slots
	// revoked counts the times that a slot has left stale.
	revoked atomic.Int64
}

// New returns a Mover that is idle until Show.
func New(engine *command.Engine, functions persist.Functions, group Group, log *slog.Logger) *Mover {
	m := &Mover{engine: engine, functions: functions, group: group, log: log, dropDue: make(chan struct{}, 1), changed: make(chan struct{})}
	engine.Info.Add(info.Cluster, m.report)
	return m
}

func (m *Mover) exclusively(work func(*keyspace.Tx)) { m.engine.Keyspace.Access().Exclusively(work) }

func (m *Mover) current() (View, <-chan struct{}) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.view, m.changed
}

// move returns the move that the server has a part in now, or nil.
func (v View) move() *topology.Move {
	if v.Own == nil || !v.Ready {
		return nil
	}
	return v.Own.Move
}

func (v View) slots() (hidden, stale topology.Slots) {
	if v.Map == nil {
		return nil, nil
	}
	foreign := v.Own.Foreign()
	hidden = topology.AllSlots().Minus(v.Map.Unassigned()).Union(foreign).Minus(v.Own.Slots)
	if stale = foreign; v.Own.Move != nil {
		stale = foreign.Minus(v.Own.Move.Slots)
	}
	if !v.Leading {
		stale = nil
	}
	return hidden, stale
}

// Show is called by one goroutine, with no lock held, once commands are routed by the view and any earlier
// role has ended, and before the server serves in a new one. It takes the exclusive lock only for what concerns the member's own keys.
func (m *Mover) Show(v View) {
	if v == m.view {
		return
	}
	hidden, stale := v.slots()
	publish := func() {
		m.view = v
		close(m.changed)
		m.changed = make(chan struct{})
	}
	if slices.Equal(hidden, m.hidden) && slices.Equal(stale, m.stale) && m.open.is(v.move()) {
		m.mu.Lock()
		defer m.mu.Unlock()
		publish()
		return
	}
	m.exclusively(func(tx *keyspace.Tx) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if publish(); len(m.stale.Minus(stale)) > 0 {
			m.revoked.Add(1)
		}
		m.hidden, m.stale, m.undropped = hidden, stale, stale.Minus(m.stale.Minus(m.undropped))
		if tx.Hide(SlotSet(hidden)); m.open != nil && !m.open.is(v.move()) {
			m.end(tx, v)
		}
		if m.open == nil && v.move() != nil {
			m.begin(tx, v)
		}
	})
	select {
	case m.dropDue <- struct{}{}:
	default:
	}
}

// SlotSet returns the topology's slots as the keyspace takes them.
func SlotSet(slots topology.Slots) *keyspace.SlotSet {
	set := new(keyspace.SlotSet)
	for _, r := range slots {
		set.AddRange(r.First, r.Last)
	}
	return set
}

func (m *Mover) begin(tx *keyspace.Tx, v View) {
	t := newTask(v)
	m.open, m.tasks = t, append(m.tasks[max(0, len(m.tasks)+1-keptTasks):], t)
	if t.exporting {
		t.keys.Store(tx.CountInSlots(t.slots))
		go m.export(t)
	} else {
		t.absence = time.AfterFunc(tx.Settings.ReplTimeout, func() { m.abort(t, errors.New("the source has not connected")) })
	}
}

func (m *Mover) end(tx *keyspace.Tx, v View) {
	t := m.open
	if m.open = nil; t.absence != nil {
		t.absence.Stop()
	}
	m.release(tx, t)
	t.end(v)
	log := m.log.With("slots", t.move.Slots.String(), "operation", t.operation())
	if status := t.status(); status.State == stateCompleted {
		m.counts.completed(t)
		log.Debug("Slots have moved", "keys", t.copied.Load(), "took", status.Ended.Sub(status.Created).Round(time.Millisecond))
	} else {
		m.counts.aborted.Add(1)
		log.Warn("A move of slots was aborted", "cause", status.Failure)
	}
}

// abort has the move end, unless its commit gets there first.
func (m *Mover) abort(t *task, cause error) {
	if t.ctx.Err() == nil {
		t.doom(cause)
		m.group.AbortMove(t.move.ID)
	}
}

// hold and release need the exclusive lock.
func (m *Mover) hold(tx *keyspace.Tx, t *task) {
	if t.heldSince.IsZero() {
		t.heldSince = time.Now()
		m.engine.HoldSlots(tx, t.slots.Has)
	}
}

func (m *Mover) release(tx *keyspace.Tx, t *task) {
	if t.heldSince.IsZero() {
		return
	}
	m.engine.HoldSlots(tx, nil)
	if held := time.Since(t.heldSince); t.exporting {
		t.held.Add(int64(held))
		m.counts.longestHold = max(m.counts.longestHold, held)
	}
	t.heldSince = time.Time{}
}
