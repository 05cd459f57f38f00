package network

import (
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/listen"
)

// A managed server takes a few connections past maxclients, and keeps its last few descriptors, so that applications
// cannot crowd out the operator and the members. Each such connection has spareTime to show that it is one of theirs.
const spareTime = 3 * time.Second

func connectionLimit(settings *config.Settings) int {
	if settings.MemberPassFile != "" {
		return settings.MaxClients + listen.SpareConnections
	}
	return settings.MaxClients
}

// isSpare is asked before the connection counts as a client.
func (cs *Clients) isSpare(c *conn) bool {
	settings := cs.engine.Config.Current()
	return cs.engine.Connected() >= settings.MaxClients ||
		settings.MemberPassFile != "" && listen.ConnectionsLeft(c.socket) <= listen.SpareConnections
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
