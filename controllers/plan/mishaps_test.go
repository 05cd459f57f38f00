package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
)

// Orders of events in which the operator sees less than there is.

// mute keeps the operator from hearing the servers in some pods. Their group still does.
func (w *world) mute(matches func(*corev1.Pod) bool) {
	w.distort = func(seen Observation) {
		for _, pod := range All[*corev1.Pod](seen.Objects) {
			if matches(pod) {
				seen.Servers[pod.Name] = Server{Silence: errors.New("no answer")}
			}
		}
	}
}

// muteAtRandom has each server go unheard for a few plans now and then.
func (w *world) muteAtRandom() {
	muted := map[string]bool{}
	w.mute(func(pod *corev1.Pod) bool {
		if w.chance(map[bool]int{true: 3, false: 15}[muted[pod.Name]]) {
			muted[pod.Name] = !muted[pod.Name]
			w.note("MUTE %s %v", pod.Name, muted[pod.Name])
		}
		return muted[pod.Name]
	})
}

// scaleToNothing does to the chosen StatefulSets what a tool that stops a namespace for the night would.
func (w *world) scaleToNothing(chosen func() bool) {
	for _, set := range All[*appsv1.StatefulSet](w.objects) {
		if chosen() {
			w.note("SCALE %s to 0", set.Name)
			set.Spec.Replicas = new(int32(0))
			w.store(set)
			set.Generation, set.Status.ObservedGeneration = int64(w.version), int64(w.version)
		}
	}
}

func called(pods ...string) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool { return slices.Contains(pods, strings.TrimPrefix(pod.Name, "shop-")) }
}

func (w *world) retiredClaims() (retired string) {
	for _, claim := range All[*corev1.PersistentVolumeClaim](w.objects) {
		if isRetired(claim) {
			retired += claim.Name + " "
		}
	}
	return retired
}

func TestStatefulSetsScaledToNothingLeaveTheShapeOnDisk(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	w.edit("", "")
	w.until(redkitev1.ReasonNeedsConfirmation)
	w.scaleToNothing(func() bool { return true })
	for pod := range w.processes {
		w.kill(pod)
	}
	w.step()
	expect(w, "retired", w.retiredClaims(), "")
	w.steps(30)
	expect(w, "the plan", w.last.Verdict.Reason, redkitev1.ReasonNeedsConfirmation)
	expect(w, "keys served", w.runClient(), len(w.truth))
}

func TestARefusalHoldsWhileAPrimaryCannotBeAsked(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	w.keySize = 30 << 20
	for range 30 {
		w.runClient()
	}
	w.edit("", "standalone")
	w.until(redkitev1.ReasonDataWouldNotFit)
	w.mute(called("shard-1-0"))
	w.steps(10)
	expect(w, "the plan", w.last.Verdict.Reason, redkitev1.ReasonUnreachable)
	expect(w, "servers", len(w.processes), 4+3)
}

func TestClusterModeWaitsForThePrimaryToShowItsDatabases(t *testing.T) {
	w := settled(t, "mode: sentinel")
	w.mute(called("shard-0-0"))
	w.edit("mode: cluster", "cluster")
	w.steps(10)
	expect(w, "servers", len(w.processes), 3+3)
	w.distort = nil
	w.settle()
}

func TestAFailingSidecarIsRolledLikeAnyChange(t *testing.T) {
	w := settled(t, "mode: sentinel, storage: {ephemeral: true}, podLabels: {sidecar: failing}")
	w.distort = func(seen Observation) {
		for _, pod := range All[*corev1.Pod](seen.Objects) {
			if server := seen.Servers[pod.Name]; pod.Labels["sidecar"] != "" && pod.Labels[redkitev1.ShardLabel] != "" {
				pod = pod.DeepCopy()
				pod.Status.Conditions = nil
				pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses,
					corev1.ContainerStatus{Name: "exporter", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}})
				seen.Objects.Add(pod)
				server.State = nil
				seen.Servers[pod.Name] = server
			}
		}
	}
	w.edit("mode: sentinel, storage: {ephemeral: true}", "")
	w.settle()
}

