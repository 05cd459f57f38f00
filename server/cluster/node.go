package cluster

import (
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
)

// Node keeps one server's View, and routes its commands by it.
type Node struct {
	engine *command.Engine
	log    *slog.Logger
	bare   bool
	view   atomic.Pointer[View]
	relay  *Relay

	// mu is taken with the exclusive lock held, and never the other way round.
	mu     sync.Mutex
	self   topology.ID
	chart  *topology.Map // nil outside a cluster
	coming *topology.Map // one that is foreseen, and not shown yet
}

// Nowhere is the map of a cluster's member that does not know its place, and so serves no slot.
var Nowhere = new(topology.Map)

// New returns the node of a server that has no client yet. With cluster-enabled, that serves no slot until Show.
func New(engine *command.Engine, log *slog.Logger) *Node {
	n := &Node{engine: engine, log: log, bare: engine.Config.Current().ClusterEnabled}
	n.relay = newRelay(engine, n.View, log)
	if n.bare {
		engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { engine.SetRouter(tx, new(View)) })
	}
	engine.Info.Add(info.Clients, func(_ *keyspace.Tx, s *info.Section) { s.Int("cluster_connections", n.relay.connections()) })
	engine.Config.Notify(func(_, _ *config.Settings) {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.chart != nil {
			engine.UpdateRouter(n.draw())
		}
	})
	return n
}

// View returns nil outside a cluster, and before the first Show.
func (n *Node) View() *View { return n.view.Load() }

// Relay returns what carries published messages to the other members.
func (n *Node) Relay() *Relay { return n.relay }

// Show has the server route by a member's map, which is nil unless its shard is clustered. The map is in
// force when Show returns. The caller holds no lock, and Show takes the exclusive one only if the member's
// own slots, move or primary have changed, so a long script does not hold up news of other shards.
func (n *Node) Show(self topology.ID, chart *topology.Map) {
	if n.update(self, chart) {
		return
	}
	n.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		n.replace(tx, self, chart)
		if clustered := n.bare || chart != nil; clustered != tx.Settings.ClusterEnabled {
			if err := n.engine.Config.Update(func(s *config.Settings) { s.ClusterEnabled = clustered }); err != nil {
				n.log.Error("Cannot show the change of mode in the settings", "error", err)
			}
		}
	})
}

// Foresee is told of a replica's map before Show is, and takes no keyspace lock. The replica at once stops reading
// the slots that are to leave, since the deletion of their keys may get the keyspace before Show does.
func (n *Node) Foresee(chart *topology.Map) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.coming = chart; chart != n.chart && len(n.leaving()) > 0 {
		n.engine.UpdateRouter(n.draw())
	}
}

func (n *Node) leaving() topology.Slots {
	own, next := shardOf(n.chart, n.self), shardOf(n.coming, n.self)
	if own == nil || next == nil {
		return nil
	} else if next.Move == nil {
		return own.Slots.Minus(next.Slots)
	}
	return own.Slots.Minus(next.Slots.Minus(next.Move.Slots))
}

// adopt is called with mu held.
func (n *Node) adopt(self topology.ID, chart *topology.Map) {
	if n.self, n.chart = self, chart; chart == n.coming {
		n.coming = nil
	}
}

// update reports false, and does nothing, if the change takes the exclusive lock.
func (n *Node) update(self topology.ID, chart *topology.Map) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if chart == n.chart {
		n.adopt(self, chart)
		return true
	}
	old, next := shardOf(n.chart, n.self), shardOf(chart, self)
	if self != n.self || !sameTerm(old, next) || !slices.Equal(old.Slots, next.Slots) || !sameMove(old, next) {
		return false
	}
	n.adopt(self, chart)
	n.engine.UpdateRouter(n.draw())
	return true
}

func (n *Node) replace(tx *keyspace.Tx, self topology.ID, chart *topology.Map) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if self != n.self || !sameTerm(shardOf(n.chart, self), shardOf(chart, self)) {
		n.relay.dropUncommitted()
	}
	switch n.adopt(self, chart); {
	case chart != nil:
		n.engine.SetRouter(tx, n.draw())
	case n.bare: // between two groups, during which tools go on reading the last description
		n.engine.SetRouter(tx, new(View))
	default:
		n.view.Store(nil)
		n.relay.prune(new(View))
		n.engine.SetRouter(tx, nil)
	}
}

func (n *Node) draw() *View {
	v := newView(n.self, n.chart, n.engine.Config.Current(), !n.bare)
	v.moved = v.moved.Union(n.leaving())
	// A bare node that was forgotten routes by the map that lacks it, and describes the last one that had it.
	if v.Self != nil || !n.bare {
		n.view.Store(v)
	}
	n.relay.prune(v)
	return v
}

func sameTerm(a, b *topology.Shard) bool {
	return a != nil && b != nil && a.Primary == b.Primary && a.Epoch == b.Epoch
}

func sameMove(a, b *topology.Shard) bool {
	return a.Move == nil && b.Move == nil || a.Move != nil && b.Move != nil && a.Move.ID == b.Move.ID
}

func shardOf(chart *topology.Map, member topology.ID) *topology.Shard {
	if chart != nil {
		for _, shard := range chart.Shards {
			if shard.Seat(member) != nil {
				return shard
			}
		}
	}
	return nil
}
