package plan

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// suspend ends the plan when the status is known and nothing has been done. No absence is timed meanwhile.
func (p *planner) suspend() *Verdict {
	if !p.cluster.Spec.Suspend {
		return nil
	}
	p.noteFaults()
	return Stalled(redkitev1.ReasonSuspended, "spec.suspend is set, so the operator changes and heals nothing; failovers go on, and the Services follow them")
}

// sleep deletes the StatefulSets, since one with no replicas would say that the shape has no pods. Waking is then
// what applying a deleted resource is: the shape on disk starts first.
func (p *planner) sleep() *Verdict {
	spec := &p.cluster.Spec
	// A cache that is getting volumes has its data on them first.
	if !spec.Sleep || !spec.Storage.Ephemeral && find(p.members(p.have), func(n *node) bool { return objects.Serving(n.pod) && !objects.HasClaim(n.pod) }) != nil {
		return nil
	}
	if n := find(p.members(p.have), func(n *node) bool { return n.pod != nil && p.volumeIsDeleted(n) }); n != nil {
		return Stalled(redkitev1.ReasonVolumeDeleted,
			"Sleeping would take the data in the deleted PersistentVolumeClaim %s with it; to go ahead, delete pod %s", n.claim.Name, n.podName)
	}
	var verdict *Verdict
	// The pods go last, so that no StatefulSet makes one again.
	for _, kind := range [][]client.Object{allAsObjects[*appsv1.StatefulSet](p), allAsObjects[*policyv1.PodDisruptionBudget](p), allAsObjects[*corev1.Pod](p)} {
		for _, live := range kind {
			p.keepIf(false, live)
			verdict = cmp.Or(verdict, Waiting(redkitev1.ReasonUpdating, "Going to sleep: waiting for %s %s to go", keyOf(live).kind, live.GetName()))
		}
		if verdict != nil {
			return verdict
		}
	}
	return &Verdict{redkitev1.ConditionReady, Finding{redkitev1.ReasonAsleep, "Asleep with no pods; unset spec.sleep to wake it"}}
}

func allAsObjects[T client.Object](p *planner) (all []client.Object) {
	for _, object := range All[T](p.seen.Objects) {
		all = append(all, object)
	}
	return all
}

// noteRestart keeps the annotation's last value, so that taking it off restarts nothing.
func (p *planner) noteRestart() *Verdict {
	p.Status.Restart = cmp.Or(p.cluster.Annotations[redkitev1.RestartAnnotation], p.Status.Restart)
	p.build.Restart = p.Status.Restart
	return nil
}
