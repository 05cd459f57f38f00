package managed

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"redkite.dev/redkite/server/vfs"
)

const (
	expiringSuffix = "-expiring"
	expiringLasts  = 7 * 24 * time.Hour
)

// LetExpire marks a directory that FinishSetAside made as one that ExpireAside may delete, and returns its new path.
func LetExpire(aside string) (string, error) {
	if err := os.Rename(aside, aside+expiringSuffix); err != nil {
		return aside, err
	}
	return aside + expiringSuffix, vfs.OS{}.SyncDir(filepath.Dir(aside))
}

// ExpireAside deletes the marked directories in dir, but for the newest while it is under a week old.
func ExpireAside(dir string, now time.Time) (deleted []string, err error) {
	entries, err := os.ReadDir(dir) // by name, and so by age
	if err != nil {
		return nil, err
	}
	var due []string
	var newest time.Time
	for _, entry := range entries {
		stamp, isAside := strings.CutPrefix(entry.Name(), AsidePrefix)
		made, err := time.Parse(asideStamp, stamp[:min(len(stamp), len(asideStamp))])
		if isAside && err == nil && strings.HasSuffix(stamp, expiringSuffix) {
			due, newest = append(due, filepath.Join(dir, entry.Name())), made
		}
	}
	if len(due) > 0 && now.Sub(newest) < expiringLasts {
		due = due[:len(due)-1]
	}
	for i, path := range due {
		if err := os.RemoveAll(path); err != nil {
			return due[:i], err
		}
	}
	return due, nil
}
