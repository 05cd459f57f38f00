package formation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

const (
	maxVoters = 5
	// linger is how long a node that has lost its seat keeps its vote, since it may be changing shard.
	linger = 300 * time.Millisecond
	// remember is how long a node that has gone may be forgotten again, as tools do on each node in turn.
	remember = time.Minute
)

// acquaintances are the nodes that the map has, or has had lately.
type acquaintances struct {
	mu    sync.Mutex
	last  *topology.Map
	seats map[string]topology.Seat // by node id
	gone  map[string]time.Time
}

func (a *acquaintances) note(known *topology.Map, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.last == nil || a.last.Group.ID != known.Group.ID {
		a.seats, a.gone = map[string]topology.Seat{}, map[string]time.Time{}
	}
	if known != a.last {
		for node := range a.seats {
			a.gone[node] = cmp.Or(a.gone[node], now)
		}
		for _, shard := range known.Shards {
			for _, seat := range present(shard) {
				a.seats[seat.NodeID()] = seat
				delete(a.gone, seat.NodeID())
			}
		}
	}
	a.last = known
	maps.DeleteFunc(a.gone, func(node string, since time.Time) bool {
		if now.Sub(since) > remember {
			delete(a.seats, node)
		}
		return now.Sub(since) > remember
	})
}

func (a *acquaintances) seat(node string) (topology.Seat, bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	seat, known := a.seats[node]
	return seat, known
}

func (a *acquaintances) lingering(now time.Time) (seats []topology.Seat) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for node, since := range a.gone {
		if now.Sub(since) < linger {
			seats = append(seats, a.seats[node])
		}
	}
	return seats
}

// A candidate is a node that could vote.
type candidate struct {
	address, machine string
	votes, down      bool
}

func candidates(record topology.Record, down func(topology.ID) bool, lingering []topology.Seat) []candidate {
	byAddress := map[string]candidate{}
	consider := func(seat topology.Seat) {
		at := slices.IndexFunc(record.Peers, func(p topology.Peer) bool { return p.Name == seat.Name })
		c := candidate{seat.Name, seat.Machine, at >= 0, down(seat.ID)}
		if c.down && c.votes && record.Peers[at].Learner {
			c.votes = false
		}
		if other, taken := byAddress[c.address]; c.address != "" && (!taken || other.down) {
			byAddress[c.address] = c
		}
	}
	for _, shard := range record.Shards {
		for _, seat := range present(shard) {
			consider(seat)
		}
	}
	for _, seat := range lingering {
		consider(seat)
	}
	return slices.Collect(maps.Values(byAddress))
}

// chooseVoters returns the addresses of the one, three or five nodes that are to vote. They are spread over
// machines, and are otherwise those that vote already. Every node that has the same map chooses the same.
func chooseVoters(nodes []candidate) (chosen []string) {
	wanted := min(len(nodes)-1+len(nodes)%2, maxVoters)
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(c candidate) bool { return c.down && !c.votes })
	onMachine := map[string]int{}
	rank := func(c candidate) int {
		switch {
		case !c.votes:
			return 2
		case c.down:
			return 1
		}
		return 0
	}
	for len(chosen) < wanted && len(nodes) > 0 {
		best := slices.MinFunc(nodes, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(onMachine[a.machine], onMachine[b.machine]), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.address, b.address))
		})
		chosen, nodes = append(chosen, best.address), slices.DeleteFunc(nodes, func(c candidate) bool { return c == best })
		onMachine[best.machine]++
	}
	return chosen
}

// surplus returns a voter that is to be removed now, or 0. Those that are silent go first, and one that
// answers goes only when its successors vote and those who answer remain a majority.
func surplus(peers []topology.Peer, chosen []string, answers func(topology.Peer) bool) topology.ID {
	var spare topology.ID
	var voters, answering, settled int
	for _, p := range peers {
		wanted := slices.Contains(chosen, p.Name)
		switch {
		case !wanted && (p.Learner || !answers(p)):
			return p.ID
		case p.Learner:
			continue
		case wanted:
			settled++
		default:
			spare = p.ID
		}
		if voters++; answers(p) {
			answering++
		}
	}
	if len(chosen) == 0 || settled < len(chosen) || answering-1 <= (voters-1)/2 {
		return 0
	}
	return spare
}

