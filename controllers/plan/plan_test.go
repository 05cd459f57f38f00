package plan

import (
	"crypto/tls"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
)

// scene is a standalone cluster, as input for Next.
type scene struct {
	cluster  *redkitev1.RedisCluster
	platform objects.Platform
	turn     redkitev1.UpdatePhase
	observed
}

type observed struct {
	PrimaryService, ReplicasService, HeadlessService *corev1.Service
	AuthSecret, InternalSecret, UserSecret           *corev1.Secret

	ConfigMap     *corev1.ConfigMap
	StatefulSet   *appsv1.StatefulSet
	Claim         *corev1.PersistentVolumeClaim
	Pod, TrialPod *corev1.Pod
	Server        *member.State
	Silence       error
}

func stamped[T metav1.Object](object T) T {
	objects.Stamp(object)
	object.SetResourceVersion("1")
	return object
}

func specOf(t *testing.T, text string) (spec redkitev1.RedisClusterSpec) {
	if err := yaml.UnmarshalStrict([]byte(text), &spec); err != nil {
		t.Fatal(err)
	}
	return spec
}

// serving is a cluster that has settled on a spec.
func serving(t *testing.T, spec string) *scene {
	s := &scene{
		cluster:  &redkitev1.RedisCluster{ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "ns"}, Spec: specOf(t, spec)},
		platform: objects.Platform{ServerImage: "server:1", ClusterDomain: "test"},
	}
	wanted, err := settings.For(&s.cluster.Spec)
	if err != nil {
		t.Fatal(err)
	}
	s.cluster.Status = redkitev1.RedisClusterStatus{Mode: redkitev1.ModeStandalone, Image: "server:1", Settings: wanted.Names()}
	build := objects.Builder{Cluster: s.cluster, Platform: s.platform, Image: "server:1", Settings: wanted}
	s.observed = observed{
		PrimaryService:  stamped(build.PrimaryService(false)),
		ReplicasService: stamped(build.ReplicasService(redkitev1.RolePrimary)),
		HeadlessService: stamped(build.HeadlessService()),
		AuthSecret:      stamped(build.AuthSecret("old", 0)),
		InternalSecret:  stamped(build.InternalSecret(objects.Passwords{Application: "old", Operator: "operator", Member: "member"})),
		ConfigMap:       stamped(build.ConfigMap()),
		StatefulSet:     stamped(build.StatefulSet(0, 1)),
		Pod:             build.SamplePod(objects.Place{}),
		Server:          &member.State{Settings: map[string]string{}, UsedMemory: 200 << 20, Databases: wanted.Databases(), TakesPassword: true},
	}
	if !s.cluster.Spec.Storage.Ephemeral {
		s.Claim = stamped(build.Claim(objects.Place{}, nil))
		s.Claim.Spec.VolumeName, s.Claim.Status.Phase = "volume", corev1.ClaimBound
	}
	s.Pod.Annotations[filesAnnotation] = "1,1"
	s.Pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	for _, pair := range config.NewStore(config.Default()).Get("*") {
		s.Server.Settings[pair.Name] = pair.Value
	}
	for _, setting := range wanted {
		s.Server.Settings[setting.Name] = setting.Shown
	}
	return s
}

func (s *scene) next() Plan {
	seen := Observation{Objects: Objects{}, UserSecret: s.UserSecret, Turn: s.turn, Fresh: objects.Passwords{Application: "fresh", Operator: "fresh", Member: "fresh"}}
	for _, object := range []client.Object{s.PrimaryService, s.ReplicasService, s.HeadlessService, s.AuthSecret, s.InternalSecret, s.ConfigMap, s.StatefulSet, s.Claim, s.Pod, s.TrialPod} {
		if !reflect.ValueOf(object).IsNil() {
			seen.Objects.Add(object)
		}
	}
	server := Server{State: s.Server, Silence: s.Silence}
	if s.Server != nil {
		// Like the first release's, it has no Ops.
		server.Process, server.Unmanaged = &admin.Process{Standing: admin.Standalone}, errors.New("too old")
	}
	seen.Servers = map[string]Server{"shop-shard-0-0": server}
	return Next(s.cluster, s.platform, seen)
}

