package picture

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	v1 "redkite.dev/redkite/api/v1"
	"redkite.dev/redkite/controllers/objects"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/topology"
)

// Observation is all that could be seen of a cluster.
type Observation struct {
	Time    time.Time
	Cluster *v1.RedisCluster
	// Pods and Servers are by the pod's name.
	Pods    map[string]*corev1.Pod
	Servers map[string]Server
	// Unasked is why no server could be asked, if none could.
	Unasked error
	Backups []v1.RedisBackup
	// StoppedOperator is the namespace of an operator that has no ready pod, if no other has one.
	StoppedOperator string
}

// Server is what a running pod's process said, or why it said nothing.
type Server struct {
	Process  *admin.Process
	Topology *admin.Topology
	Info     map[string]string
	Silence  error
}

// group returns the leader's view or, with no leader, the newest that a voter has, or nil.
func (o Observation) group() (view *admin.Topology, leader string) {
	versions := func(t *admin.Topology) (sum uint64) {
		for _, shard := range t.Shards {
			sum += shard.Version
		}
		return sum
	}
	for _, name := range slices.Sorted(maps.Keys(o.Servers)) {
		t := o.Servers[name].Topology
		if t == nil {
			continue
		}
		leads := objects.PodOf(t.Leader) == name
		if view == nil || t.Group.Generation > view.Group.Generation ||
			t.Group.Generation == view.Group.Generation && (leads && leader == "" || leads == (leader != "") && versions(t) > versions(view)) {
			if view, leader = t, ""; leads {
				leader = name
			}
		}
	}
	return view, leader
}

// Draw makes the Report.
func Draw(o Observation) *Report {
	spec, status := &o.Cluster.Spec, &o.Cluster.Status
	r := &Report{
		Name: o.Cluster.Name, Namespace: o.Cluster.Namespace, Time: o.Time,
		Mode: cmp.Or(status.Mode, spec.EffectiveMode()), Durability: cmp.Or(status.Durability, spec.EffectiveDurability()), Ephemeral: spec.Storage.Ephemeral,
		Host: status.Host, Image: status.Image, TLS: status.TLS, OperatorDown: o.StoppedOperator != "",
		Resharding: status.Resharding, LastFailover: status.LastFailover, Shards: []Shard{},
	}
	if ready := Condition(status.Conditions, v1.ConditionReady, o.Cluster.Generation); ready != nil && v1.Reason(ready.Reason) == v1.ReasonAsleep {
		r.Health, r.Problems = Asleep, []Problem{}
		return r
	}
	d := drawing{Observation: o}
	d.view, r.Leader = o.group()
	sets := d.sets()
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		if set != objects.Voters {
			r.Shards = append(r.Shards, d.shard(int(set), sets[set]))
		}
	}
	for _, name := range sets[objects.Voters] {
		r.Sentinels = append(r.Sentinels, d.sentinel(name, r.Leader))
	}
	if d.view != nil {
		for _, move := range d.view.Moves {
			r.Moves = append(r.Moves, d.move(move))
		}
	}
	for _, backup := range o.Backups {
		if at := backup.Status.CompletionTime; backup.Status.Phase == v1.BackupCompleted && at != nil && (r.LastBackup == nil || at.After(r.LastBackup.Time)) {
			r.LastBackup = &Backup{backup.Name, at.Time, backup.Status.Keys, backup.Status.Bytes}
		}
	}
	r.Health, r.Problems = Healthy, diagnose(o, r)
	if slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Outage }) {
		r.Health = Down
	} else if len(r.Problems) > 0 {
		r.Health = Degraded
	} else if r.Activity != "" {
		r.Health = Changing
	}
	return r
}

type drawing struct {
	Observation
	view *admin.Topology
}

