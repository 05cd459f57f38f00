package managed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"redkite.dev/redkite/server/vfs"
)

const (
	// AsidePrefix starts the name of each directory of files that were set aside.
	AsidePrefix = "set-aside-"
	// pending is where they are gathered. While it exists, the files beside it are no longer the server's.
	pending = AsidePrefix + "pending"
	// asideStamp follows the prefix, in UTC.
	asideStamp = "20060102-150405"
)

// ErrRestart is returned by a server that has stopped in order to start again in the same process.
var ErrRestart = errors.New("the server has to start again")

// BeginSetAside decides, durably, that a directory's files are to be set aside.
func BeginSetAside(dir string) error {
	if err := os.Mkdir(filepath.Join(dir, pending), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return vfs.OS{}.SyncDir(dir)
}

// SettingAside reports whether BeginSetAside has been called, and FinishSetAside has not succeeded since.
func SettingAside(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, pending))
	return !errors.Is(err, fs.ErrNotExist)
}

// FinishSetAside moves the named files, if BeginSetAside has been called, and returns where to. No one may be using them.
func FinishSetAside(dir string, names ...string) (aside string, err error) {
	gathered := filepath.Join(dir, pending)
	if !SettingAside(dir) {
		return "", nil
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(gathered, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("set files aside: %w", err)
		}
	}
	files := vfs.OS{}
	if err := errors.Join(files.SyncDir(gathered), files.SyncDir(dir)); err != nil {
		return "", err
	}
	aside = filepath.Join(dir, AsidePrefix+strings.Replace(time.Now().UTC().Format(asideStamp+".000000"), ".", "-", 1))
	if err := os.Rename(gathered, aside); err != nil {
		return "", fmt.Errorf("set files aside: %w", err)
	}
	return aside, files.SyncDir(dir)
}
