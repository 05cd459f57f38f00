package group

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/topology"
)

// Parts are what a Runtime works with.
type Parts struct {
	Engine      *command.Engine
	Store       *persist.Store
	Replication *replication.Node
	Functions   persist.Functions
	Log         *slog.Logger
	RunID       string
}

// Runtime is one server's membership of a group, if it has one. Its life is New, the Store's Load, Start, Leave.
type Runtime struct {
	parts  Parts
	port   *bus.Port
	moved  signal
	failed chan error
	bound  atomic.Bool
	member atomic.Pointer[member]

	mu      sync.Mutex // for binding
	file    *stateFile
	ctx     context.Context // nil until Start
	dial    dial.Func
	leaving bool
}

// A signal wakes one goroutine, however often it is given.
type signal chan struct{}

func (s signal) give() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New reads the directory's membership. A server that has one serves no data until its group gives it a role.
func New(parts Parts) (*Runtime, error) {
	r := &Runtime{parts: parts, moved: make(signal, 1), failed: make(chan error, 1)}
	r.port = bus.NewPort(r, bus.MayReplicate(parts.Engine))
	var err error
	if r.file, err = openState(r.settings().Dir); err != nil {
		return nil, err
	}
	if r.file != nil {
		if err := parts.Store.Claim(); err != nil {
			return nil, err
		}
		r.bound.Store(true)
		parts.Replication.Enlist(r.moved.give)
	}
	parts.Engine.Config.Watch(r.vet)
	parts.Engine.Info.Add(info.Replication, r.report)
	return r, nil
}

func (r *Runtime) settings() *config.Settings { return r.parts.Engine.Config.Current() }

// Port takes the connections of the bus.
func (r *Runtime) Port() *bus.Port { return r.port }

// Failed yields the error after which a member can vouch for nothing, and the process has to exit.
func (r *Runtime) Failed() <-chan error { return r.failed }

// vet refuses changes to what the group has recorded of this process.
func (r *Runtime) vet(old, next *config.Settings) error {
	if r.bound.Load() && (next.AppendOnly != old.AppendOnly || next.Dir != old.Dir ||
		next.ReplicaPriority != old.ReplicaPriority || dial.OwnPort(next) != dial.OwnPort(old)) {
		return errors.New("in a group, appendonly, dir, replica-priority and the port change only with a restart")
	}
	return nil
}

// Start lets the server be enrolled, or take up the membership that it has, until ctx ends.
func (r *Runtime) Start(ctx context.Context, dial dial.Func) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx, r.dial = ctx, dial; r.file == nil {
		return nil
	}
	return r.run(false)
}

// Enrol implements bus.Enroller.
func (r *Runtime) Enrol(request bus.Request) (bus.Standing, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx == nil || r.leaving {
		return bus.Standing{}, errors.New("the server is loading or shutting down")
	}
	address, err := announced(r.settings(), request.Reached)
	if err != nil {
		return bus.Standing{}, err
	}
	if offer := request.Offer; offer != nil && r.file == nil {
		err = r.bind(*offer, address)
	} else if offer != nil {
		err = r.noteVoters(*offer)
	}
	if err != nil {
		return bus.Standing{}, err
	}
	return r.standing(idAt(address)), nil
}

// announced returns the address at which others are to find a server that was reached at one.
func announced(s *config.Settings, reached string) (string, error) {
	host, port, err := net.SplitHostPort(reached)
	if err != nil {
		return "", err
	}
	if s.ReplicaAnnouncePort != 0 {
		port = strconv.Itoa(s.ReplicaAnnouncePort)
	}
	return net.JoinHostPort(cmp.Or(s.ReplicaAnnounceIP, host), port), nil
}

// idAt derives an id from an address, so that a member which comes back empty takes its old seat.
func idAt(address string) topology.ID {
	sum := sha256.Sum256([]byte(address))
	return topology.ID(binary.BigEndian.Uint64(sum[:]) | 1)
}

