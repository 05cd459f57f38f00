package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/topology"
)

// A monitor is a sentinel's part in the group of one master.
type monitor struct {
	sentinel *Sentinel
	name     string
	log      *slog.Logger
	started  time.Time
	ctx      context.Context
	stop     context.CancelFunc
	stopped  chan struct{}
	probing  sync.WaitGroup

	configured atomic.Pointer[masterConf]

	mu      sync.Mutex
	state   state
	voter   *topology.Voter // nil until the group is met
	bus     *bus.Bus
	address string // its own, as the bus has it
	trouble error  // why the group is not met
	// dismissed is set once the group says that it has removed this voter.
	dismissed bool
	probes    map[string]*probe
	heardOf   map[string]time.Time // when a member last listed a replica
	told      told
	orders    orders
}

func newMonitor(s *Sentinel, c masterConf) (*monitor, error) {
	m := &monitor{
		sentinel: s, name: c.name, log: s.log.With("master", c.name), started: time.Now(), stopped: make(chan struct{}),
		probes: map[string]*probe{}, heardOf: map[string]time.Time{},
	}
	m.configured.Store(&c)
	m.told = told{since: m.started, down: map[topology.ID]time.Time{}}
	var err error
	if m.state, err = s.store.load(c.name); err != nil {
		return nil, err
	}
	m.ctx, m.stop = context.WithCancel(s.ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.state.Met != c.address {
		m.state.Met, m.state.Primary = "", c.address
	}
	if m.alert("+monitor", "%s quorum %d", m.describePrimary(), c.Quorum); m.state.Met == "" {
		return m, nil
	}
	if err := m.takePart(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.store.path(c.name), err)
	}
	return m, nil
}

func (m *monitor) conf() masterConf { return *m.configured.Load() }

func (m *monitor) now() time.Duration { return time.Since(m.started) }

func (m *monitor) run() {
	defer close(m.stopped)
	ticker := time.NewTicker(topology.TickEvery)
	defer ticker.Stop()
	for m.ctx.Err() == nil {
		if !m.drive(m.tick) {
			m.meet()
		}
		select {
		case <-m.ctx.Done():
		case <-ticker.C:
		}
	}
	m.mu.Lock()
	m.leave()
	m.mu.Unlock()
	m.probing.Wait()
}

// drive runs work under the lock if the voter runs, and reports whether it does.
func (m *monitor) drive(work func()) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	running := m.voter != nil && m.ctx.Err() == nil
	if running {
		work()
	}
	return running
}

func (m *monitor) tick() {
	peers := m.record().Peers
	if m.dismissed || len(peers) > 0 && !slices.ContainsFunc(peers, func(p topology.Peer) bool { return p.ID == m.voter.ID() }) {
		m.log.Warn("The group had forgotten this sentinel, which joins it anew")
		charter := m.state.Charter
		charter.Voters = m.voterAddresses()
		m.restart(charter, nil)
		return
	}
	if m.ownAddress() != m.address {
		m.joinBus()
	}
	m.carryOut(m.voter.Tick(m.now()))
	m.watchPeers()
	m.tendProbes()
	m.tendOrders()
}

// takePart starts the voter of the group in the state.
func (m *monitor) takePart() error {
	group := m.state.Charter.Group
	if other, taken := m.sentinel.groups.LoadOrStore(group.ID, m); taken {
		return fmt.Errorf("its servers are monitored already, as %s", other.(*monitor).name)
	}
	voter, err := topology.NewVoter(m.voterConfig(group), m.state.Voter, m.now())
	if err != nil {
		m.sentinel.groups.Delete(group.ID)
		return err
	}
	m.voter, m.trouble, m.dismissed, m.told.record = voter, nil, false, topology.Record{}
	m.joinBus()
	m.observe()
	return nil
}

func (m *monitor) voterConfig(group topology.Group) topology.VoterConfig {
	return topology.VoterConfig{ID: randomID(), Address: topology.Address{Name: m.ownAddress()}, Group: group, Random: rand.Uint64()}
}

