// Package formation makes a cluster of servers that no operator manages, by CLUSTER MEET and its kin.
//
// A lone node is a whole group: one shard, one member and one voter. It joins another group as a new shard,
// and becomes a replica as a new member of one, under the same node id. One, three or five of the nodes also
// run a voter.
//
// # Invariants
//
//   - The state file names the node's place before its member takes it, so a crash between the two is mended
//     at the next start.
//   - Only a lone node changes group. Two clusters never merge.
//   - The group's secret goes only to a caller that may run REDKITE on one of its nodes.
//   - A voter stops only when the group has removed it or never had it, when its generation has been replaced, or when
//     its node leaves the group.
//   - A node makes one change at a time.
package formation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/group"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

const (
	// patience is how long a change waits for voters that the node does not hear, and longest for those that it does.
	patience = 10 * time.Second
	longest  = 45 * time.Second
	// firstHold is how long clients of a new node wait for its data to load, before they are told so.
	firstHold = 2 * time.Second
	// lookEvery is how often a change looks whether it has been made, and tendEvery how often all else is done.
	lookEvery = 2 * time.Millisecond
	tendEvery = 100 * time.Millisecond
)

// Parts are what a Node works with.
type Parts struct {
	Engine *command.Engine
	Group  *group.Runtime
	Admin  *admin.Mux
	Log    *slog.Logger
	RunID  string
	// Fail is told the error after which the process has to exit.
	Fail func(error)
}

// Node is one server's part in forming a bare cluster. Its life is New, the group's Start with Dial, Start, Close.
type Node struct {
	Parts
	file    *group.Stored[state] // nil unless the server is a bare cluster's node
	started chan struct{}
	turn    chan struct{} // held for a change
	address atomic.Pointer[string]

	// These are set by Dial and Start.
	ctx     context.Context
	stop    context.CancelFunc
	dial    dial.Func
	voter   *voter.Runtime
	running sync.WaitGroup

	acquaintances acquaintances
	promised      promises
	failover      atomic.Pointer[context.CancelFunc]
	epochSet      atomic.Bool
	durability    *topology.Durability // the last of its own that it has seen its shard have; the tending goroutine's
}

// New reads the directory's state. On a server that is not a bare cluster's node, the Node only refuses commands.
func New(parts Parts) (*Node, error) {
	n := &Node{
		Parts: parts, started: make(chan struct{}),
		turn: make(chan struct{}, 1),
	}
	settings := n.settings()
	file, placed, err := group.OpenStored(settings.Dir, stateName, parseState)
	if err != nil {
		return nil, err
	}
	switch {
	case placed && !isBare(settings):
		return nil, fmt.Errorf("%s is that of a cluster's node: set cluster-enabled yes, or remove %s to serve its data alone", settings.Dir, group.StateDir(settings.Dir))
	case !isBare(settings):
		return n, nil
	case !placed && n.Group.MemberID() != 0:
		return nil, fmt.Errorf("cluster-enabled: %s is that of a sentinel group's member: remove %s to take it out of that group", settings.Dir, group.StateDir(settings.Dir))
	case dial.OwnPort(settings) == 0:
		return nil, errors.New("cluster-enabled: nodes reach each other on port, or with tls-cluster on tls-port, and that is 0")
	case placed:
		if err := n.Group.Readdress(addressAt(settings, file.Current().Host)); err != nil {
			return nil, err
		}
	default:
		n.holdClients(firstHold)
	}
	n.file = file
	admit.Handle(n.Admin, n.admit)
	invite.Handle(n.Admin, n.invited)
	n.Engine.Info.Add(info.Cluster, n.report)
	return n, nil
}

// holdClients spares a script that sends CLUSTER MEET as soon as the port is open from finding a node with no group.
func (n *Node) holdClients(atMost time.Duration) {
	n.exclusively(func(tx *keyspace.Tx) { n.Engine.Pause(tx, command.PausedUntilFormed, true, time.Now().Add(atMost)) })
}

func isBare(s *config.Settings) bool { return s.ClusterEnabled && s.MemberName == "" }

func (n *Node) settings() *config.Settings { return n.Engine.Config.Current() }

