package sentinel

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

const (
	// resetLasts is how long SENTINEL RESET goes on asking the group to forget.
	resetLasts = 5 * time.Second

	errNoGoodReplica = resp.Error("NOGOODSLAVE No suitable replica to promote")
)

// orders are what the group has been asked for. Any may be lost, so each is given until the record shows it.
type orders struct {
	next       time.Time
	switchover struct {
		epoch topology.Epoch // that is to end, or 0
		until time.Time
	}
	forget      []topology.ID
	forgetUntil time.Time
}

func (m *monitor) tendOrders() {
	shard, o := m.shard(), &m.orders
	if shard == nil {
		return
	}
	if o.switchover.epoch != shard.Epoch {
		o.switchover.epoch = 0
	}
	wanted := m.settle(shard)
	if time.Now().Before(o.next) {
		return
	}
	o.next = time.Now().Add(voter.RepeatEvery)
	if o.switchover.epoch != 0 {
		m.repeatSwitchover()
	}
	if time.Now().After(o.forgetUntil) {
		o.forget = nil
	}
	for _, peer := range m.group.Record().Peers {
		if slices.Contains(o.forget, peer.ID) {
			m.repeatable(m.group.Give(m.group.Voter().RemoveVoter(m.group.Now(), peer.ID)))
		}
	}
	if wanted != shard.Settings {
		m.repeatable(m.group.Submit(shard, &topology.Configure{Settings: wanted}))
	} else if at := slices.IndexFunc(shard.Seats, m.isGone); at >= 0 {
		m.repeatable(m.group.Submit(shard, &topology.Retire{Member: shard.Seats[at].ID}))
	}
}

// settle returns the shard's settings with the configured values that have changed since the group last had them.
func (m *monitor) settle(shard *topology.Shard) topology.Settings {
	wanted, own, settled := shard.Settings, m.conf().shared, m.state.Settled
	if m.sentinel.isManaged() {
		return wanted
	}
	if own.Quorum != settled.Quorum {
		wanted.Quorum = own.Quorum
	}
	if own.DownAfter != settled.DownAfter {
		wanted.DownAfter = own.DownAfter
	}
	if wanted == shard.Settings && own != settled {
		m.state.Settled = own
		m.save()
	}
	return wanted
}

// isGone reports whether a member is to be retired: by order, or since another has started at its address.
func (m *monitor) isGone(seat topology.Seat) bool {
	return !seat.Retired && m.group.Voter().Down(seat.ID) && (slices.Contains(m.orders.forget, seat.ID) && !seat.InSync ||
		slices.ContainsFunc(m.seats(), func(other topology.Seat) bool {
			return other.Name == seat.Name && other.Started > seat.Started && !m.group.Voter().Down(other.ID)
		}))
}

func (m *monitor) repeatable(refusal error) {
	if refusal != nil {
		m.log.Debug("an order has to be given again", "cause", refusal)
	}
}

// failover starts a planned switchover.
func (m *monitor) failover() error {
	shard := m.shard()
	if shard != nil && (m.orders.switchover.epoch == shard.Epoch || !m.told.odown.IsZero()) {
		return resp.Error("INPROG Failover already in progress")
	}
	if shard == nil || !m.switchOver() {
		return errNoGoodReplica
	}
	m.orders.switchover.epoch, m.orders.switchover.until = shard.Epoch, time.Now().Add(m.conf().failoverTimeout)
	m.alert("+try-failover", "%s", m.describePrimary())
	return nil
}

func (m *monitor) switchOver() bool {
	return m.group.Give(m.group.Voter().Switchover(m.group.Now(), m.shard().ID, 0)) == nil
}

func (m *monitor) repeatSwitchover() {
	event := "-failover-abort-slave-timeout"
	if time.Now().Before(m.orders.switchover.until) {
		if m.switchOver() {
			return
		}
		event = "-failover-abort-no-good-slave"
	}
	m.orders.switchover.epoch = 0
	m.alert(event, "%s", m.describePrimary())
}

