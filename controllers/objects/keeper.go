package objects

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	redkitev1 "redkite.dev/redkite/api/v1"
)

// Keeper is the claim that keeps the volume of a pod's claim, once that is replaced.
func (n Names) Keeper(place Place, claim *corev1.PersistentVolumeClaim) string {
	return "replaced-" + n.Pod(place) + "-" + Digest(claim.UID)[:8]
}

// Keeper binds the volume of a pod's claim. A StatefulSet gives each pod's claim a fixed name, so a new
// volume needs that name, and deleting the old claim while it has its volume would delete that too.
func (b Builder) Keeper(place Place, claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	keeper := &corev1.PersistentVolumeClaim{
		ObjectMeta: b.retainedMeta(b.names().Keeper(place, claim)),
		Spec: corev1.PersistentVolumeClaimSpec{
			VolumeName:       claim.Spec.VolumeName,
			StorageClassName: new(ptr.Deref(claim.Spec.StorageClassName, "")),
			AccessModes:      claim.Spec.AccessModes,
			Resources:        claim.Spec.Resources,
		},
	}
	keeper.Labels[redkitev1.ReplacedLabel] = b.names().Pod(place)
	return keeper
}
