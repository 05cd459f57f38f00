package topology

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"go.etcd.io/raft/v3/raftpb"
)

// An order that is accepted may still be lost. Its outcome shows in the Record, and it is safe to give
// again. Its actions are carried out whether or not it is refused.

var (
	// ErrNotLeader means that the order must go to the Raft leader, or wait until there is one.
	ErrNotLeader = errors.New("this voter does not lead the group")
	// ErrBusy means that the order must be given again shortly.
	ErrBusy = errors.New("the group's voters are changing, or have too much to do")
)

const maxBatch = 1024

func (v *Voter) order(now time.Duration, give func() error) (VoterActions, error) {
	v.begin(now)
	err := give()
	return v.finish(), err
}

// Propose orders a Change, on the Raft leader.
func (v *Voter) Propose(now time.Duration, e Entry) (VoterActions, error) {
	return v.order(now, func() error { return v.propose(e) })
}

// Submit is Propose on any voter: a follower checks the entry against its own record, and passes it on.
func (v *Voter) Submit(now time.Duration, e Entry) (VoterActions, error) {
	return v.order(now, func() error { return v.submit(e) })
}

func (v *Voter) follows() bool { return v.leader != 0 && !v.leads() }

func (v *Voter) submit(e Entry) error {
	if !v.follows() {
		return v.propose(e)
	}
	err := v.record.Check(e)
	if err == nil {
		v.send(v.leader, &proposal{e})
	}
	return err
}

func (v *Voter) propose(e Entry) error {
	if err := v.mayPropose(); err != nil {
		return err
	}
	if err := v.record.Check(e); err != nil {
		return err
	}
	if len(v.batch) == maxBatch {
		return ErrBusy
	}
	v.batch = append(v.batch, &raftpb.Entry{Data: encode(&e)})
	return nil
}

// proposeBatch gives Raft the entries that came while others were under way. They share one save, so a
// thousand members that start together do not keep the leader from its heartbeats.
func (v *Voter) proposeBatch() bool {
	if !v.leads() {
		v.batch = nil
	}
	if last, _ := v.storage.LastIndex(); len(v.batch) == 0 || last > v.index {
		return false
	}
	batch := v.batch
	v.batch = nil
	return v.raft.Step(&raftpb.Message{Type: raftpb.MsgProp.Enum(), From: new(uint64(v.config.ID)), Entries: batch}) == nil
}

// RemoveVoter orders a voter or a learner out of the group. Any voter takes this order.
func (v *Voter) RemoveVoter(now time.Duration, id ID) (VoterActions, error) {
	return v.order(now, func() error {
		if !v.follows() {
			return v.changePeer(raftpb.ConfChangeRemoveNode, Peer{ID: id})
		}
		_, err := v.record.withPeer(raftpb.ConfChangeRemoveNode, Peer{ID: id})
		if err == nil {
			v.send(v.leader, &eviction{id})
		}
		return err
	})
}

// Switchover orders a shard's primary to hand over to a replica, or with 0 to the best. Any voter
// takes this order.
func (v *Voter) Switchover(now time.Duration, shard ShardID, to ID) (VoterActions, error) {
	return v.order(now, func() error {
		s := v.record.Shard(shard)
		if s == nil || s.Primary == 0 {
			return fmt.Errorf("shard %d has no primary", shard)
		}
		if !slices.ContainsFunc(s.Seats, func(seat Seat) bool {
			return seat.trusted() && seat.ID != s.Primary && seat.Priority != 0 && (to == 0 || to == seat.ID)
		}) {
			return errors.New("the successor must be an in-sync replica whose priority is not 0")
		}
		v.send(s.Primary, &switchover{s.Epoch, to})
		return nil
	})
}

// Force promotes a member that the group would not choose by itself: one of priority 0, or any member
// once all of the in-sync set are back empty or retired. Only the second can lose writes. Any voter
// takes this order.
func (v *Voter) Force(now time.Duration, shard ShardID, member ID) (VoterActions, error) {
	return v.order(now, func() error {
		s := v.record.Shard(shard)
		if s == nil {
			return fmt.Errorf("there is no shard %d", shard)
		}
		able, _ := eligible(s, v.roll(s))
		if !s.abandoned() && !slices.ContainsFunc(able, func(c candidate) bool { return c.ID == member }) {
			return fmt.Errorf("%x is down, leads already, or may lack writes that one of %x holds", member, s.InSync())
		}
		return v.submit(Entry{shard, s.Version, &promote{member, Forced}})
	})
}

// Awaited returns the members for whom a shard that is down waits. If it stays down and waits for no
// one, it needs Force.
func (v *Voter) Awaited(shard ShardID) []ID {
	s := v.record.Shard(shard)
	if s == nil || s.Primary != 0 && !v.Down(s.Primary) {
		return nil
	}
	_, awaited := eligible(s, v.roll(s))
	others, _ := v.record.unheard(s)
	return append(awaited, others...)
}

// Position returns how far a member was last heard to have come.
func (v *Voter) Position(member ID) Position {
	if w := v.members[member]; w != nil && w.report != nil {
		return w.report.Position
	}
	return Position{}
}
