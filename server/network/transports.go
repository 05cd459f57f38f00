package network

import (
	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/keyspace"
)

// Transports counts applications' TCP connections that have logged in, or had no need to.
type Transports struct{ Plain, TLS int }

// isApplication needs the exclusive lock, or the connection's own goroutine.
func (c *conn) isApplication() bool {
	return !c.session.NeedsAuth() && !c.session.User.Internal() && c.received.Load() > 0 && !c.isUnix()
}

func (c *conn) isUnix() bool { return c.socket.LocalAddr().Network() == "unix" }

// noteEnd is called with the Clients' lock, before the connection is forgotten.
func (cs *Clients) noteEnd(c *conn) {
	if _, ordinary := cs.open[c]; ordinary && c.isApplication() {
		cs.ended.count(c)
	}
}

func (t *Transports) count(c *conn) {
	if c.secure == nil {
		t.Plain++
	} else {
		t.TLS++
	}
}

// Secure ends the plain connections that a stage forbids. It returns the applications' connections that
// were open at any time since the last call.
func (cs *Clients) Secure(stage admin.TLSStage) (seen Transports) {
	cs.engine.Keyspace.Access().Exclusively(func(*keyspace.Tx) {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		seen, cs.ended = cs.ended, Transports{}
		for c := range cs.open {
			if c.isApplication() {
				seen.count(c)
			}
			if c.secure == nil && !c.isUnix() && (stage >= admin.TLSRequired || stage >= admin.TLSInternal && c.session.User.Internal()) {
				c.Close()
			}
		}
		for c := range cs.diverted {
			if c.secure == nil && stage >= admin.TLSInternal {
				c.Close()
			}
		}
	})
	return seen
}
