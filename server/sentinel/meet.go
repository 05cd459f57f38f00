package sentinel

import (
	"cmp"
	"fmt"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

const (
	meetEvery = 250 * time.Millisecond
	// maxChain is how many replicas may lie between the configured address and the primary.
	maxChain = 8
	// onlyShard is the shard of a group that sentinels found.
	onlyShard topology.ShardID = 1
)

// meet makes one attempt to find the master's group, or to found it.
func (m *monitor) meet() {
	c := m.conf()
	err := m.meetAt(c.address, true)
	for _, replica := range c.knownReplicas {
		if err != nil && m.meetAt(replica, false) == nil {
			err = nil
		}
	}
	if err == nil || m.ctx.Err() != nil {
		return
	}
	m.group.Lock()
	if m.trouble == nil {
		m.alert("+sdown", "%s", m.describePrimary())
		m.told.down[0] = time.Now()
	}
	if m.trouble == nil || voter.RootCause(m.trouble) != voter.RootCause(err) {
		m.log.Error("Cannot monitor the master, and trying again", "error", err)
	}
	m.trouble = err
	m.group.Unlock()
	select {
	case <-m.ctx.Done():
	case <-time.After(meetEvery):
	}
}

func (m *monitor) meetAt(address string, mayFound bool) error {
	for range maxChain {
		caller := &bus.Caller{Dial: m.sentinel.dial, Address: address}
		standing, err := caller.Enrol(m.ctx, m.conf().login, bus.Request{})
		if err == nil && standing.Charter == nil && standing.Upstream == "" && mayFound {
			standing, err = m.found(caller, standing)
		}
		if caller.Close(); err != nil {
			return fmt.Errorf("%s: %w", address, err)
		}
		if standing.Charter != nil {
			return m.join(caller, standing)
		}
		if standing.Upstream == "" {
			return fmt.Errorf("%s is in no group", address)
		}
		address = standing.Upstream
	}
	return fmt.Errorf("there is no primary within %d replicas", maxChain)
}

// found saves a new group before it offers it, since a server that is bound waits for that group's voter.
func (m *monitor) found(caller *bus.Caller, primary bus.Standing) (bus.Standing, error) {
	m.group.Lock()
	c := m.conf()
	m.state.OwnHost = caller.LocalHost
	m.hearOf(primary.Replicas)
	settings := topology.Settings{Name: m.name, Durability: primary.Durability, Quorum: c.Quorum, DownAfter: c.DownAfter}
	first, err := voter.Found(m.ownAddress(), topology.Entry{Shard: onlyShard, Change: &topology.Create{Settings: settings, Founders: []topology.ID{primary.Member}}})
	if first.Charter.Shard = onlyShard; err == nil {
		m.state.State = first
		m.save()
	}
	m.group.Unlock()
	if err = cmp.Or(err, m.ctx.Err()); err != nil {
		return primary, err
	}
	return caller.Enrol(m.ctx, c.login, bus.Request{Offer: &first.Charter})
}

// join goes on with the stored voter if it is of the server's group, and otherwise starts as a learner.
func (m *monitor) join(caller *bus.Caller, standing bus.Standing) error {
	m.group.Lock()
	defer m.group.Unlock()
	c := m.conf()
	if standing.Charter.Group != m.state.Charter.Group {
		m.state.Voter = nil
	}
	m.state.Charter, m.state.OwnHost, m.state.Primary = *standing.Charter, caller.LocalHost, cmp.Or(standing.Upstream, caller.Address)
	m.state.Epoch = 0
	m.hearOf(standing.Replicas)
	if err := m.takePart(); err != nil {
		m.state.State = voter.State{}
		return err
	}
	if _, down := m.told.down[0]; down {
		delete(m.told.down, 0)
		m.alert("-sdown", "%s", m.describePrimary())
	}
	if m.state.Met = c.address; m.state.Settled == (shared{}) {
		m.state.Settled = c.shared // the founder's values stand
	}
	m.save()
	return nil
}
