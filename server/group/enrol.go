package group

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/topology"
)

// Enrol implements bus.Enroller.
func (r *Runtime) Enrol(request bus.Request) (bus.Standing, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	settings := r.settings()
	switch place := r.place(); {
	case settings.MemberName != "" && managed.Name(request.Reached) != settings.MemberName:
		return bus.Standing{}, fmt.Errorf("the server at this address is %s", settings.MemberName)
	case settings.MemberName == "" && settings.ClusterEnabled:
		return bus.Standing{}, errors.New("the server is a node of a cluster, which sentinels do not monitor")
	case place == admin.Removed || place == admin.Renamed:
		return bus.Standing{}, errors.New(unreadyPlaces[place])
	case r.leaving || r.ctx == nil && (!r.damaged || settings.MemberName == "") && !request.Recall:
		return bus.Standing{}, errors.New("the server is loading or shutting down")
	}
	address, err := announced(settings, request.Reached)
	if err != nil {
		return bus.Standing{}, err
	}
	id := managed.MemberID(cmp.Or(settings.MemberName, address))
	switch offer := request.Offer; {
	case request.Refill && r.damaged:
		err = r.setAside("they are damaged, and another member has the data")
	case offer != nil && r.file == nil:
		err = r.accept(state{ID: id, Name: settings.MemberName, Address: address, Port: dial.OwnPort(settings), Charter: *offer})
	case offer != nil:
		err = r.noteVoters(*offer)
	}
	if err != nil {
		return bus.Standing{}, err
	}
	return r.standing(id, request)
}

// accept takes a seat that the voters offer. What to do with data that a managed server has is for its operator to say.
func (r *Runtime) accept(offered state) error {
	switch {
	case r.ctx == nil:
		return errors.New("the server has not loaded its data")
	case offered.Name != "" && standsAlone(r.settings().Dir):
		return errors.New("the server was told to stand alone")
	case offered.Name != "" && !r.isBlank() && !unseated(r.settings().Dir):
		return errors.New("the server has data that may not be the group's, and waits for its operator")
	}
	return r.bind(offered)
}

// announced returns the address at which others are to find a server that was reached at one.
func announced(s *config.Settings, reached string) (string, error) {
	if s.MemberName != "" {
		return managed.Address(s).Name, nil
	}
	host, port, err := net.SplitHostPort(reached)
	if err != nil {
		return "", err
	}
	if s.ReplicaAnnouncePort != 0 {
		port = strconv.Itoa(s.ReplicaAnnouncePort)
	}
	return net.JoinHostPort(cmp.Or(s.ReplicaAnnounceIP, host), port), nil
}

func (r *Runtime) noteVoters(offer bus.Charter) error {
	own, m := r.file.current().Charter, r.member.Load()
	if m == nil || offer.Group.ID != own.Group.ID || len(offer.Voters) == 0 || slices.Equal(offer.Voters, own.Voters) && maps.Equal(offer.Hints, own.Hints) {
		return nil
	}
	m.bus.SetSeeds(offer.Voters)
	m.bus.AddHints(offer.Hints)
	return r.file.update(func(s *state) { s.Charter.Voters, s.Charter.Hints = offer.Voters, offer.Hints })
}

func (r *Runtime) standing(unbound topology.ID, request bus.Request) (bus.Standing, error) {
	settings, status := r.settings(), r.parts.Replication.Status()
	s := bus.Standing{
		Member: unbound, Durability: durability(settings), RunID: r.parts.RunID, Damaged: r.damaged,
		Offset: status.Offset, Linked: status.Link == replication.Connected, Hidden: !settings.ReplicaAnnounced,
	}
	if r.file != nil {
		state := r.file.current()
		s.Member, s.Charter = state.ID, &state.Charter
	}
	if status.Primary.Host != "" {
		s.Upstream = status.Primary.String()
	}
	if m := r.member.Load(); m != nil {
		s.Holds = m.holds.Load()
		if view := m.view.Load(); s.Upstream != "" && view.role == topology.Replica && view.shard.Primary != 0 {
			s.Upstream = view.shard.Seat(view.shard.Primary).Name // it may follow a hint
		}
	}
	for _, replica := range status.Replicas {
		if replica.Port != 0 {
			s.Replicas = append(s.Replicas, replica.String())
		}
	}
	if request.Recall {
		s.Shard = r.shard()
	}
	if request.Census {
		count, fresh := r.counter.count()
		if s.HighestDatabase = count.highestDatabase; !fresh {
			return s, errors.New("a script keeps the server busy")
		}
	}
	return s, nil
}

func durability(s *config.Settings) topology.Durability {
	switch {
	case !s.SyncReplication:
		return topology.Async
	case s.AppendOnly && s.AppendFsync == config.FsyncAlways:
		return topology.Strict
	}
	return topology.Safe
}
