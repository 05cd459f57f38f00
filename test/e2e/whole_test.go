//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/server/admin"
)

const slotCount = 16384

// expectSound is what every failure must end in, with no step by hand: the cluster is whole, no acknowledged
// write is lost, and each replica has all its primary's keys.
func (s shop) expectSound(all writers) {
	GinkgoHelper()
	s.awaitWhole()
	all.expectNothingLost()
	Eventually(func(g Gomega) {
		for shard := range s.status().Shards {
			keys := s.ask(s.primary(shard), "DBSIZE")
			g.Expect(keys).To(MatchRegexp(`^\d+$`))
			for _, member := range s.membersOf(shard) {
				g.Expect(s.ask(member, "DBSIZE")).To(Equal(keys), "the keys of %s", member.Name)
			}
		}
	}).Should(Succeed())
}

// awaitWhole waits until the status is Ready, and the servers, their labels and the status all show the shape in
// the spec: one primary for each shard, one owner for each slot, and no member or voter left over.
func (s shop) awaitWhole() {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		shop := s.resource()
		g.Expect(meta.FindStatusCondition(shop.Status.Conditions, v1.ConditionReady)).To(
			And(Not(BeNil()), HaveField("Reason", string(v1.ReasonServing)), HaveField("ObservedGeneration", shop.Generation)))
		g.Expect(shop.Status.Mode).To(Equal(shop.Spec.EffectiveMode()))
		g.Expect(s.members()).To(HaveLen(shop.Spec.ShardCount() * shop.Spec.MembersPerShard()))
		g.Expect(names(s.voters())).To(HaveLen(shop.Spec.VoterCount()))
		for _, pod := range s.servers() {
			g.Expect(ready(pod)).To(BeTrue(), "%s is ready", pod.Name)
		}
		if shop.Status.Mode == v1.ModeStandalone {
			g.Expect(s.ask(s.pod(), "ROLE")).To(HavePrefix("[master"))
			return
		}

		g.Expect(shop.Status.Shards).To(HaveLen(shop.Spec.ShardCount()))
		var primaries []*corev1.Pod
		for _, shard := range shop.Status.Shards {
			primaries = append(primaries, s.checkShard(g, shard))
		}
		s.checkVoters(g, shop)
		if shop.Status.Mode == v1.ModeCluster {
			s.checkSlots(g, shop, primaries)
		} else {
			s.checkSentinels(g, shop, primaries[0])
		}
	}).WithPolling(500 * time.Millisecond).Should(Succeed())
}

func (s shop) checkShard(g Gomega, shard v1.ShardStatus) (primary *corev1.Pod) {
	var want []v1.MemberStatus
	for _, pod := range s.membersOf(int(shard.Index)) {
		role, says := v1.RoleReplica, `^\[slave \S+ \d+ connected`
		if pod.Name == shard.Primary {
			primary, role, says = pod, v1.RolePrimary, `^\[master`
		}
		g.Expect(s.ask(pod, "ROLE")).To(MatchRegexp(says), "the role of %s", pod.Name)
		g.Expect(pod.Labels).To(HaveKeyWithValue(v1.RoleLabel, role), "the labels of %s", pod.Name)
		want = append(want, v1.MemberStatus{Name: pod.Name, Role: role, InSync: true, Node: pod.Spec.NodeName})
	}
	g.Expect(shard.Members).To(ConsistOf(want))
	g.Expect(primary).NotTo(BeNil(), "shard %d has a primary", shard.Index)
	return primary
}

// topology is a voter's own view, which only the operator's account may ask for.
func (s shop) topology(voter *corev1.Pod) (topology admin.Topology, _ error) {
	reply := s.app.run("-address", addressOf(voter), "-user", "redkite-operator", "-password", s.secret("shop-internal", "operator-password"),
		"do", admin.Command, admin.Watch.Name, "{}")
	if err := json.Unmarshal([]byte(reply), &topology); err != nil {
		return topology, fmt.Errorf("%s says: %s", voter.Name, reply)
	}
	return topology, nil
}

