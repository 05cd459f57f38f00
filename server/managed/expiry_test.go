package managed

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestOnlyMarkedDirectoriesExpireAndTheNewestAfterAWeek(t *testing.T) {
	dir := t.TempDir()
	const older, newer = "set-aside-20270101-000000-000000-expiring", "set-aside-20270102-000000-000000-expiring"
	others := []string{"20260101-000000-000000-expiring", "set-aside-20260101-000000-000000", "set-aside-20270103-000000-000000", "set-aside-mine-expiring", pending}
	for _, name := range append(slices.Clone(others), older, newer) {
		if err := os.MkdirAll(filepath.Join(dir, name, "log"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	weekLater := time.Date(2027, 1, 9, 0, 0, 0, 0, time.UTC)
	expect := func(now time.Time, name string) {
		t.Helper()
		if deleted, err := ExpireAside(dir, now); err != nil || !slices.Equal(deleted, []string{filepath.Join(dir, name)}) {
			t.Errorf("at %v it deleted %q, %v, want %s", now, deleted, err, name)
		}
	}
	expect(weekLater.Add(-time.Second), older)
	expect(weekLater, newer)
	entries, err := os.ReadDir(dir)
	if !slices.EqualFunc(entries, others, func(entry os.DirEntry, name string) bool { return entry.Name() == name }) {
		t.Errorf("the directory has %v, %v", entries, err)
	}
}
