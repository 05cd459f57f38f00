package persistence_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"redkite.dev/redkite/test/servers"
)

var newGolden = flag.String("new-golden", "", "add a directory of this name to testdata, written by this tree")

// Every release has to open the directories of those before it: add to testdata, and never change it.
func TestDirectoriesOfEarlierReleases(t *testing.T) {
	if *newGolden != "" {
		writeGolden(t, filepath.Join("testdata", *newGolden))
	}
	lists, _ := filepath.Glob("testdata/*/contents.json")
	if len(lists) == 0 {
		t.Fatal("testdata is empty")
	}
	for _, list := range lists {
		text, err := os.ReadFile(list)
		must(t, err)
		var want map[string]string
		must(t, json.Unmarshal(text, &want))
		for _, appendOnly := range []string{"yes", "no"} {
			wantContents(t, startOn(t, servers.Redkite, filepath.Dir(list), "--appendonly", appendOnly), want)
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
