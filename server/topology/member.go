package topology

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

// MemberConfig describes one process of a data member.
type MemberConfig struct {
	ID    ID
	Shard ShardID
	Profile
	Run uint64 // random, not 0, and new at each start
	// StaysRemoved keeps a member that lost its seat while it was away from taking a new one, and so from being
	// refilled over writes that only it may have.
	StaysRemoved bool
}

// Moment is what the runtime sees as it calls a Member.
type Moment struct {
	// Now is a clock that never goes back and that runs while the machine sleeps: CLOCK_BOOTTIME.
	Now time.Duration
	// Log.End must be exact unless Status.Writable is set: a replica does not append during a call.
	Log Log
}

// Role is what a member does in its shard.
type Role uint8

const (
	Waiting Role = iota // for a seat, a primary, or the primary's first word
	Primary
	Replica
	Removed // retired, or replaced by another process with its ID
	Stopped // the process may exit
)

// Status is what the runtime may do until the next call.
type Status struct {
	Role Role
	// Epoch is that of a Primary or Replica, and 0 otherwise. A replica appends only the stream of this
	// epoch's primary. When it changes, replies still held are never sent: their connections close.
	Epoch Epoch
	// Mark is the commit mark, for journal.Gate. A replica applies its log up to it. Memory that is
	// ahead of it, as after a start or a demotion, must not be read until it catches up.
	Mark int64
	// Writable lets a primary run writes. When it goes off, those that are running end before the next call.
	Writable bool
	// ReadUntil is the end of a primary's lease. A read, or a write that changed nothing, counts only
	// if the clock is before it after the command has run. Its reply still waits for Mark.
	ReadUntil time.Duration
	// Sync asks for the log to be synced as soon as it is written.
	Sync bool
	// Move, unless 0, is the shard's open move, and lets a primary of either side begin its part in it.
	Move MoveID
}

// Actions are carried out in the order of their fields, each finished before the next begins and all
// before the next call. A process that cannot cut or save must exit.
type Actions struct {
	// Cut asks for the log to be cut at CutAt, durably. Memory that is ahead of it is reloaded.
	Cut   bool
	CutAt int64
	// Save, unless nil, durably and atomically replaces the state to give NewMember.
	Save   []byte
	Status Status
	Send   []Message // valid until the next call
}

// Member is a data member's part in the protocol. It is not safe for concurrent use.
type Member struct {
	config MemberConfig
	state  memberState
	clock  stopwatch
	log    Log
	mark   int64
	dirty  bool // state is not saved
	out    Actions
	told   Status // by the last call

	seated  bool // the record names this process
	removed bool
	lead    *leadership
	follow  *following

	leaseWait  time.Duration
	grantEnds  time.Duration // when every lease that it may have granted is over
	grantEpoch Epoch         // the latest of them

	voters     []voterContact
	voterCount int
	askAt      time.Duration

	atlas               atlas
	weighAt, announceAt time.Duration

	wroteAt, syncedAt time.Duration // when the disk last kept up

	stop      stopStage
	stopUntil time.Duration
}

type voterContact struct {
	id ID
	contact
	absent []ID // whom it doubts
}

type stopStage uint8

const (
	running  stopStage = iota
	leaving            // handing over, then leaving the in-sync set
	flushing           // it has no role, and syncs its log
	stopped
)

// NewMember starts a member from the last Actions.Save, or from nil.
func NewMember(config MemberConfig, saved []byte, at Moment) (*Member, error) {
	if config.ID == 0 || config.Run == 0 {
		return nil, errors.New("a member needs an id and a run that are not 0")
	}
	m := &Member{
		config: config, state: memberState{ID: config.ID}, clock: stopwatch{now: at.Now}, log: at.Log,
		leaseWait: leaseWait, grantEnds: at.Now + leaseWait,
	}
	if saved == nil {
		return m, nil
	}
	if err := unseal(saved, "member state", &m.state); err != nil {
		return nil, err
	}
	if s := m.state.Shard; m.state.ID != config.ID || s != nil && s.ID != config.Shard {
		return nil, fmt.Errorf("the state is that of member %x, or of another shard", m.state.ID)
	}
	m.state.Clean = m.state.Clean && m.state.CleanEnd == at.Log.End
	m.removed = m.state.Deleted
	return m, nil
}

