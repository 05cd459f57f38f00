package group

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
)

// A member drives a topology.Member from one goroutine.
type member struct {
	Parts
	id         topology.ID
	node       string // a bare cluster's id for it
	address    topology.Address
	file       *stateFile
	bus        *bus.Bus
	journal    *journal.Journal
	disk       *aof.Log        // nil without appendonly
	reader     *journal.Reader // nil with it
	gate       *journal.Gate
	guard      *guard
	view       atomic.Pointer[view]
	chart      atomic.Pointer[topology.Map]
	acting     atomic.Uint32 // its topology.Role, once the server has taken that up
	promotions promotions
	holds      atomic.Bool // it has data that is the group's
	herald     herald
	writesHeld atomic.Bool

	inbox                chan topology.Message
	refusals             chan topology.ID
	calls                chan func(topology.Moment) topology.Actions
	moved, syncDue, stop signal
	halt                 context.CancelFunc
	ended                chan struct{}

	// The rest is the goroutine's alone, and Leave's when that has ended.
	logic   *topology.Member
	status  topology.Status
	told    news // the herald's last
	log     topology.Log
	shift   int64 // from the journal's offsets to the topology's
	ceiling *int64
	removed bool
	streams [2]string
	opensAt int64 // the end of all that a primary began its epoch with
	sole    bool
	awaited []uint64
	scratch []uint64
}

// A view is what other goroutines may know of a member.
type view struct {
	role  topology.Role
	shard *topology.Shard
}

func newMember(parts Parts, file *stateFile, moved signal, live bool) (*member, error) {
	saved, settings := file.current(), parts.Engine.Config.Current()
	m := &member{
		Parts: parts, id: saved.ID, node: saved.Node, file: file, journal: parts.Engine.Keyspace.Journal(), disk: parts.Store.Log(),
		inbox: make(chan topology.Message, 256), refusals: make(chan topology.ID, 16), ended: make(chan struct{}),
		calls: make(chan func(topology.Moment) topology.Actions),
		moved: moved, syncDue: make(signal, 1), stop: make(signal, 1), streams: saved.Streams,
	}
	m.view.Store(new(view))
	m.herald.enforce = m.enforce
	machine, err := machineID(settings)
	if err != nil {
		return nil, err
	}
	if saved.Name != "" {
		m.address = managed.Address(settings)
	} else if m.address.Name, err = saved.address(settings); err != nil {
		return nil, err
	}
	empty := m.takeCharge(live)
	m.ceiling = firstCeiling(saved, m.Replication.Position(), m.Store.Recovered().Log != nil, empty)
	if m.disk == nil && m.ceiling != nil && *m.ceiling == 0 {
		saved.Topology = nil // it has lost its data, and so must not pass for one that kept a volume
	}
	if err := m.measure(); err != nil {
		return nil, err
	}
	m.logic, err = topology.NewMember(topology.MemberConfig{
		ID: m.id, Shard: saved.Charter.Shard, Run: rand.Uint64() | 1, StaysRemoved: saved.Name != "",
		Profile: topology.Profile{
			Address: m.address, Machine: machine, Card: m.card(),
			Priority: priority(settings), Ephemeral: m.disk == nil,
		},
	}, saved.Topology, m.moment())
	return m, err
}

// machineID returns "" on a system with no boot id. Such members pass for one machine, which costs only syncs.
func machineID(s *config.Settings) (string, error) {
	if s.MachineID != "" {
		return s.MachineID, nil
	}
	id, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(id)), err
}

// takeCharge stops whatever moves the journal, and puts replies under the gate and the guard. A primary that is
// enrolled live holds its clients, since it is about to be promoted.
func (m *member) takeCharge(live bool) (empty bool) {
	m.exclusively(func(tx *keyspace.Tx) {
		var committed int64
		if live {
			_ = m.Replication.AbortFailover(tx) // its only error is that there is none
			m.Replication.Enlist(m.moved.give)
			committed = m.journal.Mark()
		}
		m.gate, m.guard = m.journal.NewGate(committed), newGuard(!tx.Following(), m.Replication.Applied)
		if m.Engine.SetGuard(m.guard); m.guard.leading() {
			m.holdWrites(tx)
		}
		if empty = takeCensus(tx, m.Functions).empty; m.disk == nil {
			m.reader = m.journal.NewWatcher()
		}
	})
	if m.disk != nil {
		m.disk.Enlist(m.moved.give)
	}
	if live && !m.guard.leading() {
		m.standBy(false)
	}
	return empty
}

