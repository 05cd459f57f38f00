package plan

import (
	"cmp"
	"fmt"
	"slices"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

func (p *planner) shardSettings(set objects.Set, clustered bool) admin.Settings {
	name := p.cluster.MasterName()
	if set > 0 {
		name = fmt.Sprint(name, "-shard-", set)
	}
	spec := &p.cluster.Spec
	return admin.Settings{MasterName: name, Durability: admin.Durability(spec.EffectiveDurability()), DownAfter: spec.DownAfter(), Clustered: clustered}
}

func (p *planner) opened(set objects.Set) bool {
	return p.shard(set) != nil && len(p.shard(set).Members) > 0
}

// openShards gives the group its first shards, with whatever data their members have, and later ones empty.
func (p *planner) openShards() *Verdict {
	switch {
	case p.leader == nil || !p.build.Grouped:
	case !p.whole():
		p.await(p.openFirstShards())
	case p.mode == redkitev1.ModeCluster:
		for set := range objects.Set(p.target.shards) {
			if !p.opened(set) {
				p.await(p.openEmptyShard(set))
			}
		}
	}
	return nil
}

func (p *planner) openEmptyShard(set objects.Set) *Verdict {
	switch founder := p.node(objects.Place{Set: set}); {
	case founder.Process == nil || founder.retired || founder.data().Loading:
		return founder.awaited()
	case founder.clean() || p.inGroup(founder) && p.shard(set) != nil:
		p.open(founder, true, nil)
	default:
		p.send(founder.setAside()) // other shards have every slot
	}
	return Waiting(redkitev1.ReasonScaling, "Adding shard %d", set)
}

// openFirstShards waits for a founder of every shard, since only then is it known which slots no volume has.
func (p *planner) openFirstShards() *Verdict {
	clustered := cmp.Or(p.mode, p.target.mode) == redkitev1.ModeCluster
	sets := []objects.Set{0}
	if clustered {
		sets = p.size.shards()
	}
	forming := Waiting(redkitev1.ReasonForming, "Opening the shards")
	owners, founders := p.owners(), map[objects.Set]*node{}
	for _, set := range sets {
		if p.opened(set) {
			if p.primary(set) == nil {
				return forming
			}
			continue
		}
		founder, verdict := p.chooseFounder(set)
		if verdict != nil {
			return verdict
		}
		founders[set] = founder
		if record := founder.data().Shard; record != nil {
			owners.give(int(set), slotsOf(record.Slots))
		}
	}
	if clustered {
		owners.fill(sets)
	}
	before := p.owners()
	for _, set := range sets {
		gained := rangesOf(owners[int(set)].Minus(before[int(set)]))
		if founder := founders[set]; founder != nil {
			p.open(founder, clustered, gained)
		} else if len(gained) > 0 {
			p.send(order(p.leader, admin.AssignSlots, admin.SlotsOrder{Shard: int(set), Slots: gained}))
		}
	}
	return forming
}

// chooseFounder picks the best copy of a shard's data, and the same one each time.
func (p *planner) chooseFounder(set objects.Set) (*node, *Verdict) {
	members := p.nodes(set, max(p.size[set], 1))
	if p.alone {
		members = members[:1]
	}
	if unknown := except(members, (*node).accountedFor); unknown != nil {
		return nil, unknown.awaited()
	}
	if bound := find(members, func(n *node) bool { return n.charter() != nil }); bound != nil {
		if p.inGroup(bound) && (p.shard(set) != nil || p.mayFoundAgain(bound, members)) {
			return bound, nil
		}
		return nil, Waiting(redkitev1.ReasonForming, "Waiting for %s to bring shard %d back into the group", bound.podName, set)
	}
	founder := slices.MaxFunc(members, func(a, b *node) int { return slices.Compare(a.merit(), b.merit()) })
	if founder.retired || !founder.is(admin.Unassigned, admin.Renamed, admin.Standalone) || founder.data().Damaged {
		return nil, founder.awaited()
	}
	return founder, nil
}

// mayFoundAgain reports whether a founder's shard was lost with the voters before any member had its record, and can
// be made anew. If the founder has keys, theirs must be the only slots that no shard has.
func (p *planner) mayFoundAgain(founder *node, members []*node) bool {
	if find(members, func(n *node) bool { return n.charter() != nil && (n != founder || !n.unrecorded()) }) != nil {
		return false
	}
	unopened := func(set objects.Set) bool { return set != founder.Set && !p.opened(set) }
	return founder.holdsNothing() || p.mode == redkitev1.ModeSentinel || p.mode == redkitev1.ModeCluster && !slices.ContainsFunc(p.size.shards(), unopened)
}

// merit ranks copies: data before none, then the latest epoch, one that was in sync, the longest, the primary's.
func (n *node) merit() []uint64 {
	if n.vacant() {
		return nil
	}
	rank := func(holds bool) uint64 { return map[bool]uint64{true: 1}[holds] }
	data := n.data()
	record := cmp.Or(data.Shard, &admin.Shard{})
	inSync := slices.ContainsFunc(record.Members, func(seat admin.Seat) bool { return seat.Name == n.Process.FormerName && seat.InSync })
	return []uint64{
		rank(!data.Damaged && !n.is(admin.Removed)), rank(!data.Blank), record.Epoch, rank(inSync), uint64(data.Offset), rank(record.Primary == n.Process.FormerName),
	}
}

// open has the founder join last, since that replaces its record of the slots that its keys are in.
func (p *planner) open(founder *node, clustered bool, slots []admin.SlotRange) {
	var errand Errand
	index := int(founder.Set)
	if p.shard(founder.Set) == nil {
		errand = append(errand, order(p.leader, admin.AddShard, admin.AddShardOrder{Shard: index, Settings: p.shardSettings(founder.Set, clustered), Founder: founder.name}))
	}
	if len(slots) > 0 {
		errand = append(errand, order(p.leader, admin.AssignSlots, admin.SlotsOrder{Shard: index, Slots: slots}))
	}
	p.send(append(errand, p.join(founder, true))...)
}

func (p *planner) configureShards() *Verdict {
	var verdict *Verdict
	for _, shard := range p.shards() {
		if wanted := p.shardSettings(objects.Set(shard.Index), shard.Clustered); p.build.Grouped && shard.Settings != wanted {
			p.send(order(p.leader, admin.Configure, admin.ConfigureOrder{Shard: shard.Index, Settings: wanted}))
			verdict = Waiting(redkitev1.ReasonUpdating, "Changing the settings of the group")
		}
	}
	return verdict
}

// removeShards comes after every slot has moved. The group refuses to remove a shard that has one.
func (p *planner) removeShards() *Verdict {
	var verdict *Verdict
	for _, shard := range p.shards() {
		if shard.Index >= p.target.shards {
			p.send(order(p.leader, admin.RemoveShard, admin.ShardOrder{Shard: shard.Index}))
			verdict = Waiting(redkitev1.ReasonScaling, "Removing shard %d, which is empty", shard.Index)
		}
	}
	return verdict
}
