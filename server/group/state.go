package group

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"redkite.dev/redkite/server/bus"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/vfs"
)

const (
	// The state has a directory of its own, closed to other users, since it holds the group's secret.
	stateDir    = "redkite-group"
	stateName   = "member.json"
	stateFormat = 1
	// aloneName records that the server was told to stand alone. A membership beside it goes first.
	aloneName = "standalone"
	// unseatedName is a damaged membership that was given up by order. While it is there, the data is the group's.
	unseatedName = stateName + ".unseated"
)

// state is what a member keeps beside its data.
type state struct {
	Format int
	ID     topology.ID
	// Name is the member-name under which it was bound, if any. Only such a member is a Founder, or Removed for good.
	Name    string `json:",omitempty"`
	Founder bool   `json:",omitempty"`
	Removed bool   `json:",omitempty"`
	// Node is the id of a bare cluster's node.
	Node string `json:",omitempty"`
	// Address is where it was reached when it was bound, and Port where it listened then.
	Address string
	Port    int
	Charter bus.Charter
	// Topology is the last Actions.Save.
	Topology []byte
	// Ceiling, unless nil, is where the log counts as cut.
	Ceiling *int64
	// Streams name the replication streams in which the data was last known to be the group's.
	Streams [2]string
}

// address returns where others are to find the member under its present settings.
func (s *state) address(settings *config.Settings) (string, error) {
	reached, err := parseAddress(s.Address)
	if err != nil {
		return "", err
	}
	if port := dial.OwnPort(settings); port != s.Port {
		reached.Port = port
	}
	return announced(settings, reached.String())
}

// shard returns the record in Topology, or nil.
func (s state) shard() *topology.Shard {
	logic, err := s.logic()
	if err != nil {
		return nil // parseState lets no such state through
	}
	return logic.Remembered()
}

func (s state) logic() (*topology.Member, error) {
	return topology.NewMember(topology.MemberConfig{ID: s.ID, Shard: s.Charter.Shard, Run: 1}, s.Topology, topology.Moment{})
}

func standsAlone(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, stateDir, aloneName))
	return err == nil
}

func markAlone(dir string) error {
	if standsAlone(dir) {
		return nil
	} else if err := makeStateDir(dir); err != nil {
		return err
	}
	return vfs.Replace(vfs.OS{}, filepath.Join(dir, stateDir, aloneName), bytes.NewReader(nil))
}

// giveUpState returns where the damaged file now is.
func giveUpState(dir string) (string, error) {
	// A mark from before the membership must not come into force.
	if err := os.Remove(filepath.Join(dir, stateDir, aloneName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	kept := filepath.Join(dir, stateDir, unseatedName)
	if err := os.Rename(statePath(dir), kept); err != nil {
		return "", err
	}
	return kept, vfs.OS{}.SyncDir(StateDir(dir))
}

// unseated reports whether a server with no membership has the data of one that it gave up.
func unseated(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, stateDir, unseatedName))
	return err == nil
}

func makeStateDir(dir string) error {
	if err := os.MkdirAll(filepath.Join(dir, stateDir), 0o700); err != nil {
		return err
	}
	return vfs.OS{}.SyncDir(dir)
}

type stateFile struct{ *Stored[state] }

func statePath(dir string) string { return filepath.Join(dir, stateDir, stateName) }

// openState returns nil if the server is in no group.
func openState(dir string) (*stateFile, error) {
	stored, exists, err := OpenStored(dir, stateName, parseState)
	if !exists {
		return nil, err
	}
	return &stateFile{stored}, nil
}

var errLaterFormat = errors.New("a later release wrote it")

func parseState(data []byte) (s state, err error) {
	switch err := json.Unmarshal(data, &s); {
	case s.Format > stateFormat:
		return s, fmt.Errorf("%w: it has format %d, and this release reads only %d", errLaterFormat, s.Format, stateFormat)
	case err != nil:
		return s, err
	case s.Format != stateFormat || s.ID == 0 || s.Charter.Group.ID == 0 || len(s.Charter.Secret) == 0:
		return s, errors.New("it lacks a format, a member or a group")
	}
	_, err = s.logic()
	return s, err
}

func createState(dir string, s state) (*stateFile, error) {
	f := &stateFile{&Stored[state]{path: statePath(dir)}}
	if err := makeStateDir(dir); err != nil {
		return nil, err
	}
	s.Format = stateFormat
	return f, f.update(func(next *state) { *next = s })
}

func (f *stateFile) remove() error {
	if err := os.Remove(f.path); err != nil {
		return err
	}
	return vfs.OS{}.SyncDir(filepath.Dir(f.path))
}

func (f *stateFile) current() state                 { return f.Current() }
func (f *stateFile) update(edit func(*state)) error { return f.Update(edit) }
