package main

import (
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/test/servers"
)

// untimed are the commands that commands.txt leaves out, by the reason.
var untimed = map[string]string{
	"other rows time them":                "save bgsave bgrewriteaof flushall psync sync replconf migrate",
	"they end or take over a connection":  "quit monitor shutdown",
	"they manage a server, and are rare":  "replicaof slaveof failover redkite debug hotkeys pfdebug pfselftest lolwut",
	"they need a cluster":                 "cluster asking readonly readwrite restore-asking",
	"no peer has them, and they are rare": "bf.reserve bf.scandump bf.loadchunk",
}

func TestEveryCommandIsTimed(t *testing.T) {
	var covered []string
	for _, names := range untimed {
		covered = append(covered, strings.Fields(names)...)
	}
	for _, f := range families() {
		for _, line := range f.timing {
			for _, args := range splitCommands(line) {
				covered = append(covered, strings.ToLower(args[0]))
			}
		}
	}
	declared, err := servers.Start(t, servers.Redkite).Connect(t).Call("COMMAND", "LIST")
	if err != nil || len(declared.Elems) < 200 {
		t.Fatalf("COMMAND LIST gave %d names, and error %v", len(declared.Elems), err)
	}
	for _, name := range declared.Strings() {
		if !strings.Contains(name, "|") && !slices.Contains(covered, name) {
			t.Errorf("commands.txt has no workload for %s", name)
		}
	}
}
