// Package certs turns the tls-* settings into TLS configurations, and keeps them
// current as the settings and the files that they name change.
//
// The files are looked at before each handshake. If they cannot be used, as when
// a certificate is written before its key, the last good ones stay in force.
// Only the configured authorities are trusted, never the system's.
package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/config"
)

// Source gives the TLS configurations of one server.
type Source struct {
	log    *slog.Logger
	server *tls.Config

	mu      sync.Mutex
	options options
	seen    []os.FileInfo // the files when they were last read
	loaded  *material     // nil while TLS is off
}

// New reads the files, if any setting turns TLS on, and follows the store's changes.
func New(store *config.Store, log *slog.Logger) (*Source, error) {
	s := &Source{log: log}
	s.server = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		m, err := s.current()
		if err != nil {
			return nil, err
		}
		return m.server, nil
	}}
	if err := s.configure(optionsOf(store.Current())); err != nil {
		return nil, err
	}
	store.Watch(func(_, next *config.Settings) error {
		if err := s.configure(optionsOf(next)); err != nil {
			log.Warn("TLS settings refused", "error", err)
			return errUpdate
		}
		return nil
	})
	return s, nil
}

var errUpdate = errors.New("Unable to update TLS configuration. Check server logs.") //nolint:staticcheck // Redis's text

// Server returns the configuration for accepting connections. It never needs to be fetched again.
func (s *Source) Server() *tls.Config { return s.server }

// Client returns the configuration for one connection to a peer. As in Redis, the
// peer's certificate must come from a configured authority, and its names are not checked.
func (s *Source) Client() (*tls.Config, error) {
	m, err := s.current()
	if err != nil {
		return nil, err
	}
	return m.client, nil
}

// Expiry returns when the server's certificate runs out, or zero while TLS is off.
func (s *Source) Expiry() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded == nil {
		return time.Time{}
	}
	return s.loaded.server.Certificates[0].Leaf.NotAfter
}

// CommonName returns the name in the verified certificate of a client, or "".
func CommonName(conn *tls.Conn) string {
	if chains := conn.ConnectionState().VerifiedChains; len(chains) > 0 {
		return chains[0][0].Subject.CommonName
	}
	return ""
}

func (s *Source) configure(o options) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if o == s.options {
		return nil
	}
	seen := o.statFiles()
	m, err := o.load()
	if err == nil {
		s.options, s.seen, s.loaded = o, seen, m
	}
	return err
}

func (s *Source) current() (*material, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.loaded == nil {
		return nil, errors.New("TLS is not configured")
	}
	if now := s.options.statFiles(); !slices.EqualFunc(now, s.seen, unchanged) {
		s.seen = now
		if m, err := s.options.load(); err != nil {
			s.log.Warn("keeping the present TLS certificates", "error", err)
		} else {
			s.loaded = m
			s.log.Info("TLS certificates reloaded")
		}
	}
	return s.loaded, nil
}

func unchanged(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}

func verifyChain(authorities *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		intermediates := x509.NewCertPool()
		for _, certificate := range state.PeerCertificates[1:] {
			intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(x509.VerifyOptions{Roots: authorities, Intermediates: intermediates})
		return err
	}
}
