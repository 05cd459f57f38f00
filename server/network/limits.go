package network

import (
	"errors"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/config"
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

// A gauge follows something that a client makes the server hold. Asking the budget is dear, so that is
// done only as it grows past each multiple of unaskedBytes.
type gauge struct{ step atomic.Int64 }

// rose notes how much is held, and reports whether it is time to ask.
func (g *gauge) rose(held int64) bool {
	step := held / unaskedBytes
	return step != g.step.Load() && step > g.step.Swap(step)
}

func (c *conn) checkInput() error {
	unread := int64(len(c.in.unread()))
	if unread != c.unread.Load() {
		c.unread.Store(unread)
	}
	queued, unsent := c.session.Queued(), c.socket.Unsent()
	queuedRose := c.queuedGauge.rose(queued)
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
	case queuedRose && !budget.Fits(queued):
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
		if !c.postedGauge.rose(int64(bytes)) || budget.Fits(int64(bytes)) {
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
	rose := c.unsentGauge.rose(unsent)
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
	case rose && !budget.Fits(0):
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
