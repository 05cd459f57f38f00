// Package stringcmd is the commands on strings.
package stringcmd

import (
	"slices"

	"redkite.dev/redkite/server/command"
)

const (
	fastRead = command.ReadOnly | command.Fast
	growing  = command.Write | command.DenyOOM

	revealed  = command.RO | command.Access
	exchanged = command.RW | command.Access | command.Update

	expirySyntax = "EX seconds|PX milliseconds|EXAT unix-time-seconds|PXAT unix-time-milliseconds"
)

// Family returns the commands.
func Family() command.Family {
	return command.Family{Group: "string", Specs: slices.Concat(getters(), setters(), editors(), counters(), comparers())}
}
