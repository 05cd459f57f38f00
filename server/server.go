// Package server wires the engine's parts into one running server, and starts and stops them in order.
package server

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/access"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/cluster"
	"redkite.dev/redkite/server/cluster/formation"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/migratecmd"
	"redkite.dev/redkite/server/command/scriptcmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/group"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/listen"
	"redkite.dev/redkite/server/metrics"
	"redkite.dev/redkite/server/network"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/report"
	"redkite.dev/redkite/server/vfs"
)

// Server is one server. A process may hold several.
type Server struct {
	settings    *config.Store
	log         *slog.Logger
	engine      *command.Engine
	clients     *network.Clients
	reporter    *report.Reporter
	scripting   *scriptcmd.Scripting
	store       *persist.Store
	replication *replication.Node
	group       *group.Runtime
	formation   *formation.Node
	cluster     *cluster.Node
	migrations  *migratecmd.Pool
	admin       admin.Mux

	// unready says why the server does not serve, or is nil.
	unready  atomic.Pointer[string]
	stopping sync.Mutex
	stop     sync.Once
	stopped  chan struct{}
	failure  atomic.Pointer[error] // why, if it stopped by itself
	// abort calls off a shutdown that waits for replicas.
	abort atomic.Pointer[context.CancelCauseFunc]
}

// New builds a server that has claimed its directory, and has not opened a socket or a file yet.
func New(settings *config.Store, log *slog.Logger) (*Server, error) {
	if settings.Current().ClusterEnabled {
		if err := settings.Update(func(next *config.Settings) { next.Databases = 1 }); err != nil {
			return nil, err
		}
	}
	s := &Server{settings: settings, log: log, stopped: make(chan struct{})}
	s.unready.Store(new("starting"))
	ks := keyspace.New(settings, journal.New())
	ks.AddMemory(report.BaseMemory)
	s.engine = command.NewEngine(settings, ks)
	s.clients = network.New(s.engine, log)
	s.reporter = report.New(s.engine, s.clients.Traffic)
	s.migrations = migratecmd.New(s.engine)
	s.scripting = scriptcmd.New(s.engine, log)
	var err error
	if s.store, err = persist.New(s.engine, vfs.OS{}, log, s.scripting); err != nil {
		return nil, err
	}
	s.replication = replication.New(s.engine, s.store, s.scripting, log)
	s.cluster = cluster.New(s.engine, log)
	s.group, err = group.New(group.Parts{
		Engine: s.engine, Store: s.store, Replication: s.replication, Functions: s.scripting, Log: log, RunID: s.reporter.RunID(),
		Cluster: s.cluster,
	})
	if err == nil {
		s.formation, err = formation.New(formation.Parts{
			Engine: s.engine, Group: s.group, Admin: &s.admin, Log: log, RunID: s.reporter.RunID(), Fail: s.group.Fail,
		})
	}
	if err != nil {
		return nil, errors.Join(err, s.store.Close())
	}
	s.group.Manage(&s.admin, s.whyUnready)
	s.group.OfferRepair(&s.admin, vfs.OS{})
	s.cluster.Relay().Attach(s.group.Port().Sideline)
	s.group.Port().HandleSidelines(cluster.RelayPurpose, s.cluster.Relay().Receive)
	s.clients.Divert(bus.Greeting, s.group.Port().Serve)
	return s, s.engine.Declare(s.families()...)
}

// Run serves until Shutdown succeeds, and calls ready once it takes commands. It leaves the process to
// exit: a script that never ends may still hold the keyspace, so nothing waits for that.
func (s *Server) Run(ready func()) (err error) {
	defer func() { err = errors.Join(err, s.failed(), s.store.Close()) }()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go s.stopOnFailure(ctx)
	stopBackups, err := s.serveBackups()
	if err != nil {
		return err
	}
	defer stopBackups()
	certificates, err := access.Start(ctx, s.engine, s.clients, &s.admin, s.log)
	if err != nil {
		return err
	}
	s.migrations.Open(dial.With(s.settings, certificates.Client))
	probes, err := metrics.Serve(s.engine, s.whyUnready, s.log)
	if err != nil {
		return err
	}
	defer probes.Close()
	sockets, err := listen.Open(s.settings, certificates.Server(), s.log, s.clients.Serve)
	if err != nil {
		return err
	}
	defer s.clients.Close()
	defer sockets.Close()
	s.replication.Open(replication.Host{ClientTLS: certificates.Client, SetPrimary: sockets.SetPrimary})

	go s.engine.Keyspace.Run(ctx)
	go keepHouse(ctx, s.clients, s.reporter)
	if loaded, err := s.load(ctx); !loaded {
		return err
	}
	go s.store.Run(ctx)
	go s.replication.Run(ctx)
	s.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) { err = sockets.SetPrimary(!tx.Following()) })
	if err != nil {
		return err
	}
	if err := s.group.Start(ctx, s.formation.Dial(dial.With(s.settings, certificates.Client))); err != nil {
		return err
	}
	defer s.formation.Close()
	if err := s.formation.Start(ctx); err != nil {
		return err
	}
	s.unready.Store(nil)
	s.log.Info("Ready to accept connections", "port", s.settings.Current().Port)
	ready()
	<-s.stopped
	return nil
}

// load reports false if the server is to end. One that has probes or an operator to say why it cannot load stays up until
// it is stopped, since a restart would only meet the same files.
func (s *Server) load(ctx context.Context) (loaded bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-s.stopped:
			cancel()
		case <-ctx.Done():
		}
	}()
	s.unready.Store(new("loading"))
	if err = s.store.Load(ctx); err == nil || ctx.Err() != nil {
		return err == nil, nil
	}
	if s.settings.Current().HTTPPort == 0 && s.settings.Current().MemberName == "" {
		return false, err
	}
	s.log.Error("Cannot load the data, and staying up unready", "error", err)
	s.unready.Store(new("cannot load the data: " + err.Error()))
	s.group.CannotLoad(err)
	<-s.stopped
	return false, nil
}

func keepHouse(ctx context.Context, clients *network.Clients, reporter *report.Reporter) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			clients.Police()
			reporter.Sample()
		}
	}
}
