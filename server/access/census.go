package access

import (
	"context"
	"sync"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/network"
)

// census follows how applications connect, and ends the plain connections that the stage of TLS forbids.
type census struct {
	clients *network.Clients

	mu                 sync.Mutex
	last               network.Transports
	lastPlain, lastTLS time.Time
}

func newCensus(clients *network.Clients) *census {
	return &census{clients: clients, lastPlain: time.Now(), lastTLS: time.Now()}
}

func (c *census) run(ctx context.Context, engine *command.Engine) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		stage := engine.Config.Current().GivenTLS.Stage
		if stage == admin.TLSOff {
			// Counting takes the exclusive lock, which a server with no TLS is spared. It may have plain clients.
			c.record(network.Transports{Plain: 1})
		} else {
			c.record(c.clients.Secure(stage))
		}
	}
}

func (c *census) record(now network.Transports) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Plain > 0 {
		c.lastPlain = time.Now()
	}
	if now.TLS > 0 {
		c.lastTLS = time.Now()
	}
	c.last = now
}

func (c *census) since() (plain, secure time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Since(c.lastPlain), time.Since(c.lastTLS)
}

func (c *census) report(tx *keyspace.Tx, s *info.Section) {
	if tx.Settings.GivenTLS.Stage == admin.TLSOff {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	s.Int("plaintext_clients", c.last.Plain)
}