// applied moves the scene on to when the plan's objects are in place.
func applied(s *scene) {
	for _, action := range s.next().Actions {
		apply, ok := action.(Apply)
		if !ok {
			continue
		}
		apply.Object.SetResourceVersion("2")
		switch object := apply.Object.(type) {
		case *appsv1.StatefulSet:
			s.StatefulSet = object
		case *corev1.ConfigMap:
			s.ConfigMap = object
		case *corev1.Pod:
			s.TrialPod = object
		}
	}
}

func notReady(s *scene) { s.Pod.Status.Conditions, s.Server = nil, nil }

func answersInPlainText(s *scene) { s.Server, s.Silence = nil, tls.RecordHeaderError{} }

func trialIs(state corev1.ContainerState) func(*scene) {
	return func(s *scene) {
		applied(s)
		s.TrialPod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: objects.ServerContainer, State: state}}
	}
}

func userSecret(password string) func(*scene) {
	return func(s *scene) { s.UserSecret = &corev1.Secret{Data: map[string][]byte{"p": []byte(password)}} }
}

func describe(plan Plan) string {
	var lines []string
	for _, action := range plan.Actions {
		line := reflect.TypeOf(action).Name()
		switch action := action.(type) {
		case Apply:
			line += " " + action.Object.GetName()
			if secret, ok := action.Object.(*corev1.Secret); ok {
				line += "=" + string(secret.Data["password"])
			}
		case Grow:
			line += " " + action.Object.(*corev1.PersistentVolumeClaim).Spec.Resources.Requests.Storage().String()
		case Delete:
			line += " " + action.Object.GetName()
		case Disown:
			line += fmt.Sprint(" ", action.Object.GetName(), " leaving ", len(action.Remaining))
		case Configure:
			for _, change := range action.Changes {
				line += " " + change.Name + "=" + change.Value
			}
		}
		lines = append(lines, line)
	}
	for _, finding := range plan.Degraded {
		lines = append(lines, "Degraded "+string(finding.Reason))
	}
	return strings.Join(append(lines, fmt.Sprint(plan.Verdict.Condition, " ", plan.Verdict.Reason)), ", ")
}

