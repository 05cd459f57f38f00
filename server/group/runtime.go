package group

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/migration"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/topology"
)

// Parts are what a Runtime works with.
type Parts struct {
	Engine      *command.Engine
	Store       *persist.Store
	Replication *replication.Node
	Cluster     *cluster.Node
	Functions   persist.Functions
	Log         *slog.Logger
	RunID       string

	mover  *migration.Mover // made by New
	spared *atomic.Pointer[command.Session]
}

// Runtime is one server's membership of a group, if it has one. Its life is New, the Store's Load, Start, Leave.
type Runtime struct {
	parts   Parts
	port    *bus.Port
	moved   signal
	failed  chan error
	bound   atomic.Bool
	member  atomic.Pointer[member]
	idle    atomic.Pointer[string] // why a server with no member does not serve
	counter counter

	mu      sync.Mutex // for binding
	file    *stateFile
	ctx     context.Context // nil until Start
	dial    dial.Func
	leaving bool
	// held says that the server has been a replica of no one since it started, and has had no member.
	held bool
	// unloadable is why the data was not loaded, and damaged says that the fault is in the files.
	unloadable error
	damaged    bool
}

// A signal wakes one goroutine, however often it is given.
type signal chan struct{}

func (s signal) give() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// New reads the directory's membership. A server that has one, or awaits a role, serves no data until it is given one.
func New(parts Parts) (*Runtime, error) {
	r := &Runtime{parts: parts, moved: make(signal, 1), failed: make(chan error, 1)}
	r.port = bus.NewPort(r, bus.MayReplicate(parts.Engine))
	r.parts.spared = new(atomic.Pointer[command.Session])
	r.parts.mover = migration.New(parts.Engine, parts.Functions, mover{r}, parts.Log)
	r.port.HandleSidelines(slotsPurpose, r.parts.mover.Serve)
	r.counter.keyspace, r.counter.functions = parts.Engine.Keyspace, parts.Functions
	settings := r.settings()
	err := r.finishSetAside()
	if err == nil {
		r.file, err = openState(settings.Dir)
	}
	if errors.Is(err, errUnreadable) && settings.MemberName != "" { // a restart would only meet the same file
		r.unloadable, r.damaged, err = err, !errors.Is(err, errLaterFormat), nil
	}
	if err == nil && r.file != nil {
		err = parts.Store.Claim()
	}
	if err != nil {
		return nil, err
	}
	r.bound.Store(r.file != nil)
	if r.held = r.file != nil || r.unloadable != nil || settings.AwaitRole && settings.ReplicaOf.Host == "" && !standsAlone(settings.Dir); r.held {
		parts.Replication.Enlist(r.moved.give)
	}
	why := unreadyPlaces[r.place()]
	if r.unloadable != nil {
		why = r.unloadable.Error()
	}
	if why != "" {
		r.idle.Store(&why)
		parts.Log.Warn("The server will serve no data", "why", why)
	} else if shard := r.shard(); shard != nil && shard.Clustered && settings.MemberName != "" {
		parts.Cluster.Show(r.file.current().ID, cluster.Nowhere) // clients that come during the load find a cluster's node
	}
	parts.Engine.Config.Watch(r.vet)
	parts.Engine.Info.Add(info.Replication, r.report)
	parts.Engine.Info.Add(info.Replication, r.reportHealth)
	return r, nil
}

func (r *Runtime) settings() *config.Settings { return r.parts.Engine.Config.Current() }

// Port takes the connections of the bus.
func (r *Runtime) Port() *bus.Port { return r.port }

// Failed yields the error after which a member can vouch for nothing, and the process has to exit, or managed.ErrRestart.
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
	if r.unloadable != nil {
		return nil
	}
	go r.parts.mover.Run(ctx)
	if r.settings().MemberName != "" {
		go r.expireAside(ctx)
	}
	if r.ctx, r.dial = ctx, dial; r.leaving || r.place() != admin.Grouped {
		return nil
	}
	r.held = false
	return r.run(false)
}

