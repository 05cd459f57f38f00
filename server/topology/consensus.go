package topology

import (
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"time"

	"go.etcd.io/raft/v3"
	"go.etcd.io/raft/v3/raftpb"
)

// keptEntries is how far a voter may lag before it is sent the whole record.
const keptEntries = 16

// quietLogger keeps Raft's panics and drops its commentary.
type quietLogger struct{ raft.Logger }

func (quietLogger) Debugf(string, ...any) {}
func (quietLogger) Infof(string, ...any)  {}

func (r *Record) confState() *raftpb.ConfState {
	conf := &raftpb.ConfState{}
	for _, p := range r.Peers {
		if p.Learner {
			conf.Learners = append(conf.Learners, uint64(p.ID))
		} else {
			conf.Voters = append(conf.Voters, uint64(p.ID))
		}
	}
	return conf
}

// recordStorage makes a snapshot only when Raft asks for one, from the record as it then is.
type recordStorage struct {
	*raft.MemoryStorage
	voter *Voter
}

func (s recordStorage) Snapshot() (*raftpb.Snapshot, error) {
	v := s.voter
	return &raftpb.Snapshot{
		Data:     encode(&v.record),
		Metadata: &raftpb.SnapshotMetadata{Index: new(v.index), Term: new(v.term), ConfState: v.record.confState()},
	}, nil
}

func (v *Voter) startRaft(state voterState) error {
	v.storage, v.index, v.term = raft.NewMemoryStorage(), state.Index, state.Term
	v.adopt(state.Record)
	v.charts.pruned = v.index
	storage := recordStorage{v.storage, v}
	snapshot, err := storage.Snapshot()
	err = errors.Join(err, v.storage.ApplySnapshot(snapshot), v.storage.SetHardState(state.Hard), v.storage.Append(state.Entries))
	if err != nil {
		return err
	}
	v.campaignAt = leaderSilence + v.jitter()
	if v.record.voters() == 1 {
		v.campaignAt = 0
	}
	v.raft, err = raft.NewRawNode(&raft.Config{
		ID: uint64(v.config.ID), Storage: storage, Applied: state.Index,
		HeartbeatTick: 1, ElectionTick: 5, CheckQuorum: true, PreVote: true,
		MaxSizePerMsg: 1 << 20, MaxInflightMsgs: 64, MaxUncommittedEntriesSize: 1 << 20,
		DisableProposalForwarding: true, StepDownOnRemoval: true,
		Logger: quietLogger{&raft.DefaultLogger{Logger: log.New(io.Discard, "", 0)}},
	})
	return err
}

func (v *Voter) jitter() time.Duration { return time.Duration(v.random.Int64N(int64(electionJitter))) }

// tickRaft ticks only a leader. Raft draws its election timeouts from the system's random source and
// counts them in whole ticks, so a follower's timer is kept here, where a seed decides it and a refused
// connection can cut it short. Raft's errors mean that a request was dropped, and the timer repeats it.
func (v *Voter) tickRaft() {
	if v.leads() {
		if v.clock.due(&v.raftBeatAt, beatEvery) {
			v.raft.Tick()
			v.tendPeers()
		}
		v.campaignAt = v.clock.awake + leaderSilence
		return
	}
	if p := v.peers[v.leader]; v.leader != 0 && (p == nil || p.refused || v.clock.awake-p.ledAt >= leaderSilence) {
		_ = v.raft.ForgetLeader()
	}
	if v.clock.awake >= v.campaignAt && v.record.votes(v.config.ID) {
		v.campaignAt = v.clock.awake + beatEvery + v.jitter()
		_ = v.raft.Campaign()
	}
}

func (v *Voter) stepRaft(from ID, m *raftpb.Message) {
	if m.GetFrom() != uint64(from) || m.GetTo() != uint64(v.config.ID) || m.GetTerm() == 0 {
		return
	}
	p := v.peers[from]
	if p == nil {
		p = &peerWatch{}
		if m.GetType() == raftpb.MsgPreVote {
			v.send(from, &dismissal{v.index})
		}
	}
	p.contact = contact{heard: v.clock.awake}
	fromLeader := false
	switch m.GetType() {
	case raftpb.MsgHeartbeat, raftpb.MsgApp, raftpb.MsgSnap:
		fromLeader = true
	case raftpb.MsgPreVote, raftpb.MsgVote:
		v.tickRaft() // a leader that has fallen silent since the last tick must not cost the candidate its vote
	case raftpb.MsgAppResp, raftpb.MsgHeartbeatResp, raftpb.MsgPreVoteResp, raftpb.MsgVoteResp, raftpb.MsgTimeoutNow:
	default:
		return
	}
	if last, _ := v.storage.LastIndex(); m.GetType() == raftpb.MsgHeartbeat && m.GetCommit() > last {
		v.out.Err = errors.New("the Raft log has lost entries, as on a restored volume: start this voter with no state")
		return
	}
	term := v.raft.BasicStatus().GetTerm()
	if v.raft.Step(m) != nil {
		return // an answer from a voter that has been removed
	}
	status := v.raft.BasicStatus()
	if fromLeader && status.Lead == uint64(from) {
		p.ledAt, v.campaignAt = v.clock.awake, v.clock.awake+leaderSilence+v.jitter()
	} else if m.GetType() == raftpb.MsgVote && status.GetVote() == uint64(from) {
		v.campaignAt = v.clock.awake + leaderSilence + v.backoff() + v.jitter()
	} else if status.GetTerm() > term && status.RaftState == raft.StateCandidate {
		v.campaignAt += v.backoff()
	}
}

