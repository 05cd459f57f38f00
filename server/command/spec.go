// Package command turns requests into calls of handlers: it finds the declaration, admits the caller,
// locks the keys, runs the handler and keeps the statistics.
//
// The commands themselves are in the packages below this one, a family in each. A command's one
// declaration drives its dispatch, locking, ACL, COMMAND and the reference page.
package command

import (
	"strings"

	"redkite.dev/redkite/server/acl"
)

// Flag is a set of properties of a command.
type Flag uint32

// The flags that COMMAND reports, in its order.
const (
	Write Flag = 1 << iota
	ReadOnly
	DenyOOM
	Admin
	PubSub
	NoScript
	Blocking
	Loading
	Stale
	SkipMonitor
	SkipSlowlog
	Asking
	Fast
	NoAuth
	NoMandatoryKeys
	NoAsyncLoading
	NoMulti
	MovableKeys // follows from Keys
	AllowBusy

	// The rest are Redkite's own.

	// Exclusive commands run with the whole keyspace locked, and no other command running.
	Exclusive
	// Roaming commands lock partitions one at a time by themselves, and are Exclusive in a transaction.
	Roaming
	// MayReplicate commands are not Write, and yet may emit an effect. CLIENT PAUSE WRITE holds them.
	MayReplicate
	// Quick commands take time in proportion to their request and reply, like Fast ones. Runs of such
	// commands share one reading of the clock.
	Quick
	// Unqueued commands run at once between MULTI and EXEC.
	Unqueued
	// WhileSubscribed commands may be sent by a RESP2 client that has subscriptions.
	WhileSubscribed
)

var flagNames = strings.Fields(`write readonly denyoom admin pubsub noscript blocking loading stale skip_monitor
	skip_slowlog asking fast no_auth no_mandatory_keys no_async_loading no_multi movablekeys allow_busy`)

// Names lists the flags that COMMAND reports.
func (f Flag) Names() []string { return namesOf(uint32(f), flagNames) }

func namesOf(set uint32, all []string) (names []string) {
	for i, name := range all {
		if set&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// Handler runs a command. It writes one reply, or writes none and returns an error, which becomes the
// reply. It reads top to bottom: validate, look up, change, tell (Changed, Emit), reply.
type Handler func(c *Call) error

// Spec declares a command.
type Spec struct {
	// Name is in lower case. That of a subcommand is given alone, and becomes "container|name".
	Name string
	// Arity counts the name too. A negative one is a minimum.
	Arity int
	Flags Flag
	// ACL has the categories that do not follow from Flags.
	ACL  acl.Category
	Keys []KeySpec
	// Tips are COMMAND's hints for cluster clients, with blanks between.
	Tips string
	// Syntax is what follows the name, as in "key value [NX|XX] [EX seconds] [member ...]".
	Syntax  string
	Summary string
	// Run is nil for a container that does nothing by itself. HELP is added to every container.
	Run         Handler
	Subcommands []Spec

	// FindKeys replaces Keys in finding the keys, where options decide which they are.
	// It appends every argument that Run may pass to Call.Key, even in a malformed request.
	FindKeys func(args [][]byte, found []KeyArg) []KeyArg
	// KeyFlagsFor returns the flags of keys that are declared with VariableFlags, in one request.
	KeyFlagsFor func(args [][]byte) KeyFlag
	// FlagsFor returns the flags of one request, where they depend on it: Exclusive for a SORT with a
	// pattern, or those that a script declares.
	FlagsFor func(args [][]byte) Flag
	// Members are the arguments that are looked up in the first key's table, which can then be prefetched.
	Members Range
	// Channels are the arguments that ACL rules take for channels, or with ChannelPatterns for patterns.
	Channels        Range
	ChannelPatterns bool

	// These are set by NewTable.

	ID        int
	Group     string
	Container *Spec
	firstKeys Range // all of the keys, if they are one plain range
}

// Range is every Step-th argument from First to Last. A negative Last counts from the end.
// The zero value is none.
type Range struct{ First, Last, Step int }

func (r Range) last(argc int) int {
	if r.Last < 0 {
		return argc + r.Last
	}
	return min(r.Last, argc-1)
}

// Family is the commands of one group, as COMMAND DOCS names it: "string", "sorted-set", "generic"...
type Family struct {
	Group string
	Specs []Spec
}

func (s *Spec) accepts(argc int) bool { return argc == s.Arity || s.Arity < 0 && argc >= -s.Arity }

func (s *Spec) flagsFor(args [][]byte) Flag {
	if s.FlagsFor == nil {
		return s.Flags
	}
	return s.FlagsFor(args)
}

func (s *Spec) impliedCategories() (c acl.Category) {
	for flag, category := range map[Flag]acl.Category{
		Write: acl.Write, Admin: acl.Admin | acl.Dangerous, PubSub: acl.PubSub, Fast: acl.Fast, Blocking: acl.Blocking,
	} {
		if s.Flags&flag != 0 {
			c |= category
		}
	}
	if s.Flags&ReadOnly != 0 && s.ACL&acl.Scripting == 0 {
		c |= acl.Read
	}
	if s.Flags&Fast == 0 {
		c |= acl.Slow
	}
	return c
}
