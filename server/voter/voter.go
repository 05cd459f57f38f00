// Package voter runs a topology.Voter: it feeds it the clock and the bus, saves its state, repeats orders
// until the record shows them, and enrols members that have come back empty. A group may have any number of
// shards. Sentinels, the operator's voters and the voters of a bare cluster are each one Runtime.
//
// # Invariants
//
//   - The state is saved before any message that depends on it leaves. After a failure to save, none does.
//   - The lock is never held across a socket, and no decision waits on DNS.
package voter

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	mathrand "math/rand/v2"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
)

// State is what a voter keeps. Its field names are those of stored files.
type State struct {
	Charter bus.Charter
	Voter   []byte // its Raft log and record; with nil it joins as a learner
}

// ErrLog is in the error of a voter that cannot go on from its State.
var ErrLog = errors.New("the voter cannot follow the group's log")

// Config is what a Runtime needs of its process. Its functions are called with the lock held.
type Config struct {
	Port  *bus.Port
	Dial  dial.Func
	Log   *slog.Logger
	RunID string
	// Address returns where others reach this voter. It may change.
	Address func() topology.Address
	// Save returns when the state is durable.
	Save func(State) error
	// Fail is told why the voter has stopped by itself.
	Fail func(error)
	// Logins returns the users to try when members are enrolled. With nil they are not. It is called with no lock.
	Logins func() []bus.Login
	// Dismissed is told when the group has removed the voter, which has stopped. With nil it joins again as a new one.
	Dismissed func()
	// Observer may be nil.
	Observer Observer
}

// An Observer shows a group to someone. It is called with the lock held, and may call the Runtime.
type Observer interface {
	// Began says that there is a new voter, whose record may be empty.
	Began()
	Ticked()
	Noticed(topology.Event)
	// Changed says that the record is no longer before.
	Changed(before topology.Record)
	// Sought says that a member with no seat has asked for one.
	Sought(address string)
	// Candidates returns more addresses to probe than the members'. A replica there is enrolled in Charter.Shard.
	Candidates() []string
	// Answered says that a member of this group has answered a probe.
	Answered(address string, p Probe)
}

// Unobserved does nothing. An Observer that needs only some of the methods embeds it.
type Unobserved struct{}

func (Unobserved) Began()                  {}
func (Unobserved) Ticked()                 {}
func (Unobserved) Noticed(topology.Event)  {}
func (Unobserved) Changed(topology.Record) {}
func (Unobserved) Sought(string)           {}
func (Unobserved) Candidates() []string    { return nil }
func (Unobserved) Answered(string, Probe)  {}

// Runtime is one process's part in one group. Its methods need the lock, unless they say that they take it.
type Runtime struct {
	sync.Mutex
	config  Config
	ctx     context.Context
	started time.Time
	probing sync.WaitGroup

	state   State
	voter   *topology.Voter // nil while it is in no group
	bus     *bus.Bus
	address topology.Address // its own, as the bus has it
	book    map[topology.ID]topology.Address
	seen    topology.Record
	leader  topology.ID
	changed chan struct{} // closed when either of those changes
	// dismissed is set once the group says that it has removed this voter.
	dismissed bool
	failed    bool
	probes    map[string]*probe
	tendAt    time.Time
}

// New returns a Runtime that is in no group, and lasts until ctx ends.
func New(ctx context.Context, config Config) *Runtime {
	if config.Observer == nil {
		config.Observer = Unobserved{}
	}
	return &Runtime{config: config, ctx: ctx, started: time.Now(), changed: make(chan struct{}), probes: map[string]*probe{}}
}

// Run keeps time until the Runtime ends. It takes the lock.
func (r *Runtime) Run() {
	ticker := time.NewTicker(topology.TickEvery)
	defer ticker.Stop()
	for r.ctx.Err() == nil {
		r.Drive(r.tick)
		select {
		case <-r.ctx.Done():
		case <-ticker.C:
		}
	}
	r.Lock()
	r.Stop()
	r.Unlock()
	r.probing.Wait()
}

