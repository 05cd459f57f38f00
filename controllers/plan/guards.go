package plan

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

// retainData comes before all that could stall, since a stalled resource is the likeliest to be deleted.
func (p *planner) retainData() *Verdict {
	if p.cluster.Spec.Storage.Retention == redkitev1.RetentionDelete {
		return nil
	}
	for _, claim := range All[*corev1.PersistentVolumeClaim](p.seen.Objects) {
		p.disown(claim)
	}
	for _, secret := range All[*corev1.Secret](p.seen.Objects) {
		p.disown(secret)
	}
	if len(p.Actions) == 0 {
		return nil
	}
	return Waiting(redkitev1.ReasonUpdating, "Letting the volumes and the Secrets outlive the resource")
}

func (p *planner) disown(live client.Object) {
	owners := live.GetOwnerReferences()
	remaining := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool {
		return owner.Kind == redkitev1.RedisClusterKind.Kind && owner.Name == p.cluster.Name
	})
	if len(remaining) < len(owners) && objects.Belongs(live, p.cluster.Name) {
		p.do(Disown{Object: live, Remaining: remaining})
	}
}

func (p *planner) refuseForeignObjects() *Verdict {
	for _, live := range All[client.Object](p.seen.Objects) {
		key := keyOf(live)
		unneeded := key == objectKey{"Secret", p.names.AuthSecret()} && p.authSecretIsUsers() ||
			key == objectKey{"Service", p.names.SentinelService()} && p.cluster.Spec.VoterCount() == 0
		if !unneeded && !objects.Belongs(live, p.cluster.Name) {
			return Stalled(redkitev1.ReasonNameTaken,
				"%s %s was not made for this RedisCluster and is left alone; remove it, or give the RedisCluster another name", key.kind, key.name)
		}
	}
	return nil
}

// chooseImage pins only an image that every member has served from, so that taking a bad one out of the spec undoes it.
func (p *planner) chooseImage() *Verdict {
	members := p.members(p.size)
	if serving := find(members, func(n *node) bool { return objects.Serving(n.pod) }); serving != nil {
		image := serving.pod.Annotations[objects.ImageAnnotation]
		same := func(n *node) bool {
			return objects.Serving(n.pod) && n.pod.Annotations[objects.ImageAnnotation] == image
		}
		if p.Status.Image == "" || except(members, same) == nil {
			p.Status.Image = image
		}
	}
	pinned := p.Status.Image
	if p.takeTurn() {
		pinned = ""
	}
	p.build.Image = cmp.Or(p.cluster.Spec.Image, pinned, p.build.Platform.ServerImage)
	return nil
}

// rewrittenAnnotation on a pod holds the revision for whose sake its log was rewritten.
const rewrittenAnnotation = "redkite.dev/rewritten-for"

// checkDataFits guards a restart into less memory or fewer databases, after which a server must load all that it has now.
func (p *planner) checkDataFits() (verdict *Verdict) {
	shrinking := slices.DeleteFunc(p.members(p.size), func(n *node) bool { return !p.shrinks(n) })
	for _, n := range shrinking {
		verdict = cmp.Or(verdict, p.checkFits(n))
	}
	if verdict != nil || p.cluster.Spec.Storage.Ephemeral {
		return verdict
	}
	for _, n := range shrinking {
		verdict = cmp.Or(verdict, p.rewriteLog(n))
	}
	return verdict
}

func (p *planner) shrinks(n *node) bool {
	if !objects.Serving(n.pod) || !p.outdated(n) {
		return false
	}
	// With no log and no other member to refill from, it will start empty.
	if p.size[n.Set] == 1 && (p.cluster.Spec.Storage.Ephemeral || !objects.HasClaim(n.pod)) {
		return false
	}
	return p.cluster.Spec.MemoryLimit() < objects.MemoryLimit(n.pod) || n.State != nil && p.build.Settings.Databases() < n.State.Databases
}

func (p *planner) checkFits(n *node) *Verdict {
	switch limit := p.cluster.Spec.MemoryLimit(); {
	case n.State == nil:
		return n.awaited()
	case n.State.HighestDatabase >= p.build.Settings.Databases():
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"Database %d holds keys, so databases in spec.config must be above that; raise it, or move or delete those keys", n.State.HighestDatabase)
	case limit < objects.MemoryLimit(n.pod) && n.State.UsedMemory > settings.MaxMemory(limit):
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"A memory limit of %s has room for %s of data, and pod %s holds more; raise spec.resources.limits.memory or delete keys",
			bytesText(limit), bytesText(settings.MaxMemory(limit)), n.podName)
	}
	return nil
}

// rewriteLog is needed since loading replays the log, and so passes through every size and database that the
// data has had since its last rewrite.
func (p *planner) rewriteLog(n *node) *Verdict {
	rewritten := n.pod.Annotations[rewrittenAnnotation] == p.revision(n.Set)
	if !objects.HasClaim(n.pod) || rewritten && !n.State.Rewriting && !n.State.RewriteFailed {
		return nil
	}
	if !n.State.Rewriting {
		p.do(RewriteLog{n.pod}, Annotate{n.pod, rewrittenAnnotation, p.revision(n.Set)})
	}
	if rewritten && n.State.RewriteFailed {
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"The log of pod %s must be rewritten to load within the lower limits, and that fails; if the volume is full, undo the change and raise spec.storage.size first", n.podName)
	}
	return Waiting(redkitev1.ReasonUpdating, "Rewriting the log, so that it loads within the lower limits")
}

// tryImage keeps every server running until a new image has been seen to start on the node of one.
func (p *planner) tryImage() *Verdict {
	image, trial := p.build.Image, Find[*corev1.Pod](p.seen.Objects, p.names.TrialPod())
	set := Find[*appsv1.StatefulSet](p.seen.Objects, p.names.StatefulSet(0))
	accepted := set != nil && set.Spec.Template.Annotations[objects.ImageAnnotation] == image
	serving := find(p.members(p.size), func(n *node) bool { return objects.Serving(n.pod) })
	needsTrial := serving != nil && p.Status.Image != image && !accepted
	current := trial != nil && trial.Annotations[objects.RevisionAnnotation] == p.revision(0)
	if trial != nil && trial.DeletionTimestamp == nil && (!needsTrial || !current) {
		p.do(Delete{Object: trial})
	}
	if !needsTrial {
		return nil
	}
	if trial == nil {
		p.do(Apply{Object: p.build.TrialPod(serving.pod)})
	} else if current {
		switch over, fault := trialResult(trial); {
		case fault != "":
			return Stalled(redkitev1.ReasonImageUnusable, "Image %s does not start, so %s goes on serving: %s", image, p.Status.Image, fault)
		case over:
			return nil
		}
	}
	return Waiting(redkitev1.ReasonTryingImage, "Pulling image %s while %s goes on serving", image, p.Status.Image)
}
