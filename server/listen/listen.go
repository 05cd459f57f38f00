// Package listen keeps a server's client sockets as its settings describe them:
// plain and TLS ports on each bound address, the primary's port, and the Unix socket.
//
// A change of settings either opens every socket that it needs or leaves them as
// they were. It never closes a connection that was already accepted.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/socket"
)

const (
	handshakeTimeout = 10 * time.Second
	// acceptPause keeps a loop from spinning while the process is out of descriptors.
	acceptPause = 100 * time.Millisecond
)

// Sockets is the listening sockets of one server.
type Sockets struct {
	shortOfFiles sync.Once

	store *config.Store
	tls   *tls.Config
	log   *slog.Logger
	serve func(net.Conn)

	ctx     context.Context
	stop    context.CancelFunc
	working sync.WaitGroup

	mu       sync.Mutex
	settings *config.Settings // what open reflects; newer than the store's during a change
	primary  bool
	open     map[endpoint]net.Listener
}

// Open starts listening and follows the store's changes. serve gets each connection,
// a *socket.Socket or a *tls.Conn over one that has shaken hands, and must
// return at once. The primary's port stays closed until SetPrimary.
func Open(store *config.Store, secure *tls.Config, log *slog.Logger, serve func(net.Conn)) (*Sockets, error) {
	s := &Sockets{store: store, tls: secure, log: log, serve: serve, settings: store.Current(), open: map[endpoint]net.Listener{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.mu.Lock()
	err := s.match(s.settings, false)
	if err == nil && len(s.open) == 0 {
		err = errors.New("configured to not listen anywhere: set port, tls-port or unixsocket")
	}
	s.mu.Unlock()
	if err != nil {
		s.Close()
		return nil, err
	}
	store.Watch(s.apply)
	return s, nil
}

// SetPrimary opens or closes primary-port.
func (s *Sockets) SetPrimary(primary bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.change(s.settings, primary)
}

// Close stops listening. Once it returns, serve is not called again.
func (s *Sockets) Close() {
	s.stop()
	s.mu.Lock()
	s.closeAllBut(nil)
	s.mu.Unlock()
	s.working.Wait()
}

func (s *Sockets) apply(old, next *config.Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Equal(endpoints(old, s.primary), endpoints(next, s.primary)) {
		s.settings = next
		return nil
	}
	err := s.change(next, s.primary)
	if err == nil {
		return nil
	}
	s.log.Warn("listening as before", "error", err)
	if !slices.Equal(old.Bind, next.Bind) {
		return &config.SetError{Name: "bind", Err: errors.New("Failed to bind to specified addresses.")} //nolint:staticcheck // Redis's text
	}
	err = errors.New("Unable to listen on this port. Check server logs.") //nolint:staticcheck // Redis's text
	switch {
	case old.Port != next.Port:
		return &config.SetError{Name: "port", Err: err}
	case old.TLSPort != next.TLSPort:
		return &config.SetError{Name: "tls-port", Err: err}
	}
	return err
}

func (s *Sockets) change(settings *config.Settings, primary bool) error {
	if s.ctx.Err() != nil {
		return net.ErrClosed
	}
	if err := s.match(settings, primary); err != nil {
		return errors.Join(err, s.match(s.settings, s.primary))
	}
	s.settings, s.primary = settings, primary
	return nil
}

// match closes sockets before it opens any, since a wildcard address and a single one cannot share a port.
func (s *Sockets) match(settings *config.Settings, primary bool) error {
	wanted := endpoints(settings, primary)
	s.closeAllBut(wanted)
	for _, e := range wanted {
		if s.open[e] != nil {
			continue
		}
		listener, err := e.listen(settings)
		if err != nil && e.mayLack(err) {
			s.log.Debug("skipping an address that the machine lacks", "error", err)
			continue
		}
		if err != nil {
			return fmt.Errorf("%s: %w", e.setting, err)
		}
		s.open[e] = listener
		s.log.Info("listening", "setting", e.setting, "address", listener.Addr().String(), "tls", e.tls)
		s.working.Go(func() { s.accept(listener, e.tls) })
	}
	return nil
}

func (s *Sockets) closeAllBut(wanted []endpoint) {
	maps.DeleteFunc(s.open, func(e endpoint, listener net.Listener) bool {
		if slices.Contains(wanted, e) {
			return false
		}
		listener.Close()
		return true
	})
}

func (s *Sockets) accept(listener net.Listener, secure bool) {
	for failing := false; ; {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			if !failing {
				s.log.Warn("cannot accept connections", "error", err)
			}
			failing = true
			time.Sleep(acceptPause)
			continue
		}
		failing = false
		if err := keepAlive(conn, s.store.Current().TCPKeepAlive); err != nil {
			s.log.Debug("serving a client without keep-alive probes", "error", err)
		}
		switch plain, err := socket.New(conn); {
		case err != nil:
			s.log.Debug("a client left before it was served", "error", err)
			conn.Close()
		case s.tooFewFiles(plain):
		case secure:
			s.working.Go(func() { s.shakeHands(tls.Server(plain, s.tls)) })
		case s.store.Current().GivenTLS.Stage > admin.TLSOff && listener.Addr().Network() != "unix":
			s.working.Go(func() { s.serveEither(plain) })
		default:
			s.serve(plain)
		}
	}
}

func (s *Sockets) shakeHands(conn *tls.Conn) {
	ctx, cancel := context.WithTimeout(s.ctx, handshakeTimeout)
	defer cancel()
	if err := conn.HandshakeContext(ctx); err != nil {
		s.log.Debug("TLS handshake failed", "client", conn.RemoteAddr().String(), "error", err)
		conn.Close()
		return
	}
	s.serve(conn)
}

// IsLocal reports whether a client came by loopback or by the Unix socket.
func IsLocal(conn net.Conn) bool {
	if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		return peer.IP.IsLoopback()
	}
	return conn.LocalAddr().Network() == "unix"
}
