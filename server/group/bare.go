package group

import (
	"errors"
	"path/filepath"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/migration"
	"redkite.dev/redkite/server/topology"
)

// Place is a membership of a bare cluster, whose nodes go from one to the next without a restart. It is stored.
type Place struct {
	ID      topology.ID
	Node    string // its id for clients, which outlasts the membership
	Charter bus.Charter
	// Founder says that its data is its shard's. Any other member's is replaced.
	Founder bool
}

// StateDir returns where a server keeps what it knows of its group.
func StateDir(dir string) string { return filepath.Join(dir, stateDir) }

// Durability returns what a server's settings ask of its shard.
func Durability(s *config.Settings) topology.Durability { return durability(s) }

// Prepare makes the directory for the state of a server that is about to be bound.
func (r *Runtime) Prepare() error {
	if err := r.parts.Store.Claim(); err != nil {
		return err
	}
	return makeStateDir(r.settings().Dir)
}

// MemberID returns the id that the directory records, or 0.
func (r *Runtime) MemberID() topology.ID {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return 0
	}
	return r.file.current().ID
}

// AddressFor returns the address that the member gives as its own if it is bound at one.
func (r *Runtime) AddressFor(bound string) string {
	if address, err := announced(r.settings(), bound); err == nil {
		return address
	}
	return bound // and binding says what is wrong with it
}

// Readdress is called before Start, and changes where a server that is bound says that it is.
func (r *Runtime) Readdress(address string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	port := dial.OwnPort(r.settings())
	if r.file == nil || r.file.current().Address == address && r.file.current().Port == port {
		return nil
	}
	return r.file.update(func(s *state) { s.Address, s.Port = address, port })
}

// Spare keeps a client connected through changes of role, since it waits only to hear that one that it asked
// for is over. With nil none is.
func (r *Runtime) Spare(asker *command.Session) { r.parts.spared.Store(asker) }

// Rebind ends the server's membership, if it has one, and begins another. A primary that goes on as a founder
// keeps its clients, and so has to be its shard's one member.
func (r *Runtime) Rebind(place Place, address string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.leaving {
		return ErrLeaving
	}
	next := state{ID: place.ID, Node: place.Node, Address: address, Port: dial.OwnPort(r.settings()), Charter: place.Charter}
	if !place.Founder {
		next.Ceiling = new(int64)
	}
	old := r.member.Swap(nil)
	if old == nil {
		return r.bind(next)
	}
	old.halt()
	<-old.ended
	leads := old.guard.leading() && place.Founder && len(old.view.Load().others(old.id)) == 0
	if !leads {
		old.standBy(!old.journal.Committed(old.journal.End()))
	}
	r.parts.Cluster.Show(0, nil)
	r.parts.mover.Show(migration.View{})
	if err := r.bind(next); err != nil {
		return err
	}
	// The new member's gate and guard have taken over. No other primary can have come before them.
	if old.gate.Close(); leads {
		old.guard.set(true, topology.Forever)
	}
	return nil
}

// ErrLeaving is the refusal of a server that is shutting down.
var ErrLeaving = errors.New("the server is shutting down")

func (v *view) others(self topology.ID) (ids []topology.ID) {
	if v.shard != nil {
		for _, seat := range v.shard.Seats {
			if seat.ID != self && !seat.Retired {
				ids = append(ids, seat.ID)
			}
		}
	}
	return ids
}

// idle reports whether the member has no slots and nothing uncommitted, so that it owes its clients no answer.
func (m *member) idle() bool {
	shard := m.view.Load().shard
	return shard != nil && shard.Clustered && len(shard.Slots) == 0 && m.journal.Committed(m.journal.End())
}

// SetVoters replaces the addresses at which the member looks for the voters of a group, if it is in that one.
func (r *Runtime) SetVoters(group uint64, addresses []string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.file == nil {
		return nil
	}
	return r.noteVoters(bus.Charter{Group: topology.Group{ID: group}, Voters: addresses})
}

// Standing returns the role of a member and its map, or nothing if the server is not that member now.
func (r *Runtime) Standing(id topology.ID) (topology.Role, *topology.Map) {
	if m := r.member.Load(); m != nil && m.id == id {
		return topology.Role(m.acting.Load()), m.chart.Load()
	}
	return topology.Waiting, nil
}

// Succeed asks the member's primary, once, to hand over to it.
func (r *Runtime) Succeed() { r.do((*topology.Member).Succeed) }

func (m *member) card() topology.Card {
	card := cluster.Card(m.Engine.Config.Current())
	card.Node = m.node
	return card
}

func priority(s *config.Settings) uint32 {
	if s.ClusterEnabled && s.ClusterReplicaNoFailover {
		return 0
	}
	return uint32(s.ReplicaPriority)
}

// Fail stops the server for an error of what works beside the member.
func (r *Runtime) Fail(err error) { r.fail(err) }
