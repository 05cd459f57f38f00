package persistence_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var newGolden = servers.NewGoldenFlag()

func TestDirectoriesOfEarlierReleases(t *testing.T) {
	for _, dir := range servers.Releases(t, *newGolden, func(dir string) { writeGolden(t, dir) }) {
		text, err := os.ReadFile(filepath.Join(dir, "contents.json"))
		must(t, err)
		var want map[string]string
		must(t, json.Unmarshal(text, &want))
		for _, appendOnly := range []string{"yes", "no"} {
			wantContents(t, startOn(t, servers.Redkite, dir, "--appendonly", appendOnly), want)
		}
	}
}

func writeGolden(t *testing.T, dir string) {
	server := servers.Start(t, servers.Redkite)
	c := server.Connect(t)
	fill(c, 1, 14, 12)
	addFieldDeadlines(c)
	c.Must("BF.MADD", "filter", "a", "c")
	c.Must("BGREWRITEAOF")
	c.AwaitInfo("aof_rewrite_in_progress", "0")
	fill(c, 2, 7, 3)
	text, err := json.MarshalIndent(contents(c), "", " ")
	must(t, err)
	must(t, server.Stop())
	must(t, os.CopyFS(dir, os.DirFS(server.Dir)))
	must(t, os.WriteFile(filepath.Join(dir, "contents.json"), append(text, '\n'), 0o644))
}
