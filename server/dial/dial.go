// Package dial connects one server to another as the settings say: from bind-source-addr, and by TLS
// with tls-replication or as the access-file says.
package dial

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"

	"redkite.dev/redkite/server/config"
)

// Func connects to a host and port.
type Func func(ctx context.Context, address string) (net.Conn, error)

// With returns a Func that follows the settings as they change.
func With(settings *config.Store, clientTLS func() (*tls.Config, error)) Func {
	return func(ctx context.Context, address string) (net.Conn, error) {
		s := settings.Current()
		dialer := &net.Dialer{Timeout: s.ReplTimeout, KeepAlive: cmp.Or(s.TCPKeepAlive, -1)}
		if s.BindSourceAddr != "" {
			source, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(s.BindSourceAddr, "0"))
			if err != nil {
				return nil, fmt.Errorf("bind-source-addr: %w", err)
			}
			dialer.LocalAddr = source
		}
		if secure := s.GivenTLS.Client(); secure != nil {
			return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", address)
		}
		if !usesTLS(s) {
			return dialer.DialContext(ctx, "tcp", address)
		}
		secure, err := clientTLS()
		if err != nil {
			return nil, err
		}
		return (&tls.Dialer{NetDialer: dialer, Config: secure}).DialContext(ctx, "tcp", address)
	}
}

// OwnPort returns the port at which servers with the same settings reach this one.
func OwnPort(s *config.Settings) int {
	if usesTLS(s) && s.TLSPort != 0 {
		return s.TLSPort
	}
	return s.Port
}

// usesTLS has one answer for replication and for a cluster's bus, since both go to a member's one address.
func usesTLS(s *config.Settings) bool { return s.TLSReplication || s.ClusterEnabled && s.TLSCluster }
