package cluster

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"slices"
	"strconv"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
)

// busOffset is how far above the client port Redis's tools expect a bus port. Nothing listens there.
const busOffset = 10000

// View is the cluster as one member shows it to clients. It is that member's command.Router.
type View struct {
	// Shards are in the order of their first slots, and those with no slots come last.
	Shards []*Shard
	// Self is nil if the member has no seat.
	Self *Member
	// Moving is true while its shard gives or takes slots.
	Moving bool
	// Up is false while the cluster as a whole serves no data.
	Up bool
	// Partial is true while the slots that seem to have no owner may be those of shards that it has not heard of.
	Partial bool

	group    uint64
	managed  bool
	moved    topology.Slots // those of the move
	settings *config.Settings
	owners   [keyspace.Slots]uint16 // an index of Shards plus one
}

// Shard is a primary, its replicas and their slots.
type Shard struct {
	ID    string
	Epoch int64
	Slots topology.Slots
	// Members starts with the primary. While there is none, one that may become it stands in, as failed.
	Members []*Member
	led     bool
}

// Member is a data server.
type Member struct {
	ID    string
	Shard *Shard
	// IP may be a name, as cluster-announce-ip may.
	IP, Hostname           string
	Port, TLSPort, BusPort int
	Failed                 bool
	// InSync is false for a replica that is still catching up.
	InSync bool

	seat    topology.ID
	address topology.Address
	down    bool // by the voters' word
}

// Card returns what a server's settings have it announce.
func Card(s *config.Settings) topology.Card {
	card := topology.Card{
		IP: s.ClusterAnnounceIP, Hostname: s.ClusterAnnounceHostname,
		Port: cmp.Or(s.ClusterAnnouncePort, s.Port), TLSPort: cmp.Or(s.ClusterAnnounceTLSPort, s.TLSPort),
		BusPort: cmp.Or(s.ClusterAnnounceBusPort, s.ClusterPort),
	}
	if s.Port == 0 && s.ClusterAnnounceTLSPort == 0 && s.ClusterAnnouncePort != 0 { // the only port that it can mean
		card.Port, card.TLSPort = 0, s.ClusterAnnouncePort
	}
	return card
}

func newView(self topology.ID, m *topology.Map, settings *config.Settings, managed bool) *View {
	v := &View{group: m.Group.ID, settings: settings, managed: managed}
	for _, recorded := range m.Shards {
		shard := v.newShard(m, recorded)
		if len(shard.Members) == 0 {
			continue
		}
		v.Shards = append(v.Shards, shard)
		if at := slices.IndexFunc(shard.Members, func(member *Member) bool { return member.seat == self }); at >= 0 {
			if v.Self, v.Moving = shard.Members[at], recorded.Move != nil; v.Moving {
				v.moved = recorded.Move.Slots
			}
		}
	}
	if alone := len(v.Shards) == 1 && len(v.Shards[0].Members) == 1; alone && v.Self != nil && !managed && settings.ClusterAnnounceIP == "" {
		v.Self.IP = "" // no one has told it where it is, and clients take this for the address that they used
	}
	slices.SortStableFunc(v.Shards, func(a, b *Shard) int { return cmp.Compare(a.firstSlot(), b.firstSlot()) })
	for i, shard := range v.Shards {
		for slot := range shard.Slots.All() {
			v.owners[slot] = uint16(i + 1)
		}
	}
	assigned, failed := v.CountSlots()
	v.Up, v.Partial = assigned > 0, !m.Whole && assigned < keyspace.Slots && (managed || assigned > 0)
	if settings.ClusterRequireFullCoverage {
		v.Up = assigned == keyspace.Slots && failed == 0 && m.Quorate
	}
	return v
}

func (v *View) newShard(m *topology.Map, recorded *topology.Shard) *Shard {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d", m.Group.ID, recorded.ID))
	shard := &Shard{ID: hex.EncodeToString(sum[:20]), Epoch: int64(uint32(recorded.Epoch)), Slots: recorded.Slots}
	for i := range recorded.Seats {
		if seat := &recorded.Seats[i]; !seat.Retired && seat.Name != "" {
			member := v.newMember(seat)
			member.Shard, member.Failed, member.down = shard, m.Down(seat.ID), m.Down(seat.ID)
			shard.Members = append(shard.Members, member)
		}
	}
	rank := func(member *Member) int {
		return slices.Index([]bool{member.seat == recorded.Primary, member.InSync, true}, true)
	}
	slices.SortStableFunc(shard.Members, func(a, b *Member) int { return cmp.Compare(rank(a), rank(b)) })
	if len(shard.Members) > 0 {
		first := shard.Members[0]
		shard.led = first.seat == recorded.Primary
		first.Failed = first.Failed || !shard.led && len(shard.Slots) > 0
	}
	return shard
}

