package sentinel

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/dial"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/topology"
	"redkite.dev/redkite/server/vfs"
	"redkite.dev/redkite/server/voter"
)

// stateHeader is the first line of a state file: the format's version, and the checksum of the JSON that follows.
const stateHeader = "redkite-sentinel 1 %08x"

// state is what a sentinel keeps of one master.
type state struct {
	Name string
	// Met is the configured address at which the group was met. While that is not the configured
	// address, the group may not be the master's, and the voter does not start.
	Met string
	voter.State
	// Member is the member-name under which an operator's voter wrote this, and Removed says that it has lost its vote.
	Member  string `json:",omitempty"`
	Removed bool   `json:",omitempty"`
	// Settled is the configured values that need not be proposed to the group.
	Settled shared
	// Primary and OwnHost are as last known.
	Primary, OwnHost string
	// Epoch is that of Primary. The record in Voter may be older, since a commit alone is not saved.
	Epoch topology.Epoch
}

// A store is the directory of one sentinel's state.
type store struct {
	files vfs.FS
	dir   string
	lock  io.Closer
}

// openStore keeps the state beside sentinel.conf, because Redis keeps it in there, and dir is often /tmp.
func openStore(files vfs.FS, settings *config.Settings) (*store, error) {
	s := &store{files: files, dir: settings.File + ".state"}
	if settings.MemberName != "" {
		s.dir = settings.Path("redkite-voter")
	} else if settings.File == "" {
		s.dir = settings.Path(fmt.Sprintf("sentinel-%d.state", dial.OwnPort(settings)))
	}
	err := os.Mkdir(s.dir, 0o700) // it holds secrets
	if err == nil || errors.Is(err, fs.ErrExist) {
		err = files.SyncDir(filepath.Dir(s.dir))
	}
	if err == nil {
		s.lock, err = files.Lock(s.dir)
	}
	if err == nil {
		err = s.finishSetAside()
	}
	if err != nil {
		return nil, fmt.Errorf("each sentinel needs a directory of its own for its state, %s: %w", s.dir, err)
	}
	return s, nil
}

// identity returns the id that clients see, which is the configured one or else is made once.
func (s *store) identity(configured string) (string, error) {
	if configured != "" {
		return configured, nil
	}
	path := filepath.Join(s.dir, "myid")
	id, err := vfs.ReadFile(s.files, path)
	if errors.Is(err, fs.ErrNotExist) {
		id = hex.AppendEncode(nil, randomBytes(20))
		err = vfs.Replace(s.files, path, bytes.NewReader(id))
	}
	if err == nil && !wellFormedID.Match(id) {
		err = fmt.Errorf("%s is damaged: remove it", path)
	}
	return string(id), err
}

func randomBytes(n int) []byte {
	data := make([]byte, n)
	rand.Read(data)
	return data
}

func (s *store) path(master string) string {
	digest := sha256.Sum256([]byte(master))
	return filepath.Join(s.dir, fmt.Sprintf("master-%x", digest[:8]))
}

func (s *store) load(master string) (state, error) {
	data, err := vfs.ReadFile(s.files, s.path(master))
	if errors.Is(err, fs.ErrNotExist) {
		return state{Name: master}, nil
	} else if err != nil {
		return state{}, err
	}
	st, err := decodeState(data)
	if err != nil {
		err = fmt.Errorf("%s, the state of %s: %w", s.path(master), master, err)
	}
	return st, err
}

// setAside moves the state of an operator's voter, if there is one, to a directory beside it.
func (s *store) setAside() error {
	if _, err := s.files.Modified(s.path("")); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := managed.BeginSetAside(s.dir); err != nil {
		return err
	}
	return s.finishSetAside()
}

func (s *store) finishSetAside() error {
	_, err := managed.FinishSetAside(s.dir, filepath.Base(s.path("")))
	return err
}

var errDamaged = errors.New("it is damaged or from a later release; without it this sentinel joins the others as a new one")

func decodeState(data []byte) (st state, err error) {
	header, body, _ := bytes.Cut(data, []byte("\n"))
	if string(header) != fmt.Sprintf(stateHeader, crc32.ChecksumIEEE(body)) {
		return st, errDamaged
	}
	err = json.Unmarshal(body, &st)
	return st, err
}

func (s *store) save(st state) error {
	body, err := json.Marshal(st)
	if err != nil {
		return err
	}
	data := fmt.Appendf(nil, stateHeader+"\n%s", crc32.ChecksumIEEE(body), body)
	return vfs.Replace(s.files, s.path(st.Name), bytes.NewReader(data))
}
