package sentinel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

// rememberFor is how long a replica that no member lists any more may still be enrolled.
const rememberFor = time.Minute

// A monitor is a sentinel's part in the group of one master. It is the voter.Observer of that group.
type monitor struct {
	sentinel *Sentinel
	log      *slog.Logger
	ctx      context.Context
	stop     context.CancelFunc
	stopped  chan struct{}
	group    *voter.Runtime

	configured atomic.Pointer[masterConf]

	// The group's lock guards the rest.
	name    string // it changes only under an operator
	state   state
	trouble error                // why the group is not met
	heardOf map[string]time.Time // when a member last listed a replica
	told    told
	orders  orders
}

// newMonitor returns a monitor whose voter has not started.
func newMonitor(s *Sentinel, c masterConf, log *slog.Logger) *monitor {
	m := &monitor{sentinel: s, name: c.name, log: log, stopped: make(chan struct{}), heardOf: map[string]time.Time{}}
	m.configured.Store(&c)
	m.told = told{since: time.Now(), down: map[topology.ID]time.Time{}}
	m.ctx, m.stop = context.WithCancel(s.ctx)
	config := voter.Config{
		Port: s.port, Dial: s.dial, Log: log, RunID: s.id, Address: m.ownAddress, Logins: m.logins, Observer: m, Fail: m.fail,
		Save: func(next voter.State) error {
			m.state.State = next
			return s.store.save(m.state)
		},
	}
	if s.isManaged() {
		config.Dismissed = m.dismissed
	}
	m.group = voter.New(m.ctx, config)
	return m
}

// resume goes on with the group that the monitor has met before, if there is one.
func (m *monitor) resume() (err error) {
	m.group.Lock()
	defer m.group.Unlock()
	if m.state, err = m.sentinel.store.load(m.name); err != nil {
		return err
	}
	c := m.conf()
	if m.state.Met != c.address {
		m.state.Met, m.state.Primary = "", c.address
	}
	if m.alert("+monitor", "%s quorum %d", m.describePrimary(), c.Quorum); m.state.Met == "" {
		return nil
	}
	if err := m.takePart(); err != nil {
		return fmt.Errorf("%s: %w", m.sentinel.store.path(m.name), err)
	}
	return nil
}

func (m *monitor) conf() masterConf { return *m.configured.Load() }

func (m *monitor) run() {
	defer close(m.stopped)
	var running sync.WaitGroup
	running.Go(m.group.Run)
	for m.ctx.Err() == nil && !m.sentinel.isManaged() && !m.group.Drive(func() {}) {
		m.meet()
	}
	running.Wait()
	m.sentinel.groups.CompareAndDelete(m.state.Charter.Group.ID, m)
}

// takePart starts the voter of the group in the state.
func (m *monitor) takePart() error {
	id := m.state.Charter.Group.ID
	if other, taken := m.sentinel.groups.LoadOrStore(id, m); taken {
		return fmt.Errorf("its servers are monitored already, as %s", other.(*monitor).name)
	}
	err := m.group.Start(m.state.State)
	if err != nil {
		m.sentinel.groups.Delete(id)
	}
	return err
}

func (m *monitor) ownAddress() topology.Address {
	c, settings := m.sentinel.conf.Load(), m.sentinel.settings.Current()
	if m.sentinel.isManaged() {
		return managed.Address(settings)
	}
	port := cmp.Or(c.announcePort, dial.OwnPort(settings))
	return topology.Address{Name: net.JoinHostPort(cmp.Or(c.announceIP, m.state.OwnHost), strconv.Itoa(port))}
}

func (m *monitor) logins() (logins []bus.Login) {
	passwords := m.sentinel.settings.Current().MemberPasswords
	if !m.sentinel.isManaged() || len(passwords) == 0 {
		return []bus.Login{m.conf().login}
	}
	for _, password := range passwords { // a new one does not reach every process at once
		logins = append(logins, bus.Login{User: acl.MemberName, Password: password})
	}
	return logins
}

// fail ends the sentinel, and with it m.ctx, unless an operator can give it a place in the group again.
func (m *monitor) fail(err error) {
	if m.sentinel.isManaged() && errors.Is(err, voter.ErrLog) {
		m.log.Error("Setting the voter's state aside, and awaiting a role", "error", err)
		if err = m.sentinel.store.setAside(); err == nil {
			m.forget()
			return
		}
	}
	m.sentinel.fail(fmt.Errorf("%s, the state of %s: %w", m.sentinel.store.path(m.state.Name), cmp.Or(m.state.Name, "the voter"), err))
}

func (m *monitor) save() {
	if m.ctx.Err() != nil {
		return
	}
	if err := m.sentinel.store.save(m.state); err != nil {
		m.fail(err)
	}
}

// Began implements voter.Observer.
func (m *monitor) Began() {
	m.trouble, m.orders, m.told.odown = nil, orders{}, time.Time{}
	maps.DeleteFunc(m.told.down, func(id topology.ID, _ time.Time) bool { return id != 0 })
}

// Ticked implements voter.Observer.
func (m *monitor) Ticked() {
	if !m.sentinel.isManaged() || m.isListed() {
		m.watchPeers()
	}
	m.tendOrders()
}

// Sought implements voter.Observer.
func (m *monitor) Sought(address string) { m.hearOf([]string{address}) }

func (m *monitor) hearOf(replicas []string) {
	for _, address := range replicas {
		if _, known := m.heardOf[address]; known || len(m.heardOf) < topology.MaxSeats && !m.sentinel.isManaged() {
			m.heardOf[address] = time.Now()
		}
	}
}

// Candidates implements voter.Observer. Under an operator, only the operator brings members in.
func (m *monitor) Candidates() []string {
	if m.sentinel.isManaged() {
		return nil
	}
	maps.DeleteFunc(m.heardOf, func(_ string, at time.Time) bool { return time.Since(at) > rememberFor })
	return slices.AppendSeq([]string{m.state.Primary}, maps.Keys(m.heardOf))
}

// Answered implements voter.Observer.
func (m *monitor) Answered(address string, p voter.Probe) {
	if m.hearOf(p.Replicas); address == m.state.Primary {
		m.state.OwnHost = p.LocalHost
	}
	// Out of touch with the group, the members' word is the best that clients can be given.
	if shard := m.shard(); shard == nil || m.group.Leader() == 0 {
		if p.Linked && p.Upstream != "" && address == m.state.Primary {
			m.state.Primary = p.Upstream
		}
	} else if primary := shard.Seat(shard.Primary); primary != nil && shard.Epoch == m.told.epoch {
		m.state.Primary = primary.Name
	}
}

// shard returns nil while the record is empty.
func (m *monitor) shard() *topology.Shard { return shownShard(m.group.Record()) }

// shownShard returns the one shard of a group that is not a cluster.
func shownShard(record topology.Record) *topology.Shard {
	if len(record.Shards) != 1 || record.Shards[0].Clustered {
		return nil
	}
	return record.Shards[0]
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
