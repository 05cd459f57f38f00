// Package clustercmd is CLUSTER and the commands with which a client steers its routing.
//
// A standalone server declares them all and refuses each, as Redis does: clients tell the kind of server
// from that error, and ACL rules name the commands.
package clustercmd

import (
	"slices"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

// Family returns the commands. Each of parts serves some of CLUSTER's subcommands. For one that is declared
// here it gives only the Name, Run and any more Flags; any other it declares whole. None runs outside a cluster.
func Family(parts ...[]command.Spec) command.Family {
	family := declarations()
	container := &family.Specs[len(family.Specs)-1]
	for _, served := range slices.Concat(parts...) {
		at := slices.IndexFunc(container.Subcommands, func(s command.Spec) bool { return s.Name == served.Name })
		if at < 0 {
			at, container.Subcommands = len(container.Subcommands), append(container.Subcommands, served)
		}
		sub := &container.Subcommands[at]
		sub.Flags, sub.Run = sub.Flags|served.Flags, clustered(served.Run)
	}
	return family
}

func clustered(run command.Handler) command.Handler {
	return func(c *command.Call) error {
		if !c.Tx.Settings.ClusterEnabled {
			return refuse(c)
		}
		return run(c)
	}
}

func readStale(on bool) command.Handler {
	return func(c *command.Call) error {
		c.Session.ReadsStale = on
		c.Reply.OK()
		return nil
	}
}

// asking has nothing to do: a slot moves whole, so no client is ever sent ASK.
func asking(c *command.Call) error {
	c.Reply.OK()
	return nil
}

func declarations() command.Family {
	const (
		anyTime    = command.Loading | command.Stale
		inspecting = command.Admin | anyTime
		changing   = command.Admin | command.Stale | command.NoAsyncLoading
		varying    = "nondeterministic_output"
	)
	declare := func(name string, arity int, flags command.Flag, tips, syntax, summary string) command.Spec {
		return command.Spec{Name: name, Arity: arity, Flags: flags, Tips: tips, Syntax: syntax, Summary: summary, Run: refuse}
	}
	routing := func(name string, flags command.Flag, run command.Handler, summary string) command.Spec {
		return command.Spec{Name: name, Arity: 1, Flags: flags | command.Fast, ACL: acl.Connection, Summary: summary, Run: clustered(run)}
	}
	return command.Family{Group: "cluster", Specs: []command.Spec{
		routing("asking", 0, asking, "Lets the next command use a slot that is being imported."),
		routing("readonly", anyTime, readStale(true), "Lets the connection read from a cluster's replica."),
		routing("readwrite", anyTime, readStale(false), "Undoes READONLY."),
		{Name: "cluster", Arity: -2, Summary: "Describes and manages a cluster. A standalone server refuses it.", Subcommands: []command.Spec{
			declare("addslots", -3, changing, "", "slot [slot ...]", "Takes slots that have no owner."),
			declare("addslotsrange", -4, changing, "", "first last [first last ...]", "Takes ranges of slots that have no owner."),
			declare("bumpepoch", 2, changing, varying, "", "Gives the node the highest epoch."),
			declare("count-failure-reports", 3, inspecting, varying, "node-id", "Counts the nodes that suspect a node."),
			declare("countkeysinslot", 3, command.Stale, "", "slot", "Counts a slot's keys."),
			declare("delslots", -3, changing, "", "slot [slot ...]", "Leaves slots with no owner."),
			declare("delslotsrange", -4, changing, "", "first last [first last ...]", "Leaves ranges of slots with no owner."),
			declare("failover", -2, changing, "", "[FORCE|TAKEOVER]", "Makes this replica its shard's primary."),
			declare("flushslots", 2, changing, "", "", "Gives up every slot."),
			declare("forget", 3, changing, "", "node-id", "Removes a node."),
			declare("getkeysinslot", 4, command.Stale, varying, "slot count", "Returns some of a slot's keys."),
			declare("help", 2, anyTime, "", "", "Lists the subcommands."),
			declare("info", 2, anyTime, varying, "", "Sums the cluster's state up."),
			declare("keyslot", 3, anyTime, "", "name", "Returns the slot of a key's name."),
			declare("links", 2, anyTime, varying, "", "Describes the connections to other nodes."),
			declare("meet", -4, changing, "", "ip port [bus-port]", "Adds a node."),
			declare("myid", 2, anyTime, "", "", "Returns the node's id."),
			declare("myshardid", 2, anyTime, varying, "", "Returns the id of the node's shard."),
			declare("nodes", 2, anyTime, varying, "", "Describes each node on a line."),
			declare("replicas", 3, inspecting, varying, "node-id", "Describes a primary's replicas."),
			declare("replicate", 3, changing, "", "node-id", "Follows a primary."),
			declare("reset", -2, command.Admin|command.NoScript|command.Stale, "", "[HARD|SOFT]", "Leaves the cluster."),
			declare("saveconfig", 2, changing, "", "", "Writes the cluster's state to disk."),
			declare("set-config-epoch", 3, changing, "", "epoch", "Gives a new node its epoch."),
			declare("setslot", -4, changing, "", "slot <IMPORTING node-id|MIGRATING node-id|NODE node-id|STABLE>", "Takes a step of a slot's move."),
			declare("shards", 2, anyTime, varying, "", "Returns each shard's slots and nodes."),
			declare("slaves", 3, inspecting, varying, "node-id", "Is the old name of CLUSTER REPLICAS."),
			declare("slot-stats", -4, anyTime, varying+" request_policy:all_shards", "<SLOTSRANGE first last|ORDERBY metric [LIMIT count] [ASC|DESC]>",
				"Returns each slot's statistics."),
			declare("slots", 2, anyTime, varying, "", "Returns each range of slots with its nodes."),
			declare("syncslots", -3, changing, varying, "step [arg [arg ...]]", "Passes between nodes while slots move."),
		}},
	}}
}

func refuse(*command.Call) error { return resp.Error("ERR This instance has cluster support disabled") }
