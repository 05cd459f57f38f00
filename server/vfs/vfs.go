// Package vfs is the file system as durable state sees it, so that tests can put one in its place
// that crashes, fills up and fails.
//
// Nothing is durable until it is synced: a file's bytes and size by File.Sync, and its name by
// FS.SyncDir. A failed Sync may have lost what it was to write, whatever a later one reports.
package vfs

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"
)

// ErrLocked means that someone else holds a directory's lock.
var ErrLocked = errors.New("locked by another process")

// FS is a file system. A missing file is fs.ErrNotExist.
type FS interface {
	// Open opens a file to read.
	Open(path string) (File, error)
	// Edit opens a file to read and write.
	Edit(path string) (File, error)
	// Create makes or empties a file, and opens it to read and write.
	Create(path string) (File, error)
	Rename(from, to string) error
	Remove(path string) error
	// Mkdir makes a directory unless it exists.
	Mkdir(path string) error
	// List returns the names in a directory, sorted.
	List(dir string) ([]string, error)
	// Modified returns when a file was last written.
	Modified(path string) (time.Time, error)
	SyncDir(dir string) error
	// Lock claims a directory until the result is closed or the process ends.
	Lock(dir string) (io.Closer, error)
	// Available returns the free bytes of the volume that holds a directory.
	Available(dir string) (int64, error)
}

// File is an open file. Sync may run while another goroutine writes.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	// Truncate also gives back what was reserved past the new size.
	Truncate(size int64) error
	// Reserve sets disk space aside for a range, where the volume can, and leaves the size as it is.
	Reserve(offset, length int64) error
	// StartSync begins to write a range out, so that a later Sync has less to do. It promises nothing.
	StartSync(offset, length int64)
	Sync() error
}

// Reader reads a file from its start to its present end.
func Reader(f File) (*io.SectionReader, error) {
	size, err := f.Size()
	return io.NewSectionReader(f, 0, size), err
}

// ReadFile returns a file's contents.
func ReadFile(files FS, path string) ([]byte, error) {
	f, err := files.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := Reader(f)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// TempPrefix starts the name of a file that is being written, and is garbage after a crash.
const TempPrefix = "temp-redkite-"

// A Draft is a file that takes its name only once it is whole and durable.
type Draft struct {
	files      FS
	file       File
	path, temp string
	size       int64
	started    int64 // how much is on its way to the disk
	published  bool
}

// NewDraft starts the file that is to replace path. The caller closes it, whatever happens.
func NewDraft(files FS, path string) (*Draft, error) {
	temp := filepath.Join(filepath.Dir(path), TempPrefix+filepath.Base(path))
	f, err := files.Create(temp)
	if err != nil {
		return nil, err
	}
	return &Draft{files: files, file: f, path: path, temp: temp}, nil
}

// Write appends. It keeps the disk busy as it goes, since one long sync would stall those of the log.
func (d *Draft) Write(b []byte) (int, error) {
	const stride = 4 << 20
	n, err := d.file.WriteAt(b, d.size)
	if d.size += int64(n); d.size-d.started >= stride {
		d.file.StartSync(d.started, d.size-d.started)
		d.started = d.size
	}
	return n, err
}

// Size returns how much was written.
func (d *Draft) Size() int64 { return d.size }

// Truncate drops what was written past a size.
func (d *Draft) Truncate(size int64) error {
	d.size = size
	return d.file.Truncate(size)
}

// Publish gives the file its name, durably. After an error that is ErrUnsettled, a crash may leave
// either the old file or the new; after any other, the old one is in place.
func (d *Draft) Publish() error {
	if err := d.file.Sync(); err != nil {
		return err
	}
	if err := d.files.Rename(d.temp, d.path); err != nil {
		return err
	}
	d.published = true
	if err := d.files.SyncDir(filepath.Dir(d.path)); err != nil {
		return fmt.Errorf("%w: %w", ErrUnsettled, err)
	}
	return nil
}

// ErrUnsettled marks a Publish that has renamed the file and could not sync its directory.
var ErrUnsettled = errors.New("the new name may not be durable")

// Close removes the file unless it was published.
func (d *Draft) Close() error {
	err := d.file.Close()
	if d.published {
		return err
	}
	return errors.Join(err, d.files.Remove(d.temp))
}

// Replace makes path hold what r yields, as one durable step. Its errors are those of Publish.
func Replace(files FS, path string, r io.Reader) error {
	d, err := NewDraft(files, path)
	if err != nil {
		return err
	}
	defer d.Close()
	if _, err := io.Copy(d, r); err != nil {
		return err
	}
	return d.Publish()
}
