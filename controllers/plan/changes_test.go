package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
)

var shapes = []string{"mode: standalone", "mode: sentinel", "mode: cluster, shards: 2", "mode: cluster, shards: 2, replicasPerShard: 0, sentinel: {replicas: 1}"}

func inEveryShape(t *testing.T, test func(w *world, shape string)) {
	t.Parallel()
	for _, shape := range shapes {
		t.Run(shape, func(t *testing.T) { test(settled(t, shape), shape) })
	}
}

func (w *world) restarted() string {
	return strings.ReplaceAll(strings.Join(w.restarts, " "), "shop-", "")
}

func (w *world) expectClass(class string) {
	w.t.Helper()
	for pod := range w.processes {
		expect(w, "the class of "+pod, ptr.Deref(Find[*corev1.PersistentVolumeClaim](w.objects, "data-"+pod).Spec.StorageClassName, ""), class)
	}
}

func (w *world) askToReplace(pod string) {
	w.note("REPLACE %s", pod)
	w.pod(pod).Annotations[redkitev1.ReplaceAnnotation] = "true"
}

func TestTheClassChangesMemberByMember(t *testing.T) {
	inEveryShape(t, func(w *world, shape string) {
		w.edit(shape+", storage: {storageClassName: fast}, resources: {limits: {memory: 2Gi}}", "")
		w.settle()
		w.expectClass("fast")
		expect(w, "kept volumes", len(strings.Fields(w.keepers())), len(w.processes))
		expect(w, "restarts", len(w.restarts), len(w.processes))
	})
}

func TestAClassThatAWebhookRewritesIsAskedForOnce(t *testing.T) {
	t.Parallel()
	for _, shape := range shapes {
		t.Run(shape, func(t *testing.T) {
			w := settled(t, shape+", storage: {storageClassName: gold}")
			for _, step := range []struct {
				storage, class string
				moves          int
			}{{"gold, size: 20Gi", "silver", 0}, {"silver", "silver", 0}, {"fast", "fast", 1}, {"gold", "silver", 2}} {
				w.edit(shape+", storage: {storageClassName: "+step.storage+"}", "")
				w.settle()
				w.expectClass(step.class)
				expect(w, "kept volumes", len(strings.Fields(strings.Trim(w.keepers(), "[]"))), step.moves*len(w.processes))
			}
		})
	}
}

func TestAClassThatGivesNoVolumeHaltsAtOnePodAndUndoingItHeals(t *testing.T) {
	inEveryShape(t, func(w *world, shape string) {
		w.edit(shape+", storage: {storageClassName: typo}", "")
		w.steps(30)
		expect(w, "restarts", len(w.restarts), min(w.cluster.Spec.MembersPerShard()-1, 1))
		expect(w, "keys served", w.runClient(), len(w.truth))
		w.edit(shape, "")
		w.settle()
	})
}

func TestAPodIsReplacedOnRequest(t *testing.T) {
	inEveryShape(t, func(w *world, _ string) {
		w.askToReplace("shop-shard-0-0")
		w.settle()
		expect(w, "kept volumes", w.keepers(), "[shard-0-0]")
		if w.cluster.Spec.VoterCount() > 0 {
			w.askToReplace("shop-sentinel-0")
			w.settle()
			expect(w, "restarts", w.restarted(), "shard-0-0 sentinel-0")
		}
	})
}

func TestALostMemberIsReplacedInTime(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	w.edit("mode: cluster, shards: 2, config: {typo: 1}", "")
	w.strand("shop-shard-0-0")
	w.strand("shop-sentinel-1")
	w.strand("shop-shard-1-1")
	w.kill("shop-shard-1-1") // its successor waits for the dead node
	w.steps(5)
	w.waited += 9 * time.Minute
	w.steps(5)
	expect(w, "absences", len(w.cluster.Status.AbsentSince), 3)
	expect(w, "kept volumes", w.keepers(), "[]")
	w.waited += time.Minute
	w.steps(5)
	expect(w, "kept volumes", w.keepers(), "[sentinel-1 shard-0-0 shard-1-1]")
	w.edit("mode: cluster, shards: 2", "")
	w.settle()
	expect(w, "absences", len(w.cluster.Status.AbsentSince), 0)
}

