package formation

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

const (
	errManaged resp.Error = "ERR this cluster is shaped by its operator: edit the RedisCluster instead"
	errNoPlace resp.Error = "ERR this node has no place in a cluster: it has yet to hear the voters, or was forgotten and needs CLUSTER RESET"
)

type handler func(*command.Call, view) error

// Subcommands returns those of CLUSTER that change who is in the cluster, and with which slots.
func (n *Node) Subcommands() []command.Spec {
	serve := func(name string, flags command.Flag, run handler) command.Spec {
		return command.Spec{Name: name, Flags: flags, Run: func(c *command.Call) error {
			if n.file == nil {
				return errManaged
			}
			return run(c, n.look())
		}}
	}
	return []command.Spec{
		serve("meet", 0, n.meetCommand),
		serve("addslots", 0, n.slotsCommand(true, 1)),
		serve("addslotsrange", 0, n.slotsCommand(true, 2)),
		serve("delslots", 0, n.slotsCommand(false, 1)),
		serve("delslotsrange", 0, n.slotsCommand(false, 2)),
		serve("flushslots", command.Exclusive, n.flushSlots),
		serve("replicate", command.Exclusive, n.replicateCommand),
		serve("forget", 0, n.forgetCommand),
		serve("reset", command.Exclusive, n.resetCommand),
		serve("set-config-epoch", 0, n.setConfigEpoch),
		serve("bumpepoch", 0, bumpEpoch),
		serve("saveconfig", 0, saveConfig),
		serve("failover", 0, n.failoverCommand),
	}
}

// answer replies OK when work has succeeded. A transaction cannot wait: its work follows EXEC, before the
// reply is sent, and can only be logged if it fails.
func (n *Node) answer(c *command.Call, work func(context.Context) error) error {
	name := c.Spec.Name
	if !c.MayBlock() {
		c.Later(func() { n.logFailure(name, work(context.Background())) })
		c.Reply.OK()
		return nil
	}
	return c.Await(0, func(ctx context.Context, reply *resp.Writer) error {
		err := work(ctx)
		if _, worded := errors.AsType[resp.Error](err); err != nil && !worded {
			return resp.Errorf("ERR %v", err)
		}
		reply.OK()
		return err
	})
}

func (n *Node) answerInTurn(c *command.Call, work func(context.Context) error) error {
	asker := c.Session
	return n.answer(c, func(ctx context.Context) error {
		return n.inTurn(ctx, func(ctx context.Context) error {
			n.Group.Spare(asker)
			defer n.Group.Spare(nil)
			return work(ctx)
		})
	})
}

func (n *Node) logFailure(command string, err error) {
	if err != nil {
		n.Log.Warn("A change of the cluster has failed", "command", command, "error", err)
	}
}

func (n *Node) meetCommand(c *command.Call, _ view) error {
	if len(c.Args) > 5 {
		return c.BadSubcommandSyntax()
	}
	ip, err := netip.ParseAddr(string(c.Args[2]))
	var ports []int64
	for i, arg := range c.Args[3:] {
		port, ok := numeric.ParseInt(arg)
		if !ok {
			return resp.Errorf("ERR Invalid %s port specified: %s", []string{"base", "bus"}[i], arg)
		}
		ports = append(ports, port)
	}
	if last := ports[len(ports)-1]; err != nil || min(ports[0], last) < 1 || max(ports[0], last) > 65535 {
		return resp.Errorf("ERR Invalid node address specified: %s:%s", c.Args[2], c.Args[3])
	}
	address := netip.AddrPortFrom(ip, uint16(ports[0])).String()
	return n.answer(c, func(ctx context.Context) error {
		if err := n.meet(ctx, address); err != nil {
			return resp.Errorf("ERR Cannot meet %s: %v", address, err)
		}
		return nil
	})
}

func errUnknownNode(node string) error { return resp.Errorf("ERR Unknown node %.128s", node) }

