package objects

import (
	"net/url"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/settings"
)

func builderFor(t *testing.T, spec string) Builder {
	cluster := &redkitev1.RedisCluster{ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "ns"}}
	if err := yaml.UnmarshalStrict([]byte(spec), &cluster.Spec); err != nil {
		t.Fatal(err)
	}
	wanted, err := settings.For(&cluster.Spec)
	if err != nil {
		t.Fatal(err)
	}
	return Builder{Cluster: cluster, Platform: Platform{ClusterDomain: "test", ImagePullSecrets: []string{"default"}}, Image: "server:1", Settings: wanted}
}

const everyPodField = `
resources: {limits: {memory: 2Gi, cpu: 50m}}
imagePullPolicy: Always
imagePullSecrets: [{name: mine}]
serviceAccountName: account
podLabels: {a: b}
podAnnotations: {c: d}
nodeSelector: {e: f}
affinity: {nodeAffinity: {}}
tolerations: [{operator: Exists}]
topologySpreadConstraints: [{maxSkew: 1}]
priorityClassName: high
podSecurityContext: {runAsUser: 1234}
securityContext: {runAsGroup: 5}
env: [{name: GOMEMLIMIT, value: "off"}]
extraVolumes: [{name: more}]
extraVolumeMounts: [{name: more, mountPath: /more}]
extraContainers: [{name: beside}]`

func TestEveryPodFieldShapesThePod(t *testing.T) {
	full := builderFor(t, everyPodField).podTemplate(0)
	delete(full.Annotations, RevisionAnnotation)
	for i := range reflect.TypeFor[redkitev1.PodSettings]().NumField() {
		build := builderFor(t, everyPodField)
		reflect.ValueOf(&build.Cluster.Spec.PodSettings).Elem().Field(i).SetZero()
		without := build.podTemplate(0)
		delete(without.Annotations, RevisionAnnotation)
		if reflect.DeepEqual(without, full) {
			t.Errorf("%s has no effect", reflect.TypeFor[redkitev1.PodSettings]().Field(i).Name)
		}
	}
}

// If this fails, upgrading the operator would restart every server.
func TestRevisionsNeverChange(t *testing.T) {
	for spec, want := range map[string]string{``: "36988e7c40daff13", everyPodField: "978e3008ea43d760"} {
		if got := builderFor(t, spec).Revision(0); got != want {
			t.Errorf("revision is %s, was %s", got, want)
		}
	}
}

func TestOpenShiftChoosesTheUserAndGroup(t *testing.T) {
	build := builderFor(t, ``)
	if build.podSecurity().FSGroup == nil {
		t.Error("no fsGroup outside OpenShift")
	}
	build.Platform.OpenShift = true
	if security := build.podSecurity(); security.FSGroup != nil || security.RunAsUser != nil {
		t.Errorf("%+v", security)
	}
}

func TestTheURIHoldsAnyPassword(t *testing.T) {
	const password = "p@ss:w/rd#? %é"
	uri, err := url.Parse(string(builderFor(t, ``).AuthSecret(password, 0).Data["uri"]))
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := uri.User.Password(); got != password || uri.Host != "shop.ns.svc.test:6379" {
		t.Errorf("%q at %s", got, uri.Host)
	}
}

func TestAStampTellsNothingOfAPassword(t *testing.T) {
	var secrets [2]*corev1.Secret
	for i, password := range []string{"one", "two"} {
		secrets[i] = builderFor(t, ``).AuthSecret(password, 0)
		Stamp(secrets[i])
	}
	if !reflect.DeepEqual(secrets[0].Annotations, secrets[1].Annotations) || Current(secrets[0], secrets[1]) {
		t.Errorf("%v and %v", secrets[0].Annotations, secrets[1].Annotations)
	}
}

func TestNamesAreReadBack(t *testing.T) {
	names := Names("a-shard-1")
	for _, place := range []Place{{0, 0}, {12, 3}, {Voters, 4}} {
		member, fromMember := names.PlaceOf(names.MemberName(names.Pod(place), "a-shard-1.ns.svc.test") + ":6379")
		claim, fromClaim := names.PlaceOfClaim(names.Claim(place))
		if !fromMember || !fromClaim || member != place || claim != place {
			t.Errorf("%v reads back as %v and %v", place, member, claim)
		}
	}
	for _, other := range []string{"", "-", "a-shard-1-0", "a-shard-1-trial", "a-shard-1-shard-01-0", "a-shard-1-shard--1-0", "a-shard-1-sentinel-+1"} {
		if place, known := names.PlaceOf(other); known {
			t.Errorf("%q reads as %v", other, place)
		}
	}
}

func TestOnlyALoneMemberIsBornAPrimary(t *testing.T) {
	build := builderFor(t, ``)
	lone, revision := build.podTemplate(0).Labels[redkitev1.RoleLabel], build.Revision(0)
	build = builderFor(t, `{mode: cluster, shards: 5, announce: PodIP, sentinel: {requireAuth: true}}`)
	build.Grouped = true
	if grouped := build.podTemplate(0).Labels[redkitev1.RoleLabel]; lone != redkitev1.RolePrimary || grouped != "" || build.Revision(0) != revision {
		t.Errorf("born as %q and %q, with revisions %s and %s", lone, grouped, revision, build.Revision(0))
	}
}

func TestVotersShareTheMembersPlacementAndNothingCostly(t *testing.T) {
	pod := builderFor(t, everyPodField).podTemplate(Voters).Spec
	if pod.NodeSelector["e"] != "f" || len(pod.Tolerations) != 1 || pod.Affinity.NodeAffinity == nil || len(pod.Containers) != 1 ||
		pod.Containers[0].Resources.Limits.Memory().String() != "128Mi" || len(pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution) != 2 {
		t.Errorf("%+v", pod)
	}
	own := builderFor(t, everyPodField+"\nsentinel: {nodeSelector: {g: h}, priorityClassName: low, resources: {limits: {memory: 200Mi}}}").podTemplate(Voters).Spec
	if len(own.NodeSelector) != 1 || own.NodeSelector["g"] != "h" || own.PriorityClassName != "low" || own.Containers[0].Resources.Limits.Memory().String() != "200Mi" {
		t.Errorf("%+v", own)
	}
}
