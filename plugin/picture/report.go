// Package picture turns what was seen of a RedisCluster into a Report, and a Report into text.
//
// It is pure. The servers' own word goes before the resource's status, which stands in for those that
// cannot be asked. A Report holds no secret.
package picture

import (
	"slices"
	"time"

	v1 "redkite.dev/redkite/api/v1"
)

// Health sums a cluster up.
type Health string

const (
	Healthy Health = "Healthy"
	// Changing has no problem but that the operator is at work on it.
	Changing Health = "Changing"
	// Degraded serves all its data, and has a problem.
	Degraded Health = "Degraded"
	// Down has a shard that does not serve.
	Down Health = "Down"
	// Asleep has no pods, as its spec asks.
	Asleep Health = "Asleep"
)

// Report is a cluster at one moment.
type Report struct {
	Name       string        `json:"name"`
	Namespace  string        `json:"namespace"`
	Health     Health        `json:"health"`
	Mode       v1.Mode       `json:"mode"`
	Durability v1.Durability `json:"durability"`
	Ephemeral  bool          `json:"ephemeral,omitempty"`
	Host       string        `json:"host,omitempty"`
	Image      string        `json:"image,omitempty"`
	TLS        *v1.TLSStatus `json:"tls,omitempty"`
	// OperatorDown is true only if that is known.
	OperatorDown bool    `json:"operatorDown,omitempty"`
	Shards       []Shard `json:"shards"`
	// Leader is the sentinel that takes orders.
	Leader       string               `json:"leader,omitempty"`
	Sentinels    []Sentinel           `json:"sentinels,omitempty"`
	Resharding   *v1.ReshardingStatus `json:"resharding,omitempty"`
	Moves        []Move               `json:"moves,omitempty"`
	LastFailover *v1.FailoverStatus   `json:"lastFailover,omitempty"`
	LastBackup   *Backup              `json:"lastBackup,omitempty"`
	// Activity is what the operator is doing.
	Activity string    `json:"activity,omitempty"`
	Problems []Problem `json:"problems"`
	Time     time.Time `json:"time"`
}

// Shard is one primary and its replicas.
type Shard struct {
	Index int `json:"index"`
	// Primary is empty while the shard is down.
	Primary   string `json:"primary,omitempty"`
	Epoch     uint64 `json:"epoch,omitempty"`
	Slots     string `json:"slots,omitempty"`
	SlotCount int    `json:"slotCount,omitempty"`
	// Awaited are the members without whom it does not open.
	Awaited []string `json:"awaited,omitempty"`
	Members []Member `json:"members"`
}

// State says in a word how a member or a sentinel is.
type State string

const (
	Serving State = "serving"
	InSync  State = "in sync"
	Syncing State = "syncing"
	Loading State = "loading"
	Damaged State = "damaged"
	// Waiting runs, and has no part to play yet.
	Waiting State = "waiting"
	// Absent has no running process, or one that its group does not hear.
	Absent State = "down"

	Leading  State = "leader"
	Voting   State = "voting"
	Learning State = "catching up"
)

// Pod is what members and sentinels have in common.
type Pod struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Cause is why it is not ready, in the words of the server or of Kubernetes.
	Cause    string `json:"cause,omitempty"`
	Ready    bool   `json:"ready"`
	Node     string `json:"node,omitempty"`
	Restarts int32  `json:"restarts"`
}

// Sentinel is a voter.
type Sentinel struct{ Pod }

// Member is a data server.
type Member struct {
	Pod
	Role string `json:"role,omitempty"`
	// InSync is true if its group counts on it to hold every acknowledged write.
	InSync bool `json:"inSync"`
	// LagBytes is how much of its primary's stream a replica lacks.
	LagBytes *int64 `json:"lagBytes,omitempty"`
	// Figures is nil unless the server has answered, and has loaded its data.
	*Figures
}

// Figures are a data server's own.
type Figures struct {
	Keys         int64 `json:"keys"`
	Offset       int64 `json:"offset"`
	Blank        bool  `json:"blank,omitempty"`
	UsedMemory   int64 `json:"usedMemory"`
	MaxMemory    int64 `json:"maxMemory"`
	Clients      int64 `json:"clients"`
	OpsPerSecond int64 `json:"opsPerSecond"`
}

// Move is slots on their way between shards.
type Move struct {
	From       int   `json:"from"`
	To         int   `json:"to"`
	Slots      int   `json:"slots"`
	Keys       int64 `json:"keys"`
	KeysCopied int64 `json:"keysCopied"`
}

// Backup is a completed RedisBackup.
type Backup struct {
	Name  string    `json:"name"`
	Time  time.Time `json:"time"`
	Keys  int64     `json:"keys"`
	Bytes int64     `json:"bytes"`
}

// Problem is something that is wrong, and what to do about it.
type Problem struct {
	// Outage is true if clients are not served because of it.
	Outage bool     `json:"outage,omitempty"`
	What   string   `json:"what"`
	Advice []string `json:"advice,omitempty"`
}

// Member returns a member and its shard, or nils.
func (r *Report) Member(name string) (*Member, *Shard) {
	for i := range r.Shards {
		if m := r.Shards[i].Member(name); m != nil {
			return m, &r.Shards[i]
		}
	}
	return nil, nil
}

// Member returns one of the shard's, or nil.
func (s *Shard) Member(name string) *Member {
	if at := slices.IndexFunc(s.Members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return &s.Members[at]
	}
	return nil
}

// Those returns the shard's members that match.
func (s *Shard) Those(matches func(Member) bool) []Member {
	return slices.DeleteFunc(slices.Clone(s.Members), func(m Member) bool { return !matches(m) })
}

// HasData reports whether a member runs, and has said that it has data.
func (m Member) HasData() bool { return m.State != Absent && m.Figures != nil && !m.Blank }

// OtherCopy returns a member but the named one that runs and holds every acknowledged write, or nil.
func (s *Shard) OtherCopy(than string) *Member {
	for i, m := range s.Members {
		if m.Name != than && m.InSync && (m.HasData() || m.State == Serving || m.State == InSync) {
			return &s.Members[i]
		}
	}
	return nil
}

// Furthest returns the member that has answered and come furthest, or nil.
func Furthest(members []Member) (best *Member) {
	for i, m := range members {
		if m.Figures != nil && m.State != Absent && (best == nil || m.Offset > best.Offset) {
			best = &members[i]
		}
	}
	return best
}

// Command returns a line that runs the plugin on this cluster.
func (r *Report) Command(verb string, args ...string) string {
	return line(slices.Concat([]string{"kubectl redkite", verb, r.Name}, args, []string{"-n", r.Namespace})...)
}