// Group returns the group to which the member is bound, which is zero until a voter has spoken to it.
func (m *Member) Group() Group { return m.state.Group }

// Shard returns the newest record that the member has, or nil.
func (m *Member) Shard() *Shard { return m.state.Shard }

// Remembered is Shard, or while a rebuilt group has sent no record, the last of an earlier generation.
func (m *Member) Remembered() *Shard { return cmp.Or(m.state.Shard, m.state.Recalls) }

// Superseded reports whether the member's own records prove that it was removed with no acknowledged write that
// others lack. They do not if it was given up while it was away, as for a forced promotion.
func (m *Member) Superseded() bool {
	s, history := m.state.Shard, m.state.History
	if s == nil || len(history) == 0 {
		return false
	}
	seat, last := s.Seat(m.config.ID), history[len(history)-1].Epoch
	if m.state.Deleted && seat != nil {
		return !seat.Retired && len(s.Slots) == 0 && s.Move == nil
	}
	// The primary of its log's last epoch has dropped it, or the one to which that handed over.
	return seat == nil && s.Primary != 0 && (s.Epoch == last || s.Epoch == last+1 && s.Released == last)
}

// recalledSlots returns the last record of an earlier generation, if that told of slots.
func (m *Member) recalledSlots() *Shard {
	if s := m.state.Recalls; s != nil && (s.Clustered || len(s.deeds) > 0) {
		return s
	}
	return nil
}

// Tick is called every TickEvery, and whenever the log has moved.
func (m *Member) Tick(at Moment) Actions {
	m.begin(at)
	return m.finish()
}

// Refused reports that a peer refused a connection, or closed one before the handshake.
func (m *Member) Refused(at Moment, peer ID) Actions {
	m.begin(at)
	if r := m.lead.replica(peer); r != nil {
		r.refused = true
	}
	return m.finish()
}

// Stop hands over, leaves the in-sync set and syncs the log; then the role is Stopped. It waits for
// others no longer than twice DownAfter.
func (m *Member) Stop(at Moment) Actions {
	m.begin(at)
	if m.stop == running {
		m.stop, m.stopUntil = leaving, m.clock.awake+2*m.downAfter()
		if m.follow != nil {
			m.acknowledge()
		}
	}
	return m.finish()
}

// Step takes a message from the bus.
func (m *Member) Step(at Moment, msg Message) Actions {
	m.begin(at)
	if msg.To != m.config.ID || m.stop >= flushing || !m.admit(msg) {
		return m.finish()
	}
	switch body := msg.body.(type) {
	case *ping:
		m.heardVoter(msg.From, int(body.Voters))
		m.learn(body.Shard)
		m.report(msg.From)
	case *update:
		m.learn(body.Shard)
	case *chart:
		m.onChart(body)
	case *absent:
		m.onAbsent(msg.From, body)
	case *deleted:
		if s := m.state.Shard; s != nil && s.Version <= body.Floor {
			m.dissolve()
		}
	case *beat:
		m.relay(msg.From, body.Version)
		m.onBeat(msg.From, body)
	case *ack:
		m.relay(msg.From, body.Version)
		m.onAck(msg.From, body)
	case *switchover:
		if m.lead != nil && body.Epoch == m.state.Shard.Epoch {
			m.beginHandover(body.To)
		}
	}
	return m.finish()
}

func (m *Member) begin(at Moment) {
	m.clock.set(at.Now)
	if m.log.Written == m.log.End || at.Log.Written > m.log.Written {
		m.wroteAt = m.clock.awake
	}
	if !m.told.Sync || m.log.Synced == m.log.End || at.Log.Synced > m.log.Synced {
		m.syncedAt = m.clock.awake
	}
	m.log = at.Log
	m.out = Actions{Send: m.out.Send[:0]}
}

