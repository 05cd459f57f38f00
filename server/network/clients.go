// Package network serves clients' connections: a goroutine for each, one read and one write for each
// round trip, and no buffer while it is idle. No reply leaves before the commit mark has passed what it
// reveals; a connection whose writes cannot be committed is closed without one.
package network

import (
	"crypto/tls"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/certs"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/listen"
	"redkite.dev/redkite/server/socket"
)

// Clients is the connections of one server.
type Clients struct {
	engine    *command.Engine
	journal   *journal.Journal
	log       *slog.Logger
	diversion *diversion

	mu             sync.Mutex
	open, diverted map[*conn]struct{}
	ended          Transports // since the last Secure
	received, sent int64      // by connections that have ended, less what there was at the last reset

	accepted, rejected, overInput, overOutput, evicted atomic.Int64
	strange                                            atomic.Int64 // bytes held for clients that have not authenticated
}

// New returns an empty set of connections.
func New(engine *command.Engine, log *slog.Logger) *Clients {
	cs := &Clients{engine: engine, journal: engine.Keyspace.Journal(), log: log, open: map[*conn]struct{}{}, diverted: map[*conn]struct{}{}}
	engine.Info.Add(info.Stats, cs.report)
	engine.Info.OnReset(cs.reset)
	return cs
}

// Serve starts to serve a *socket.Socket, or a *tls.Conn over one.
func (cs *Clients) Serve(stream net.Conn) {
	if refusal := cs.refusal(stream); refusal != "" {
		cs.rejected.Add(1)
		if _, err := stream.Write([]byte(refusal)); err != nil {
			cs.log.Debug("a refused client left before it was told why", "error", err)
		}
		stream.Close()
		return
	}
	c := &conn{clients: cs, ended: make(chan struct{})}
	if c.secure, _ = stream.(*tls.Conn); c.secure != nil {
		stream = c.secure.NetConn()
	}
	c.socket = stream.(*socket.Socket)
	spare := cs.isSpare(c)
	c.socket.Account(c.backlogChanged)
	c.session = cs.engine.NewSession(c)
	c.session.Reply.Bounded = true
	c.session.Mailbox.SetLimit(c.admitsPosted)
	cs.accepted.Add(1)
	cs.mu.Lock()
	cs.open[c] = struct{}{}
	cs.mu.Unlock()
	go func() {
		if spare {
			cs.holdAsSpare(c)
		} else {
			cs.logInByCertificate(c)
		}
		c.serve()
		cs.mu.Lock()
		defer cs.mu.Unlock()
		cs.noteEnd(c)
		delete(cs.open, c)
		delete(cs.diverted, c)
		cs.received, cs.sent = cs.received+c.received.Load(), cs.sent+c.sent.Load()
	}()
}

func (cs *Clients) refusal(stream net.Conn) string {
	settings := cs.engine.Config.Current()
	switch {
	case cs.engine.Connected() >= connectionLimit(settings):
		return "-ERR max number of clients reached\r\n"
	case settings.ProtectedMode && cs.engine.Users.Default().NoPassword() && !listen.IsLocal(stream):
		return "-DENIED Redis is running in protected mode because protected mode is enabled and no password is set for the default user. " +
			"Only connections from the loopback interface are accepted. To accept others, set a password with requirepass, or, if no " +
			"untrusted host can reach this server, start it with '--protected-mode no' or send 'CONFIG SET protected-mode no' over loopback.\r\n"
	}
	return ""
}

func (cs *Clients) logInByCertificate(c *conn) {
	settings := cs.engine.Config.Current()
	if c.secure == nil || settings.TLSAuthClientsUser == config.CertificateUserOff {
		return
	}
	name := certs.CommonName(c.secure)
	cs.engine.Keyspace.Access().With(0, nil, func(*keyspace.Tx) { // under the lock, so that ACL DELUSER cannot miss the client
		if user := cs.engine.Users.User(name); user != nil && user.Enabled() {
			c.session.User, c.session.Authenticated = user, true
		} else if name != "" {
			denial := acl.Denial{Reason: acl.DeniedCertificate, User: name, Object: name}
			cs.engine.ACLLog.Add(denial, acl.TopLevel, c.session.Describe(), settings.ACLLogMaxLen)
		}
	})
}

func (cs *Clients) all() []*conn {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.Collect(maps.Keys(cs.open))
}

// Close ends every connection. Serve must not be called any more.
func (cs *Clients) Close() {
	for _, c := range cs.all() {
		c.Close()
	}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for c := range cs.diverted {
		c.Close()
	}
}

// Traffic returns the bytes that were received from clients and sent to them.
func (cs *Clients) Traffic() (received, sent int64) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	received, sent = cs.received, cs.sent
	for c := range cs.open {
		received, sent = received+c.received.Load(), sent+c.sent.Load()
	}
	return received, sent
}

func (cs *Clients) report(_ *keyspace.Tx, s *info.Section) {
	received, sent := cs.Traffic()
	s.Int64("total_connections_received", cs.accepted.Load())
	s.Int64("total_net_input_bytes", received)
	s.Int64("total_net_output_bytes", sent)
	s.Int64("rejected_connections", cs.rejected.Load())
	s.Int64("evicted_clients", cs.evicted.Load())
	s.Int64("client_query_buffer_limit_disconnections", cs.overInput.Load())
	s.Int64("client_output_buffer_limit_disconnections", cs.overOutput.Load())
}

func (cs *Clients) reset() {
	for _, counter := range []*atomic.Int64{&cs.accepted, &cs.rejected, &cs.overInput, &cs.overOutput, &cs.evicted} {
		counter.Store(0)
	}
	received, sent := cs.Traffic()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	cs.received, cs.sent = cs.received-received, cs.sent-sent
}
