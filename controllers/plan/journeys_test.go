package plan

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	redkitev1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/controllers/settings"
	"redkite.dev/redkite/server/topology"
)

var seeds = flag.Int("seeds", 4, "how many random journeys to make")

func (w *world) editAtRandom() {
	mode := []string{"standalone", "sentinel", "cluster"}[w.random.IntN(3)]
	spec := fmt.Sprintf("mode: %s, podAnnotations: {a: '%d'}, sentinel: {replicas: %d}", mode, w.random.IntN(5)/4, 1+2*w.random.IntN(3))
	if mode != "standalone" {
		spec += fmt.Sprint(", replicasPerShard: ", w.random.IntN(3))
	}
	if mode == "cluster" {
		spec += fmt.Sprint(", shards: ", 1+w.random.IntN(4))
	}
	w.edit(spec, fmt.Sprint(mode, ",", w.version))
}

// Whatever is edited, interrupted, unheard or killed, and whenever, no key is lost or comes back, and the spec is reached.
func TestJourneys(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, seed, "")
			w.flaky = true
			for range 3 {
				w.muteAtRandom()
				for w.editAtRandom(); !w.chance(30); w.step() {
					switch pods := slices.Sorted(maps.Keys(w.processes)); {
					case w.chance(15):
						w.editAtRandom()
					case w.chance(40):
						w.reapply(w.cluster.Namespace)
					case w.chance(40):
						w.scaleToNothing(func() bool { return w.chance(2) })
					case w.chance(10) && len(pods) > 0:
						pod := pods[w.random.IntN(len(pods))]
						w.note("KILL %s", pod)
						w.kill(pod)
					}
				}
				w.distort = nil
				w.settle()
				switch spec := &w.cluster.Spec; w.random.IntN(4) {
				case 0:
					w.reapply(fmt.Sprint("clone", w.version))
				case 1:
					for ordinal := range spec.VoterCount() {
						if !w.chance(3) {
							w.loseVolume(names.Pod(objects.Place{Set: objects.Voters, Ordinal: ordinal}))
						}
					}
				case 2:
					if spec.MembersPerShard() > 1 {
						w.loseVolume(names.Pod(objects.Place{Ordinal: w.random.IntN(2)}))
					}
				}
			}
			w.settle()
		})
	}
}

func settled(t *testing.T, spec string) *world {
	t.Parallel()
	w := newWorld(t, 1, spec)
	w.settle()
	return w
}

