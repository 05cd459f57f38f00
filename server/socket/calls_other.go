//go:build !linux

package socket

import (
	"errors"
	"io"

	"golang.org/x/sys/unix"
)

type systemState struct{}

func (*systemState) init(int) {}

// TryRead reads what has arrived. drained means that the socket has nothing more.
func (s *Socket) TryRead(p []byte) (n int, drained bool, err error) {
	n, err = unix.Read(s.fd, p)
	switch {
	case errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR):
		return 0, errors.Is(err, unix.EAGAIN), nil
	case n == 0:
		err = io.EOF
	}
	return max(n, 0), false, err
}

func (s *Socket) tryWrite(pieces [][]byte) (int, error) {
	n, err := unix.Write(s.fd, pieces[0])
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return max(n, 0), err
}
