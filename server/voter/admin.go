package voter

import (
	"context"
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
)

// orderPatience is how long an Op repeats its order before it leaves that to its caller.
const orderPatience = 2 * time.Second

// Manage has a Mux answer the Ops that concern a whole group, but for Found and Rebuild.
func (r *Runtime) Manage(mux *admin.Mux) {
	admin.Watch.Handle(mux, r.watch)
	admin.Configure.Handle(mux, r.configure)
	admin.Switchover.Handle(mux, r.switchover)
	handle(r, mux, admin.RemoveVoter, r.removeVoter)
	handle(r, mux, admin.AddShard, r.addShard)
	handle(r, mux, admin.RemoveShard, r.removeShard)
	handle(r, mux, admin.AssignSlots, r.assignSlots)
	handle(r, mux, admin.MoveSlots, r.moveSlots)
	handle(r, mux, admin.Retire, r.retire)
	handle(r, mux, admin.Promote, r.promote)
}

func handle[Order any](r *Runtime, mux *admin.Mux, op admin.Op[Order, admin.None], step func(Order) (bool, error)) {
	op.Handle(mux, func(ctx context.Context, order Order) (admin.None, error) {
		return admin.None{}, r.carry(ctx, func() (bool, error) { return step(order) })
	})
}

// carry is Until with the errors of package admin.
func (r *Runtime) carry(ctx context.Context, step func() (done bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, orderPatience)
	defer cancel()
	err := r.Until(ctx, func() (bool, error) {
		if r.Leader() == 0 || len(r.Record().Peers) == 0 {
			return false, nil
		}
		return step()
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return admin.TryAgain.Errorf("the group has not agreed on it yet, or has no leader")
	case errors.Is(err, topology.ErrNotLeader), errors.Is(err, topology.ErrMoving), errors.Is(err, ErrNoGroup):
		return admin.TryAgain.Errorf("%v", err)
	}
	return err
}

// shardAt returns nil for any index that no shard has.
func (r *Runtime) shardAt(index int) *topology.Shard {
	id, err := managed.ShardID(index)
	if record := r.Record(); err == nil {
		return record.Shard(id)
	}
	return nil
}

func errNoShard(index int) error { return admin.Refused.Errorf("there is no shard %d", index) }

func seatNamed(shard *topology.Shard, name string) *topology.Seat {
	for i, seat := range shard.Seats {
		if seat.ID == managed.MemberID(name) || managed.SeatName(shard, seat.ID) == name {
			return &shard.Seats[i]
		}
	}
	return nil
}

func (r *Runtime) member(order admin.MemberOrder) (*topology.Shard, *topology.Seat, error) {
	shard := r.shardAt(order.Shard)
	if shard == nil {
		return nil, nil, errNoShard(order.Shard)
	}
	seat := seatNamed(shard, order.Member)
	if seat == nil || seat.Retired {
		return nil, nil, admin.Refused.Errorf("%.300q is not a member of shard %d", order.Member, order.Shard)
	}
	return shard, seat, nil
}

func (r *Runtime) removeVoter(order admin.VoterOrder) (bool, error) {
	for _, peer := range r.Record().Peers {
		if managed.Name(peer.Name) != order.Voter {
			continue
		}
		if peer.ID == r.voter.ID() {
			return false, admin.TryAgain.Errorf("a voter cannot see its own removal through: give the order to another")
		}
		return false, r.Give(r.voter.RemoveVoter(r.Now(), peer.ID))
	}
	return true, nil
}

func (r *Runtime) addShard(order admin.AddShardOrder) (bool, error) {
	id, err := managed.ShardID(order.Shard)
	if err != nil {
		return false, err
	}
	settings, err := managed.TakeSettings(order.Settings)
	if err != nil {
		return false, err
	}
	switch shard := r.shardAt(order.Shard); {
	case order.Founder == "":
		return false, admin.Refused.Errorf("a shard needs a founder")
	case shard != nil && managed.Unfounded(shard) && seatNamed(shard, order.Founder) == nil:
		return false, admin.Refused.Errorf("shard %d waits for another founder", order.Shard)
	case shard != nil:
		return true, nil
	case !settings.Clustered && len(r.Record().Shards) > 0:
		return false, admin.Refused.Errorf("only clustered shards share a group")
	}
	create := &topology.Create{Settings: settings, Founders: []topology.ID{managed.MemberID(order.Founder)}}
	return false, r.Give(r.voter.Submit(r.Now(), topology.Entry{Shard: id, Change: create}))
}

func (r *Runtime) removeShard(order admin.ShardOrder) (bool, error) {
	if shard := r.shardAt(order.Shard); shard != nil {
		return false, r.Submit(shard, &topology.Delete{})
	}
	return true, nil
}

func (r *Runtime) configure(ctx context.Context, order admin.ConfigureOrder) (none admin.None, err error) {
	settings, err := managed.TakeSettings(order.Settings)
	if err != nil {
		return none, err
	}
	if settings.Clustered {
		if err := r.checkDatabases(ctx, order.Shard); err != nil {
			return none, err
		}
	}
	return none, r.carry(ctx, func() (bool, error) {
		shard := r.shardAt(order.Shard)
		if shard == nil {
			return false, errNoShard(order.Shard)
		} else if shard.Settings == settings {
			return true, nil
		}
		return false, r.Submit(shard, &topology.Configure{Settings: settings})
	})
}

// checkDatabases asks the primary of a shard that is to become clustered whether a cluster can hold its keys.
func (r *Runtime) checkDatabases(ctx context.Context, index int) error {
	var primary *bus.Caller
	err := r.carry(ctx, func() (bool, error) {
		shard := r.shardAt(index)
		if shard == nil || shard.Clustered || managed.Unfounded(shard) {
			return true, nil
		}
		if seat := shard.Seat(shard.Primary); seat != nil {
			primary = &bus.Caller{Dial: r.config.Dial, Address: seat.Name, Hints: r.bus.Hints(seat.ID)}
		}
		return primary != nil, nil
	})
	if err != nil || primary == nil {
		return err
	}
	defer primary.Close()
	standing, err := r.enrol(ctx, primary, bus.Request{Census: true})
	if err != nil {
		return admin.TryAgain.Errorf("the primary has not said which databases it uses: %v", err)
	} else if standing.HighestDatabase > 0 {
		return admin.Refused.Errorf("database %d holds keys, and a cluster has only database 0", standing.HighestDatabase)
	}
	return nil
}

func (r *Runtime) assignSlots(order admin.SlotsOrder) (bool, error) {
	slots, err := managed.TakeSlots(order.Slots)
	shard := r.shardAt(order.Shard)
	switch {
	case err != nil:
		return false, err
	case shard == nil:
		return false, errNoShard(order.Shard)
	case len(slots.Minus(shard.Slots)) == 0:
		return true, nil
	}
	return false, r.Submit(shard, &topology.Assign{Slots: slots.Minus(shard.Slots)})
}

func (r *Runtime) moveSlots(order admin.Move) (bool, error) {
	slots, err := managed.TakeSlots(order.Slots)
	from, to := r.shardAt(order.From), r.shardAt(order.To)
	switch {
	case err != nil:
		return false, err
	case from == nil:
		return false, errNoShard(order.From)
	case to == nil:
		return false, errNoShard(order.To)
	}
	left := slots.Minus(to.Slots)
	if move := from.Move; len(left) == 0 || move != nil && move.To == to.ID && slices.Equal(move.Slots, left) {
		return true, nil
	} else if from.Primary == 0 || to.Primary == 0 {
		return false, nil
	}
	return false, r.Submit(from, &topology.BeginMove{To: to.ID, Slots: left})
}

// switchover gives an order that names no successor for one epoch only, so that its repeats hand over once.
func (r *Runtime) switchover(ctx context.Context, order admin.MemberOrder) (admin.None, error) {
	var deposed topology.ID
	return admin.None{}, r.carry(ctx, func() (bool, error) {
		shard, to := r.shardAt(order.Shard), topology.ID(0)
		if shard == nil {
			return false, errNoShard(order.Shard)
		}
		if order.Member != "" {
			_, seat, err := r.member(order)
			if err != nil {
				return false, err
			}
			to = seat.ID
		}
		switch {
		case shard.Primary == 0:
			return false, nil
		case shard.Primary == to, to == 0 && deposed != 0 && shard.Primary != deposed:
			return true, nil
		}
		deposed = shard.Primary
		return false, r.Give(r.voter.Switchover(r.Now(), shard.ID, to))
	})
}

func (r *Runtime) retire(order admin.MemberOrder) (bool, error) {
	shard := r.shardAt(order.Shard)
	if shard == nil {
		return true, nil
	}
	seat := seatNamed(shard, order.Member)
	switch {
	case seat == nil || seat.Retired:
		return true, nil
	case seat.ID == shard.Primary && !r.voter.Down(seat.ID):
		return false, admin.Refused.Errorf("%s is the primary, and answers: have it hand over first", order.Member)
	}
	return false, r.Submit(shard, &topology.Retire{Member: seat.ID})
}

func (r *Runtime) promote(order admin.MemberOrder) (bool, error) {
	shard, seat, err := r.member(order)
	if err != nil || shard.Primary == seat.ID {
		return err == nil, err
	}
	return false, r.Give(r.voter.Force(r.Now(), shard.ID, seat.ID))
}