func (m *Member) finish() Actions {
	switch {
	case m.lead != nil:
		m.runPrimary()
	case m.follow != nil:
		m.runReplica()
	case !m.seated && !m.removed && m.stop == running && m.clock.due(&m.askAt, beatEvery):
		m.askForSeat()
	}
	if idle := m.lead == nil && m.follow == nil; m.seated && (idle || !m.hearsMajority()) && m.clock.due(&m.askAt, pingEvery) {
		m.report(Seeds) // a rebuilt group may not know of this member
	}
	if m.clustered() {
		m.runCluster()
	}
	m.runStop()
	if m.dirty {
		m.out.Save, m.dirty = seal(&m.state), false
	}
	m.told = m.status()
	m.out.Status = m.told
	return m.out
}

func (m *Member) status() Status {
	status := Status{Mark: m.mark, Sync: m.stop == flushing}
	switch {
	case m.stop == stopped:
		status.Role = Stopped
	case m.removed:
		status.Role = Removed
	case m.lead != nil:
		status.Role, status.Epoch = Primary, m.state.Shard.Epoch
		status.Writable, status.ReadUntil, status.Sync = m.writable(), m.readUntil(), m.mustSync()
		if move := m.lead.moving; move != nil && move.known {
			status.Move = move.id
		}
	case m.follow != nil:
		status.Role, status.Epoch, status.Sync = Replica, m.state.Shard.Epoch, m.state.Shard.Durability == Strict
	}
	return status
}

func (m *Member) downAfter() time.Duration {
	if m.state.Shard == nil {
		return DefaultDownAfter
	}
	return m.state.Shard.DownAfter
}

func (m *Member) send(to ID, body coded) {
	m.out.Send = append(m.out.Send, Message{Group: m.state.Group, From: m.config.ID, To: to, body: body})
}

// admit reports whether a message is from the member's group. A voter's ping binds a member that has
// none, and moves one to a later generation.
func (m *Member) admit(msg Message) bool {
	own := m.state.Group
	_, pinged := msg.body.(*ping)
	switch {
	case msg.Group == own:
		return own != Group{}
	case !pinged:
		return false
	case own != Group{} && (msg.Group.ID != own.ID || msg.Group.Generation < own.Generation):
		m.send(msg.From, &bound{})
		return false
	}
	if s := m.state.Shard; s != nil && m.recalledSlots() == nil {
		m.state.Recalls = s
	}
	m.state.Group, m.state.Shard, m.dirty = msg.Group, nil, true
	m.seated, m.voters, m.atlas = false, nil, atlas{}
	m.resign()
	return true
}

func (m *Member) resign() { m.lead, m.follow = nil, nil }

// dissolve ends the membership of a shard that was deleted, for this start and any later.
func (m *Member) dissolve() {
	m.dirty = m.dirty || !m.state.Deleted
	m.state.Deleted, m.removed, m.seated = true, true, false
	m.resign()
}

func (m *Member) absentFor(voter ID) []ID {
	for _, v := range m.voters {
		if v.id == voter {
			return v.absent
		}
	}
	return nil
}

func (m *Member) heardVoter(id ID, count int) {
	heard := voterContact{id, contact{heard: m.clock.awake}, m.absentFor(id)}
	m.voters = slices.DeleteFunc(m.voters, func(v voterContact) bool {
		return v.id == id || v.down(&m.clock, m.downAfter())
	})
	m.voters, m.voterCount = append(m.voters, heard), count
}

func (m *Member) hearsMajority() bool {
	n := 0
	for _, v := range m.voters {
		if !v.down(&m.clock, m.downAfter()) {
			n++
		}
	}
	return n > m.voterCount/2
}

// diskStalled returns how long the log has had work to do and done none.
func (m *Member) diskStalled() time.Duration { return m.clock.awake - min(m.wroteAt, m.syncedAt) }

