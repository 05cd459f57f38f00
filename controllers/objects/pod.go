package objects

import (
	"cmp"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/grant"
	"redkite.dev/redkite/controllers/settings"
)

const (
	// ServerContainer is the name of the server's container.
	ServerContainer = "server"

	// RevisionAnnotation on a pod holds the Revision that it was built from.
	RevisionAnnotation = "redkite.dev/revision"
	// ImageAnnotation on a pod holds the image as it was asked for, before any webhook rewrote it.
	ImageAnnotation = "redkite.dev/image"

	dataVolume  = "data"
	filesVolume = "redkite"
	imageGroup  = 65532
)

// Revision digests what the user asked of a pod that only a restart can bring about. It digests
// the request and not the pod, so that a newer operator's way of building pods restarts none.
func (b Builder) Revision(set Set) string {
	fixed := b.Settings.RestartOnly().File()
	if set == Voters {
		fixed = settings.SentinelChoices(&b.Cluster.Spec)
	}
	return Digest(struct {
		Pod       redkitev1.PodSettings `json:"pod"`
		Image     string                `json:"image"`
		Ephemeral bool                  `json:"ephemeral,omitempty"`
		Settings  string                `json:"settings"`
		Restart   string                `json:"restart,omitempty"`
	}{b.podSettings(set), b.Image, b.Cluster.Spec.Storage.Ephemeral, fixed, b.Restart})
}

func (b Builder) podLabels(set Set) map[string]string {
	labels := merged(map[string]string{nameLabel: "redkite"}, b.Cluster.Spec.PodLabels, b.setLabels(set))
	if set == Voters {
		return labels
	}
	labels[dataLabel] = "true"
	// A lone member is born with its role, so that its Service finds it while the operator is down.
	// Any other is born with none, since it may come back to any.
	if !b.Grouped {
		labels[redkitev1.RoleLabel] = redkitev1.RolePrimary
	}
	return labels
}

// affinity keeps a set's pods apart where it can, unless the user says how.
func (b Builder) affinity(set Set) *corev1.Affinity {
	affinity := cmp.Or(b.podSettings(set).Affinity.DeepCopy(), &corev1.Affinity{})
	apart := func(weight int32, key string) corev1.WeightedPodAffinityTerm {
		selector := &metav1.LabelSelector{MatchLabels: b.setLabels(set)}
		return corev1.WeightedPodAffinityTerm{Weight: weight, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: selector}}
	}
	affinity.PodAntiAffinity = cmp.Or(affinity.PodAntiAffinity, &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{apart(100, corev1.LabelHostname), apart(50, corev1.LabelTopologyZone)},
	})
	return affinity
}

func (b Builder) podTemplate(set Set) corev1.PodTemplateSpec {
	spec := b.podSettings(set)
	volumes := []corev1.Volume{b.filesVolume()}
	if b.Cluster.Spec.Storage.Ephemeral {
		volumes = append(volumes, corev1.Volume{Name: dataVolume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{
			Labels:      b.podLabels(set),
			Annotations: merged(spec.PodAnnotations, map[string]string{RevisionAnnotation: b.Revision(set), ImageAnnotation: b.Image}),
		},
		Spec: corev1.PodSpec{
			Containers:                    append([]corev1.Container{b.serverContainer(set)}, spec.ExtraContainers...),
			Volumes:                       append(volumes, spec.ExtraVolumes...),
			ImagePullSecrets:              b.pullSecrets(),
			ServiceAccountName:            spec.ServiceAccountName,
			AutomountServiceAccountToken:  automount(spec.ServiceAccountName),
			EnableServiceLinks:            new(false),
			TerminationGracePeriodSeconds: new(int64(60)),
			SecurityContext:               b.podSecurity(),
			NodeSelector:                  spec.NodeSelector,
			Affinity:                      b.affinity(set),
			Tolerations:                   spec.Tolerations,
			TopologySpreadConstraints:     spec.TopologySpreadConstraints,
			PriorityClassName:             spec.PriorityClassName,
		},
	}
}

// automount leaves the choice to a service account that the user named. The server needs no token.
func automount(serviceAccount string) *bool {
	if serviceAccount != "" {
		return nil
	}
	return new(false)
}

func (b Builder) pullSecrets() []corev1.LocalObjectReference {
	secrets := b.Cluster.Spec.ImagePullSecrets
	if len(secrets) > 0 {
		return secrets
	}
	for _, name := range b.Platform.ImagePullSecrets {
		secrets = append(secrets, corev1.LocalObjectReference{Name: name})
	}
	return secrets
}

func (b Builder) filesVolume() corev1.Volume {
	return corev1.Volume{Name: filesVolume, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{
			{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: corev1.LocalObjectReference{Name: b.names().ConfigMap()}}},
			{Secret: &corev1.SecretProjection{LocalObjectReference: corev1.LocalObjectReference{Name: b.names().InternalSecret()}}},
		},
	}}}
}

