package plan

import (
	"cmp"
	"net"
	"slices"
	"strconv"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// healVoters founds the group, brings every voter into it, and rebuilds it when a majority is lost.
func (p *planner) healVoters() *Verdict {
	if !p.build.Grouped {
		return nil
	}
	members, voters := p.members(p.have), p.voters(p.have)
	lost := p.majorityIsLost()
	unknown, witnessed := except(members, (*node).accountedFor), find(members, p.inGroup) != nil
	if lost && !witnessed && unknown == nil {
		p.forgetGroup() // no member has anything to rebuild it from
	}
	// A voter of another group may be that of the members who have not been heard.
	rival := func(n *node) bool { return n.charter() != nil && !p.inGroup(n) && p.stays(n) }
	if find(voters, rival) != nil && unknown != nil && !p.alone && (p.leader == nil || !witnessed) {
		p.await(unknown.awaited())
		return nil
	}
	for _, voter := range voters {
		switch {
		case voter.Process == nil || voter.retired || !p.stays(voter):
		case voter.is(admin.Removed), rival(voter):
			p.send(voter.setAside())
		case voter.is(admin.Grouped):
			p.remind(voter)
		case p.leader != nil:
			p.send(p.join(voter, false))
		}
	}
	switch {
	case p.charter == nil:
		p.await(p.foundGroup())
	case lost:
		p.await(p.rebuildGroup())
	case p.leader == nil:
		verdict := Waiting(redkitev1.ReasonNoQuorum, "The sentinels have no leader, so nothing can fail over; healthy shards serve on")
		if silent := find(voters, func(n *node) bool { return n.Process == nil }); silent != nil {
			verdict.Message += ". " + silent.awaited().Message
		}
		p.await(verdict)
	}
	return nil
}

func (p *planner) foundGroup() *Verdict {
	if unknown := except(p.members(p.have), (*node).accountedFor); unknown != nil && !p.alone {
		return unknown.awaited()
	}
	voters := p.voters(p.size)
	founder := find(voters, func(n *node) bool { return n.is(admin.Unassigned, admin.Renamed) && !n.retired })
	if founder == nil {
		return voters[0].awaited()
	}
	p.send(order(founder, admin.Found, admin.FoundOrder{Voters: p.addresses(voters)}))
	return Waiting(redkitev1.ReasonForming, "Founding the group of sentinels")
}

// majorityIsLost reports whether so many voters are back without their logs that the rest can never elect.
// One that is merely silent may still come back with its own.
func (p *planner) majorityIsLost() bool {
	if p.charter == nil || p.group != nil && p.group.Leader != "" {
		return false
	}
	roster := p.charter.Voters
	if p.group != nil {
		roster = nil
		for _, voter := range p.group.Voters {
			if !voter.Learner {
				roster = append(roster, voter.Name)
			}
		}
	}
	lost := 0
	for _, name := range roster {
		voter := p.named(name)
		if voter == nil || voter.Ordinal >= p.size[objects.Voters] || voter.Process != nil && (!p.inGeneration(voter) || !votesInOwnView(voter)) {
			lost++
		}
	}
	return len(roster)-lost <= len(roster)/2
}

// rebuildGroup waits for every voter, since a silent one may have founded the next generation already.
func (p *planner) rebuildGroup() *Verdict {
	voters := p.voters(p.size)
	founder := cmp.Or(
		find(voters, func(n *node) bool { return p.inGeneration(n) && votesInOwnView(n) }),
		find(voters, p.inGroup),
		find(voters, func(n *node) bool { return n.is(admin.Unassigned, admin.Renamed) && !n.retired }))
	verdict := Waiting(redkitev1.ReasonRebuilding, "Rebuilding the group from its members, since a majority of the sentinels lost their volumes")
	if unknown := except(voters, (*node).accountedFor); unknown != nil || founder == nil {
		verdict.Message += ". " + cmp.Or(unknown, voters[0]).awaited().Message
		return verdict
	}
	members := p.members(p.size)
	unrecorded := except(members, func(n *node) bool { return n.accountedFor() && (!p.inGroup(n) || n.data().Shard == nil) }) == nil
	p.send(order(founder, admin.Rebuild, admin.RebuildOrder{Charter: p.charterWith(members), Members: p.addresses(members), Unrecorded: unrecorded}))
	return verdict
}

// removeVoters takes out one at a time, and one that votes only when all that stay do.
func (p *planner) removeVoters() *Verdict {
	voters := p.voters(p.size)
	if p.leader == nil || p.unchecked || len(voters) <= p.target.voters {
		return nil
	}
	staying := voters[:p.target.voters]
	leaving := slices.DeleteFunc(voters[p.target.voters:], func(n *node) bool { return len(entries(p.group, n)) == 0 })
	if len(leaving) == 0 {
		return nil
	}
	surplus := except(leaving, p.counts)
	if surplus == nil {
		if weak := except(staying, p.healthy); weak != nil {
			return cmp.Or(p.pending, weak.awaited())
		}
		surplus = leaving[len(leaving)-1]
	}
	orderer := p.leader
	if orderer == surplus { // a voter does not remove itself
		orderer = staying[0]
	}
	p.send(order(orderer, admin.RemoveVoter, admin.VoterOrder{Voter: surplus.name}))
	return Waiting(redkitev1.ReasonScaling, "Removing sentinel %s", surplus.podName)
}

func (p *planner) addresses(nodes []*node) []string {
	addresses := make([]string, len(nodes))
	for i, n := range nodes {
		addresses[i] = p.build.Address(n.Place)
	}
	return addresses
}

// charterWith is the group's charter with today's voters, and with the addresses of their pods and of the others'.
func (p *planner) charterWith(others []*node) admin.Charter {
	voters := p.voters(p.size)
	charter := admin.Charter{Group: p.charter.Group, Secret: p.charter.Secret, Voters: p.addresses(voters), Hints: map[string]string{}}
	for _, n := range append(voters, others...) {
		if objects.Running(n.pod) {
			charter.Hints[p.build.Address(n.Place)] = net.JoinHostPort(n.pod.Status.PodIP, strconv.Itoa(n.Set.Port()))
		}
	}
	return charter
}

func (p *planner) join(n *node, founder bool) Order {
	return order(n, admin.Join, admin.JoinOrder{Charter: p.charterWith(nil), Shard: max(int(n.Set), 0), Founder: founder})
}

// remind tells a process of the group where the voters are, if it may not know.
func (p *planner) remind(n *node) {
	known := slices.Sorted(slices.Values(n.charter().Voters))
	if p.leader == nil || !p.counts(n) || n.Set == objects.Voters && !p.inGeneration(n) || !slices.Equal(known, p.addresses(p.voters(p.size))) {
		reminder := p.join(n, false)
		reminder.Routine = true
		p.send(reminder)
	}
}