func TestUndoingAChangeThatCutsTheOperatorOffHeals(t *testing.T) {
	w := settled(t, "mode: sentinel")
	for _, kind := range []string{"shard", "sentinel"} {
		w.mute(func(pod *corev1.Pod) bool { return pod.Labels["firewalled"] != "" && strings.Contains(pod.Name, kind) })
		w.edit("mode: sentinel, podLabels: {firewalled: a}", "")
		w.until(redkitev1.ReasonUnreachable)
		w.steps(10)
		w.edit("mode: sentinel", "")
		w.settle()
	}
}

func TestAVolumeOfAnEarlierGroupDoesNotDisplaceThePresentOne(t *testing.T) {
	for name, silent := range map[string][]string{
		"the other members are silent": {"shard-0-1", "shard-0-2"},
		"the leader is silent":         {"sentinel-2"},
		"every voter is silent":        {"sentinel-0", "sentinel-1", "sentinel-2"},
	} {
		t.Run(name, func(t *testing.T) {
			w := settled(t, "mode: sentinel")
			earlier := *w.disks["data-shop-shard-0-0"]
			for _, spec := range []string{"", "mode: sentinel"} {
				w.edit(spec, "")
				w.settle()
			}
			w.groups[0].shards[0].Primary = ""
			w.kill("shop-shard-0-0")
			w.disks["data-shop-shard-0-0"] = &earlier
			w.mute(called(silent...))
			w.steps(15)
			expect(w, "the present group has a leader", w.leader(w.groups[1]) != "", true)
			expect(w, "groups", len(w.groups), 2)
			w.distort = nil
			w.settle()
		})
	}
}

func TestAVolumeFromStandaloneDaysIsNotTheWholeCluster(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	w.kill("shop-shard-0-0")
	w.disks["data-shop-shard-0-0"] = &disk{standing: admin.Standalone, keys: map[int]int{1: 1}}
	w.mute(func(pod *corev1.Pod) bool { return pod.Name != "shop-shard-0-0" })
	w.steps(10)
	expect(w, "the mode", w.cluster.Status.Mode, redkitev1.ModeCluster)
	w.distort = nil
	w.settle()
}

func TestAStandaloneServerComesBackWhileItsSentinelsCannotStart(t *testing.T) {
	w := settled(t, "")
	w.edit("mode: sentinel, sentinel: {nodeSelector: {unschedulable: a}}", "")
	w.steps(10)
	w.kill("shop-shard-0-0")
	w.steps(10)
	expect(w, "keys served", w.runClient(), len(w.truth))
	w.edit("mode: sentinel", "")
	w.settle()
}

func TestVotersThatAreToGoDoNotRestart(t *testing.T) {
	w := settled(t, "mode: sentinel, sentinel: {requireAuth: true}")
	w.edit("", "")
	w.settle()
	expect(w, "restarts", fmt.Sprint(w.restarts), "[]")
}

func TestAServerThatWasNeverReachedIsNotTakenForEmpty(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, "")
	w.mute(func(*corev1.Pod) bool { return true })
	w.until(redkitev1.ReasonUnreachable)
	w.edit("mode: cluster", "")
	w.steps(10)
	expect(w, "servers", len(w.processes), 1)
	expect(w, "the first serves", objects.Serving(w.pod("shop-shard-0-0")), true)
	w.distort = nil
	w.until(redkitev1.ReasonNeedsConfirmation)
}

func TestAFollowerThatIsTooOldForItsModeWantsItsTurn(t *testing.T) {
	w := settled(t, "updatePolicy: FollowOperator")
	w.distort = func(seen Observation) {
		server := seen.Servers["shop-shard-0-0"]
		server.Unmanaged = errors.New("too old")
		seen.Servers["shop-shard-0-0"] = server
	}
	w.edit("mode: sentinel, updatePolicy: FollowOperator", "")
	w.until(redkitev1.ReasonImageUnusable)
	w.cluster.Status.Conditions = []metav1.Condition{{Type: redkitev1.ConditionReady, Reason: string(w.last.Verdict.Reason)}}
	expect(w, "it wants its turn", WantsTurn(w.cluster, objects.Platform{ServerImage: "server:2"}), true)
}
