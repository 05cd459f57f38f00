package objects

import (
	"cmp"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/settings"
)

// RequestAnnotation records on a claim the class and size that the spec asked for,
// which its own fields cannot tell from what Kubernetes filled in.
const RequestAnnotation = "redkite.dev/requested"

// classRequest joins the size and the class in a RequestAnnotation.
const classRequest = " of class "

// askedClassAnnotation on a claim holds the class that was asked for when it was made, which a webhook may have
// rewritten. Unlike the RequestAnnotation, it does not follow the spec.
const askedClassAnnotation = "redkite.dev/asked-class"

// AskedClass is the class that was asked for when a claim was made, as far as that is known.
func AskedClass(claim *corev1.PersistentVolumeClaim) string {
	var requested string
	if _, applied := claim.Annotations[appliedAnnotation]; !applied { // it is as its StatefulSet made it
		_, requested, _ = strings.Cut(claim.Annotations[RequestAnnotation], classRequest)
	}
	return cmp.Or(claim.Annotations[askedClassAnnotation], requested, ptr.Deref(claim.Spec.StorageClassName, ""))
}

// madeForAnnotation on a claim holds the UID of the resource for which the operator made it.
const madeForAnnotation = "redkite.dev/made-for"

// MadeFor reports whether a claim was made for this very resource, and was not kept or restored from another.
func MadeFor(claim *corev1.PersistentVolumeClaim, cluster *redkitev1.RedisCluster) bool {
	return claim.Annotations[madeForAnnotation] == string(cluster.UID)
}

// ConfigMap holds the files that servers start from.
func (b Builder) ConfigMap() *corev1.ConfigMap {
	files := map[string]string{settings.ConfigFile: b.Settings.File() + b.Remembered.File()}
	if b.Grouped {
		files[settings.ConfigFile] += settings.AwaitRole + settings.Announced(b.Addresses)
		files[settings.SentinelConfigFile] = settings.SentinelFile(&b.Cluster.Spec) + settings.Announced(b.Addresses)
	}
	return &corev1.ConfigMap{ObjectMeta: b.meta(b.names().ConfigMap()), Data: files}
}

// StatefulSet keeps a set's pods in being. It never restarts one: the planner decides when.
func (b Builder) StatefulSet(set Set, size int) *appsv1.StatefulSet {
	built := &appsv1.StatefulSet{
		ObjectMeta: b.meta(b.names().StatefulSet(set)),
		Spec: appsv1.StatefulSetSpec{
			Replicas:            new(int32(size)),
			ServiceName:         b.names().HeadlessService(),
			Selector:            &metav1.LabelSelector{MatchLabels: b.setLabels(set)},
			PodManagementPolicy: appsv1.ParallelPodManagement,
			UpdateStrategy:      appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType},
			Template:            b.podTemplate(set),
		},
	}
	if !b.Cluster.Spec.Storage.Ephemeral {
		built.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{b.claimTemplate(set)}
	}
	return built
}

// Budget lets a drain take one of a set's pods at a time, and any that is not ready.
func (b Builder) Budget(set Set) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: b.meta(b.names().StatefulSet(set)),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   &metav1.LabelSelector{MatchLabels: b.setLabels(set)},
			MaxUnavailable:             new(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}

// claimTemplate cannot be changed in place, so it leaves the user's labels and annotations to Claim.
func (b Builder) claimTemplate(set Set) corev1.PersistentVolumeClaim {
	size, class := b.VolumeSize(set), b.Cluster.Spec.Storage.StorageClassName
	request := size.String()
	if class != nil {
		request += classRequest + *class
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

// Claim is a pod's volume claim. Given the live one, it keeps that one's class and size.
func (b Builder) Claim(place Place, live *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	template, storage := b.claimTemplate(place.Set), b.Cluster.Spec.Storage
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: b.retainedMeta(b.names().Claim(place)), Spec: template.Spec}
	claim.Labels = merged(storage.Labels, b.setLabels(place.Set))
	claim.Annotations = merged(storage.Annotations, template.Annotations)
	if live == nil || MadeFor(live, b.Cluster) {
		claim.Annotations[madeForAnnotation] = string(b.Cluster.UID)
	}
	if live != nil {
		claim.Spec.AccessModes = live.Spec.AccessModes
		claim.Spec.StorageClassName = live.Spec.StorageClassName
		claim.Spec.Resources = *live.Spec.Resources.DeepCopy()
	}
	asked := ptr.Deref(storage.StorageClassName, "")
	if live != nil {
		asked = AskedClass(live)
	}
	if asked != "" && (live == nil || live.Annotations[askedClassAnnotation] != "" || asked != ptr.Deref(live.Spec.StorageClassName, "")) {
		claim.Annotations[askedClassAnnotation] = asked
	}
	return claim
}