// release undoes takeCharge, once the member has ended.
func (m *member) release(tx *keyspace.Tx) {
	if m.disk != nil {
		m.disk.Discharge()
	}
	m.Engine.ClearGuard()
	m.guard.set(true, topology.Forever)
	m.gate.Close()
	m.Engine.Resume(tx, command.PausedByGroup)
}

func (m *member) exclusively(work func(*keyspace.Tx)) { m.Engine.Keyspace.Access().Exclusively(work) }

func (m *member) moment() topology.Moment { return topology.Moment{Now: now(), Log: m.log} }

func (m *member) deliver(message topology.Message) {
	select {
	case m.inbox <- message:
	case <-m.ended:
	}
}

func (m *member) refuse(peer topology.ID) {
	select {
	case m.refusals <- peer:
	case <-m.ended:
	}
}

// run returns when the member has stopped, when ctx ends, or with an error that leaves it unable to go on.
func (m *member) run(ctx context.Context) error {
	defer close(m.ended)
	defer m.herald.flush()
	defer m.bus.Close()
	defer func() { m.guard.set(m.guard.leading(), 0) }()
	if m.disk != nil {
		go m.syncOnRequest(ctx)
	} else {
		go m.watchJournal(ctx)
	}
	ticker := time.NewTicker(topology.TickEvery)
	defer ticker.Stop()
	for m.moved.give(); m.status.Role != topology.Stopped; {
		call := m.logic.Tick
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			call = func(at topology.Moment) topology.Actions { return m.logic.Announce(at, m.card()) }
		case <-m.moved:
		case call = <-m.calls:
		case <-m.stop:
			call = m.logic.Stop
		case message := <-m.inbox:
			call = func(at topology.Moment) topology.Actions { return m.logic.Step(at, message) }
		case peer := <-m.refusals:
			call = func(at topology.Moment) topology.Actions { return m.logic.Refused(at, peer) }
		}
		if err := m.measure(); err != nil {
			return err
		}
		if err := m.carryOut(call(m.moment())); err != nil {
			return err
		}
	}
	return nil
}

func (m *member) carryOut(a topology.Actions) error {
	changes := a.Status.Role != m.status.Role || a.Status.Epoch != m.status.Epoch
	if a.Cut {
		m.ceiling = new(a.CutAt)
	}
	if changes && a.Status.Role == topology.Primary {
		m.ceiling = nil
	}
	m.removed = a.Status.Role == topology.Removed
	if a.Save != nil || changes && m.removed {
		if err := m.save(a.Save); err != nil {
			return err
		}
	}
	if shard := m.logic.Shard(); changes || shard != m.view.Load().shard {
		m.learn(a.Status.Role, shard)
	}
	latest := m.news(a.Status)
	if changes {
		if err := m.changeRole(a.Status, latest.View, a.Cut); err != nil {
			return err
		}
	}
	if m.allow(a.Status); changes || latest != m.told {
		if m.told = latest; a.Status.Role != topology.Primary {
			m.Cluster.Foresee(latest.Map)
		}
		m.herald.tell(latest, topology.TickEvery)
	}
	m.acting.Store(uint32(a.Status.Role))
	m.bus.Send(a.Send...)
	return nil
}

// save keeps the topology's last state if it is given none.
func (m *member) save(topologyState []byte) error {
	return m.file.update(func(s *state) {
		s.Removed = s.Removed || m.removed && s.Name != "" // without an operator, it rejoins when it is started again
		if s.Ceiling, s.Streams = m.ceiling, m.streams; topologyState != nil {
			s.Topology = topologyState
			if group := m.logic.Group(); group.ID == s.Charter.Group.ID {
				s.Charter.Group = group // sentinels learn of a rebuild from this
			}
		}
	})
}

func (m *member) learn(role topology.Role, shard *topology.Shard) {
	m.promotions.note(role, shard)
	if m.view.Store(&view{role, shard}); shard == nil {
		return
	}
	book := map[topology.ID]topology.Address{}
	for _, seat := range shard.Seats {
		book[seat.ID] = seat.Address
	}
	m.bus.SetPeers(book)
}
