package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// Replace hands a claim's volume to a keeper, and then deletes the claim and its pod, which their StatefulSet
// makes anew. It may be cut short anywhere and repeated. Any of the three objects may be nil.
type Replace struct {
	Claim, Keeper *corev1.PersistentVolumeClaim
	Pod           *corev1.Pod
	// Force does not wait for the pod's node to say that it has stopped.
	Force bool
	// Healing is true if a refusal degrades the cluster and does not end the plan.
	Healing bool
}

func (Replace) action() {}

// volume is the claim that a node's data is on, or nil.
func (p *planner) volume(n *node) *corev1.PersistentVolumeClaim {
	if n.pod == nil && p.cluster.Spec.Storage.Ephemeral || n.pod != nil && !objects.HasClaim(n.pod) {
		return nil
	}
	return n.claim
}

// halfReplaced reports whether a node's claim has lost its volume. Kubernetes says so if no keeper was made.
func (p *planner) halfReplaced(n *node) bool {
	claim := p.volume(n)
	return claim != nil && (claim.Status.Phase == corev1.ClaimLost || Find[*corev1.PersistentVolumeClaim](p.seen.Objects, p.names.Keeper(n.Place, claim)) != nil)
}

func (p *planner) replacementAsked(n *node) bool {
	return n.pod != nil && n.pod.DeletionTimestamp == nil && n.pod.Annotations[redkitev1.ReplaceAnnotation] != "" || p.halfReplaced(n)
}

// inOtherClass is false if the spec's class was asked for and another given, since a new claim would fare the same.
func (p *planner) inOtherClass(n *node) bool {
	wanted, claim := p.cluster.Spec.Storage.StorageClassName, p.volume(n)
	return wanted != nil && claim != nil && claim.Spec.VolumeName != "" && ptr.Deref(claim.Spec.StorageClassName, "") != *wanted && objects.AskedClass(claim) != *wanted
}

// overdue reports whether a pod should have stopped by now, and its node has not said that it did.
func (p *planner) overdue(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(p.seen.Now)
}

// heard reports whether the operator or the voters hear a node.
func (p *planner) heard(n *node) bool {
	seat := p.seat(n)
	return n.Process != nil || seat != nil && !seat.Down || slices.ContainsFunc(entries(p.group, n), func(voter admin.Voter) bool { return !voter.Down })
}

// noteAbsences keeps the time in the status, so that it outlasts the operator.
func (p *planner) noteAbsences() *Verdict {
	for _, n := range p.everyone(p.size) {
		since, known := p.cluster.Status.AbsentSince[n.podName]
		if p.heard(n) || n.pod == nil && !known {
			continue
		}
		if !known {
			since = metav1.NewTime(p.seen.Now)
		}
		if p.Status.AbsentSince == nil {
			p.Status.AbsentSince = map[string]metav1.Time{}
		}
		p.Status.AbsentSince[n.podName] = since
	}
	return nil
}

// lost reports whether a node has been absent for too long, for a cause that another machine and volume could mend.
func (p *planner) lost(n *node) bool {
	since, absent := p.Status.AbsentSince[n.podName]
	if after := p.cluster.Spec.ReplaceAfter(); !absent || n.pod == nil || after == 0 || p.seen.Now.Sub(since.Time) < after {
		return false
	}
	made, claim := n.pod.CreationTimestamp, p.volume(n)
	if claim != nil {
		made = claim.CreationTimestamp
	}
	switch {
	case made.After(since.Time): // one absence costs one volume at most
		return false
	case p.overdue(n.pod):
		return true
	case fault(objects.ServerStatus(n.pod)) != "", n.pod.Spec.NodeName == "" && !mayHoldData(claim):
		return false
	}
	alike := func(other *node) bool {
		return p.healthy(other) && other.pod.Annotations[objects.RevisionAnnotation] == n.pod.Annotations[objects.RevisionAnnotation]
	}
	return objects.HasStarted(n.pod) || find(p.everyone(p.size), alike) != nil
}

// whyIndispensable says what stands against replacing a node that the group does without, or is empty.
func (p *planner) whyIndispensable(n *node) string {
	switch primary := p.primary(n.Set); {
	case p.volume(n) == nil && p.overdue(n.pod): // what it had goes with the pod in any case
	case n.Set == objects.Voters:
		// A silent majority may be alive behind a partition, so only a person can say that it is not.
		if p.leader == nil && (n.Process != nil || !p.replacementAsked(n)) {
			return "the sentinels have no leader; if its node is gone for good, annotate it with " + redkitev1.ReplaceAnnotation + "=true"
		}
	case p.leader == nil || primary == nil || primary == n || !p.healthy(primary):
		return "it may hold the only copy of its data"
	}
	return ""
}

// replaceLostMembers replaces those that the group does without already, and so waits for nothing else.
func (p *planner) replaceLostMembers() *Verdict {
	for _, n := range p.everyone(p.size) {
		if p.counts(n) || !p.lost(n) && !p.replacementAsked(n) {
			continue
		}
		if why := p.whyIndispensable(n); why != "" {
			p.degrade(redkitev1.ReasonNotReplaced, "Pod %s is not replaced, since %s", n.podName, why)
		} else {
			p.await(p.replace(n, true))
		}
	}
	return nil
}

