package network

import (
	"cmp"
	"slices"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
)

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