// reset has the group forget the sentinels and the replicas that are down.
func (m *monitor) reset() {
	m.orders.forget, m.orders.forgetUntil, m.orders.next = nil, time.Now().Add(resetLasts), time.Time{}
	for id := range m.told.down {
		m.orders.forget = append(m.orders.forget, id)
	}
	for _, peer := range m.group.Record().Peers {
		if peer.Learner && m.isDown(m.group.Contact(peer)) {
			m.orders.forget = append(m.orders.forget, peer.ID)
		}
	}
	clear(m.heardOf)
	m.alert("+reset-master", "%s", m.describePrimary())
}

// ready returns why this sentinel has no part in the master's group yet, or nil.
func (m *monitor) ready() error {
	switch {
	case m.group.Voter() == nil:
		return fmt.Errorf("cannot monitor %s: %w", m.name, cmp.Or(m.trouble, errors.New("it has not answered yet")))
	case m.shard() == nil:
		return fmt.Errorf("this sentinel waits for the others of %s to admit it; if most are lost for good, see SENTINEL REBUILD", m.name)
	}
	return nil
}

// memberAt returns the member that clients know by a host and a port.
func (m *monitor) memberAt(host, port string) (*topology.Seat, error) {
	if err := m.ready(); err != nil {
		return nil, err
	}
	for _, seat := range m.seats() {
		if !seat.Retired && (m.place(seat.Name) == host+" "+port || seat.Name == net.JoinHostPort(host, port)) {
			return &seat, nil
		}
	}
	return nil, errors.New("no member has that address")
}

func (m *monitor) mustLead() error {
	for _, peer := range m.others() {
		if peer.ID == m.group.Leader() {
			return fmt.Errorf("give this order to the sentinel that leads, %s", m.group.Contact(peer).Address)
		}
	}
	if m.group.Leader() != m.group.Voter().ID() {
		return errors.New("no sentinel leads: a majority of them has to be in touch")
	}
	return nil
}

// retire says that a member that is down has stopped for good, with whatever it alone holds.
func (m *monitor) retire(host, port string) error {
	seat, err := m.memberAt(host, port)
	if err != nil {
		return err
	} else if !m.group.Voter().Down(seat.ID) {
		return errors.New("the member still answers: stop it first")
	} else if err := m.mustLead(); err != nil {
		return err
	}
	return m.group.Submit(m.shard(), &topology.Retire{Member: seat.ID})
}

// promote names the primary of a shard that the group would leave down.
func (m *monitor) promote(host, port string) error {
	seat, err := m.memberAt(host, port)
	if err != nil {
		return err
	} else if err := m.mustLead(); err != nil {
		return err
	}
	return m.group.Give(m.group.Voter().Force(m.group.Now(), m.shard().ID, seat.ID))
}

// rebuild founds the group's next generation, with this sentinel as its one voter.
func (m *monitor) rebuild() error {
	if m.sentinel.isManaged() {
		return errManaged
	} else if m.group.Voter() == nil {
		return m.ready()
	} else if m.group.Leader() != 0 {
		return errors.New("the group has a leader, and needs no rebuilding")
	}
	record, charter := m.group.Record(), m.state.Charter
	if m.shard() == nil {
		shard := m.shardFromProbes()
		if len(shard.Seats) == 0 {
			return errors.New("no member has answered this sentinel yet")
		}
		record = topology.Record{Group: charter.Group, Shards: []*topology.Shard{shard}}
	}
	return m.group.Rebuild(charter, record)
}

// shardFromProbes need not be whole: a rebuilt shard also waits for every member that these remember.
func (m *monitor) shardFromProbes() *topology.Shard {
	c := m.conf()
	shard := &topology.Shard{ID: m.state.Charter.Shard, Epoch: topology.Epoch(1), Settings: topology.Settings{Name: m.name, Quorum: c.Quorum, DownAfter: c.DownAfter}}
	for address, p := range m.group.Probes {
		if id := p.Member; id != 0 && shard.Seat(id) == nil {
			shard.Seats = append(shard.Seats, topology.Seat{ID: id, Profile: topology.Profile{Address: topology.Address{Name: address}}})
			if len(shard.Seats) == 1 || address == m.state.Primary {
				shard.Durability = p.Durability
			}
		}
	}
	return shard
}