// addSpare lends a second member to a shard whose only one is to be replaced, and a voter to a standalone server.
// Once the first has its new volume, they go as in any other shrinking.
func (p *planner) addSpare() {
	if p.mode == "" || p.refusal != nil || p.target.members > 1 {
		return
	}
	for set := range objects.Set(p.target.shards) {
		only := p.node(objects.Place{Set: set})
		if !p.replacementAsked(only) && !p.inOtherClass(only) || only.Process == nil && p.have[set] < 2 {
			continue
		}
		if taken := Find[*corev1.Service](p.seen.Objects, p.names.SentinelService()); taken != nil && !objects.Belongs(taken, p.cluster.Name) {
			p.refusal = Stalled(redkitev1.ReasonNameTaken, "Service %s was not made for this RedisCluster, which needs the name to replace pod %s", taken.Name, only.podName)
		} else if only.Unmanaged != nil {
			p.await(Stalled(redkitev1.ReasonVolumeMismatch, "Pod %s cannot move to a new volume: %v. Set spec.image to %s", only.podName, only.Unmanaged, p.build.Platform.ServerImage))
		} else {
			p.spare, p.target.voters = p.node(objects.Place{Set: set, Ordinal: 1}), max(p.target.voters, 1)
		}
		return
	}
}

func (p *planner) hasSpare(set objects.Set) bool { return p.spare != nil && p.spare.Set == set }

// replaceMembers takes one healthy node at a time: replicas, then primaries after a switchover, then the voters.
// It comes before a roll, since the new pod is up to date as well.
func (p *planner) replaceMembers() *Verdict {
	if p.leader == nil || !p.whole() || len(p.group.Moves) > 0 {
		return nil
	}
	wanted := p.everyone(shapeOf(&p.cluster.Spec).sizes())
	due := slices.DeleteFunc(wanted, func(n *node) bool {
		return !p.stays(n) || n.Set != objects.Voters && !p.opened(n.Set) || !p.replacementAsked(n) && !p.inOtherClass(n)
	})
	rank := func(n *node) int {
		return slices.Index([]bool{!p.healthy(n), n.Set != objects.Voters && n != p.primary(n.Set), n.Set != objects.Voters, n != p.leader, true}, true)
	}
	slices.SortStableFunc(due, func(a, b *node) int { return cmp.Compare(rank(a), rank(b)) })
	for _, n := range due {
		// A change of class halts at the first pod that does not come back. So does the loss of the only voter.
		peers := p.everyone(p.size)
		if p.replacementAsked(n) && p.size[n.Set] > 1 {
			peers = p.nodes(n.Set, p.size[n.Set])
		}
		peers = slices.DeleteFunc(peers, func(peer *node) bool { return peer == n || !p.stays(peer) })
		successor := find(peers, func(peer *node) bool { return peer.Set == n.Set })
		switch primary := p.primary(n.Set); {
		case except(peers, p.healthy) != nil:
		case !p.counts(n) && p.replacementAsked(n): // replaceLostMembers has it
		case n.Set == objects.Voters || primary != nil && primary != n && p.healthy(primary):
			return p.replace(n, false)
		case primary == n && successor != nil:
			return p.switchOver(n, successor, redkitev1.ReasonReplacing)
		}
	}
	return nil
}

func (p *planner) replace(n *node, healing bool) *Verdict {
	step, verdict := Replace{Healing: healing}, Waiting(redkitev1.ReasonReplacing, "Replacing pod %s", n.podName)
	claim := p.volume(n)
	if claim != nil && claim.Spec.VolumeName != "" {
		keeper := p.build.Keeper(n.Place, claim)
		verdict.Message += "; PersistentVolumeClaim " + keeper.Name + " keeps its volume"
		if p.seen.Objects.Like(keeper) == nil {
			step.Keeper = keeper
		}
	}
	// One that is still being filled from a snapshot has no volume to keep yet.
	if claim != nil && (step.Keeper != nil || claim.DeletionTimestamp == nil && (claim.Spec.VolumeName != "" || !mayHoldData(claim))) {
		step.Claim = claim
	}
	if n.pod != nil && (n.pod.DeletionTimestamp == nil || p.overdue(n.pod)) {
		step.Pod, step.Force = n.pod, p.overdue(n.pod) || !p.heard(n)
	}
	if step.Claim != nil || step.Pod != nil {
		p.do(step)
	}
	return verdict
}

// keepKeepers has the volumes of replaced members follow spec.storage.retention.
func (p *planner) keepKeepers() *Verdict {
	for _, live := range All[*corev1.PersistentVolumeClaim](p.seen.Objects) {
		place, kept := p.names.PlaceOf(live.Labels[redkitev1.ReplacedLabel])
		if kept && live.DeletionTimestamp == nil && p.cluster.Spec.Storage.Retention == redkitev1.RetentionDelete && len(live.OwnerReferences) == 0 {
			owned := p.build.Keeper(place, live)
			owned.Name = live.Name
			p.keep(owned)
		}
	}
	return nil
}