// sets names every pod that exists, or that the group or the status misses.
func (d drawing) sets() map[objects.Set][]string {
	all := slices.Collect(maps.Keys(d.Pods))
	for _, shard := range d.Cluster.Status.Shards {
		for _, member := range shard.Members {
			all = append(all, member.Name)
		}
	}
	for _, voter := range d.Cluster.Status.Voters {
		all = append(all, voter.Name)
	}
	if d.view != nil {
		for _, shard := range d.view.Shards {
			for _, seat := range shard.Members {
				if !seat.Retired {
					all = append(all, objects.PodOf(seat.Name))
				}
			}
		}
	}
	slices.Sort(all)
	sets := map[objects.Set][]string{}
	for _, name := range slices.Compact(all) {
		if place, ours := objects.Names(d.Cluster.Name).PlaceOf(name); ours {
			sets[place.Set] = append(sets[place.Set], name)
		}
	}
	return sets
}

func find[T any](items []T, matches func(T) bool) *T {
	if at := slices.IndexFunc(items, matches); at >= 0 {
		return &items[at]
	}
	return nil
}

// record returns the voters' record of a shard or, without them, the newest that a member has saved, or nil.
func (d drawing) record(index int, names []string) (record *admin.Shard) {
	if d.view != nil {
		return find(d.view.Shards, func(s admin.Shard) bool { return s.Index == index })
	}
	for _, name := range names {
		if p := d.Servers[name].Process; p != nil && p.Standing == admin.Grouped && p.Data != nil && p.Data.Shard != nil &&
			(record == nil || p.Data.Shard.Version > record.Version) {
			record = p.Data.Shard
		}
	}
	return record
}

func slotsOf(ranges []admin.SlotRange) (slots topology.Slots) {
	for _, r := range ranges {
		slots = append(slots, topology.SlotRange(r))
	}
	return slots
}

func (d drawing) shard(index int, names []string) Shard {
	stated := cmp.Or(find(d.Cluster.Status.Shards, func(s v1.ShardStatus) bool { return int(s.Index) == index }), &v1.ShardStatus{})
	shard := Shard{Index: index, Epoch: uint64(stated.Epoch), Slots: stated.Slots, SlotCount: int(stated.SlotCount)}
	record, primary := d.record(index, names), stated.Primary
	if record != nil {
		slots := slotsOf(record.Slots)
		shard.Epoch, shard.Slots, shard.SlotCount = record.Epoch, strings.ReplaceAll(slots.String(), " ", ","), slots.Count()
		primary = objects.PodOf(record.Primary)
		for _, name := range record.Awaited {
			shard.Awaited = append(shard.Awaited, objects.PodOf(name))
		}
	}
	// A voter hears all members at much the same time, which makes its offsets the best to compare.
	offsets := map[string]int64{}
	for _, name := range names {
		var seat admin.Seat
		if record != nil {
			seat = *cmp.Or(find(record.Members, func(s admin.Seat) bool { return objects.PodOf(s.Name) == name }), &seat)
		} else if was := find(stated.Members, func(m v1.MemberStatus) bool { return m.Name == name }); was != nil && d.Servers[name].Process == nil {
			seat.InSync, seat.Down = was.InSync, was.Down
		}
		member := d.member(name, seat, name == primary)
		if member.State == Serving {
			shard.Primary = name
		}
		if member.Figures != nil {
			offsets[name] = cmp.Or(seat.Offset, member.Offset)
		}
		shard.Members = append(shard.Members, member)
	}
	for i, member := range shard.Members {
		if member.State == Syncing && shard.Primary == "" {
			shard.Members[i].State = Waiting
		}
		ahead, led := offsets[shard.Primary]
		if own, known := offsets[member.Name]; led && known && member.Role == v1.RoleReplica {
			shard.Members[i].LagBytes = new(max(ahead-own, 0))
		}
	}
	return shard
}

