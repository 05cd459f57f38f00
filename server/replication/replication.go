// Package replication keeps copies of a server's data in step, by Redis's protocol: a snapshot, then
// the journal from its point.
//
// A replica's journal is its primary's stream, so a replica feeds replicas of its own, logs, and is
// promoted with nothing to translate. Nothing is sent, and nothing is acknowledged to a primary, before
// the commit mark has passed it, except to the members of a group for which the mark waits. The role changes only with the keyspace locked exclusively, and so
// between two transactions. Offsets are the journal's except on the wire and in reports.
package replication

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/hex"
	"log/slog"
	"sync"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/persist"
	"redkite.dev/redkite/server/resp"
)

// Host is what a Node needs of the server's sockets.
type Host struct {
	// ClientTLS returns the configuration for a connection to a primary.
	ClientTLS func() (*tls.Config, error)
	// SetPrimary opens or closes primary-port.
	SetPrimary func(primary bool) error
}

// Node is one server's part in replication. Its life is New, Open, the Store's Load, Run.
type Node struct {
	engine    *command.Engine
	journal   *journal.Journal
	store     *persist.Store
	functions persist.Functions
	log       *slog.Logger
	host      Host
	counts    counts
	// applying is held while a primary's commands have run and are not in the journal yet.
	applying sync.RWMutex

	// mu is taken with the keyspace locked, so it is never held while waiting for that.
	mu sync.Mutex
	// history is the journal's too while there is a backlog. Without one, nobody can resume it.
	history  journal.History
	since    int64 // where in the journal the data took up that history
	alone    time.Time
	pinged   time.Time
	asked    int64 // the journal's end after the last request for acknowledgements
	offers   map[*command.Session]*Offer
	feeds    []*feed
	acked    chan struct{} // closed when a replica acknowledges or leaves, if anyone waits
	upstream *upstream     // nil on a primary
	failover *failover
	member   *membership // nil outside a group
	loaded   bool
	kept     bool // the stream has a reader that is no replica
	fed      bool // a replica has come since the backlog was last dropped
}

// New returns a Node that is idle until the store has loaded the data.
func New(engine *command.Engine, store *persist.Store, functions persist.Functions, log *slog.Logger) *Node {
	n := &Node{
		engine: engine, journal: engine.Keyspace.Journal(), store: store, functions: functions, log: log,
		history: journal.History{ID: newID()}, pinged: time.Now(), offers: map[*command.Session]*Offer{},
	}
	engine.Info.Add(info.Replication, n.report)
	engine.Info.Add(info.Memory, n.reportMemory)
	engine.Info.Add(info.Stats, n.counts.report)
	engine.Info.OnReset(n.counts.reset)
	engine.Config.Notify(func(_, _ *config.Settings) { n.locked(n.applySettings) })
	store.OnLoad(n.start)
	return n
}

// Open gives the Node its Host, before any command can run.
func (n *Node) Open(host Host) { n.host = host }

const idSize = 40

func newID() string {
	id := make([]byte, idSize/2)
	rand.Read(id)
	return hex.EncodeToString(id)
}

func (n *Node) settings() *config.Settings { return n.engine.Config.Current() }

func (n *Node) locked(work func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	work()
}

// exclusively runs work with the keyspace locked, and not mu.
func (n *Node) exclusively(work func(*keyspace.Tx)) { n.engine.Keyspace.Access().Exclusively(work) }

// appending runs work that adds to the journal, with mu held. It shares the outer lock too, since whoever
// has that exclusively counts on the journal's end to stand still. It does not wait for a long script.
func (n *Node) appending(work func()) {
	access := n.engine.Keyspace.Access()
	access.Enter()
	defer access.Leave()
	n.locked(work)
}

// start takes up the role that the settings give, and the history that the files do.
func (n *Node) start(tx *keyspace.Tx) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.loaded = true
	if recovered := n.journal.History(); recovered != nil {
		n.takeUp(*recovered)
	}
	if n.member != nil {
		n.follow(tx, config.Address{})
	} else if primary := tx.Settings.ReplicaOf; primary.Host != "" {
		n.follow(tx, primary)
	} else {
		// Replicas may have writes that the files lack, so what comes next is another stream.
		n.lead(tx)
	}
}

// Run does what is periodic until ctx ends, and then drops every link.
func (n *Node) Run(ctx context.Context) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			n.mu.Lock()
			defer n.mu.Unlock()
			if n.dropFeeds(errStopping); n.upstream != nil {
				n.upstream.stop()
			}
			return
		case <-ticker.C:
		}
		n.appending(n.ping)
		var idle bool
		n.locked(func() {
			n.policeFeeds()
			n.refuseForReplicas()
			idle = n.backlogIdle()
		})
		if n.counts.sample(); idle {
			n.exclusively(func(*keyspace.Tx) { n.locked(n.dropIdleBacklog) })
		}
	}
}

