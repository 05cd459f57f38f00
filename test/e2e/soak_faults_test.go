//go:build e2e

package e2e

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/test/kube"
)

// A fault chooses its victim by a number. None takes a volume, so none may cost an acknowledged write.
type fault struct {
	name   string
	strike func(choice int)
}

// faults deals from a shuffled deck, and does not wait for the cluster to heal. Moves and uploads are short, so a
// fault that is due lies in wait for one.
func (k *soak) faults(d dice) func() {
	role := func(role string) []*corev1.Pod { return k.pods(client.MatchingLabels{v1.RoleLabel: role}) }
	all := []fault{
		{"kill a primary's pod", func(choice int) { k.kill(oneOf(role(v1.RolePrimary), choice)...) }},
		{"kill a replica's pod", func(choice int) { k.kill(oneOf(role(v1.RoleReplica), choice)...) }},
		{"kill a sentinel's pod", func(choice int) { k.kill(oneOf(k.voters(), choice)...) }},
		{"kill a primary's process", func(choice int) { crash(oneOf(role(v1.RolePrimary), choice)...) }},
		{"kill a whole shard", func(choice int) { k.kill(running(k.membersOf(choice % max(len(k.status().Shards), 1)))...) }},
		{"kill the operator", func(int) { k.kill(running(operators().pods())...) }},
		{"freeze a node", func(choice int) { k.freeze(choice, time.Duration(2+choice%15)*time.Second) }},
		{"freeze a node until Kubernetes notices", func(choice int) { k.freeze(choice, time.Minute) }},
		{"drain a node", k.drain},
	}
	var deck []int
	return func() {
		if len(deck) == 0 {
			deck = d.Perm(len(all))
		}
		next, choice := all[deck[0]], d.IntN(1<<20)
		if deck = deck[1:]; !k.rest(d.seconds(5, 25)) {
			return
		}
		amid := "fault at another time"
		within(d.seconds(0, 30), func() bool {
			if k.reason() == v1.ReasonResharding {
				amid = "fault while slots moved"
			} else if choice%2 == 0 && k.uploading() {
				amid = "fault while a backup ran"
			} else {
				return false
			}
			return true
		})
		defer k.begin("fault", next.name)()
		k.count(amid)
		next.strike(choice / 2)
		k.count("fault done: " + next.name)
	}
}

func operators() shop {
	return shop{Namespace: kube.Namespace{Cluster: cluster, Name: "redkite-system"}}
}

func running(pods []*corev1.Pod) []*corev1.Pod {
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].State.Running == nil
	})
}

// oneOf returns one of the pods that run, if any does.
func oneOf(pods []*corev1.Pod, choice int) []*corev1.Pod {
	if pods = running(pods); len(pods) == 0 {
		return nil
	}
	victim := pods[choice%len(pods)]
	say("  the victim is %s", victim.Name)
	return []*corev1.Pod{victim}
}

// freeze spares the writer's node, whose gaps would otherwise be its own.
func (k *soak) freeze(choice int, length time.Duration) {
	nodes := slices.DeleteFunc(workers(), func(node string) bool { return node == k.app.pod.Spec.NodeName })
	node := nodes[choice%len(nodes)]
	say("  the victim is %s, for %s", node, length)
	defer onLocalCluster("thaw", node)
	onLocalCluster("freeze", node)
	time.Sleep(length)
}

// drain may run out of time: volumes are the nodes' own, so a budget can wait for a pod that this very drain keeps down.
func (k *soak) drain(choice int) {
	nodes := workers()
	node := nodes[choice%len(nodes)]
	say("  the victim is %s", node)
	defer patchNode(node, `{"spec": {"unschedulable": false}}`)
	output, err := k.Command("kubectl", "drain", node, "--pod-selector", v1.ClusterLabel+"=shop", "--delete-emptydir-data", "--timeout=40s").CombinedOutput()
	if err != nil {
		Expect(string(output)).To(ContainSubstring("global timeout reached"))
		k.count("drain held up")
	}
}
