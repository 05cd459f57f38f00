package command

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// maxmemory is looked at before a command runs. What is here keeps one command from taking the process
// past memory-limit. What is replayed has run once, and is never refused.

// ErrNoRoom refuses a command that the process has no memory for.
const ErrNoRoom resp.Error = "OOM the command needs more memory than is left"

// Afford returns ErrNoRoom unless the command may take so many bytes.
func (c *Call) Afford(bytes int) error {
	if bytes < budget.Step || c.Tx.Replaying() || budget.Fits(int64(bytes)) {
		return nil
	}
	return ErrNoRoom
}

// AffordString is Afford for changing a string, or no entry, into one of a length.
func (c *Call) AffordString(e keyspace.Entry, length int) error {
	if length < budget.Step {
		return nil
	}
	old := len(e.Bytes())
	if old >= arena.MinPinnable {
		if at, _ := e.Stored(); length <= arena.Size(at) && !arena.Pinned(at) {
			return nil
		}
	}
	return c.Afford(length + old/4)
}

// AffordCopies is Afford for copies of the largest value among the keys in the arguments from first up to end.
// An operation on a part of it makes a fraction of a copy.
func (c *Call) AffordCopies(copies float64, first, end int) error {
	const samples = 5
	if budget.Ample() {
		return nil
	}
	largest := 0
	for arg := first; arg < end; arg++ {
		if e := c.Tx.Peek(c.Key(arg)); e != 0 {
			largest = max(largest, e.Size(c.Key(arg), samples))
		}
	}
	return c.Afford(int(copies * float64(largest)))
}

// AffordToKeep is Afford for the arguments, which the session is to keep, as it does channels and watched keys.
func (c *Call) AffordToKeep() error {
	const perArgument = 512
	bytes := 0
	for _, arg := range c.Args[1:] {
		bytes += perArgument + 2*len(arg)
	}
	if !c.Session.kept.Take(bytes) {
		return ErrNoRoom
	}
	return nil
}

// Meter returns one for a command that cannot know beforehand how much it takes.
func (c *Call) Meter() budget.Meter { return budget.Meter{Lenient: c.Tx.Replaying()} }

// growth is how far the data and the effects had come when a request last asked whether it may go on.
type growth struct {
	level   int64 // 0 until it has asked
	refused bool
}

// AffordToGoOn is asked between the writes of one request. Once those have taken the last of the memory it refuses
// all the rest. A request that has taken little is never cut short.
func (c *Call) AffordToGoOn() error {
	const step = 4 * budget.Step
	g, effects := &c.batch.growth, c.Tx.Unpublished()
	if level := 1 + arena.Used() + int64(effects); g.level == 0 {
		g.level = level
	} else if level > g.level+step && !g.refused {
		// The effects are copied as their buffer grows, and again into the journal.
		g.level, g.refused = level, c.Afford(step+2*effects) != nil
	}
	if g.refused {
		return ErrNoRoom
	}
	return nil
}
