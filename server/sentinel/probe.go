package sentinel

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/topology"
)

const (
	probeEvery = time.Second
	// rememberFor is how long a replica that no member lists any more may still be enrolled.
	rememberFor = time.Minute
)

// A probe asks one data server for its standing, and enrols it. Failures are found by the voter, not here.
type probe struct {
	stop context.CancelFunc
	wake chan struct{}

	// These are under the monitor's lock.
	standing bus.Standing
	answered time.Time
	ip       string
	trouble  string // the last that was logged
}

func (p *probe) hurry() {
	if p != nil {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
}

func (m *monitor) hearOf(replicas []string) {
	for _, address := range replicas {
		if _, known := m.heardOf[address]; known || len(m.heardOf) < topology.MaxSeats {
			m.heardOf[address] = time.Now()
		}
	}
}

func (m *monitor) isMember(address string) bool {
	return slices.ContainsFunc(m.seats(), func(seat topology.Seat) bool { return seat.Name == address && !seat.Retired })
}

// tendProbes keeps a probe for the primary, each member and each replica of a member.
func (m *monitor) tendProbes() {
	maps.DeleteFunc(m.heardOf, func(_ string, at time.Time) bool { return time.Since(at) > rememberFor })
	wanted := slices.AppendSeq([]string{m.state.Primary}, maps.Keys(m.heardOf))
	for _, seat := range m.seats() {
		if seat.Name != "" && !seat.Retired {
			wanted = append(wanted, seat.Name)
		}
	}
	for address, p := range m.probes {
		if !slices.Contains(wanted, address) {
			p.stop()
			delete(m.probes, address)
		}
	}
	for _, address := range wanted {
		if m.probes[address] == nil {
			ctx, stop := context.WithCancel(m.ctx)
			p := &probe{stop: stop, wake: make(chan struct{}, 1), answered: time.Now()}
			m.probes[address] = p
			m.probing.Go(func() { m.runProbe(ctx, address, p) })
		}
	}
}

func (m *monitor) runProbe(ctx context.Context, address string, p *probe) {
	caller := &bus.Caller{Dial: m.sentinel.dial, Address: address}
	defer caller.Close()
	ticker := time.NewTicker(probeEvery)
	defer ticker.Stop()
	for ctx.Err() == nil {
		standing, err := caller.Enrol(ctx, m.conf().login, nil)
		var offer *bus.Charter
		if m.drive(func() { offer = m.offerFor(address, standing) }); err == nil && offer != nil {
			standing, err = caller.Enrol(ctx, m.conf().login, offer)
		}
		m.drive(func() {
			if err == nil {
				err = m.take(caller, p, standing)
			}
			if err == nil {
				p.trouble = ""
			} else if cause := rootCause(err); cause != p.trouble && ctx.Err() == nil {
				p.trouble = cause
				m.log.Warn("Cannot enrol a server or ask after it", "address", address, "error", err)
			}
		})
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-p.wake:
		}
	}
}

// offerFor returns what to offer a server, or nil. Binding replaces a server's data, so one that is at
// no member's address has to be a replica already.
func (m *monitor) offerFor(address string, standing bus.Standing) *bus.Charter {
	charter := m.state.Charter
	charter.Voters = m.voterAddresses()
	switch theirs := standing.Charter; {
	case m.shard() == nil:
	case theirs == nil && (m.isMember(address) || standing.Upstream != ""),
		theirs != nil && theirs.Group == charter.Group && m.voter.Leader() != 0 && !slices.Equal(theirs.Voters, charter.Voters):
		return &charter
	}
	return nil
}

func (m *monitor) voterAddresses() (addresses []string) {
	for _, peer := range m.record().Peers {
		addresses = append(addresses, m.contact(peer).Address)
	}
	return addresses
}

func (m *monitor) take(caller *bus.Caller, p *probe, standing bus.Standing) error {
	own, theirs := m.state.Charter.Group, standing.Charter
	if theirs == nil {
		return nil
	} else if theirs.Group.ID != own.ID {
		return errors.New("it belongs to another group of sentinels")
	}
	p.standing, p.answered, p.ip = standing, time.Now(), caller.RemoteHost
	m.hearOf(standing.Replicas)
	if caller.Address == m.state.Primary {
		m.state.OwnHost = caller.LocalHost
	}
	if m.shard() == nil {
		m.bus.SetSeeds(theirs.Voters)
	}
	// Out of touch with the group, the members' word is the best that clients can be given.
	if shard := m.shard(); shard == nil || m.voter.Leader() == 0 {
		if standing.Linked && standing.Upstream != "" && caller.Address == m.state.Primary {
			m.state.Primary = standing.Upstream
		}
	} else if primary := shard.Seat(shard.Primary); primary != nil && shard.Epoch == m.told.epoch {
		m.state.Primary = primary.Name
	}
	if theirs.Group.Generation > own.Generation {
		m.log.Warn("The group was rebuilt, and this sentinel joins it anew")
		m.restart(*theirs, nil)
	}
	return nil
}