func (n *Node) replicateCommand(c *command.Call, v view) error {
	node := string(c.Args[2])
	shard, seat := v.find(node)
	switch {
	case node == n.nodeID():
		return resp.Error("ERR Can't replicate myself")
	case seat == nil:
		return errUnknownNode(node)
	case shard.Primary != seat.ID && len(present(shard)) > 1:
		return resp.Error("ERR I can only replicate a master, not a replica.")
	case v.role == topology.Primary && v.shard != nil && (holdsKeys(c.Tx) || len(v.shard.Slots) > 0 || v.shard.Move != nil):
		return errNotEmpty
	}
	return n.answerInTurn(c, func(ctx context.Context) error { return n.replicate(ctx, shard.ID) })
}

func (n *Node) forgetCommand(c *command.Call, v view) error {
	node := string(c.Args[2])
	shard, seat := v.find(node)
	switch _, known := n.acquaintances.seat(node); {
	case node == n.nodeID():
		return resp.Error("ERR I tried hard but I can't forget myself...")
	case seat == nil && !known:
		return errUnknownNode(node)
	case v.shard == nil:
		return errNoPlace
	case shard == v.shard && shard.Primary == seat.ID:
		return resp.Error("ERR Can't forget my master!")
	}
	return n.answerInTurn(c, func(ctx context.Context) error { return n.forget(ctx, node) })
}

func (n *Node) resetCommand(c *command.Call, v view) error {
	hard := len(c.Args) == 3 && c.Is(2, "HARD")
	switch {
	case len(c.Args) > 3:
		return c.BadSubcommandSyntax()
	case len(c.Args) == 3 && !hard && !c.Is(2, "SOFT"):
		return command.ErrSyntax
	case holdsKeys(c.Tx) && v.mayLead(n.file.Current().Place.Founder):
		return errHoldsKeys
	}
	return n.answerInTurn(c, func(ctx context.Context) error { return n.reset(ctx, hard) })
}

// mayLead reports whether the node is a primary, or was one for all that it knows.
func (v view) mayLead(founded bool) bool {
	if v.shard == nil {
		return founded && v.role != topology.Removed
	}
	return v.shard.Primary == v.seat.ID || len(present(v.shard)) == 1
}

func (n *Node) failoverCommand(c *command.Call, v view) error {
	how := agreed
	switch {
	case len(c.Args) > 3:
		return c.BadSubcommandSyntax()
	case len(c.Args) == 2:
	case c.Is(2, "FORCE"):
		how = forced
	case c.Is(2, "TAKEOVER"):
		how = takeover
	default:
		return command.ErrSyntax
	}
	switch {
	case v.shard == nil:
		return errNoPlace
	case how == takeover && !v.Quorate:
	case v.shard.Primary == v.seat.ID:
		return resp.Error("ERR You should send CLUSTER FAILOVER to a replica")
	case !v.Quorate:
		return resp.Error("ERR This node hears no majority of the voters. If they are lost for good, use CLUSTER FAILOVER TAKEOVER")
	case how == agreed && (v.shard.Primary == 0 || v.Down(v.shard.Primary)):
		return resp.Error("ERR Master is down or failed, please use CLUSTER FAILOVER FORCE")
	}
	n.beginFailover(how)
	c.Reply.OK()
	return nil
}

// setConfigEpoch checks what Redis checks. Epochs settle no conflict here, so the value is not kept.
func (n *Node) setConfigEpoch(c *command.Call, v view) error {
	epoch, err := c.Int(2)
	switch {
	case err != nil:
		return err
	case epoch < 0:
		return resp.Errorf("ERR Invalid config epoch specified: %d", epoch)
	case !v.lone():
		return resp.Error("ERR The user can assign a config epoch only when the node does not know any other node.")
	case n.epochSet.Swap(epoch > 0):
		n.epochSet.Store(true)
		return resp.Error("ERR Node config epoch is already non-zero")
	}
	c.Reply.OK()
	return nil
}

// bumpEpoch never has to: a slot has one owner, whatever the epochs.
func bumpEpoch(c *command.Call, v view) error {
	if v.shard == nil {
		return errNoPlace
	}
	c.Reply.Status(fmt.Sprint("STILL ", uint32(v.shard.Epoch)))
	return nil
}

// saveConfig has nothing left to do: the state is saved before it is acted on.
func saveConfig(c *command.Call, _ view) error {
	c.Reply.OK()
	return nil
}