func (v *View) newMember(seat *topology.Seat) *Member {
	// A seat's addresses were made by joining a host and a port.
	name, digits, _ := net.SplitHostPort(seat.Name)
	hint, _, _ := net.SplitHostPort(seat.Hint)
	card := seat.Card
	m := &Member{
		ID: seat.NodeID(), IP: cmp.Or(card.IP, hint, name), Hostname: card.Hostname, Port: card.Port, TLSPort: card.TLSPort,
		InSync: seat.InSync && !seat.Suspect, seat: seat.ID, address: seat.Address,
	}
	if m.Port == 0 && m.TLSPort == 0 {
		m.Port, _ = strconv.Atoi(digits)
	}
	if v.managed && !v.settings.AnnounceMemberIP {
		// In both places, since some clients match a redirection against the one and some against the other.
		m.IP, m.Hostname = cmp.Or(card.IP, name), cmp.Or(card.Hostname, name)
	}
	if host, port, found := v.settings.AnnounceAddresses.Of(name); found && v.managed {
		m.IP, m.Hostname, m.TLSPort = host, host, 0 // a managed server has one port, with TLS or without
		m.Port, _ = strconv.Atoi(port)
	}
	m.BusPort = cmp.Or(card.BusPort, m.PortFor(false)+busOffset)
	return m
}

func (s *Shard) firstSlot() int {
	if len(s.Slots) == 0 {
		return keyspace.Slots
	}
	return s.Slots[0].First
}

// Primary returns the member that clients are told leads.
func (s *Shard) Primary() *Member { return s.Members[0] }

// IsPrimary reports whether clients are told that the member leads.
func (m *Member) IsPrimary() bool { return m.Shard.Primary() == m }

// PortFor returns the port for a client that came by TLS, or did not.
func (m *Member) PortFor(secure bool) int {
	if secure {
		return cmp.Or(m.TLSPort, m.Port)
	}
	return cmp.Or(m.Port, m.TLSPort)
}

// EndpointType returns cluster-preferred-endpoint-type.
func (v *View) EndpointType() config.EndpointType { return v.settings.ClusterPreferredEndpointType }

// Endpoint returns the host by which clients are to reach a member. It is empty for the one that they used.
func (v *View) Endpoint(m *Member) string {
	switch v.EndpointType() {
	case config.EndpointHostname:
		return cmp.Or(m.Hostname, "?")
	case config.EndpointUnknown:
		return ""
	}
	return m.IP
}

// Members yields every member, shard by shard.
func (v *View) Members(yield func(*Member) bool) {
	for _, shard := range v.Shards {
		for _, m := range shard.Members {
			if !yield(m) {
				return
			}
		}
	}
}

// Member returns the member with an id, or nil.
func (v *View) Member(id string) *Member {
	for m := range v.Members {
		if m.ID == id {
			return m
		}
	}
	return nil
}

// CountSlots returns how many slots have an owner, and how many of those one that has failed.
func (v *View) CountSlots() (assigned, failed int) {
	for _, shard := range v.Shards {
		if assigned += shard.Slots.Count(); shard.Primary().Failed {
			failed += shard.Slots.Count()
		}
	}
	return assigned, failed
}

func (v *View) owner(slot int) *Shard {
	if at := v.owners[slot]; at > 0 {
		return v.Shards[at-1]
	}
	return nil
}

// Owns implements command.Router.
func (v *View) Owns(slot int) bool { return v.Self != nil && v.owner(slot) == v.Self.Shard }

// MixesSlots is true for a managed shard with every slot, which also serves clients that know no cluster.
// That ends when a move begins, which takes each write by its one slot.
func (v *View) MixesSlots() bool {
	if v.Self == nil || !v.managed || v.Moving {
		return false
	}
	slots := v.Self.Shard.Slots
	return len(slots) == 1 && slots[0] == topology.SlotRange{First: 0, Last: keyspace.Slots - 1}
}

// Refusal implements command.Router.
func (v *View) Refusal(slot int, use command.Use) error {
	owner := v.owner(slot)
	switch {
	case owner == nil:
		return command.ErrSlotUnserved
	case v.Up, use == command.Messaging && v.settings.ClusterAllowPubSubShardWhenDown:
	case use == command.Messaging || !v.settings.ClusterAllowReadsWhenDown:
		return command.ErrClusterDown
	case use == command.Writing:
		return command.ErrOnlyReads
	}
	primary := owner.Primary()
	switch {
	// A replica may get the deletion of a slot's keys before the news that the slot has left, and one that is not
	// in sync the news that a slot has come before its keys.
	case v.Owns(slot) && (use == command.Messaging || use == command.ReadingStale && v.Self.InSync && !v.moved.Has(slot)):
		return nil
	case !owner.led:
		return command.ErrClusterDown
	case primary == v.Self:
		return nil
	}
	return command.Moved{Slot: slot, Host: v.Endpoint(primary), Port: primary.PortFor(false), TLSPort: primary.PortFor(true)}
}