// Start takes up the node's place, or founds its own group, once the group's runtime has started. A node
// that is alone has its role when Start returns.
func (n *Node) Start(ctx context.Context) error {
	if n.file == nil {
		return nil
	}
	if err := n.Group.Prepare(); err != nil {
		return err
	}
	n.ctx, n.stop = context.WithCancel(ctx)
	n.voter = voter.New(n.ctx, voter.Config{
		Port: n.Group.Port(), Dial: n.dial, Log: n.Log, RunID: n.RunID, Fail: n.Fail, Dismissed: n.dismissed,
		Address: func() topology.Address { return topology.Address{Name: n.ownAddress()} },
		Save:    func(v voter.State) error { return n.file.Update(func(s *state) { s.Voter = &v }) },
	})
	n.running.Go(n.voter.Run)
	saved := n.file.Current()
	var err error
	if saved.Place.ID == 0 {
		n.holdClients(patience)
		defer n.exclusively(func(tx *keyspace.Tx) { n.Engine.Resume(tx, command.PausedUntilFormed) })
		err = n.found(newNodeID(), localHost(n.settings()), nil)
	} else {
		err = n.resume(saved)
	}
	if err != nil {
		return err
	}
	n.running.Go(n.tend)
	if saved.Place.ID == 0 || n.votesAlone() {
		err = n.awaitSeat(n.ctx)
	}
	close(n.started)
	if errors.Is(err, errNoAnswer) {
		n.Log.Warn("The node has no role yet")
		return nil
	}
	return err
}

// Close returns when the node writes no more to its directory.
func (n *Node) Close() {
	if n.stop != nil {
		n.stop()
		n.running.Wait()
	}
}

// resume brings the member and the voter to what the state file says.
func (n *Node) resume(s state) error {
	address := addressAt(n.settings(), s.Host)
	n.address.Store(new(n.Group.AddressFor(address)))
	if s.Voter != nil {
		n.voter.Lock()
		err := n.voter.Start(*s.Voter)
		if n.voter.Unlock(); err != nil {
			return err
		}
	}
	if n.Group.MemberID() == s.Place.ID {
		return nil
	}
	return n.Group.Rebind(s.Place, address)
}

// take moves the node to another place. The voter that it had goes on only if the group is the same.
func (n *Node) take(place group.Place, host string, founder *voter.State) error {
	n.voter.Lock()
	old := n.file.Current()
	moves := old.Place.Charter.Group.ID != place.Charter.Group.ID
	if moves {
		n.voter.Stop()
	}
	next := state{Host: host, Place: place, Voter: founder}
	err := n.file.Update(func(s *state) {
		if s.Format, s.Host, s.Place = stateFormat, host, place; moves {
			s.Voter = founder
		}
	})
	n.voter.Unlock()
	if err == nil {
		err = n.resume(next)
	}
	if err != nil && !errors.Is(err, group.ErrLeaving) {
		n.Fail(err)
	}
	return err
}

// found makes the node a group of its own, with its data and some slots.
func (n *Node) found(node, host string, slots topology.Slots) error {
	id, shard, address := voter.NewID(), newShardID(), n.Group.AddressFor(addressAt(n.settings(), host))
	create := &topology.Create{Settings: n.shardSettings(), Founders: []topology.ID{id}, Slots: slots}
	founder, err := voter.Found(topology.Address{Name: address}, topology.Entry{Shard: shard, Change: create})
	if err != nil {
		return err
	}
	charter := founder.Charter
	charter.Shard = shard
	return n.take(group.Place{ID: id, Node: node, Charter: charter, Founder: true}, host, &founder)
}

// newShardID is random, so that nodes which join at once need not agree on one.
func newShardID() topology.ShardID { return topology.ShardID(voter.NewID()) }

func (n *Node) charter() bus.Charter {
	charter := n.file.Current().Place.Charter
	if known := n.Group.Map(); known != nil && known.Whole {
		charter.Group, charter.Voters = known.Group, voterAddresses(known.Peers)
	}
	return charter
}

func (n *Node) shardSettings() topology.Settings {
	s := n.settings()
	return topology.Settings{
		Clustered: true, Durability: group.Durability(s),
		DownAfter: min(max(s.ClusterNodeTimeout, topology.MinDownAfter), topology.MaxDownAfter),
	}
}

func (n *Node) tend() {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for {
		v := n.look()
		if v.Map != nil {
			n.acquaintances.note(v.Map, time.Now())
			n.tendSettings(v)
		}
		if err := n.tendVoter(v); err != nil {
			n.Fail(err)
		}
		select {
		case <-n.ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// tendSettings gives a shard those of its primary. A change of durability ends the epoch, so each process
// asks for its own only once: members that disagree would otherwise depose each other for ever.
func (n *Node) tendSettings(v view) {
	if v.shard == nil {
		return
	}
	wanted := n.shardSettings()
	if wanted.Durability == v.shard.Durability {
		n.durability = new(wanted.Durability)
	} else if n.durability != nil && *n.durability == wanted.Durability {
		wanted.Durability = v.shard.Durability
	}
	if wanted != v.shard.Settings && v.role == topology.Primary {
		if err := n.Group.Submit(entry(v.shard, &topology.Configure{Settings: wanted})); err != nil {
			n.Log.Debug("The shard's settings cannot change yet", "error", err)
		}
	}
}
