package sentinel

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

// told is what clients have been told of a group.
type told struct {
	epoch   topology.Epoch
	place   string      // of that epoch's primary
	primary topology.ID // the latest, even while the shard has none
	since   time.Time   // when it became so
	// down has when each member and sentinel was found down, and under 0 the master of a group that is not met.
	down      map[topology.ID]time.Time
	odown     time.Time
	sentinels []topology.ID
}

func (m *monitor) publish(level slog.Level, event, text string) {
	if m.name == "" {
		return // an operator's group that clients have not been shown
	}
	m.sentinel.log.Log(context.Background(), level, event+" "+text)
	m.sentinel.broker.Publish(pubsub.Channel, []byte(event), []byte(text))
}

func (m *monitor) note(event, text string) { m.publish(slog.LevelInfo, event, text) }

// alert publishes an event that the notification script also gets.
func (m *monitor) alert(event, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	m.publish(slog.LevelWarn, event, text)
	m.runScript(m.conf().notify, event, text)
}

func (m *monitor) runScript(path string, args ...string) {
	if s := m.sentinel; path != "" {
		s.scripts.start(s.ctx, s.settings.Current().Dir, append([]string{path}, args...))
	}
}

// shown returns the host and port that clients get for an address.
func (m *monitor) shown(address string) (host, port string) {
	host, port = split(address)
	if outerHost, outerPort, found := m.sentinel.settings.Current().AnnounceAddresses.Of(host); found && m.sentinel.isManaged() {
		return outerHost, outerPort
	}
	if managed := m.sentinel.isManaged(); managed && m.sentinel.settings.Current().AnnounceMemberIP {
		host = cmp.Or(m.hintFor(address), host)
	} else if !managed && !isIP(host) && !m.sentinel.conf.Load().announceHostnames {
		host = cmp.Or(m.group.Probe(address).RemoteHost, host)
	}
	return host, port
}

func (m *monitor) place(address string) string {
	host, port := m.shown(address)
	return host + " " + port
}

func (m *monitor) describePrimary() string {
	return "master " + m.name + " " + m.place(m.state.Primary)
}

func (m *monitor) describeUnder(kind, name, address string) string {
	return strings.Join([]string{kind, name, m.place(address), "@", m.name, m.place(m.state.Primary)}, " ")
}

func (m *monitor) describeMember(seat *topology.Seat) string {
	if seat.ID == m.told.primary || seat.Name == "" {
		return m.describePrimary()
	}
	return m.describeUnder("slave", net.JoinHostPort(m.shown(seat.Name)), seat.Name)
}

// Noticed implements voter.Observer.
func (m *monitor) Noticed(event topology.Event) {
	seat := m.seat(event.Member)
	if seat == nil {
		return
	}
	switch event.Kind {
	case topology.SubjectivelyDown, topology.SubjectivelyUp:
		m.setDown(seat.ID, event.Kind == topology.SubjectivelyDown, m.describeMember(seat))
	case topology.ObjectivelyDown:
		m.told.odown = time.Now()
		m.alert("+odown", "%s #quorum %d/%[2]d", m.describeMember(seat), m.shared().Quorum)
	case topology.ObjectivelyUp:
		if !m.told.odown.IsZero() && m.shard().Epoch == m.told.epoch {
			m.alert("-odown", "%s", m.describeMember(seat))
		}
		m.told.odown = time.Time{}
	default: // the record and the probes show the rest
	}
}

func (m *monitor) setDown(id topology.ID, down bool, description string) {
	if _, was := m.told.down[id]; down && !was {
		m.told.down[id] = time.Now()
		m.alert("+sdown", "%s", description)
	} else if was && !down {
		delete(m.told.down, id)
		m.alert("-sdown", "%s", description)
	}
}

