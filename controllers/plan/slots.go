package plan

import (
	"cmp"
	"maps"
	"slices"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
)

// batch bounds one move, and so the work that a failure undoes and the memory that is held twice.
const batch = 512

// owners are the slots of shards, by index.
type owners map[int]topology.Slots

func (p *planner) owners() owners {
	all := owners{}
	for _, shard := range p.shards() {
		all[shard.Index] = slotsOf(shard.Slots)
	}
	return all
}

func slotsOf(ranges []admin.SlotRange) topology.Slots {
	slots := make(topology.Slots, len(ranges))
	for i, r := range ranges {
		slots[i] = topology.SlotRange(r)
	}
	return slots.Union(nil)
}

func rangesOf(slots topology.Slots) (ranges []admin.SlotRange) {
	for _, r := range slots {
		ranges = append(ranges, admin.SlotRange(r))
	}
	return ranges
}

// lowest returns so many of the slots, or all.
func lowest(slots topology.Slots, count int) (taken topology.Slots) {
	for _, r := range slots {
		if count <= 0 {
			break
		}
		r.Last = min(r.Last, r.First+count-1)
		taken, count = append(taken, r), count-(r.Last-r.First+1)
	}
	return taken
}

func (o owners) unowned() topology.Slots {
	free := topology.AllSlots()
	for _, slots := range o {
		free = free.Minus(slots)
	}
	return free
}

// give gives a shard those of the slots that no shard has.
func (o owners) give(index int, slots topology.Slots) {
	o[index] = o[index].Union(slots.Intersect(o.unowned()))
}

// quotas is an even spread over the shards. The odd slots go to those that have most, so that the fewest move.
func (o owners) quotas(indexes []int) map[int]int {
	quotas := map[int]int{}
	for rank, index := range slices.SortedStableFunc(slices.Values(indexes), func(a, b int) int { return o[b].Count() - o[a].Count() }) {
		quotas[index] = (topology.SlotCount + len(indexes) - 1 - rank) / len(indexes)
	}
	return quotas
}

// fill gives the slots that no shard has to those that have too few.
func (o owners) fill(sets []objects.Set) {
	indexes := make([]int, len(sets))
	for i, set := range sets {
		indexes[i] = int(set)
	}
	quotas, free := o.quotas(indexes), o.unowned()
	for _, index := range indexes {
		gained := lowest(free, quotas[index]-o[index].Count())
		o[index], free = o[index].Union(gained), free.Minus(gained)
	}
}

// excess is how many slots each shard has over its quota, or under it, with the first so many shards sharing all.
func (o owners) excess(shards int) map[int]int {
	indexes := make([]int, shards)
	for index := range indexes {
		indexes[index] = index
	}
	excess := map[int]int{}
	for index, quota := range o.quotas(indexes) {
		excess[index] = -quota
	}
	for index, slots := range o {
		excess[index] += slots.Count()
	}
	return excess
}

// misplaced is the fewest slots that must move for an even spread over so many shards.
func (o owners) misplaced(shards int) (count int) {
	for _, excess := range o.excess(shards) {
		count += max(excess, 0)
	}
	return count
}

// round pairs the shards with most to give with those that lack most, each at most once, and applies the moves.
func (o owners) round(shards, limit int, busy map[int]bool) (moves []admin.Move) {
	excess := o.excess(shards)
	idle := slices.DeleteFunc(slices.Sorted(maps.Keys(excess)), func(index int) bool { return busy[index] })
	slices.SortStableFunc(idle, func(a, b int) int { return cmp.Compare(excess[b], excess[a]) })
	for ; len(idle) > 1 && excess[idle[0]] > 0 && excess[idle[len(idle)-1]] < 0; idle = idle[1 : len(idle)-1] {
		from, to := idle[0], idle[len(idle)-1]
		move := admin.Move{From: from, To: to, Slots: rangesOf(lowest(o[from], min(excess[from], -excess[to], limit)))}
		o.apply(move)
		moves = append(moves, move)
	}
	return moves
}

func (o owners) apply(move admin.Move) {
	slots := slotsOf(move.Slots)
	o[move.From], o[move.To] = o[move.From].Minus(slots), o[move.To].Union(slots)
}

// evenOut returns all the moves to an even spread, and leaves the owners as they are.
func (o owners) evenOut(shards int) (moves []admin.Move) {
	for future := maps.Clone(o); ; {
		round := future.round(shards, batch, nil)
		if len(round) == 0 {
			return moves
		}
		moves = append(moves, round...)
	}
}

// moveSlots begins a move between every two shards that are in none.
func (p *planner) moveSlots() *Verdict {
	if p.mode != redkitev1.ModeCluster {
		return nil
	}
	future, busy := p.owners(), map[int]bool{}
	for _, move := range p.group.Moves {
		future.apply(move)
		busy[move.From], busy[move.To] = true, true
	}
	// While a move is open, checkShardsFit cannot weigh the shards.
	if shrinks := len(p.shards()) > p.target.shards; !shrinks || len(busy) == 0 {
		for _, move := range future.round(p.target.shards, batch, busy) {
			p.send(order(p.leader, admin.MoveSlots, move))
		}
	}
	progress := p.Status.Resharding
	if progress == nil {
		return nil
	}
	verdict := Waiting(redkitev1.ReasonResharding, "Spreading the slots over %d shards: %d of %d moved", progress.Shards, progress.SlotsMoved, progress.SlotsToMove)
	if failed := find(p.members(p.size), func(n *node) bool { return n.data().MoveFailure != "" }); failed != nil {
		verdict.Message += ". The last move of pod " + failed.podName + " failed: " + failed.data().MoveFailure
	}
	return verdict
}