// Drive takes the lock and runs work if the voter runs, and reports whether it does.
func (r *Runtime) Drive(work func()) bool {
	r.Lock()
	defer r.Unlock()
	running := r.Running()
	if running {
		work()
	}
	return running
}

// Running reports whether the voter is in a group.
func (r *Runtime) Running() bool { return r.voter != nil && !r.failed && r.ctx.Err() == nil }

// Voter returns the logic, or nil. Whatever actions it returns go to Give.
func (r *Runtime) Voter() *topology.Voter { return r.voter }

// Now is the voter's clock.
func (r *Runtime) Now() time.Duration { return time.Since(r.started) }

// Record is empty until the voter has caught up with the group.
func (r *Runtime) Record() topology.Record {
	if r.voter == nil {
		return topology.Record{}
	}
	return r.voter.Record()
}

// Leader returns the voter that leads, or 0.
func (r *Runtime) Leader() topology.ID {
	if r.voter == nil {
		return 0
	}
	return r.voter.Leader()
}

// NewID returns a random id, for a voter or a group.
func NewID() topology.ID { return topology.ID(mathrand.Uint64()>>1 | 1) }

func voterConfig(group topology.Group, address topology.Address) topology.VoterConfig {
	return topology.VoterConfig{ID: NewID(), Address: address, Group: group, Random: mathrand.Uint64()}
}

// Found returns the state of the one voter of a new group, with a new secret, whose log has some entries.
func Found(address topology.Address, entries ...topology.Entry) (State, error) {
	charter := bus.Charter{Group: topology.Group{ID: uint64(NewID()), Generation: 1}, Secret: make([]byte, 32), Voters: []string{address.Name}}
	rand.Read(charter.Secret)
	config := voterConfig(charter.Group, address)
	state := State{charter, topology.Found(topology.Record{Group: charter.Group}, config.ID, address)}
	voter, err := topology.NewVoter(config, state.Voter, 0)
	if err != nil {
		return State{}, err
	}
	voter.Tick(0) // it elects itself
	for _, entry := range entries {
		actions, err := voter.Propose(0, entry)
		if err = cmp.Or(err, actions.Err); err != nil {
			return State{}, err
		}
		state.Voter = actions.Save
	}
	return state, nil
}

// Start runs a voter, in place of any that runs, from a state that has been saved.
func (r *Runtime) Start(state State) error {
	r.leave()
	voter, err := topology.NewVoter(voterConfig(state.Charter.Group, r.config.Address()), state.Voter, r.Now())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrLog, err)
	}
	r.state, r.voter, r.dismissed, r.failed = state, voter, false, false
	r.seen, r.book, r.tendAt = topology.Record{}, nil, time.Time{}
	r.joinBus()
	r.config.Observer.Began()
	r.observe()
	return nil
}

// Replace is Start from a state that it saves first. A failure goes to Fail as well.
func (r *Runtime) Replace(state State) error {
	r.leave()
	err := r.config.Save(state)
	if err == nil {
		err = r.Start(state)
	}
	if err != nil {
		r.fail(err)
	}
	return err
}

// generationAt numbers generations by the clock. Voters that are lost again soon after a rebuild may have told only
// members that are silent now, and a second generation of that number would reuse its versions and epochs.
func generationAt(now time.Time) uint32 {
	const start = 1767225600 // 2026, so that epochs fit an int64 until 2094
	return uint32(min(max(now.Unix()-start, 0), math.MaxInt32))
}

// Rebuild founds a generation after a record's, with this as its one voter.
func (r *Runtime) Rebuild(charter bus.Charter, record topology.Record) error {
	address := r.config.Address()
	record = record.Rebuilt(generationAt(time.Now()))
	charter.Group, charter.Voters = record.Group, []string{address.Name}
	r.config.Log.Warn("Rebuilding the group by order", "generation", record.Group.Generation)
	return r.Replace(State{charter, topology.Found(record, NewID(), address)})
}

// Stop leaves the Runtime in no group. What was saved stays.
func (r *Runtime) Stop() {
	r.leave()
	for _, p := range r.probes {
		p.stop()
	}
	clear(r.probes)
}