func TestWhatIsNotReplaced(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, from, to, stranded, asked string
		degraded                        bool
	}{
		{name: "a standalone server", stranded: "shard-0-0", asked: "shard-0-0", degraded: true},
		{name: "a shard's only member", from: "mode: sentinel, replicasPerShard: 0", stranded: "shard-0-0", asked: "shard-0-0", degraded: true},
		{name: "a whole shard", from: "mode: cluster, shards: 2", stranded: "shard-1-0 shard-1-1", asked: "shard-1-1", degraded: true},
		{name: "a silent majority", from: "mode: sentinel", stranded: "sentinel-0 sentinel-1", degraded: true},
		{name: "never", from: "mode: sentinel, failover: {replaceAfter: 0s}", stranded: "shard-0-1"},
		{name: "while suspended", from: "mode: sentinel", to: ", suspend: true", stranded: "shard-0-1", asked: "shard-0-2"},
		{name: "a pod that its spec keeps from starting", from: "mode: sentinel", to: ", nodeSelector: {unschedulable: a}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := settled(t, c.from)
			w.edit(c.from+c.to, "")
			for pod := range strings.FieldsSeq(c.stranded) {
				w.strand("shop-" + pod)
			}
			if c.asked != "" {
				w.askToReplace("shop-" + c.asked)
			}
			w.steps(8)
			w.waited += time.Hour
			w.steps(5)
			expect(w, "kept volumes", w.keepers(), "[]")
			expect(w, "said so", slices.ContainsFunc(w.last.Degraded, func(f Finding) bool { return f.Reason == redkitev1.ReasonNotReplaced }), c.degraded)
		})
	}
}

func TestASilentMajorityIsReplacedOnRequest(t *testing.T) {
	w := settled(t, "mode: sentinel")
	for _, pod := range []string{"shop-sentinel-0", "shop-sentinel-1"} {
		w.strand(pod)
		w.askToReplace(pod)
	}
	w.settle()
}

func TestOneAbsenceCostsOneVolume(t *testing.T) {
	w := settled(t, "mode: sentinel")
	w.strand("shop-shard-0-1")
	for range 12 {
		w.stranded[Find[*corev1.PersistentVolumeClaim](w.objects, "data-shop-shard-0-1").UID] = true
		w.step()
		w.waited += time.Hour
		if pod := w.pod("shop-shard-0-1"); pod != nil && pod.DeletionTimestamp != nil {
			w.kill(pod.Name)
			w.releaseClaims()
			claim := objects.Builder{Cluster: w.cluster}.Claim(objects.Place{Ordinal: 1}, nil)
			w.bind(claim)
			w.store(claim)
		}
	}
	expect(w, "restarts", w.restarted(), "shard-0-1")
}

// However replacements are cut short, and whatever is killed meanwhile, no key and no volume is lost.
func TestReplacementJourneys(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			shape := shapes[int(seed)%len(shapes)]
			w := newWorld(t, seed, shape)
			w.settle()
			w.flaky = true
			w.edit(shape+", storage: {storageClassName: fast}", "")
			for range 40 {
				if pods := slices.Sorted(maps.Keys(w.processes)); w.chance(12) && len(pods) > 0 {
					w.askToReplace(pods[w.random.IntN(len(pods))])
				} else if w.chance(12) && len(pods) > 0 {
					pod := pods[w.random.IntN(len(pods))]
					w.note("KILL %s", pod)
					w.kill(pod)
				}
				w.step()
			}
			w.settle()
			w.expectClass("fast")
		})
	}
}

func TestANewValueRestartsEveryPodOnce(t *testing.T) {
	w := settled(t, "mode: sentinel")
	for _, value := range []string{"monday", "monday", ""} {
		w.cluster.Annotations = objects.With(nil, redkitev1.RestartAnnotation, value)
		w.settle()
		expect(w, "restarts", w.restarted(), "shard-0-1 shard-0-2 shard-0-0 sentinel-0 sentinel-1 sentinel-2")
	}
}

func TestASuspendedClusterIsOnlyWatched(t *testing.T) {
	w := settled(t, "mode: sentinel")
	w.edit("mode: sentinel, suspend: true, replicasPerShard: 1, podLabels: {a: b}", "")
	w.loseVolume("shop-shard-0-0")
	for range 10 {
		w.step()
		expect(w, "steps", len(w.last.Actions)+len(w.last.Errands), 0)
	}
	expect(w, "the status", string(w.last.Verdict.Reason)+" "+w.cluster.Status.Shards[0].Primary, "Suspended shop-shard-0-1")
	w.edit("mode: sentinel, replicasPerShard: 1", "")
	w.settle()
}

