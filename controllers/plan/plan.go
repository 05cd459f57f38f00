// Package plan decides what to do next for a RedisCluster.
//
// Next is a pure function of the spec and an observation, so any plan may be cut short and made again.
// Every mode is one shape: a standalone server is shard 0 with one member and no voters.
//
// # Invariants
//
//   - No plan writes to an object that the operator did not make, or deletes a volume that may hold data.
//   - No pod restarts before every guard has passed, and at most one member of a shard is down by plan.
//   - A pod goes for good only when the group no longer has its seat, and a shard only when it has no slot.
//   - A member's files are set aside only if its seat was given up, or another member serves its slots.
//   - A member is replaced only while another leads its shard, and its volume is kept.
//   - The group elects. A plan orders switchovers, and rebuilds only a group that can never have a leader again.
//   - The group is healed even while the spec is refused.
package plan

import (
	"cmp"
	"fmt"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
)

// Plan is what to do now, and what to report if that succeeds.
type Plan struct {
	Actions []Action
	// Errands run side by side, whatever became of the Actions.
	Errands []Errand
	Verdict Verdict
	// Degraded lists what needs attention without holding the plan up.
	Degraded []Finding
	// Failovers are the changes of primary that the last status did not have.
	Failovers []redkitev1.FailoverStatus
	// Status is the status to record, but for its conditions.
	Status redkitev1.RedisClusterStatus
}

// Finding is a cause, for a condition.
type Finding struct {
	Reason  redkitev1.Reason
	Message string
}

// Verdict names the one of Ready, Reconciling and Stalled that is true.
type Verdict struct {
	Condition string
	Finding
}

// Waiting is the verdict on a cluster that will get further by itself.
func Waiting(reason redkitev1.Reason, format string, args ...any) *Verdict {
	return &Verdict{redkitev1.ConditionReconciling, Finding{reason, fmt.Sprintf(format, args...)}}
}

// Stalled is the verdict on a cluster that will not.
func Stalled(reason redkitev1.Reason, format string, args ...any) *Verdict {
	return &Verdict{redkitev1.ConditionStalled, Finding{reason, fmt.Sprintf(format, args...)}}
}

// planner carries a plan through the steps. A step that returns a verdict is the last.
type planner struct {
	Plan
	cluster *redkitev1.RedisCluster
	names   objects.Names
	seen    Observation
	build   objects.Builder

	survey
	course

	// pending is the first thing that a step waits for without holding up those after it.
	pending     *Verdict
	filesChange bool
	revisions   map[objects.Set]string
}

// Next plans for a cluster.
func Next(cluster *redkitev1.RedisCluster, platform objects.Platform, seen Observation) Plan {
	p := &planner{
		Plan:    Plan{Status: *cluster.Status.DeepCopy()},
		cluster: cluster,
		names:   objects.Names(cluster.Name),
		seen:    seen,
		build:   objects.Builder{Cluster: cluster, Platform: platform},

		revisions: map[objects.Set]string{},
	}
	p.Status.AbsentSince = nil // an absence is timed only while it is watched
	var verdict *Verdict
	for _, step := range []func() *Verdict{
		p.retainData,
		p.refuseForeignObjects,
		p.takeSurvey,
		p.setCourse,
		p.chooseImage,
		p.describe,
		p.suspend,
		p.noteRestart,

		// These are kept up even while a guard below refuses the rest of the spec.
		p.keepServices,
		p.keepSecrets,
		p.noteTLS,
		p.keepPodServices,
		p.keepNetworkPolicy,
		p.keepKeepers,
		p.sleep,
		p.noteAbsences,
		p.noteFaults,
		p.noteCrowding,
		p.reuseClaims,
		p.healVoters,
		p.openShards,
		p.healMembers,
		p.replaceLostMembers,
		p.announceAddresses,

		p.checkSettings,
		p.rememberKeyspaceEvents,
		p.confirmEphemeral,
		p.checkDataFits,
		p.refuseShape,
		p.tryImage,
		p.awaitCertificate,

		p.keepSets,
		p.tuneServers,
		p.replaceMembers,
		p.restartOutdatedPods,
		p.retireMembers,
		p.removeVoters,
		p.awaitServers,

		p.configureShards,
		p.moveSlots,
		p.removeShards,
		p.changeMode,
		p.awaitTLS,
	} {
		if verdict = step(); verdict != nil {
			break
		}
	}
	if verdict == nil {
		p.Status.Durability = cluster.Spec.EffectiveDurability()
		p.Status.Settings = p.build.Settings.Names()
		verdict = &Verdict{redkitev1.ConditionReady, Finding{redkitev1.ReasonServing, "Serving at " + p.Status.Host}}
	}
	if !cluster.Spec.Suspend && !cluster.Spec.Sleep {
		p.refreshFiles()
	}
	p.judgeUpdate(*verdict)
	p.Verdict = *verdict
	return p.Plan
}

// await notes what the cluster waits for, and lets the steps go on as far as awaitServers.
func (p *planner) await(verdict *Verdict) { p.pending = cmp.Or(p.pending, verdict) }

func (p *planner) degrade(reason redkitev1.Reason, format string, args ...any) {
	p.Degraded = append(p.Degraded, Finding{reason, fmt.Sprintf(format, args...)})
}
