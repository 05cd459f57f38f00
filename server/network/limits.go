package network

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const (
	// Clients that have not authenticated may hold maxStrangerBytes each of unread input and unsent replies.
	// Once they hold maxStrangersBytes together, each may hold only enough to log in.
	maxStrangerBytes  = 256 << 10
	maxStrangersBytes = 4 << 20
	loginBytes        = 1 << 10

	// maxBacklog is how far a client's unsent replies may outgrow its requests before those have to wait.
	maxBacklog = 1 << 20
	// minBacklogShare is the least that a client which does not read may make the server hold.
	minBacklogShare = 32 << 20
	// unaskedBytes is what a client may hold however short memory is.
	unaskedBytes = 256 << 10
)

var (
	errInputLimit  = errors.New("past client-query-buffer-limit")
	errOutputLimit = errors.New("past client-output-buffer-limit")
	errStranger    = errors.New("it holds too much for a client that has not authenticated")
	errDeaf        = errors.New("it goes on sending and reads no replies, past a quarter of maxmemory")
	errNoRoom      = errors.New("the process is near memory-limit")
)

func (c *conn) checkInput() error {
	unread := int64(len(c.in.unread()))
	if unread != c.unread.Load() {
		c.unread.Store(unread)
	}
	queued, unsent := c.session.Queued(), c.socket.Unsent()
	if unread|queued|unsent|c.strange == 0 {
		return nil
	}
	settings := c.clients.engine.Config.Current()
	var cause error
	switch {
	case unread+queued > settings.ClientQueryBufferLimit:
		cause = errInputLimit
	case !c.countStranger(unread + unsent):
		cause = errStranger
	case unsent > maxBacklog && settings.MaxMemory > 0 && unread+min(unsent, c.earned) > max(settings.MaxMemory/4, minBacklogShare):
		cause = errDeaf
	case queued > unaskedBytes && !budget.Fits(queued):
		cause = errNoRoom
	default:
		return nil
	}
	c.clients.overInput.Add(1)
	return c.warn(cause)
}

// countStranger notes what a client holds if it has not authenticated, and reports whether it may.
func (c *conn) countStranger(held int64) bool {
	if held > 0 && !c.session.NeedsAuth() {
		held = 0
	}
	if held == c.strange {
		return true
	}
	all := c.clients.strange.Add(held - c.strange)
	c.strange = held
	return held <= loginBytes || held <= maxStrangerBytes && all <= maxStrangersBytes
}

// refuseRequest ends a client whose request cannot be read for lack of memory.
func (c *conn) refuseRequest() error {
	c.clients.overInput.Add(1)
	c.session.Reply.Error(resp.ErrNoRoom)
	return errors.Join(c.send(), c.warn(errNoRoom))
}

// stalls reports whether requests have to wait for the client to read. Running them would take more memory
// than keeping them. A client with an output limit is held to that instead.
func (c *conn) stalls() bool {
	if c.socket.Unsent() == 0 {
		if c.earned = 0; c.stalled.Load() {
			c.stalled.Store(false)
		}
		return false
	}
	c.stalled.Store(true) // first, so that no wake is missed
	limit := c.outputLimit()
	stalled := limit.Hard == 0 && limit.Soft == 0 && c.socket.Unsent() > maxBacklog+c.earned && !c.session.Closing()
	if stalled && c.inputEnded {
		c.socket.AwaitSent()
		stalled = false
	}
	c.stalled.Store(stalled)
	return stalled
}

func (c *conn) backlogChanged(delta int64) {
	if c.clients.engine.Keyspace.AddMemory(delta); delta < 0 && c.stalled.Load() {
		c.Wake()
	}
}

// admitsPosted closes a client for which too much waits in its mailbox. Any goroutine may call it.
func (c *conn) admitsPosted(bytes int) bool {
	cause, held := errOutputLimit, int64(bytes)+c.socket.Unsent()
	if hard := c.outputLimit().Hard; hard == 0 || held < hard {
		// Asking is dear, so it is done only as the mailbox passes each step.
		if step := int64(bytes) / unaskedBytes; step == c.postedStep.Swap(step) || step == 0 || budget.Fits(int64(bytes)) {
			return true
		}
		cause = errNoRoom
	}
	c.clients.overOutput.Add(1)
	_ = c.warn(cause) // it returns its argument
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
	var cause error
	switch {
	case limit.Hard > 0 && unsent >= limit.Hard || !c.overSoft.IsZero() && time.Since(c.overSoft) > limit.SoftFor:
		cause = errOutputLimit
	case !c.countStranger(c.unread.Load() + unsent):
		cause = errStranger
	case unsent > unaskedBytes && !budget.Fits(0):
		cause = errNoRoom
	default:
		return nil
	}
	c.clients.overOutput.Add(1)
	return c.warn(cause)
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
