package plan

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

// repairedAnnotation on a StatefulSet holds the generation that was last found to differ and was
// applied over. If that made no new one, the difference is the API server's rounding or a
// webhook's edit, and applying again would never end.
const repairedAnnotation = "redkite.dev/repaired-generation"

func (p *planner) keepShard() *Verdict {
	wanted, live := p.build.StatefulSet(), p.seen.StatefulSet
	if live != nil && live.DeletionTimestamp != nil {
		return Waiting(redkitev1.ReasonUpdating, "Waiting for StatefulSet %s to be deleted", live.Name)
	}
	replace := live != nil && volumeRequest(live) != volumeRequest(wanted)
	apply, changes := needed(wanted, live)
	if changes && live != nil && objects.SameStamp(wanted, live) {
		generation := strconv.FormatInt(live.Generation, 10)
		wanted.Annotations[repairedAnnotation] = generation
		changes = live.Annotations[repairedAnnotation] != generation
	}

	// A StatefulSet tells only in its events that its pod was refused, and by then the old pod is gone.
	if pod := p.seen.Pod; pod == nil || changes && p.outdated(pod) {
		p.do(Admit{Pod: p.build.SamplePod(), Replacing: pod != nil})
	}
	if replace {
		p.do(Delete{Object: live, Orphan: true})
		return Waiting(redkitev1.ReasonUpdating, "Replacing StatefulSet %s, whose volume template cannot change in place; its pod stays", live.Name)
	}
	if verdict := p.keepClaim(); verdict != nil {
		return verdict
	}
	filesChange := keep(p, p.build.ConfigMap(), p.seen.ConfigMap) || p.passwordsChange
	if changes {
		p.do(apply)
	}
	if changes || filesChange || live.Status.ObservedGeneration < live.Generation {
		return Waiting(redkitev1.ReasonUpdating, "Applying the spec")
	}
	return nil
}

func volumeRequest(set *appsv1.StatefulSet) string {
	if len(set.Spec.VolumeClaimTemplates) == 0 {
		return ""
	}
	return set.Spec.VolumeClaimTemplates[0].Annotations[objects.RequestAnnotation]
}

// volumeIsDeleted reports whether only its pod keeps the server's volume in being.
func (p *planner) volumeIsDeleted() bool {
	return !p.cluster.Spec.Storage.Ephemeral && p.mayHoldData() && p.seen.Claim.DeletionTimestamp != nil
}

func (p *planner) noteVolumeFaults() *Verdict {
	if p.volumeIsDeleted() {
		p.degrade(redkitev1.ReasonVolumeDeleted, "PersistentVolumeClaim %s has been deleted, and its data will go when the pod next stops", p.seen.Claim.Name)
	}
	if server := p.seen.Server; server != nil && server.LogFailing {
		p.degrade(redkitev1.ReasonWritesRefused, "Pod %s cannot write its log, and refuses writes until it can; if the volume is full, raise spec.storage.size", p.seen.Pod.Name)
	}
	return nil
}

func (p *planner) keepClaim() *Verdict {
	live, ephemeral := p.seen.Claim, p.cluster.Spec.Storage.Ephemeral
	wanted := p.build.Claim(live)
	switch {
	case live == nil && ephemeral, p.volumeIsDeleted():
	case live == nil || ephemeral:
		// One that ephemeral storage left behind still follows spec.storage.retention.
		keep(p, wanted, live)
	case live.DeletionTimestamp != nil:
		return Waiting(redkitev1.ReasonUpdating, "Waiting for PersistentVolumeClaim %s to be deleted", live.Name)
	case !p.mayHoldData() && live.Annotations[objects.RequestAnnotation] != wanted.Annotations[objects.RequestAnnotation]:
		p.do(Delete{Object: live})
		return Waiting(redkitev1.ReasonUpdating, "Replacing PersistentVolumeClaim %s, which never got a volume", live.Name)
	default:
		if !keep(p, wanted, live) {
			p.growClaim()
		}
	}
	return nil
}

