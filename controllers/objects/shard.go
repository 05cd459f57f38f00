package objects

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"redkite.dev/redkite/controllers/settings"
)

// RequestAnnotation records on a claim the class and size that the spec asked for,
// which its own fields cannot tell from what Kubernetes filled in.
const RequestAnnotation = "redkite.dev/requested"

// ConfigMap holds redis.conf.
func (b Builder) ConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: b.meta(b.names().ConfigMap()),
		Data:       map[string]string{settings.ConfigFile: b.Settings.File() + b.Remembered.File()},
	}
}

// StatefulSet keeps the shard's pods in being. It never restarts one: the planner decides when.
func (b Builder) StatefulSet() *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{
		ObjectMeta: b.meta(b.names().StatefulSet()),
		Spec: appsv1.StatefulSetSpec{
			Replicas:            new(int32(1)),
			ServiceName:         b.names().HeadlessService(),
			Selector:            &metav1.LabelSelector{MatchLabels: b.shardLabels()},
			PodManagementPolicy: appsv1.ParallelPodManagement,
			UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
			Template:            b.podTemplate(),
		},
	}
	if !b.Cluster.Spec.Storage.Ephemeral {
		set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{b.claimTemplate()}
	}
	return set
}

// claimTemplate cannot be changed in place, so it leaves the user's labels and annotations to Claim.
func (b Builder) claimTemplate() corev1.PersistentVolumeClaim {
	size, class := b.Cluster.Spec.VolumeSize(), b.Cluster.Spec.Storage.StorageClassName
	request := size.String()
	if class != nil {
		request += " of class " + *class
	}
	return corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: dataVolume, Annotations: map[string]string{RequestAnnotation: request}},
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			StorageClassName: class,
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: size}},
		},
		Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
	}
}

// Claim is the member's volume claim. Given the live one, it keeps that one's class and size.
func (b Builder) Claim(live *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	template, storage := b.claimTemplate(), b.Cluster.Spec.Storage
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: b.retainedMeta(b.names().Claim()), Spec: template.Spec}
	claim.Labels = merged(storage.Labels, b.shardLabels())
	claim.Annotations = merged(storage.Annotations, template.Annotations)
	if live != nil {
		claim.Spec.AccessModes = live.Spec.AccessModes
		claim.Spec.StorageClassName = live.Spec.StorageClassName
		claim.Spec.Resources = *live.Spec.Resources.DeepCopy()
	}
	return claim
}