func (s shop) checkVoters(g Gomega, shop *v1.RedisCluster) {
	var want []v1.VoterStatus
	for _, voter := range s.voters() {
		want = append(want, v1.VoterStatus{Name: voter.Name})
		topology, err := s.topology(voter)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(topology.Leader).NotTo(BeEmpty(), "%s knows a leader", voter.Name)
		g.Expect(topology.Voters).To(And(HaveLen(shop.Spec.VoterCount()), HaveEach(HaveField("Learner", false))), "on %s", voter.Name)
		g.Expect(topology.Moves).To(BeEmpty())
		g.Expect(topology.Shards).To(HaveLen(shop.Spec.ShardCount()))
		for _, shard := range topology.Shards {
			g.Expect(shard.Primary).To(HavePrefix(shop.Status.Shards[shard.Index].Primary+"."), "on %s", voter.Name)
		}
	}
	g.Expect(shop.Status.Voters).To(ConsistOf(want))
}

// announces reports whether clients reach a pod by a host.
func announces(host string, pod *corev1.Pod) bool {
	return host == pod.Status.PodIP || strings.HasPrefix(host, pod.Name+".")
}

// askFor decodes a reply.
func askFor[Reply any](g Gomega, s shop, pod *corev1.Pod, command ...string) (reply Reply) {
	text := s.app.run(append([]string{"-address", addressOf(pod), "-json", "do"}, command...)...)
	g.Expect(json.Unmarshal([]byte(text), &reply)).To(Succeed(), "%s says: %s", pod.Name, text)
	return reply
}

func (s shop) checkSentinels(g Gomega, shop *v1.RedisCluster, primary *corev1.Pod) {
	for _, voter := range s.voters() {
		named := askFor[[2]string](g, s, voter, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", shop.MasterName())
		g.Expect(announces(named[0], primary)).To(BeTrue(), "%s names %s, and %s leads", voter.Name, named, primary.Name)
		g.Expect(askFor[[][]string](g, s, voter, "SENTINEL", "REPLICAS", shop.MasterName())).To(HaveLen(shop.Spec.MembersPerShard() - 1))
		g.Expect(askFor[[][]string](g, s, voter, "SENTINEL", "SENTINELS", shop.MasterName())).To(HaveLen(shop.Spec.VoterCount() - 1))
	}
}

// slotRange is an element of CLUSTER SLOTS.
type slotRange struct {
	first, last, members int
	primary              string
}

func (r *slotRange) UnmarshalJSON(text []byte) error {
	var elements []json.RawMessage
	if err := json.Unmarshal(text, &elements); err != nil {
		return err
	}
	r.members = len(elements) - 2
	return json.Unmarshal(text, &[...]any{&r.first, &r.last, &[...]any{&r.primary}})
}

func (s shop) checkSlots(g Gomega, shop *v1.RedisCluster, primaries []*corev1.Pod) {
	var agreed []slotRange
	for i, member := range s.members() {
		ranges := askFor[[]slotRange](g, s, member, "CLUSTER", "SLOTS")
		if i == 0 {
			agreed = ranges
		}
		g.Expect(ranges).To(ConsistOf(agreed), "the slots on %s", member.Name)
	}
	var owners [slotCount]int
	for shard, primary := range primaries {
		owned := 0
		for _, r := range agreed {
			if !announces(r.primary, primary) {
				continue
			}
			g.Expect(r.members).To(Equal(shop.Spec.MembersPerShard()))
			for slot := r.first; slot <= r.last; slot++ {
				owners[slot]++
				owned++
			}
		}
		g.Expect(owned).To(BeNumerically("~", slotCount/len(primaries), 1), "the slots of %s", primary.Name)
		g.Expect(shop.Status.Shards[shard].SlotCount).To(BeEquivalentTo(owned))
	}
	for slot, count := range owners {
		if count != 1 {
			g.Expect(count).To(Equal(1), "the owners of slot %d", slot)
		}
	}
}
