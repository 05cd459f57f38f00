// Package types names the data types and says what the keyspace needs from each.
//
// A value of any type but string is a tree of arena allocations under one root Ref, which the key's
// entry stores. Each type is a package below this one that knows no client and no protocol. Its
// methods take the address of the root, because a change may move it; a zero root is an empty value.
package types

import "redkite.dev/redkite/server/arena"

// Type is the type of a key's value.
type Type uint8

// The types. An entry has three bits for them.
const (
	String Type = iota
	List
	Set
	SortedSet
	Hash
	Stream
	Bloom
	Count
)

var names = [Count]string{"string", "list", "set", "zset", "hash", "stream", "MBbloom--"}

// String returns what TYPE replies.
func (t Type) String() string { return names[t] }

// Ops is what the keyspace does to a value without knowing its type. No root is zero.
type Ops interface {
	// Len returns the number of elements, which decides whether the value is freed in the background.
	Len(root arena.Ref) int
	// Encoding returns what OBJECT ENCODING replies.
	Encoding(root arena.Ref) string
	// Size returns the bytes that the value takes, estimated from that many elements; zero means all.
	Size(root arena.Ref, samples int) int
	// Clone returns a copy that shares nothing.
	Clone(root arena.Ref) arena.Ref
	// Free releases everything under root.
	Free(root arena.Ref)
	// Compact passes a few thousand of the value's allocations through arena.Relocate, starting at
	// cursor, and returns where to go on, or zero at the end. The value may change between calls.
	Compact(root *arena.Ref, cursor uint64) (next uint64)
}

// Indexed is met by the Ops of types that keep the members of a large value in a table.
type Indexed interface {
	// HintTable returns where the value's table.Table lives, or zero if it has none. It runs without
	// the lock on a root that may be garbage, so it reads through arena.Peek alone.
	HintTable(root arena.Ref) arena.Ref
}
