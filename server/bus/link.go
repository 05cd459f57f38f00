package bus

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"syscall"
	"time"

	"redkite.dev/redkite/server/topology"
)

const (
	keepAliveEvery = 200 * time.Millisecond
	redialAfter    = 50 * time.Millisecond
	spareAfter     = 100 * time.Millisecond

	errStranger = refusal("another process, or one of another group, is at this address")
)

// hello is each end's half of a handshake.
type hello struct {
	Group uint64
	Identity
	// To is the id that the dialler wants, since a process may be both a member and a voter.
	To    topology.ID `json:",omitempty"`
	Nonce string
	Proof []byte
}

// proof covers the acceptor's challenge and the dialler's nonce, and differs between the two ends.
func (b *Bus) proof(end string, w *wire, h *hello) []byte {
	mac := hmac.New(sha256.New, b.config.Charter.Secret)
	mac.Write(fmt.Appendf(nil, "%q %q %q %d %d %q %t %q", end, w.challenge, h.Nonce, h.Group, h.ID, h.Address, h.Voter, h.RunID))
	mac.Write([]byte(h.Hint)) // last and bare, so that with none the proof is that of releases that had no hints
	return mac.Sum(nil)
}

func (b *Bus) hello(end string, w *wire, nonce string) control {
	h := &hello{Group: b.config.Charter.Group.ID, Identity: b.config.Self, Nonce: nonce}
	h.Proof = b.proof(end, w, h)
	return control{Hello: h}
}

func (b *Bus) accept(w *wire, h *hello) error {
	if !hmac.Equal(h.Proof, b.proof("dialler", w, h)) {
		return errStranger
	}
	if err := w.tell(b.hello("acceptor", w, h.Nonce)); err != nil {
		return err
	}
	return b.carry(w, h.Identity)
}

// connect returns a link to the process with an id, or with Seeds to whichever is at the address.
func (b *Bus) connect(to route) (*wire, Identity, error) {
	w, err := open(b.ctx, b.config.Dial, to.at)
	if err != nil {
		return nil, Identity{}, err
	}
	nonce := rand.Text()
	greeting := b.hello("dialler", w, nonce)
	greeting.Hello.To = to.id
	answer, err := w.ask(greeting)
	if h := answer.Hello; err == nil {
		if h != nil && h.Nonce == nonce && hmac.Equal(h.Proof, b.proof("acceptor", w, h)) && (to.id == topology.Seeds || to.id == h.ID) {
			return w, h.Identity, nil
		}
		err = errStranger
	}
	w.end()
	return nil, Identity{}, err
}

// isEvidence tells evidence that a process is gone from silence, which is no evidence yet.
func isEvidence(err error) bool {
	for _, evidence := range []error{syscall.ECONNREFUSED, syscall.ECONNRESET, syscall.EPIPE, io.EOF, io.ErrUnexpectedEOF, errStranger, ErrNoBus} {
		if errors.Is(err, evidence) {
			return true
		}
	}
	return false
}

// call makes one attempt at a link, and carries it for as long as it lasts.
func (b *Bus) call(to route) {
	if to.spare {
		time.Sleep(spareAfter)
	}
	linked := (!to.spare || b.needs(to)) && b.attempt(to)
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.calling, to)
	if p := b.peers[to.id]; p != nil && (linked || len(p.queue) > 0) {
		b.reach(p)
	}
}

func (b *Bus) attempt(to route) (linked bool) {
	began := time.Now()
	w, who, err := b.connect(to)
	if err == nil {
		err = b.carry(w, who)
	} else if !to.spare && b.unreached(to.id, isEvidence(err) && time.Since(began) < patience && b.ctx.Err() == nil) { // later, the peer may have given up on this end
		b.config.Refused(to.id)
	}
	b.config.Log.Debug("no link to a peer", "address", to.at, "cause", err)
	time.Sleep(redialAfter - time.Since(began))
	return w != nil
}

// carry moves messages both ways until the link breaks.
func (b *Bus) carry(w *wire, who Identity) error {
	defer w.end()
	if who.ID == b.config.Self.ID || who.ID == topology.Seeds {
		return errors.New("the link's ends have one id")
	}
	p := b.linked(who)
	defer b.unlinked(p)
	ctx, stop := context.WithCancelCause(b.ctx)
	context.AfterFunc(ctx, w.end)
	written := make(chan struct{})
	go func() {
		defer close(written)
		stop(transmit(ctx, w, p.queue))
	}()
	stop(b.receive(w, p, who.ID))
	<-written
	return context.Cause(ctx)
}

func transmit(ctx context.Context, w *wire, queue <-chan []byte) error {
	keepAlive := time.NewTicker(keepAliveEvery)
	defer keepAlive.Stop()
	var frames []byte
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-keepAlive.C:
			frames = appendFrame(frames[:0], nil)
		case message := <-queue:
			frames = appendFrame(frames[:0], message)
		}
		for more := true; more && len(frames) < maxControl; {
			select {
			case message := <-queue:
				frames = appendFrame(frames, message)
			default:
				more = false
			}
		}
		if err := w.write(frames); err != nil {
			return err
		}
	}
}

func (b *Bus) receive(w *wire, p *peer, from topology.ID) error {
	for {
		data, err := w.readFrame(topology.MaxEncoded)
		if err != nil {
			return err
		}
		if p.heard.Store(int64(time.Since(b.started))); len(data) == 0 {
			continue
		}
		message, err := topology.DecodeMessage(data)
		if err != nil {
			return err
		}
		if message.From != from {
			return fmt.Errorf("a message from %x came over the link of %x", message.From, from)
		}
		b.config.Deliver(message)
	}
}
