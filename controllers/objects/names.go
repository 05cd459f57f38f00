package objects

import (
	"strconv"
	"strings"

	"redkite.dev/redkite/controllers/settings"
)

// Set is the pods of one StatefulSet: a shard's, by its index, or the Voters.
type Set int

// Voters are the sentinels.
const Voters Set = -1

// Port is where the set's servers take clients, peers and the operator.
func (s Set) Port() int {
	if s == Voters {
		return settings.SentinelPort
	}
	return settings.ClientPort
}

// Place is a pod's place in its cluster.
type Place struct {
	Set     Set
	Ordinal int
}

// Names derives the names of a cluster's objects from its own.
type Names string

// PrimaryService is the Service that leads to the primary.
func (n Names) PrimaryService() string { return string(n) }

// ReplicasService is the Service for clients that only read.
func (n Names) ReplicasService() string { return string(n) + "-replicas" }

// SentinelService is the Service that leads to the voters.
func (n Names) SentinelService() string { return string(n) + "-sentinel" }

// HeadlessService is the Service that gives each member and voter a name.
func (n Names) HeadlessService() string { return string(n) + "-headless" }

// AuthSecret is the Secret that applications read.
func (n Names) AuthSecret() string { return string(n) + "-auth" }

// InternalSecret is the Secret that members read.
func (n Names) InternalSecret() string { return string(n) + "-internal" }

// ConfigMap is the ConfigMap that holds redis.conf and sentinel.conf.
func (n Names) ConfigMap() string { return string(n) + "-config" }

// TrialPod is the pod that tries a new image.
func (n Names) TrialPod() string { return string(n) + "-trial" }

// StatefulSet is a set's StatefulSet, and its disruption budget.
func (n Names) StatefulSet(set Set) string {
	if set == Voters {
		return string(n) + "-sentinel"
	}
	return string(n) + "-shard-" + strconv.Itoa(int(set))
}

// Pod is the pod in a place.
func (n Names) Pod(place Place) string {
	return n.StatefulSet(place.Set) + "-" + strconv.Itoa(place.Ordinal)
}

// Claim is that pod's volume claim.
func (n Names) Claim(place Place) string { return dataVolume + "-" + n.Pod(place) }

// MemberName is the fully qualified name of a cluster's pod, given that of its primary Service.
func (n Names) MemberName(pod, host string) string {
	return pod + "." + n.HeadlessService() + strings.TrimPrefix(host, n.PrimaryService())
}

// PodOf is the pod that a member's name stands for.
func PodOf(member string) string {
	pod, _, _ := strings.Cut(member, ".")
	return pod
}

// NamespaceOf is that pod's namespace. It alone tells a member from its clone, which has the same passwords.
func NamespaceOf(member string) string {
	if labels := strings.Split(member, "."); len(labels) > 2 {
		return labels[2]
	}
	return ""
}

// SetOf is the inverse of StatefulSet.
func (n Names) SetOf(statefulSet string) (Set, bool) {
	if statefulSet == n.StatefulSet(Voters) {
		return Voters, true
	}
	index, err := strconv.Atoi(strings.TrimPrefix(statefulSet, string(n)+"-shard-"))
	return Set(index), err == nil && index >= 0 && n.StatefulSet(Set(index)) == statefulSet
}

// PlaceOf is the inverse of Pod and of MemberName.
func (n Names) PlaceOf(member string) (Place, bool) {
	pod := PodOf(member)
	dash := max(strings.LastIndexByte(pod, '-'), 0)
	set, known := n.SetOf(pod[:dash])
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod[dash:], "-"))
	place := Place{set, ordinal}
	return place, known && err == nil && n.Pod(place) == pod
}

// PlaceOfClaim is the inverse of Claim.
func (n Names) PlaceOfClaim(claim string) (Place, bool) {
	place, known := n.PlaceOf(strings.TrimPrefix(claim, dataVolume+"-"))
	return place, known && n.Claim(place) == claim
}
