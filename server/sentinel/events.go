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
)

// told is what clients have been told of a group.
type told struct {
	record  topology.Record
	epoch   topology.Epoch
	primary topology.ID // the latest, even while the shard has none
	since   time.Time   // when it became so
	// down has when each member and sentinel was found down, and under 0 the master of a group that is not met.
	down      map[topology.ID]time.Time
	odown     time.Time
	sentinels []topology.ID
}

var causes = map[topology.Cause]string{
	topology.Vacancy: "there was no primary", topology.Failure: "the primary was down", topology.Switchover: "a planned switchover",
	topology.Forced: "an order", topology.Rebuild: "the group was rebuilt",
}

func (m *monitor) publish(level slog.Level, event, text string) {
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
	if p := m.probes[address]; p != nil && p.ip != "" && !isIP(host) && !m.sentinel.conf.Load().announceHostnames {
		host = p.ip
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

func (m *monitor) tell(event topology.Event) {
	m.dismissed = m.dismissed || event.Kind == topology.Dismissed
	seat := m.seat(event.Member)
	if seat == nil {
		return
	}
	switch event.Kind {
	case topology.SubjectivelyDown, topology.SubjectivelyUp:
		m.setDown(seat.ID, event.Kind == topology.SubjectivelyDown, m.describeMember(seat))
	case topology.ObjectivelyDown:
		m.told.odown = time.Now()
		m.alert("+odown", "%s #quorum %d/%[2]d", m.describeMember(seat), m.shard().Quorum)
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

// observe follows the record: it tells the bus of new addresses, and clients of what has changed.
func (m *monitor) observe() {
	before, record := m.told.record, m.record()
	if slices.Equal(before.Peers, record.Peers) && slices.Equal(before.Shards, record.Shards) {
		return
	}
	m.told.record = record
	for _, p := range m.probes {
		p.hurry()
	}
	book := addressBook(record)
	m.bus.SetPeers(book)
	maps.DeleteFunc(m.told.down, func(id topology.ID, _ time.Time) bool {
		_, listed := book[id]
		return !listed && id != 0
	})
	old, shard := before.Shard(m.state.Charter.Shard), m.shard()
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
	if from == primary.Name {
		m.told.primary = primary.ID
		return
	}
	m.log.Warn("The primary has changed", "from", from, "to", primary.Name, "cause", causes[shard.Cause])
	role := "observer"
	if !first && (ordered || shard.Cause != topology.Switchover && m.voter.Leader() == m.voter.ID()) {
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
	move := m.place(from) + " " + m.place(primary.Name)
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

// contact describes a sentinel by its own word, and by the record until there has been a link.
func (m *monitor) contact(peer topology.Peer) bus.Contact {
	if peer.ID == m.voter.ID() {
		return bus.Contact{Identity: bus.Identity{Address: m.address}, Linked: true}
	}
	contact := m.bus.Watch(peer.ID)
	contact.Address, contact.RunID = cmp.Or(contact.Address, peer.Name), cmp.Or(contact.RunID, fmt.Sprintf("%040x", uint64(peer.ID)))
	return contact
}

// others returns the other sentinels that have a vote.
func (m *monitor) others() []topology.Peer {
	return slices.DeleteFunc(slices.Clone(m.record().Peers), func(p topology.Peer) bool { return p.Learner || p.ID == m.voter.ID() })
}

func (m *monitor) watchPeers() {
	var known []topology.ID
	for _, peer := range m.others() {
		contact := m.contact(peer)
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
		return shared{shard.Quorum, shard.DownAfter}
	}
	return m.conf().shared
}