// The methods from here on are called with mu held.

func (n *Node) resumable() bool { return n.journal.History() != nil }

// takeUp makes the journal's end the first point of a history that the backlog has. The keyspace is locked.
func (n *Node) takeUp(h journal.History) {
	n.since = n.journal.End()
	n.rename(h)
}

func (n *Node) rename(h journal.History) {
	n.history, n.alone = h, time.Now()
	n.journal.SetHistory(&h)
	n.journal.SetBacklog(n.settings().ReplBacklogSize)
}

// fork goes on from the journal's end under another name. Replicas reconnect to learn it.
func (n *Node) fork(id string) {
	h := n.history
	n.rename(journal.History{ID: id, Shift: h.Shift, Parent: h.ID, Fork: n.journal.End() + h.Shift})
	n.dropFeeds(errNewHistory)
}

// disown leaves the data as part of no stream, so that only a full copy can follow, in either direction.
func (n *Node) disown() {
	n.history = journal.History{ID: newID(), Shift: n.history.Shift}
	n.journal.SetHistory(nil)
	n.dropFeeds(errNewHistory)
}

func (n *Node) backlogIdle() bool {
	if n.kept || n.upstream != nil || len(n.feeds) > 0 || !n.journal.Replicated() {
		return false
	}
	s := n.settings()
	expired := s.ReplBacklogTTL > 0 && time.Since(n.alone) > s.ReplBacklogTTL
	if n.member == nil {
		return expired
	}
	// A member's files count only by their place in the stream.
	paused, _ := n.engine.Paused()
	return n.member.sole && !s.AppendOnly && len(s.Save) == 0 && !paused && (expired || !n.fed)
}

func (n *Node) dropIdleBacklog() {
	if n.backlogIdle() {
		n.log.Info("Dropping the backlog, which no replica needs")
		if n.fed = false; n.member != nil {
			// The offset stands for all the writes from here on, so no earlier copy may have reached it.
			n.journal.Append(journal.NoDB, journal.NoDB, pingCommand)
		}
		n.disown()
		n.journal.SetBacklog(0)
	}
}

var pingCommand = resp.AppendCommand(nil, "PING")

// ping shows replicas that the link is alive. A pause keeps the offset still, for whoever waits on it.
func (n *Node) ping() {
	if paused, _ := n.engine.Paused(); paused || n.upstream != nil || len(n.feeds) == 0 {
		n.pinged = time.Now()
	} else if time.Since(n.pinged) >= n.settings().ReplPingReplicaPeriod {
		n.pinged = time.Now()
		n.journal.Append(journal.NoDB, journal.NoDB, pingCommand)
	}
}

func (n *Node) applySettings() {
	if n.journal.Replicated() {
		n.journal.SetBacklog(n.settings().ReplBacklogSize)
	}
	n.refuseForRole()
}

// The refusals.
const (
	errReadOnly   resp.Error = "READONLY You can't write against a read only replica."
	errStale      resp.Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
	errNoReplicas resp.Error = "NOREPLICAS Not enough good replicas to write."
)

func (n *Node) refuseForRole() {
	s, u := n.settings(), n.upstream
	n.refuse(command.IsReplica, u != nil && (s.ReplicaReadOnly || n.member != nil), command.Refusal{With: command.Write, Err: errReadOnly})
	n.refuse(command.IsStale, n.stale(), command.Refusal{Without: command.Stale, Err: errStale})
	n.refuse(command.IsUnconfirmed, n.unconfirmed(), command.Refusal{Without: command.Stale, Err: errUnconfirmed})
	n.refuseForReplicas()
}

func (n *Node) stale() bool {
	return n.upstream != nil && n.upstream.state != Connected && !n.settings().ReplicaServeStaleData
}

func (n *Node) refuseForReplicas() {
	s := n.settings()
	tooFew := n.upstream == nil && needsReplicas(s) && n.goodReplicas() < s.MinReplicasToWrite
	n.refuse(command.TooFewReplicas, tooFew, command.Refusal{With: command.Write, Err: errNoReplicas})
}

func needsReplicas(s *config.Settings) bool {
	return s.MinReplicasToWrite > 0 && s.MinReplicasMaxLag > 0
}

func (n *Node) goodReplicas() int {
	limit := n.settings().MinReplicasMaxLag
	return n.count(func(f *feed) bool { return f.lag() <= limit })
}

func (n *Node) refuse(reason command.Reason, must bool, refusal command.Refusal) {
	switch refusing := n.engine.Refused(reason) != nil; {
	case must && !refusing:
		n.engine.Refuse(reason, refusal)
	case !must && refusing:
		n.engine.Allow(reason)
	}
}
