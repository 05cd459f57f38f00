// Package plan decides what to do next for a RedisCluster.
//
// Next is a pure function of the spec and an observation, so any plan may be cut short and made
// again. No plan writes to an object that the operator did not make, deletes a volume that may
// hold data, or restarts a pod before every guard has passed.
package plan

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

// Observation is what holds each of a cluster's names, whoever made it. Nil means nothing does.
type Observation struct {
	PrimaryService, ReplicasService, HeadlessService *corev1.Service

	AuthSecret, InternalSecret *corev1.Secret
	// UserSecret is the one that spec.auth.secretRef names.
	UserSecret *corev1.Secret

	ConfigMap     *corev1.ConfigMap
	StatefulSet   *appsv1.StatefulSet
	Claim         *corev1.PersistentVolumeClaim
	Pod, TrialPod *corev1.Pod

	// Server is nil if the pod's server gave no answer, and Silence is then the cause, if it was asked.
	Server  *member.State
	Silence error

	// Fresh are random passwords, for an account that has none yet.
	Fresh objects.Passwords
}

// Plan is what to do now, and what to report if that succeeds.
type Plan struct {
	Actions []Action
	Verdict Verdict
	// Degraded lists what needs attention without holding the plan up.
	Degraded []Finding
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

// Action is one step. Actions are taken in order, and the first to fail ends the plan.
type Action interface{ action() }

type (
	// Apply makes an object, or changes one that still has the version that was observed.
	Apply struct {
		Object  client.Object
		Version string // empty if there was none
	}
	// Grow is Apply for a larger claim. A refusal degrades the cluster and does not end the plan.
	Grow struct{ Apply }
	// Delete deletes an object that is still as it was observed.
	Delete struct {
		Object client.Object
		Orphan bool // keep the pods
	}
	// Disown leaves an object that is still as it was observed with only the given owners.
	Disown struct {
		Object    client.Object
		Remaining []metav1.OwnerReference
	}
	// Admit asks Kubernetes whether it would take a pod, and makes none.
	Admit struct {
		Pod *corev1.Pod
		// Replacing is true if a pod that will be gone by then counts against quotas now.
		Replacing bool
	}
	// Annotate sets an annotation on the member's pod.
	Annotate struct{ Key, Value string }
	// Configure changes settings of the running server.
	Configure struct{ Changes settings.Settings }
	// RewriteLog has the running server rewrite its log.
	RewriteLog struct{}
)

func (Apply) action()      {}
func (Delete) action()     {}
func (Disown) action()     {}
func (Admit) action()      {}
func (Annotate) action()   {}
func (Configure) action()  {}
func (RewriteLog) action() {}

// planner carries a plan through the steps. A step that returns a verdict is the last.
type planner struct {
	Plan
	cluster *redkitev1.RedisCluster
	seen    Observation
	build   objects.Builder

	passwordsChange bool
}

// Next plans for a cluster.
func Next(cluster *redkitev1.RedisCluster, platform objects.Platform, seen Observation) Plan {
	p := &planner{
		Plan:    Plan{Status: *cluster.Status.DeepCopy()},
		cluster: cluster,
		seen:    seen,
		build:   objects.Builder{Cluster: cluster, Platform: platform},
	}
	for _, step := range []func() *Verdict{
		p.retainData,
		p.refuseForeignObjects,
		p.chooseImage,
		// These are kept up even while a guard below refuses the rest of the spec.
		p.keepServices,
		p.keepSecrets,
		p.noteVolumeFaults,

		p.checkSettings,
		p.rememberKeyspaceEvents,
		p.confirmEphemeral,
		p.checkVolumeClass,
		p.checkDataFits,
		p.tryImage,

		p.keepShard,
		p.restartOutdatedPod,
		p.awaitServer,
		p.tuneServer,
	} {
		if verdict := step(); verdict != nil {
			if verdict.Condition == redkitev1.ConditionStalled {
				p.refreshFiles() // a new password is published even so, and the server must take it
			}
			p.Verdict = *verdict
			return p.Plan
		}
	}
	p.Status.Durability = cluster.Spec.EffectiveDurability()
	p.Status.Settings = p.build.Settings.Names()
	p.Verdict = Verdict{redkitev1.ConditionReady, Finding{redkitev1.ReasonServing, "Serving at " + p.Status.Host}}
	return p.Plan
}

func (p *planner) do(actions ...Action) { p.Actions = append(p.Actions, actions...) }

func (p *planner) degrade(reason redkitev1.Reason, format string, args ...any) {
	p.Degraded = append(p.Degraded, Finding{reason, fmt.Sprintf(format, args...)})
}

// object is a pointer to a Kubernetes object, which may be nil.
type object interface {
	client.Object
	comparable
}

func exists[T object](live T) bool { return live != *new(T) }

// needed returns the Apply that brings live to wanted, if it takes one.
func needed[T object](wanted, live T) (Apply, bool) {
	objects.Stamp(wanted)
	if !exists(live) {
		return Apply{Object: wanted}, true
	}
	return Apply{Object: wanted, Version: live.GetResourceVersion()}, !objects.Current(wanted, live)
}

// keep plans that Apply, and reports whether there is one.
func keep[T object](p *planner, wanted, live T) bool {
	apply, changes := needed(wanted, live)
	if changes {
		p.do(apply)
	}
	return changes
}
