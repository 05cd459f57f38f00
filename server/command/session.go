package command

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/mailbox"
	"redkite.dev/redkite/server/pubsub"
	"redkite.dev/redkite/server/resp"
)

// Link is a session's connection. Its methods may be called from any goroutine, and do not block.
type Link interface {
	// Wake has the connection's goroutine call Process soon.
	Wake()
	// Close ends the connection, and drops what was not sent.
	Close()
	Status() LinkStatus
	// Buffered returns the bytes in the connection's buffers.
	Buffered() (unread, unsent int64)
}

// LinkStatus describes a connection.
type LinkStatus struct {
	Addr, LocalAddr string
	FD              int
	Unix            bool
	// Local is true for loopback and the Unix socket.
	Local          bool
	Received, Sent int64
}

// Role is what a session's peer is to this server.
type Role uint8

// The roles.
const (
	Client Role = iota
	Replica
	// Primary's commands, and those from a file, ran once already. They are never refused, and get no reply.
	Primary
)

// ReplyMode is what CLIENT REPLY sets.
type ReplyMode uint8

// The modes.
const (
	ReplyOn ReplyMode = iota
	ReplyOff
	ReplySkipNext
	replySkipThis
)

// Tracking is a client's side of client-side caching.
type Tracking interface {
	// Ran is told of each of the client's commands, with its keys still locked.
	Ran(c *Call)
	// Rejected is told of each that is refused outside a transaction.
	Rejected()
	// Status is what CLIENT LIST shows.
	Status() (flags string, redirect int64)
}

// Session is one client's state. Its own commands change it; others may read it under the exclusive lock.
type Session struct {
	ID            int64
	Created       time.Time
	Role          Role
	DB            int
	User          *acl.User
	Authenticated bool
	Spare         atomic.Bool // it came past maxclients, and may log in only as the operator or a member
	Name          string
	LibName       string
	LibVersion    string
	ReplyMode     ReplyMode
	NoEvict       bool
	Monitor       bool
	ReadsStale    bool // it has sent READONLY
	Tracking      Tracking
	Subscriber    pubsub.Subscriber
	Mailbox       mailbox.Mailbox
	// Reply holds the replies that the connection has yet to take.
	Reply resp.Writer
	// LastWrite is the journal's offset after the client's latest batch that had a write, for WAIT.
	LastWrite int64

	engine      *Engine
	link        Link
	access      keyspace.Access
	parser      resp.Parser
	kept        budget.Meter
	need        int64
	ran         Flag // of the commands whose replies the Guard has yet to clear
	last        *Spec
	commands    int64
	lastActive  atomic.Int64 // Unix milliseconds
	closing     atomic.Bool
	paused      atomic.Bool
	block       *block
	transaction *transaction // nil outside MULTI
	watch       keyspace.Watch
	cleanups    map[string]func(*keyspace.Tx)
	hijack      func(conn net.Conn, unread []byte)
	relay       *relay
}

type sessionSet struct {
	mu     sync.Mutex
	byID   map[int64]*Session
	lastID int64
}

// NewSession starts the session of a client. Whoever starts a session closes it.
func (e *Engine) NewSession(link Link) *Session {
	s := e.newSession(link)
	e.sessions.mu.Lock()
	defer e.sessions.mu.Unlock()
	if e.sessions.byID == nil {
		e.sessions.byID = map[int64]*Session{}
	}
	e.sessions.lastID++
	s.ID, e.sessions.byID[e.sessions.lastID] = e.sessions.lastID, s
	s.access.Owner = s.ID
	return s
}

// NewReplaySession starts a session for commands that ran once already. With a nil link, as for a file,
// it is not among the clients.
func (e *Engine) NewReplaySession(link Link) *Session {
	var s *Session
	if link == nil {
		s = e.newSession(noLink{})
	} else {
		s = e.NewSession(link)
	}
	e.Keyspace.Access().With(0, nil, func(*keyspace.Tx) { s.Role, s.Authenticated, s.access.Replay = Primary, true, true })
	return s
}

type noLink struct{}

func (noLink) Wake()                            {}
func (noLink) Buffered() (unread, unsent int64) { return 0, 0 }
func (noLink) Close()                           {}
func (noLink) Status() LinkStatus               { return LinkStatus{FD: -1} }

func (e *Engine) newSession(link Link) *Session {
	s := &Session{Created: time.Now(), engine: e, link: link, access: e.Keyspace.Access()}
	s.lastActive.Store(s.Created.UnixMilli())
	s.Mailbox.Init(link.Wake)
	s.Subscriber.Mailbox = &s.Mailbox
	s.logOut()
	return s
}

func (s *Session) logOut() {
	s.User = s.engine.Users.Default()
	s.Authenticated = s.User.Open() && !s.Spare.Load()
}

