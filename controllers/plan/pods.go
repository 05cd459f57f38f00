package plan

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"redkite.dev/redkite/controllers/objects"
)

// fault says why a container is not running, unless it is merely starting or has finished well.
func fault(container corev1.ContainerStatus) string {
	waiting, ended := container.State.Waiting, container.State.Terminated
	if waiting != nil && waiting.Reason == "CrashLoopBackOff" {
		ended = container.LastTerminationState.Terminated
	}
	switch {
	case ended != nil && ended.ExitCode != 0:
		lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
		return strings.TrimSpace(fmt.Sprintf("%s (exit code %d) %s", ended.Reason, ended.ExitCode, lines[len(lines)-1]))
	case waiting != nil && waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing":
		return strings.TrimSpace(waiting.Reason + " " + waiting.Message)
	}
	return ""
}

// trialResult takes a trial for which the node had no room as over, since that says nothing against the image.
func trialResult(trial *corev1.Pod) (over bool, imageFault string) {
	if trial.Status.Phase == corev1.PodFailed && trial.Status.Reason != "" {
		return true, ""
	}
	server := objects.ServerStatus(trial)
	return server.State.Terminated != nil, fault(server)
}

// whyNotServing gives the most telling cause that Kubernetes or the server has.
func whyNotServing(pod *corev1.Pod, silence error) string {
	if scheduled := objects.Condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionFalse {
		return scheduled.Message
	}
	for _, container := range pod.Status.ContainerStatuses {
		if fault := fault(container); fault != "" {
			return fmt.Sprintf("container %s: %s", container.Name, fault)
		}
	}
	if _, plain := errors.AsType[tls.RecordHeaderError](silence); plain {
		return "it takes plain text where TLS is on. If it runs release 0.1.0, set spec.image to a later one, and remove spec.tls before going back"
	} else if silence != nil {
		return silence.Error()
	}
	return "starting"
}
