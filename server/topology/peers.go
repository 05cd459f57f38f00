package topology

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
	"go.etcd.io/raft/v3/tracker"
	"google.golang.org/protobuf/proto"
)

// peerWatch is what a voter knows of another.
type peerWatch struct {
	contact
	ledAt    time.Duration // when it last spoke as the leader
	doubts   []reign
	doubtsAt time.Duration
}

// mayPropose holds entries back while the voters are changing.
func (v *Voter) mayPropose() error {
	if !v.leads() {
		return ErrNotLeader
	}
	entries, err := v.unapplied()
	if slices.ContainsFunc(entries, func(e *raftpb.Entry) bool { return e.GetType() == raftpb.EntryConfChange }) {
		return ErrBusy
	}
	return err
}

func (v *Voter) onEnlist(p Peer) {
	kind := raftpb.ConfChangeAddLearnerNode
	if at := v.record.peer(p.ID); at >= 0 && v.record.Peers[at].Name != p.Name && v.record.clustered() {
		kind = raftpb.ConfChangeUpdateNode
	}
	_ = v.changePeer(kind, p) // it asks every seed, and again until it is in
}

// correctName has the record follow a voter that has started at another address. The first release would
// take that entry for a removal, and cannot be in a clustered group.
func (v *Voter) correctName() {
	switch at := v.record.peer(v.config.ID); {
	case at < 0 || v.record.Peers[at].Name == v.config.Name || !v.record.clustered():
	case v.follows():
		v.send(v.leader, &enlist{v.config.Address})
	default:
		v.onEnlist(Peer{ID: v.config.ID, Address: v.config.Address})
	}
}

func (r *Record) clustered() bool { return len(r.Shards) > 0 && r.Shards[0].Clustered }

// tendPeers takes one step for a peer that has caught up: it removes a silent one of the same name,
// which is what an emptied voter leaves behind, or else gives the peer its vote.
func (v *Voter) tendPeers() {
	for _, p := range v.record.Peers {
		ghost := slices.IndexFunc(v.record.Peers, func(other Peer) bool {
			return other.Name == p.Name && other.ID != p.ID && v.silent(other.ID)
		})
		if ghost < 0 && !p.Learner || v.silent(p.ID) || !v.caughtUp(p.ID) {
			continue
		}
		kind := raftpb.ConfChangeAddNode
		if ghost >= 0 {
			kind, p = raftpb.ConfChangeRemoveNode, v.record.Peers[ghost]
		}
		if v.changePeer(kind, p) == nil {
			return
		}
	}
}

func (v *Voter) silent(id ID) bool {
	return id != v.config.ID && v.peers[id].down(&v.clock, leaderSilence)
}

func (v *Voter) caughtUp(id ID) (yes bool) {
	v.raft.WithProgress(func(other uint64, _ raft.ProgressType, progress tracker.Progress) {
		yes = yes || ID(other) == id && progress.Match >= v.index
	})
	return yes
}

func (v *Voter) changePeer(kind raftpb.ConfChangeType, p Peer) error {
	if err := v.mayPropose(); err != nil {
		return err
	}
	if _, err := v.record.withPeer(kind, p); err != nil {
		return err
	}
	if kind == raftpb.ConfChangeRemoveNode && p.ID == v.config.ID {
		return v.abdicate()
	}
	return v.raft.ProposeConfChange(&raftpb.ConfChange{Type: &kind, NodeId: new(uint64(p.ID)), Context: encode(&p)})
}

// abdicate leaves the leader's removal to its successor, when the order is given again.
func (v *Voter) abdicate() error {
	for _, p := range v.record.Peers {
		if p.ID != v.config.ID && !p.Learner && !v.silent(p.ID) && v.caughtUp(p.ID) {
			v.raft.TransferLeader(uint64(p.ID))
			return nil
		}
	}
	return ErrBusy
}

func (v *Voter) applyPeerChange(data []byte) error {
	var change raftpb.ConfChange
	if err := proto.Unmarshal(data, &change); err != nil {
		return err
	}
	var p Peer
	if err := decode(change.GetContext(), "change of voters", &p); err != nil {
		return err
	}
	if record, lost := v.record.withPeer(change.GetType(), p); lost == nil {
		v.raft.ApplyConfChange(&change)
		v.adopt(record)
	}
	return nil
}

func (r Record) withPeer(kind raftpb.ConfChangeType, p Peer) (Record, error) {
	at := r.peer(p.ID)
	r.Peers = slices.Clone(r.Peers)
	switch {
	case kind == raftpb.ConfChangeAddLearnerNode && at < 0 && p.ID != 0:
		r.Peers = append(r.Peers, p)
	case kind == raftpb.ConfChangeAddLearnerNode:
		return r, fmt.Errorf("the id %x is taken", p.ID)
	case at < 0:
		return r, fmt.Errorf("%x is not a voter", p.ID)
	case kind == raftpb.ConfChangeAddNode:
		r.Peers[at].Learner = false
	case kind == raftpb.ConfChangeUpdateNode:
		r.Peers[at].Address = p.Address
	default:
		r.Peers = slices.Delete(r.Peers, at, at+1)
	}
	if len(r.Peers) > MaxPeers {
		return r, fmt.Errorf("a group has at most %d voters", MaxPeers)
	}
	if r.voters() == 0 {
		return r, errors.New("the last voter cannot be removed")
	}
	return r, nil
}
