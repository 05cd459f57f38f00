package network

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/listen"
	"redkite.dev/redkite/server/pace"
	"redkite.dev/redkite/server/socket"
)

const (
	replyBufferSize = 16 << 10
	maxPooledReply  = 512 << 10
	// maxUncommitted is how much a client that keeps sending has run before it waits for the commit mark.
	maxUncommitted = 4 << 20
)

var replyBuffers = sync.Pool{New: func() any { return new(make([]byte, 0, replyBufferSize)) }}

// A conn is one client's connection, served by one goroutine.
type conn struct {
	clients *Clients
	session *command.Session
	socket  *socket.Socket
	secure  *tls.Conn // nil for a plain connection

	in          input
	replyBuffer *[]byte
	waiter      journal.Waiter
	uncommitted int
	spoke       bool // it is known not to have opened with the diversion's greeting
	inputEnded  bool
	earned      int64     // bytes of requests run since the backlog was last empty
	strange     int64     // its share of what clients that have not authenticated hold
	overSoft    time.Time // since when the unsent replies have been past the soft limit

	queuedGauge, unsentGauge, postedGauge gauge

	unread, received, sent atomic.Int64
	woken, stalled         atomic.Bool
	ended                  chan struct{}
	end, located           sync.Once
	place                  *command.LinkStatus // the part of Status that stands still
}

// Wake interrupts the wait for input by a deadline in the past.
func (c *conn) Wake() {
	if c.woken.CompareAndSwap(false, true) {
		_ = c.socket.SetReadDeadline(time.Unix(1, 0)) // fails only once the connection has ended
	}
}

func (c *conn) Close() {
	c.end.Do(func() {
		close(c.ended)
		c.socket.Shutdown()
	})
}

func (c *conn) Status() command.LinkStatus {
	c.located.Do(c.locate)
	status := *c.place
	status.Received, status.Sent = c.received.Load(), c.sent.Load()
	return status
}

func (c *conn) locate() {
	local := c.socket.LocalAddr()
	status := &command.LinkStatus{FD: c.socket.FD(), Unix: local.Network() == "unix", Local: listen.IsLocal(c.socket)}
	if status.Unix {
		status.Addr, status.LocalAddr = local.String()+":0", local.String()+":0"
	} else {
		status.Addr, status.LocalAddr = c.socket.RemoteAddr().String(), local.String()
	}
	c.place = status
}

func (c *conn) Buffered() (unread, unsent int64) { return c.unread.Load(), c.socket.Unsent() }

// stream is the connection as the client speaks over it.
func (c *conn) stream() net.Conn {
	if c.secure != nil {
		return c.secure
	}
	return c.socket
}

func (c *conn) serve() {
	var err error
	for err == nil {
		if err = c.read(); errors.Is(err, os.ErrDeadlineExceeded) {
			err = c.socket.SetReadDeadline(time.Time{})
			c.woken.Store(false)
			if err == nil {
				err = c.run(true)
			}
		}
	}
	if c.countStranger(0); errors.Is(err, errDiverted) {
		c.divert()
		return
	}
	if take := c.session.Hijacker(); take != nil && errors.Is(err, errClosing) {
		c.handOver(take)
	} else if !errors.Is(err, io.EOF) && !errors.Is(err, errClosing) {
		c.clients.log.Debug("closing a client", "client", c.Status().Addr, "cause", err)
		c.Close()
	}
	c.session.Close()
	c.in.free()
	c.stream().Close()
}

func (c *conn) handOver(take func(net.Conn, []byte)) {
	unread := slices.Clone(c.in.unread())
	c.in.free()
	c.woken.Store(true) // from now on the deadline is the new owner's
	c.socket.Block()
	if c.socket.SetReadDeadline(time.Time{}) == nil {
		take(c.stream(), unread)
	}
}

