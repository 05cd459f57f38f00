// Package replcmd is the commands that set and show a server's role, and those that its replicas send.
package replcmd

import (
	"context"
	"math"
	"strconv"
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/replication"
	"redkite.dev/redkite/server/resp"
)

type handlers struct{ node *replication.Node }

// Families returns the commands.
func Families(node *replication.Node) []command.Family {
	const (
		admin   = command.Admin | command.NoScript
		setRole = admin | command.Stale | command.NoAsyncLoading | command.Exclusive
		syncing = admin | command.NoAsyncLoading | command.NoMulti | command.Exclusive
	)
	h := handlers{node}
	return []command.Family{
		{Group: "server", Specs: []command.Spec{
			{Name: "replicaof", Arity: 3, Flags: setRole, Run: h.replicaOf, Syntax: "host port",
				Summary: "Follows a primary or, with NO ONE, becomes one."},
			{Name: "slaveof", Arity: 3, Flags: setRole, Run: h.replicaOf, Syntax: "host port",
				Summary: "Is the old name of REPLICAOF."},
			{Name: "failover", Arity: -1, Flags: admin | command.Stale | command.Exclusive, Run: h.failover,
				Syntax: "[TO host port] [FORCE] [ABORT] [TIMEOUT milliseconds]", Summary: "Trades places with a replica, and loses no write."},
			{Name: "role", Arity: 1, Flags: command.NoScript | command.Loading | command.Stale | command.Fast, ACL: acl.Admin | acl.Dangerous,
				Run: h.role, Summary: "Returns the server's role, and its primary or its replicas."},
			{Name: "sync", Arity: 1, Flags: syncing, Run: h.sync,
				Summary: "Sends a snapshot and then every write."},
			{Name: "psync", Arity: -3, Flags: syncing, Run: h.psync, Syntax: "replicationid offset [FAILOVER]",
				Summary: "Sends every write from an offset on, after a snapshot if that is needed."},
			{Name: "replconf", Arity: -1, Flags: admin | command.Loading | command.Stale | command.AllowBusy, Run: h.replconf,
				Syntax: "[option value [option value ...]]", Summary: "Describes a replica to its primary."},
		}},
		{Group: "generic", Specs: []command.Spec{
			{Name: "wait", Arity: 3, Flags: command.Blocking, ACL: acl.Connection, Run: h.wait,
				Tips:   "request_policy:all_shards response_policy:agg_min",
				Syntax: "numreplicas timeout", Summary: "Waits until replicas have the client's writes."},
		}},
	}
}

const maxPort = math.MaxUint16

func (h handlers) replicaOf(c *command.Call) error {
	if c.Tx.Settings.ClusterEnabled {
		return resp.Error("ERR REPLICAOF not allowed in cluster mode.")
	}
	var primary config.Address
	if !c.Is(1, "NO") || !c.Is(2, "ONE") {
		port, err := c.IntIn(2, 0, maxPort, "ERR Invalid master port")
		if err != nil {
			return err
		}
		if !isHost(c.Args[1]) {
			return resp.Error("ERR Invalid master host")
		}
		primary = config.Address{Host: string(c.Args[1]), Port: int(port)}
	}
	changed, err := h.node.ReplicaOf(c.Tx, primary)
	if !changed && primary.Host != "" {
		c.Reply.Status("OK Already connected to specified master")
	} else {
		c.Reply.OK()
	}
	return err
}

func (h handlers) failover(c *command.Call) error {
	if c.Tx.Settings.ClusterEnabled {
		return resp.Error("ERR FAILOVER not allowed in cluster mode. Use CLUSTER FAILOVER command instead.")
	}
	c.Reply.OK()
	if len(c.Args) == 2 && c.Is(1, "ABORT") {
		return h.node.AbortFailover(c.Tx)
	}
	var request replication.Handover
	for arg := 1; arg < len(c.Args); arg++ {
		switch {
		case c.IsOption(arg, "TIMEOUT", 1) && request.Timeout == 0:
			millis, err := c.Int(arg + 1)
			if err != nil {
				return err
			}
			if millis <= 0 {
				return resp.Error("ERR FAILOVER timeout must be greater than 0")
			}
			request.Timeout = time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
			arg++
		case c.IsOption(arg, "TO", 2) && request.To.Host == "":
			port, err := c.Int(arg + 2)
			if err != nil {
				return err
			}
			request.To = config.Address{Host: string(c.Args[arg+1]), Port: int(port)}
			arg += 2
		case c.Is(arg, "FORCE") && !request.Force:
			request.Force = true
		default:
			return command.ErrSyntax
		}
	}
	return h.node.Failover(c.Tx, request)
}

func (h handlers) role(c *command.Call) error {
	status, w := h.node.Status(), c.Reply
	if status.Link != "" {
		if status.Link != replication.Connected {
			status.Offset = -1
		}
		w.Array(5)
		w.Text("slave")
		w.Text(status.Primary.Host)
		w.Int(status.Primary.Port)
		w.Text(string(status.Link))
		w.Int64(status.Offset)
		return nil
	}
	w.Array(3)
	w.Text("master")
	w.Int64(status.Offset)
	list, online := w.Defer(resp.Array), 0
	for _, r := range status.Replicas {
		if r.State == replication.Online {
			w.Texts(r.Host, strconv.Itoa(r.Port), strconv.FormatInt(r.Offset, 10))
			online++
		}
	}
	w.End(list, online)
	return nil
}

func (h handlers) wait(c *command.Call) error {
	if c.Tx.Following() {
		return resp.Error("ERR WAIT cannot be used with replica instances. Please also note that since Redis 4.0 if a replica is " +
			"configured to be writable (which is not the default) writes to replicas are just local and are not propagated.")
	}
	wanted, err := c.Int(1)
	if err != nil {
		return err
	}
	timeout, err := c.TimeoutMillis(2)
	if err != nil {
		return err
	}
	s := c.Session
	if applied := h.node.Progress(s.LastWrite).Applied; !c.MayBlock() || !c.WroteInBatch() && int64(applied) >= wanted {
		c.Reply.Int(applied)
		return nil
	}
	// LastWrite is read later, once it counts the writes that came in one batch with this command.
	return c.Await(timeout, func(ctx context.Context, reply *resp.Writer) error {
		for {
			progress := h.node.Progress(s.LastWrite)
			if int64(progress.Applied) >= wanted || ctx.Err() != nil {
				reply.Int(progress.Applied)
				return nil
			}
			h.node.Hurry(s.LastWrite)
			select {
			case <-progress.Changed:
			case <-ctx.Done():
			}
		}
	})
}