// Changed implements voter.Observer: it tells clients what has changed.
func (m *monitor) Changed(before topology.Record) {
	book := voter.AddressBook(m.group.Record())
	maps.DeleteFunc(m.told.down, func(id topology.ID, _ time.Time) bool {
		_, listed := book[id]
		return !listed && id != 0
	})
	if m.sentinel.isManaged() {
		defer m.list()
	}
	old, shard := shownShard(before), m.shard()
	if shard == nil {
		return
	}
	if old == nil {
		old = &topology.Shard{}
	}
	if primary := shard.Seat(shard.Primary); primary != nil && shard.Epoch != m.told.epoch && shard.Epoch >= m.state.Epoch {
		m.promoted(shard, primary)
		m.state.Epoch = shard.Epoch
		m.save()
	}
	for i := range shard.Seats {
		seat := &shard.Seats[i]
		switch was := old.Seat(seat.ID); {
		case seat.Run == 0:
		case was != nil && was.Run != 0 && was.Run != seat.Run:
			m.note("+reboot", m.describeMember(seat))
		case (was == nil || was.Run == 0) && seat.Name != m.state.Primary:
			m.note("+slave", m.describeMember(seat))
		}
	}
}

func (m *monitor) promoted(shard *topology.Shard, primary *topology.Seat) {
	from, deposed := m.state.Primary, shard.Seat(m.told.primary)
	first, ordered := m.told.epoch == 0, m.orders.switchover.epoch != 0
	m.told.epoch, m.told.odown = shard.Epoch, time.Time{}
	if !first {
		m.alert("+new-epoch", "%d", epochNumber(shard))
	}
	was := m.place(from)
	if m.sentinel.isManaged() {
		was = cmp.Or(m.told.place, was) // the same member may be back at another IP address
	}
	if m.told.place = m.place(primary.Name); from == "" || from == primary.Name && was == m.told.place {
		m.told.primary, m.state.Primary = primary.ID, primary.Name
		return
	}
	role := "observer"
	if !first && (ordered || shard.Cause != topology.Switchover && m.group.Leader() == m.group.Voter().ID()) {
		role = "leader"
		if !ordered {
			m.alert("+try-failover", "%s", m.describePrimary())
		}
		m.alert("+elected-leader", "%s", m.describePrimary())
		m.alert("+selected-slave", "%s", m.describeMember(primary))
		m.alert("+promoted-slave", "%s", m.describeMember(primary))
		m.alert("+failover-end", "%s", m.describePrimary())
	}
	m.told.primary, m.told.since, m.state.Primary = primary.ID, time.Now(), primary.Name
	move := was + " " + m.told.place
	m.alert("+switch-master", "%s %s", m.name, move)
	m.runScript(m.conf().reconfig, append([]string{m.name, role, "start"}, strings.Fields(move)...)...)
	if deposed != nil && deposed.ID != primary.ID {
		m.note("+slave", m.describeMember(deposed))
		if _, down := m.told.down[deposed.ID]; down {
			m.alert("+sdown", "%s", m.describeMember(deposed))
		}
	}
}

// epochNumber counts the promotions of the group's present generation.
func epochNumber(shard *topology.Shard) uint32 { return uint32(shard.Epoch) }

// others returns the other sentinels that have a vote.
func (m *monitor) others() []topology.Peer {
	return slices.DeleteFunc(slices.Clone(m.group.Record().Peers), func(p topology.Peer) bool { return p.Learner || p.ID == m.group.Voter().ID() })
}

func (m *monitor) watchPeers() {
	var known []topology.ID
	for _, peer := range m.others() {
		contact := m.group.Contact(peer)
		description := m.describeUnder("sentinel", contact.RunID, contact.Address)
		if was := slices.Contains(m.told.sentinels, peer.ID); was || contact.Linked {
			if known = append(known, peer.ID); !was {
				m.note("+sentinel", description)
			}
		}
		m.setDown(peer.ID, m.isDown(contact), description)
	}
	m.told.sentinels = known
}

func (m *monitor) isDown(c bus.Contact) bool { return c.Refused || c.Silence > m.shared().DownAfter }

// shared returns the group's settings, or its own until it knows them.
func (m *monitor) shared() shared {
	if shard := m.shard(); shard != nil {
		majority := len(slices.DeleteFunc(slices.Clone(m.group.Record().Peers), func(p topology.Peer) bool { return p.Learner }))/2 + 1
		return shared{cmp.Or(shard.Quorum, uint32(majority)), shard.DownAfter}
	}
	return m.conf().shared
}
