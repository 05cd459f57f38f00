package listen

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"os"
	"syscall"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/socket"
)

// tlsHandshake opens every TLS connection, and no request of Redis's protocol.
const tlsHandshake = 0x16

// serveEither serves a connection to a port that takes both TLS and plain text.
func (s *Sockets) serveEither(conn *socket.Socket) {
	stop := context.AfterFunc(s.ctx, func() { conn.Close() })
	first, err := peek(conn, handshakeTimeout)
	if !stop() {
		return
	}
	switch {
	// A pool's connection may be silent for long, and one for TLS never is.
	case err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
		conn.Close()
	case first == tlsHandshake:
		s.shakeHands(tls.Server(conn, s.tls))
	case s.store.Current().GivenTLS.Stage < admin.TLSRequired:
		s.serve(conn)
	default:
		if _, err := conn.Conn.Write([]byte("-ERR this server takes only TLS connections\r\n")); err != nil {
			s.log.Debug("a plain client left before it was told to use TLS", "error", err)
		}
		conn.Close()
	}
}

// peek returns the first byte, and leaves it to be read.
func peek(conn *socket.Socket, patience time.Duration) (first byte, err error) {
	raw, err := conn.Conn.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	var buffer [1]byte
	var peekErr error
	err = raw.Read(func(fd uintptr) bool {
		var n int
		if n, _, peekErr = syscall.Recvfrom(int(fd), buffer[:], syscall.MSG_PEEK); n == 0 && peekErr == nil {
			peekErr = io.EOF
		}
		return !errors.Is(peekErr, syscall.EAGAIN)
	})
	return buffer[0], cmp.Or(conn.SetReadDeadline(time.Time{}), err, peekErr)
}
