// Package statscmd is the commands that show what the server is doing: SLOWLOG, LATENCY, MONITOR,
// HOTKEYS and MEMORY.
package statscmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/report"
)

const (
	overseer  = command.Admin | command.Loading | command.Stale
	everyNode = "request_policy:all_nodes"
)

// Family returns the commands.
func Family(engine *command.Engine, reporter *report.Reporter) command.Family {
	return command.Family{Group: "server", Specs: []command.Spec{slowlog(), latency(), monitor(), hotkeys(engine), memory(reporter)}}
}
