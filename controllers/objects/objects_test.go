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
	full := builderFor(t, everyPodField).podTemplate()
	delete(full.Annotations, RevisionAnnotation)
	for i := range reflect.TypeFor[redkitev1.PodSettings]().NumField() {
		build := builderFor(t, everyPodField)
		reflect.ValueOf(&build.Cluster.Spec.PodSettings).Elem().Field(i).SetZero()
		without := build.podTemplate()
		delete(without.Annotations, RevisionAnnotation)
		if reflect.DeepEqual(without, full) {
			t.Errorf("%s has no effect", reflect.TypeFor[redkitev1.PodSettings]().Field(i).Name)
		}
	}
}

// If this fails, upgrading the operator would restart every server.
func TestRevisionsNeverChange(t *testing.T) {
	for spec, want := range map[string]string{``: "36988e7c40daff13", everyPodField: "978e3008ea43d760"} {
		if got := builderFor(t, spec).Revision(); got != want {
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
	uri, err := url.Parse(string(builderFor(t, ``).AuthSecret(password).Data["uri"]))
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
		secrets[i] = builderFor(t, ``).AuthSecret(password)
		Stamp(secrets[i])
	}
	if !reflect.DeepEqual(secrets[0].Annotations, secrets[1].Annotations) || Current(secrets[0], secrets[1]) {
		t.Errorf("%v and %v", secrets[0].Annotations, secrets[1].Annotations)
	}
}
