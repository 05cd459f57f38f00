package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// describe puts the cluster as it is into the status.
func (p *planner) describe() *Verdict {
	status := &p.Status
	status.Host, status.Selector = p.build.Host(), p.build.MemberSelector()
	status.Mode = cmp.Or(p.mode, status.Mode)
	status.Shards, status.Voters = nil, nil
	inSync := 0
	for _, set := range p.size.shards() {
		shard := p.describeShard(set)
		status.Shards = append(status.Shards, shard)
		for _, member := range shard.Members {
			if member.InSync && !member.Down {
				inSync++
			}
		}
	}
	status.ShardCount = int32(len(status.Shards))
	status.InSync = fmt.Sprintf("%d/%d", inSync, p.target.shards*p.target.members)
	if p.group != nil && p.build.Grouped {
		for _, voter := range p.group.Voters {
			status.Voters = append(status.Voters, redkitev1.VoterStatus{Name: objects.PodOf(voter.Name), Learner: voter.Learner, Down: voter.Down})
		}
		slices.SortStableFunc(status.Voters, func(a, b redkitev1.VoterStatus) int { return strings.Compare(a.Name, b.Name) })
	}
	p.describeResharding()
	return nil
}

func (p *planner) describeShard(set objects.Set) redkitev1.ShardStatus {
	described := redkitev1.ShardStatus{Index: int32(set)}
	var before redkitev1.ShardStatus
	if at := slices.IndexFunc(p.cluster.Status.Shards, func(s redkitev1.ShardStatus) bool { return s.Index == described.Index }); at >= 0 {
		before = p.cluster.Status.Shards[at]
	}
	shard, primary := p.shard(set), p.primary(set)
	if p.build.Grouped {
		// While the voters cannot be asked, or the shard is down, these are the last that were known.
		described.Epoch, described.LastPrimary, described.Slots, described.SlotCount = before.Epoch, cmp.Or(before.Primary, before.LastPrimary), before.Slots, before.SlotCount
	}
	if shard != nil {
		slots := slotsOf(shard.Slots)
		described.Slots, described.SlotCount = strings.ReplaceAll(slots.String(), " ", ","), int32(slots.Count())
	}
	if primary != nil {
		if shard != nil {
			p.noteFailover(*shard, described)
			described.Epoch = int64(shard.Epoch)
		}
		described.Primary, described.LastPrimary = primary.podName, ""
	}
	for _, n := range p.nodes(set, p.size[set]) {
		member := redkitev1.MemberStatus{Name: n.podName, InSync: p.counts(n)}
		if seat := p.seat(n); seat != nil {
			member.Role, member.InSync, member.Down = redkitev1.RoleReplica, seat.InSync, seat.Down
		}
		if role := n.data().Role; p.group == nil && p.inGroup(n) && role != admin.Waiting {
			// With no voter to ask, a member's own word stands. It is ready only while it is in sync.
			member.Role, member.InSync = string(role), objects.Serving(n.pod)
			if role == admin.Primary && member.InSync {
				described.Primary, described.LastPrimary = n.podName, ""
			}
		}
		if n == primary {
			member.Role = redkitev1.RolePrimary
		}
		if n.pod != nil {
			member.Node = n.pod.Spec.NodeName
		}
		described.Members = append(described.Members, member)
	}
	return described
}

func (p *planner) noteFailover(shard admin.Shard, before redkitev1.ShardStatus) {
	from, to := cmp.Or(objects.PodOf(shard.Failed), before.LastPrimary), objects.PodOf(shard.Primary)
	if before.Epoch == 0 || int64(shard.Epoch) <= before.Epoch || from == to {
		return
	}
	failover := redkitev1.FailoverStatus{Time: metav1.NewTime(p.seen.Now), Shard: int32(shard.Index), From: from, To: to, Cause: string(shard.Cause)}
	p.Failovers, p.Status.LastFailover = append(p.Failovers, failover), &failover
}

func (p *planner) describeResharding() {
	before := p.Status.Resharding
	if p.mode == "" || p.mode == redkitev1.ModeCluster && !p.whole() {
		return
	}
	p.Status.Resharding = nil
	if p.mode != redkitev1.ModeCluster || p.refusal != nil {
		return
	}
	left := int32(p.owners().misplaced(p.target.shards))
	if left == 0 && len(p.group.Moves) == 0 {
		return
	}
	progress := &redkitev1.ReshardingStatus{Shards: int32(p.target.shards), SlotsToMove: left}
	if before != nil && before.Shards == progress.Shards {
		progress.SlotsToMove = max(left, before.SlotsToMove)
	}
	progress.SlotsMoved = progress.SlotsToMove - left
	p.Status.Resharding = progress
}

// noteFaults finds what needs attention.
func (p *planner) noteFaults() *Verdict {
	for _, n := range p.everyone(p.size) {
		if p.volumeIsDeleted(n) {
			p.degrade(redkitev1.ReasonVolumeDeleted, "PersistentVolumeClaim %s has been deleted, and its data will go when the pod next stops", n.claim.Name)
		}
		if n.State != nil && n.State.LogFailing {
			p.degrade(redkitev1.ReasonWritesRefused, "Pod %s cannot write its log, and refuses writes until it can; if the volume is full, raise spec.storage.size", n.podName)
		}
	}
	// A cluster that has never been Ready is not short of anything yet.
	if !p.build.Grouped || p.alone || p.cluster.Status.Durability == "" {
		return nil
	}
	count := func(nodes []*node) int {
		return len(slices.DeleteFunc(nodes, func(n *node) bool { return !p.counts(n) }))
	}
	for set := range objects.Set(p.target.shards) {
		if inSync := count(p.nodes(set, p.size[set])); p.opened(set) && inSync < p.target.members {
			p.degrade(redkitev1.ReasonShortOfReplicas, "Shard %d has %d of %d members in sync", set, inSync, p.target.members)
		}
	}
	if voting := count(p.voters(p.size)); voting < p.target.voters {
		p.degrade(redkitev1.ReasonShortOfVoters, "%d of %d sentinels vote", voting, p.target.voters)
	}
	return nil
}

// noteCrowding finds shards that one machine's failure would take down, although they have replicas.
func (p *planner) noteCrowding() *Verdict {
	for _, set := range p.size.shards() {
		members := p.nodes(set, p.size[set])
		together := func(n *node) bool {
			return n.pod != nil && n.pod.Spec.NodeName != "" && n.pod.Spec.NodeName == members[0].pod.Spec.NodeName
		}
		if len(members) > 1 && except(members, together) == nil {
			p.degrade(redkitev1.ReasonOnOneNode, "Every member of shard %d is on node %s", set, members[0].pod.Spec.NodeName)
		}
	}
	return nil
}
