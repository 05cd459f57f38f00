package group

import (
	"context"
	"errors"
	"net"

	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/migration"
	"redkite.dev/redkite/server/topology"
)

const slotsPurpose = "slots"

var errNoMember = errors.New("this server is in no group")

// Mover returns what carries out the server's part in moves of slots.
func (r *Runtime) Mover() *migration.Mover { return r.parts.mover }

// Map returns nil unless the server is a member of a clustered shard.
func (r *Runtime) Map() *topology.Map {
	if m := r.member.Load(); m != nil {
		return m.chart.Load()
	}
	return nil
}

// Submit sends an order to the voters, once, unless the Map shows that they would refuse it. The caller holds no lock.
func (r *Runtime) Submit(e topology.Entry) (err error) {
	if !r.do(func(logic *topology.Member, at topology.Moment) (a topology.Actions) {
		a, err = logic.Submit(at, e)
		return a
	}) {
		return errNoMember
	}
	if m := r.member.Load(); m != nil && err != nil {
		m.herald.flush() // the caller may have judged by an older Map, and is to find the new one
	}
	return err
}

// do runs a call on the member's goroutine, and reports whether there is one. The caller holds no lock.
func (r *Runtime) do(call func(*topology.Member, topology.Moment) topology.Actions) bool {
	m := r.member.Load()
	if m == nil {
		return false
	}
	done := make(chan struct{})
	select {
	case m.calls <- func(at topology.Moment) topology.Actions {
		defer close(done)
		return call(m.logic, at)
	}:
	case <-m.ended:
		return false
	}
	select {
	case <-done:
		return true
	case <-m.ended:
		return false
	}
}

func (m *member) news(status topology.Status) news {
	n := news{writable: status.Writable}
	if n.Map, n.Own = m.logic.Map(), m.logic.Shard(); n.Map != nil {
		n.Leading, n.Ready = status.Role == topology.Primary, status.Move != 0
	}
	return n
}

// route leaves a member that has no record, as during a rebuild, in the mode that it was in.
func (m *member) route(v migration.View) {
	if v.Own == nil && m.Engine.Config.Current().ClusterEnabled {
		v.Map = cluster.Nowhere
	}
	m.Cluster.Show(m.id, v.Map)
}

// share is called once commands are routed by the view.
func (m *member) share(v migration.View) {
	if v.Map == nil {
		v = migration.View{}
	}
	m.mover.Show(v)
	m.chart.Store(v.Map)
}

// mover is a Runtime as a migration.Group.
type mover struct{ *Runtime }

func (r mover) CommitMove(id topology.MoveID) {
	r.do(func(logic *topology.Member, at topology.Moment) topology.Actions { return logic.CommitMove(at, id) })
}

func (r mover) AbortMove(id topology.MoveID) {
	r.do(func(logic *topology.Member, at topology.Moment) topology.Actions { return logic.AbortMove(at, id) })
}

func (r mover) Dial(ctx context.Context, to *topology.Seat) (net.Conn, error) {
	chart := r.Map()
	if chart == nil {
		return nil, errNoMember
	}
	return r.port.Sideline(ctx, chart.Group.ID, to.ID, to.Address, slotsPurpose)
}

// Safeguard asks more of an Async shard than its clients do: what it could lose here is whole slots, and not
// their last writes.
func (r mover) Safeguard(ctx context.Context, offset int64) error {
	m := r.member.Load()
	if m == nil {
		return errNoMember
	}
	if !m.journal.Await(new(journal.Waiter), offset, ctx.Done()) {
		return ctx.Err()
	}
	if shard := m.view.Load().shard; shard == nil {
		return errNoMember // the group was rebuilt
	} else if shard.Durability != topology.Async {
		return nil
	}
	if m.disk != nil {
		if err := m.disk.Sync(); err != nil {
			return err
		}
	}
	for m.Replication.Hurry(offset); ; {
		progress := m.Replication.Progress(offset)
		if progress.Applied >= m.Replication.Progress(0).Applied {
			return nil
		}
		select {
		case <-progress.Changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
