// Package socket is a client's socket with writes that never block: what the peer does not take at once
// waits, in order, in a backlog. The connection can so go on reading, and serve a client that sends its
// whole pipeline before it reads. A Socket is a net.Conn, so TLS runs over it and gets the same.
//
// One goroutine reads, writes and closes. Others may call Shutdown, Unsent and SetReadDeadline.
package socket

import (
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"redkite.dev/redkite/server/resp"
)

const (
	// Small writes are gathered into backlog entries of about this size.
	gatherSize = 64 << 10
	maxReused  = 512 << 10
	// Linux takes no more pieces in one call.
	maxPieces = 1024
	// closePatience is how long Close waits for a peer to take the backlog.
	closePatience = time.Minute
)

// sentBuffers take the place of those that go into a backlog whole.
var sentBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Socket is a TCP or Unix connection.
type Socket struct {
	net.Conn
	raw    syscall.RawConn
	fd     int
	system systemState

	unsent           atomic.Int64
	account          func(delta int64)
	pieces           [][]byte
	direct           bool
	polling, drained bool

	mu       sync.Mutex
	backlog  []*parcel
	draining sync.WaitGroup
	err      error
}

type parcel struct {
	resp.Output
	skip int // bytes of it that were sent already
}

// New wraps a *net.TCPConn or a *net.UnixConn.
func New(conn net.Conn) (*Socket, error) {
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return nil, err
	}
	s := &Socket{Conn: conn, raw: raw, account: func(int64) {}}
	return s, raw.Control(func(fd uintptr) {
		s.fd = int(fd)
		s.system.init(s.fd)
	})
}

// FD returns the file descriptor.
func (s *Socket) FD() int { return s.fd }

// Account has changes in the size of the backlog reported. It is called before anything is written.
func (s *Socket) Account(report func(delta int64)) { s.account = report }

// Unsent returns the size of the backlog.
func (s *Socket) Unsent() int64 { return s.unsent.Load() }

// WhenReadable calls serve at once, and again whenever the socket becomes readable, until serve returns
// true or the read deadline passes. serve returns false only once TryRead says drained, or Read times out.
func (s *Socket) WhenReadable(serve func() (stop bool)) error {
	s.polling = true
	defer func() { s.polling = false }()
	return s.raw.Read(func(uintptr) bool {
		s.drained = false
		return serve()
	})
}

// Read waits for input. Inside WhenReadable it times out instead, once the socket is drained, so that
// TLS gives what it has and can be asked again later.
func (s *Socket) Read(p []byte) (n int, err error) {
	if !s.polling {
		return s.Conn.Read(p)
	}
	for n == 0 && err == nil {
		if s.drained {
			return 0, os.ErrDeadlineExceeded
		}
		n, s.drained, err = s.TryRead(p)
	}
	return n, err
}

// Write takes all of p.
func (s *Socket) Write(p []byte) (int, error) {
	if s.direct {
		return s.Conn.Write(p)
	}
	return len(p), s.send(&resp.Output{Bytes: p}, false)
}

// Send takes all of out, and leaves it empty.
func (s *Socket) Send(out *resp.Output) error { return s.send(out, true) }

func (s *Socket) send(out *resp.Output, mayKeepBuffer bool) error {
	sent := 0
	if s.Unsent() == 0 {
		var err error
		s.pieces = out.Pieces(s.pieces[:0])
		sent, err = s.tryWrite(s.pieces[:min(len(s.pieces), maxPieces)])
		if clear(s.pieces); sent == out.Len() || err != nil {
			out.Reset()
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		out.Reset()
		return s.err
	}
	size, last := int64(out.Len()-sent), len(s.backlog)-1
	switch {
	case mayKeepBuffer && len(out.Bytes) > 2*gatherSize:
		s.backlog = append(s.backlog, &parcel{*out, sent})
		*out = resp.Output{Bytes: *sentBuffers.Get().(*[]byte)}
	case last > 0 && len(s.backlog[last].Bytes) < gatherSize: // the first is being written
		s.backlog[last].Take(out)
	default:
		s.backlog = append(s.backlog, &parcel{skip: sent})
		s.backlog[last+1].Take(out)
	}
	s.unsent.Add(size)
	if s.account(size); last < 0 {
		s.draining.Go(s.drain)
	}
	return nil
}

func (s *Socket) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.backlog) > 0 {
		first := s.backlog[0]
		if s.err == nil {
			s.mu.Unlock()
			pieces := net.Buffers(first.Pieces(nil))
			for i, skip := 0, first.skip; skip > 0; i++ {
				n := min(skip, len(pieces[i]))
				pieces[i], skip = pieces[i][n:], skip-n
			}
			_, err := pieces.WriteTo(s.Conn)
			s.mu.Lock()
			s.err = err
		}
		size := int64(first.Len() - first.skip)
		if first.Reset(); cap(first.Bytes) > 2*gatherSize && cap(first.Bytes) <= maxReused {
			sentBuffers.Put(&first.Bytes)
		}
		s.backlog[0], s.backlog = nil, s.backlog[1:]
		s.unsent.Add(-size)
		s.account(-size)
	}
}

// Block waits for the backlog to be sent, and has later writes wait for the peer as a plain connection's do.
func (s *Socket) Block() {
	s.draining.Wait()
	s.direct = true
}

// Shutdown ends the connection at once, which wakes its reader and drops the backlog. Close would hang
// while the reader is inside WhenReadable.
func (s *Socket) Shutdown() {
	// Both calls fail only if the connection has ended already.
	_ = s.raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
}

// AwaitSent gives the peer time to take the backlog, and past that drops it and fails later writes.
func (s *Socket) AwaitSent() {
	_ = s.SetWriteDeadline(time.Now().Add(closePatience)) // If the connection has ended, so has the wait.
	s.draining.Wait()
}

// Close closes the socket once AwaitSent returns.
func (s *Socket) Close() error {
	s.AwaitSent()
	return s.Conn.Close()
}
