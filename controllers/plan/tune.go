package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

// filesAnnotation on a pod holds the versions of its ConfigMap and Secret. The kubelet refreshes a
// pod's files as soon as the pod changes, and otherwise only once a minute.
const filesAnnotation = "redkite.dev/files"

// refreshFiles ends every plan: a new password is published even if the spec is refused, and the servers must take it.
func (p *planner) refreshFiles() {
	files, passwords := Find[*corev1.ConfigMap](p.seen.Objects, p.names.ConfigMap()), p.internalSecret()
	if files == nil || passwords == nil || p.filesChange {
		return
	}
	versions := files.ResourceVersion + "," + passwords.ResourceVersion
	for _, n := range p.everyone(p.have) {
		if n.pod != nil && n.pod.DeletionTimestamp == nil && n.pod.Annotations[filesAnnotation] != versions {
			p.do(Annotate{n.pod, filesAnnotation, versions})
		}
	}
}

// rememberKeyspaceEvents takes what the application set on any member as meant for all, and puts it into
// redis.conf, unless the spec sets it or has only just stopped doing so.
func (p *planner) rememberKeyspaceEvents() *Verdict {
	status, members := &p.Status, p.members(p.size)
	if slices.Contains(status.Settings, settings.KeyspaceEvents) {
		status.KeyspaceEvents, status.FormerKeyspaceEvents = "", nil
		return nil
	}
	has := func(n *node, value *string) bool {
		return n.State != nil && value != nil && n.State.Settings[settings.KeyspaceEvents] == *value
	}
	current := func(n *node) bool { return has(n, &status.KeyspaceEvents) }
	if changed := find(members, func(n *node) bool { return n.State != nil && !current(n) && !has(n, status.FormerKeyspaceEvents) }); changed != nil {
		status.KeyspaceEvents, status.FormerKeyspaceEvents = changed.State.Settings[settings.KeyspaceEvents], new(status.KeyspaceEvents)
	}
	if except(members, current) == nil {
		status.FormerKeyspaceEvents = nil
	}
	p.build.Remembered = settings.FromApplication(status.KeyspaceEvents)
	return nil
}

// tuneServers leaves out a pod that is to restart, whose limits the settings may not suit.
func (p *planner) tuneServers() *Verdict {
	for _, n := range p.members(p.size) {
		if n.State == nil || p.outdated(n) {
			continue
		}
		changes := p.build.Settings.Changes(n.State.Settings, p.Status.Settings)
		if events := p.Status.KeyspaceEvents; p.Status.FormerKeyspaceEvents != nil && n.State.Settings[settings.KeyspaceEvents] != events {
			changes = append(changes, settings.Setting{Name: settings.KeyspaceEvents, Value: events})
		}
		if len(changes) > 0 {
			p.do(Configure{n.pod, changes})
			p.await(Waiting(redkitev1.ReasonUpdating, "Setting %s", strings.Join(changes.Names(), ", ")))
		} else if !n.State.TakesPassword && !p.cluster.Spec.Auth.Disabled {
			p.await(Waiting(redkitev1.ReasonUpdating, "Waiting for pod %s to read the new password", n.podName))
		}
	}
	return nil
}

func (p *planner) checkSettings() *Verdict {
	var err error
	if p.build.Settings, err = settings.For(&p.cluster.Spec); err != nil {
		return Stalled(redkitev1.ReasonInvalidConfig, "%v", err)
	}
	names := p.build.Settings.Names()
	// A pinned server may be older than the operator, and would not start on a name that it does not know.
	if n := find(p.members(p.size), func(n *node) bool {
		return n.State != nil && n.pod.Annotations[objects.ImageAnnotation] == p.build.Image
	}); n != nil {
		for _, name := range names {
			if _, known := n.State.Settings[name]; !known {
				return Stalled(redkitev1.ReasonInvalidConfig, "spec.config: %s is unknown to image %s; move spec.image to a later release", name, p.build.Image)
			}
		}
	}
	p.Status.Settings = slices.Compact(slices.Sorted(slices.Values(append(names, p.Status.Settings...))))
	return nil
}
