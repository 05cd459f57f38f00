package bus

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"sync"
)

// Port is where a process takes the bus's connections, for every group that it is in.
type Port struct {
	enroller Enroller
	admit    func(Login) error

	mu    sync.Mutex
	buses map[uint64]*Bus // by the group's ID
}

// NewPort returns a port that is in no group. A process that holds no data gives nil for both arguments.
func NewPort(enroller Enroller, admit func(Login) error) *Port {
	return &Port{enroller: enroller, admit: admit, buses: map[uint64]*Bus{}}
}

// Serve serves a connection until it ends, and returns why. unread is what was read from it already,
// starting with Greeting, and end breaks it from any goroutine.
func (p *Port) Serve(conn net.Conn, unread []byte, end func()) error {
	w := &wire{Conn: conn, in: bufio.NewReader(io.MultiReader(bytes.NewReader(unread), conn)), end: end, challenge: rand.Text()}
	line, err := w.readLine()
	if err != nil {
		return err
	}
	if line != Greeting+version {
		return w.write([]byte("-ERR this server speaks version " + version + " of the bus\r\n"))
	}
	err = w.write([]byte("+" + Greeting + w.challenge + "\r\n"))
	for err == nil {
		var c control
		if c, err = w.hear(); err == nil {
			err = p.answer(w, c)
		}
	}
	if reason, refused := errors.AsType[refusal](err); refused {
		return errors.Join(err, w.tell(control{Refusal: reason}))
	}
	return err
}

func (p *Port) answer(w *wire, c control) error {
	switch {
	case c.Hello != nil:
		p.mu.Lock()
		b := p.buses[c.Hello.Group]
		p.mu.Unlock()
		if b == nil {
			return errStranger
		}
		return b.accept(w, c.Hello)
	case c.Request == nil || c.Login == nil:
		return errUnexpected
	case p.enroller == nil:
		return refusal("it is a sentinel, and holds no data")
	}
	if err := p.admit(*c.Login); err != nil {
		return refusal(err.Error())
	}
	if offer := c.Request.Offer; offer != nil && (offer.Group.ID == 0 || offer.Group.Generation == 0 || len(offer.Secret) == 0) {
		return refusal("a charter needs a group and a secret")
	}
	standing, err := p.enroller.Enrol(*c.Request)
	if err != nil {
		return refusal(err.Error())
	}
	return w.tell(control{Standing: &standing})
}
