package admin

import "time"

// Ops of voters. Orders go to Topology.Leader: another voter may answer TryAgain, as all do while there is none.
var (
	// Found has an Unassigned voter make a new group, with a new secret and no shard.
	Found = Op[FoundOrder, Charter]{"found"}
	// Rebuild has a voter whose group has lost its majority for good found a later generation, alone. It
	// is given to one voter, which may be Unassigned. The others then need SetAside and Join, unless they
	// have followed by themselves.
	Rebuild = Op[RebuildOrder, Charter]{"rebuild"}
	// RemoveVoter takes a voter out of the group.
	RemoveVoter = Op[VoterOrder, None]{"remove-voter"}

	// Watch returns the topology once its Revision is not the given one, or after Wait. It needs no leader.
	Watch = Op[WatchRequest, Topology]{"watch"}

	// AddShard makes a shard with no slots. It opens when its founder has joined.
	AddShard = Op[AddShardOrder, None]{"add-shard"}
	// RemoveShard deletes a shard that has no slots and no move, and its members become Removed.
	RemoveShard = Op[ShardOrder, None]{"remove-shard"}
	// Configure changes a shard's settings. Clustered can change only in a group of one shard, which then
	// gains or gives up all slots in the same step. It is refused while keys are outside database 0.
	Configure = Op[ConfigureOrder, None]{"configure"}
	// AssignSlots gives a clustered shard slots that no shard has.
	AssignSlots = Op[SlotsOrder, None]{"assign-slots"}
	// MoveSlots only begins a move. A shard is in one move at a time. The shards carry it out by themselves,
	// and it is over, committed or aborted, when the Topology no longer has it.
	MoveSlots = Op[Move, None]{"move-slots"}

	// Switchover has a primary hand over to the named in-sync replica, or with no name to the best.
	Switchover = Op[MemberOrder, None]{"switchover"}
	// Retire takes a member out of its shard for good. A primary that answers is refused.
	Retire = Op[MemberOrder, None]{"retire"}
	// Promote opens a shard that the group would leave down, and may lose writes.
	Promote = Op[MemberOrder, None]{"promote"}
)

// Group tells one group, and one generation of it, from another.
type Group struct {
	ID         uint64 `json:"id,string"`
	Generation uint32 `json:"generation"`
}

// Topology is one voter's view of its group.
type Topology struct {
	Group Group `json:"group"`
	// Revision changes whenever anything else here does, but for offsets and progress. It is that voter's own.
	Revision string `json:"revision"`
	// Leader is the name of the voter that leads, or empty.
	Leader string  `json:"leader,omitempty"`
	Voters []Voter `json:"voters"`
	Shards []Shard `json:"shards"`
	Moves  []Move  `json:"moves,omitempty"`
}

// Voter is a member of the Raft group.
type Voter struct {
	Name    string `json:"name"`
	Learner bool   `json:"learner,omitempty"`
	Down    bool   `json:"down,omitempty"`
}

// Durability is Safe, Strict or Async.
type Durability string

const (
	Safe   Durability = "Safe"
	Strict Durability = "Strict"
	Async  Durability = "Async"
)

// Settings are what is chosen for a shard.
type Settings struct {
	// MasterName is what Sentinel clients ask for.
	MasterName string        `json:"masterName"`
	Durability Durability    `json:"durability"`
	DownAfter  time.Duration `json:"downAfter"`
	// Clustered has its members speak Redis Cluster.
	Clustered bool `json:"clustered,omitempty"`
}

// Cause says why a primary leads.
type Cause string

const (
	Vacancy    Cause = "vacancy" // the shard was new, or its primary restarted or was retired
	Failure    Cause = "failure"
	HandedOver Cause = "switchover"
	Forced     Cause = "forced"
	Rebuilt    Cause = "rebuild"
)

// Shard is one primary and its replicas.
type Shard struct {
	Index int `json:"index"` // from 0
	Settings
	// Version grows with every change, and Epoch with every promotion, also across generations of a group.
	Version uint64 `json:"version,string"`
	Epoch   uint64 `json:"epoch,string"`
	// Primary is a member's name, or empty while there is none.
	Primary string `json:"primary,omitempty"`
	Cause   Cause  `json:"cause"`
	// Failed is the primary that this one replaced, if it was found down.
	Failed string `json:"failed,omitempty"`
	// Members are in order of name, and lack the founder until it has joined.
	Members []Seat `json:"members"`
	// Awaited are the members without whom a shard that is down cannot open.
	Awaited []string    `json:"awaited,omitempty"`
	Slots   []SlotRange `json:"slots,omitempty"`
}

// Seat is a member's place in its shard.
type Seat struct {
	Name    string `json:"name"`
	Machine string `json:"machine,omitempty"`
	// InSync is true if it holds every acknowledged write, and so may lead.
	InSync  bool `json:"inSync,omitempty"`
	Down    bool `json:"down,omitempty"`
	Retired bool `json:"retired,omitempty"`
	// Offset is how far it was last heard to have come.
	Offset int64 `json:"offset,omitempty"`
}

// SlotRange includes both its ends.
type SlotRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// Move takes slots from one shard to another, all or none.
type Move struct {
	From  int         `json:"from"`
	To    int         `json:"to"`
	Slots []SlotRange `json:"slots"`
}

// FoundOrder is the request of Found.
type FoundOrder struct {
	// Voters are the hosts and ports of all that are to vote, the founder too.
	Voters []string `json:"voters"`
}

// RebuildOrder is the request of Rebuild.
type RebuildOrder struct {
	// Charter is the newest that any process has, and Members the hosts and ports of all data servers,
	// which the voter asks what they remember.
	Charter Charter  `json:"charter"`
	Members []string `json:"members"`
	// Unrecorded says that no member has a record of its shard yet, so the voter need not wait to hear of one.
	Unrecorded bool `json:"unrecorded,omitempty"`
}

// VoterOrder names a voter.
type VoterOrder struct {
	Voter string `json:"voter"`
}

// WatchRequest is the request of Watch.
type WatchRequest struct {
	Revision string        `json:"revision,omitempty"`
	Wait     time.Duration `json:"wait,omitempty"`
}

// ShardOrder names a shard.
type ShardOrder struct {
	Shard int `json:"shard"`
}

// AddShardOrder is the request of AddShard.
type AddShardOrder struct {
	Shard    int      `json:"shard"`
	Settings Settings `json:"settings"`
	// Founder is the name of the member whose data the shard starts with.
	Founder string `json:"founder"`
}

// ConfigureOrder is the request of Configure.
type ConfigureOrder struct {
	Shard    int      `json:"shard"`
	Settings Settings `json:"settings"`
}

// SlotsOrder is the request of AssignSlots.
type SlotsOrder struct {
	Shard int         `json:"shard"`
	Slots []SlotRange `json:"slots"`
}

// MemberOrder names a member of a shard.
type MemberOrder struct {
	Shard  int    `json:"shard"`
	Member string `json:"member,omitempty"`
}
