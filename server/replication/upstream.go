package replication

import (
	"context"
	"errors"
	"sync"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

// LinkState is how far the link to a primary has got, as ROLE names it.
type LinkState string

// The states.
const (
	Down       LinkState = "connect"
	Connecting LinkState = "connecting"
	Handshake  LinkState = "handshake"
	Syncing    LinkState = "sync"
	Connected  LinkState = "connected"
)

// An upstream follows one primary, over one connection after another, until it is stopped.
type upstream struct {
	node    *Node
	primary config.Address
	ctx     context.Context
	stop    context.CancelFunc
	ackDue  chan struct{}
	claim   Claim // zero outside a group
	running sync.WaitGroup

	// The Node's lock guards the rest.
	state     LinkState
	wire      *wire
	session   *command.Session // while Connected; it changes only with the keyspace locked too
	copySize  int64            // negative if the primary does not say
	downSince time.Time        // zero if the link was never up
	failure   error
	attempts  int
	agreed    bool // the data has been found, or made, a prefix of this primary's
	adopting  bool // a full copy is in memory, and may not be on disk
}

// connect is called with mu held.
func (n *Node) connect(primary config.Address) *upstream {
	u := &upstream{node: n, primary: primary, state: Down, ackDue: make(chan struct{}, 1)}
	u.ctx, u.stop = context.WithCancel(context.Background())
	if n.member != nil {
		u.claim = n.member.claim
	}
	if primary.Host != "" {
		u.running.Go(u.run)
	}
	return u
}

// A costlyError ended a full copy, or calls for one. Trying again at once would keep the primary busy.
type costlyError struct{ error }

func (e costlyError) Unwrap() error { return e.error }

func (u *upstream) run() {
	const shortest, longest, longestAfterCopy = 50 * time.Millisecond, time.Second, 30 * time.Second
	n := u.node
	for pause := shortest; ; {
		started := time.Now()
		err := u.attempt()
		if u.ctx.Err() != nil {
			return
		}
		var repeated, wasUp bool
		n.locked(func() {
			repeated = u.failure != nil && u.failure.Error() == err.Error()
			if wasUp = u.state == Connected; wasUp {
				u.downSince = time.Now()
			}
			u.wire, u.failure = nil, err
			u.setState(Down)
		})
		if !repeated {
			n.log.Warn("The link to the primary is down", "primary", u.primary.String(), "cause", err)
		}
		switch _, costly := errors.AsType[costlyError](err); {
		case wasUp && (!costly || time.Since(started) > 2*longestAfterCopy):
			pause = shortest
		case costly:
			pause = min(2*pause, longestAfterCopy)
		default:
			pause = min(2*pause, longest)
		}
		select {
		case <-u.ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// attempt follows the primary for as long as one connection lasts.
func (u *upstream) attempt() error {
	ctx, cancel := context.WithCancelCause(u.ctx)
	defer cancel(nil)
	n := u.node
	n.locked(func() {
		u.attempts++
		u.setState(Connecting)
	})
	conn, err := u.dial(ctx)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	l := newLink(u, n.newWire(conn), cancel)
	n.locked(func() {
		u.wire = l.wire
		u.setState(Handshake)
	})
	if err = l.synchronize(ctx); err == nil {
		err = l.follow(ctx)
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// dismiss is called with the keyspace locked exclusively and mu held.
func (u *upstream) dismiss(tx *keyspace.Tx) {
	if u.stop(); u.session != nil {
		u.session.Kill(tx)
	}
}

// setState is called with mu held.
func (u *upstream) setState(state LinkState) {
	u.state = state
	u.node.refuseForRole()
}

// whileCurrent runs work with the keyspace locked, unless the server has stopped following this primary.
func (u *upstream) whileCurrent(work func(*keyspace.Tx) error) (err error) {
	u.node.exclusively(func(tx *keyspace.Tx) {
		if err = u.ctx.Err(); err == nil {
			err = work(tx)
		}
	})
	return err
}

// trouble returns the last failure, to end a sentence with.
func (u *upstream) trouble() string {
	if u.failure == nil {
		return ""
	}
	return ": " + u.failure.Error()
}

// AckSoon is REPLCONF GETACK.
func (n *Node) AckSoon() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.upstream != nil {
		select {
		case n.upstream.ackDue <- struct{}{}:
		default:
		}
	}
}
