package plan

import (
	"cmp"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/topology"
)

// shape is a mode, with its numbers.
type shape struct {
	mode                    redkitev1.Mode
	shards, members, voters int
}

func shapeOf(spec *redkitev1.RedisClusterSpec) shape {
	return shape{spec.EffectiveMode(), spec.ShardCount(), spec.MembersPerShard(), spec.VoterCount()}
}

func (s shape) sizes() sizes {
	all := sizes{objects.Voters: s.voters}
	for set := range objects.Set(s.shards) {
		all[set] = s.members
	}
	return all
}

// course is where the cluster is going.
type course struct {
	// target is the spec's shape, or the present one while that is refused or too little is known.
	// It has voters for as long as there is a group.
	target  shape
	refusal *Verdict
	// unchecked is true while a primary that could have the target refused cannot be asked. No pod comes or goes for it.
	unchecked bool
	// size is what the StatefulSets are to have now.
	size sizes
	// spare is a member beyond the target, for as long as its shard's only one is to be replaced.
	spare *node
}

// fallbackVoters are for a group that is to be left, and has lost its own.
const fallbackVoters = 3

func (p *planner) setCourse() *Verdict {
	p.spendConfirmation()
	p.target = shapeOf(&p.cluster.Spec)
	if !p.fresh {
		p.refusal = cmp.Or(p.confirmMode(), p.checkDatabases(), p.checkShardsFit())
		if p.mode == "" || p.refusal != nil || !p.canJoinGroup() || p.unchecked && p.have[objects.Voters] == 0 {
			p.target = p.presentShape()
		}
	}
	lone := len(p.have.shards()) <= 1 && p.have[0] <= 1 && p.have[objects.Voters] == 0 && p.mode == "" && p.charter == nil
	if p.target.voters == 0 && !p.alone && !p.fresh && !lone {
		p.target.voters = cmp.Or(p.have[objects.Voters], fallbackVoters)
	}
	p.addSpare()

	p.size = p.target.sizes()
	if !p.alone && !p.fresh && (p.leader == nil || !p.whole() || p.unchecked) {
		// Any pod may have what the group lacks.
		p.size = maps.Clone(p.have)
		p.size[objects.Voters] = max(p.have[objects.Voters], p.target.voters)
		p.size.include(objects.Place{})
	}
	if p.target.voters > 0 {
		for set, seats := range p.seated() {
			p.size[set] = max(p.size[set], seats)
		}
	}
	if p.spare != nil {
		p.size.include(p.spare.Place)
	}
	p.build.Grouped = p.target.voters > 0
	return nil
}

func (p *planner) presentShape() shape {
	if p.alone {
		return shape{mode: redkitev1.ModeStandalone, shards: 1, members: 1}
	}
	present := shape{mode: cmp.Or(p.mode, p.Status.Mode, p.target.mode), shards: 1, members: max(p.have[0], 1), voters: p.have[objects.Voters]}
	for _, set := range p.have.shards() {
		present.shards = int(set) + 1
	}
	return present
}

// stays reports whether the target has a node's place.
func (p *planner) stays(n *node) bool {
	if n.Set == objects.Voters {
		return n.Ordinal < p.target.voters
	}
	return int(n.Set) < p.target.shards && n.Ordinal < p.target.members || n == p.spare
}

// refuseShape lets the shape on disk start first, since only its servers can say what it is.
func (p *planner) refuseShape() *Verdict {
	for set, size := range p.size {
		if size > 0 && Find[*appsv1.StatefulSet](p.seen.Objects, p.names.StatefulSet(set)) == nil {
			return nil
		}
	}
	return p.refusal
}

// canJoinGroup holds nothing else up, since a new image is the remedy.
func (p *planner) canJoinGroup() bool {
	first := p.first()
	if first.Unmanaged == nil || p.target.voters == 0 {
		return true
	}
	p.await(Stalled(redkitev1.ReasonImageUnusable, "Pod %s cannot enter mode %s: %v. Set spec.image to %s; if it runs that already, delete the pod",
		first.podName, p.target.mode, first.Unmanaged, p.build.Platform.ServerImage))
	return false
}

func (p *planner) checkDatabases() *Verdict {
	if p.target.mode != redkitev1.ModeCluster || p.mode == redkitev1.ModeCluster || p.mode == "" {
		return nil
	}
	if primary := p.primary(0); primary == nil || primary.State == nil {
		p.unchecked = true
	} else if primary.State.HighestDatabase > 0 {
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"Database %d holds keys, and mode cluster has only database 0; move or delete those keys", primary.State.HighestDatabase)
	}
	return nil
}

// checkShardsFit takes each key of a shard to weigh the same. It is asked again before every move.
func (p *planner) checkShardsFit() *Verdict {
	if p.mode != redkitev1.ModeCluster || !p.whole() || len(p.group.Moves) > 0 {
		return nil
	}
	owners, used, keys := p.owners(), map[int]int64{}, map[int]map[int]int64{}
	leaves, unweighed := false, false
	for index, slots := range owners {
		if primary := p.primary(objects.Set(index)); primary != nil && primary.State != nil {
			used[index], keys[index] = primary.data().UsedMemory, primary.State.SlotKeys
		} else if len(slots) > 0 {
			unweighed = true
		}
		leaves = leaves || index >= p.target.shards && len(slots) > 0
	}
	if !leaves {
		return nil
	}
	p.unchecked = unweighed
	after := maps.Clone(used)
	for _, move := range owners.evenOut(p.target.shards) {
		after[move.To] += int64(float64(used[move.From]) * share(slotsOf(move.Slots), owners[move.From], keys[move.From]))
	}
	limit := p.cluster.Spec.MemoryLimit()
	for index := range p.target.shards {
		if room := config.MoveCeiling(settings.MaxMemory(limit)); after[index] > room {
			return Stalled(redkitev1.ReasonDataWouldNotFit,
				"With %d shards, shard %d would hold more than the %s of data that a memory limit of %s has room for; keep more shards, raise spec.resources.limits.memory or delete keys",
				p.target.shards, index, bytesText(room), bytesText(limit))
		}
	}
	return nil
}

// share is the part of a shard's keys that is in some of its slots. With no keys counted, it is the part of its slots.
func share(some, all topology.Slots, keys map[int]int64) float64 {
	count := func(slots topology.Slots) (sum float64) {
		for _, r := range slots {
			for slot := r.First; slot <= r.Last; slot++ {
				sum += float64(keys[slot])
			}
		}
		return sum
	}
	if total := count(all); total > 0 {
		return count(some) / total
	}
	return float64(some.Count()) / float64(all.Count())
}

func bytesText(bytes int64) string { return resource.NewQuantity(bytes, resource.BinarySI).String() }

// changeMode takes the last step into or out of a mode, when the shape allows it. Between standalone
// and cluster the way leads through sentinel.
func (p *planner) changeMode() *Verdict {
	if p.mode == p.target.mode {
		return nil
	}
	clustered := p.target.mode == redkitev1.ModeCluster
	if shard := p.shard(0); shard != nil && shard.Clustered != clustered {
		p.send(order(p.leader, admin.Configure, admin.ConfigureOrder{Settings: p.shardSettings(0, clustered)}))
	} else if p.target.mode == redkitev1.ModeStandalone {
		p.send(order(p.first(), admin.StandAlone, admin.None{}))
	}
	return Waiting(redkitev1.ReasonChangingMode, "Changing from mode %s to mode %s", p.mode, p.target.mode)
}
