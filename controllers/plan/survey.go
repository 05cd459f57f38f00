package plan

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
)

// sizes are the numbers of pods in sets.
type sizes map[objects.Set]int

func (s sizes) include(place objects.Place) { s[place.Set] = max(s[place.Set], place.Ordinal+1) }

// shards lists the data servers' sets that have pods, in order.
func (s sizes) shards() []objects.Set {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(set objects.Set) bool { return set == objects.Voters || s[set] == 0 })
}

// survey is what the cluster is now, whatever its spec says.
type survey struct {
	places map[objects.Place]*node
	have   sizes

	// charter is the group's newest, and group the best view of it. Either may be missing.
	charter *admin.Charter
	group   *admin.Topology
	// leader is the voter that takes orders. If there is one, there are a charter and a group.
	leader *node

	// alone is true if the first member has the data, outside any group, and fresh if no member has any.
	alone, fresh bool
	// mode is the one in force. It is empty if the cluster is fresh, or says too little.
	mode redkitev1.Mode
}

func (p *planner) takeSurvey() *Verdict {
	p.places = map[objects.Place]*node{}
	p.countPods()
	p.findGroup()
	p.findMode()
	return nil
}

// countPods goes by the claims where a StatefulSet is missing or another has shrunk it, so that the shape on disk
// is the one that starts. A plan retires a claim before it shrinks the set.
func (p *planner) countPods() {
	p.have = sizes{}
	for _, claim := range All[*corev1.PersistentVolumeClaim](p.seen.Objects) {
		if place, ours := p.names.PlaceOfClaim(claim.Name); ours && !isRetired(claim) && !p.cluster.Spec.Storage.Ephemeral {
			p.have.include(place)
		}
	}
	onDisk := maps.Clone(p.have)
	for _, pod := range All[*corev1.Pod](p.seen.Objects) {
		if place, ours := p.names.PlaceOf(pod.Name); ours && pod.DeletionTimestamp == nil {
			p.have.include(place)
		}
	}
	for _, live := range All[*appsv1.StatefulSet](p.seen.Objects) {
		if set, ours := p.names.SetOf(live.Name); ours {
			p.have[set] = max(int(ptr.Deref(live.Spec.Replicas, 1)), onDisk[set])
		}
	}
}

// findGroup takes the members' word for which group is theirs, since they have the data.
func (p *planner) findGroup() {
	leads := func(n *node) bool { return n.charter() != nil && n.Topology != nil && n.Topology.Leader == n.name }
	bound := func(n *node) bool { return n.charter() != nil }
	members, voters := p.members(p.have), p.voters(p.have)
	backedBy := func(voter func(*node) bool) *node {
		return find(members, func(member *node) bool {
			return bound(member) && find(voters, func(n *node) bool { return voter(n) && n.charter().Group.ID == member.charter().Group.ID }) != nil
		})
	}
	witness := cmp.Or(backedBy(leads), backedBy(bound), find(members, bound), find(voters, leads), find(voters, bound))
	if witness == nil {
		return
	}
	p.charter = witness.charter()
	for _, n := range p.everyone(p.have) {
		if p.inGroup(n) && n.charter().Group.Generation > p.charter.Group.Generation {
			p.charter = n.charter()
		}
	}
	views := slices.DeleteFunc(voters, func(n *node) bool { return !p.inGeneration(n) || n.Topology == nil || len(n.Topology.Voters) == 0 })
	p.leader = find(views, leads)
	if best := cmp.Or(p.leader, find(views, func(n *node) bool { return n.Topology.Leader != "" }), find(views, votesInOwnView), find(views, bound)); best != nil {
		p.group = best.Topology
	}
}

func (p *planner) forgetGroup() { p.charter, p.group, p.leader = nil, nil, nil }

