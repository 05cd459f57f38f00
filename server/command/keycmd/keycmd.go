// Package keycmd is the commands on keys of any type, and on whole databases.
package keycmd

import (
	"slices"

	"redkite.dev/redkite/server/command"
)

const (
	fastRead  = command.ReadOnly | command.Fast
	fastWrite = command.Write | command.Fast
)

// Family returns the commands on keys.
func Family() command.Family {
	return command.Family{Group: "generic", Specs: slices.Concat(basics(), movers(), deadlines(), searches(), objects())}
}
