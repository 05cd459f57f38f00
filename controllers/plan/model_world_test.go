package plan

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/member"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/topology"
)

// world is a small model of Kubernetes, the servers in it and a client, for plans to act on.
type world struct {
	t       *testing.T
	random  *rand.Rand
	cluster *redkitev1.RedisCluster
	objects Objects
	version int

	disks     map[string]*disk // by the name of a claim, or of a pod that has none
	processes map[string]*process
	groups    []*group

	truth   map[int]int // what the client was last told of a key in each of some slots
	keySize int64

	waited   time.Duration      // besides a second for each write
	stranded map[types.UID]bool // the claims whose volumes are on dead machines

	// distort changes what the operator sees.
	distort func(Observation)

	// deafVoters has a founder join, and never be heard.
	deafVoters bool

	// flaky cuts plans short.
	flaky      bool
	last       Plan
	history    []string
	failovers  []redkitev1.FailoverStatus
	slotsMoved int
	restarts   []string
}

const names = objects.Names("shop")

var platform = objects.Platform{ServerImage: "server:1", ClusterDomain: "test"}

func newWorld(t *testing.T, seed uint64, spec string) *world {
	w := &world{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), objects: Objects{},
		cluster: &redkitev1.RedisCluster{ObjectMeta: metav1.ObjectMeta{Name: string(names), Namespace: "ns", UID: "first"}},
		disks:   map[string]*disk{}, processes: map[string]*process{}, truth: map[int]int{}, stranded: map[types.UID]bool{},
	}
	for slot := 100; slot < topology.SlotCount; slot += 400 {
		w.truth[slot] = 0
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + strings.Join(w.history[max(len(w.history)-40, 0):], "\n"))
		}
	})
	w.edit(spec, "")
	return w
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) note(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); len(w.history) == 0 || w.history[len(w.history)-1] != line {
		w.history = append(w.history, line)
	}
}

func (w *world) edit(spec, confirm string) {
	w.note("EDIT %s %s", spec, confirm)
	w.cluster.Spec = specOf(w.t, "{"+spec+"}")
	w.cluster.Annotations = objects.With(nil, redkitev1.ConfirmAnnotation, confirm)
}

func (w *world) store(object client.Object) {
	w.version++
	object.SetResourceVersion(strconv.Itoa(w.version))
	w.objects.Add(object)
}

func (w *world) pod(name string) *corev1.Pod { return Find[*corev1.Pod](w.objects, name) }

func (w *world) diskOf(pod string) string {
	if objects.HasClaim(w.pod(pod)) {
		return "data-" + pod
	}
	return pod
}

func (w *world) kill(pod string) {
	delete(w.objects, objectKey{"Pod", pod})
	delete(w.processes, pod)
	delete(w.disks, pod)
}

func (w *world) loseVolume(pod string) {
	w.note("LOSE %s", pod)
	w.kill(pod)
	delete(w.objects, objectKey{"PersistentVolumeClaim", "data-" + pod})
	delete(w.disks, "data-"+pod)
}

// reapply deletes the resource and makes it again. In another namespace, its volumes are clones.
func (w *world) reapply(namespace string) {
	w.note("REAPPLY in %s", namespace)
	for _, pod := range All[*corev1.Pod](w.objects) {
		w.kill(pod.Name)
	}
	maps.DeleteFunc(w.objects, func(_ objectKey, object client.Object) bool { return len(object.GetOwnerReferences()) > 0 })
	w.cluster.Namespace, w.cluster.UID, w.cluster.Status = namespace, types.UID(strconv.Itoa(w.version)), redkitev1.RedisClusterStatus{}
}

func (w *world) start(pod string) {
	place, _ := names.PlaceOf(pod)
	file := Find[*corev1.ConfigMap](w.objects, names.ConfigMap()).Data[settings.ConfigFile]
	if w.disks[w.diskOf(pod)] == nil {
		w.disks[w.diskOf(pod)] = &disk{}
	}
	p := &process{
		disk: w.disks[w.diskOf(pod)], name: objects.Builder{Cluster: w.cluster, Platform: platform}.MemberName(place),
		voter: place.Set == objects.Voters, awaitRole: strings.Contains(file, settings.AwaitRole), settings: map[string]string{},
	}
	for _, pair := range config.NewStore(config.Default()).Get("*") {
		p.settings[pair.Name] = pair.Value
	}
	wanted, _ := settings.For(&w.cluster.Spec)
	for _, setting := range wanted {
		p.settings[setting.Name] = setting.Shown
	}
	w.processes[pod] = p
}