func TestNext(t *testing.T) {
	const (
		less    = `{resources: {limits: {memory: 512Mi}}, storage: {size: 3Gi}}`
		ownPass = `{auth: {secretRef: {name: mine, key: p}}}`
	)
	for _, c := range []struct {
		name, from, to string
		given          func(*scene)
		want, message  string
	}{
		{name: "idle", want: "Ready Serving", message: "shop.ns.svc.test"},
		{name: "idle cache", from: `{storage: {ephemeral: true}}`, to: `{storage: {ephemeral: true}}`, want: "Ready Serving"},
		{name: "new", given: func(s *scene) { s.observed = observed{} },
			want: "Apply shop, Apply shop-replicas, Apply shop-headless, Apply shop-internal=fresh, Apply shop-auth=fresh, Admit, " +
				"Apply data-shop-shard-0-0, Apply shop-config, Apply shop-shard-0, Reconciling Updating"},
		{name: "a foreign Service", given: func(s *scene) { s.ReplicasService.Labels, s.ConfigMap = nil, nil },
			want: "Stalled NameTaken", message: "Service shop-replicas"},
		{name: "another cluster's claim", given: func(s *scene) { s.Claim.Labels[redkitev1.ClusterLabel] = "other" }, want: "Stalled NameTaken"},
		{name: "drift", given: func(s *scene) { s.PrimaryService.Spec.Ports[0].Port = 1 }, want: "Apply shop, Ready Serving"},

		{name: "the resource's labels", given: func(s *scene) { s.cluster.Labels = map[string]string{"a": "b"} }, want: "Ready Serving"},
		{name: "an operator upgrade", want: "Ready Serving", given: func(s *scene) {
			s.platform = objects.Platform{ServerImage: "server:2", ImagePullSecrets: []string{"new"}, ClusterDomain: "test"}
			s.cluster.Status.Image = "" // as after a restore from backup
			applied(s)
		}},
		{name: "following the operator", to: `{updatePolicy: FollowOperator}`, given: func(s *scene) { s.platform.ServerImage, s.turn = "server:2", redkitev1.UpdateRolling },
			want: "Apply shop-trial, Reconciling TryingImage", message: "server:2"},
		{name: "a bad image", to: `{image: bad}`, given: trialIs(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}),
			want: "Stalled ImageUnusable", message: "ErrImagePull"},
		{name: "a bad image undone", to: `{image: bad}`, given: func(s *scene) { applied(s); s.cluster.Spec.Image = "" },
			want: "Delete shop-trial, Ready Serving"},
		{name: "a good image", to: `{image: good}`, given: trialIs(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}),
			want: "Admit, Apply shop-shard-0, Reconciling Updating"},
		{name: "no room for a trial", to: `{image: good}`, want: "Admit, Apply shop-shard-0, Reconciling Updating",
			given: func(s *scene) {
				applied(s)
				s.TrialPod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfcpu"}
			}},

		{name: "a release with no Ops", to: `{mode: sentinel}`, want: "Stalled ImageUnusable", message: "Set spec.image to server:1"},
		{name: "a release with no Ops, and a later one", to: `{mode: sentinel, image: later}`, want: "Apply shop-trial, Reconciling TryingImage"},

		{name: "a pod field", to: `{nodeSelector: {a: b}}`, given: applied, want: "Delete shop-shard-0-0, Reconciling Restarting"},
		{name: "no restart into an old template", to: `{nodeSelector: {a: b}}`, given: func(s *scene) { applied(s); s.StatefulSet.Generation = 1 },
			want: "Reconciling Updating"},
		{name: "an unschedulable pod undone", from: `{nodeSelector: {a: b}}`, given: func(s *scene) { notReady(s); applied(s) },
			want: "Delete shop-shard-0-0, Reconciling Restarting"},
		{name: "loading", given: func(s *scene) { notReady(s); s.Silence = errors.New("loading") }, want: "Reconciling Starting", message: "loading"},
		{name: "silent", given: func(s *scene) { s.Server, s.Silence = nil, errors.New("timeout") }, want: "Reconciling Unreachable", message: "timeout"},
		{name: "a release with no TLS", given: answersInPlainText, want: "Reconciling Unreachable", message: "set spec.image"},
		{name: "a release with no TLS undone", to: `{image: later}`, want: "Delete shop-trial, Delete shop-shard-0-0, Reconciling Restarting", given: func(s *scene) {
			answersInPlainText(s)
			trialIs(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}})(s)
			applied(s)
		}},
		{name: "a full disk", given: func(s *scene) { s.Server.LogFailing = true }, want: "Degraded WritesRefused, Ready Serving"},

		{name: "live settings", from: `{config: {hz: 20}}`, to: `{config: {timeout: 5}, durability: Strict}`, given: applied,
			want: "Configure appendfsync=always timeout=5 hz=10, Annotate, Reconciling Updating"},
		{name: "a restart-only setting", to: `{config: {databases: 32}}`, given: applied, want: "Delete shop-shard-0-0, Annotate, Reconciling Restarting"},
		{name: "a typo", to: `{config: {timeuot: 5}, nodeSelector: {a: b}}`, want: "Stalled InvalidConfig", message: "timeuot"},
		{name: "a setting newer than the server", to: `{config: {hz: 5}}`, given: func(s *scene) { delete(s.Server.Settings, "hz") },
			want: "Stalled InvalidConfig", message: "hz is unknown to image server:1"},

		{name: "too little memory", to: `{resources: {limits: {memory: 256Mi}}}`, want: "Stalled DataWouldNotFit", message: "192Mi"},
		{name: "less memory", to: less, want: "RewriteLog, Annotate, Reconciling Updating"},
		{name: "less memory, unchecked", to: less, given: func(s *scene) { s.Server = nil }, want: "Reconciling Unreachable"},
		{name: "less memory, rewritten", to: less, want: "Admit, Apply shop-config, Apply shop-shard-0, Reconciling Updating",
			given: func(s *scene) { s.Pod.Annotations[rewrittenAnnotation] = s.next().Actions[1].(Annotate).Value }},
		{name: "less memory, and the rewrite failed", to: less, want: "RewriteLog, Annotate, Stalled DataWouldNotFit", given: func(s *scene) {
			s.Pod.Annotations[rewrittenAnnotation], s.Server.RewriteFailed = s.next().Actions[1].(Annotate).Value, true
		}},
		{name: "too few databases", from: `{config: {databases: 32}}`, given: func(s *scene) { s.Server.HighestDatabase = 16 },
			want: "Stalled DataWouldNotFit", message: "Database 16"},
		{name: "fewer databases", to: `{config: {databases: 4}}`, given: func(s *scene) { s.Server.HighestDatabase = 3 },
			want: "RewriteLog, Annotate, Reconciling Updating"},

		{name: "retention, whatever else is wrong", from: `{storage: {retention: Delete}}`, to: `{config: {typo: 1}}`,
			given: func(s *scene) {
				s.AuthSecret.Labels = nil
				s.Claim.OwnerReferences = append(s.Claim.OwnerReferences, metav1.OwnerReference{Kind: "Backup", Name: "shop"})
			},
			want: "Disown data-shop-shard-0-0 leaving 1, Disown shop-internal leaving 0, Reconciling Updating"},
		{name: "ephemeral", to: `{storage: {ephemeral: true}}`, want: "Stalled NeedsConfirmation", message: "redkite.dev/confirm=ephemeral"},
		{name: "ephemeral over a kept volume", to: `{storage: {ephemeral: true}}`, given: func(s *scene) { s.StatefulSet, s.Pod, s.Server = nil, nil, nil },
			want: "Stalled NeedsConfirmation"},
		{name: "ephemeral, confirmed", to: `{storage: {ephemeral: true}}`, want: "Admit, Apply shop-config, Delete shop-shard-0, Reconciling Updating",
			given: func(s *scene) { s.cluster.Annotations = map[string]string{redkitev1.ConfirmAnnotation: "ephemeral"} }},
		{name: "another class, on a release with no Ops", to: `{storage: {storageClassName: fast}}`, given: func(s *scene) {
			s.StatefulSet = nil
			applied(s)
			s.Claim.Annotations = s.next().Actions[0].(Apply).Object.GetAnnotations()
		},
			want: "Stalled VolumeMismatch", message: "Set spec.image"},
		{name: "a class that never gave a volume", from: `{storage: {storageClassName: typo}}`,
			given: func(s *scene) { s.Claim.Spec.VolumeName, s.StatefulSet, s.Pod, s.Server = "", nil, nil, nil },
			want:  "Admit, Delete data-shop-shard-0-0, Apply shop-shard-0, Reconciling Updating"},
		{name: "a deleted claim", given: func(s *scene) { s.Claim.DeletionTimestamp = &metav1.Time{} }, want: "Degraded VolumeDeleted, Ready Serving"},
		{name: "no restart off a deleted claim", to: `{nodeSelector: {a: b}}`, given: func(s *scene) { applied(s); s.Claim.DeletionTimestamp = &metav1.Time{} },
			want: "Degraded VolumeDeleted, Stalled VolumeDeleted", message: "delete pod shop-shard-0-0"},
		{name: "a stall hides no fault", to: `{config: {typo: 1}}`, given: func(s *scene) { s.Claim.DeletionTimestamp, s.Server.LogFailing = &metav1.Time{}, true },
			want: "Degraded VolumeDeleted, Degraded WritesRefused, Stalled InvalidConfig"},

		{name: "a password as editors save it", to: ownPass, given: userSecret("\uFEFFnew one \r\n"),
			want: "Apply shop-internal=new one , Apply shop-auth=new one , Reconciling Updating"},
		{name: "a password emptied", to: ownPass, given: userSecret("\n"), want: "Degraded PasswordMissing, Ready Serving"},
		{name: "a password that never came", to: ownPass, given: func(s *scene) { s.InternalSecret, s.AuthSecret = nil, nil },
			want: "Degraded PasswordMissing, Stalled PasswordMissing"},
		{name: "a password changed during a stall", to: `{config: {typo: 1}}`, given: func(s *scene) { s.InternalSecret.ResourceVersion = "2" },
			want: "Annotate, Stalled InvalidConfig"},
		{name: "a password not yet read", given: func(s *scene) { s.Server.TakesPassword = false }, want: "Reconciling Updating"},
		{name: "the user's Secret named like ours", to: `{auth: {secretRef: {name: shop-auth, key: p}}}`, want: "Ready Serving",
			given: func(s *scene) { userSecret("old")(s); s.UserSecret.Name = "shop-auth"; s.AuthSecret = s.UserSecret }},
		{name: "the published Secret deleted", given: func(s *scene) { s.AuthSecret = nil }, want: "Apply shop-auth=old, Ready Serving"},
		{name: "no password is withdrawn early", to: `{auth: {disabled: true}, config: {typo: 1}}`, want: "Stalled InvalidConfig"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := serving(t, c.from)
			s.cluster.Spec = specOf(t, c.to)
			if c.given != nil {
				c.given(s)
			}
			plan := s.next()
			if got := describe(plan); got != c.want || !strings.Contains(plan.Verdict.Message, c.message) {
				t.Errorf("\n got %s: %s\nwant %s: %s", got, plan.Verdict.Message, c.want, c.message)
			}
		})
	}
}

