// Package setcmd is the set commands. What SPOP chose is journalled as SREM; every other write as it came.
package setcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/types/set"
)

const (
	read     = command.ReadOnly
	grow     = command.Write | command.DenyOOM
	fast     = command.Fast
	revealed = command.RO | command.Access
	taken    = command.RW | command.Access | command.Delete
	anyOrder = "nondeterministic_output_order"
	random   = "nondeterministic_output"
)

var (
	oneMember  = command.Range{First: 2, Last: 2, Step: 1}
	allMembers = command.Range{First: 2, Last: -1, Step: 1}
	sources    = command.KeysFrom(1, 1, revealed)
	storing    = append(command.Key(1, command.OW|command.Update), command.KeysFrom(2, 1, revealed)...)
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "set", Specs: []command.Spec{
		{
			Name: "sadd", Arity: -3, Flags: grow | fast, ACL: acl.Set, Keys: command.Key(1, command.RW|command.Insert), Members: allMembers,
			Syntax: "key member [member ...]", Summary: "Adds members and counts the new ones.", Run: add,
		}, {
			Name: "srem", Arity: -3, Flags: command.Write | fast, ACL: acl.Set, Keys: command.Key(1, command.RW|command.Delete), Members: allMembers,
			Syntax: "key member [member ...]", Summary: "Takes members out and counts those that were there.", Run: remove,
		}, {
			Name: "smove", Arity: 4, Flags: command.Write | fast, ACL: acl.Set, Keys: command.KeyPair(taken, command.RW|command.Insert),
			Members: command.Range{First: 3, Last: 3, Step: 1},
			Syntax:  "source destination member", Summary: "Takes a member out of one set and puts it in another.", Run: move,
		}, {
			Name: "spop", Arity: -2, Flags: command.Write | fast, ACL: acl.Set, Keys: command.Key(1, taken), Tips: random,
			Syntax: "key [count]", Summary: "Takes out members at random and gives them.", Run: pop,
		}, {
			Name: "scard", Arity: 2, Flags: read | fast, ACL: acl.Set, Keys: command.Key(1, command.RO),
			Syntax: "key", Summary: "Counts the members.", Run: cardinality,
		}, {
			Name: "sismember", Arity: 3, Flags: read | fast, ACL: acl.Set, Keys: command.Key(1, command.RO), Members: oneMember,
			Syntax: "key member", Summary: "Tells whether a member is in the set.", Run: isMember,
		}, {
			Name: "smismember", Arity: -3, Flags: read | fast, ACL: acl.Set, Keys: command.Key(1, revealed), Members: allMembers,
			Syntax: "key member [member ...]", Summary: "Tells of each member whether it is in the set.", Run: areMembers,
		}, {
			Name: "smembers", Arity: 2, Flags: read | command.Quick, ACL: acl.Set, Keys: command.Key(1, revealed), Tips: anyOrder,
			Syntax: "key", Summary: "Lists the members.", Run: members,
		}, {
			Name: "srandmember", Arity: -2, Flags: read | command.Quick, ACL: acl.Set, Keys: command.Key(1, revealed), Tips: random,
			Syntax: "key [count]", Summary: "Draws members at random; a negative count allows repeats.", Run: randomMembers,
		}, {
			Name: "sscan", Arity: -3, Flags: read, ACL: acl.Set, Keys: command.Key(1, revealed), Tips: random,
			Syntax: "key cursor [MATCH pattern] [COUNT count]", Summary: "Lists the members a page at a time.", Run: scan,
		}, {
			Name: "sinter", Arity: -2, Flags: read, ACL: acl.Set, Keys: sources, Tips: anyOrder,
			Syntax: "key [key ...]", Summary: "Lists the members that every set has.", Run: listing(intersect),
		}, {
			Name: "sunion", Arity: -2, Flags: read, ACL: acl.Set, Keys: sources, Tips: anyOrder,
			Syntax: "key [key ...]", Summary: "Lists the members that any set has.", Run: uniting(1, listing(unite)),
		}, {
			Name: "sdiff", Arity: -2, Flags: read, ACL: acl.Set, Keys: sources, Tips: anyOrder,
			Syntax: "key [key ...]", Summary: "Lists the members that only the first set has.", Run: listing(subtract),
		}, {
			Name: "sintercard", Arity: -3, Flags: read, ACL: acl.Set, Keys: command.CountedKeys(1, 1, revealed),
			Syntax: "numkeys key [key ...] [LIMIT limit]", Summary: "Counts the members that every set has.", Run: countCommon,
		}, {
			Name: "sinterstore", Arity: -3, Flags: grow, ACL: acl.Set, Keys: storing,
			Syntax: "destination key [key ...]", Summary: "Saves what SINTER gives as a set.", Run: filtering(intersect, store(set.Set.Intersection)),
		}, {
			Name: "sunionstore", Arity: -3, Flags: grow, ACL: acl.Set, Keys: storing,
			Syntax: "destination key [key ...]", Summary: "Saves what SUNION gives as a set.", Run: uniting(2, store(set.Set.Union)),
		}, {
			Name: "sdiffstore", Arity: -3, Flags: grow, ACL: acl.Set, Keys: storing,
			Syntax: "destination key [key ...]", Summary: "Saves what SDIFF gives as a set.", Run: filtering(subtract, store(set.Set.Difference)),
		},
	}}
}
