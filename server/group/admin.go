package group

import (
	"cmp"
	"context"
	"errors"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/version"
)

// Manage has a Mux answer the Ops of a data server. unready says why /readyz fails, or is nil.
func (r *Runtime) Manage(mux *admin.Mux, unready func() *string) {
	admin.Describe.Handle(mux, func(context.Context, admin.None) (admin.Process, error) { return r.describe(unready()), nil })
	managed.HandleAnnounce(mux, r.parts.Engine.Config)
	handle(r, mux, admin.Join, r.join)
	handle(r, mux, admin.StandAlone, r.standAlone)
	handle(r, mux, admin.SetAside, func(order admin.SetAsideOrder) error {
		switch m := r.member.Load(); {
		case r.settings().MemberName == "":
			return errUnmanaged
		case order.RunID != r.parts.RunID:
			return managed.ErrOtherRun
		case m != nil && m.view.Load().role == topology.Primary:
			return admin.Refused.Errorf("this server leads its shard")
		}
		return r.setAside("by order")
	})
}

var (
	errUnmanaged = admin.Refused.Errorf("this server has no member-name")
	errLoading   = admin.TryAgain.Errorf("the server is loading its data")
)

func handle[Order any](r *Runtime, mux *admin.Mux, op admin.Op[Order, admin.None], carry func(Order) error) {
	op.Handle(mux, func(_ context.Context, order Order) (admin.None, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.leaving {
			return admin.None{}, admin.TryAgain.Errorf("the server is stopping or restarting")
		}
		return admin.None{}, carry(order)
	})
}

// place is called with mu held.
func (r *Runtime) place() admin.Standing {
	switch {
	case r.file == nil && r.held:
		return admin.Unassigned
	case r.file == nil:
		return admin.Standalone
	case r.file.current().Name != r.settings().MemberName:
		return admin.Renamed
	case r.file.current().Removed:
		return admin.Removed
	}
	return admin.Grouped
}

// shard returns the last record that the member has saved, or nil. It is called with mu held.
func (r *Runtime) shard() *topology.Shard {
	if m := r.member.Load(); m != nil && m.view.Load().shard != nil {
		return m.view.Load().shard
	} else if r.file == nil {
		return nil
	}
	return r.file.current().shard()
}

func (r *Runtime) describe(unready *string) admin.Process {
	settings, data := r.settings(), &admin.Data{Role: admin.Waiting}
	p := admin.Process{Name: settings.MemberName, RunID: r.parts.RunID, Release: version.Release, Announced: settings.AnnounceAddresses.String(), Data: data}
	if unready != nil {
		p.Unready = *unready
	}
	r.mu.Lock()
	p.Standing, data.Loading, data.Damaged = r.place(), r.ctx == nil && r.unloadable == nil, r.unloadable != nil
	if shard := r.shard(); shard != nil {
		data.Shard = new(managed.ShowShard(shard))
	}
	if p.Standing == admin.Renamed {
		p.FormerName = r.file.current().Name
	} else if r.file != nil {
		p.Charter = managed.ShowCharter(r.file.current().Charter)
	}
	r.mu.Unlock()
	if data.Loading || data.Damaged {
		return p
	}
	status := r.parts.Replication.Status()
	if m := r.member.Load(); m != nil {
		data.Role = cmp.Or(adminRoles[m.view.Load().role], admin.Waiting)
	} else if p.Standing == admin.Standalone {
		data.Role = map[bool]admin.Role{true: admin.Primary, false: admin.Replica}[status.Primary.Host == ""]
	}
	count, fresh := r.counter.count()
	data.Loading = !fresh && p.Standing == admin.Unassigned // or it would seem to have data
	data.Keys, data.Offset, data.Blank = count.keys, status.Offset, fresh && count.empty && status.Offset == 0
	data.UsedMemory, data.MaxMemory = r.parts.Engine.Keyspace.Memory(), settings.MaxMemory
	progress := r.Mover().Progress()
	data.MoveKeys, data.MoveCopied = progress.Keys, progress.Copied
	if err := r.Mover().LastFailure(); err != nil {
		data.MoveFailure = err.Error()
	}
	return p
}

var adminRoles = map[topology.Role]admin.Role{topology.Primary: admin.Primary, topology.Replica: admin.Replica}

