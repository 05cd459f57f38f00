package managed

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSettingAsideResumesAfterACrashAndOverwritesNothing(t *testing.T) {
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	kept := map[string]string{}
	for _, contents := range []string{"first", "second"} {
		for _, name := range []string{"log", "state", "other"} {
			must(os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o600))
		}
		if aside, err := FinishSetAside(dir, "log"); aside != "" || err != nil {
			t.Fatalf("with no decision, files went to %q, %v", aside, err)
		}
		must(BeginSetAside(dir))
		must(os.Rename(filepath.Join(dir, "log"), filepath.Join(dir, pending, "log"))) // as far as a crashed start came
		aside, err := FinishSetAside(dir, "log", "absent", "state")
		must(err)
		kept[filepath.Join(aside, "log")], kept[filepath.Join(aside, "state")], kept[filepath.Join(dir, "other")] = contents, contents, contents
	}
	for path, want := range kept {
		if got, err := os.ReadFile(path); string(got) != want {
			t.Errorf("%s has %q, %v, want %q", path, got, err, want)
		}
	}
	if entries, err := os.ReadDir(dir); len(entries) != 3 || len(kept) != 5 {
		t.Errorf("the directory has %v, %v", entries, err)
	}
}
