package plan

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

func follows(cluster *redkitev1.RedisCluster) bool {
	return cluster.Spec.UpdatePolicy == redkitev1.UpdateFollowOperator
}

// WantsTurn reports whether a cluster would begin its move to the operator's image now. One that is not serving
// could not show whether the image is good. One whose image is too old for its spec serves, and waits for this move.
func WantsTurn(cluster *redkitev1.RedisCluster, platform objects.Platform) bool {
	ready := meta.FindStatusCondition(cluster.Status.Conditions, redkitev1.ConditionReady)
	return follows(cluster) && cluster.Status.Image != platform.ServerImage && !cluster.Spec.Suspend && !cluster.Spec.Sleep &&
		ready != nil && (ready.Reason == string(redkitev1.ReasonServing) || ready.Reason == string(redkitev1.ReasonImageUnusable)) && (cluster.Status.Update == nil || cluster.Status.Update.Started == nil)
}

// takeTurn reports whether the cluster is to run the operator's image. One that has begun keeps its turn when that
// image changes again, so that going back, or on to a mended release, heals it.
func (p *planner) takeTurn() bool {
	image, before := p.build.Platform.ServerImage, p.Status.Update
	begun := before != nil && before.Started != nil
	if p.Status.Update = nil; !follows(p.cluster) || !begun && cmp.Or(p.Status.Image, image) == image {
		return false
	}
	p.Status.Update = &redkitev1.UpdateStatus{Image: image, Phase: redkitev1.UpdateRolling, Started: new(metav1.NewTime(p.seen.Now))}
	if begun && before.Image == image {
		p.Status.Update.Started = before.Started
	} else if !begun && p.seen.Turn != redkitev1.UpdateRolling {
		p.Status.Update.Phase, p.Status.Update.Started = cmp.Or(p.seen.Turn, redkitev1.UpdateWaiting), nil
	}
	return p.Status.Update.Started != nil
}

// judgeUpdate ends the cluster's turn once it serves from the new image, and marks it as failed while it cannot.
func (p *planner) judgeUpdate(verdict Verdict) {
	update, timeout := p.Status.Update, p.build.Platform.UpdateTimeout
	if update == nil || update.Started == nil {
		return
	}
	crashes := func(n *node) bool {
		return n.pod != nil && n.pod.Annotations[objects.ImageAnnotation] == update.Image && fault(objects.ServerStatus(n.pod)) != ""
	}
	switch {
	case verdict.Condition == redkitev1.ConditionReady:
		p.Status.Update = nil
	case p.places == nil: // the plan ended before the survey
	case verdict.Condition == redkitev1.ConditionStalled && verdict.Reason != redkitev1.ReasonSuspended,
		timeout > 0 && p.seen.Now.Sub(update.Started.Time) > timeout, find(p.everyone(p.size), crashes) != nil:
		update.Phase = redkitev1.UpdateFailed
	case p.cluster.Status.Update != nil && p.cluster.Status.Update.Image == update.Image && p.cluster.Status.Update.Phase == redkitev1.UpdateFailed:
		update.Phase = redkitev1.UpdateFailed // or others would begin between two crashes
	}
}
