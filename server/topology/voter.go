package topology

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// VoterConfig describes one process of a voter.
type VoterConfig struct {
	ID ID // random, and used only if there is no saved state
	Address
	Group  Group  // which to join, if there is no saved state
	Random uint64 // it spreads elections
}

// EventKind is a kind of Event.
type EventKind uint8

const (
	SubjectivelyDown EventKind = iota // sdown: this voter doubts the member
	SubjectivelyUp
	ObjectivelyDown // odown: a quorum doubts the primary
	ObjectivelyUp
	Promoted     // the member leads a new epoch; Shard.Cause says why
	BoundToOther // the member belongs to Group, which is another or a later generation of this one
	Dismissed    // this voter was removed while it was away, and can come back only with no state
)

// Event is something to log or publish.
type Event struct {
	Kind   EventKind
	Shard  ShardID
	Member ID
	Group  Group
}

// VoterActions are carried out in the order of their fields, before the next call. The slices are
// valid until then.
type VoterActions struct {
	// Err means that the voter cannot follow the group's log, and must exit with nothing else done.
	Err error
	// Save, unless nil, durably and atomically replaces the state to give NewVoter.
	Save   []byte
	Send   []Message
	Events []Event
}

// Voter is a Raft member that watches the data members and replaces primaries. It is not safe for
// concurrent use. Its times are from any clock that never goes back.
type Voter struct {
	config VoterConfig
	clock  stopwatch
	out    VoterActions
	record Record

	raft        *raft.RawNode
	storage     *raft.MemoryStorage
	index, term uint64          // of the last entry in record
	batch       []*raftpb.Entry // to be proposed
	leader      ID
	random      *rand.Rand
	campaignAt  time.Duration
	raftBeatAt  time.Duration
	peers       map[ID]*peerWatch

	members map[ID]*memberWatch
	shards  map[ShardID]*shardWatch
	doubted []reign
	pingAt  time.Duration
	charts  charts
}

// Found returns the state of the first voter of a group: a new one, whose record has only its Group,
// or a Rebuilt one. It must be saved before it is given to NewVoter.
func Found(record Record, founder ID, address Address) []byte {
	record.Peers = []Peer{{ID: founder, Address: address}}
	hard := &raftpb.HardState{Term: new(uint64(1)), Commit: new(uint64(1))}
	return seal(&voterState{ID: founder, Record: record, Index: 1, Term: 1, Hard: hard})
}

// NewVoter starts a voter from the last VoterActions.Save or from Found. With nil, it asks to join as a
// learner, and in time takes the place of any silent voter of the same name.
func NewVoter(config VoterConfig, saved []byte, now time.Duration) (*Voter, error) {
	state := voterState{ID: config.ID, Record: Record{Group: config.Group}}
	if saved != nil {
		if err := unseal(saved, "voter state", &state); err != nil {
			return nil, err
		}
	}
	if group := state.Record.Group; state.ID == 0 || raft.IsLocalMsgTarget(uint64(state.ID)) || group.ID == 0 || group.Generation == 0 {
		return nil, errors.New("a voter needs an id, a group and a generation that are not 0")
	}
	config.ID = state.ID
	v := &Voter{
		config: config, clock: stopwatch{now: now}, random: rand.New(rand.NewPCG(config.Random, uint64(config.ID))),
		peers: map[ID]*peerWatch{}, members: map[ID]*memberWatch{}, shards: map[ShardID]*shardWatch{},
	}
	if err := v.startRaft(state); err != nil {
		return nil, fmt.Errorf("voter state: %w", err)
	}
	return v, nil
}

// ID returns the voter's Raft id.
func (v *Voter) ID() ID { return v.config.ID }

// Record returns the record as far as this voter has applied it.
func (v *Voter) Record() Record { return v.record }

// Leader returns the Raft leader, or 0.
func (v *Voter) Leader() ID { return v.leader }

func (v *Voter) leads() bool { return v.leader == v.config.ID }

// Tick is called every TickEvery.
func (v *Voter) Tick(now time.Duration) VoterActions {
	v.begin(now)
	v.tickRaft()
	pinging := v.clock.due(&v.pingAt, pingEvery)
	if pinging && v.index == 0 {
		v.send(Seeds, &enlist{v.config.Address})
	} else if pinging {
		v.correctName()
	}
	for _, s := range v.record.Shards {
		if pinging {
			v.pingAll(s, nil)
		}
		v.review(s)
	}
	// A learner never stands for election, so this is how it hears that it was removed.
	if adrift := v.leader == 0 && !v.record.votes(v.config.ID); pinging && (len(v.doubted) > 0 || adrift) {
		v.shareDoubts()
	}
	v.pushChart()
	return v.finish()
}

// Step takes a message from the bus.
func (v *Voter) Step(now time.Duration, msg Message) VoterActions {
	v.begin(now)
	if msg.To != v.config.ID && msg.To != Seeds {
		return v.finish()
	}
	if own := v.record.Group; msg.Group != own {
		switch body := msg.body.(type) {
		case *bound:
			v.out.Events = append(v.out.Events, Event{Kind: BoundToOther, Member: msg.From, Group: msg.Group})
		case *report:
			s := v.record.Shard(body.Shard)
			if s != nil && msg.Group == (Group{}) || msg.Group.ID == own.ID && msg.Group.Generation < own.Generation {
				v.ping(msg.From, s)
			}
		}
		return v.finish()
	}
	switch body := msg.body.(type) {
	case *consensus:
		v.stepRaft(msg.From, body.Raft)
	case *dismissal:
		if body.Index > v.index && v.record.peer(v.config.ID) >= 0 {
			v.out.Events = append(v.out.Events, Event{Kind: Dismissed, Group: msg.Group})
		}
	case *enlist:
		v.onEnlist(Peer{ID: msg.From, Address: body.Address, Learner: true})
	case *report:
		v.onReport(msg.From, body, msg.To == Seeds)
	case *doubts:
		v.onDoubts(msg.From, body)
	case *proposal:
		v.offer(body.Entry)
	case *eviction:
		_ = v.changePeer(raftpb.ConfChangeRemoveNode, Peer{ID: body.Voter}) // the order is given until it shows
	}
	return v.finish()
}

// Refused reports that a member or a voter refused a connection, or closed one before the handshake.
func (v *Voter) Refused(now time.Duration, id ID) VoterActions {
	v.begin(now)
	if w := v.members[id]; w != nil {
		w.refused = true
		v.review(v.record.Shard(w.shard))
	}
	if p := v.peers[id]; p != nil {
		p.refused = true
		if id == v.leader {
			v.campaignAt = min(v.campaignAt, v.clock.awake+v.jitter())
			v.tickRaft()
		}
	}
	return v.finish()
}

func (v *Voter) begin(now time.Duration) {
	v.clock.set(now)
	v.out = VoterActions{Err: v.out.Err, Send: v.out.Send[:0], Events: v.out.Events[:0]}
}

func (v *Voter) finish() VoterActions {
	if v.out.Err == nil {
		v.out.Err = v.drainRaft()
	}
	if v.out.Err != nil {
		return VoterActions{Err: v.out.Err}
	}
	return v.out
}

func (v *Voter) message(to ID, body coded) Message {
	return Message{Group: v.record.Group, From: v.config.ID, To: to, body: body}
}

func (v *Voter) send(to ID, body coded) { v.out.Send = append(v.out.Send, v.message(to, body)) }