func (d drawing) member(name string, seat admin.Seat, leads bool) Member {
	m, server := Member{Pod: d.pod(name), InSync: seat.InSync}, d.Servers[name]
	var data *admin.Data
	if server.Process != nil {
		data = server.Process.Data
	}
	switch {
	case m.State == Absent:
	case data != nil && data.Damaged:
		m.State = Damaged
	case data != nil && data.Loading:
		m.State = Loading
	case seat.Down:
		m.State, m.Ready, m.Cause = Absent, false, cmp.Or(m.Cause, "the sentinels do not hear it")
	case data != nil && data.Role == admin.Primary && (leads || seat.Name == ""), data == nil && leads:
		if m.Role = v1.RolePrimary; m.Ready {
			m.State, m.InSync = Serving, true
		}
	case data != nil && data.Role == admin.Replica, data == nil && seat.InSync:
		if m.Role, m.State = v1.RoleReplica, Syncing; seat.InSync && m.Ready {
			m.State = InSync
		}
	}
	if data != nil && !data.Damaged && !data.Loading {
		m.Figures = &Figures{
			Keys: data.Keys, Offset: data.Offset, Blank: data.Blank, UsedMemory: data.UsedMemory, MaxMemory: data.MaxMemory,
			Clients: server.Number("connected_clients"), OpsPerSecond: server.Number("instantaneous_ops_per_sec"),
		}
	}
	return m
}

// Number is a field of INFO.
func (s Server) Number(field string) int64 {
	n, _ := strconv.ParseInt(s.Info[field], 10, 64) // 0 if INFO lacks it
	return n
}

// pod says Absent or Waiting.
func (d drawing) pod(name string) Pod {
	pod, server := d.Pods[name], d.Servers[name]
	if pod == nil {
		return Pod{Name: name, State: Absent, Cause: "its pod does not exist"}
	}
	container := objects.ServerStatus(pod)
	p := Pod{Name: name, State: Absent, Node: pod.Spec.NodeName, Restarts: container.RestartCount}
	switch scheduled := objects.Condition(pod, corev1.PodScheduled); {
	case pod.DeletionTimestamp != nil:
		p.Cause = "its pod is terminating"
	case scheduled.Status == corev1.ConditionFalse:
		p.Cause = "its pod cannot be scheduled: " + scheduled.Message
	case container.State.Waiting != nil:
		p.Cause = strings.TrimSuffix(container.State.Waiting.Reason+": "+container.State.Waiting.Message, ": ")
	case !objects.Running(pod):
		p.Cause = "its server does not run"
	case server.Process != nil:
		p.State, p.Ready, p.Cause = Waiting, server.Process.Unready == "", server.Process.Unready
	case objects.Serving(pod):
		p.State, p.Ready = Waiting, true
	case server.Silence != nil:
		p.Cause = "its pod is not ready, and does not answer: " + server.Silence.Error()
	default:
		p.State, p.Cause = Waiting, "its pod is not ready"
	}
	return p
}

func (d drawing) sentinel(name, leader string) Sentinel {
	s := Sentinel{d.pod(name)}
	var voter *admin.Voter
	if d.view != nil {
		voter = find(d.view.Voters, func(v admin.Voter) bool { return objects.PodOf(v.Name) == name })
	} else if was := find(d.Cluster.Status.Voters, func(v v1.VoterStatus) bool { return v.Name == name }); was != nil && d.Servers[name].Process == nil {
		voter = &admin.Voter{Learner: was.Learner, Down: was.Down}
	}
	switch {
	case s.State == Absent:
	case voter == nil:
		s.Cause = "it is not in the group"
	case voter.Down:
		s.State, s.Ready, s.Cause = Absent, false, "the other sentinels do not hear it"
	case voter.Learner:
		s.State = Learning
	case name == leader:
		s.State = Leading
	default:
		s.State = Voting
	}
	return s
}

func (d drawing) move(move admin.Move) Move {
	drawn := Move{From: move.From, To: move.To, Slots: slotsOf(move.Slots).Count()}
	if source := d.record(move.From, nil); source != nil {
		if p := d.Servers[objects.PodOf(source.Primary)].Process; p != nil && p.Data != nil {
			drawn.Keys, drawn.KeysCopied = p.Data.MoveKeys, p.Data.MoveCopied
		}
	}
	return drawn
}