// MakeSpare sets Spare on a new session.
func (s *Session) MakeSpare() {
	s.Spare.Store(true)
	s.logOut()
}

// NeedsAuth reports whether the client has to authenticate before it may do anything else.
func (s *Session) NeedsAuth() bool {
	return !s.Authenticated && (s.Spare.Load() || !s.engine.Users.Default().Open())
}

// Sessions returns the clients in the order in which they connected.
func (e *Engine) Sessions() []*Session {
	e.sessions.mu.Lock()
	all := slices.Collect(maps.Values(e.sessions.byID))
	e.sessions.mu.Unlock()
	slices.SortFunc(all, func(a, b *Session) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// Session returns the client with an id, or nil.
func (e *Engine) Session(id int64) *Session {
	e.sessions.mu.Lock()
	defer e.sessions.mu.Unlock()
	return e.sessions.byID[id]
}

// Connected returns the number of clients.
func (e *Engine) Connected() int {
	e.sessions.mu.Lock()
	defer e.sessions.mu.Unlock()
	return len(e.sessions.byID)
}

func (e *Engine) forget(s *Session) {
	e.sessions.mu.Lock()
	defer e.sessions.mu.Unlock()
	delete(e.sessions.byID, s.ID)
}

// Link returns the session's connection.
func (s *Session) Link() Link { return s.link }

// SetRESP3 switches the protocol.
func (s *Session) SetRESP3(on bool) {
	s.Reply.RESP3 = on
	s.Mailbox.SetRESP3(on)
}

// SetNoTouch has the client's commands leave keys' access history as it is.
func (c *Call) SetNoTouch(on bool) {
	c.Session.access.NoTouch = on
	c.Tx.SetNoTouch(on)
}

// NoTouch reports what Call.SetNoTouch set.
func (s *Session) NoTouch() bool { return s.access.NoTouch }

// LastActive returns when the client last sent a command.
func (s *Session) LastActive() time.Time { return time.UnixMilli(s.lastActive.Load()) }

// CloseAfterReply ends the connection once the replies so far are sent.
func (s *Session) CloseAfterReply() { s.closing.Store(true) }

// Closing reports whether the session runs no more commands.
func (s *Session) Closing() bool { return s.closing.Load() }

// Kill ends the connection of another client at once. The Tx has to be exclusive.
func (s *Session) Kill(tx *keyspace.Tx) {
	s.closing.Store(true)
	s.link.Close()
	s.Unblock(tx, nil)
	s.engine.forget(s)
}

// Hijack hands the connection to take, in the connection's goroutine, once the replies so far are sent.
// unread is what the peer sent after this command. The session closes when take returns.
func (s *Session) Hijack(take func(conn net.Conn, unread []byte)) {
	s.hijack = take
	s.CloseAfterReply()
}

// Hijacker returns what Hijack was given, or nil.
func (s *Session) Hijacker() func(conn net.Conn, unread []byte) { return s.hijack }

// OnReset has undo called, with an exclusive Tx, on RESET and when the session closes. A later call with
// the same name replaces it, and a nil undo removes it.
func (s *Session) OnReset(name string, undo func(*keyspace.Tx)) {
	if s.cleanups == nil {
		s.cleanups = map[string]func(*keyspace.Tx){}
	}
	if s.cleanups[name] = undo; undo == nil {
		delete(s.cleanups, name)
	}
}

// attached reports whether release needs the exclusive lock.
func (s *Session) attached() bool { return s.Watching() || len(s.cleanups) > 0 }

// release drops everything by which other clients' commands reach the session.
func (s *Session) release(tx *keyspace.Tx) {
	s.endTransaction(tx)
	s.engine.Broker.UnsubscribeAll(&s.Subscriber)
	for _, undo := range s.cleanups {
		undo(tx)
	}
	s.cleanups = nil
}

// Reset is RESET, which has to be declared Exclusive.
func (c *Call) Reset() {
	s := c.Session
	s.release(c.Tx)
	if s.Mailbox.Full() {
		c.batch.collect()
	}
	s.SetRESP3(false)
	s.logOut()
	c.Select(0)
	c.SetNoTouch(false)
	s.Name, s.ReplyMode, s.NoEvict, s.ReadsStale = "", ReplyOn, false, false
}

// Close ends the session, from its own goroutine.
func (s *Session) Close() {
	s.closing.Store(true)
	s.engine.forget(s)
	if b := s.block; b != nil && b.timer != nil {
		b.timer.Stop()
	}
	if s.block != nil || s.transaction != nil || s.Subscriber.Any() || s.attached() {
		s.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
			s.Unblock(tx, nil)
			s.release(tx)
		})
	}
	s.Mailbox.Close()
	s.Reply.Reset()
}
