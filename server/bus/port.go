package bus

import (
	"bufio"
	"bytes"
	"cmp"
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

	sidelines sync.Map // of SidelineHandler, by purpose

	mu    sync.Mutex
	buses map[berth]*Bus
}

// A berth is a process's place in a group, of which it may have one as a member and one as a voter.
type berth struct {
	group uint64
	voter bool
}

// busFor prefers the member if it is the one that is wanted, and else the voter.
func (p *Port) busFor(h *hello) *Bus {
	p.mu.Lock()
	defer p.mu.Unlock()
	member := p.buses[berth{h.Group, false}]
	if member != nil && member.config.Self.ID == h.To {
		return member
	}
	return cmp.Or(p.buses[berth{h.Group, true}], member)
}

// NewPort returns a port that is in no group. A process that holds no data gives nil for both arguments.
func NewPort(enroller Enroller, admit func(Login) error) *Port {
	return &Port{enroller: enroller, admit: admit, buses: map[berth]*Bus{}}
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
	case c.Sideline != nil:
		return p.acceptSideline(w, c.Sideline)
	case c.Hello != nil:
		b := p.busFor(c.Hello)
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
