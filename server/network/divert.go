package network

import (
	"bytes"
	"errors"
	"net"
)

// A diversion takes the connections that are not clients.
type diversion struct {
	greeting []byte
	serve    func(conn net.Conn, unread []byte, end func()) error
}

var errDiverted = errors.New("the peer is not a client")

// Divert gives serve each connection whose first bytes are a greeting, with no command run and no lock
// taken. end breaks the connection from any goroutine. Divert is called before Serve is.
func (cs *Clients) Divert(greeting string, serve func(conn net.Conn, unread []byte, end func()) error) {
	cs.diversion = &diversion{[]byte(greeting), serve}
}

func (c *conn) greets() bool {
	d, unread := c.clients.diversion, c.in.unread()
	c.spoke = d == nil || int64(len(unread)) < c.received.Load()
	return !c.spoke && bytes.HasPrefix(unread, d.greeting)
}

func (c *conn) divert() {
	cs := c.clients
	cs.mu.Lock()
	delete(cs.open, c)
	cs.diverted[c] = struct{}{}
	cs.mu.Unlock()
	c.session.Close()
	c.handOver(func(stream net.Conn, unread []byte) {
		err := cs.diversion.serve(stream, unread, c.Close)
		cs.log.Debug("closing a peer", "peer", c.Status().Addr, "cause", err)
	})
	c.stream().Close()
}
