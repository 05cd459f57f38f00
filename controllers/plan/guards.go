package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

// retainData comes before all that could stall, since a stalled resource is the likeliest to be deleted.
func (p *planner) retainData() *Verdict {
	if p.cluster.Spec.Storage.Retention == redkitev1.RetentionDelete {
		return nil
	}
	disown(p, p.seen.Claim)
	disown(p, p.seen.InternalSecret)
	disown(p, p.seen.AuthSecret)
	if len(p.Actions) == 0 {
		return nil
	}
	return Waiting(redkitev1.ReasonUpdating, "Letting the volume and the Secrets outlive the resource")
}

func disown[T object](p *planner, live T) {
	if !exists(live) || !objects.Belongs(live, p.cluster.Name) {
		return
	}
	owners := live.GetOwnerReferences()
	remaining := slices.DeleteFunc(slices.Clone(owners), func(owner metav1.OwnerReference) bool {
		return owner.Kind == redkitev1.RedisClusterKind.Kind && owner.Name == p.cluster.Name
	})
	if len(remaining) < len(owners) {
		p.do(Disown{Object: live, Remaining: remaining})
	}
}

func (p *planner) refuseForeignObjects() *Verdict {
	seen, name := p.seen, p.cluster.Name
	if p.authSecretIsUsers() {
		seen.AuthSecret = nil
	}
	return cmp.Or(
		foreign(name, "Service", seen.PrimaryService),
		foreign(name, "Service", seen.ReplicasService),
		foreign(name, "Service", seen.HeadlessService),
		foreign(name, "Secret", seen.AuthSecret),
		foreign(name, "Secret", seen.InternalSecret),
		foreign(name, "ConfigMap", seen.ConfigMap),
		foreign(name, "StatefulSet", seen.StatefulSet),
		foreign(name, "PersistentVolumeClaim", seen.Claim),
		foreign(name, "Pod", seen.Pod),
		foreign(name, "Pod", seen.TrialPod),
	)
}

func foreign[T object](cluster, kind string, live T) *Verdict {
	if !exists(live) || objects.Belongs(live, cluster) {
		return nil
	}
	return Stalled(redkitev1.ReasonNameTaken,
		"%s %s was not made for this RedisCluster and is left alone; remove it, or give the RedisCluster another name", kind, live.GetName())
}

// chooseImage pins only an image that has served, so that taking a bad one out of the spec undoes it.
func (p *planner) chooseImage() *Verdict {
	if objects.Serving(p.seen.Pod) {
		p.Status.Image = p.seen.Pod.Annotations[objects.ImageAnnotation]
	}
	pinned := p.Status.Image
	if p.cluster.Spec.UpdatePolicy == redkitev1.UpdateFollowOperator {
		pinned = ""
	}
	p.build.Image = cmp.Or(p.cluster.Spec.Image, pinned, p.build.Platform.ServerImage)
	return nil
}

func (p *planner) checkSettings() *Verdict {
	var err error
	if p.build.Settings, err = settings.For(&p.cluster.Spec); err != nil {
		return Stalled(redkitev1.ReasonInvalidConfig, "%v", err)
	}
	names := p.build.Settings.Names()
	// A pinned server may be older than the operator, and would not start on a name that it does not know.
	if server := p.seen.Server; server != nil && p.Status.Image == p.build.Image {
		for _, name := range names {
			if _, known := server.Settings[name]; !known {
				return Stalled(redkitev1.ReasonInvalidConfig, "spec.config: %s is unknown to image %s; move spec.image to a later release", name, p.build.Image)
			}
		}
	}
	p.Status.Settings = slices.Compact(slices.Sorted(slices.Values(append(names, p.Status.Settings...))))
	return nil
}

// mayHoldData is false only for a claim that no volume was ever behind.
func (p *planner) mayHoldData() bool {
	claim := p.seen.Claim
	return claim != nil && (claim.Spec.VolumeName != "" || claim.Spec.DataSourceRef != nil)
}

