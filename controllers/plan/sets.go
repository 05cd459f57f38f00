package plan

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// repairedAnnotation on a StatefulSet holds the generation that was last found to differ and was
// applied over. If that made no new one, the difference is the API server's rounding or a
// webhook's edit, and applying again would never end.
const repairedAnnotation = "redkite.dev/repaired-generation"

// keepSets makes the voters' objects first, so that a cluster that is made in part is never taken for a standalone one.
func (p *planner) keepSets() *Verdict {
	sets := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(p.size)), maps.Keys(p.have)))))
	for _, set := range sets {
		p.admit(set)
	}
	verdict := p.keepClaims()
	if p.filesChange = p.keep(p.build.ConfigMap()) || p.filesChange; p.filesChange {
		verdict = cmp.Or(verdict, applying())
	}
	for _, set := range sets {
		p.keepIf(p.size[set] > 1, p.build.Budget(set))
		verdict = cmp.Or(p.keepSet(set), verdict)
	}
	return verdict
}

func applying() *Verdict { return Waiting(redkitev1.ReasonUpdating, "Applying the spec") }

// admit asks about a set's next new pod. A StatefulSet tells only in its events that its pod was refused,
// and by then the old pod is gone.
func (p *planner) admit(set objects.Set) {
	live := Find[*appsv1.StatefulSet](p.seen.Objects, p.names.StatefulSet(set))
	changes := live == nil || live.Spec.Template.Annotations[objects.RevisionAnnotation] != p.revision(set)
	if n := find(p.nodes(set, p.size[set]), func(n *node) bool { return n.pod == nil || changes && p.outdated(n) }); n != nil {
		p.do(Admit{Pod: p.build.SamplePod(n.Place), Replacing: n.pod != nil})
	}
}

func (p *planner) keepSet(set objects.Set) *Verdict {
	wanted := p.build.StatefulSet(set, p.size[set])
	live := Find[*appsv1.StatefulSet](p.seen.Objects, wanted.Name)
	switch {
	case live != nil && live.DeletionTimestamp != nil:
		return Waiting(redkitev1.ReasonUpdating, "Waiting for StatefulSet %s to be deleted", live.Name)
	case p.size[set] == 0 && p.have[set] == 0:
		// It goes after its pods, since pods with no StatefulSet are given one.
		if live != nil && !p.hasPods(set) {
			p.do(Delete{Object: live})
		}
		if live != nil {
			p.await(Waiting(redkitev1.ReasonScaling, "Removing StatefulSet %s", live.Name))
		}
		return nil
	case live != nil && volumeRequest(live) != volumeRequest(wanted):
		p.do(Delete{Object: live, Orphan: true})
		return Waiting(redkitev1.ReasonUpdating, "Replacing StatefulSet %s, whose volume template cannot change in place; its pods stay", live.Name)
	}
	apply, changes := p.needed(wanted)
	if changes && live != nil && objects.SameStamp(wanted, live) {
		generation := strconv.FormatInt(live.Generation, 10)
		wanted.Annotations[repairedAnnotation] = generation
		changes = live.Annotations[repairedAnnotation] != generation
	}
	if changes {
		p.do(apply)
	}
	if changes || live.Status.ObservedGeneration < live.Generation {
		return applying()
	}
	return nil
}

func (p *planner) hasPods(set objects.Set) bool {
	return slices.ContainsFunc(All[*corev1.Pod](p.seen.Objects), func(pod *corev1.Pod) bool {
		place, ours := p.names.PlaceOf(pod.Name)
		return ours && place.Set == set
	})
}

func volumeRequest(set *appsv1.StatefulSet) string {
	if len(set.Spec.VolumeClaimTemplates) == 0 {
		return ""
	}
	return set.Spec.VolumeClaimTemplates[0].Annotations[objects.RequestAnnotation]
}
