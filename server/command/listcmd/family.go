// Package listcmd has the list commands. A key never holds an empty list, and a blocking command is
// journalled as the plain one that it came to.
package listcmd

import (
	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/types/list"
)

const (
	adds  = command.Write | command.DenyOOM
	takes = command.RW | command.Access | command.Delete
)

var (
	readKey     = command.Key(1, command.RO|command.Access)
	insertKey   = command.Key(1, command.RW|command.Insert)
	deleteKey   = command.Key(1, command.RW|command.Delete)
	moveKeys    = command.KeyPair(takes, command.RW|command.Insert)
	keysAndWait = []command.KeySpec{{Flags: takes, Index: 1, Last: -2, Step: 1}}
)

// Family declares the commands.
func Family() command.Family {
	return command.Family{Group: "list", Specs: []command.Spec{
		{
			Name: "lpush", Arity: -3, Flags: adds | command.Fast, ACL: acl.List, Keys: insertKey, Run: push(list.Head, true),
			Syntax: "key element [element ...]", Summary: "Adds elements at the head of a list, which is created if it is missing.",
		},
		{
			Name: "rpush", Arity: -3, Flags: adds | command.Fast, ACL: acl.List, Keys: insertKey, Run: push(list.Tail, true),
			Syntax: "key element [element ...]", Summary: "Adds elements at the tail of a list, which is created if it is missing.",
		},
		{
			Name: "lpushx", Arity: -3, Flags: adds | command.Fast, ACL: acl.List, Keys: insertKey, Run: push(list.Head, false),
			Syntax: "key element [element ...]", Summary: "Adds elements at the head of a list that exists.",
		},
		{
			Name: "rpushx", Arity: -3, Flags: adds | command.Fast, ACL: acl.List, Keys: insertKey, Run: push(list.Tail, false),
			Syntax: "key element [element ...]", Summary: "Adds elements at the tail of a list that exists.",
		},
		{
			Name: "lpop", Arity: -2, Flags: command.Write | command.Fast, ACL: acl.List, Keys: command.Key(1, takes), Run: pop(list.Head),
			Syntax: "key [count]", Summary: "Takes elements from the head of a list.",
		},
		{
			Name: "rpop", Arity: -2, Flags: command.Write | command.Fast, ACL: acl.List, Keys: command.Key(1, takes), Run: pop(list.Tail),
			Syntax: "key [count]", Summary: "Takes elements from the tail of a list.",
		},
		{
			Name: "blpop", Arity: -3, Flags: command.Write | command.Blocking | command.Quick, ACL: acl.List, Keys: keysAndWait, Run: blockingPop(list.Head),
			Syntax: "key [key ...] timeout", Summary: "Takes the head of the first list that has one, waiting if none has.",
		},
		{
			Name: "brpop", Arity: -3, Flags: command.Write | command.Blocking | command.Quick, ACL: acl.List, Keys: keysAndWait, Run: blockingPop(list.Tail),
			Syntax: "key [key ...] timeout", Summary: "Takes the tail of the first list that has one, waiting if none has.",
		},
		{
			Name: "lmpop", Arity: -4, Flags: command.Write | command.Quick, ACL: acl.List, Keys: command.CountedKeys(1, 1, takes), Run: multiPop(false),
			Syntax: "numkeys key [key ...] LEFT|RIGHT [COUNT count]", Summary: "Takes elements from the first list that has any.",
		},
		{
			Name: "blmpop", Arity: -5, Flags: command.Write | command.Blocking | command.Quick, ACL: acl.List, Keys: command.CountedKeys(2, 1, takes), Run: multiPop(true),
			Syntax: "timeout numkeys key [key ...] LEFT|RIGHT [COUNT count]", Summary: "Takes elements from the first list that has any, waiting if none has.",
		},
		{
			Name: "lmove", Arity: 5, Flags: adds | command.Quick, ACL: acl.List, Keys: moveKeys, Run: lmove,
			Syntax: "source destination LEFT|RIGHT LEFT|RIGHT", Summary: "Moves an element from an end of one list to an end of another.",
		},
		{
			Name: "blmove", Arity: 6, Flags: adds | command.Blocking | command.Quick, ACL: acl.List, Keys: moveKeys, Run: lmove,
			Syntax: "source destination LEFT|RIGHT LEFT|RIGHT timeout", Summary: "Moves an element between lists, waiting until there is one.",
		},
		{
			Name: "rpoplpush", Arity: 3, Flags: adds | command.Quick, ACL: acl.List, Keys: moveKeys, Run: rpoplpush,
			Syntax: "source destination", Summary: "Moves the tail of one list to the head of another.",
		},
		{
			Name: "brpoplpush", Arity: 4, Flags: adds | command.Blocking | command.Quick, ACL: acl.List, Keys: moveKeys, Run: rpoplpush,
			Syntax: "source destination timeout", Summary: "Moves the tail of one list to the head of another, waiting until there is one.",
		},
		{
			Name: "llen", Arity: 2, Flags: command.ReadOnly | command.Fast, ACL: acl.List, Keys: command.Key(1, command.RO), Run: llen,
			Syntax: "key", Summary: "Counts the elements of a list.",
		},
		{
			Name: "lindex", Arity: 3, Flags: command.ReadOnly | command.Quick, ACL: acl.List, Keys: readKey, Run: lindex,
			Syntax: "key index", Summary: "Gives the element at an index.",
		},
		{
			Name: "lrange", Arity: 4, Flags: command.ReadOnly | command.Quick, ACL: acl.List, Keys: readKey, Run: lrange,
			Syntax: "key start stop", Summary: "Gives the elements between two indexes.",
		},
		{
			Name: "lpos", Arity: -3, Flags: command.ReadOnly, ACL: acl.List, Keys: readKey, Run: lpos,
			Syntax: "key element [RANK rank] [COUNT num-matches] [MAXLEN len]", Summary: "Finds the indexes at which a list holds an element.",
		},
		{
			Name: "lset", Arity: 4, Flags: adds | command.Quick, ACL: acl.List, Keys: command.Key(1, command.RW|command.Update), Run: lset,
			Syntax: "key index element", Summary: "Replaces the element at an index.",
		},
		{
			Name: "linsert", Arity: 5, Flags: adds, ACL: acl.List, Keys: insertKey, Run: linsert,
			Syntax: "key BEFORE|AFTER pivot element", Summary: "Puts an element next to the first that equals the pivot.",
		},
		{
			Name: "lrem", Arity: 4, Flags: command.Write, ACL: acl.List, Keys: deleteKey, Run: lrem,
			Syntax: "key count element", Summary: "Removes occurrences of an element: from the head, from the tail if count is negative, or all.",
		},
		{
			Name: "ltrim", Arity: 4, Flags: command.Write, ACL: acl.List, Keys: deleteKey, Run: ltrim,
			Syntax: "key start stop", Summary: "Keeps only the elements between two indexes.",
		},
	}}
}
