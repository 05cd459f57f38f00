package bus

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"time"

	"redkite.dev/redkite/server/topology"
)

// A sideline is a connection between two processes of a group for bulk data, which on their link would
// delay heartbeats. It opens with a link's proofs, which here also cover its purpose.
type sideline struct {
	hello
	Purpose string
}

// SidelineHandler serves a sideline from a member, until it returns. The connection has no deadline, and
// ends when the process leaves the group.
type SidelineHandler func(conn net.Conn, from topology.ID) error

// HandleSidelines has serve take the sidelines of a purpose.
func (p *Port) HandleSidelines(purpose string, serve SidelineHandler) {
	p.sidelines.Store(purpose, serve)
}

// Sideline connects to a member's handler for a purpose. The connection has no deadline, and ends with
// ctx or when this process leaves the group.
func (p *Port) Sideline(ctx context.Context, group uint64, to topology.ID, at topology.Address, purpose string) (net.Conn, error) {
	b := p.busOf(group)
	if b == nil {
		return nil, errors.New("this process is not in the group")
	}
	// The hint comes first, since the name may take long to resolve, or resolve to a pod that is gone.
	if at.Hint != "" {
		if conn, err := b.sideline(ctx, to, at.Hint, purpose); err == nil {
			return conn, nil
		}
	}
	return b.sideline(ctx, to, at.Name, purpose)
}

func (p *Port) busOf(group uint64) *Bus {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.buses[berth{group, false}]
}

func (b *Bus) sideline(ctx context.Context, to topology.ID, address, purpose string) (net.Conn, error) {
	w, err := open(ctx, b.config.Dial, address)
	if err != nil {
		return nil, err
	}
	nonce := rand.Text()
	answer, err := w.ask(control{Sideline: &sideline{*b.hello("dialler for "+purpose, w, nonce).Hello, purpose}})
	if h := answer.Hello; err == nil && (h == nil || h.Nonce != nonce || h.ID != to || !hmac.Equal(h.Proof, b.proof("acceptor for "+purpose, w, h))) {
		err = errStranger
	}
	if err != nil {
		w.end()
		return nil, err
	}
	return b.unframed(w)
}

func (p *Port) acceptSideline(w *wire, s *sideline) error {
	b := p.busOf(s.Group)
	if b == nil || !hmac.Equal(s.Proof, b.proof("dialler for "+s.Purpose, w, &s.hello)) {
		return errStranger
	}
	serve, known := p.sidelines.Load(s.Purpose)
	if !known {
		return refusal("it takes no connection for " + s.Purpose)
	}
	if err := w.tell(b.hello("acceptor for "+s.Purpose, w, s.Nonce)); err != nil {
		return err
	}
	conn, err := b.unframed(w)
	if err != nil {
		return err
	}
	defer conn.Close()
	return errors.Join(serve.(SidelineHandler)(conn, s.ID), io.EOF) // no control frame follows
}

// unframed is a wire after its handshake.
type unframed struct {
	*wire
	release func() bool
}

func (b *Bus) unframed(w *wire) (net.Conn, error) {
	if err := w.SetDeadline(time.Time{}); err != nil {
		w.end()
		return nil, err
	}
	return unframed{w, context.AfterFunc(b.ctx, w.end)}, nil
}

func (u unframed) Read(into []byte) (int, error) { return u.in.Read(into) }

func (u unframed) Close() error {
	u.release()
	u.end()
	return nil
}