func randomID() topology.ID { return topology.ID(rand.Uint64()>>1 | 1) }

// leave stops the voter, and keeps its state.
func (m *monitor) leave() {
	if m.voter != nil {
		m.bus.Close()
		m.sentinel.groups.CompareAndDelete(m.state.Charter.Group.ID, m)
		m.voter, m.bus, m.orders = nil, nil, orders{}
	}
}

// restart replaces the voter with one of another state, or with nil with a new learner.
func (m *monitor) restart(charter bus.Charter, voter []byte) {
	m.leave()
	m.state.Charter, m.state.Voter, m.told.odown = charter, voter, time.Time{}
	clear(m.told.down)
	m.save()
	if err := m.takePart(); err != nil {
		m.sentinel.fail(fmt.Errorf("%s: %w", m.name, err))
	}
}

func (m *monitor) ownAddress() string {
	c := m.sentinel.conf.Load()
	port := cmp.Or(c.announcePort, dial.OwnPort(m.sentinel.settings.Current()))
	return net.JoinHostPort(cmp.Or(c.announceIP, m.state.OwnHost), strconv.Itoa(port))
}

func (m *monitor) joinBus() {
	if m.bus != nil {
		m.bus.Close()
	}
	s := m.sentinel
	m.address = m.ownAddress()
	m.bus = s.port.Join(bus.Config{
		Charter: m.state.Charter, Self: bus.Identity{ID: m.voter.ID(), Address: m.address, Voter: true, RunID: s.id}, Dial: s.dial, Log: m.log,
		Deliver: func(message topology.Message) { m.drive(func() { m.deliver(message) }) },
		Refused: func(id topology.ID) { m.drive(func() { m.refused(id) }) },
	})
	m.bus.SetPeers(addressBook(m.voter.Record()))
}

func (m *monitor) deliver(message topology.Message) {
	m.carryOut(m.voter.Step(m.now(), message))
	if message.To == topology.Seeds && m.seat(message.From) == nil {
		// A member with no seat has to reach the leader, which it may not know of until it is probed.
		if from := m.bus.Watch(message.From); from.Linked && !from.Voter {
			m.hearOf([]string{from.Address})
		}
	}
}

func (m *monitor) refused(id topology.ID) {
	m.carryOut(m.voter.Refused(m.now(), id))
	if seat := m.seat(id); seat != nil {
		m.probes[seat.Name].hurry() // a member that is back empty takes writes until it is enrolled again
	}
}

func addressBook(record topology.Record) map[topology.ID]topology.Address {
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

func (m *monitor) carryOut(actions topology.VoterActions) {
	if actions.Err != nil {
		m.sentinel.fail(fmt.Errorf("%s, the state of %s: %w", m.sentinel.store.path(m.name), m.name, actions.Err))
		return
	}
	if actions.Save != nil {
		m.state.Voter = actions.Save
		m.save()
	}
	if m.ctx.Err() != nil {
		return
	}
	m.bus.Send(actions.Send...)
	for _, event := range actions.Events {
		m.tell(event)
	}
	m.observe()
}

// save ends the sentinel, and with it m.ctx, if it fails.
func (m *monitor) save() {
	if m.ctx.Err() != nil {
		return
	}
	if err := m.sentinel.store.save(m.state); err != nil {
		m.sentinel.fail(fmt.Errorf("cannot save the state of %s: %w", m.name, err))
	}
}

// record is empty until the voter has caught up with the group.
func (m *monitor) record() topology.Record {
	if m.voter == nil {
		return topology.Record{}
	}
	return m.voter.Record()
}

// shard returns nil while the record is empty.
func (m *monitor) shard() *topology.Shard {
	record := m.record()
	return record.Shard(m.state.Charter.Shard)
}

func (m *monitor) seats() []topology.Seat {
	if shard := m.shard(); shard != nil {
		return shard.Seats
	}
	return nil
}

func (m *monitor) seat(id topology.ID) *topology.Seat {
	if shard := m.shard(); shard != nil {
		return shard.Seat(id)
	}
	return nil
}
