package network

import (
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

// A managed server takes a few connections past maxclients, so that applications cannot crowd out the
// operator and the members. Each has a moment to show that it is one of theirs.
const (
	spareConnections = 32
	spareTime        = 3 * time.Second
)

func connectionLimit(settings *config.Settings) int {
	if settings.MemberPassFile != "" {
		return settings.MaxClients + spareConnections
	}
	return settings.MaxClients
}

func (cs *Clients) holdAsSpare(c *conn) {
	cs.engine.Keyspace.Access().With(0, nil, func(*keyspace.Tx) { c.session.MakeSpare() })
	time.AfterFunc(spareTime, func() {
		cs.mu.Lock()
		defer cs.mu.Unlock()
		if _, peer := cs.diverted[c]; !peer && c.session.Spare.Load() {
			cs.rejected.Add(1)
			c.Close()
		}
	})
}
