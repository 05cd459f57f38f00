package topology

import (
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// Seeds, as a Message's To, means the voters at the addresses that the process was configured with. A
// voter's id changes with its volume, so only its address can be known beforehand.
const Seeds ID = 0

// Message is what the bus carries. It may be lost, delayed, repeated or reordered, but the runtime must
// have proved that From holds the group's secret.
type Message struct {
	Group    Group
	From, To ID
	body     coded
}

// ping is a voter's heartbeat. Members speak only when spoken to, so one that cannot hear is silent too.
type ping struct {
	Voters uint32
	Shard  *Shard // if the member may not have this version
}

// report answers a ping. A member that has no role, or hears no majority, also sends it to the Seeds.
type report struct {
	Shard    ShardID
	Version  Version
	Run      uint64
	Position Position
	Stopping bool

	Charted uint64 // the revision of its map
	Absent  uint64 // the digest of those whom it knows this voter to doubt
}

// chart brings a map from any revision that is at least Since up to Revision.
type chart struct {
	Since, Revision uint64
	Peers           []Peer
	Shards          []*Shard // those that may have changed
	Prunes          bool     // some may have been deleted, and only Kept remain
	Kept            []ShardID
}

// absent lists the members of a clustered group that a voter doubts, in order.
type absent struct{ Members []ID }

// deleted tells a member that the record lacks its shard. That is news only of a version up to Floor.
type deleted struct{ Floor Version }

// eviction asks the Raft leader to remove a voter.
type eviction struct{ Voter ID }

// update passes a newer record to a member of the same shard.
type update struct{ Shard *Shard }

// proposal asks the Raft leader to append an entry.
type proposal struct{ Entry Entry }

// beat is a primary's heartbeat and commit mark.
type beat struct {
	Version Version
	Epoch   Epoch
	Mark    int64
	Lease   time.Duration // the end of the lease asked for, on the primary's clock; 0 needs no answer
	History History       // until the replica has answered
}

// ack is a replica's progress, and grants the latest lease that was asked of it.
type ack struct {
	Version         Version
	Epoch           Epoch
	Run             uint64
	Written, Synced int64
	Lease           time.Duration
	Stopping        bool
}

// switchover asks the primary of an epoch to hand over.
type switchover struct {
	Epoch Epoch
	To    ID
}

// bound tells a voter that the member belongs to the group in the envelope, and not to the voter's.
type bound struct{}

// doubts lists the primaries that a voter finds down.
type doubts struct{ Primaries []reign }

type reign struct {
	Shard ShardID
	Epoch Epoch
}

// enlist asks the Raft leader to take the sender as a learner.
type enlist struct{ Address Address }

// dismissal tells a voter that the record does not name it, as of an entry.
type dismissal struct{ Index uint64 }

type consensus struct{ Raft *raftpb.Message }
