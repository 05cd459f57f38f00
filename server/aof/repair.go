package aof

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/vfs"
)

// CutSuffix ends the name of each file that holds what was cut off a log.
const CutSuffix = ".cut"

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
	kept := fmt.Sprintf("%s.%d-%d%s", path, offset, time.Now().Unix(), CutSuffix)
	return kept, vfs.Replace(files, kept, io.NewSectionReader(f, offset, size-offset))
}

// locate returns the log's parts, and which of them has some Cuttable damage.
func (d Directory) locate(damage *DamageError, single bool) (m manifest, index int, err error) {
	m = manifest{{name: d.Name}}
	if !single {
		if m, err = d.readManifest(); err != nil {
			return nil, 0, err
		}
	}
	index = slices.IndexFunc(m, func(p part) bool { return p.name == filepath.Base(damage.Path) })
	if index < 0 || !damage.Cuttable {
		return nil, 0, damage
	}
	return m, index, nil
}

// Loss is what a Cut keeps and drops.
type Loss struct {
	Kept int64
	// Bytes and Commands leave out seals and padding. They are estimates, since what is damaged cannot be parsed.
	Bytes, Commands int64
}

// Weigh says what Cut would do, and changes no file.
func (d Directory) Weigh(damage *DamageError, single bool) (loss Loss, err error) {
	m, index, err := d.locate(damage, single)
	if err != nil {
		return loss, err
	}
	for i, p := range m {
		f, err := d.Files.Open(d.path(p.name))
		if err != nil {
			return loss, err
		}
		defer f.Close()
		size, err := f.Size()
		if err != nil {
			return loss, err
		}
		var sound int64
		if i < index {
			sound = size
		} else if i == index {
			sound = damage.Offset
		}
		loss.Kept += sound
		if err := loss.count(io.NewSectionReader(f, sound, size-sound)); err != nil {
			return loss, err
		}
	}
	return loss, nil
}

var commandHeader = regexp.MustCompile(`^\*[0-9]+\r\n$`)

func (l *Loss) count(dropped io.Reader) error {
	for lines := bufio.NewReaderSize(dropped, scanSize); ; {
		line, err := lines.ReadSlice('\n')
		if len(line) > 0 && !strings.Contains("#\n\x00", string(line[:1])) {
			if l.Bytes += int64(len(line)); line[0] == '*' && commandHeader.Match(line) {
				l.Commands++
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// Cut drops everything in the log from some Cuttable damage on, and returns the files that now hold it.
// With single, the log is the one file Name.
func (d Directory) Cut(damage *DamageError, single bool) (kept []string, err error) {
	m, index, err := d.locate(damage, single)
	if err != nil {
		return nil, err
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