func (r *Runtime) leave() {
	if r.voter != nil {
		r.bus.Close()
		r.voter, r.bus = nil, nil
		r.wake()
	}
}

// fail silences the voter, but leaves it to whoever is using it.
func (r *Runtime) fail(err error) {
	if r.failed = true; r.bus != nil {
		r.bus.Close()
	}
	r.config.Fail(err)
}

func (r *Runtime) tick() {
	peers := r.Record().Peers
	if r.dismissed || len(peers) > 0 && !slices.ContainsFunc(peers, func(p topology.Peer) bool { return p.ID == r.voter.ID() }) {
		if r.config.Dismissed != nil {
			r.Stop()
			r.config.Dismissed()
			return
		}
		r.config.Log.Warn("The group had forgotten this sentinel, which joins it anew")
		_ = r.Replace(State{Charter: r.Charter()}) // Fail is told
		return
	}
	if r.config.Address() != r.address {
		r.joinBus()
	}
	if r.carryOut(r.voter.Tick(r.Now())); !r.Running() {
		return
	}
	r.config.Observer.Ticked()
	if time.Now().After(r.tendAt) {
		r.tendAt = time.Now().Add(RepeatEvery)
		r.keepHints()
		r.tendProbes()
	}
}

func (r *Runtime) joinBus() {
	if r.bus != nil {
		r.bus.Close()
	}
	r.address = r.config.Address()
	r.bus = r.config.Port.Join(bus.Config{
		Charter: r.state.Charter, Dial: r.config.Dial, Log: r.config.Log,
		Self:    bus.Identity{ID: r.voter.ID(), Address: r.address.Name, Hint: r.address.Hint, Voter: true, RunID: r.config.RunID},
		Deliver: func(message topology.Message) { r.Drive(func() { r.deliver(message) }) },
		Refused: func(id topology.ID) { r.Drive(func() { r.refused(id) }) },
	})
	r.bus.SetPeers(AddressBook(r.voter.Record()))
}

func (r *Runtime) deliver(message topology.Message) {
	r.carryOut(r.voter.Step(r.Now(), message))
	if message.To == topology.Seeds && r.book[message.From].Name == "" {
		// A member with no seat has to reach the leader, which it may not know of until it is probed.
		if from := r.bus.Watch(message.From); from.Linked && !from.Voter {
			r.config.Observer.Sought(from.Address)
			r.tendAt = time.Time{}
		}
	}
}

func (r *Runtime) refused(id topology.ID) {
	r.carryOut(r.voter.Refused(r.Now(), id))
	r.probes[r.book[id].Name].hurry() // a member that is back empty is of no use until it is enrolled again
}

// AddressBook returns the address of every voter and member.
func AddressBook(record topology.Record) map[topology.ID]topology.Address {
	book := map[topology.ID]topology.Address{}
	for _, peer := range record.Peers {
		book[peer.ID] = peer.Address
	}
	for _, shard := range record.Shards {
		for _, seat := range shard.Seats {
			book[seat.ID] = seat.Address
		}
	}
	return book
}

func (r *Runtime) carryOut(actions topology.VoterActions) {
	if actions.Err != nil && r.Running() {
		r.fail(fmt.Errorf("%w: %w", ErrLog, actions.Err))
	}
	if actions.Save != nil {
		r.state.Voter = actions.Save
		r.save()
	}
	if !r.Running() {
		return
	}
	r.bus.Send(actions.Send...)
	for _, event := range actions.Events {
		r.dismissed = r.dismissed || event.Kind == topology.Dismissed
		r.logHealth(event)
		r.config.Observer.Noticed(event)
		r.wake()
	}
	r.observe()
}

// logHealth is for clusters, whose members no sentinel's event tells of.
func (r *Runtime) logHealth(event topology.Event) {
	record := r.Record()
	if shard := record.Shard(event.Shard); shard != nil && shard.Clustered && healthNews[event.Kind] != "" {
		r.config.Log.Warn(healthNews[event.Kind], "shard", managed.Index(shard.ID), "member", r.book[event.Member].Name)
	}
}

