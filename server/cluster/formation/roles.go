package formation

import (
	"context"
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/group"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

const (
	errNotEmpty  resp.Error = "ERR To set a master the node must be empty and without assigned slots."
	errHoldsKeys resp.Error = "ERR CLUSTER RESET can't be called with master nodes containing keys"
)

func holdsKeys(tx *keyspace.Tx) bool { return len(tx.Census()) > 0 }

func (n *Node) exclusively(work func(*keyspace.Tx)) { n.Engine.Keyspace.Access().Exclusively(work) }

// replicate makes this node a new member of another shard, whose data replaces its own.
func (n *Node) replicate(ctx context.Context, shard topology.ShardID) error {
	old := n.file.Current()
	if old.Place.Charter.Shard == shard && n.look().role != topology.Removed {
		return nil
	}
	if err := n.remove(ctx, old.Place.Charter.Shard, old.Place.ID, false); err != nil {
		return err
	}
	charter := n.charter()
	charter.Shard = shard
	if err := n.take(group.Place{ID: voter.NewID(), Node: old.Place.Node, Charter: charter}, old.Host, nil); err != nil {
		return err
	}
	return n.awaitSeat(ctx)
}

// forget returns when the cluster needs nothing more of a node.
func (n *Node) forget(ctx context.Context, node string) error {
	gone, _ := n.acquaintances.seat(node)
	if shard, seat := n.look().find(node); seat != nil {
		if err := n.remove(ctx, shard.ID, seat.ID, false); err != nil {
			return err
		}
		gone = *seat
	}
	return n.awaitHandover(ctx, gone.Name)
}

// reset makes this node a lone one with no slots and no keys. If it can, it first leaves its cluster in good order.
func (n *Node) reset(ctx context.Context, hard bool) error {
	v, old := n.look(), n.file.Current()
	if v.Map != nil && v.Quorate && !v.lone() {
		err := n.remove(ctx, old.Place.Charter.Shard, old.Place.ID, true)
		if err == nil {
			err = n.awaitHandover(ctx, n.ownAddress())
		}
		if err != nil {
			n.Log.Warn("The cluster has not let this node go: send CLUSTER FORGET to one that stays", "error", err)
		}
	}
	if hard {
		old.Place.Node = newNodeID()
		n.epochSet.Store(false)
	}
	if err := n.found(old.Place.Node, old.Host, nil); err != nil {
		return err
	}
	if err := n.awaitSeat(ctx); err != nil {
		return err
	}
	n.exclusively(func(tx *keyspace.Tx) {
		tx.Flush(0).FreeLater()
		tx.Emit("flushall")
	})
	return nil
}

// How far CLUSTER FAILOVER goes.
type force uint8

const (
	agreed   force = iota // the primary hands over
	forced                // the voters promote this replica, if it is in sync
	takeover              // members that are down, and voters, are given up for lost
)

// beginFailover takes the place of any failover that is under way. As in Redis, no one waits for the outcome.
func (n *Node) beginFailover(how force) {
	ctx, cancel := context.WithCancel(context.Background())
	if earlier := n.failover.Swap(&cancel); earlier != nil {
		(*earlier)()
	}
	go func() {
		defer cancel()
		if err := n.inTurn(ctx, func(context.Context) error { return n.failOver(ctx, how) }); ctx.Err() == nil {
			n.logFailure("cluster|failover", err)
		}
	}()
}

// failOver makes this node its shard's primary.
func (n *Node) failOver(ctx context.Context, how force) error {
	var rebuilt topology.Record
	var askedAt time.Time
	var obstacle error
	err := n.pursueAsKnown(ctx, patience+2*n.shardSettings().DownAfter, func(v view) (topology.Entry, bool, error) {
		if how == takeover && !v.Quorate && rebuilt.Shards == nil {
			rebuilt = v.Record
			return none, false, n.rebuild(v)
		}
		if !v.Whole || v.shard == nil || v.Group == rebuilt.Group {
			return none, false, nil
		}
		if e, waits := giveUpOnReplicas(v, rebuilt); waits {
			return e, false, nil
		}
		if v.shard.Primary == v.seat.ID {
			return none, true, nil
		}
		if how == agreed && v.seat.Priority != 0 {
			if time.Since(askedAt) > tendEvery {
				askedAt = time.Now()
				n.Group.Succeed()
			}
			return none, false, nil
		}
		var e topology.Entry
		if e, obstacle = v.shard.Seize(v.seat.ID); obstacle != nil && how == takeover {
			e = retireOneThatIsDown(v, v.shard)
		}
		return e, false, nil
	})
	if err != nil {
		return errors.Join(obstacle, err)
	}
	return nil
}

func retireOneThatIsDown(v view, shard *topology.Shard) topology.Entry {
	for _, seat := range present(shard) {
		if seat.InSync && v.Down(seat.ID) {
			return entry(shard, &topology.Retire{Member: seat.ID})
		}
	}
	return none
}

// giveUpOnReplicas reopens, after a rebuild, the other shards whose last primary is still there. They would
// otherwise wait for replicas that were lost with the voters.
func giveUpOnReplicas(v view, before topology.Record) (next topology.Entry, waits bool) {
	for _, old := range before.Shards {
		shard := v.Shard(old.ID)
		if shard == nil || shard == v.shard || shard.Primary != 0 || shard.Seat(old.Primary) == nil || v.Down(old.Primary) {
			continue
		}
		if !slices.ContainsFunc(present(shard), func(seat topology.Seat) bool { return seat.Run == 0 }) {
			continue
		}
		if waits = true; shard.Seat(old.Primary).Run != 0 && next.Change == nil {
			next = retireOneThatIsDown(v, shard)
		}
	}
	return next, waits
}

// rebuild founds the cluster's next generation, with this node as its one voter.
func (n *Node) rebuild(v view) error {
	n.voter.Lock()
	defer n.voter.Unlock()
	return n.voter.Rebuild(n.charter(), v.Record)
}
