// Package mailbox carries replies and pushes from other goroutines to a client's own, which is the only
// one that writes to its socket. What is posted keeps its order, and posting never waits on the client.
package mailbox

import (
	"sync"
	"sync/atomic"

	"redkite.dev/redkite/server/resp"
)

const maxKeptBuffer = 64 << 10

var buffers = sync.Pool{New: func() any { return new(resp.Writer) }}

// Mailbox is safe for concurrent use.
type Mailbox struct {
	full  atomic.Bool
	resp3 atomic.Bool
	wake  func()

	mu     sync.Mutex
	posted *resp.Writer
	closed bool
}

// Init sets what is called when the mailbox stops being empty. wake must not block.
func (m *Mailbox) Init(wake func()) { m.wake = wake }

// SetRESP3 sets the protocol of what is posted from now on.
func (m *Mailbox) SetRESP3(on bool) { m.resp3.Store(on) }

// RESP3 reports the protocol.
func (m *Mailbox) RESP3() bool { return m.resp3.Load() }

// Post has write add whole replies, and reports false if the client has gone.
func (m *Mailbox) Post(write func(*resp.Writer)) bool {
	m.mu.Lock()
	if m.closed {
		m.mu.Unlock()
		return false
	}
	first := m.posted == nil
	if first {
		m.posted = buffers.Get().(*resp.Writer)
		m.full.Store(true)
	}
	m.posted.RESP3 = m.RESP3()
	write(m.posted)
	m.mu.Unlock()
	if first {
		m.wake()
	}
	return true
}

// Full reports whether there is something to Collect.
func (m *Mailbox) Full() bool { return m.full.Load() }

// Len returns the bytes that wait to be collected.
func (m *Mailbox) Len() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.posted == nil {
		return 0
	}
	return m.posted.Len()
}

// Collect moves what was posted to the end of out.
func (m *Mailbox) Collect(out *resp.Output) {
	m.mu.Lock()
	posted := m.posted
	m.posted = nil
	m.full.Store(false)
	m.mu.Unlock()
	if posted != nil {
		if out.Take(&posted.Output); cap(posted.Bytes) <= maxKeptBuffer {
			buffers.Put(posted)
		}
	}
}

// Close drops what was posted and refuses more.
func (m *Mailbox) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed = true; m.posted != nil {
		m.posted.Reset()
	}
}