func voterAddresses(peers []topology.Peer) (addresses []string) {
	for _, p := range peers {
		addresses = append(addresses, p.Name)
	}
	return addresses
}

func (n *Node) votesAlone() (alone bool) {
	n.voter.Drive(func() { alone = len(n.voter.Record().Peers) == 1 })
	return alone
}

func (n *Node) chosenBy(known *topology.Map) []string {
	return chooseVoters(candidates(known.Record, known.Down, n.acquaintances.lingering(time.Now())))
}

// tendVoter starts or stops this node's voter, and as the leader removes those that are not wanted.
func (n *Node) tendVoter(v view) error {
	n.voter.Lock()
	running, record, group := n.voter.Running(), n.voter.Record(), n.file.Current().Place.Charter.Group.ID
	var seeds []string
	var err error
	switch current := v.Map != nil && v.Whole && v.Group.ID == group; {
	case running && current && v.Group.Generation > record.Group.Generation:
		err = n.dropVoter()
	case running && slices.ContainsFunc(record.Peers, func(p topology.Peer) bool { return p.ID == n.voter.Voter().ID() }):
		n.removeSurplus(record)
		seeds = append(voterAddresses(record.Peers), n.ownAddress())
	case !current:
	case v.seat == nil || !slices.Contains(n.chosenBy(v.Map), n.ownAddress()):
		if seeds = voterAddresses(v.Peers); running {
			err = n.dropVoter()
		}
	case running:
		n.voter.Direct(voterAddresses(v.Peers), nil)
	case v.Quorate:
		n.Log.Info("This node becomes one of the cluster's voters")
		err = n.voter.Replace(voter.State{Charter: n.charter()})
	}
	n.voter.Unlock()
	if slices.Sort(seeds); err != nil || len(seeds) == 0 {
		return err
	}
	return n.Group.SetVoters(group, slices.Compact(seeds))
}

func (n *Node) dropVoter() error {
	n.Log.Info("This node is no longer one of the cluster's voters")
	n.voter.Stop()
	return n.file.Update(func(s *state) { s.Voter = nil })
}

func (n *Node) dismissed() {
	if err := n.dropVoter(); err != nil {
		n.Fail(err)
	}
}

func (n *Node) removeSurplus(record topology.Record) {
	logic := n.voter.Voter()
	if logic.Leader() != logic.ID() {
		return
	}
	chosen := chooseVoters(candidates(record, logic.Down, n.acquaintances.lingering(time.Now())))
	id := surplus(record.Peers, chosen, func(p topology.Peer) bool {
		contact := n.voter.Contact(p)
		return contact.Linked && contact.Silence < time.Second
	})
	if id != 0 {
		if err := n.voter.Give(logic.RemoveVoter(n.voter.Now(), id)); err != nil {
			n.Log.Debug("A voter cannot be removed yet", "error", err)
		}
	}
}

// awaitHandover returns when no voter is left at the address of a node that has gone, so that it may be stopped.
func (n *Node) awaitHandover(ctx context.Context, address string) error {
	return n.await(ctx, func(v view) bool {
		if address == n.ownAddress() {
			needed := false
			n.voter.Drive(func() { needed = len(n.voter.Record().Shards) > 0 })
			return !needed
		}
		return !slices.Contains(voterAddresses(v.Peers), address) || v.hasNodeAt(address)
	})
}

func (v view) hasNodeAt(address string) bool {
	return slices.ContainsFunc(candidates(v.Record, v.Down, nil), func(c candidate) bool { return c.address == address })
}

func (n *Node) report(_ *keyspace.Tx, out *info.Section) {
	v := n.look()
	if v.Map == nil {
		return
	}
	var voters, own int
	for _, p := range v.Peers {
		if !p.Learner {
			if voters++; p.Name == n.ownAddress() {
				own = 1
			}
		}
	}
	if v.shard != nil {
		out.Int64("cluster_node_timeout", v.shard.DownAfter.Milliseconds())
	}
	out.Int("cluster_voter", own)
	out.Int("cluster_voters", voters)
	out.Int("cluster_voters_wanted", len(n.chosenBy(v.Map)))
}
