// Package zsetcmd holds the sorted-set commands, and what the geo commands share with them.
// No key is left holding an empty sorted set.
package zsetcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
)

const (
	reads    = command.ReadOnly
	peeks    = command.ReadOnly | command.Fast
	adds     = command.Write | command.DenyOOM
	removes  = command.Write
	reading  = command.RO | command.Access
	popping  = command.RW | command.Access | command.Delete
	storing  = command.OW | command.Update
	unstable = "nondeterministic_output"

	algebraSyntax = "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE SUM|MIN|MAX|COUNT]"
)

var (
	readKey    = command.Key(1, reading)
	trimmedKey = command.Key(1, command.RW|command.Delete)
	sourceKeys = command.CountedKeys(1, 1, reading)
	storeKeys  = append(command.Key(1, storing), command.CountedKeys(2, 1, reading)...)
	awaitKeys  = []command.KeySpec{{Flags: popping, Index: 1, Last: -2, Step: 1}}

	oneMember  = command.Range{First: 2, Last: 2, Step: 1}
	allMembers = command.Range{First: 2, Last: -1, Step: 1}
)

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "sorted-set", Specs: []command.Spec{
		{Name: "zadd", Arity: -4, Flags: adds | command.Fast, ACL: acl.SortedSet, Keys: command.Key(1, command.RW|command.Update),
			Syntax: "key [NX|XX] [GT|LT] [CH] [INCR] score member [score member ...]", Members: command.Range{First: 3, Last: -1, Step: 2},
			Summary: "Gives members their scores, adding those that are new.", Run: zadd},
		{Name: "zincrby", Arity: 4, Flags: adds | command.Fast, ACL: acl.SortedSet, Keys: command.Key(1, command.RW|command.Access|command.Update),
			Syntax: "key increment member", Members: command.Range{First: 3, Last: 3, Step: 1},
			Summary: "Adds a number to a member's score, which starts at zero.", Run: zincrby},
		{Name: "zrem", Arity: -3, Flags: removes | command.Fast, ACL: acl.SortedSet, Keys: trimmedKey, Members: allMembers,
			Syntax: "key member [member ...]", Summary: "Takes members out, and counts those that were there.", Run: zrem},

		{Name: "zcard", Arity: 2, Flags: peeks, ACL: acl.SortedSet, Keys: command.Key(1, command.RO),
			Syntax: "key", Summary: "Counts the members.", Run: zcard},
		{Name: "zscore", Arity: 3, Flags: peeks, ACL: acl.SortedSet, Keys: readKey, Members: oneMember,
			Syntax: "key member", Summary: "Looks up a member's score.", Run: zscore},
		{Name: "zmscore", Arity: -3, Flags: peeks, ACL: acl.SortedSet, Keys: readKey, Members: allMembers,
			Syntax: "key member [member ...]", Summary: "Looks up the scores of several members.", Run: zmscore},
		{Name: "zrank", Arity: -3, Flags: peeks, ACL: acl.SortedSet, Keys: readKey, Members: oneMember,
			Syntax: "key member [WITHSCORE]", Summary: "Counts the members that come before one.", Run: zrank(ascending)},
		{Name: "zrevrank", Arity: -3, Flags: peeks, ACL: acl.SortedSet, Keys: readKey, Members: oneMember,
			Syntax: "key member [WITHSCORE]", Summary: "Counts the members that come after one.", Run: zrank(descending)},
		{Name: "zrandmember", Arity: -2, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey, Tips: unstable,
			Syntax: "key [count [WITHSCORES]]", Summary: "Draws members at random; a negative count lets them repeat.", Run: zrandmember},
		{Name: "zscan", Arity: -3, Flags: reads, ACL: acl.SortedSet, Keys: readKey, Tips: unstable,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Walks the members and scores a page at a time.", Run: zscan},

		{Name: "zcount", Arity: 4, Flags: peeks, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key min max", Summary: "Counts the members between two scores.", Run: zcount(byScore)},
		{Name: "zlexcount", Arity: 4, Flags: peeks, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key min max", Summary: "Counts the members between two strings, where all scores are equal.", Run: zcount(byLex)},
		{Name: "zrange", Arity: -4, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey,
			Syntax:  "key start stop [BYSCORE|BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
			Summary: "Lists the members between two ranks, scores or strings.", Run: query{}.run},
		{Name: "zrangestore", Arity: -5, Flags: adds, ACL: acl.SortedSet, Keys: command.KeyPair(storing, reading),
			Syntax:  "dst src min max [BYSCORE|BYLEX] [REV] [LIMIT offset count]",
			Summary: "Copies a range of members to another key.", Run: query{stores: true}.run},
		{Name: "zrevrange", Arity: -4, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key start stop [WITHSCORES]", Summary: "Is ZRANGE with REV.", Run: query{by: byRank, direction: descending}.run},
		{Name: "zrangebyscore", Arity: -4, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key min max [WITHSCORES] [LIMIT offset count]", Summary: "Is ZRANGE with BYSCORE.", Run: query{by: byScore, direction: ascending}.run},
		{Name: "zrevrangebyscore", Arity: -4, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key max min [WITHSCORES] [LIMIT offset count]", Summary: "Is ZRANGE with BYSCORE and REV.", Run: query{by: byScore, direction: descending}.run},
		{Name: "zrangebylex", Arity: -4, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key min max [LIMIT offset count]", Summary: "Is ZRANGE with BYLEX.", Run: query{by: byLex, direction: ascending}.run},
		{Name: "zrevrangebylex", Arity: -4, Flags: reads | command.Quick, ACL: acl.SortedSet, Keys: readKey,
			Syntax: "key max min [LIMIT offset count]", Summary: "Is ZRANGE with BYLEX and REV.", Run: query{by: byLex, direction: descending}.run},
		{Name: "zremrangebyrank", Arity: 4, Flags: removes, ACL: acl.SortedSet, Keys: trimmedKey,
			Syntax: "key start stop", Summary: "Takes out the members between two ranks.", Run: zremrange(byRank)},
		{Name: "zremrangebyscore", Arity: 4, Flags: removes, ACL: acl.SortedSet, Keys: trimmedKey,
			Syntax: "key min max", Summary: "Takes out the members between two scores.", Run: zremrange(byScore)},
		{Name: "zremrangebylex", Arity: 4, Flags: removes, ACL: acl.SortedSet, Keys: trimmedKey,
			Syntax: "key min max", Summary: "Takes out the members between two strings, where all scores are equal.", Run: zremrange(byLex)},

		{Name: "zpopmin", Arity: -2, Flags: removes | command.Fast, ACL: acl.SortedSet, Keys: command.Key(1, popping),
			Syntax: "key [count]", Summary: "Takes the members with the lowest scores.", Run: zpop(ascending)},
		{Name: "zpopmax", Arity: -2, Flags: removes | command.Fast, ACL: acl.SortedSet, Keys: command.Key(1, popping),
			Syntax: "key [count]", Summary: "Takes the members with the highest scores.", Run: zpop(descending)},
		{Name: "bzpopmin", Arity: -3, Flags: removes | command.Fast | command.Blocking, ACL: acl.SortedSet, Keys: awaitKeys,
			Syntax: "key [key ...] timeout", Summary: "Takes the lowest member of the first key that has one, or waits for it.", Run: bzpop(ascending)},
		{Name: "bzpopmax", Arity: -3, Flags: removes | command.Fast | command.Blocking, ACL: acl.SortedSet, Keys: awaitKeys,
			Syntax: "key [key ...] timeout", Summary: "Takes the highest member of the first key that has one, or waits for it.", Run: bzpop(descending)},
		{Name: "zmpop", Arity: -4, Flags: removes, ACL: acl.SortedSet, Keys: command.CountedKeys(1, 1, popping),
			Syntax: "numkeys key [key ...] MIN|MAX [COUNT count]", Summary: "Takes members from one end of the first key that has any.", Run: zmpop},
		{Name: "bzmpop", Arity: -5, Flags: removes | command.Blocking, ACL: acl.SortedSet, Keys: command.CountedKeys(2, 1, popping),
			Syntax: "timeout numkeys key [key ...] MIN|MAX [COUNT count]", Summary: "Is ZMPOP that waits while all the keys are empty.", Run: zmpop},

		{Name: "zunion", Arity: -3, Flags: reads, ACL: acl.SortedSet, Keys: sourceKeys, Syntax: algebraSyntax + " [WITHSCORES]",
			Summary: "Lists the members that are in any of the keys, with their scores combined.", Run: algebra{union, replies}.run},
		{Name: "zunionstore", Arity: -4, Flags: adds, ACL: acl.SortedSet, Keys: storeKeys, Syntax: "destination " + algebraSyntax,
			Summary: "Puts what ZUNION would list under a key.", Run: algebra{union, stores}.run},
		{Name: "zinter", Arity: -3, Flags: reads, ACL: acl.SortedSet, Keys: sourceKeys, Syntax: algebraSyntax + " [WITHSCORES]",
			Summary: "Lists the members that are in all of the keys, with their scores combined.", Run: algebra{intersection, replies}.run},
		{Name: "zinterstore", Arity: -4, Flags: adds, ACL: acl.SortedSet, Keys: storeKeys, Syntax: "destination " + algebraSyntax,
			Summary: "Puts what ZINTER would list under a key.", Run: algebra{intersection, stores}.run},
		{Name: "zintercard", Arity: -3, Flags: reads, ACL: acl.SortedSet, Keys: sourceKeys, Syntax: "numkeys key [key ...] [LIMIT limit]",
			Summary: "Counts the members that are in all of the keys.", Run: algebra{intersection, counts}.run},
		{Name: "zdiff", Arity: -3, Flags: reads, ACL: acl.SortedSet, Keys: sourceKeys, Syntax: "numkeys key [key ...] [WITHSCORES]",
			Summary: "Lists the members of the first key that none of the others has.", Run: algebra{difference, replies}.run},
		{Name: "zdiffstore", Arity: -4, Flags: adds, ACL: acl.SortedSet, Keys: storeKeys, Syntax: "destination numkeys key [key ...]",
			Summary: "Puts what ZDIFF would list under a key.", Run: algebra{difference, stores}.run},
	}}
}