// read stays inside one call to the poller, which spares each round trip a read that finds nothing.
func (c *conn) read() (err error) {
	session, socket := c.session, c.socket
	waitErr := socket.WhenReadable(func() bool {
		// Among many connections, one's state has left the cache by its next turn.
		arena.PrefetchWhole(c)
		arena.PrefetchWhole(session)
		arena.PrefetchWhole(socket)
		var pacer pace.Pacer
		for {
			room := c.in.room(c.session.Expected())
			if len(room) == 0 {
				err = c.refuseRequest()
				return true
			}
			n, drained, readErr := c.tryRead(room)
			if err = c.took(n, drained, readErr); drained || err != nil {
				return err != nil
			}
			pacer.Step()
		}
	})
	if err != nil {
		return err
	}
	return waitErr
}

func (c *conn) tryRead(room []byte) (total int, drained bool, err error) {
	if c.secure == nil {
		return c.socket.TryRead(room)
	}
	var n int
	for ; total < len(room) && err == nil; total += n {
		n, err = c.secure.Read(room[total:])
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return total, true, nil
	}
	return total, false, err
}

// took runs what a read brought, and returns the read's error unless there is an earlier one.
func (c *conn) took(n int, drained bool, readErr error) error {
	c.in.to += n
	c.uncommitted += n
	c.received.Add(int64(n))
	if !c.spoke && c.greets() {
		return errDiverted
	}
	c.inputEnded = readErr != nil
	if err := c.run(drained || c.inputEnded); err != nil {
		return err
	}
	return readErr
}

var (
	errClosing   = errors.New("the session has ended")
	errUndecided = errors.New("closed before its writes were committed")
)

// run runs the whole requests that were read, and sends their replies. While more input is known to be
// waiting, replies that would wait for the commit mark are kept, so that one commit covers more.
func (c *conn) run(drained bool) error {
	s := c.session
	if c.replyBuffer == nil {
		c.replyBuffer = replyBuffers.Get().(*[]byte)
		s.Reply.Bytes = *c.replyBuffer
	}
	for more := true; more; {
		if s.Reply.Len() == 0 && c.stalls() {
			c.in.rest()
			break
		}
		var consumed int
		consumed, more = s.Process(c.in.unread())
		c.in.from += consumed
		c.earned += int64(consumed)
		committed := c.clients.journal.Committed(s.Need())
		if !committed && !more && !drained && !s.Closing() && c.uncommitted < maxUncommitted {
			return c.checkInput()
		}
		if drained && !more {
			c.in.rest()
		}
		if err := c.send(); err != nil {
			return err
		}
	}
	if *c.replyBuffer = s.Reply.Bytes; cap(s.Reply.Bytes) >= replyBufferSize && cap(s.Reply.Bytes) <= maxPooledReply {
		replyBuffers.Put(c.replyBuffer)
	}
	c.replyBuffer, s.Reply.Bytes = nil, nil
	if s.Closing() {
		return errClosing
	}
	return c.checkInput()
}

func (c *conn) send() (err error) {
	out := &c.session.Reply.Output
	if c.uncommitted > maxUncommitted || out.Len() > 0 || c.session.Outran() {
		if !c.session.AwaitGuard(c.ended) || !c.awaitCommit() {
			return errUndecided
		}
		c.uncommitted = 0
	}
	if out.Len() == 0 {
		return c.checkOutput()
	}
	if c.sent.Add(int64(out.Len())); c.secure == nil {
		err = c.socket.Send(out)
	} else {
		err = c.encrypt(out.Pieces(make([][]byte, 0, 4)))
		out.Reset()
	}
	if err != nil {
		return err
	}
	return c.checkOutput()
}

// encrypt copies even pinned values into the backlog, so it minds the limits as it goes.
func (c *conn) encrypt(pieces [][]byte) error {
	for _, piece := range pieces {
		for part := range slices.Chunk(piece, maxBacklog) {
			if _, err := c.secure.Write(part); err != nil {
				return err
			}
			if err := c.checkOutput(); err != nil {
				return err
			}
		}
	}
	return nil
}
