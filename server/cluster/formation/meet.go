package formation

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
	"strings"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/group"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/voter"
)

// Nodes meet as each other's clients, so the ACL decides who may. It is always the lone one that asks to be let in.
var (
	// admit has a node add a shard for the caller to its cluster.
	admit = admin.Op[application, admission]{Name: "cluster-admit"}
	// invite has a lone node apply to the caller.
	invite = admin.Op[invitation, admin.None]{Name: "cluster-invite"}
)

type application struct {
	Reached  string // the host that the caller dialled
	Node     string
	Address  string
	Member   topology.ID
	Settings topology.Settings
	Slots    topology.Slots
}

type admission struct {
	Charter *bus.Charter // nil if the caller has reached itself
}

type invitation struct {
	Group   uint64
	Address string
}

const maxAnswer = 64 << 10

// errUnreached wraps the errors of an attempt that no node heard of.
var errUnreached = errors.New("it cannot be reached")

// meet joins this node and another, of which one has to be alone. If nothing listens there yet, it reports
// success and goes on trying for a while, as Redis does.
func (n *Node) meet(ctx context.Context, address string) error {
	err := n.tryToMeet(ctx, address, errUnreached)
	if !errors.Is(err, errUnreached) {
		return err
	}
	go func() {
		if err := n.tryToMeet(n.ctx, address, nil); err != nil && n.ctx.Err() == nil {
			n.Log.Warn("Cannot meet a node", "address", address, "error", err)
		}
	}()
	return nil
}

func (n *Node) tryToMeet(ctx context.Context, address string, giveUpOn error) error {
	for deadline := time.Now().Add(patience); ; {
		err := n.meetOnce(ctx, address)
		again := admin.TryAgain.Is(err) || errors.Is(err, errUnreached) && giveUpOn == nil
		if !again || time.Now().After(deadline) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rand.N(tendEvery)): // two nodes that each wait for the other must not try again together
		}
	}
}

func (n *Node) meetOnce(ctx context.Context, address string) error {
	var member bool
	err := n.inTurn(ctx, func(ctx context.Context) (err error) {
		if member, err = n.inCluster(ctx); member || err != nil {
			return err
		}
		return n.apply(ctx, address)
	})
	if !member {
		return err
	}
	peer, err := n.call(ctx, address)
	if err != nil {
		return err
	}
	defer peer.Close()
	_, err = invite.Call(ctx, peer, invitation{n.charter().Group.ID, n.ownAddress()})
	return err
}

// inCluster reports whether the node has company. One that was forgotten first becomes a lone node.
func (n *Node) inCluster(ctx context.Context) (bool, error) {
	if n.look().role == topology.Removed {
		var keys bool
		if n.exclusively(func(tx *keyspace.Tx) { keys = holdsKeys(tx) }); keys {
			return false, fmt.Errorf("node %s has keys of a cluster that forgot it: CLUSTER RESET deletes them", n.nodeID())
		}
		return false, n.reset(ctx, false)
	}
	err := n.awaitSeat(ctx)
	return err == nil && !n.look().lone(), err
}

// briefTurn is inTurn for a call from another node, which may be what this one is waiting for.
func (n *Node) briefTurn(ctx context.Context, change func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, tendEvery+rand.N(tendEvery))
	defer cancel()
	err := n.inTurn(ctx, change)
	if errors.Is(err, errBusy) {
		return admin.TryAgain.Errorf("%v", err)
	}
	return err
}

func (n *Node) invited(ctx context.Context, i invitation) (admin.None, error) {
	if n.charter().Group.ID == i.Group && n.look().role != topology.Removed {
		return admin.None{}, nil
	}
	return admin.None{}, n.briefTurn(ctx, func(ctx context.Context) error {
		member, err := n.inCluster(ctx)
		switch {
		case err != nil:
			return err
		case !member:
			return n.apply(ctx, i.Address)
		case n.charter().Group.ID != i.Group:
			return errors.New("it is in another cluster, and clusters do not merge: CLUSTER RESET it first")
		}
		return nil
	})
}

// apply has this node, which is alone, join the cluster of another with its data and its slots.
func (n *Node) apply(ctx context.Context, address string) error {
	peer, err := n.call(ctx, address)
	if err != nil {
		return err
	}
	defer peer.Close()
	host, _, _ := net.SplitHostPort(peer.LocalAddr().String())
	reached, _, _ := net.SplitHostPort(address)
	v, id := n.look(), voter.NewID()
	if v.shard == nil {
		return admin.TryAgain.Errorf("the node has no shard")
	}
	answer, err := admit.Call(ctx, peer, application{
		Reached: reached, Node: n.nodeID(), Address: n.Group.AddressFor(addressAt(n.settings(), host)),
		Member: id, Settings: n.shardSettings(), Slots: v.shard.Slots,
	})
	if err != nil || answer.Charter == nil {
		return err
	}
	if c := answer.Charter; c.Group.ID == 0 || c.Group.Generation == 0 || len(c.Secret) == 0 {
		return errors.New("its answer names no cluster")
	}
	n.Log.Info("Joining a cluster", "through", address)
	if err := n.take(group.Place{ID: id, Node: n.nodeID(), Charter: *answer.Charter, Founder: true}, host, nil); err != nil {
		return err
	}
	return n.awaitSeat(ctx)
}