func (r *Runtime) bind(charter bus.Charter, address string) error {
	store := r.parts.Store
	r.bound.Store(true) // from here on appendonly stands still
	defer func() { r.bound.Store(r.file != nil) }()
	if log := store.Log(); r.settings().AppendOnly != (log != nil) || log != nil && log.Status().Durable < 0 {
		return errors.New("the log is being turned on or off")
	}
	if err := store.Claim(); err != nil {
		return err
	}
	file, err := createState(r.settings().Dir, state{ID: idAt(address), Address: address, Port: dial.OwnPort(r.settings()), Charter: charter})
	if err != nil {
		return err
	}
	r.file = file
	r.parts.Log.Info("Enrolled in a group", "group", fmt.Sprintf("%x", charter.Group.ID), "address", address)
	if err = r.run(true); err != nil {
		r.failed <- err
	}
	return err
}

func (r *Runtime) noteVoters(offer bus.Charter) error {
	own, m := r.file.current().Charter, r.member.Load()
	if m == nil || offer.Group.ID != own.Group.ID || len(offer.Voters) == 0 || slices.Equal(offer.Voters, own.Voters) {
		return nil
	}
	m.bus.SetSeeds(offer.Voters)
	return r.file.update(func(s *state) { s.Charter.Voters = offer.Voters })
}

func (r *Runtime) standing(unbound topology.ID) bus.Standing {
	settings, status := r.settings(), r.parts.Replication.Status()
	s := bus.Standing{
		Member: unbound, Durability: durability(settings), RunID: r.parts.RunID,
		Offset: status.Offset, Linked: status.Link == replication.Connected, Hidden: !settings.ReplicaAnnounced,
	}
	if r.file != nil {
		state := r.file.current()
		s.Member, s.Charter = state.ID, &state.Charter
	}
	if status.Primary.Host != "" {
		s.Upstream = status.Primary.String()
	}
	for _, replica := range status.Replicas {
		if replica.Port != 0 {
			s.Replicas = append(s.Replicas, replica.String())
		}
	}
	return s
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

// run starts the member of a server that has just started or, with live, has been serving by itself.
func (r *Runtime) run(live bool) error {
	m, err := newMember(r.parts, r.file, r.moved, live)
	if err != nil {
		return err
	}
	state := r.file.current()
	m.bus = r.port.Join(bus.Config{
		Charter: state.Charter, Self: bus.Identity{ID: state.ID, Address: m.address, RunID: r.parts.RunID},
		Dial: r.dial, Log: r.parts.Log, Deliver: m.deliver, Refused: m.refuse,
	})
	ctx, halt := context.WithCancel(r.ctx)
	m.halt = halt
	r.member.Store(m)
	go func() {
		defer halt()
		if err := m.run(ctx); err != nil {
			r.failed <- fmt.Errorf("the group's member: %w", err)
		}
	}()
	return nil
}

// Leave ends the membership for this process, and reports whether there was one. It hands over, or leaves the
// in-sync set, for as long as patience lasts. Afterwards the server serves no data, and can only exit.
func (r *Runtime) Leave(patience context.Context) (wasMember bool) {
	r.mu.Lock()
	m := r.member.Load()
	r.leaving = m != nil
	if r.mu.Unlock(); m == nil {
		return false
	}
	if patience.Err() == nil {
		m.stop.give()
	}
	select {
	case <-m.ended:
	case <-patience.Done():
		m.halt()
		<-m.ended
	}
	m.standBy(true)
	// No client is left to be told anything, and the last snapshot must not wait for a mark that has stopped.
	m.gate.Close()
	return true
}

func (r *Runtime) report(_ *keyspace.Tx, out *info.Section) {
	m := r.member.Load()
	if m == nil {
		return
	}
	view := m.view.Load()
	out.Text("group_role", roleNames[view.role])
	if s := view.shard; s != nil {
		out.Int64("group_epoch", int64(uint32(s.Epoch)))
		out.Text("group_durability", durabilityNames[s.Durability])
		out.Int("group_members", len(s.Seats))
		var inSync int
		for _, seat := range s.Seats {
			if seat.InSync && !seat.Suspect && !seat.Retired {
				inSync++
			}
		}
		out.Int("group_in_sync", inSync)
	}
}

var (
	roleNames = map[topology.Role]string{
		topology.Waiting: "waiting", topology.Primary: "primary", topology.Replica: "replica",
		topology.Removed: "removed", topology.Stopped: "stopped",
	}
	durabilityNames = map[topology.Durability]string{topology.Safe: "safe", topology.Strict: "strict", topology.Async: "async"}
)