func (p *planner) findMode() {
	members, first := p.members(p.have), p.first()
	others := slices.DeleteFunc(slices.Clone(members), func(n *node) bool { return n == first })
	recorded := find(members, func(n *node) bool { return !n.retired && n.is(admin.Grouped, admin.Renamed) && n.data().Shard != nil })
	seats := p.seated()
	onlyFirstIsSeated := len(seats.shards()) <= 1 && seats[0] <= 1

	switch {
	case first.is(admin.Standalone):
		// Its volume may be from before the group, so silent others may be in one.
		wasGrouped := cmp.Or(p.cluster.Status.Mode, redkitev1.ModeStandalone) != redkitev1.ModeStandalone
		p.alone = onlyFirstIsSeated && find(others, func(n *node) bool { return n.charter() != nil || wasGrouped && !n.accountedFor() }) == nil
	case first.is(admin.Unassigned, admin.Renamed) && first.accountedFor() && !first.clean():
		p.alone = recorded == nil && len(seats.shards()) == 0 && except(others, (*node).vacant) == nil
	}
	switch {
	case p.alone:
		p.mode = redkitev1.ModeStandalone
		if len(seats.shards()) > 0 {
			p.forgetGroup() // it is the one that the member has left
		}
	case p.shard(0) != nil:
		p.mode = modeOf(p.shard(0).Settings)
	case recorded != nil:
		p.mode = modeOf(recorded.data().Shard.Settings)
	case first.unrecorded() && first.accountedFor() && !first.holdsNothing() && except(others, (*node).holdsNothing) == nil:
		p.mode = redkitev1.ModeSentinel // which holds any data, as it was when the member joined
	default:
		p.fresh = except(members, (*node).vacant) == nil
	}
}

func modeOf(settings admin.Settings) redkitev1.Mode {
	if settings.Clustered {
		return redkitev1.ModeCluster
	}
	return redkitev1.ModeSentinel
}

func (p *planner) inGroup(n *node) bool {
	return p.charter != nil && n.charter() != nil && n.charter().Group.ID == p.charter.Group.ID
}

func (p *planner) inGeneration(n *node) bool {
	return p.inGroup(n) && n.charter().Group == p.charter.Group
}

// shards are the group's, if it is known.
func (p *planner) shards() []admin.Shard {
	if p.group == nil {
		return nil
	}
	return p.group.Shards
}

// shard returns one of them, or nil.
func (p *planner) shard(set objects.Set) *admin.Shard {
	if at := slices.IndexFunc(p.shards(), func(shard admin.Shard) bool { return shard.Index == int(set) }); at >= 0 {
		return &p.group.Shards[at]
	}
	return nil
}

// seat returns a member's, or nil.
func (p *planner) seat(n *node) *admin.Seat {
	if shard := p.shard(n.Set); shard != nil {
		if at := slices.IndexFunc(shard.Members, func(seat admin.Seat) bool { return seat.Name == n.name }); at >= 0 {
			return &shard.Members[at]
		}
	}
	return nil
}

// entries returns the group's entries under a voter's name. There are two while one replaces another.
func entries(group *admin.Topology, n *node) []admin.Voter {
	if group == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(group.Voters), func(voter admin.Voter) bool { return voter.Name != n.name })
}

func votesInOwnView(n *node) bool {
	own := entries(n.Topology, n)
	return len(own) == 1 && !own[0].Learner
}

// seated gives the sizes that hold every member and voter that the group has.
func (p *planner) seated() sizes {
	seated := sizes{}
	include := func(name string) {
		if place, ours := p.names.PlaceOf(name); ours {
			seated.include(place)
		}
	}
	for _, shard := range p.shards() {
		for _, seat := range shard.Members {
			include(seat.Name)
		}
	}
	if p.group != nil {
		for _, voter := range p.group.Voters {
			include(voter.Name)
		}
	}
	return seated
}

// primary returns a shard's, or nil if it has none that the voters hear.
func (p *planner) primary(set objects.Set) *node {
	if p.alone && set == 0 {
		return p.first()
	}
	if shard := p.shard(set); shard != nil {
		if n := p.named(shard.Primary); n != nil && p.seat(n) != nil && !p.seat(n).Down {
			return n
		}
	}
	return nil
}

// whole reports whether the group has a shard with members for all the data.
func (p *planner) whole() bool {
	owned := 0
	for _, shard := range p.shards() {
		if len(shard.Members) > 0 && !shard.Clustered {
			return true
		} else if len(shard.Members) > 0 {
			owned += slotsOf(shard.Slots).Count()
		}
	}
	return owned == topology.SlotCount
}

// counts reports whether the group can rely on a node: a member is in sync, and a voter votes.
func (p *planner) counts(n *node) bool {
	if n.Set == objects.Voters {
		known := entries(p.group, n)
		return len(known) == 1 && !known[0].Learner && !known[0].Down
	}
	if p.alone {
		return n == p.first() && objects.Serving(n.pod)
	}
	seat := p.seat(n)
	return seat != nil && seat.InSync && !seat.Down && !seat.Retired
}

// healthy reports whether Kubernetes, the group and the server itself all say that a node does its part.
func (p *planner) healthy(n *node) bool {
	return objects.Serving(n.pod) && p.counts(n) && (p.alone || p.inGroup(n)) && (n.Set == objects.Voters || n.State != nil)
}
