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
	held   *resp.Writer // between Hold and Release
	closed bool
	admits func(bytes int) bool
}

// Init sets what is called when the mailbox stops being empty. wake must not block.
func (m *Mailbox) Init(wake func()) { m.wake = wake }

// SetLimit has admits asked while much is waiting. If it says no, the mailbox closes. It must not block.
// The client's own goroutine cannot be left to look, since it may be waiting for the disk or for a script.
func (m *Mailbox) SetLimit(admits func(bytes int) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.admits = admits
}

// SetRESP3 sets the protocol of what is posted from now on.
func (m *Mailbox) SetRESP3(on bool) { m.resp3.Store(on) }

// RESP3 reports the protocol.
func (m *Mailbox) RESP3() bool { return m.resp3.Load() }

// Post has write add whole replies, and reports false if the client has gone.
func (m *Mailbox) Post(write func(*resp.Writer)) bool { return m.post(write, false) }

// Answer posts a reply ahead of what is held, and leaves it empty.
func (m *Mailbox) Answer(reply *resp.Output) { m.post(func(w *resp.Writer) { w.Take(reply) }, true) }

// Hold keeps back what is posted from now on, until Release.
func (m *Mailbox) Hold() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held = buffers.Get().(*resp.Writer)
}

// Release posts what was held.
func (m *Mailbox) Release() {
	m.mu.Lock()
	held := m.held
	m.held = nil
	if held.Len() > 0 && !m.closed {
		m.open().Take(&held.Output)
		defer m.wake()
	}
	m.mu.Unlock()
	recycle(held)
}

func (m *Mailbox) open() *resp.Writer {
	if m.posted == nil {
		m.posted = buffers.Get().(*resp.Writer)
		m.full.Store(true)
	}
	return m.posted
}

func recycle(w *resp.Writer) {
	if w.Reset(); cap(w.Bytes) <= maxKeptBuffer {
		buffers.Put(w)
	}
}

func (m *Mailbox) post(write func(*resp.Writer), pastHeld bool) bool {
	m.mu.Lock()
	if m.closed {
		m.mu.Unlock()
		return false
	}
	w, first := m.held, false
	if w == nil || pastHeld {
		first = m.posted == nil
		w = m.open()
	}
	w.RESP3 = m.RESP3()
	if write(w); w.Len() > maxKeptBuffer && m.admits != nil && !m.admits(w.Len()) {
		w.Reset()
		w.Bytes, m.closed = nil, true
	}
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
		out.Take(&posted.Output)
		recycle(posted)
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