func TestTheApplicationsKeyspaceEventsLast(t *testing.T) {
	s := serving(t, ``)
	server := s.Server
	expect := func(when, line, wantPlan string) {
		t.Helper()
		applied(s)
		plan := s.next()
		s.cluster.Status = plan.Status
		var got string
		for text := range strings.Lines(s.ConfigMap.Data[settings.ConfigFile]) {
			if value, found := strings.CutPrefix(text, settings.KeyspaceEvents); found {
				got += strings.TrimSpace(value)
			}
		}
		if got != line || describe(plan) != wantPlan {
			t.Errorf("%s: redis.conf has %q, and the plan is %s", when, got, describe(plan))
		}
	}
	server.Settings[settings.KeyspaceEvents] = "gxE"
	expect("set by the application", "gxE", "Annotate, Ready Serving")
	s.Server = nil
	expect("while the server restarts", "gxE", "Annotate, Reconciling Unreachable")
	s.Server, server.Settings[settings.KeyspaceEvents] = server, ""
	expect("cleared by the application", "", "Annotate, Ready Serving")

	server.Settings[settings.KeyspaceEvents] = "gxE"
	s.cluster.Spec = specOf(t, `{config: {notify-keyspace-events: AK}}`)
	expect("set in the spec too", "AK", "Configure notify-keyspace-events=AK, Annotate, Reconciling Updating")
	server.Settings[settings.KeyspaceEvents], s.cluster.Spec = "AK", specOf(t, ``)
	expect("taken out of the spec", "", "Configure notify-keyspace-events=, Annotate, Reconciling Updating")
}
