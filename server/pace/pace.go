// Package pace lets long work share a core with clients.
//
// Go polls the network only when no goroutine is runnable, or every 10 ms, so on one core a busy
// goroutine that calls runtime.Gosched still keeps every client waiting. Yield waits in the poller
// instead, behind whichever sockets are ready.
package pace

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// slice is how long background work runs before it yields.
const slice = 300 * time.Microsecond

// A Pacer yields for a loop once it has run for a slice. The zero value is ready.
type Pacer struct{ since time.Time }

// Step is called between pieces of work, with no lock held.
func (p *Pacer) Step() {
	if p.since.IsZero() {
		p.since = time.Now()
	} else if time.Since(p.since) > slice {
		Yield()
		p.since = time.Now()
	}
}

type bell struct {
	reader, writer *os.File
	poll           syscall.RawConn
}

var bells = make(chan *bell, 4)

// Yield returns after the connections that have input were made runnable.
func Yield() {
	b, err := takeBell()
	if err == nil {
		err = b.ring()
		b.putBack()
	}
	if err != nil { // out of file descriptors, and this is all that can be done
		runtime.Gosched()
	}
}

func takeBell() (*bell, error) {
	select {
	case b := <-bells:
		return b, nil
	default:
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	poll, err := reader.SyscallConn()
	return &bell{reader, writer, poll}, err
}

func (b *bell) ring() (err error) {
	var token [1]byte
	rung := false
	waitErr := b.poll.Read(func(fd uintptr) bool {
		if rung {
			_, err = syscall.Read(int(fd), token[:])
			return true
		}
		rung = true
		_, err = b.writer.Write(token[:])
		return err != nil
	})
	if waitErr != nil {
		return waitErr
	}
	return err
}

func (b *bell) putBack() {
	select {
	case bells <- b:
	default:
		b.reader.Close()
		b.writer.Close()
	}
}