// isBlank reports whether there is nothing that a refill would destroy.
func (r *Runtime) isBlank() bool {
	count, fresh := r.counter.count()
	return fresh && count.empty && r.parts.Replication.Status().Offset == 0
}

func (r *Runtime) join(order admin.JoinOrder) error {
	settings := r.settings()
	charter, err := managed.TakeCharter(order.Charter)
	if err == nil {
		charter.Shard, err = managed.ShardID(order.Shard)
	}
	switch place := r.place(); {
	case err != nil:
		return err
	case settings.MemberName == "":
		return errUnmanaged
	case place == admin.Removed:
		return managed.ErrRemoved
	case place == admin.Grouped:
		own := r.file.current().Charter
		if own.Group.ID != charter.Group.ID {
			return managed.ErrOtherGroup
		} else if own.Shard != charter.Shard {
			return admin.Refused.Errorf("this server is in shard %d", managed.Index(own.Shard))
		}
		if m := r.member.Load(); m != nil && len(charter.Voters) > 0 {
			m.bus.SetSeeds(charter.Voters)
			m.bus.AddHints(charter.Hints)
		}
		return nil
	case len(charter.Voters) == 0:
		return admin.Refused.Errorf("the charter names no voter")
	case r.unloadable != nil && order.Founder:
		return admin.Refused.Errorf("this server cannot found a shard, since it cannot load its data: %v", r.unloadable)
	case r.unloadable == nil && r.ctx == nil:
		return errLoading
	case !order.Founder && (r.unloadable != nil || place == admin.Renamed || !r.isBlank()):
		return cmp.Or(r.setAside("to join a shard that has data of its own"), admin.TryAgain.Errorf("the server is setting its files aside, and restarting"))
	}
	return r.bind(state{
		ID: managed.MemberID(settings.MemberName), Name: settings.MemberName, Founder: order.Founder,
		Address: managed.Address(settings).Name, Port: dial.OwnPort(settings), Charter: charter,
	})
}

func (r *Runtime) standAlone(admin.None) error {
	if r.unloadable != nil {
		return admin.Refused.Errorf("this server cannot load its data: %v", r.unloadable)
	} else if r.ctx == nil {
		return errLoading
	}
	switch r.place() {
	case admin.Removed:
		return managed.ErrRemoved
	case admin.Grouped:
		if err := mayStandAlone(r.file.current(), r.shard()); err != nil {
			return admin.Refused.Errorf("%v", err)
		}
	}
	return r.unbind()
}

func mayStandAlone(saved state, shard *topology.Shard) error {
	if shard == nil && saved.Founder {
		return nil
	} else if shard == nil || shard.Seat(saved.ID) == nil || !shard.Seat(saved.ID).InSync {
		return errors.New("this server may lack its shard's data")
	} else if shard.Clustered {
		return errors.New("the shard is clustered")
	}
	for _, seat := range shard.Seats {
		if seat.ID != saved.ID && !seat.Retired {
			return errors.New("the shard has another member, " + managed.SeatName(shard, seat.ID))
		}
	}
	return nil
}

// replyTime lets the answer to an order leave before the server restarts. One that is lost is only asked for again.
const replyTime = 100 * time.Millisecond

// restartSoon is called with mu held.
func (r *Runtime) restartSoon() {
	r.leaving = true
	time.AfterFunc(replyTime, func() { r.fail(managed.ErrRestart) })
}

var unreadyPlaces = map[admin.Standing]string{
	admin.Unassigned: "waiting for a role",
	admin.Removed:    "removed from its group",
	admin.Renamed:    "its directory was written under another member-name",
}

// Unready returns why the server's place in a group keeps it from serving, or nil. It waits for no lock.
func (r *Runtime) Unready() *string {
	m := r.member.Load()
	if m == nil {
		return r.idle.Load()
	}
	switch view := m.view.Load(); {
	case view.role == topology.Primary && m.guard.lapsed(2*view.shard.DownAfter):
		return new("a primary that cannot serve yet, or has lost touch with its group")
	case view.role == topology.Primary:
		return nil
	case view.role == topology.Removed:
		return new(unreadyPlaces[admin.Removed])
	case view.role != topology.Replica:
		return cmp.Or(r.parts.Replication.Unready(), new("waiting for the group's primary"))
	case !managed.InSync(view.shard.Seat(m.id)):
		return cmp.Or(r.parts.Replication.Unready(), new("a replica that is not in sync"))
	}
	return nil
}
