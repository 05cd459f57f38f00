package group

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"redkite.dev/redkite/server/vfs"
)

// Stored is a value in a JSON file of a server's StateDir. It is safe for concurrent use.
type Stored[T any] struct {
	path string

	mu    sync.Mutex
	value T
}

var errUnreadable = errors.New("cannot be understood")

// OpenStored reads a file, if it exists. Otherwise the value is zero, and the first Update makes the file.
func OpenStored[T any](dir, name string, parse func([]byte) (T, error)) (f *Stored[T], exists bool, err error) {
	f = &Stored[T]{path: filepath.Join(StateDir(dir), name)}
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, false, nil
	}
	if err != nil {
		return nil, false, err
	}
	if f.value, err = parse(data); err != nil {
		return nil, false, fmt.Errorf("%s %w: %w", f.path, errUnreadable, err)
	}
	return f, true, nil
}

// Current returns the value as it was last saved.
func (f *Stored[T]) Current() T {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.value
}

// Update returns when the change is durable. edit may replace slices, but not write to them.
func (f *Stored[T]) Update(edit func(*T)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := f.value
	edit(&next)
	data, err := json.Marshal(next)
	if err == nil {
		err = vfs.Replace(vfs.OS{}, f.path, bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("save the member's state: %w", err)
	}
	f.value = next
	return nil
}
