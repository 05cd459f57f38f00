package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// node is all that is known of one place in the cluster, a member's or a voter's.
type node struct {
	objects.Place
	Server
	podName string
	name    string // as the group knows it
	pod     *corev1.Pod
	claim   *corev1.PersistentVolumeClaim

	// retired is true if its files are from a seat that was given up. They say nothing of the cluster.
	retired bool
	// unused is true if it can hold nothing, whether or not it answers.
	unused bool
}

func (p *planner) node(place objects.Place) *node {
	if n := p.places[place]; n != nil {
		return n
	}
	n := &node{Place: place, podName: p.names.Pod(place), name: p.build.MemberName(place)}
	n.Server = p.seen.Servers[n.podName]
	n.pod = Find[*corev1.Pod](p.seen.Objects, n.podName)
	n.claim = Find[*corev1.PersistentVolumeClaim](p.seen.Objects, p.names.Claim(place))

	onClaim := n.claim != nil && (n.pod == nil || objects.HasClaim(n.pod))
	n.retired = onClaim && isRetired(n.claim)
	// Nothing is written to a claim that was made for this resource until the resource has a mode in force, unless
	// by a standalone server that the operator has never reached.
	brandNew := onClaim && p.cluster.Status.Mode == "" && objects.MadeFor(n.claim, p.cluster) && !objects.Serving(n.pod)
	n.unused = n.retired || n.Process == nil && (brandNew || !objects.HasStarted(n.pod) && (!onClaim || !mayHoldData(n.claim)))
	p.places[place] = n
	return n
}

// nodes returns the first so many places of a set.
func (p *planner) nodes(set objects.Set, count int) []*node {
	nodes := make([]*node, count)
	for ordinal := range nodes {
		nodes[ordinal] = p.node(objects.Place{Set: set, Ordinal: ordinal})
	}
	return nodes
}

// members returns the data servers' places among sets of the given sizes.
func (p *planner) members(of sizes) (members []*node) {
	for _, set := range of.shards() {
		members = append(members, p.nodes(set, of[set])...)
	}
	return members
}

func (p *planner) voters(of sizes) []*node { return p.nodes(objects.Voters, of[objects.Voters]) }

func (p *planner) everyone(of sizes) []*node { return append(p.members(of), p.voters(of)...) }

// named returns the node with a member's name, or nil if that is no name of this cluster's.
func (p *planner) named(member string) *node {
	if place, known := p.names.PlaceOf(member); known {
		return p.node(place)
	}
	return nil
}

// first is the member that a standalone cluster consists of.
func (p *planner) first() *node { return p.node(objects.Place{}) }

func (n *node) is(standings ...admin.Standing) bool {
	return n.Process != nil && slices.Contains(standings, n.Process.Standing)
}

// data is the zero value for a voter, and for a server that gave no answer.
func (n *node) data() admin.Data {
	if n.Process == nil || n.Process.Data == nil {
		return admin.Data{}
	}
	return *n.Process.Data
}

// clean reports whether its process says that it has neither a role nor data.
func (n *node) clean() bool {
	return n.is(admin.Unassigned) && (n.Set == objects.Voters || n.data().Blank)
}

func (n *node) vacant() bool { return n.unused || n.clean() }

// unrecorded reports whether it joined a group that has never sent it the record of a shard.
func (n *node) unrecorded() bool { return n.charter() != nil && n.data().Shard == nil }

// holdsNothing reports whether it is known never to have held a write.
func (n *node) holdsNothing() bool { return n.unused || n.data().Blank }

// accountedFor reports whether what it holds is known.
func (n *node) accountedFor() bool { return n.unused || n.Process != nil && !n.data().Loading }

// charter is that of the group that it is in, if that counts.
func (n *node) charter() *admin.Charter {
	if n.retired || !n.is(admin.Grouped) {
		return nil
	}
	return n.Process.Charter
}

func (n *node) setAside() Order {
	return order(n, admin.SetAside, admin.SetAsideOrder{RunID: n.Process.RunID})
}

// awaited is the verdict on a cluster that waits for this node.
func (n *node) awaited() *Verdict {
	switch {
	case n.pod == nil:
		return Waiting(redkitev1.ReasonStarting, "Waiting for pod %s to be created", n.podName)
	case n.pod.DeletionTimestamp != nil:
		return Waiting(redkitev1.ReasonRestarting, "Pod %s is stopping", n.podName)
	case !objects.Serving(n.pod):
		return Waiting(redkitev1.ReasonStarting, "Pod %s is not ready: %s", n.podName, whyNotServing(n.pod, n.Silence))
	case n.Process == nil || n.Set != objects.Voters && n.State == nil:
		return Waiting(redkitev1.ReasonUnreachable, "Pod %s does not answer the operator: %s", n.podName, whyNotServing(n.pod, n.Silence))
	}
	return Waiting(redkitev1.ReasonStarting, "Pod %s has not caught up with its group", n.podName)
}

// find returns the first node that matches, or nil.
func find(nodes []*node, matches func(*node) bool) *node {
	if at := slices.IndexFunc(nodes, matches); at >= 0 {
		return nodes[at]
	}
	return nil
}

// except returns the first node that does not match, or nil.
func except(nodes []*node, matches func(*node) bool) *node {
	return find(nodes, func(n *node) bool { return !matches(n) })
}
