package formation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"redkite.dev/redkite/server/topology"
)

var errNoAnswer = errors.New("the cluster's voters have not agreed in time, but still may: see CLUSTER NODES")

// A view is the cluster as this node knows it. Map is nil while it knows nothing, and shard and seat while
// it has no place.
type view struct {
	*topology.Map
	role  topology.Role
	shard *topology.Shard
	seat  *topology.Seat
}

func (n *Node) look() view {
	place := n.file.Current().Place
	v := view{}
	if v.role, v.Map = n.Group.Standing(place.ID); v.Map == nil || v.role == topology.Removed {
		return v
	}
	if shard := v.Shard(place.Charter.Shard); shard != nil && shard.Seat(place.ID) != nil {
		v.shard, v.seat = shard, shard.Seat(place.ID)
	}
	return v
}

// find returns the seat of a node that has not been retired, and its shard, or nil for both.
func (v view) find(node string) (*topology.Shard, *topology.Seat) {
	if v.Map == nil {
		return nil, nil
	}
	for _, shard := range v.Shards {
		if at := slices.IndexFunc(shard.Seats, func(seat topology.Seat) bool { return !seat.Retired && seat.NodeID() == node }); at >= 0 {
			return shard, &shard.Seats[at]
		}
	}
	return nil, nil
}

func present(shard *topology.Shard) []topology.Seat {
	return slices.DeleteFunc(slices.Clone(shard.Seats), func(seat topology.Seat) bool { return seat.Retired })
}

func (v view) lone() bool {
	return v.role == topology.Primary && v.shard != nil && v.Whole && len(v.Shards) == 1 && len(present(v.shard)) == 1
}

// lost reports whether every member of a shard is down.
func (v view) lost(shard *topology.Shard) bool {
	return !slices.ContainsFunc(present(shard), func(seat topology.Seat) bool { return !v.Down(seat.ID) })
}

func entry(shard *topology.Shard, change topology.Change) topology.Entry {
	return topology.Entry{Shard: shard.ID, Version: shard.Version, Change: change}
}

// inTurn makes a change when no other is under way.
func (n *Node) inTurn(ctx context.Context, change func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case <-n.started:
	case <-ctx.Done():
		return errBusy
	}
	select {
	case n.turn <- struct{}{}:
	case <-ctx.Done():
		return errBusy
	}
	defer func() { <-n.turn }()
	return change(context.WithoutCancel(ctx)) // each of its steps has a limit, and none is left half done
}

var errBusy = errors.New("the node is starting, or another change of it is under way")

// A step returns the next entry that a change needs, or done, or neither while it has to wait.
type step func(view) (next topology.Entry, done bool, err error)

var none topology.Entry

// pursue gives a change's entries to the voters until it is done. Any may be lost.
func (n *Node) pursue(ctx context.Context, next step) error {
	return n.pursueAsKnown(ctx, patience, func(v view) (topology.Entry, bool, error) {
		if !v.Whole {
			return none, false, nil
		}
		return next(v)
	})
}

// pursueAsKnown does not wait for a voter to send the other shards.
func (n *Node) pursueAsKnown(ctx context.Context, limit time.Duration, next step) error {
	ctx, cancel := context.WithTimeout(ctx, max(limit, longest))
	defer cancel()
	ticker := time.NewTicker(lookEvery)
	defer ticker.Stop()
	var sent topology.Entry
	var sentAt time.Time
	heardAt := time.Now()
	for {
		v := n.look()
		if v.Map != nil && v.Quorate {
			heardAt = time.Now()
		} else if time.Since(heardAt) > limit {
			return errNoAnswer
		}
		if v.Map != nil {
			e, done, err := next(v)
			if err == nil && e.Change != nil && (e.Version != sent.Version || e.Shard != sent.Shard || time.Since(sentAt) > tendEvery) {
				sent, sentAt, err = e, time.Now(), n.Group.Submit(e)
			}
			if done || err != nil && !errors.Is(err, topology.ErrStale) && !errors.Is(err, topology.ErrMoving) {
				return err
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return errNoAnswer
		case <-n.ctx.Done():
			return errors.New("the server is shutting down")
		}
	}
}

func (n *Node) await(ctx context.Context, holds func(view) bool) error {
	return n.pursue(ctx, func(v view) (topology.Entry, bool, error) { return none, holds(v), nil })
}

// awaitSeat returns when the group has recorded this process, and, if it is its shard's one member, made it lead.
func (n *Node) awaitSeat(ctx context.Context) error {
	return n.await(ctx, func(v view) bool {
		return v.role == topology.Primary || v.role == topology.Replica || v.seat != nil && v.seat.Run != 0 && len(v.shard.Seats) > 1
	})
}

// remove takes a member out of the cluster, and with the last of a shard, the shard. With withSlots, a primary
// first gives up its slots. Otherwise one that has any has to be down, and leaves them to its replicas.
func (n *Node) remove(ctx context.Context, in topology.ShardID, member topology.ID, withSlots bool) error {
	return n.pursue(ctx, func(v view) (topology.Entry, bool, error) {
		shard := v.Shard(in)
		switch {
		case v.role == topology.Removed || shard == nil || shard.Seat(member) == nil || shard.Seat(member).Retired:
			return none, true, nil
		case len(shard.Slots) > 0 && shard.Primary == member && !withSlots && !v.Down(member):
			return none, false, fmt.Errorf("node %s serves slots: move them, or fail it over, first", shard.Seat(member).NodeID())
		case len(present(shard)) > 1 && (!withSlots || shard.Primary != member || len(shard.Slots) == 0):
			return entry(shard, &topology.Retire{Member: member}), false, nil
		case shard.Move != nil:
			return entry(shard, &topology.AbortMove{ID: shard.Move.ID}), false, nil
		case len(shard.Slots) > 0:
			return entry(shard, &topology.Unassign{Slots: shard.Slots}), false, nil
		}
		return entry(shard, &topology.Delete{}), false, nil
	})
}
