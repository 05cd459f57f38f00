package formation

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"redkite.dev/redkite/server/group"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/voter"
)

const (
	stateName   = "cluster.json"
	stateFormat = 1
	nodeIDBytes = 20
)

// state is what a node keeps beside its member's.
type state struct {
	Format int
	// Host is where other nodes reach it, unless its settings announce another.
	Host  string
	Place group.Place
	Voter *voter.State // nil unless it runs one
}

func newNodeID() string {
	id := make([]byte, nodeIDBytes)
	rand.Read(id)
	return hex.EncodeToString(id)
}

// A stateFile is safe for concurrent use. It is written at the first update.
type stateFile struct {
	path string

	mu    sync.Mutex
	state state
}

func openState(dir string) (*stateFile, error) {
	f := &stateFile{path: filepath.Join(group.StateDir(dir), stateName)}
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	if err == nil {
		f.state, err = parseState(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, err)
	}
	return f, nil
}

func parseState(data []byte) (s state, err error) {
	switch err := json.Unmarshal(data, &s); {
	case s.Format > stateFormat:
		return s, fmt.Errorf("it has format %d, and this release reads only %d", s.Format, stateFormat)
	case err != nil:
		return s, err
	case s.Format != stateFormat || s.Place.ID == 0 || len(s.Place.Node) != 2*nodeIDBytes || len(s.Place.Charter.Secret) == 0:
		return s, errors.New("it lacks a format, a node or a group")
	}
	return s, nil
}

func (f *stateFile) dir() string { return filepath.Dir(f.path) }

func (f *stateFile) current() state {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.state
}

// update returns when the change is durable.
func (f *stateFile) update(edit func(*state)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := f.state
	edit(&next)
	next.Format = stateFormat
	data, err := json.Marshal(next)
	if err == nil {
		err = vfs.Replace(vfs.OS{}, f.path, bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("save the node's state: %w", err)
	}
	f.state = next
	return nil
}
