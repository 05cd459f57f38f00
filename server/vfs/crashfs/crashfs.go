// Package crashfs is a file system in memory for tests, which loses what a real one may lose.
//
// A crash keeps any mix of a file's unsynced sectors, any size that it had since its last sync, and
// any subset of a directory's unsynced changes. A failed sync forgets what it was to write, as Linux
// does: the bytes still read back, and no later sync saves them.
package crashfs

import (
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"redkite.dev/redkite/server/vfs"
)

// Root is the directory that exists from the start.
const Root = "/"

// Op names an operation that changes something.
type Op string

// The operations.
const (
	Create   Op = "create"
	Write    Op = "write"
	Truncate Op = "truncate"
	Reserve  Op = "reserve"
	Sync     Op = "sync"
	Rename   Op = "rename"
	Remove   Op = "remove"
	Mkdir    Op = "mkdir"
	SyncDir  Op = "syncdir"
)

// FS implements vfs.FS.
type FS struct {
	mu       sync.Mutex
	names    map[string]*node
	durable  map[string]*node
	pending  []change
	locks    map[string]bool
	capacity int64
	hook     func(op Op, path string) error
}

// A change removes one name, gives a node another, or both at once.
type change struct {
	from, to string
	node     *node
}

func (c change) dir() string { return filepath.Dir(max(c.from, c.to)) }

func (c change) apply(names map[string]*node) {
	if delete(names, c.from); c.to != "" {
		names[c.to] = c.node
	}
}

// New returns an empty file system of unbounded size.
func New() *FS { return restore(map[string]*node{Root: {isDir: true}}) }

func restore(names map[string]*node) *FS {
	return &FS{names: names, durable: maps.Clone(names), locks: map[string]bool{}, capacity: math.MaxInt64 / 2}
}

// Before has hook called ahead of every Op, with nothing locked, so that it may Crash, block, or
// return the error that the Op then fails with.
func (f *FS) Before(hook func(op Op, path string) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// SetAvailable resizes the volume so that this many bytes are free.
func (f *FS) SetAvailable(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.capacity += bytes - f.available()
}

func (f *FS) available() int64 {
	free := f.capacity
	for _, n := range f.names {
		free -= n.allocated
	}
	return free
}

// Crash returns what a loss of power at this moment might leave, and f goes on unharmed. With a nil
// source of chance, nothing survives that was not synced.
func (f *FS) Crash(r *rand.Rand) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	names := maps.Clone(f.durable)
	for _, c := range f.pending {
		if r != nil && r.IntN(2) == 0 {
			c.apply(names)
		}
	}
	left := map[string]*node{}
	for _, path := range slices.Sorted(maps.Keys(names)) {
		if path == Root || left[filepath.Dir(path)] != nil {
			left[path] = names[path].afterCrash(r)
		}
	}
	return restore(left)
}

// Kill returns what the end of the process at this moment would leave: everything, still unsynced.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	copies := map[*node]*node{nil: nil}
	copyOf := func(n *node) *node {
		if _, done := copies[n]; !done {
			copies[n] = n.clone()
		}
		return copies[n]
	}
	left := restore(map[string]*node{})
	for path, n := range f.names {
		left.names[path] = copyOf(n)
	}
	for path, n := range f.durable {
		left.durable[path] = copyOf(n)
	}
	for _, c := range f.pending {
		left.pending = append(left.pending, change{c.from, c.to, copyOf(c.node)})
	}
	return left
}

// do runs an operation under the lock, and hands it the hook's verdict.
func (f *FS) do(op Op, path string, run func(injected error) error) error {
	f.mu.Lock()
	hook := f.hook
	f.mu.Unlock()
	var err error
	if hook != nil {
		err = hook(op, path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err = run(err); err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

// edit is do for an operation that a failure leaves undone, on a path that needs another to exist.
func (f *FS) edit(op Op, path, needed string, run func()) error {
	return f.do(op, path, func(injected error) error {
		if f.names[needed] == nil {
			return fs.ErrNotExist
		}
		if injected == nil {
			run()
		}
		return injected
	})
}

func (f *FS) change(c change) {
	c.apply(f.names)
	f.pending = append(f.pending, c)
}

func (f *FS) Open(path string) (vfs.File, error) { return f.Edit(path) }

// Modified gives every file the same time, since this disk has no clock.
func (f *FS) Modified(path string) (time.Time, error) {
	_, err := f.Edit(path)
	return time.Time{}, err
}

func (f *FS) Edit(path string) (vfs.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.names[path] == nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: fs.ErrNotExist}
	}
	return &file{f, path, f.names[path]}, nil
}

func (f *FS) Create(path string) (vfs.File, error) {
	err := f.edit(Create, path, filepath.Dir(path), func() {
		if f.names[path] == nil {
			f.change(change{to: path, node: &node{}})
		}
		f.names[path].truncate(0)
	})
	if err != nil {
		return nil, err
	}
	return f.Edit(path)
}

// Rename works within one directory.
func (f *FS) Rename(from, to string) error {
	return f.edit(Rename, to, from, func() { f.change(change{from, to, f.names[from]}) })
}

func (f *FS) Remove(path string) error {
	return f.edit(Remove, path, path, func() { f.change(change{from: path}) })
}

func (f *FS) Mkdir(path string) error {
	return f.edit(Mkdir, path, filepath.Dir(path), func() {
		if f.names[path] == nil {
			f.change(change{to: path, node: &node{isDir: true}})
		}
	})
}

func (f *FS) List(dir string) (names []string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.names[dir] == nil {
		return nil, &fs.PathError{Op: "list", Path: dir, Err: fs.ErrNotExist}
	}
	for path := range f.names {
		if path != Root && filepath.Dir(path) == dir {
			names = append(names, filepath.Base(path))
		}
	}
	slices.Sort(names)
	return names, nil
}

func (f *FS) SyncDir(dir string) error {
	return f.edit(SyncDir, dir, dir, func() {
		f.pending = slices.DeleteFunc(f.pending, func(c change) bool {
			if c.dir() == dir {
				c.apply(f.durable)
			}
			return c.dir() == dir
		})
	})
}

type lock struct {
	fs  *FS
	dir string
}

func (l lock) Close() error {
	l.fs.mu.Lock()
	defer l.fs.mu.Unlock()
	delete(l.fs.locks, l.dir)
	return nil
}

func (f *FS) Lock(dir string) (io.Closer, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.locks[dir] {
		return nil, &fs.PathError{Op: "lock", Path: dir, Err: vfs.ErrLocked}
	}
	f.locks[dir] = true
	return lock{f, dir}, nil
}

func (f *FS) Available(string) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.available(), nil
}

// allocate gives a node space up to end, or as near as there is.
func (f *FS) allocate(n *node, end int64) error {
	if n.allocated = max(n.allocated, min(end, n.allocated+f.available())); n.allocated < end {
		return syscall.ENOSPC
	}
	return nil
}
