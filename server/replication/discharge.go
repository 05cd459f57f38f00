package replication

import (
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
)

// Discharge undoes Enlist, and leaves the server a primary. It comes after StopFollowing and needs an exclusive Tx.
func (n *Node) Discharge(tx *keyspace.Tx) error {
	var leading bool
	n.locked(func() {
		n.dropFeeds(errNewHistory)
		n.member, leading = nil, n.upstream == nil
		n.refuseForRole()
	})
	if leading {
		return nil
	}
	return n.setRole(tx, config.Address{})
}