func (p *planner) growClaim() {
	live, size := p.seen.Claim, p.cluster.Spec.VolumeSize()
	if live.Status.Phase != corev1.ClaimBound || size.Cmp(*live.Spec.Resources.Requests.Storage()) <= 0 {
		return
	}
	larger := p.build.Claim(live)
	larger.Spec.Resources.Requests[corev1.ResourceStorage] = size
	apply, _ := needed(larger, live)
	p.do(Grow{apply})
}

// restartOutdatedPod does not wait for the pod to be ready, so that undoing a bad change heals it.
func (p *planner) restartOutdatedPod() *Verdict {
	switch pod := p.seen.Pod; {
	case pod == nil:
		return Waiting(redkitev1.ReasonStarting, "Waiting for pod %s to be created", objects.Names(p.cluster.Name).Pod())
	case pod.DeletionTimestamp != nil:
		return Waiting(redkitev1.ReasonRestarting, "Pod %s is stopping", pod.Name)
	case p.outdated(pod) && p.volumeIsDeleted():
		return Stalled(redkitev1.ReasonVolumeDeleted,
			"The spec needs a restart, which would take the data in the deleted PersistentVolumeClaim %s with it; to go ahead, delete pod %s", p.seen.Claim.Name, pod.Name)
	case p.outdated(pod):
		p.do(Delete{Object: pod})
		return Waiting(redkitev1.ReasonRestarting, "Restarting pod %s for a change that it cannot take while running", pod.Name)
	}
	return nil
}

// filesAnnotation on a pod holds the versions of its ConfigMap and Secret. The kubelet refreshes a
// pod's files as soon as the pod changes, and otherwise only once a minute.
const filesAnnotation = "redkite.dev/files"

func (p *planner) refreshFiles() {
	pod := p.seen.Pod
	if pod == nil || !objects.Belongs(pod, p.cluster.Name) || p.seen.ConfigMap == nil || p.seen.InternalSecret == nil {
		return
	}
	if files := p.seen.ConfigMap.ResourceVersion + "," + p.seen.InternalSecret.ResourceVersion; pod.Annotations[filesAnnotation] != files {
		p.do(Annotate{filesAnnotation, files})
	}
}

func (p *planner) awaitServer() *Verdict {
	pod := p.seen.Pod
	p.refreshFiles()
	if !objects.Serving(pod) {
		return Waiting(redkitev1.ReasonStarting, "Pod %s is not ready: %s", pod.Name, whyNotServing(pod, p.seen.Silence))
	}
	if p.seen.Server == nil {
		return p.unreachable()
	}
	return nil
}

func (p *planner) unreachable() *Verdict {
	return Waiting(redkitev1.ReasonUnreachable, "Pod %s does not answer the operator: %s", p.seen.Pod.Name, whyNotServing(p.seen.Pod, p.seen.Silence))
}

// rememberKeyspaceEvents puts what the application set into redis.conf, unless the spec sets it
// or has only just stopped doing so.
func (p *planner) rememberKeyspaceEvents() *Verdict {
	if slices.Contains(p.Status.Settings, settings.KeyspaceEvents) {
		p.Status.KeyspaceEvents = ""
	} else if server := p.seen.Server; server != nil {
		p.Status.KeyspaceEvents = server.Settings[settings.KeyspaceEvents]
	}
	p.build.Remembered = settings.FromApplication(p.Status.KeyspaceEvents)
	return nil
}

func (p *planner) tuneServer() *Verdict {
	server := p.seen.Server
	if changes := p.build.Settings.Changes(server.Settings, p.Status.Settings); len(changes) > 0 {
		p.do(Configure{changes})
		return Waiting(redkitev1.ReasonUpdating, "Setting %s", strings.Join(changes.Names(), ", "))
	}
	if !server.TakesPassword && !p.cluster.Spec.Auth.Disabled {
		return Waiting(redkitev1.ReasonUpdating, "Waiting for the server to read the new password")
	}
	return nil
}
