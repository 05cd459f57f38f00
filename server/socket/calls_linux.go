package socket

import (
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The socket does not block, so these calls skip the runtime's bookkeeping for one that might.

type systemState struct {
	reportsQueue bool // reads say how much more there is, and count a FIN as one byte
	vectors      []unix.Iovec
}

func (s *systemState) init(fd int) {
	s.reportsQueue = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_INQ, 1) == nil
}

// TryRead reads what has arrived. drained means that the socket is known to have nothing more, not even
// its end, so that the next read would only be told to wait.
func (s *Socket) TryRead(p []byte) (n int, drained bool, err error) {
	var control struct {
		header unix.Cmsghdr
		queued int32
	}
	control.queued = 1
	vector := unix.Iovec{Base: &p[0], Len: uint64(len(p))}
	message := unix.Msghdr{Iov: &vector, Iovlen: 1}
	if s.system.reportsQueue {
		message.Control, message.Controllen = (*byte)(unsafe.Pointer(&control)), uint64(unsafe.Sizeof(control))
	}
	read, _, errno := unix.RawSyscall(unix.SYS_RECVMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&message)), 0)
	switch {
	case errno == unix.EAGAIN || errno == unix.EINTR:
		return 0, errno == unix.EAGAIN, nil
	case errno != 0:
		return 0, false, errno
	case read == 0:
		return 0, false, io.EOF
	}
	return int(read), control.queued == 0, nil
}

func (s *Socket) tryWrite(pieces [][]byte) (int, error) {
	var sent uintptr
	var errno unix.Errno
	if len(pieces) == 1 {
		p := pieces[0]
		sent, _, errno = unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), unix.MSG_NOSIGNAL, 0, 0)
	} else {
		vectors := s.system.vectors[:0]
		for _, p := range pieces {
			vectors = append(vectors, unix.Iovec{Base: unsafe.SliceData(p), Len: uint64(len(p))})
		}
		message := unix.Msghdr{Iov: &vectors[0], Iovlen: uint64(len(vectors))}
		sent, _, errno = unix.RawSyscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&message)), unix.MSG_NOSIGNAL)
		clear(vectors)
		s.system.vectors = vectors
	}
	switch errno {
	case 0:
		return int(sent), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, nil
	}
	return 0, errno
}