func (m *Member) report(voter ID) {
	if m.diskStalled() > m.downAfter()/2 {
		return // a hung disk is silence
	}
	r := &report{Shard: m.config.Shard, Position: m.state.History.position(m.log.End), Stopping: m.stop != running}
	if m.state.Shard != nil {
		r.Version = m.state.Shard.Version
	}
	if m.seated {
		r.Run = m.config.Run
	}
	if m.clustered() {
		r.Charted, r.Absent = m.atlas.revision, digest(m.absentFor(voter))
	}
	m.send(voter, r)
}

func (m *Member) propose(change Change) {
	m.submit(Entry{m.config.Shard, m.state.Shard.Version, change})
}

func (m *Member) submit(e Entry) {
	p := &proposal{e}
	for _, v := range m.voters {
		m.send(v.id, p)
	}
}

func (m *Member) askForSeat() {
	m.report(Seeds)
	if m.state.Shard == nil {
		if old := m.recalledSlots(); old != nil {
			m.submit(Entry{Shard: m.config.Shard, Change: &restore{old}})
		}
		return
	}
	r := &register{
		Member: m.config.ID, Profile: m.config.Profile, Run: m.config.Run,
		Blank: m.state.Started == 0 && m.log.End == 0, Knew: m.state.Knew, Recalls: m.recalledSlots(),
	}
	if !m.clustered() {
		r.Card = Card{}
	}
	if m.state.Clean {
		r.Clean = m.state.Started
	}
	m.propose(r)
}

func (m *Member) relay(to ID, has Version) {
	if s := m.state.Shard; s != nil && has < s.Version {
		m.send(to, &update{s})
	}
}

// learn acts on a record of the shard, if it is newer.
func (m *Member) learn(s *Shard) {
	old := m.state.Shard
	if s == nil || s.ID != m.config.Shard || old != nil && s.Version <= old.Version {
		return
	}
	if m.state.Deleted || old != nil && s.base != old.base {
		m.dissolve() // another shard has been made with the id
		return
	}
	m.state.Shard, m.dirty, m.askAt, m.announceAt, m.atlas.drawn = s, true, 0, 0, nil
	seat := s.Seat(m.config.ID)
	if m.removed || seat == nil || seat.Retired || seat.Run != m.config.Run {
		dropped := seat == nil && old != nil && old.Seat(m.config.ID) != nil && m.state.Started != 0
		m.removed = m.removed || m.seated || seat != nil && seat.Retired || dropped && m.config.StaysRemoved
		m.seated = false
		m.resign()
		return
	}
	if !m.seated {
		m.seated, m.grantEpoch = true, s.Epoch
		m.state.Started, m.state.Clean, m.state.Recalls = seat.Started, false, nil
	}
	m.state.Knew = s.seats(func(seat *Seat) bool { return !seat.Retired })
	if old == nil || s.Epoch != old.Epoch || s.Primary != old.Primary {
		m.resign()
	}
	if s.Primary == m.config.ID {
		m.leadUnder(s)
	} else if m.follow != nil && s.Clustered {
		m.acknowledge() // a move, or its own admission, may be waiting for it to have this version
	}
}

func (m *Member) runStop() {
	if m.stop == leaving && (m.clock.awake >= m.stopUntil || m.hasLeft()) {
		m.stop = flushing
		m.resign()
		return // writes may still be running, so the log's end is known only at the next call
	}
	if m.stop == flushing && m.log.Synced == m.log.End {
		m.stop = stopped
		if m.seated {
			m.state.Clean, m.state.CleanEnd, m.dirty = true, m.log.End, true
		}
	}
}

func (m *Member) hasLeft() bool {
	if m.lead != nil {
		return m.lead.handover == nil && m.successor(0) == nil && !m.told.Writable && m.told.Mark >= m.log.End
	}
	return !m.seated || m.state.Shard.Primary == 0 || !m.state.Shard.Seat(m.config.ID).InSync
}
