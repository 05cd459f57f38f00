package voter

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/topology"
)

// recallPatience is short, since a member that misses it is still waited for, or brings its shard back itself.
const recallPatience = 1500 * time.Millisecond

// Recall puts a record together from what the members at some addresses remember of a group, and from this
// voter's own. It has the highest generation that any of them has seen. It takes the lock.
func (r *Runtime) Recall(ctx context.Context, charter bus.Charter, members []string) topology.Record {
	ctx, cancel := context.WithTimeout(ctx, recallPatience)
	defer cancel()
	standings := make([]bus.Standing, len(members))
	var asking sync.WaitGroup
	for i, address := range members {
		asking.Go(func() {
			caller := &bus.Caller{Dial: r.config.Dial, Address: address}
			defer caller.Close()
			if hint := charter.Hints[address]; hint != "" {
				caller.Hints = []string{hint}
			}
			var err error
			if standings[i], err = r.enrol(ctx, caller, bus.Request{Recall: true}); err != nil {
				r.config.Log.Warn("A member has not said what it remembers", "address", address, "error", err)
			}
		})
	}
	asking.Wait()

	group, newest := charter.Group, map[topology.ShardID]*topology.Shard{}
	remember := func(theirs topology.Group, shards ...*topology.Shard) {
		if theirs.ID != group.ID {
			return
		}
		group.Generation = max(group.Generation, theirs.Generation)
		for _, shard := range shards {
			if shard != nil && (newest[shard.ID] == nil || newest[shard.ID].Version < shard.Version) {
				newest[shard.ID] = shard
			}
		}
	}
	for _, standing := range standings {
		if standing.Charter != nil {
			remember(standing.Charter.Group, standing.Shard)
		}
	}
	r.Drive(func() { remember(r.Record().Group, r.Record().Shards...) })
	return topology.Record{Group: group, Shards: slices.SortedFunc(maps.Values(newest), func(a, b *topology.Shard) int { return cmp.Compare(a.ID, b.ID) })}
}
