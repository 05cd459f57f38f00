// Package hashcmd is the hash commands, with those for the deadlines of fields.
//
// A command never sees a field that is past its deadline. Deadlines are journalled in Unix milliseconds,
// and one that has passed as HDEL.
package hashcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
)

const (
	read     = command.ReadOnly
	write    = command.Write
	grow     = command.Write | command.DenyOOM
	fast     = command.Fast
	anyOrder = "nondeterministic_output_order"
	varying  = "nondeterministic_output"
)

var (
	measured = command.Key(1, command.RO)
	revealed = command.Key(1, command.RO|command.Access)
	updated  = command.Key(1, command.RW|command.Update)
	edited   = command.Key(1, command.RW|command.Access|command.Update)

	oneField        = command.Range{First: 2, Last: 2, Step: 1}
	allFields       = command.Range{First: 2, Last: -1, Step: 1}
	pairs           = command.Range{First: 2, Last: -1, Step: 2}
	listedFields    = command.Range{First: 4, Last: -1, Step: 1}
	fieldsAfterTime = command.Range{First: 5, Last: -1, Step: 1}
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "hash", Specs: []command.Spec{
		{
			Name: "hset", Arity: -4, Flags: grow | fast, ACL: acl.Hash, Keys: updated, Members: pairs,
			Syntax: "key field value [field value ...]", Summary: "Sets fields and counts the new ones.", Run: setFields,
		}, {
			Name: "hmset", Arity: -4, Flags: grow | fast, ACL: acl.Hash, Keys: updated, Members: pairs,
			Syntax: "key field value [field value ...]", Summary: "Is HSET that replies OK.", Run: setFields,
		}, {
			Name: "hsetnx", Arity: 4, Flags: grow | fast, ACL: acl.Hash, Keys: command.Key(1, command.RW|command.Insert), Members: oneField,
			Syntax: "key field value", Summary: "Sets a field unless it exists.", Run: setIfMissing,
		}, {
			Name: "hsetex", Arity: -6, Flags: grow | fast, ACL: acl.Hash, Keys: updated,
			Syntax:  "key [FNX|FXX] [EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|KEEPTTL] FIELDS numfields field value [field value ...]",
			Summary: "Sets fields with a deadline, if none or all of them exist.", Run: setWithDeadline,
		}, {
			Name: "hincrby", Arity: 4, Flags: grow | fast, ACL: acl.Hash, Keys: edited, Members: oneField,
			Syntax: "key field increment", Summary: "Adds to the integer in a field.", Run: addInteger,
		}, {
			Name: "hincrbyfloat", Arity: 4, Flags: grow | fast, ACL: acl.Hash, Keys: edited, Members: oneField,
			Syntax: "key field increment", Summary: "Adds to the number in a field.", Run: addFloat,
		}, {
			Name: "hdel", Arity: -3, Flags: write | fast, ACL: acl.Hash, Keys: command.Key(1, command.RW|command.Delete), Members: allFields,
			Syntax: "key field [field ...]", Summary: "Takes fields out and counts those that were there.", Run: deleteFields,
		}, {
			Name: "hgetdel", Arity: -5, Flags: write | fast, ACL: acl.Hash, Keys: command.Key(1, command.RW|command.Access|command.Delete), Members: listedFields,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Takes fields out and gives their values.", Run: getAndDelete,
		}, {
			Name: "hgetex", Arity: -5, Flags: write | fast, ACL: acl.Hash, Keys: edited,
			Syntax:  "key [EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds|PERSIST] FIELDS numfields field [field ...]",
			Summary: "Reads fields, and sets or clears their deadlines.", Run: getWithDeadline,
		}, {
			Name: "hget", Arity: 3, Flags: read | fast, ACL: acl.Hash, Keys: revealed, Members: oneField,
			Syntax: "key field", Summary: "Reads a field.", Run: get,
		}, {
			Name: "hmget", Arity: -3, Flags: read | fast, ACL: acl.Hash, Keys: revealed, Members: allFields,
			Syntax: "key field [field ...]", Summary: "Reads several fields.", Run: getMany,
		}, {
			Name: "hexists", Arity: 3, Flags: read | fast, ACL: acl.Hash, Keys: measured, Members: oneField,
			Syntax: "key field", Summary: "Tells whether a field exists.", Run: exists,
		}, {
			Name: "hstrlen", Arity: 3, Flags: read | fast, ACL: acl.Hash, Keys: measured, Members: oneField,
			Syntax: "key field", Summary: "Counts the bytes of a field's value.", Run: valueLength,
		}, {
			Name: "hlen", Arity: 2, Flags: read | fast, ACL: acl.Hash, Keys: measured,
			Syntax: "key", Summary: "Counts the fields.", Run: length,
		}, {
			Name: "hgetall", Arity: 2, Flags: read | command.Quick, ACL: acl.Hash, Keys: revealed, Tips: anyOrder,
			Syntax: "key", Summary: "Lists the fields with their values.", Run: listing(fieldsAndValues),
		}, {
			Name: "hkeys", Arity: 2, Flags: read | command.Quick, ACL: acl.Hash, Keys: revealed, Tips: anyOrder,
			Syntax: "key", Summary: "Lists the fields.", Run: listing(fieldsOnly),
		}, {
			Name: "hvals", Arity: 2, Flags: read | command.Quick, ACL: acl.Hash, Keys: revealed, Tips: anyOrder,
			Syntax: "key", Summary: "Lists the values.", Run: listing(valuesOnly),
		}, {
			Name: "hrandfield", Arity: -2, Flags: read, ACL: acl.Hash, Keys: revealed, Tips: varying,
			Syntax: "key [count [WITHVALUES]]", Summary: "Draws fields at random; a negative count allows repeats.", Run: randomFields,
		}, {
			Name: "hscan", Arity: -3, Flags: read, ACL: acl.Hash, Keys: revealed, Tips: varying,
			Syntax:  "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
			Summary: "Lists the fields a page at a time.", Run: scan,
		}, {
			Name: "hexpire", Arity: -6, Flags: write | fast, ACL: acl.Hash, Keys: updated, Members: fieldsAfterTime,
			Syntax:  "key seconds [NX|XX|GT|LT] FIELDS numfields field [field ...]",
			Summary: "Has fields expire after some seconds.", Run: expire(command.EX),
		}, {
			Name: "hpexpire", Arity: -6, Flags: write | fast, ACL: acl.Hash, Keys: updated, Members: fieldsAfterTime,
			Syntax:  "key milliseconds [NX|XX|GT|LT] FIELDS numfields field [field ...]",
			Summary: "Has fields expire after some milliseconds.", Run: expire(command.PX),
		}, {
			Name: "hexpireat", Arity: -6, Flags: write | fast, ACL: acl.Hash, Keys: updated, Members: fieldsAfterTime,
			Syntax:  "key unix-time-seconds [NX|XX|GT|LT] FIELDS numfields field [field ...]",
			Summary: "Has fields expire at a Unix time in seconds.", Run: expire(command.EXAT),
		}, {
			Name: "hpexpireat", Arity: -6, Flags: write | fast, ACL: acl.Hash, Keys: updated, Members: fieldsAfterTime,
			Syntax:  "key unix-time-milliseconds [NX|XX|GT|LT] FIELDS numfields field [field ...]",
			Summary: "Has fields expire at a Unix time in milliseconds.", Run: expire(command.PXAT),
		}, {
			Name: "hpersist", Arity: -5, Flags: write | fast, ACL: acl.Hash, Keys: updated, Members: listedFields,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Clears the deadlines of fields.", Run: persist,
		}, {
			Name: "httl", Arity: -5, Flags: read | fast, ACL: acl.Hash, Keys: revealed, Members: listedFields, Tips: varying,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Gives the seconds that fields have left.", Run: tellDeadlines(command.EX),
		}, {
			Name: "hpttl", Arity: -5, Flags: read | fast, ACL: acl.Hash, Keys: revealed, Members: listedFields, Tips: varying,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Gives the milliseconds that fields have left.", Run: tellDeadlines(command.PX),
		}, {
			Name: "hexpiretime", Arity: -5, Flags: read | fast, ACL: acl.Hash, Keys: revealed, Members: listedFields,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Gives the deadlines of fields in Unix seconds.", Run: tellDeadlines(command.EXAT),
		}, {
			Name: "hpexpiretime", Arity: -5, Flags: read | fast, ACL: acl.Hash, Keys: revealed, Members: listedFields,
			Syntax: "key FIELDS numfields field [field ...]", Summary: "Gives the deadlines of fields in Unix milliseconds.", Run: tellDeadlines(command.PXAT),
		},
	}}
}