func (n *Node) nodeID() string { return n.file.Current().Place.Node }

func (n *Node) admit(ctx context.Context, a application) (answer admission, err error) {
	if a.Node == n.nodeID() {
		return answer, nil
	}
	err = n.briefTurn(ctx, func(ctx context.Context) error {
		if err := n.makeRoom(ctx, a); err != nil {
			return err
		}
		shard := newShardID()
		create := topology.Entry{Shard: shard, Change: &topology.Create{Settings: a.Settings, Founders: []topology.ID{a.Member}, Slots: a.Slots}}
		err := n.pursue(ctx, func(v view) (topology.Entry, bool, error) {
			if v.Shard(shard) != nil {
				return none, true, nil
			} else if both := a.Slots.Minus(v.Unassigned()); len(both) > 0 {
				return none, false, fmt.Errorf("both sides have slot %d: take it from one with CLUSTER DELSLOTS first", both[0].First)
			}
			return create, false, nil
		})
		charter := n.charter()
		charter.Shard, answer.Charter = shard, &charter
		return err
	})
	return answer, err
}

// makeRoom readies the cluster for an applicant. A lone node has only guessed its address, and now learns it.
// The seat of a node that was reset while it was cut off makes way for it, as does the shard of an earlier
// attempt that it never took up.
func (n *Node) makeRoom(ctx context.Context, a application) error {
	member, err := n.inCluster(ctx)
	if err != nil {
		return err
	}
	v := n.look()
	if !member && v.shard != nil && n.Group.AddressFor(addressAt(n.settings(), a.Reached)) != n.ownAddress() {
		if err := n.found(n.nodeID(), a.Reached, v.shard.Slots); err != nil {
			return err
		}
		return n.awaitSeat(ctx)
	}
	for _, shard := range v.Shards {
		if founder := shard.Seats[0]; len(shard.Seats) == 1 && founder.Name == "" && v.Down(founder.ID) && len(shard.Slots.Intersect(a.Slots)) > 0 {
			return n.remove(ctx, shard.ID, founder.ID, true)
		}
	}
	shard, seat := v.find(a.Node)
	switch {
	case seat == nil:
		return nil
	case seat.Name != a.Address && !v.Down(seat.ID):
		return fmt.Errorf("node %s is in the cluster already, at %s", a.Node, seat.Name)
	}
	return n.remove(ctx, shard.ID, seat.ID, len(present(shard)) == 1)
}

// A peer is a connection to another node, as its client.
type peer struct {
	net.Conn
	in *bufio.Reader
}

func (n *Node) call(ctx context.Context, address string) (*peer, error) {
	dialling, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	conn, err := n.dial(dialling, address)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errUnreached, err)
	}
	p, s := &peer{conn, bufio.NewReader(conn)}, n.settings()
	if password := cmp.Or(s.MasterAuth, s.RequirePass); password != "" {
		login := []string{"AUTH", password}
		if s.MasterAuth != "" && s.MasterUser != "" {
			login = []string{"AUTH", s.MasterUser, password}
		}
		if _, err := p.Do(ctx, login...); err != nil {
			p.Close()
			return nil, fmt.Errorf("it does not take the password of masterauth, or else requirepass: %w", err)
		}
	}
	return p, nil
}

// Do implements admin.Conn.
func (p *peer) Do(_ context.Context, args ...string) ([]byte, error) {
	if err := p.SetDeadline(time.Now().Add(2 * longest)); err != nil {
		return nil, err
	}
	if _, err := p.Write(resp.AppendCommand(nil, args...)); err != nil {
		return nil, err
	}
	return readAnswer(p.in)
}

// readAnswer reads a status, an error or a bulk reply.
func readAnswer(in *bufio.Reader) ([]byte, error) {
	raw, err := in.ReadSlice('\n')
	if err != nil {
		return nil, err
	}
	kind, line := raw[0], strings.TrimRight(string(raw[1:]), "\r\n")
	size, err := strconv.Atoi(line)
	switch {
	case kind == '+':
		return nil, nil
	case kind == '-' && strings.HasPrefix(line, "LOADING"):
		return nil, admin.TryAgain.Errorf("it is loading its data")
	case kind == '-':
		if refusal := admin.ParseError(line); refusal.Code != admin.Unsupported {
			return nil, refusal
		}
	case kind == '$' && err == nil && size >= 0 && size <= maxAnswer:
		answer := make([]byte, size+len("\r\n"))
		_, err := io.ReadFull(in, answer)
		return answer[:size], err
	}
	return nil, errors.New("it is not a Redkite server with cluster-enabled")
}
