package load

import (
	"errors"
	"fmt"
	"io"
	"net"
	"syscall"
	"time"
)

const bufferSize = 64 << 10

// errFinished ends a worker's loop when the load is over.
var errFinished = errors.New("finished")

// worker drives one connection: it sends a batch, waits for all its replies, and sends the next.
type worker struct {
	tally
	load    *Load
	socket  net.Conn
	numbers numbers

	batches []batch
	current int
	sent    int64
	sentAt  time.Duration

	buffer []byte
	kept   int // the start of a line, from the last read
}

func (w *worker) run() error {
	err := w.socket.SetDeadline(time.Time{})
	if err != nil {
		return err
	}
	if plain, ok := w.socket.(syscall.Conn); ok {
		err = w.runPlain(plain)
	} else {
		err = w.runBlocking()
	}
	if errors.Is(err, errFinished) {
		return nil
	}
	if w.errors > 0 {
		return fmt.Errorf("%w, after the reply %s", err, w.firstError)
	}
	return err
}

func (w *worker) runBlocking() (err error) {
	for err == nil {
		if w.replies >= w.sent {
			err = w.send()
		} else {
			err = w.received(w.socket.Read(w.buffer[w.kept:]))
		}
	}
	return err
}

// runPlain waits for the socket straight after each write, where net.Conn.Read would first try a read that must fail.
func (w *worker) runPlain(socket syscall.Conn) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	waitErr := raw.Read(func(fd uintptr) (done bool) {
		for err == nil && w.replies < w.sent {
			n, readErr := syscall.Read(int(fd), w.buffer[w.kept:])
			if errors.Is(readErr, syscall.EAGAIN) {
				return false
			}
			err = w.received(n, readErr)
		}
		if err == nil {
			err = w.send()
		}
		return err != nil
	})
	return errors.Join(err, waitErr)
}

func (w *worker) send() error {
	now := time.Since(w.load.start)
	if w.sent > 0 {
		if w.batches[w.current].timed {
			w.load.latency.Record(now - w.sentAt)
		}
		w.current = (w.current + 1) % len(w.batches)
	}
	first, count := w.load.claim(now)
	if count == 0 {
		return errFinished
	}
	b := &w.batches[w.current]
	w.numbers.fill(b, first)
	w.sent, w.sentAt = w.sent+count, now
	_, err := w.socket.Write(b.wire[:b.ends[count-1]])
	return err
}

func (w *worker) received(n int, err error) error {
	if n <= 0 {
		if err == nil || errors.Is(err, io.EOF) {
			return errors.New("the server closed the connection")
		}
		return err
	}
	rest, err := w.scan(w.buffer[:w.kept+n])
	if w.kept = copy(w.buffer, rest); w.kept == len(w.buffer) {
		return fmt.Errorf("a reply has a line of more than %d bytes", bufferSize)
	}
	return err
}
