package replication

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
)

// Handover is what FAILOVER asks for.
type Handover struct {
	// To is zero for whichever replica catches up first.
	To config.Address
	// Timeout is zero for ever. At its end the failover is called off or, with Force, goes ahead.
	Timeout time.Duration
	Force   bool
}

// A failover holds writes back, waits for a replica to have them all, and then trades places with it.
// It is set and cleared with the keyspace locked.
type failover struct {
	Handover
	cancel context.CancelFunc
	// trading says that this server follows the replica already, and has yet to hear it agree.
	trading bool
}

// Failover starts to hand the primary's role to a replica. The Tx has to be exclusive.
func (n *Node) Failover(tx *keyspace.Tx, h Handover) (err error) {
	ctx, cancel := context.WithCancel(context.Background())
	f := &failover{Handover: h, cancel: cancel}
	n.locked(func() {
		if err = n.vet(h); err == nil {
			n.failover = f
		}
	})
	if err != nil {
		cancel()
		return err
	}
	n.engine.Pause(tx, command.PausedForFailover, false, time.Now().Add(forever))
	go n.handOver(ctx, f)
	return nil
}

func (h Handover) names(f *feed) bool {
	return strings.EqualFold(f.Host, h.To.Host) && f.Port == h.To.Port
}

func (n *Node) vet(h Handover) error {
	named := h.To.Host != ""
	switch {
	case n.member != nil:
		return errInGroup
	case n.failover != nil:
		return resp.Error("ERR FAILOVER already in progress.")
	case n.upstream != nil:
		return resp.Error("ERR FAILOVER is not valid when server is a replica.")
	case len(n.feeds) == 0:
		return resp.Error("ERR FAILOVER requires connected replicas.")
	case h.Force && (h.Timeout == 0 || !named):
		return resp.Error("ERR FAILOVER with force option requires both a timeout and target HOST and IP.")
	case named && !slices.ContainsFunc(n.feeds, h.names):
		return resp.Error("ERR FAILOVER target HOST and PORT is not a replica.")
	case named && n.count(h.names) == 0:
		return resp.Error("ERR FAILOVER target replica is not online.")
	}
	return nil
}

func (n *Node) handOver(ctx context.Context, f *failover) {
	if f.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.Timeout)
		defer cancel()
	}
	successor := f.To
	found := func() bool {
		return slices.ContainsFunc(n.feeds, func(replica *feed) bool {
			fits := n.caughtUp(replica) && replica.Port != 0 && (f.To.Host == "" || f.names(replica))
			if fits {
				successor = replica.Address
			}
			return fits
		})
	}
	for again := true; again; {
		var ready bool
		// The Tx that began the failover publishes its writes before this one starts.
		n.exclusively(func(*keyspace.Tx) { n.locked(func() { ready = found() }) })
		if !ready {
			n.Hurry(n.journal.End())
		}
		err := n.awaitFeeds(ctx, found)
		n.exclusively(func(tx *keyspace.Tx) {
			forced := f.Force && errors.Is(err, context.DeadlineExceeded)
			var current bool
			n.locked(func() {
				current = n.failover == f
				// A write that was admitted before the pause may have run since.
				again = current && err == nil && !found()
				f.trading = current && !again && (err == nil || forced)
			})
			if f.trading {
				err = n.setRole(tx, successor)
			}
			if current && err != nil {
				n.endFailover(tx, err)
			}
		})
	}
}

// AbortFailover calls a failover off. The Tx has to be exclusive.
func (n *Node) AbortFailover(tx *keyspace.Tx) error {
	if n.failover == nil {
		return resp.Error("ERR No failover in progress.")
	}
	n.endFailover(tx, errors.New("FAILOVER ABORT"))
	return nil
}

// endFailover lets writes go on, and after a failure makes this server the primary again.
func (n *Node) endFailover(tx *keyspace.Tx, failure error) {
	n.failover.cancel()
	n.locked(func() { n.failover = nil })
	if failure != nil {
		if tx.Following() {
			failure = errors.Join(failure, n.setRole(tx, config.Address{}))
		}
		n.log.Warn("The failover is called off", "cause", failure)
	}
	n.engine.Resume(tx, command.PausedForFailover)
}

// TakeOver is the replica's side of a failover: its primary, which has the stream id, asks to follow it.
// The Tx has to be exclusive.
func (n *Node) TakeOver(tx *keyspace.Tx, id string) error {
	var own string
	switch n.locked(func() { own = n.history.ID }); {
	case !tx.Following():
		return resp.Error("ERR PSYNC FAILOVER can't be sent to a master.")
	case id != own:
		return resp.Error("ERR PSYNC FAILOVER replid must match my replid.")
	}
	_, err := n.ReplicaOf(tx, config.Address{})
	return err
}