var healthNews = map[topology.EventKind]string{
	topology.SubjectivelyDown: "A member does not answer",
	topology.SubjectivelyUp:   "A member answers again",
	topology.ObjectivelyDown:  "A quorum of voters finds a primary down",
}

func (r *Runtime) save() {
	if !r.Running() {
		return
	}
	if err := r.config.Save(r.state); err != nil {
		r.fail(err)
	}
}

// observe follows the record: it tells the bus of new addresses, and the rest of what has changed.
func (r *Runtime) observe() {
	before, record := r.seen, r.Record()
	if r.leader != r.Leader() {
		r.leader = r.Leader()
		r.wake()
	}
	newPeers := !slices.Equal(before.Peers, record.Peers)
	if !newPeers && slices.Equal(before.Shards, record.Shards) {
		return
	}
	r.seen, r.book, r.tendAt = record, AddressBook(record), time.Time{}
	r.bus.SetPeers(r.book)
	for _, shard := range record.Shards {
		old := before.Shard(shard.ID)
		if old != shard || newPeers {
			for _, seat := range shard.Seats {
				r.probes[seat.Name].hurry()
			}
		}
		if old != nil && old.Epoch != shard.Epoch && shard.Primary != 0 {
			r.config.Log.Warn("The primary has changed", "shard", managed.Index(shard.ID), "to", shard.Seat(shard.Primary).Name,
				"epoch", uint32(shard.Epoch), "cause", managed.Explain(shard))
		}
	}
	r.config.Observer.Changed(before)
	r.wake()
}

func (r *Runtime) wake() {
	close(r.changed)
	r.changed = make(chan struct{})
}

// Watch returns what the bus knows of a member or another voter.
func (r *Runtime) Watch(id topology.ID) bus.Contact {
	if r.bus == nil {
		return bus.Contact{}
	}
	return r.bus.Watch(id)
}

// Contact describes a voter by its own word, and by the record until there has been a link.
func (r *Runtime) Contact(peer topology.Peer) bus.Contact {
	if peer.ID == r.voter.ID() {
		return bus.Contact{Identity: bus.Identity{Address: r.address.Name, Hint: r.address.Hint}, Linked: true}
	}
	contact := r.bus.Watch(peer.ID)
	contact.Address, contact.RunID = cmp.Or(contact.Address, peer.Name), cmp.Or(contact.RunID, fmt.Sprintf("%040x", uint64(peer.ID)))
	if !contact.Linked {
		contact.Hint = cmp.Or(r.state.Charter.Hints[contact.Address], contact.Hint, peer.Hint)
	}
	return contact
}

// Charter returns the group's charter, with the voters as they are now.
func (r *Runtime) Charter() bus.Charter {
	charter, peers := r.state.Charter, r.Record().Peers
	if len(peers) == 0 {
		return charter
	}
	charter.Voters, charter.Hints = nil, map[string]string{}
	for _, peer := range peers {
		contact := r.Contact(peer)
		if !slices.Contains(charter.Voters, contact.Address) {
			charter.Voters = append(charter.Voters, contact.Address)
		}
		if contact.Hint != "" && (contact.Linked || charter.Hints[contact.Address] == "") {
			charter.Hints[contact.Address] = contact.Hint
		}
	}
	return charter
}

// keepHints saves where the other voters are, since the record has only where they were when they joined.
func (r *Runtime) keepHints() {
	if hints := r.Charter().Hints; !maps.Equal(hints, r.state.Charter.Hints) {
		r.state.Charter.Hints = hints
		r.save()
	}
}

// Direct tells a voter where others are: the seeds, which matter until it has a record, and any process's hint.
func (r *Runtime) Direct(seeds []string, hints map[string]string) {
	if len(seeds) > 0 && len(r.Record().Peers) == 0 {
		r.state.Charter.Voters = seeds
		r.bus.SetSeeds(seeds)
	}
	r.bus.AddHints(hints)
	for address := range hints {
		r.probes[address].hurry()
	}
}
