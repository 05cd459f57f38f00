package network

import "time"

// awaitCommit waits until the replies may leave, and reads the clock only if they may not yet.
func (c *conn) awaitCommit() bool {
	need := c.session.Need()
	if c.clients.journal.Committed(need) {
		return true
	}
	began := time.Now()
	committed := c.clients.journal.Await(&c.waiter, need, c.ended)
	c.clients.engine.CommitWaits.Add(time.Since(began))
	return committed
}
