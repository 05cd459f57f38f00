package vfs_test

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/vfs/crashfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, files vfs.FS, path string) string {
	t.Helper()
	data, err := vfs.ReadFile(files, path)
	must(t, err)
	return string(data)
}

func TestTheFakeBehavesAsTheRealOne(t *testing.T) {
	for root, files := range map[string]vfs.FS{t.TempDir(): vfs.OS{}, crashfs.Root: crashfs.New()} {
		dir := filepath.Join(root, "d")
		path := filepath.Join(dir, "f")
		if _, err := files.Create(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%T: creating in a missing directory: %v", files, err)
		}
		must(t, files.Mkdir(dir))
		must(t, vfs.Replace(files, path, strings.NewReader("hello")))
		f, err := files.Edit(path)
		must(t, err)
		must(t, f.Truncate(4))
		must(t, f.Reserve(0, 1<<20))
		_, err = f.WriteAt([]byte("!"), 5)
		must(t, errors.Join(err, f.Sync(), f.Close()))
		if names, _ := files.List(dir); contents(t, files, path) != "hell\x00!" || !slices.Equal(names, []string{"f"}) {
			t.Errorf("%T: %q holds %q", files, names, contents(t, files, path))
		}
		lock, err := files.Lock(dir)
		must(t, err)
		if _, err := files.Lock(dir); !errors.Is(err, vfs.ErrLocked) {
			t.Errorf("%T: a second lock: %v", files, err)
		}
		must(t, lock.Close())
	}
}

func TestReplaceIsOneStep(t *testing.T) {
	files, r := crashfs.New(), rand.New(rand.NewPCG(1, 1))
	old, next := strings.Repeat("o", 2000), strings.Repeat("n", 3000)
	must(t, vfs.Replace(files, "/f", strings.NewReader(old)))
	seen := map[string]bool{}
	files.Before(func(crashfs.Op, string) error {
		for range 20 {
			seen[contents(t, files.Crash(r), "/f")] = true
		}
		return nil
	})
	must(t, vfs.Replace(files, "/f", strings.NewReader(next)))
	if len(seen) != 2 || !seen[old] || !seen[next] || contents(t, files.Crash(nil), "/f") != next {
		t.Errorf("crashes left %d different files", len(seen))
	}
}

func TestAFailedSyncLosesItsBytes(t *testing.T) {
	files := crashfs.New()
	must(t, vfs.Replace(files, "/f", strings.NewReader("old")))
	f, _ := files.Edit("/f")
	_, err := f.WriteAt([]byte("new"), 0)
	must(t, err)
	files.Before(func(crashfs.Op, string) error { return syscall.EIO })
	if err := f.Sync(); !errors.Is(err, syscall.EIO) {
		t.Fatal(err)
	}
	files.Before(nil)
	must(t, f.Sync())
	if live, left := contents(t, files.Kill(), "/f"), contents(t, files.Crash(nil), "/f"); live != "new" || left != "old" {
		t.Errorf("reads %q, and %q after a crash", live, left)
	}
}
