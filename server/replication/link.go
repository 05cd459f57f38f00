package replication

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/resp"
)

// A link is one connection to a primary. It is also the command.Link of the session that applies the stream.
type link struct {
	node     *Node
	upstream *upstream
	wire     *wire
	lines    *bufio.Reader
	early    []byte // the start of the stream, if it was read with the snapshot
	end      context.CancelCauseFunc
}

func newLink(u *upstream, w *wire, end context.CancelCauseFunc) *link {
	return &link{node: u.node, upstream: u, wire: w, lines: bufio.NewReader(w), end: end}
}

var errKilled = errors.New("CLIENT KILL")

func (l *link) Wake()                            {}
func (l *link) Close()                           { l.end(errKilled) }
func (l *link) Buffered() (unread, unsent int64) { return 0, 0 }

func (l *link) Status() command.LinkStatus {
	return command.LinkStatus{
		Addr: l.wire.RemoteAddr().String(), LocalAddr: l.wire.LocalAddr().String(), FD: -1,
		Received: l.wire.received.Load(), Sent: l.wire.sent.Load(),
	}
}

// follow applies the stream until the link ends.
func (l *link) follow(ctx context.Context) error {
	n, u := l.node, l.upstream
	session := n.engine.NewPrimarySession(l, n.journal.Selected())
	defer session.Close()
	var shift int64
	err := u.whileCurrent(func(*keyspace.Tx) error {
		n.locked(func() {
			u.session, u.failure, shift = session, nil, n.history.Shift
			if u.agreed = true; n.member != nil {
				n.member.unconfirmed = false
				n.member.moved()
			}
			u.setState(Connected)
		})
		return nil
	})
	if err != nil {
		return err
	}
	defer n.locked(func() { u.session = nil })
	go func() { l.end(l.acknowledge(ctx, shift)) }()
	return l.apply(ctx, session)
}

const (
	readSize = 128 << 10
	// maxUnlogged is how far a replica runs ahead of its own log before it stops reading.
	maxUnlogged = 32 << 20
)

func (l *link) apply(ctx context.Context, session *command.Session) error {
	var pacer pace.Pacer
	var waiter journal.Waiter
	for buffer := slices.Grow(slices.Clone(l.early), 2*readSize); ; pacer.Step() {
		l.node.applying.Lock()
		consumed, err := session.Replay(buffer)
		l.node.applying.Unlock()
		if err != nil {
			return l.diverge(session, err)
		}
		if session.Closing() || !l.awaitLog(ctx, &waiter) {
			return errKilled
		}
		// The buffer grows only with what has arrived, and shrinks again after a large command.
		switch rest := buffer[consumed:]; {
		case consumed == 0:
		case cap(buffer) > 8*readSize && len(rest) < readSize:
			buffer = append(make([]byte, 0, 2*readSize), rest...)
		default:
			buffer = append(buffer[:0], rest...)
		}
		if cap(buffer)-len(buffer) < readSize {
			buffer = slices.Grow(buffer, max(readSize, len(buffer)))
		}
		read, err := l.lines.Read(buffer[len(buffer) : len(buffer)+readSize])
		if buffer = buffer[:len(buffer)+read]; err != nil {
			return err
		}
	}
}

// awaitLog holds the stream back while the log is far behind or has no room. It returns false if ctx ends.
func (l *link) awaitLog(ctx context.Context, waiter *journal.Waiter) bool {
	n := l.node
	for n.store.LogFails() {
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return n.journal.Await(waiter, n.journal.End()-maxUnlogged, ctx.Done())
}

// diverge gives the stream up at a command that failed here and had not on the primary. Skipping it would
// leave a copy that is silently wrong, and resuming would only meet it again.
func (l *link) diverge(session *command.Session, cause error) error {
	if errors.Is(cause, command.ErrDismissed) {
		return errKilled
	}
	n := l.node
	n.exclusively(func(tx *keyspace.Tx) {
		// Part of its transaction may have run.
		tx.Keyspace().SetStrayed(true)
		if n.locked(n.disown); !tx.Following() { // promoted just now
			n.locked(func() { n.lead(tx) })
		}
	})
	n.counts.unexpected.Add(1)
	return costlyError{fmt.Errorf("cannot apply the primary's %s, so only a full copy can follow: %s",
		session.LastCommand(), withoutArguments(cause.Error()))}
}

// acknowledge tells the primary, once a second and whenever it asks, how much has passed the commit mark
// and how much is on disk. It tells it again when the second has caught up, since WAITAOF waits for that.
func (l *link) acknowledge(ctx context.Context, shift int64) error {
	j := l.node.journal
	heartbeat := time.NewTicker(time.Second)
	defer heartbeat.Stop()
	var waiter journal.Waiter
	var request []byte
	for asked := int64(0); ; {
		synced, syncing := int64(-1), (<-chan struct{})(nil)
		if log := l.node.store.Log(); log != nil {
			if synced, syncing = log.Durable(); synced >= asked {
				syncing = nil
			}
			if synced >= 0 {
				synced += shift
			}
		}
		request = resp.AppendCommand(request[:0], "REPLCONF", "ACK", strconv.FormatInt(j.Mark()+shift, 10), "FACK", strconv.FormatInt(synced, 10))
		if _, err := l.wire.Write(request); err != nil {
			return err
		}
		select {
		case <-heartbeat.C:
		case <-syncing:
		case <-l.upstream.ackDue:
			asked = j.End()
			briefly, cancel := context.WithTimeout(ctx, time.Second)
			j.Await(&waiter, asked, briefly.Done())
			cancel()
		case <-ctx.Done():
			return nil
		}
	}
}