func expect[T comparable](w *world, what string, got, want T) {
	if w.t.Helper(); got != want {
		w.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestEveryModeIsReachedWithNoRestart(t *testing.T) {
	w := settled(t, "")
	secret := func(key string) string { return string(Find[*corev1.Secret](w.objects, "shop-auth").Data[key]) }
	target := func() string { return Find[*corev1.Service](w.objects, "shop").Spec.Ports[0].TargetPort.StrVal }

	w.edit("mode: sentinel, sentinel: {masterName: main}", "")
	w.settle()
	expect(w, "the sentinels", secret("sentinel-master")+" "+secret("sentinel-uri"), "main redis://default:a@shop-sentinel.ns.svc.test:26379")
	expect(w, "budgets", len(All[*policyv1.PodDisruptionBudget](w.objects)), 2)
	expect(w, "readers", Find[*corev1.Service](w.objects, "shop-replicas").Spec.Selector[redkitev1.RoleLabel], redkitev1.RoleReplica)

	w.edit("mode: cluster, shards: 2", "")
	w.until(redkitev1.ReasonNeedsConfirmation)
	expect(w, "servers before the confirmation", len(w.processes), 6)
	expect(w, "the Service's port", target(), "tcp-primary")
	w.edit("mode: cluster, shards: 2", "cluster")
	w.settle()
	expect(w, "the Service's port", target(), "tcp-redis")

	w.edit("", "cluster")
	w.until(redkitev1.ReasonNeedsConfirmation)
	w.edit("", "standalone")
	w.settle()
	expect(w, "what is left", fmt.Sprint(len(All[*policyv1.PodDisruptionBudget](w.objects)), len(All[*corev1.Service](w.objects)), secret("sentinels")), "0 3")
	expect(w, "restarts", len(w.restarts), 0)
}

func TestAConfirmationServesOnce(t *testing.T) {
	w := settled(t, "mode: sentinel")
	for _, spec := range []string{", storage: {ephemeral: true}", ""} {
		w.edit("mode: sentinel"+spec, "ephemeral")
		w.settle()
	}
	w.edit("mode: sentinel, storage: {ephemeral: true}", "ephemeral")
	w.until(redkitev1.ReasonNeedsConfirmation)
	w.edit("mode: sentinel, storage: {ephemeral: true}", "ephemeral,again")
	w.settle()
}

func TestAChangeThatIsCalledOffNeedsANewConfirmation(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	w.edit("mode: sentinel", "sentinel")
	for w.slotsMoved == 0 {
		w.step()
	}
	w.edit("mode: cluster, shards: 2", "sentinel")
	w.settle()
	w.edit("mode: sentinel", "sentinel")
	w.until(redkitev1.ReasonNeedsConfirmation)
}

func TestARollTakesReplicasThenThePrimaryThenTheVoters(t *testing.T) {
	w := settled(t, "mode: sentinel")
	w.edit("mode: sentinel, podLabels: {a: b}", "")
	w.settle()
	expect(w, "the order", strings.ReplaceAll(strings.Join(w.restarts, " "), "shop-", ""), "shard-0-1 shard-0-2 shard-0-0 sentinel-0 sentinel-1 sentinel-2")
	expect(w, "failovers", len(w.failovers), 1)
	last := w.cluster.Status.LastFailover
	expect(w, "the failover", last.From+" "+last.To+" "+last.Cause, "shop-shard-0-0 shop-shard-0-1 switchover")
}

func TestABadChangeHaltsAtOnePodAndUndoingItHeals(t *testing.T) {
	w := settled(t, "mode: cluster")
	for _, bad := range []struct{ spec, pod string }{
		{"nodeSelector: {unschedulable: a}", "shop-shard-0-1"},
		{"sentinel: {nodeSelector: {unschedulable: a}}", "shop-sentinel-0"},
	} {
		w.restarts = nil
		w.edit("mode: cluster, "+bad.spec, "")
		for range 30 {
			w.step()
		}
		expect(w, "named", strings.Contains(w.last.Verdict.Message, bad.pod) && len(w.last.Degraded) == 1, true)
		w.edit("mode: cluster", "")
		w.settle()
		expect(w, "restarts", strings.Join(w.restarts, " "), bad.pod+" "+bad.pod)
	}
}

func TestTheGroupHealsWhileTheSpecIsRefused(t *testing.T) {
	w := settled(t, "mode: sentinel")
	w.edit("mode: sentinel, config: {typo: 1}", "")
	w.loseVolume("shop-sentinel-0")
	w.loseVolume("shop-sentinel-2")
	w.loseVolume("shop-shard-0-0")
	for range 20 {
		w.step()
	}
	expect(w, "the plan", describe(w.last), "Stalled InvalidConfig")
	expect(w, "in sync", w.cluster.Status.InSync, "3/3")
}

func TestAScaleInThatWouldNotFitMovesNothing(t *testing.T) {
	w := settled(t, "mode: cluster, replicasPerShard: 0")
	for range 30 {
		w.runClient()
	}
	w.keySize = 30 << 20
	w.edit("mode: cluster, replicasPerShard: 0, shards: 1", "")
	w.until(redkitev1.ReasonDataWouldNotFit)
	expect(w, "slots moved", w.slotsMoved, 0)
	w.edit("mode: cluster, replicasPerShard: 0, shards: 1, resources: {limits: {memory: 2Gi}}", "")
	w.settle()
	expect(w, "slots moved", w.slotsMoved, topology.SlotCount-5462)
}

func TestAScaleInIsWeighedByTheKeysOfEachSlot(t *testing.T) {
	w := settled(t, "mode: cluster, replicasPerShard: 0")
	var keys map[int]int64
	percent := int64(90)
	w.distort = func(seen Observation) {
		for pod, server := range seen.Servers {
			if server.State != nil && pod == "shop-shard-2-0" {
				server.Process.Data.UsedMemory, server.State.SlotKeys = settings.MaxMemory(w.cluster.Spec.MemoryLimit())*percent/100, keys
			} else if server.State != nil {
				server.Process.Data.UsedMemory = settings.MaxMemory(w.cluster.Spec.MemoryLimit()) / 2
			}
		}
	}
	keys = map[int]int64{topology.SlotCount - 1: 1000}
	w.edit("mode: cluster, replicasPerShard: 0, shards: 2", "")
	w.until(redkitev1.ReasonDataWouldNotFit)
	expect(w, "slots moved", w.slotsMoved, 0)

	// Spread evenly, the same data fits. A little more would pass the point at which a target aborts a move.
	for slot := range topology.SlotCount {
		keys[slot] = 1
	}
	percent = 98
	w.step()
	expect(w, "the plan", w.last.Verdict.Reason, redkitev1.ReasonDataWouldNotFit)
	percent = 90
	w.step()
	expect(w, "the plan", w.last.Verdict.Reason, redkitev1.ReasonResharding)
}

func TestTheShapeOnDiskStartsFirst(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 3, replicasPerShard: 0")
	w.edit("mode: cluster, shards: 2, replicasPerShard: 0", "")
	w.settle()
	w.reapply("ns")
	w.edit("", "")
	w.until(redkitev1.ReasonNeedsConfirmation)
	for range 10 {
		w.step()
	}
	expect(w, "servers", len(w.processes), 2+3)
	expect(w, "keys served", w.runClient(), len(w.truth))
}

func TestANewClusterNeedsNoPodThatCannotStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1, "mode: cluster, shards: 4, nodeSelector: {unschedulable: a}")
	for range 5 {
		w.step()
	}
	w.edit("mode: sentinel", "")
	w.settle()
}

