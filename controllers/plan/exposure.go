package plan

import (
	corev1 "k8s.io/api/core/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
)

func (p *planner) keepNetworkPolicy() *Verdict {
	p.keepIf(p.cluster.Spec.NetworkPolicy != nil, p.build.NetworkPolicy())
	return nil
}

// keepPodServices keeps a Service for each pod, and finds the addresses that clients are to be given.
// An address stays until another is known, so that a pod that is away is not shown under its internal name.
func (p *planner) keepPodServices() *Verdict {
	spec := &p.cluster.Spec
	wanted := spec.Services.PerPod != nil && spec.VoterCount() > 0
	for _, live := range All[*corev1.Service](p.seen.Objects) {
		if place, ours := p.names.PlaceOf(live.Name); ours && (!wanted || place.Ordinal >= p.size[place.Set]) {
			p.keepIf(false, live)
		}
	}
	p.Status.Addresses = nil
	if !wanted {
		return nil
	}
	for _, n := range p.everyone(p.size) {
		address := p.cluster.Status.Addresses[n.podName]
		if !p.keep(p.build.PodService(n.Place)) {
			if found := p.build.PodAddress(Find[*corev1.Service](p.seen.Objects, n.podName), n.pod); found != "" {
				address = found
			}
		}
		if address != "" {
			p.Status.Addresses = objects.With(p.Status.Addresses, n.podName, address)
		} else if objects.Running(n.pod) {
			p.await(Waiting(redkitev1.ReasonUpdating, "Waiting for Service %s to get an address", n.podName))
		}
	}
	p.build.Addresses = p.Status.Addresses
	return nil
}

// announceAddresses tells the running servers. One that starts finds the addresses in its file.
func (p *planner) announceAddresses() *Verdict {
	addresses := config.MemberAddresses(p.Status.Addresses).String()
	for _, n := range p.everyone(p.size) {
		if n.Process != nil && n.Unmanaged == nil && n.Process.Announced != addresses {
			p.send(order(n, admin.Announce, admin.AnnounceOrder{Addresses: addresses}))
			p.await(Waiting(redkitev1.ReasonUpdating, "Telling pod %s which addresses to give to clients", n.podName))
		}
	}
	return nil
}
