package group

import (
	"sync"
	"time"

	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
)

const censusPatience = 500 * time.Millisecond

// A census is how much data there is.
type census struct {
	keys            int64
	highestDatabase int
	empty           bool // it has no key and no function
}

func takeCensus(tx *keyspace.Tx, functions persist.Functions) (c census) {
	for _, db := range tx.Census() {
		c.keys, c.highestDatabase = c.keys+db.Keys, db.DB
	}
	c.empty = c.keys == 0 && len(functions.Libraries(tx)) == 0
	return c
}

// A counter takes a census for those who cannot wait for a long script to give the keyspace up.
type counter struct {
	keyspace  *keyspace.Keyspace
	functions persist.Functions

	mu      sync.Mutex
	last    census
	counted chan struct{} // nil unless one is under way
}

// count returns the last census, which is fresh unless the keyspace was busy.
func (c *counter) count() (_ census, fresh bool) {
	c.mu.Lock()
	if c.counted == nil {
		c.counted = make(chan struct{})
		go c.keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
			c.mu.Lock()
			defer c.mu.Unlock()
			close(c.counted)
			c.last, c.counted = takeCensus(tx, c.functions), nil
		})
	}
	counted := c.counted
	c.mu.Unlock()
	select {
	case <-counted:
		fresh = true
	case <-time.After(censusPatience):
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last, fresh
}
