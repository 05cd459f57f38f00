package plan

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

func (p *planner) confirmation() (value string, targets []string) {
	value = p.cluster.Annotations[redkitev1.ConfirmAnnotation]
	return value, strings.Fields(strings.ReplaceAll(value, ",", " "))
}

// spendConfirmation notes an annotation whose changes are all in force or were called off, so that it confirms
// no later one. The annotation itself is the user's: a GitOps tool would only put it back.
func (p *planner) spendConfirmation() {
	value, targets := p.confirmation()
	status := &p.Status
	if status.SpentConfirmation == value {
		status.ActiveConfirmation = ""
		return
	}
	wasActive := status.ActiveConfirmation == value
	status.SpentConfirmation, status.ActiveConfirmation = "", ""
	targets = slices.DeleteFunc(targets, func(target string) bool { return !p.outstanding(target) })
	asked := func(target string) bool {
		return target == string(p.cluster.Spec.EffectiveMode()) || target == redkitev1.ConfirmEphemeral && p.cluster.Spec.Storage.Ephemeral
	}
	if slices.ContainsFunc(targets, asked) {
		status.ActiveConfirmation = value
	} else if len(targets) == 0 || wasActive {
		status.SpentConfirmation = value
	}
}

// outstanding reports whether a word of the annotation names something that is not in force.
func (p *planner) outstanding(target string) bool {
	switch mode := redkitev1.Mode(target); mode {
	case redkitev1.ModeStandalone, redkitev1.ModeSentinel, redkitev1.ModeCluster:
		return p.mode != mode
	}
	if target == redkitev1.ConfirmCutOver {
		status := &p.cluster.Status
		ready := meta.FindStatusCondition(status.Conditions, redkitev1.ConditionReady)
		return status.Loading() || p.cluster.Spec.Bootstrap != nil && status.Bootstrap == nil || ready != nil && ready.Reason == string(redkitev1.ReasonLoadAbandoned)
	}
	return target == redkitev1.ConfirmEphemeral && (len(p.have) == 0 || except(p.everyone(p.have), p.inEphemeralSet) != nil)
}

// confirm returns the verdict on a change that has not been confirmed.
func (p *planner) confirm(target, consequence string) *Verdict {
	value, targets := p.confirmation()
	how := fmt.Sprintf("annotate the RedisCluster with %s=%s", redkitev1.ConfirmAnnotation, target)
	if slices.Contains(targets, target) {
		if value != p.Status.SpentConfirmation {
			return nil
		}
		how += ",again, or remove that annotation and add it anew: its present value confirmed an earlier change"
	}
	return Stalled(redkitev1.ReasonNeedsConfirmation, "%s; to go ahead, %s", consequence, how)
}

func (p *planner) confirmMode() *Verdict {
	switch was, will := p.mode == redkitev1.ModeCluster, p.target.mode == redkitev1.ModeCluster; {
	case p.mode == "" || was == will:
		return nil
	case will:
		return p.confirm(string(p.target.mode), "In mode cluster clients must speak Redis Cluster, and a command's keys must share a slot")
	}
	return p.confirm(string(p.target.mode), "In mode "+string(p.target.mode)+" Redis Cluster clients stop working")
}

func (p *planner) inEphemeralSet(n *node) bool {
	set := Find[*appsv1.StatefulSet](p.seen.Objects, p.names.StatefulSet(n.Set))
	return set != nil && len(set.Spec.VolumeClaimTemplates) == 0
}

func (p *planner) confirmEphemeral() *Verdict {
	if !p.cluster.Spec.Storage.Ephemeral {
		return nil
	}
	for _, n := range p.claimed() {
		if n.Set != objects.Voters && !isRetired(n.claim) && mayHoldData(n.claim) && !p.inEphemeralSet(n) {
			return p.confirm(redkitev1.ConfirmEphemeral, "With spec.storage.ephemeral a server would start empty, without the data in "+n.claim.Name)
		}
	}
	return nil
}