func (b Builder) serverContainer(set Set) corev1.Container {
	port := func(name string, number int32) corev1.ContainerPort {
		return corev1.ContainerPort{Name: name, Protocol: corev1.ProtocolTCP, ContainerPort: number}
	}
	args := []string{settings.FilesDir + "/" + settings.ConfigFile, "--machine-id", "$(REDKITE_NODE_NAME)"}
	ports := []corev1.ContainerPort{port(clientPortName, settings.ClientPort), port(primaryPortName, settings.PrimaryPort)}
	if set == Voters {
		args = []string{settings.FilesDir + "/" + settings.SentinelConfigFile, "--sentinel"}
		ports = []corev1.ContainerPort{port(sentinelPortName, settings.SentinelPort)}
	}
	spec := b.podSettings(set)
	return corev1.Container{
		Name:            ServerContainer,
		Image:           b.Image,
		ImagePullPolicy: spec.ImagePullPolicy,
		Args:            args,
		Env:             b.environment(set),
		Ports:           append(ports, port(httpPortName, settings.HTTPPort)),
		Resources:       b.resources(set),
		VolumeMounts: append([]corev1.VolumeMount{
			{Name: dataVolume, MountPath: settings.DataDir},
			{Name: filesVolume, MountPath: settings.FilesDir, ReadOnly: true},
		}, spec.ExtraVolumeMounts...),
		// The server is live while it loads, so no size of data can outlast a probe.
		LivenessProbe:            probe("/livez", 10),
		ReadinessProbe:           probe("/readyz", 1),
		SecurityContext:          b.containerSecurity(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
}

func probe(path string, periodSeconds int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(settings.HTTPPort)}},
		PeriodSeconds:    periodSeconds,
		TimeoutSeconds:   5,
		FailureThreshold: 6,
	}
}

// environment lets a variable of the user's replace one of the operator's. What makes a server fit to
// join a group is here and not in its settings, since a release that knows none of it must still start.
func (b Builder) environment(set Set) []corev1.EnvVar {
	field := func(name, path string) corev1.EnvVar {
		return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}}
	}
	users := b.podSettings(set).Env
	own := slices.DeleteFunc([]corev1.EnvVar{
		field("REDKITE_NODE_NAME", "spec.nodeName"),
		field("REDKITE_POD_NAME", "metadata.name"),
		field("REDKITE_MEMBER_IP", "status.podIP"),
		{Name: "REDKITE_MEMBER_NAME", Value: b.names().MemberName("$(REDKITE_POD_NAME)", b.Host())},
		{Name: "REDKITE_MEMBER_PASS_FILE", Value: settings.FilesDir + "/" + settings.MemberPasswordFile},
		{Name: "REDKITE_ACCESS_FILE", Value: settings.FilesDir + "/" + grant.File},
		// The data is outside the Go heap, so the collector must work within the headroom.
		{Name: "GOMEMLIMIT", Value: strconv.FormatInt(settings.Headroom(b.memoryLimit(set))/2, 10)},
	}, func(variable corev1.EnvVar) bool {
		return slices.ContainsFunc(users, func(user corev1.EnvVar) bool { return user.Name == variable.Name })
	})
	return append(own, users...)
}

