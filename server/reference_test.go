package server

import (
	"flag"
	"os"
	"testing"

	"redkite.dev/redkite/server/command/tablecmd"
)

var update = flag.Bool("update", false, "write docs/commands.md")

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path = "../docs/commands.md"
	table := newEngine(t).Table
	for _, spec := range table.All() {
		if spec.Summary == "" {
			t.Errorf("%s has no summary", spec.Name)
		}
	}
	want := tablecmd.Reference(table)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is stale (%v): run `go test ./server -run Reference -update`", path, err)
	}
}