// backoff gives an election longer for each term that has passed with nothing committed. Where a vote takes
// longer than the usual timeout to be saved and to arrive, no one would otherwise ever win.
func (v *Voter) backoff() time.Duration {
	fruitless := int64(v.raft.BasicStatus().GetTerm()-v.term) - 4 // the first few may be split votes, which are best repeated at once
	return time.Duration(min(max(fruitless, 0), maxBackoff)) * beatEvery
}

// drainRaft does all that Raft has ready. Nothing leaves before VoterActions.Save is durable, so Raft
// can be told at once that it is.
func (v *Voter) drainRaft() error {
	save := false
	for v.raft.HasReady() || v.proposeBatch() {
		ready := v.raft.Ready()
		if ready.SoftState != nil {
			v.leader = ID(ready.Lead)
		}
		if err := v.store(ready); err != nil {
			return err
		}
		save = save || ready.MustSync || !raft.IsEmptySnap(ready.Snapshot)
		for _, e := range ready.CommittedEntries {
			if err := v.applyRaft(e); err != nil {
				return fmt.Errorf("entry %d of the Raft log: %w", e.GetIndex(), err)
			}
			save = save || e.GetType() == raftpb.EntryConfChange
		}
		v.raft.Advance(ready)
		for _, m := range ready.Messages {
			v.send(ID(m.GetTo()), &consensus{m})
			if m.GetType() == raftpb.MsgSnap {
				v.raft.ReportSnapshot(m.GetTo(), raft.SnapshotFinish) // if it is lost, the next probe finds out
			}
		}
	}
	if save {
		return v.save()
	}
	return nil
}

func (v *Voter) store(ready raft.Ready) error {
	if snapshot := ready.Snapshot; !raft.IsEmptySnap(snapshot) {
		var record Record
		if err := decode(snapshot.GetData(), "snapshot", &record); err != nil {
			return err
		}
		if err := v.storage.ApplySnapshot(snapshot); err != nil {
			return err
		}
		v.index, v.term = snapshot.GetMetadata().GetIndex(), snapshot.GetMetadata().GetTerm()
		v.adopt(record)
		v.charts.pruned = v.index // a shard may have come and gone unseen
	}
	if !raft.IsEmptyHardState(ready.HardState) {
		if err := v.storage.SetHardState(ready.HardState); err != nil {
			return err
		}
	}
	return v.storage.Append(ready.Entries)
}

func (v *Voter) applyRaft(e *raftpb.Entry) error {
	v.index, v.term = e.GetIndex(), e.GetTerm()
	if e.GetType() == raftpb.EntryConfChange {
		return v.applyPeerChange(e.GetData())
	}
	if len(e.GetData()) == 0 {
		return nil
	}
	var entry Entry
	if err := decode(e.GetData(), "entry", &entry); err != nil {
		return err
	}
	if record, lost := v.record.apply(entry); lost == nil {
		v.adopt(record)
	}
	return nil
}

func (v *Voter) unapplied() ([]*raftpb.Entry, error) {
	last, err := v.storage.LastIndex()
	if err != nil || last <= v.index {
		return nil, err
	}
	return v.storage.Entries(v.index+1, last+1, math.MaxUint64)
}

func (v *Voter) save() error {
	state := voterState{ID: v.config.ID, Record: v.record, Index: v.index, Term: v.term}
	var err error
	if state.Hard, _, err = v.storage.InitialState(); err != nil {
		return err
	}
	if state.Entries, err = v.unapplied(); err != nil {
		return err
	}
	v.out.Save = seal(&state)
	if first, _ := v.storage.FirstIndex(); v.index > first+2*keptEntries {
		return v.storage.Compact(v.index - keptEntries)
	}
	return nil
}
