package aof

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"redkite.dev/redkite/server/vfs"
)

// setAside copies a file from an offset on, and returns the copy's path.
func setAside(files vfs.FS, path string, offset int64) (string, error) {
	f, err := files.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return "", err
	}
	kept := fmt.Sprintf("%s.%d-%d.cut", path, offset, time.Now().Unix())
	return kept, vfs.Replace(files, kept, io.NewSectionReader(f, offset, size-offset))
}

// Cut drops everything in the log from some Cuttable damage on, and returns the files that now hold it.
// With single, the log is the one file Name.
func (d Directory) Cut(damage *DamageError, single bool) (kept []string, err error) {
	m := manifest{{name: d.Name}}
	if !single {
		if m, err = d.readManifest(); err != nil {
			return nil, err
		}
	}
	index := slices.IndexFunc(m, func(p part) bool { return p.name == filepath.Base(damage.Path) })
	if index < 0 || !damage.Cuttable {
		return nil, damage
	}
	offset := damage.Offset
	for _, p := range m[index:] {
		copied, err := setAside(d.Files, d.path(p.name), offset)
		if err != nil {
			return kept, err
		}
		kept, offset = append(kept, copied), 0
	}
	if damage.Offset == 0 && index > 0 {
		return kept, d.writeManifest(m[:index])
	}
	if index+1 < len(m) {
		if err := d.writeManifest(m[:index+1]); err != nil {
			return kept, err
		}
	}
	f, err := d.Files.Edit(damage.Path)
	if err != nil {
		return kept, err
	}
	return kept, errors.Join(f.Truncate(damage.Offset), f.Sync(), f.Close())
}

// settle makes a file end at its last whole transaction, and makes all of it durable. What was not
// known to be synced is written again: after a failed sync it may be in the kernel's cache alone.
func (e ending) settle(f vfs.File) error {
	if err := f.Truncate(e.good); err != nil {
		return err
	}
	if e.ours {
		from := e.last.synced
		if _, err := io.Copy(io.NewOffsetWriter(f, from), io.NewSectionReader(f, from, e.good-from)); err != nil {
			return err
		}
	}
	return f.Sync()
}