func (b Builder) resources(set Set) corev1.ResourceRequirements {
	given, cpu := b.podSettings(set).Resources, "100m"
	if set == Voters {
		cpu = "20m"
	}
	resources := *given.DeepCopy()
	resources.Limits = withDefault(resources.Limits, corev1.ResourceMemory, *resource.NewQuantity(b.memoryLimit(set), resource.BinarySI))
	if _, limited := resources.Limits[corev1.ResourceCPU]; !limited {
		resources.Requests = withDefault(resources.Requests, corev1.ResourceCPU, resource.MustParse(cpu))
	}
	return resources
}

func withDefault(list corev1.ResourceList, name corev1.ResourceName, quantity resource.Quantity) corev1.ResourceList {
	if list == nil {
		list = corev1.ResourceList{}
	}
	if _, given := list[name]; !given {
		list[name] = quantity
	}
	return list
}

func (b Builder) podSecurity() *corev1.PodSecurityContext {
	security := cmp.Or(b.Cluster.Spec.PodSecurityContext.DeepCopy(), &corev1.PodSecurityContext{})
	security.RunAsNonRoot = cmp.Or(security.RunAsNonRoot, new(true))
	security.SeccompProfile = cmp.Or(security.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	if !b.Platform.OpenShift {
		security.FSGroup = cmp.Or(security.FSGroup, new(int64(imageGroup)))
	}
	return security
}

func (b Builder) containerSecurity() *corev1.SecurityContext {
	security := cmp.Or(b.Cluster.Spec.SecurityContext.DeepCopy(), &corev1.SecurityContext{})
	security.AllowPrivilegeEscalation = cmp.Or(security.AllowPrivilegeEscalation, new(false))
	security.ReadOnlyRootFilesystem = cmp.Or(security.ReadOnlyRootFilesystem, new(true))
	security.Capabilities = cmp.Or(security.Capabilities, &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}})
	return security
}

// SamplePod is a pod such as the StatefulSet will make, for asking whether it would be admitted.
func (b Builder) SamplePod(place Place) *corev1.Pod {
	template := b.podTemplate(place.Set)
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = b.Cluster.Namespace, b.names().Pod(place)
	if !b.Cluster.Spec.Storage.Ephemeral {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: dataVolume, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: b.names().Claim(place)},
		}})
	}
	return pod
}

// TrialPod pulls the image onto a serving member's node, and has it print its version.
func (b Builder) TrialPod(member *corev1.Pod) *corev1.Pod {
	small := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("64Mi")}
	pod := &corev1.Pod{
		ObjectMeta: b.meta(b.names().TrialPod()),
		Spec: corev1.PodSpec{
			NodeName:                     member.Spec.NodeName,
			Tolerations:                  member.Spec.Tolerations,
			RestartPolicy:                corev1.RestartPolicyNever,
			ImagePullSecrets:             b.pullSecrets(),
			ServiceAccountName:           b.Cluster.Spec.ServiceAccountName,
			AutomountServiceAccountToken: new(false),
			SecurityContext:              b.podSecurity(),
			Containers: []corev1.Container{{
				Name:                     ServerContainer,
				Image:                    b.Image,
				ImagePullPolicy:          b.Cluster.Spec.ImagePullPolicy,
				Args:                     []string{"--version"},
				Resources:                corev1.ResourceRequirements{Limits: small},
				SecurityContext:          b.containerSecurity(),
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			}},
		},
	}
	pod.Labels = merged(b.Cluster.Spec.PodLabels, pod.Labels)
	pod.Annotations = map[string]string{RevisionAnnotation: b.Revision(0)}
	return pod
}
