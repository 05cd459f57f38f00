// Package streamcmd has the stream commands.
//
// Effects name IDs, times and counts outright, in commands that Valkey knows too: a delivery is journalled
// as XCLAIM, any trimming as an exact one, and XACKDEL and XDELEX as XACK and XDEL. Only XNACK has no such
// form. A change to a group alone does not spoil a WATCH on the key, as in Redis.
package streamcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
)

const (
	fastWrite = command.Write | command.Fast
	varies    = "nondeterministic_output"
	reads     = command.RO | command.Access
	updates   = command.RW | command.Update
	deletes   = command.RW | command.Delete
	inserts   = command.RW | command.Insert

	references = "[KEEPREF|DELREF|ACKED]"
	trimSyntax = "MAXLEN|MINID [=|~] threshold [LIMIT count]"
	idsSyntax  = "IDS numids id [id ...]"
)

func keysAfterStreams(from int) []command.KeySpec {
	return []command.KeySpec{{Flags: reads, Index: from, Keyword: "STREAMS", Last: -1, Step: 1, Limit: 2}}
}

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "stream", Specs: []command.Spec{
		{
			Name: "xadd", Arity: -5, Flags: fastWrite | command.DenyOOM, ACL: acl.Stream, Tips: varies, Run: xadd,
			Keys:    []command.KeySpec{{Flags: updates, Index: 1, Step: 1, Notes: "An update, since it may trim"}},
			Syntax:  "key [NOMKSTREAM] " + references + " [" + trimSyntax + "] *|id field value [field value ...]",
			Summary: "Appends an entry to a stream, which is created if it is missing.",
		},
		{
			Name: "xtrim", Arity: -4, Flags: command.Write, ACL: acl.Stream, Keys: command.Key(1, deletes), Tips: varies, Run: xtrim,
			Syntax: "key " + trimSyntax + " " + references, Summary: "Removes the oldest entries of a stream.",
		},
		{
			Name: "xdel", Arity: -3, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, deletes), Run: xdel,
			Syntax: "key id [id ...]", Summary: "Removes entries by ID.",
		},
		{
			Name: "xdelex", Arity: -5, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, deletes), Run: xdelex,
			Syntax: "key " + references + " " + idsSyntax, Summary: "Removes entries by ID, with a choice of what that does about groups.",
		},
		{
			Name: "xsetid", Arity: -3, Flags: fastWrite | command.DenyOOM, ACL: acl.Stream, Keys: command.Key(1, updates), Run: xsetid,
			Syntax: "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]", Summary: "Sets a stream's last ID and its counters.",
		},
		{
			Name: "xlen", Arity: 2, Flags: command.ReadOnly | command.Fast, ACL: acl.Stream, Keys: command.Key(1, command.RO), Run: xlen,
			Syntax: "key", Summary: "Counts the entries of a stream.",
		},
		{
			Name: "xrange", Arity: -4, Flags: command.ReadOnly | command.Quick, ACL: acl.Stream, Keys: command.Key(1, reads), Run: xrange(false),
			Syntax: "key start end [COUNT count]", Summary: "Gives the entries between two IDs, oldest first.",
		},
		{
			Name: "xrevrange", Arity: -4, Flags: command.ReadOnly | command.Quick, ACL: acl.Stream, Keys: command.Key(1, reads), Run: xrange(true),
			Syntax: "key end start [COUNT count]", Summary: "Gives the entries between two IDs, newest first.",
		},
		{
			Name: "xread", Arity: -4, Flags: command.ReadOnly | command.Blocking | command.Quick, ACL: acl.Stream, Run: xread(false),
			Keys: keysAfterStreams(1), FindKeys: findStreams,
			Syntax:  "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
			Summary: "Gives the entries after an ID in each of some streams, waiting for one if asked to.",
		},
		{
			Name: "xreadgroup", Arity: -7, Flags: command.Write | command.Blocking | command.Quick, ACL: acl.Stream, Run: xread(true),
			Keys: keysAfterStreams(4), FindKeys: findStreams,
			Syntax:  "GROUP group consumer [COUNT count] [BLOCK milliseconds] [CLAIM min-idle-time] [NOACK] STREAMS key [key ...] id [id ...]",
			Summary: "Delivers to a consumer the entries that its group has not read, or again those that it has pending.",
		},
		{
			Name: "xack", Arity: -4, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, updates), Run: xack,
			Syntax: "key group id [id ...]", Summary: "Takes entries off a group's pending list.",
		},
		{
			Name: "xackdel", Arity: -6, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, updates|command.Delete), Run: xackdel,
			Syntax: "key group " + references + " " + idsSyntax, Summary: "Acknowledges entries and removes them from the stream.",
		},
		{
			Name: "xnack", Arity: -7, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, updates), Run: xnack,
			Syntax: "key group SILENT|FAIL|FATAL " + idsSyntax + " [RETRYCOUNT count] [FORCE]", Summary: "Gives pending entries up, for any consumer to claim at once.",
		},
		{
			Name: "xpending", Arity: -3, Flags: command.ReadOnly, ACL: acl.Stream, Keys: command.Key(1, reads), Tips: varies, Run: xpending,
			Syntax: "key group [[IDLE min-idle-time] start end count [consumer]]", Summary: "Sums up or lists a group's pending entries.",
		},
		{
			Name: "xclaim", Arity: -6, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, updates), Tips: varies, Run: xclaim,
			Syntax:  "key group consumer min-idle-time id [id ...] [IDLE ms] [TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]",
			Summary: "Hands the named pending entries to a consumer, if they have been idle for long enough.",
		},
		{
			Name: "xautoclaim", Arity: -6, Flags: fastWrite, ACL: acl.Stream, Keys: command.Key(1, deletes), Tips: varies, Run: xautoclaim,
			Syntax:  "key group consumer min-idle-time start [COUNT count] [JUSTID]",
			Summary: "Scans the pending entries, and hands a consumer those that have been idle for long enough.",
		},
		{Name: "xgroup", Arity: -2, Summary: "Manages consumer groups.", Subcommands: []command.Spec{
			{
				Name: "create", Arity: -5, Flags: command.Write | command.DenyOOM, ACL: acl.Stream, Keys: command.Key(2, inserts), Run: createGroup,
				Syntax: "key group id|$ [MKSTREAM] [ENTRIESREAD entries-read]", Summary: "Adds a group that will read the entries after an ID.",
			},
			{
				Name: "setid", Arity: -5, Flags: command.Write, ACL: acl.Stream, Keys: command.Key(2, updates), Run: setGroupID,
				Syntax: "key group id|$ [ENTRIESREAD entries-read]", Summary: "Moves a group to another place in its stream.",
			},
			{
				Name: "destroy", Arity: 4, Flags: command.Write, ACL: acl.Stream, Keys: command.Key(2, deletes), Run: destroyGroup,
				Syntax: "key group", Summary: "Removes a group, with its consumers and its pending list.",
			},
			{
				Name: "createconsumer", Arity: 5, Flags: command.Write | command.DenyOOM, ACL: acl.Stream, Keys: command.Key(2, inserts), Run: createConsumer,
				Syntax: "key group consumer", Summary: "Adds a consumer to a group.",
			},
			{
				Name: "delconsumer", Arity: 5, Flags: command.Write, ACL: acl.Stream, Keys: command.Key(2, deletes), Run: deleteConsumer,
				Syntax: "key group consumer", Summary: "Removes a consumer, and forgets what it has pending.",
			},
		}},
		{Name: "xinfo", Arity: -2, Summary: "Describes a stream.", Subcommands: []command.Spec{
			{
				Name: "stream", Arity: -3, Flags: command.ReadOnly, ACL: acl.Stream, Keys: command.Key(2, reads), Run: infoStream,
				Syntax: "key [FULL [COUNT count]]", Summary: "Describes a stream, with FULL down to its entries and pending lists.",
			},
			{
				Name: "groups", Arity: 3, Flags: command.ReadOnly, ACL: acl.Stream, Keys: command.Key(2, reads), Run: infoGroups,
				Syntax: "key", Summary: "Describes each group of a stream.",
			},
			{
				Name: "consumers", Arity: 4, Flags: command.ReadOnly, ACL: acl.Stream, Keys: command.Key(2, reads), Tips: varies, Run: infoConsumers,
				Syntax: "key group", Summary: "Describes each consumer of a group.",
			},
		}},
	}}
}
