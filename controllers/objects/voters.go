package objects

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	redkitev1 "redkite.dev/redkite/api/v1"
)

const voterMemoryLimit = 128 << 20

// voterVolumeSize is far more than a voter's log needs, and the least that many providers give.
var voterVolumeSize = resource.MustParse("1Gi")

// podSettings are the spec's for a shard. The voters take from them only what says who they are and where
// they may run at all, since what suits a data server, or a sidecar for one, would be wasted on them.
func (b Builder) podSettings(set Set) redkitev1.PodSettings {
	members, own := b.Cluster.Spec.PodSettings, b.Cluster.Spec.Sentinel
	if set != Voters {
		return members
	}
	voters := redkitev1.PodSettings{
		ImagePullPolicy:    members.ImagePullPolicy,
		ImagePullSecrets:   members.ImagePullSecrets,
		ServiceAccountName: members.ServiceAccountName,
		PodLabels:          members.PodLabels,
		PodAnnotations:     members.PodAnnotations,
		PodSecurityContext: members.PodSecurityContext,
		SecurityContext:    members.SecurityContext,

		Resources:                 own.Resources,
		NodeSelector:              own.NodeSelector,
		Affinity:                  own.Affinity,
		Tolerations:               own.Tolerations,
		TopologySpreadConstraints: own.TopologySpreadConstraints,
		PriorityClassName:         cmp.Or(own.PriorityClassName, members.PriorityClassName),
	}
	if voters.NodeSelector == nil {
		voters.NodeSelector = members.NodeSelector
	}
	if voters.Tolerations == nil {
		voters.Tolerations = members.Tolerations
	}
	if voters.Affinity == nil && members.Affinity != nil && members.Affinity.NodeAffinity != nil {
		voters.Affinity = &corev1.Affinity{NodeAffinity: members.Affinity.NodeAffinity}
	}
	return voters
}

// memoryLimit is that of a set's server containers. The default is never below the request.
func (b Builder) memoryLimit(set Set) int64 {
	if set != Voters {
		return b.Cluster.Spec.MemoryLimit()
	}
	resources := b.Cluster.Spec.Sentinel.Resources
	return cmp.Or(resources.Limits.Memory().Value(), max(voterMemoryLimit, resources.Requests.Memory().Value()))
}

// VolumeSize is that of a set's new claims.
func (b Builder) VolumeSize(set Set) resource.Quantity {
	if set == Voters {
		return voterVolumeSize
	}
	return b.Cluster.Spec.VolumeSize()
}