// runKubernetes does some of what the StatefulSet controller, the scheduler, the kubelets and the relabeller would.
func (w *world) runKubernetes() {
	w.releaseClaims()
	for _, set := range All[*appsv1.StatefulSet](w.objects) {
		index, _ := names.SetOf(set.Name)
		for ordinal := range 10 {
			place := objects.Place{Set: index, Ordinal: ordinal}
			if name := names.Pod(place); ordinal >= int(*set.Spec.Replicas) && w.chance(2) {
				w.kill(name)
			} else if ordinal < int(*set.Spec.Replicas) && w.pod(name) == nil {
				template := set.Spec.Template.DeepCopy()
				pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
				pod.Name, pod.Spec.NodeName = name, fmt.Sprint("node", ordinal)
				for _, template := range set.Spec.VolumeClaimTemplates {
					claim := template.DeepCopy()
					if claim.Name, claim.Labels = names.Claim(place), set.Spec.Selector.MatchLabels; w.objects.Like(claim) == nil {
						w.store(claim)
					}
					pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{}}})
				}
				w.store(pod)
			}
		}
	}
	for _, claim := range All[*corev1.PersistentVolumeClaim](w.objects) {
		w.bind(claim)
	}
	for _, pod := range All[*corev1.Pod](w.objects) {
		if pod.DeletionTimestamp != nil {
			if w.chance(3) {
				w.kill(pod.Name)
			}
		} else if w.processes[pod.Name] == nil && w.mountable(pod) && pod.Spec.NodeSelector["unschedulable"] == "" && !w.chance(3) {
			w.start(pod.Name)
			pod.Status.PodIP = "10.0.0.1"
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: objects.ServerContainer, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
		}
		if p := w.processes[pod.Name]; p != nil {
			ready := map[bool]corev1.ConditionStatus{true: corev1.ConditionTrue}[p.voter || p.standing() == admin.Standalone || w.inSync(p)]
			pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}
			if w.inSync(p) {
				pod.Labels[redkitev1.RoleLabel] = map[bool]string{true: redkitev1.RolePrimary, false: redkitev1.RoleReplica}[w.serves(p)]
			}
		}
	}
}

func (w *world) shardOf(p *process) *admin.Shard {
	if p.standing() != admin.Grouped || p.record == nil || p.group.seats[p.name] != p.disk {
		return nil
	}
	return p.group.shard(p.record.Index)
}

func (w *world) inSync(p *process) bool {
	shard := w.shardOf(p)
	return shard != nil && seatIn(shard, p.name) != nil && seatIn(shard, p.name).InSync
}

func (w *world) serves(p *process) bool { return w.shardOf(p) != nil && w.shardOf(p).Primary == p.name }

// runClient checks every key that some server would answer for, and changes a few. It returns how many it checked.
func (w *world) runClient() (checked int) {
	for _, pod := range slices.Sorted(maps.Keys(w.processes)) {
		p := w.processes[pod]
		shard, standalone := w.shardOf(p), p.standing() == admin.Standalone && w.pod(pod).Labels[redkitev1.RoleLabel] == redkitev1.RolePrimary
		if !standalone && (!w.serves(p) || !w.open(p.group, shard)) {
			continue
		}
		for _, slot := range slices.Sorted(maps.Keys(w.truth)) {
			if !standalone && shard.Clustered && !slotsOf(shard.Slots).Has(slot) {
				continue
			}
			if checked++; p.keys[slot] != w.truth[slot] {
				w.t.Fatalf("%s has %d in slot %d, and the client wrote %d", pod, p.keys[slot], slot, w.truth[slot])
			}
			if value := w.random.IntN(8); w.chance(4) && standalone {
				p.set(slot, value)
				w.truth[slot] = value
			} else if w.chance(4) && !standalone {
				w.write(p.group, shard, slot, value)
				w.truth[slot] = value
			}
		}
	}
	return checked
}

func (w *world) observe() Observation {
	seen := Observation{Objects: maps.Clone(w.objects), Servers: map[string]Server{}, Now: w.now()}
	seen.Fresh = objects.Passwords{Application: "a", Operator: "o", Member: "m"}
	for pod, p := range w.processes {
		server := Server{Process: w.describe(p), Topology: w.view(p)}
		if !p.voter && objects.Serving(w.pod(pod)) {
			server.State = &member.State{Settings: p.settings, Databases: 16, UsedMemory: server.Process.Data.UsedMemory, TakesPassword: true}
		}
		seen.Servers[pod] = server
	}
	if w.distort != nil {
		w.distort(seen)
	}
	return seen
}

