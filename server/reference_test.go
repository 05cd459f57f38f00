package server

import (
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"

	"redkite.dev/redkite/server/command"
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
	want := commandReference(all)
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s is stale (%v): run `go test ./server -run Reference -update`", path, err)
	}
}

// commandReference returns the page that lists a table's commands.
func commandReference(all []*command.Spec) string {
	var groups []string
	for _, s := range all {
		groups = append(groups, s.Group)
	}
	slices.Sort(groups)
	specs := slices.SortedFunc(slices.Values(all), func(a, b *command.Spec) int { return strings.Compare(a.Name, b.Name) })
	page := "# Commands\n\nGenerated from the declarations. [compatibility.md](compatibility.md) has the differences from Redis.\n"
	for _, group := range slices.Compact(groups) {
		page += "\n## " + group + "\n\n| Command | What it does | ACL categories |\n|---|---|---|\n"
		for _, s := range specs {
			if s.Group == group && s.Run != nil && s.ShortName() != "help" {
				usage := strings.TrimSpace(strings.ToUpper(strings.ReplaceAll(s.Name, "|", " ")) + " " + s.Syntax)
				page += fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(usage, "|", `\|`), s.Summary, strings.Join(s.ACL.Names(), ", "))
			}
		}
	}
	return page
}
