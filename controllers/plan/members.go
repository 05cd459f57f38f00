package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// healMembers brings every member into its shard, or gives a lone one its role.
func (p *planner) healMembers() *Verdict {
	if p.healLoneMember(); !p.build.Grouped {
		return nil
	}
	for _, n := range p.members(p.size) {
		// Its files may go only if another member serves what they hold.
		dispensable := p.primary(n.Set) != nil && p.primary(n.Set) != n
		switch {
		case n.Process == nil || n.retired:
		case p.inGroup(n):
			p.remind(n)
		case p.leader == nil || !p.opened(n.Set) || !p.stays(n) && p.seat(n) == nil:
		case n.is(admin.Grouped, admin.Removed):
			if dispensable && p.stays(n) {
				p.send(n.setAside())
			}
		case dispensable || n.clean() && p.seat(n) != nil:
			p.send(p.join(n, false))
		}
	}
	for _, shard := range p.shards() {
		if set := objects.Set(shard.Index); p.opened(set) && p.primary(set) == nil {
			p.await(p.shardDown(shard))
		}
	}
	return nil
}

// healLoneMember also keeps a standalone server serving until there is a group for it to join.
func (p *planner) healLoneMember() {
	first := p.first()
	if (p.alone && p.leader == nil || (p.alone || p.fresh) && !p.build.Grouped) && first.is(admin.Unassigned, admin.Renamed) {
		p.send(order(first, admin.StandAlone, admin.None{}))
	}
	if p.alone && first.pod.Labels[redkitev1.RoleLabel] != redkitev1.RolePrimary {
		p.do(Label{first.pod, redkitev1.RoleLabel, redkitev1.RolePrimary})
	}
}

func (p *planner) shardDown(shard admin.Shard) *Verdict {
	verdict := Waiting(redkitev1.ReasonShardDown, "Shard %d has no primary", shard.Index)
	if len(shard.Awaited) > 0 {
		pods := make([]string, len(shard.Awaited))
		for i, name := range shard.Awaited {
			pods[i] = objects.PodOf(name)
		}
		verdict.Message += ", and waits for " + strings.Join(pods, ", ")
	}
	members := p.nodes(objects.Set(shard.Index), p.size[objects.Set(shard.Index)])
	hasData := func(n *node) bool { return !n.data().Blank && p.seat(n) != nil && p.seat(n).InSync }
	if absent := find(members, func(n *node) bool { return n.Process == nil || n.data().Loading || n.data().Damaged }); absent != nil {
		verdict.Message += ". " + absent.awaited().Message
	} else if find(members, hasData) == nil && p.cluster.Status.Durability != "" && !p.cluster.Spec.Storage.Ephemeral {
		verdict.Message += ". Every member that was in sync is back without its data, so only a forced promotion opens it"
	}
	return verdict
}

// retireMembers shrinks the shards that stay. Each first switches to a pod that stays, and gives up a
// copy that is in sync only when all that stay are.
func (p *planner) retireMembers() (verdict *Verdict) {
	if p.leader == nil || !p.whole() || p.unchecked {
		return nil
	}
	for set := range objects.Set(p.target.shards) {
		members, primary := p.nodes(set, p.size[set]), p.primary(set)
		if primary == nil || len(members) <= p.target.members || p.hasSpare(set) {
			continue
		}
		staying, leaving := members[:p.target.members], members[p.target.members:]
		weak := except(staying, p.healthy)
		if successor := find(staying, p.healthy); !p.stays(primary) && successor != nil {
			verdict = cmp.Or(verdict, p.switchOver(primary, successor, redkitev1.ReasonScaling))
			continue
		}
		for _, n := range leaving {
			if seat := p.seat(n); seat != nil && n != primary && (weak == nil || !seat.InSync) {
				p.send(order(p.leader, admin.Retire, admin.MemberOrder{Shard: int(set), Member: n.name}))
				verdict = cmp.Or(verdict, Waiting(redkitev1.ReasonScaling, "Removing member %s", n.podName))
			}
		}
	}
	return verdict
}

func (p *planner) switchOver(primary, successor *node, reason redkitev1.Reason) *Verdict {
	p.send(order(p.leader, admin.Switchover, admin.MemberOrder{Shard: int(primary.Set), Member: successor.name}))
	return Waiting(reason, "Switching over from %s to %s", primary.podName, successor.podName)
}

// awaitServers is the last step for a cluster that is not sound. The replicas of a shard that is to go do not count.
func (p *planner) awaitServers() *Verdict {
	needed := slices.DeleteFunc(p.everyone(p.size), func(n *node) bool {
		return int(n.Set) >= p.target.shards && p.primary(n.Set) != n ||
			n.Set > 0 && p.mode != redkitev1.ModeCluster // it has no shard to join yet
	})
	if weak := except(needed, p.healthy); p.pending == nil && weak != nil {
		return weak.awaited()
	}
	for _, set := range p.size.shards() {
		if primary := p.primary(set); primary != nil && primary.pod != nil && primary.pod.Labels[redkitev1.RoleLabel] != redkitev1.RolePrimary {
			p.await(Waiting(redkitev1.ReasonUpdating, "Waiting for pod %s to be labelled as a primary", primary.podName))
		}
	}
	// One that is stopping already is not waited for, since its node may be gone.
	for _, pod := range All[*corev1.Pod](p.seen.Objects) {
		if n := p.named(pod.Name); n != nil && n.Ordinal >= p.size[n.Set] && pod.DeletionTimestamp == nil {
			p.await(Waiting(redkitev1.ReasonScaling, "Waiting for pod %s to be deleted", pod.Name))
		}
	}
	return p.pending
}
