// Package sample makes the Observations that the plugin's tests start from: healthy clusters named shop, and faults to give them.
package sample

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/plugin/picture"
	"redkite.dev/redkite/server/admin"
)

const (
	names = objects.Names("shop")
	host  = "shop.prod.svc.cluster.local"
	slots = 16384
)

// Shop is an Observation to change.
type Shop struct {
	picture.Observation
	// Group is every sentinel's view.
	Group *admin.Topology
}

// New returns a healthy cluster in which each shard's first member leads, and shop-sentinel-1.
func New(mode v1.Mode, shards, members int) *Shop {
	cluster := &v1.RedisCluster{ObjectMeta: metav1.ObjectMeta{Name: "shop", Namespace: "prod", Generation: 1}}
	cluster.Status = v1.RedisClusterStatus{ObservedGeneration: 1, Mode: mode, Durability: v1.DurabilitySafe, Host: host, Image: "redkite-server:1.2.3"}
	s := &Shop{Group: &admin.Topology{Leader: names.MemberName("shop-sentinel-1", host), Shards: make([]admin.Shard, shards)}}
	s.Observation = picture.Observation{
		Time: time.Date(2031, 5, 4, 9, 30, 0, 0, time.UTC), Cluster: cluster, Pods: map[string]*corev1.Pod{}, Servers: map[string]picture.Server{},
	}
	for index := range shards {
		s.addShard(index, members)
	}
	for ordinal := 0; ordinal < 3 && mode != v1.ModeStandalone; ordinal++ {
		name := s.addPod(objects.Place{Set: objects.Voters, Ordinal: ordinal}, v1.RoleSentinel)
		s.Group.Voters = append(s.Group.Voters, admin.Voter{Name: names.MemberName(name, host)})
		s.Servers[name] = picture.Server{Process: &admin.Process{Standing: admin.Grouped}, Topology: s.Group}
		cluster.Status.Voters = append(cluster.Status.Voters, v1.VoterStatus{Name: name})
	}
	return s
}

func (s *Shop) addShard(index, members int) {
	status, record := &s.Cluster.Status, &s.Group.Shards[index]
	*record = admin.Shard{Index: index, Epoch: 1}
	stated := v1.ShardStatus{Index: int32(index), Epoch: 1}
	if count := len(s.Group.Shards); status.Mode == v1.ModeCluster {
		own := admin.SlotRange{First: index * slots / count, Last: (index+1)*slots/count - 1}
		record.Slots, stated.Slots, stated.SlotCount = []admin.SlotRange{own}, fmt.Sprintf("%d-%d", own.First, own.Last), int32(own.Last-own.First+1)
	}
	for ordinal := range members {
		role := map[bool]admin.Role{true: admin.Primary, false: admin.Replica}[ordinal == 0]
		name := s.addPod(objects.Place{Set: objects.Set(index), Ordinal: ordinal}, string(role))
		data := &admin.Data{Role: role, Keys: 125_000, Offset: 1<<20 - int64(ordinal)<<11, UsedMemory: 192 << 20, MaxMemory: 768 << 20}
		process := &admin.Process{Standing: admin.Standalone, RunID: "first", Data: data}
		if status.Mode != v1.ModeStandalone {
			process.Standing, data.Shard = admin.Grouped, record
		}
		if ordinal == 0 {
			record.Primary, stated.Primary = names.MemberName(name, host), name
		}
		record.Members = append(record.Members, admin.Seat{Name: names.MemberName(name, host), InSync: true, Offset: data.Offset})
		stated.Members = append(stated.Members, v1.MemberStatus{Name: name, Role: string(role), InSync: true})
		s.Servers[name] = picture.Server{Process: process, Info: map[string]string{
			"connected_clients": "12", "instantaneous_ops_per_sec": "4200", "maxmemory_policy": "noeviction",
		}}
	}
	status.Shards = append(status.Shards, stated)
}

func (s *Shop) addPod(place objects.Place, role string) string {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: names.Pod(place), Labels: map[string]string{v1.RoleLabel: role}}}
	pod.Spec.NodeName = fmt.Sprint("node-", place.Ordinal)
	pod.Status = corev1.PodStatus{
		PodIP: "192.0.2.1", Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
		ContainerStatuses: []corev1.ContainerStatus{{Name: objects.ServerContainer, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
	}
	s.Pods[pod.Name] = pod
	return pod.Name
}

// Report draws it.
func (s *Shop) Report() *picture.Report { return picture.Draw(s.Observation) }

// Data is a member's own word.
func (s *Shop) Data(pod string) *admin.Data { return s.Servers[pod].Process.Data }

func (s *Shop) seat(pod string) (*admin.Shard, *admin.Seat) {
	place, _ := names.PlaceOf(pod)
	shard := &s.Group.Shards[place.Set]
	return shard, &shard.Members[place.Ordinal]
}

// silence has the group find a member down, and if it led, leave its shard waiting for it.
func (s *Shop) silence(pod string) {
	shard, seat := s.seat(pod)
	if seat.Down = true; shard.Primary == seat.Name {
		shard.Primary, shard.Awaited = "", []string{seat.Name}
	}
}

// Strand leaves a pod with no node.
func (s *Shop) Strand(pod string) *Shop {
	delete(s.Servers, pod)
	s.Pods[pod].Spec.NodeName = ""
	s.Pods[pod].Status = corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/3 nodes are available"}}}
	if place, _ := names.PlaceOf(pod); place.Set != objects.Voters {
		s.silence(pod)
	} else if s.Group.Voters[place.Ordinal].Down = true; objects.PodOf(s.Group.Leader) == pod {
		s.Group.Leader = ""
	}
	return s
}

// Damage has a member fail to load its log.
func (s *Shop) Damage(pod string) *Shop {
	s.Servers[pod].Process.Unready, *s.Data(pod) = "cannot load the data: the log is damaged", admin.Data{Role: admin.Waiting, Damaged: true}
	s.silence(pod)
	return s
}

// Lag takes a replica out of the in-sync set.
func (s *Shop) Lag(pod string) *Shop {
	_, seat := s.seat(pod)
	seat.InSync, s.Servers[pod].Process.Unready = false, "a replica that is not in sync"
	return s
}

// Lead has a member take over, unknown to the operator.
func (s *Shop) Lead(pod string) *Shop {
	shard, seat := s.seat(pod)
	if shard.Primary != "" {
		s.Data(objects.PodOf(shard.Primary)).Role = admin.Replica
	}
	shard.Primary, shard.Awaited, s.Data(pod).Role = seat.Name, nil, admin.Primary
	return s
}

// Say sets a condition.
func (s *Shop) Say(kind string, reason v1.Reason, message string) *Shop {
	s.Cluster.Status.Conditions = append(s.Cluster.Status.Conditions, metav1.Condition{
		Type: kind, Status: metav1.ConditionTrue, Reason: string(reason), Message: message, ObservedGeneration: 1,
	})
	return s
}
