package plan

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// retiredAnnotation is on a claim from when its pod is to go until a new pod has set its files aside.
// Such a claim is no part of the shape on disk, and none of its keys may come back.
const retiredAnnotation = "redkite.dev/retired"

func isRetired(claim *corev1.PersistentVolumeClaim) bool {
	return claim.Annotations[retiredAnnotation] != ""
}

// mayHoldData is false only for a claim that no volume was ever behind.
func mayHoldData(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && (claim.Spec.VolumeName != "" || claim.Spec.DataSourceRef != nil)
}

// claimed returns every node that has a claim, in use or not.
func (p *planner) claimed() (nodes []*node) {
	for _, claim := range All[*corev1.PersistentVolumeClaim](p.seen.Objects) {
		if place, ours := p.names.PlaceOfClaim(claim.Name); ours {
			nodes = append(nodes, p.node(place))
		}
	}
	return nodes
}

// reuseClaims takes retired claims back into use.
func (p *planner) reuseClaims() *Verdict {
	for _, n := range p.everyone(p.size) {
		if !n.retired || n.Process == nil {
			continue
		}
		seated := p.seat(n) != nil || len(entries(p.group, n)) > 0
		if n.clean() || seated && n.is(admin.Grouped) && n.Process.Charter.Group.ID == p.charter.Group.ID {
			p.do(Annotate{n.claim, retiredAnnotation, ""})
		} else {
			p.send(n.setAside())
		}
	}
	return nil
}

// volumeIsDeleted reports whether only its pod keeps a node's volume in being.
func (p *planner) volumeIsDeleted(n *node) bool {
	return !p.cluster.Spec.Storage.Ephemeral && mayHoldData(n.claim) && n.claim.DeletionTimestamp != nil && !p.halfReplaced(n)
}

func (p *planner) keepClaims() (verdict *Verdict) {
	ephemeral := p.cluster.Spec.Storage.Ephemeral
	for _, n := range p.claimed() {
		switch inUse := n.Ordinal < p.size[n.Set]; {
		case n.claim.DeletionTimestamp != nil:
		case !inUse && !isRetired(n.claim):
			p.do(Annotate{n.claim, retiredAnnotation, "true"})
		case !inUse || ephemeral:
			p.keep(p.build.Claim(n.Place, n.claim)) // it still follows spec.storage.retention
		}
	}
	if !ephemeral {
		for _, n := range append(p.voters(p.size), p.members(p.size)...) {
			verdict = cmp.Or(verdict, p.keepClaim(n))
		}
	}
	return verdict
}

func (p *planner) keepClaim(n *node) *Verdict {
	live, wanted := n.claim, p.build.Claim(n.Place, n.claim)
	switch {
	case live == nil:
		p.keep(wanted)
	case p.volumeIsDeleted(n), p.halfReplaced(n):
	case live.DeletionTimestamp != nil:
		return Waiting(redkitev1.ReasonUpdating, "Waiting for PersistentVolumeClaim %s to be deleted", live.Name)
	case !mayHoldData(live) && live.Annotations[objects.RequestAnnotation] != wanted.Annotations[objects.RequestAnnotation]:
		p.do(Delete{Object: live})
		return Waiting(redkitev1.ReasonUpdating, "Replacing PersistentVolumeClaim %s, which never got a volume", live.Name)
	case !p.keep(wanted):
		p.growClaim(n)
	}
	return nil
}

func (p *planner) growClaim(n *node) {
	size := p.build.VolumeSize(n.Set)
	if n.claim.Status.Phase != corev1.ClaimBound || p.inOtherClass(n) || size.Cmp(*n.claim.Spec.Resources.Requests.Storage()) <= 0 {
		return
	}
	larger := p.build.Claim(n.Place, n.claim)
	larger.Spec.Resources.Requests[corev1.ResourceStorage] = size
	apply, _ := p.needed(larger)
	p.do(Grow{apply})
}
