// Package sentinel runs a voter.Runtime for each monitored primary, or one for an operator, and shows its
// group to clients as Redis Sentinel would.
//
// A sentinel that cannot store its state stops. No lock is held across a socket, and no decision waits on DNS or on a script.
package sentinel

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/vfs"
)

// Sentinel is the monitors of one process.
type Sentinel struct {
	settings *config.Store
	broker   *pubsub.Broker
	log      *slog.Logger
	port     *bus.Port
	scripts  *scripts

	// These are set by Start.
	ctx    context.Context
	fail   context.CancelCauseFunc
	dial   dial.Func
	store  *store
	id     string
	voter  *monitor // nil without an operator
	active sync.WaitGroup

	// editing is held to change the configuration and the monitors.
	editing  sync.Mutex
	conf     atomic.Pointer[conf]
	monitors atomic.Pointer[map[string]*monitor]
	groups   sync.Map // a group's ID to its *monitor
}

// New reads the sentinel lines of the settings, and opens nothing.
func New(engine *command.Engine, log *slog.Logger) (*Sentinel, error) {
	c, err := parseConf(engine.Config.Current())
	if err != nil {
		return nil, err
	}
	s := &Sentinel{settings: engine.Config, broker: &engine.Broker, log: log, port: bus.NewPort(nil, nil), scripts: newScripts(log)}
	s.conf.Store(c)
	s.monitors.Store(&map[string]*monitor{})
	engine.Info.Add(info.Sentinel, s.report)
	return s, nil
}

// Port takes the connections of the bus.
func (s *Sentinel) Port() *bus.Port { return s.port }

// Start claims the stored state and starts to monitor, until ctx ends. fail is told why the sentinel
// cannot go on, and ends ctx. Close follows, whatever Start returns.
func (s *Sentinel) Start(ctx context.Context, fail context.CancelCauseFunc, files vfs.FS, connect dial.Func) (err error) {
	s.ctx, s.fail, s.dial = ctx, fail, connect
	if s.store, err = openStore(files, s.settings.Current()); err != nil {
		return err
	}
	c := s.conf.Load()
	if s.id, err = s.store.identity(c.id); err != nil {
		return err
	}
	s.log.Info("Starting as a sentinel", "id", s.id, "state", s.store.dir)
	if s.isManaged() {
		return s.startVoter()
	}
	for _, name := range slices.Sorted(maps.Keys(c.masters)) {
		if err := s.add(c.masters[name]); err != nil {
			return err
		}
	}
	return nil
}

// Close waits for the monitors, once the context of Start has ended, and lets go of the state.
func (s *Sentinel) Close() error {
	s.editing.Lock()
	defer s.editing.Unlock()
	if s.active.Wait(); s.store == nil {
		return nil
	}
	return s.store.lock.Close()
}

func (s *Sentinel) add(c masterConf) error {
	m := newMonitor(s, c, s.log.With("master", c.name))
	if err := m.resume(); err != nil {
		m.stop()
		return err
	}
	next := maps.Clone(*s.monitors.Load())
	next[c.name] = m
	s.monitors.Store(&next)
	s.active.Go(m.run)
	return nil
}

func (s *Sentinel) remove(m *monitor) {
	next := maps.Clone(*s.monitors.Load())
	delete(next, m.name)
	s.monitors.Store(&next)
	m.stop()
	<-m.stopped
}

// all returns the monitors in the order of their names.
func (s *Sentinel) all() (all []*monitor) {
	monitors := *s.monitors.Load()
	for _, name := range slices.Sorted(maps.Keys(monitors)) {
		all = append(all, monitors[name])
	}
	return all
}

// edit changes a copy of the configuration, and puts it in force once sentinel.conf has it. Then it
// calls done, before any other edit begins.
func (s *Sentinel) edit(change func(*conf) error, done func() error) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	if s.ctx.Err() != nil {
		return errors.New("the sentinel is stopping")
	} else if s.isManaged() {
		return errManaged
	}
	next := *s.conf.Load()
	next.masters = maps.Clone(next.masters)
	if err := change(&next); err != nil {
		return err
	}
	if err := next.write(s.settings.Current()); err != nil {
		return err
	}
	s.conf.Store(&next)
	return done()
}
