package network

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

// maxStrangerBytes bounds the unread input, and the unsent replies, of a client that has not authenticated.
const maxStrangerBytes = 256 << 10

var (
	errInputLimit  = errors.New("past client-query-buffer-limit")
	errOutputLimit = errors.New("past client-output-buffer-limit")
)

func (c *conn) checkInput() error {
	unread := int64(len(c.in.unread()))
	if unread != c.unread.Load() {
		c.unread.Store(unread)
	}
	if unread += c.session.Queued(); unread == 0 {
		return nil
	}
	if unread > c.clients.engine.Config.Current().ClientQueryBufferLimit || unread > maxStrangerBytes && c.session.NeedsAuth() {
		c.clients.overInput.Add(1)
		return c.warn(errInputLimit)
	}
	return nil
}

// admitsPosted closes a client for which too much waits in its mailbox. Any goroutine may call it.
func (c *conn) admitsPosted(bytes int) bool {
	if hard := c.outputLimit().Hard; hard == 0 || int64(bytes)+c.socket.Unsent() < hard {
		return true
	}
	c.clients.overOutput.Add(1)
	_ = c.warn(errOutputLimit) // it returns its argument
	c.Close()
	return false
}

func (c *conn) outputLimit() config.OutputBufferLimit {
	limits := &c.clients.engine.Config.Current().ClientOutputBufferLimit
	if c.session.Subscriber.Any() {
		return limits.PubSub
	}
	return limits.Normal
}

func (c *conn) checkOutput() error {
	unsent := c.socket.Unsent()
	if unsent == 0 {
		c.overSoft = time.Time{}
		return nil
	}
	limit := c.outputLimit()
	if limit.Soft == 0 || unsent < limit.Soft {
		c.overSoft = time.Time{}
	} else if c.overSoft.IsZero() {
		c.overSoft = time.Now()
	}
	if limit.Hard > 0 && unsent >= limit.Hard || !c.overSoft.IsZero() && time.Since(c.overSoft) > limit.SoftFor ||
		unsent > maxStrangerBytes && c.session.NeedsAuth() {
		c.clients.overOutput.Add(1)
		return c.warn(errOutputLimit)
	}
	return nil
}

func (c *conn) warn(cause error) error {
	c.clients.log.Warn("closing a client", "id", c.session.ID, "client", c.Status().Addr, "cause", cause)
	return cause
}

// Police closes the clients that have been idle, or slow to read, for too long, and the largest while all
// together are past maxmemory-clients. It is called about once a second.
func (cs *Clients) Police() {
	for _, c := range cs.all() {
		if c.socket.Unsent() > 0 {
			c.Wake() // its own goroutine looks at the soft limit
		}
	}
	settings := cs.engine.Config.Current()
	budget := settings.MaxMemoryClients.Of(settings.MaxMemory)
	if settings.Timeout == 0 && budget == 0 {
		return
	}
	cs.engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		sessions := cs.engine.Sessions()
		for _, s := range sessions {
			_, unsent := s.Link().Buffered()
			waiting := s.Class() != command.NormalClass || s.Blocked() || s.Monitor || unsent > 0
			if settings.Timeout > 0 && !waiting && time.Since(s.LastActive()) > settings.Timeout {
				s.Kill(tx)
			}
		}
		if budget > 0 {
			cs.evict(tx, sessions, budget)
		}
	})
}

func (cs *Clients) evict(tx *keyspace.Tx, sessions []*command.Session, budget int64) {
	const minBudget = 128 << 10 // so that someone can still connect to raise it
	sizes, total := map[*command.Session]int64{}, int64(0)
	sessions = slices.DeleteFunc(sessions, func(s *command.Session) bool { return s.Role != command.Client })
	for _, s := range sessions {
		sizes[s] = s.Memory()
		total += sizes[s]
	}
	slices.SortFunc(sessions, func(a, b *command.Session) int { return cmp.Compare(sizes[b], sizes[a]) })
	for _, s := range sessions {
		if total > max(budget, minBudget) && !s.NoEvict {
			cs.log.Warn("closing a client", "id", s.ID, "client", s.Link().Status().Addr, "cause", "past maxmemory-clients")
			cs.evicted.Add(1)
			total -= sizes[s]
			s.Kill(tx)
		}
	}
}
