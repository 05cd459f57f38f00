package replication

import (
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
)

// KeepStream makes a primary's journal part of a named stream, replicas or none, and has it stay so. It adds
// a command that changes nothing, so that the log learns the name. The Tx has to be exclusive.
func (n *Node) KeepStream(tx *keyspace.Tx) *journal.History {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.kept = true; !n.resumable() {
		n.takeUp(journal.History{ID: newID(), Shift: n.history.Shift})
		tx.Refresh()
	}
	n.journal.Append(journal.NoDB, journal.NoDB, pingCommand)
	return n.journal.History()
}
