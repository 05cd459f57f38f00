package replication

import (
	"strconv"
	"strings"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

const (
	errFailingOver resp.Error = "ERR REPLICAOF not allowed while failing over."
	errDemoted     resp.Error = "UNBLOCKED force unblock from blocking operation, instance state changed (master -> replica?)"
)

// ReplicaOf follows a primary or, with the zero Address, becomes one. It reports whether that changes
// anything. The Tx has to be exclusive.
func (n *Node) ReplicaOf(tx *keyspace.Tx, primary config.Address) (changed bool, err error) {
	n.locked(func() {
		if n.member != nil {
			err = errInGroup
		} else if n.failover != nil {
			err = errFailingOver
		}
	})
	if err != nil {
		return false, err
	}
	if now := n.settings().ReplicaOf; strings.EqualFold(now.Host, primary.Host) && now.Port == primary.Port {
		return false, nil
	}
	return true, n.setRole(tx, primary)
}

// setRole is called with the keyspace locked exclusively, and without mu.
func (n *Node) setRole(tx *keyspace.Tx, primary config.Address) error {
	if err := n.engine.Config.Update(func(next *config.Settings) { next.ReplicaOf = primary }); err != nil {
		return err
	}
	leading := primary.Host == ""
	if !leading && !tx.Following() {
		n.dismissClients(tx)
	}
	n.locked(func() {
		if u := n.upstream; u != nil {
			u.dismiss(tx)
		}
		if leading {
			n.log.Info("Now a primary")
			n.lead(tx)
		} else {
			n.follow(tx, primary)
		}
	})
	n.setPrimaryPort(leading)
	return nil
}

func (n *Node) setPrimaryPort(open bool) {
	if err := n.host.SetPrimary(open); err != nil {
		n.log.Error("The role has changed, but primary-port has not", "error", err)
	}
}

// dismissClients ends what only a primary can finish: waits, and connections to the primary's port, whose
// clients would otherwise never look for the new one.
func (n *Node) dismissClients(tx *keyspace.Tx) {
	primaryPort := ":" + strconv.Itoa(tx.Settings.PrimaryPort)
	for _, s := range n.engine.Sessions() {
		if s.Role != command.Client {
			continue
		}
		if s.Unblock(tx, errDemoted) {
			s.CloseAfterReply()
		} else if link := s.Link().Status(); !link.Unix && strings.HasSuffix(link.LocalAddr, primaryPort) {
			s.CloseAfterReply()
			s.Link().Wake()
		}
	}
}

// follow and lead are called with the keyspace locked exclusively and mu held. The zero Address is no one.
func (n *Node) follow(tx *keyspace.Tx, primary config.Address) {
	tx.Follow(true)
	// With a backlog the journal is active, and so notices a client's write.
	n.journal.SetBacklog(n.settings().ReplBacklogSize)
	tx.Refresh()
	if primary.Host != "" {
		n.log.Info("Now a replica", "primary", primary.String())
	}
	n.upstream = n.connect(primary)
	n.refuseForRole()
}

func (n *Node) lead(tx *keyspace.Tx) {
	tx.Follow(false)
	n.upstream, n.asked = nil, 0
	if ks := tx.Keyspace(); ks.Strayed() {
		// No other replica has what this one changed by itself, and neither has its log.
		n.disown()
		if ks.SetStrayed(false); n.store.Log() != nil {
			n.store.Log().Outdate()
		}
	}
	if n.resumable() {
		n.fork(newID())
	} else if n.member != nil {
		n.dropFeeds(errNewHistory)
		n.takeUp(journal.History{ID: newID(), Shift: n.history.Shift})
	} else {
		n.dropFeeds(errNewHistory)
		n.journal.SetBacklog(0)
	}
	n.refuseForRole()
}

// Unready returns why a replica should get no clients, or nil. It does not wait for the keyspace.
func (n *Node) Unready() *string {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch u := n.upstream; {
	case u == nil || u.state == Connected:
		return nil
	case n.unconfirmed() && u.state != Syncing:
		return new("waiting for the group's primary" + u.trouble())
	case !n.resumable() || u.state == Syncing:
		return new("waiting for a full copy from the primary" + u.trouble())
	case n.stale():
		return new("cut off from the primary" + u.trouble())
	}
	return nil
}