// step lets the world move on, and then carries out one plan.
func (w *world) step() {
	w.runKubernetes()
	for _, g := range w.groups {
		if w.leader(g) != "" {
			w.govern(g)
		}
	}
	w.runClient()

	w.last = Next(w.cluster, platform, w.observe())
	w.note("%s %s: %s", w.last.Status.InSync, w.last.Verdict.Reason, w.last.Verdict.Message)
	for _, action := range w.last.Actions {
		if w.flaky && w.chance(25) || !w.act(action) {
			break
		}
	}
	for _, errand := range w.last.Errands {
		for _, order := range errand {
			if w.flaky && w.chance(8) {
				break
			}
			err := order.Give(w.t.Context(), conn{w, order.Pod.Name})
			if !order.Routine {
				w.note("    %s %s: %v", order.Op, order.Pod.Name, err)
			}
			if admin.Refused.Is(err) || admin.Unsupported.Is(err) {
				w.t.Fatalf("%s on %s: %v", order.Op, order.Pod.Name, err)
			} else if err != nil {
				break
			}
		}
	}
	if !w.flaky || !w.chance(8) {
		w.cluster.Status = w.last.Status
		w.failovers = append(w.failovers, w.last.Failovers...)
	}
}

// act reports whether Kubernetes takes the action.
func (w *world) act(action Action) bool {
	switch action := action.(type) {
	case Apply:
		if live := w.objects.Like(action.Object); live != nil {
			if live.GetResourceVersion() != action.Version {
				return false
			}
			action.Object.SetUID(live.GetUID())
			action.Object.SetCreationTimestamp(live.GetCreationTimestamp())
			if mark := live.GetAnnotations()[retiredAnnotation]; mark != "" {
				action.Object.GetAnnotations()[retiredAnnotation] = mark
			}
		}
		w.store(action.Object)
	case Replace:
		return w.replace(action)
	case Annotate:
		if live := w.objects.Like(action.Object); live != nil {
			live.SetAnnotations(objects.With(live.GetAnnotations(), action.Key, action.Value))
			w.store(live)
		}
	case Label:
		action.Pod.Labels[action.Key] = action.Value
	case Configure:
		for _, setting := range action.Changes {
			if p := w.processes[action.Pod.Name]; p != nil {
				p.settings[setting.Name] = setting.Value
			}
		}
	case Delete:
		if pod, isPod := action.Object.(*corev1.Pod); isPod && w.cluster.Spec.Sleep {
			w.kill(pod.Name)
		} else if isPod {
			w.restart(pod.Name)
		} else {
			delete(w.objects, keyOf(action.Object))
		}
	}
	return true
}

// restart checks that a planned restart leaves a shard no more than one member short, and takes no primary that has a replica.
func (w *world) restart(pod string) {
	w.note("    restart %s", pod)
	w.restarts = append(w.restarts, pod)
	if p := w.processes[pod]; p != nil && w.inSync(p) {
		for _, seat := range w.shardOf(p).Members {
			place, _ := names.PlaceOf(seat.Name)
			if stays := place.Ordinal < w.cluster.Spec.MembersPerShard(); seat.Name != p.name && stays && (w.serves(p) || !seat.InSync) {
				w.t.Errorf("%s was restarted, with its shard as %+v", pod, w.shardOf(p))
			}
		}
	}
	delete(w.processes, pod)
	w.pod(pod).DeletionTimestamp = new(metav1.NewTime(w.now().Add(time.Minute)))
}

// until steps until the verdict has the reason and the plan has nothing left to do.
func (w *world) until(reason redkitev1.Reason) {
	w.t.Helper()
	for range 600 {
		w.step()
		busy := slices.ContainsFunc(w.last.Errands, func(errand Errand) bool { return !errand[0].Routine })
		if w.last.Verdict.Reason == reason && len(w.last.Actions) == 0 && !busy && w.cluster.Status.Mode == w.last.Status.Mode {
			return
		}
	}
	w.t.Fatalf("never %s: %s", reason, describe(w.last))
}

// settle steps until the cluster is Ready, and checks that it then is what its spec says.
func (w *world) settle() {
	w.t.Helper()
	w.until(redkitev1.ReasonServing)
	want, status := shapeOf(&w.cluster.Spec), w.last.Status
	got := shape{status.Mode, len(status.Shards), len(status.Shards[0].Members), len(status.Voters)}
	if pods := want.shards*want.members + want.voters; got != want || len(w.processes) != pods || len(w.last.Degraded) > 0 || status.Resharding != nil {
		w.t.Fatalf("Ready as %+v with %d servers and %v, and the spec says %+v", got, len(w.processes), w.last.Degraded, want)
	}
	for _, shard := range status.Shards {
		if over := int(shard.SlotCount) - topology.SlotCount/want.shards; want.mode == redkitev1.ModeCluster && over != 0 && over != 1 {
			w.t.Fatalf("shard %d of %d has %d slots", shard.Index, want.shards, shard.SlotCount)
		}
	}
	if checked := w.runClient(); checked != len(w.truth) {
		w.t.Fatalf("Ready with %d answers for %d keys", checked, len(w.truth))
	}
}
