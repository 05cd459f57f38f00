// Package acl decides who a client is and what it may do, by Redis's rules.
//
// A user's rules are immutable and replaced whole, so checks take no lock and see
// a change at the next command. A change is made completely or not at all. Only
// hashes of passwords are kept. The package knows commands only as the table that
// New is given, and knows no connection: closing the clients of a deleted user is
// the caller's job.
package acl

import (
	"strings"
)

// Command is what the rules need to know about a command or a subcommand.
// Its id is its index in the slice that New is given.
type Command struct {
	Name       string // in lower case; a subcommand is "config|get"
	Categories Category
	Open       bool // runs before authentication, so no rule can deny it
}

// commandTable indexes the commands for the rules that name them.
type commandTable struct {
	commands    []Command
	ids         map[string]int
	subcommands map[string][]int
}

func newCommandTable(commands []Command) *commandTable {
	t := &commandTable{commands: commands, ids: map[string]int{}, subcommands: map[string][]int{}}
	for id, c := range commands {
		t.ids[c.Name] = id
		if parent, _, ok := strings.Cut(c.Name, "|"); ok {
			t.subcommands[parent] = append(t.subcommands[parent], id)
		}
	}
	return t
}

// refusal is an error in Redis's words, which follow no one style.
type refusal string

func (r refusal) Error() string { return string(r) }
