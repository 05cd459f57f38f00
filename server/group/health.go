package group

import (
	"sync/atomic"

	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
)

// promotions counts the times that a member took over from another.
type promotions struct {
	epoch                  topology.Epoch // the last that it led
	failovers, switchovers atomic.Int64
}

func (p *promotions) note(role topology.Role, shard *topology.Shard) {
	if role != topology.Primary || shard == nil || shard.Epoch == p.epoch {
		return
	}
	switch p.epoch = shard.Epoch; shard.Cause {
	case topology.Failure, topology.Forced:
		p.failovers.Add(1)
	case topology.Switchover:
		p.switchovers.Add(1)
	}
}

// reportHealth adds to INFO what alerts need to know of the member itself.
func (r *Runtime) reportHealth(_ *keyspace.Tx, out *info.Section) {
	m := r.member.Load()
	if m == nil {
		return
	}
	shard := m.view.Load().shard
	out.Flag("group_self_in_sync", shard != nil && managed.InSync(shard.Seat(m.id)))
	out.Int64("group_failovers", m.promotions.failovers.Load())
	out.Int64("group_switchovers", m.promotions.switchovers.Load())
}
