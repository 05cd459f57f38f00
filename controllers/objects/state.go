package objects

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Serving reports whether a pod, which may be nil, is ready and is not going away.
func Serving(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Running reports whether a pod, which may be nil, has a server process that can be asked.
func Running(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && pod.Status.PodIP != "" && ServerStatus(pod).State.Running != nil
}

// Condition is a pod's condition of a kind, or the zero one.
func Condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	return first(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
}

// ServerStatus is the status of a pod's server container, or the zero one.
func ServerStatus(pod *corev1.Pod) corev1.ContainerStatus {
	return first(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == ServerContainer })
}

// MemoryLimit is that of a pod's server container.
func MemoryLimit(pod *corev1.Pod) int64 {
	server := first(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == ServerContainer })
	return server.Resources.Limits.Memory().Value()
}

func first[T any](items []T, matches func(T) bool) (found T) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		found = items[i]
	}
	return found
}

// HasClaim reports whether a pod keeps its data on a volume claim.
func HasClaim(pod *corev1.Pod) bool {
	return first(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == dataVolume }).PersistentVolumeClaim != nil
}

// HasStarted reports whether a server has ever run in a pod, which may be nil.
func HasStarted(pod *corev1.Pod) bool {
	if pod == nil {
		return false
	}
	server := ServerStatus(pod)
	return server.State.Running != nil || server.State.Terminated != nil || server.RestartCount > 0 || server.LastTerminationState.Terminated != nil
}

// Stuck reports whether a pod has yet to start its server, or keeps losing one of its containers.
func Stuck(pod *corev1.Pod) bool {
	return !HasStarted(pod) || slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.State.Waiting.Reason != "ContainerCreating"
	})
}
