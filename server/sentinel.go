package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"strings"

	"redkite.dev/redkite/server/access"
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/command/aclcmd"
	"redkite.dev/redkite/server/command/admincmd"
	"redkite.dev/redkite/server/command/conncmd"
	"redkite.dev/redkite/server/command/pubsubcmd"
	"redkite.dev/redkite/server/command/servercmd"
	"redkite.dev/redkite/server/command/tablecmd"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/listen"
	"redkite.dev/redkite/server/metrics"
	"redkite.dev/redkite/server/network"
	"redkite.dev/redkite/server/report"
	"redkite.dev/redkite/server/sentinel"
	"redkite.dev/redkite/server/tracking"
	"redkite.dev/redkite/server/vfs"
)

// Sentinel is a server that holds no data, and monitors others.
type Sentinel struct {
	log      *slog.Logger
	engine   *command.Engine
	clients  *network.Clients
	reporter *report.Reporter
	sentinel *sentinel.Sentinel
	admin    admin.Mux
	ctx      context.Context
	end      context.CancelCauseFunc
}

// sharedCommands are those of a data server that a sentinel has too.
var sharedCommands = strings.Fields("acl auth client command hello info ping psubscribe punsubscribe quit shutdown subscribe unsubscribe")

// NewSentinel builds a sentinel that has not opened a socket or a file yet.
func NewSentinel(settings *config.Store, log *slog.Logger) (*Sentinel, error) {
	if settings.Current().ClusterEnabled {
		return nil, errors.New("cluster-enabled: a sentinel is not a member of a cluster")
	}
	s := &Sentinel{log: log, engine: command.NewEngine(settings, keyspace.New(settings, journal.New()))}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	s.engine.Info.Show(info.Server, info.Clients, info.Stats, info.CPU, info.Sentinel)
	s.clients = network.New(s.engine, log)
	s.reporter = report.New(s.engine, s.clients.Traffic)
	var err error
	if s.sentinel, err = sentinel.New(s.engine, log); err != nil {
		return nil, err
	}
	s.clients.Divert(bus.Greeting, s.sentinel.Port().Serve)
	families := []command.Family{conncmd.Family(tracking.New(s.engine)), pubsubcmd.Family(nil), tablecmd.Family(), aclcmd.Family(s.engine), servercmd.Family(s)}
	for i := range families {
		families[i].Specs = slices.DeleteFunc(families[i].Specs, func(spec command.Spec) bool { return !slices.Contains(sharedCommands, spec.Name) })
	}
	if settings.Current().MemberName != "" {
		families = append(families, admincmd.Family(&s.admin))
	}
	return s, s.engine.Declare(append(families, s.sentinel.Family())...)
}

// Run serves until Shutdown, or until the state cannot be saved, and calls ready once it takes commands.
func (s *Sentinel) Run(ready func()) (err error) {
	defer func() {
		s.end(nil)
		err = errors.Join(err, s.sentinel.Close())
	}()
	settings := s.engine.Config
	certificates, err := access.Start(s.ctx, s.engine, s.clients, &s.admin, s.log)
	if err != nil {
		return err
	}
	// The port is claimed first, so that a sentinel that cannot have it founds no group.
	started := make(chan struct{})
	sockets, err := listen.Open(settings, certificates.Server(), s.log, func(conn net.Conn) {
		select {
		case <-started:
			s.clients.Serve(conn)
		case <-s.ctx.Done():
			conn.Close()
		}
	})
	if err != nil {
		return err
	}
	defer s.clients.Close()
	defer sockets.Close()
	defer s.end(nil)
	probes, err := metrics.Serve(s.engine, func() *string { return nil }, s.log)
	if err != nil {
		return err
	}
	defer probes.Close()
	if err := s.sentinel.Start(s.ctx, s.end, vfs.OS{}, dial.With(settings, certificates.Client)); err != nil {
		return err
	}
	s.sentinel.Manage(&s.admin, s.reporter.RunID())
	close(started)
	s.log.Info("Ready to accept connections", "port", settings.Current().Port)
	ready()
	keepHouse(s.ctx, s.clients, s.reporter)
	if cause := context.Cause(s.ctx); !errors.Is(cause, context.Canceled) {
		return cause
	}
	return nil
}

// Shutdown has Run return. A sentinel has nothing unsaved, so the flags make no difference.
func (s *Sentinel) Shutdown(config.ShutdownFlags) error {
	s.log.Info("shutting down")
	s.end(nil)
	return nil
}

// AbortShutdown reports false, since a sentinel's shutdown never waits.
func (s *Sentinel) AbortShutdown() bool { return false }
