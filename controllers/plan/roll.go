package plan

import (
	"cmp"
	"slices"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// outdated reports whether a node has a pod that the spec has moved on from.
func (p *planner) outdated(n *node) bool {
	return n.pod != nil && n.pod.Annotations[objects.RevisionAnnotation] != p.revision(n.Set)
}

func (p *planner) revision(set objects.Set) string {
	set = min(set, 0) // every shard has the same
	if p.revisions[set] == "" {
		p.revisions[set] = p.build.Revision(set)
	}
	return p.revisions[set]
}

// restartOutdatedPods takes the members, and then the voters. Until one pod of the new kind does its
// part, only one is tried; then the shards go side by side.
func (p *planner) restartOutdatedPods() (verdict *Verdict) {
	// Those that serve no one go at once, so that undoing a bad change heals it.
	for _, n := range p.everyone(p.size) {
		if p.outdated(n) && n.pod.DeletionTimestamp == nil && (!p.build.Grouped || p.useless(n)) {
			verdict = cmp.Or(verdict, p.restart(n))
		}
	}
	if verdict != nil || p.leader == nil || !p.whole() || len(p.group.Moves) > 0 {
		return verdict
	}
	members := slices.DeleteFunc(p.members(p.size), func(n *node) bool { return !p.opened(n.Set) })
	proven := find(members, func(n *node) bool { return !p.outdated(n) && p.healthy(n) }) != nil
	canary := find(members, func(n *node) bool { return !p.outdated(n) || n.pod.DeletionTimestamp != nil })
	if !proven && canary != nil && find(members, p.outdated) != nil {
		p.await(canary.awaited())
		return nil
	}
	for _, set := range p.size.shards() {
		if p.opened(set) && (proven || verdict == nil) {
			verdict = cmp.Or(verdict, p.rollShard(set))
		}
	}
	if find(members, func(n *node) bool { return p.outdated(n) && p.stays(n) }) != nil {
		return verdict
	}
	return cmp.Or(verdict, p.rollVoters())
}

// useless reports whether a pod's server cannot start, or is a shard's only member and is not ready.
func (p *planner) useless(n *node) bool {
	stuck := objects.Stuck(n.pod) && (!objects.Running(n.pod) || !p.counts(n))
	return !p.works(n) && (stuck || n.Set != objects.Voters && p.size[n.Set] == 1 && !objects.Serving(n.pod))
}

// works reports whether a server says that it is ready, whatever the other containers of its pod do.
func (p *planner) works(n *node) bool {
	return objects.Running(n.pod) && p.inGroup(n) && n.Process.Unready == ""
}

// rollShard takes the replicas, switches over, and takes the old primary. It has no verdict while it waits.
func (p *planner) rollShard(set objects.Set) *Verdict {
	primary := p.primary(set)
	members := slices.DeleteFunc(p.nodes(set, p.size[set]), func(n *node) bool { return n.Ordinal >= p.target.members && !p.healthy(n) })
	due := func(n *node) bool { return p.outdated(n) && n.Ordinal < p.target.members }
	if primary == nil || find(members, due) == nil {
		return nil
	}
	// An old pod need not be ready, since the change may be what mends its other containers.
	sound := func(n *node) bool { return p.healthy(n) || due(n) && p.works(n) && p.counts(n) }
	if weak := except(members, sound); weak != nil {
		// One that the group can do without costs nothing, unless the change itself is what fails.
		dispensable := !p.counts(weak) || weak != primary && allBut(weak, members, sound)
		if due(weak) && weak.pod.DeletionTimestamp == nil && dispensable && find(members, func(n *node) bool { return !p.outdated(n) && !p.healthy(n) }) == nil {
			return p.restart(weak)
		}
		return nil
	}
	if p.hasSpare(set) || find(members, func(n *node) bool { return due(n) && p.inOtherClass(n) }) != nil {
		return nil // being replaced brings a pod up to date
	}
	if replica := find(members, func(n *node) bool { return due(n) && n != primary }); replica != nil {
		return p.restart(replica)
	}
	if successor := find(members, func(n *node) bool { return n != primary }); successor != nil {
		return p.switchOver(primary, successor, redkitev1.ReasonRestarting)
	}
	return p.restart(primary)
}

// rollVoters takes the leader last, so that there is one election.
func (p *planner) rollVoters() *Verdict {
	voters := p.nodes(objects.Voters, p.target.voters)
	next := cmp.Or(except(voters, p.healthy), find(voters, func(n *node) bool { return p.outdated(n) && n != p.leader }), p.leader)
	if !p.outdated(next) || !p.stays(next) || next.pod.DeletionTimestamp != nil || p.counts(next) && !allBut(next, voters, p.healthy) {
		return nil
	}
	if p.healthy(next) && (p.inOtherClass(next) || p.cluster.Spec.VoterCount() == 0) {
		return nil // it is about to be replaced, or to go
	}
	return p.restart(next)
}

// allBut reports whether every node matches, but perhaps for one.
func allBut(one *node, nodes []*node, matches func(*node) bool) bool {
	return find(nodes, func(n *node) bool { return n != one && !matches(n) }) == nil
}

func (p *planner) restart(n *node) *Verdict {
	if p.volumeIsDeleted(n) {
		return Stalled(redkitev1.ReasonVolumeDeleted,
			"The spec needs a restart, which would take the data in the deleted PersistentVolumeClaim %s with it; to go ahead, delete pod %s", n.claim.Name, n.podName)
	}
	p.do(Delete{Object: n.pod})
	return Waiting(redkitev1.ReasonRestarting, "Restarting pod %s for a change that it cannot take while running", n.podName)
}