func TestAClusterWakesWithItsData(t *testing.T) {
	inEveryShape(t, func(w *world, shape string) {
		services := len(All[*corev1.Service](w.objects))
		w.edit(shape+", sleep: true", "")
		w.until(redkitev1.ReasonAsleep)
		w.waited += time.Hour
		w.steps(3)
		expect(w, "pods, Services and findings", fmt.Sprint(len(All[*corev1.Pod](w.objects)), len(All[*corev1.Service](w.objects)), w.last.Degraded), fmt.Sprint(0, services, []Finding{}))
		w.edit(shape, "")
		w.settle()
		expect(w, "kept volumes", w.keepers(), "[]")
	})
}

func TestClientsAreGivenThePodsServices(t *testing.T) {
	w := settled(t, "mode: sentinel, replicasPerShard: 1, sentinel: {replicas: 1}")
	const spec = "mode: sentinel, replicasPerShard: 1, sentinel: {replicas: 1}, networkPolicy: {}, "
	announced := func(want string) {
		t.Helper()
		w.settle()
		for pod, p := range w.processes {
			expect(w, pod, p.announced, want)
		}
		for name, file := range Find[*corev1.ConfigMap](w.objects, names.ConfigMap()).Data {
			expect(w, name, strings.Contains(file, want) && strings.Contains(file, "announce-addresses") == (want != ""), true)
		}
	}
	w.edit(spec+"services: {perPod: {type: LoadBalancer, annotations: {dns: '{pod}.example'}}}", "")
	w.steps(3)
	expect(w, "waiting", w.last.Verdict.Message, "Waiting for Service shop-shard-0-0 to get an address")
	for i, pod := range slices.Sorted(maps.Keys(w.processes)) {
		service := Find[*corev1.Service](w.objects, pod)
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: fmt.Sprint("2001:db8::", i+1)}}
		expect(w, "its annotation", service.Annotations["dns"], pod+".example")
	}
	announced(fmt.Sprintf("shop-sentinel-0=[2001:db8::1]:%d shop-shard-0-0=[2001:db8::2]:6379 shop-shard-0-1=[2001:db8::3]:6379", settings.SentinelPort))

	w.edit(spec+"services: {perPod: {host: '{pod}.example'}}", "")
	announced("shop-sentinel-0=shop-sentinel-0.example:26379 shop-shard-0-0=shop-shard-0-0.example:6379 shop-shard-0-1=shop-shard-0-1.example:6379")
	expect(w, "policies", len(All[*networkingv1.NetworkPolicy](w.objects)), 1)

	w.edit("mode: sentinel, replicasPerShard: 1, sentinel: {replicas: 1}", "")
	announced("")
	expect(w, "Services, policies and restarts", fmt.Sprint(len(All[*corev1.Service](w.objects)), len(All[*networkingv1.NetworkPolicy](w.objects)), len(w.restarts)), "4 0 0")
}

func TestAnUpdateTakesItsTurn(t *testing.T) {
	s := serving(t, `{updatePolicy: FollowOperator}`)
	s.platform.ServerImage, s.platform.UpdateTimeout = "server:2", time.Hour
	expect := func(when, want string) {
		t.Helper()
		plan := s.next()
		s.cluster.Status = plan.Status
		if got := describe(plan) + ", " + string(ptr.Deref(plan.Status.Update, redkitev1.UpdateStatus{Phase: "done"}).Phase); got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
	if WantsTurn(s.cluster, s.platform) {
		t.Error("a cluster that is not Ready wants a turn")
	}
	expect("with no turn", "Ready Serving, Waiting")
	s.turn = redkitev1.UpdateHalted
	expect("after another's failure", "Ready Serving, Halted")
	s.turn = redkitev1.UpdateRolling
	expect("in its turn", "Apply shop-trial, Reconciling TryingImage, Rolling")
	s.turn = ""
	trialIs(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}})(s)
	expect("with a bad image", "Stalled ImageUnusable, Failed")
	s.platform.ServerImage, s.TrialPod = "server:3", nil
	expect("with the next image", "Apply shop-trial, Reconciling TryingImage, Rolling")
	s.cluster.Status.Update.Started = new(metav1.NewTime(time.Time{}.Add(-2 * time.Hour)))
	expect("out of time", "Apply shop-trial, Reconciling TryingImage, Failed")
	s.platform.ServerImage = "server:1"
	expect("with the first image again", "Ready Serving, done")
}