func TestACacheThatLostEverythingComesBack(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2, storage: {ephemeral: true}")
	for pod := range w.processes {
		w.kill(pod)
	}
	for slot := range w.truth {
		w.truth[slot] = 0
	}
	w.settle()
}

func TestKeyspaceEventsReachEveryMember(t *testing.T) {
	w := settled(t, "mode: cluster, shards: 2")
	for _, change := range []struct{ pod, events string }{{"shop-shard-1-1", "gxE"}, {"shop-shard-0-0", ""}} {
		w.processes[change.pod].settings[settings.KeyspaceEvents] = change.events
		w.settle()
		for pod, p := range w.processes {
			expect(w, pod, p.voter || p.settings[settings.KeyspaceEvents] == change.events, true)
		}
	}
}

func TestTheFewestSlotsMove(t *testing.T) {
	o, shards := owners{0: topology.AllSlots()}, 1
	for _, next := range []int{3, 4, 7, 5, 100, 99, 2, 1} {
		fewest, moved := 0, 0
		for index, slots := range o {
			if index >= next {
				fewest += slots.Count()
			} else {
				fewest += max(slots.Count()-topology.SlotCount/next, 0)
			}
		}
		if next > shards { // the odd slots can stay where they are
			fewest -= min(topology.SlotCount%next, shards)
		}
		for _, move := range o.evenOut(next) {
			o.apply(move)
			moved += slotsOf(move.Slots).Count()
		}
		if moved != fewest || o.misplaced(next) != 0 || len(o.unowned()) > 0 {
			t.Errorf("from %d to %d shards, %d slots moved, not %d", shards, next, moved, fewest)
		}
		shards = next
	}
}