func (p *planner) confirmEphemeral() *Verdict {
	alreadyEphemeral := p.seen.StatefulSet != nil && len(p.seen.StatefulSet.Spec.VolumeClaimTemplates) == 0
	confirmed := p.cluster.Annotations[redkitev1.ConfirmAnnotation] == redkitev1.ConfirmEphemeral
	if !p.cluster.Spec.Storage.Ephemeral || !p.mayHoldData() || alreadyEphemeral || confirmed {
		return nil
	}
	return Stalled(redkitev1.ReasonNeedsConfirmation,
		"With spec.storage.ephemeral the server would start empty, without the data in %s; to go ahead, annotate the RedisCluster with %s=%s",
		p.seen.Claim.Name, redkitev1.ConfirmAnnotation, redkitev1.ConfirmEphemeral)
}

func (p *planner) checkVolumeClass() *Verdict {
	wanted := p.cluster.Spec.Storage.StorageClassName
	if wanted == nil || !p.mayHoldData() {
		return nil
	}
	if class := ptr.Deref(p.seen.Claim.Spec.StorageClassName, ""); class != *wanted {
		return Stalled(redkitev1.ReasonVolumeMismatch,
			"spec.storage.storageClassName is %q, but the data is in %s, of class %q, and a volume cannot change its class", *wanted, p.seen.Claim.Name, class)
	}
	return nil
}

// rewrittenAnnotation on a pod holds the revision for whose sake its log was rewritten.
const rewrittenAnnotation = "redkite.dev/rewritten-for"

// checkDataFits guards a restart into less memory or fewer databases, after which the server must load all that it has now.
func (p *planner) checkDataFits() *Verdict {
	pod, server, limit := p.seen.Pod, p.seen.Server, p.cluster.Spec.MemoryLimit()
	if p.cluster.Spec.Storage.Ephemeral || !objects.Serving(pod) || !p.outdated(pod) {
		return nil
	}
	databases := p.build.Settings.Databases()
	lessMemory, fewerDatabases := limit < objects.MemoryLimit(pod), server != nil && databases < server.Databases
	if !lessMemory && !fewerDatabases {
		return nil
	}
	if server == nil {
		return p.unreachable()
	}
	if server.Settings["appendonly"] != "yes" {
		return nil // it will start empty
	}
	if server.HighestDatabase >= databases {
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"Database %d holds keys, so databases in spec.config must be above that; raise it, or move or delete those keys", server.HighestDatabase)
	}
	if room := settings.MaxMemory(limit); lessMemory && server.UsedMemory > room {
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"A memory limit of %s has room for %s of data, and the server holds more; raise spec.resources.limits.memory or delete keys",
			resource.NewQuantity(limit, resource.BinarySI), resource.NewQuantity(room, resource.BinarySI))
	}
	// Loading replays the log, and so passes through every size and database that the data has had since its last rewrite.
	rewritten := pod.Annotations[rewrittenAnnotation] == p.build.Revision()
	if rewritten && !server.Rewriting && !server.RewriteFailed {
		return nil
	}
	if !server.Rewriting {
		p.do(RewriteLog{}, Annotate{rewrittenAnnotation, p.build.Revision()})
	}
	if rewritten && server.RewriteFailed {
		return Stalled(redkitev1.ReasonDataWouldNotFit,
			"The log must be rewritten to load within the lower limits, and that fails; if the volume is full, undo the change and raise spec.storage.size first")
	}
	return Waiting(redkitev1.ReasonUpdating, "Rewriting the log, so that it loads within the lower limits")
}

// tryImage keeps the only server running until a new image has been seen to start on its node.
func (p *planner) tryImage() *Verdict {
	pod, trial, set, image := p.seen.Pod, p.seen.TrialPod, p.seen.StatefulSet, p.build.Image
	accepted := set != nil && set.Spec.Template.Annotations[objects.ImageAnnotation] == image
	needsTrial := objects.Serving(pod) && p.Status.Image != image && !accepted
	if trial != nil && trial.DeletionTimestamp == nil && (!needsTrial || p.outdated(trial)) {
		p.do(Delete{Object: trial})
	}
	if !needsTrial {
		return nil
	}
	if trial == nil {
		p.do(Apply{Object: p.build.TrialPod(pod)})
	} else if !p.outdated(trial) {
		switch over, fault := trialResult(trial); {
		case fault != "":
			return Stalled(redkitev1.ReasonImageUnusable, "Image %s does not start, so %s goes on serving: %s", image, p.Status.Image, fault)
		case over:
			return nil
		}
	}
	return Waiting(redkitev1.ReasonTryingImage, "Pulling image %s while %s goes on serving", image, p.Status.Image)
}
