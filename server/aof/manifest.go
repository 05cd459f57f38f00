package aof

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/words"
)

// Directory is where a log's files are.
type Directory struct {
	Files vfs.FS
	Path  string
	// Name starts the name of each file.
	Name string
}

// DirectoryOf returns the directory that the settings name.
func DirectoryOf(files vfs.FS, s *config.Settings) Directory {
	return Directory{files, s.Path(s.AppendDirname), s.AppendFilename}
}

// ManifestSuffix ends the name of a manifest.
const ManifestSuffix = ".manifest"

const (
	baseKind    = "b"
	tailKind    = "i"
	historyKind = "h"

	// countComment lets a manifest that lost its last lines be told from a shorter one.
	countComment = "# files: "
	// foundingName is a file that explains why others are there without a manifest.
	foundingName = "redkite-founding"
)

var suffixes = map[string]string{baseKind: ".base.rdb", tailKind: ".incr.aof"}

// A part is one file of a log.
type part struct {
	name     string
	sequence int64
	kind     string
	// sealed parts start with our header, so one that lacks it is damaged and not Redis's.
	sealed bool
}

// A manifest is the parts in the order of loading: at most one base, then tails.
type manifest []part

func (d Directory) path(name string) string { return filepath.Join(d.Path, name) }
func (d Directory) manifestPath() string    { return d.path(d.Name + ManifestSuffix) }

func (m manifest) String() string {
	text := countComment + strconv.Itoa(len(m)) + "\n"
	for _, p := range m {
		text += config.Line("file", p.name, "seq", strconv.FormatInt(p.sequence, 10), "type", p.kind)
		if p.sealed {
			text += " sealed yes"
		}
		text += "\n"
	}
	return text
}

// parseManifest returns, with an error, the offset of the line at fault.
func parseManifest(text []byte) (m manifest, offset int64, err error) {
	announced := -1
	for line := range bytes.Lines(text) {
		trimmed := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if count, found := bytes.CutPrefix(trimmed, []byte(countComment)); found {
			announced, err = strconv.Atoi(string(count))
		} else if len(trimmed) > 0 && trimmed[0] != '#' {
			m, err = m.withLine(trimmed)
		}
		if err != nil {
			return nil, offset, err
		}
		offset += int64(len(line))
	}
	if len(m) == 0 || len(m) < announced {
		return nil, offset, fmt.Errorf("it ends after %d files", len(m))
	}
	return m, 0, nil
}

func (m manifest) withLine(line []byte) (manifest, error) {
	fields, err := words.Split(line)
	values := map[string]string{}
	for ; len(fields) >= 2; fields = fields[2:] {
		values[strings.ToLower(string(fields[0]))] = string(fields[1])
	}
	p := part{name: values["file"], kind: values["type"], sealed: values["sealed"] == "yes"}
	if err == nil {
		p.sequence, err = strconv.ParseInt(values["seq"], 10, 64)
	}
	switch {
	case err != nil || len(fields) > 0 || p.name != filepath.Base(p.name) || !filepath.IsLocal(p.name):
	case p.kind == historyKind:
		return m, nil
	case slices.ContainsFunc(m, func(other part) bool {
		return other.name == p.name || other.kind == p.kind && (p.kind == baseKind || other.sequence >= p.sequence)
	}):
		return nil, fmt.Errorf("%s is repeated or out of order", p.name)
	case p.kind == baseKind:
		return slices.Insert(m, 0, p), nil
	case p.kind == tailKind:
		return append(m, p), nil
	}
	return nil, errors.New("a line is not `file NAME seq NUMBER type b|i|h`")
}

// readManifest returns nil if there is no log.
func (d Directory) readManifest() (manifest, error) {
	text, err := vfs.ReadFile(d.Files, d.manifestPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, d.checkVacant()
	} else if err != nil {
		return nil, err
	}
	m, offset, err := parseManifest(text)
	if err != nil {
		return nil, &DamageError{Path: d.manifestPath(), Offset: offset, Cause: err}
	}
	return m, nil
}

// ForeignFiles reports whether there is a log and, unless this server's tail ends it, returns its files.
func (d Directory) ForeignFiles() (paths []string, found bool, err error) {
	m, err := d.readManifest()
	if len(m) == 0 || m[len(m)-1].sealed {
		return nil, len(m) > 0, err
	}
	for _, p := range m {
		paths = append(paths, d.path(p.name))
	}
	return paths, true, nil
}

// checkVacant refuses to take a log that lost its manifest for no log.
func (d Directory) checkVacant() error {
	names, err := d.Files.List(d.Path)
	if errors.Is(err, fs.ErrNotExist) || slices.Contains(names, foundingName) {
		return nil
	}
	for _, name := range names {
		if slices.Contains([]string{".aof", ".rdb", ManifestSuffix}, filepath.Ext(name)) && !strings.Contains(name, "temp-") {
			return &DamageError{Path: d.manifestPath(), Cause: fmt.Errorf("it is missing, though %s is there (was appendfilename changed?)", name)}
		}
	}
	return err
}

// prepare makes the directory ready for parts that no manifest lists yet.
func (d Directory) prepare() error {
	if err := d.Files.Mkdir(d.Path); err != nil {
		return err
	}
	if err := vfs.Replace(d.Files, d.path(foundingName), strings.NewReader("")); err != nil {
		return err
	}
	return d.Files.SyncDir(filepath.Dir(d.Path))
}

func (d Directory) writeManifest(m manifest) error {
	return vfs.Replace(d.Files, d.manifestPath(), strings.NewReader(m.String()))
}

// sequenceOf returns the number in the name of a part, or zero for any other name.
func (d Directory) sequenceOf(name, suffix string) int64 {
	rest, ours := strings.CutPrefix(name, d.Name+".")
	digits, matches := strings.CutSuffix(rest, suffix)
	if n, err := strconv.ParseInt(digits, 10, 62); ours && matches && err == nil {
		return n
	}
	return 0
}

// newPart returns a part that follows those listed, with a name that no file has.
func (d Directory) newPart(kind string, listed manifest) (part, error) {
	names, err := d.Files.List(d.Path)
	var last int64
	for _, name := range names {
		last = max(last, d.sequenceOf(name, suffixes[kind]))
	}
	for _, p := range listed {
		if p.kind == kind {
			last = max(last, p.sequence)
		}
	}
	return part{fmt.Sprintf("%s.%d%s", d.Name, last+1, suffixes[kind]), last + 1, kind, kind == tailKind}, err
}

// sweep removes the parts that a durable manifest does not list, and unfinished files.
func (d Directory) sweep(m manifest) error {
	names, err := d.Files.List(d.Path)
	for _, name := range names {
		isPart := name == d.Name || slices.ContainsFunc([]string{suffixes[baseKind], suffixes[tailKind], ".base.aof"},
			func(suffix string) bool { return d.sequenceOf(name, suffix) > 0 })
		listed := slices.ContainsFunc(m, func(p part) bool { return p.name == name })
		if !listed && (isPart || name == foundingName || strings.HasPrefix(name, vfs.TempPrefix)) {
			err = errors.Join(err, d.Files.Remove(d.path(name)))
		}
	}
	return err
}