// CannotLoad takes the place of Start. A member whose files are damaged goes on to ask for a refill.
func (r *Runtime) CannotLoad(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unloadable == nil {
		r.unloadable = err
		_, r.damaged = errors.AsType[*aof.DamageError](err)
	}
}

func (r *Runtime) fail(err error) {
	select {
	case r.failed <- err:
	default: // the first is the cause
	}
}

// bind makes the server a member, with the data that it has. Like unbind, it is called with mu held, after Start.
func (r *Runtime) bind(initial state) error {
	store := r.parts.Store
	r.bound.Store(true) // from here on appendonly stands still
	defer func() { r.bound.Store(r.file != nil) }()
	if log := store.Log(); r.settings().AppendOnly != (log != nil) || log != nil && log.Status().Durable < 0 {
		return admin.TryAgain.Errorf("the log is being turned on or off")
	}
	if err := store.Claim(); err != nil {
		return err
	}
	file, err := createState(r.settings().Dir, initial)
	if err != nil {
		return err
	}
	r.file = file
	r.parts.Log.Info("Enrolled in a group", "group", fmt.Sprintf("%x", initial.Charter.Group.ID), "address", initial.Address)
	if err = r.run(!r.held); err != nil {
		r.fail(err)
		return err
	}
	r.held = false
	r.idle.Store(nil)
	return nil
}

// unbind has the server serve by itself with the data that it has, now and after a restart. A primary keeps
// its clients, and so has to be its shard's one member: what they wait for is then true once it is logged.
func (r *Runtime) unbind() (err error) {
	if err := r.parts.Store.Claim(); err != nil {
		return err
	}
	if err := markAlone(r.settings().Dir); err != nil || r.file == nil && !r.held {
		return err
	}
	m := r.member.Swap(nil)
	if m != nil {
		m.halt()
		if <-m.ended; !m.guard.leading() {
			m.standBy(true)
		}
		r.parts.Cluster.Show(0, nil)
		r.parts.mover.Show(migration.View{})
	}
	if r.file != nil {
		err = r.file.remove()
	}
	if err == nil {
		r.parts.Replication.StopFollowing()
		r.parts.Engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
			if m != nil {
				m.release(tx)
			}
			err = r.parts.Replication.Discharge(tx)
		})
	}
	if err != nil {
		r.fail(err)
		return err
	}
	r.file, r.held = nil, false
	r.bound.Store(false)
	r.idle.Store(nil)
	r.parts.Log.Info("Serving alone, in no group")
	return nil
}

// run starts the member of a server that has just started or, with live, has been serving by itself.
func (r *Runtime) run(live bool) error {
	m, err := newMember(r.parts, r.file, r.moved, live)
	if err != nil {
		return err
	}
	state := r.file.current()
	m.bus = r.port.Join(bus.Config{
		Charter: state.Charter, Self: bus.Identity{ID: state.ID, Address: m.address.Name, Hint: m.address.Hint, RunID: r.parts.RunID},
		Dial: r.dial, Log: r.parts.Log, Deliver: m.deliver, Refused: m.refuse,
	})
	ctx, halt := context.WithCancel(r.ctx)
	m.halt = halt
	r.member.Store(m)
	go func() {
		defer halt()
		if err := m.run(ctx); err != nil {
			r.fail(fmt.Errorf("the group's member: %w", err))
		}
	}()
	return nil
}

// Leave ends the membership for this process, and reports whether there was one. It hands over, or leaves the
// in-sync set, for as long as patience lasts. Afterwards the server serves no data, and can only exit.
func (r *Runtime) Leave(patience context.Context) (wasMember bool) {
	r.mu.Lock()
	m := r.member.Load()
	r.leaving = r.leaving || m != nil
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
			if managed.InSync(&seat) {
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
