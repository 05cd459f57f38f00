package aof

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"

	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/vfs"
)

// DamageError says where a file is not as it was written.
type DamageError struct {
	Path   string
	Offset int64
	Cause  error
	// Cuttable says that all before Offset is sound, and can be loaded without the rest.
	Cuttable bool
}

func (e *DamageError) Unwrap() error { return e.Cause }

func (e *DamageError) Error() string {
	remedy := "Restore the directory from a backup or refill it from a replica"
	if e.Cuttable {
		remedy += ", or give up every write from that offset on with `redkite-cli check-aof --fix`"
	}
	return fmt.Sprintf("%s is damaged at offset %d: %v. %s", e.Path, e.Offset, e.Cause, remedy)
}

// SnapshotError names the file in an error of rdb.Loader, and tells damage from what is only unsupported.
func SnapshotError(path string, err error) error {
	load, located := errors.AsType[*rdb.LoadError](err)
	_, unsupported := errors.AsType[*rdb.UnsupportedError](err)
	_, unreadable := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return nil
	case !located || unsupported || unreadable || errors.Is(err, context.Canceled):
		return fmt.Errorf("%s: %w", path, err)
	case load.Key != nil:
		return &DamageError{Path: path, Offset: load.Offset, Cause: fmt.Errorf("key %.200q: %w", load.Key, load.Err)}
	}
	return &DamageError{Path: path, Offset: load.Offset, Cause: load.Err}
}

// A Target takes in a log's contents.
type Target interface {
	// Begin announces the size of all files. It returns a writer that is shown each byte as it is read,
	// and can stop the load by failing.
	Begin(size int64) io.Writer
	// Snapshot loads a base of at most this size, keeping expired keys.
	Snapshot(r io.Reader, size int64) (*rdb.Loaded, error)
	// Commands returns a function that runs whole transactions, starting in database 0.
	Commands() func(commands []byte) error
}

// Contents describes a log that was read.
type Contents struct {
	// Position is that of the last seal. It is where the data stands only if Exact, which it is not
	// once Redis has written to the log.
	Position
	Exact bool
	// Clean says that the server had shut down in order, with everything synced.
	Clean bool

	manifest manifest
	sizes    []int64 // of each part, up to its last whole transaction
	end      ending  // of the last part
}

// History returns the replication stream that Position is in, or nil.
func (c *Contents) History() *journal.History {
	if !c.Exact {
		return nil
	}
	return c.end.history
}

// Torn returns a description of the unfinished write at the log's end, or nil if there is none.
func (c *Contents) Torn() *DamageError {
	if !c.end.torn {
		return nil
	}
	return &DamageError{Path: c.end.path, Offset: c.end.good, Cause: errors.New("its last write is unfinished"), Cuttable: true}
}

// Read loads a directory's log and changes no file. It returns nil if there is no log.
func (d Directory) Read(target Target) (*Contents, error) {
	m, err := d.readManifest()
	if m == nil {
		return nil, err
	}
	return d.readParts(m, target)
}

// ReadSingle loads the file Name as a whole log, which is what Redis wrote before 7.0.
func (d Directory) ReadSingle(target Target) (*Contents, error) {
	return d.readParts(manifest{{name: d.Name, kind: baseKind}}, target)
}

func (d Directory) readParts(m manifest, target Target) (*Contents, error) {
	var readers []*io.SectionReader
	var total int64
	for _, p := range m {
		f, err := d.Files.Open(d.path(p.name))
		if errors.Is(err, fs.ErrNotExist) {
			return nil, &DamageError{Path: d.path(p.name), Cause: errors.New("it is missing")}
		} else if err != nil {
			return nil, err
		}
		defer f.Close()
		r, err := vfs.Reader(f)
		if err != nil {
			return nil, err
		}
		readers, total = append(readers, r), total+r.Size()
	}
	progress := target.Begin(total)
	c := &Contents{manifest: m}
	for i, r := range readers {
		if torn := c.Torn(); torn != nil {
			torn.Cause = errors.New("it ends in the middle of a write, though another file follows")
			return nil, torn
		}
		if err := c.readPart(d.path(m[i].name), r, target, progress); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Contents) readPart(path string, r *io.SectionReader, target Target, progress io.Writer) error {
	s := scanner{ending: ending{path: path, size: r.Size()}, source: io.TeeReader(r, progress), apply: target.Commands()}
	const magicSize = 6
	if s.has(magicSize) && rdb.HasMagic(s.unread()) {
		loaded, err := target.Snapshot(io.MultiReader(bytes.NewReader(s.unread()), s.source), r.Size())
		if err != nil {
			return SnapshotError(path, err)
		}
		s.buffer, s.good = loaded.Unread, loaded.Size
		_, c.Exact = loaded.Aux[offsetField]
		c.Exact = c.Exact && loaded.Size == r.Size()
		c.Offset, _ = strconv.ParseInt(loaded.Aux[offsetField], 10, 64)
		c.Mark = c.Offset
	} else if filepath.Ext(path) == ".rdb" && (s.err == nil || errors.Is(s.err, io.EOF)) {
		return &DamageError{Path: path, Cause: errors.New("it is not a snapshot")}
	}
	commandsFrom := s.good
	if err := s.scan(c.manifest[len(c.sizes)].sealed); err != nil {
		return err
	}
	switch {
	case s.ours && c.Exact && s.first.Offset != c.Offset:
		cause := fmt.Errorf("it ends at %d in the journal, and the next file starts at %d", c.Offset, s.first.Offset)
		return &DamageError{Path: c.end.path, Offset: c.end.good, Cause: cause, Cuttable: c.end.ours}
	case s.ours:
		c.Position, c.Exact = s.last.Position, s.sealed
	case s.good > commandsFrom:
		c.Exact = false
	}
	c.Clean = s.sealed && s.last.closed == 1 && !s.torn
	c.end, c.sizes = s.ending, append(c.sizes, s.good)
	return nil
}

// offsetField is the field of a base that gives its position.
const offsetField = "redkite-offset"
