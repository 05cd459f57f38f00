package server

import (
	"flag"
	"log/slog"
	"os"
	"slices"
	"testing"

	"redkite.dev/redkite/server/command/tablecmd"
	"redkite.dev/redkite/server/config"
)

var update = flag.Bool("update", false, "write docs/commands.md")

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path = "../docs/commands.md"
	sentinel, err := NewSentinel(config.NewStore(config.Default()), slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(sentinel.engine.Keyspace.Close)
	all := slices.Clone(newEngine(t).Table.All())
	for _, spec := range sentinel.engine.Table.All() {
		if spec.Group == "sentinel" {
			all = append(all, spec)
		}
	}
	for _, spec := range all {
		if spec.Summary == "" {
			t.Errorf("%s has no summary", spec.Name)
		}
	}
	want := tablecmd.Reference(all)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is stale (%v): run `go test ./server -run Reference -update`", path, err)
	}
}
