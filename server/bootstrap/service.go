// Package bootstrap replaces a shard's data with what a bucket holds, or what another Redis has.
//
// The data comes in through the primary's journal, so it is logged and replicated like any write. A load
// begins by emptying the shard and keeps no state, so any primary can start it again at any time.
//
// # Invariants
//
//   - While a server is held, no client writes, and nothing expires or is evicted. A hold outlives a restart.
//   - A load is Loaded only when all of it is committed, and only for as long as its server stays the primary.
//   - A command that cannot be applied ends the load. Nothing is skipped.
package bootstrap

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"sync"
	"syscall"
	"time"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/backup"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/vfs"
)

const holdFile = "redkite-load.json"

const (
	errRestoring resp.Error = "LOADING The data is being restored from a backup"
	errImporting resp.Error = "READONLY The data is being imported from another server, which takes the writes until the cut-over"
)

// A hold is the record in holdFile.
type hold struct {
	admin.HoldOrder
	Released bool `json:"released,omitempty"`
	// Keeping says that the data has yet to be saved, and Kept where it was.
	Keeping bool   `json:"keeping,omitempty"`
	Kept    string `json:"kept,omitempty"`
	// KeptUntil is set at the release.
	KeptUntil time.Time `json:"keptUntil,omitzero"`
}

func (h hold) inForce() bool { return h.ID != "" && !h.Released }

// Service answers the Ops of loads.
type Service struct {
	backup.Parts
	files vfs.FS
	ctx   context.Context
	stop  context.CancelFunc

	// mu is held while an Op waits for the keyspace or the disk.
	mu      sync.Mutex
	hold    hold
	keeping chan error // yields once the data has been saved, or nil while that is not under way
	job     *job
}

// New adds the Ops to a Mux, and takes up a stored hold. It is called before the data is loaded.
func New(parts backup.Parts, files vfs.FS, mux *admin.Mux) (*Service, error) {
	s := &Service{Parts: parts, files: files}
	s.ctx, s.stop = context.WithCancel(context.Background())
	stored, err := vfs.ReadFile(files, s.path(holdFile))
	if err == nil {
		err = json.Unmarshal(stored, &s.hold)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", s.path(holdFile), err)
	}
	s.enforce()
	handle(s, mux, admin.DescribeLoad, func(admin.None) error { return nil })
	handle(s, mux, admin.Hold, s.takeHold)
	handle(s, mux, admin.Load, s.load)
	handle(s, mux, admin.Release, s.release)
	go s.expireReplaced()
	return s, nil
}

func handle[Order any](s *Service, mux *admin.Mux, op admin.Op[Order, admin.LoadState], act func(Order) error) {
	op.Handle(mux, func(_ context.Context, order Order) (admin.LoadState, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		err := act(order)
		return s.state(), err
	})
}

// Close ends what is under way.
func (s *Service) Close() { s.stop() }

func (s *Service) path(name string) string { return s.Engine.Config.Current().Path(name) }

func (s *Service) state() admin.LoadState {
	state := admin.LoadState{ID: s.hold.ID, Kept: s.hold.Kept, Offset: s.Replication.Status().Offset}
	switch {
	case s.hold.ID == "":
	case s.hold.Released:
		state.Stage = admin.Released
	case s.hold.Keeping:
		state.Stage = admin.Keeping
	case s.job == nil:
		state.Stage = admin.Held
	default:
		s.job.describe(&state)
	}
	return state
}

func (s *Service) record(h hold) error {
	encoded, err := json.Marshal(h)
	if err == nil {
		err = s.Store.Claim()
	}
	if err == nil {
		err = vfs.Replace(s.files, s.path(holdFile), bytes.NewReader(encoded))
	}
	if err == nil {
		s.hold = h
		s.enforce()
	}
	return err
}

func (s *Service) enforce() {
	s.Engine.Keyspace.Access().Exclusively(func(tx *keyspace.Tx) {
		if tx.SetPassive(keyspace.WhileBeingFilled, s.hold.inForce()); !s.hold.inForce() {
			s.Engine.Allow(command.IsBeingFilled)
			return
		}
		refusal := command.Refusal{With: command.Write | command.ReadOnly, Err: errRestoring}
		if s.hold.Readable {
			refusal = command.Refusal{With: command.Write, Err: errImporting}
		}
		s.Engine.Refuse(command.IsBeingFilled, refusal)
		// A client that waits in BLPOP would otherwise take what is loaded.
		for _, client := range s.Engine.Sessions() {
			if client.Role == command.Client && !strings.EqualFold(client.LastCommand(), admin.Command) {
				client.Unblock(tx, refusal.Err)
			}
		}
	})
}

func (s *Service) takeHold(order admin.HoldOrder) error {
	if err := backup.CheckName("load", order.ID); err != nil {
		return err
	}
	if order.ID != s.hold.ID || s.hold.inForce() && order.Readable != s.hold.Readable {
		next := hold{HoldOrder: order, Keeping: order.Keep}
		if s.hold.inForce() { // what it has now is half a load, unless that never began
			next.Keeping, next.Kept = s.hold.Keeping, s.hold.Kept
		}
		s.dropJob()
		if err := s.record(next); err != nil {
			return err
		}
		s.Log.Info("Refusing clients until the data has been loaded", "load", order.ID)
	}
	if s.hold.Keeping {
		return s.keep()
	}
	return nil
}

// keep starts to save the data that is to be replaced, or sees whether that is over.
func (s *Service) keep() error {
	path := s.path(replacedPrefix + s.hold.ID + replacedSuffix)
	if s.keeping == nil {
		if err := s.Engine.Refused(command.IsLoading); err != nil {
			return admin.TryAgain.Errorf("%v", err)
		}
		saved := make(chan error, 1)
		s.keeping = saved
		go func() { saved <- s.save(path) }()
	}
	select {
	case err := <-s.keeping:
		if s.keeping = nil; err != nil {
			return fmt.Errorf("cannot save the data that is to be replaced: %w", err)
		}
		if _, err := s.files.Modified(path); err != nil {
			return nil // it was saved for an earlier hold, and will be again
		}
		next := s.hold
		next.Keeping, next.Kept = false, path
		s.Log.Info("Saved the data that is to be replaced", "file", path)
		return s.record(next)
	default:
		return nil
	}
}

// save leaves one earlier file, which has the original data if this restore corrects another. That goes too if
// there is no room for both.
func (s *Service) save(path string) error {
	if err := s.trimReplaced(1); err != nil {
		return err
	}
	if err := s.saveSnapshot(path); !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, syscall.EDQUOT) {
		return err
	}
	if err := s.trimReplaced(0); err != nil {
		return err
	}
	return s.saveSnapshot(path)
}

func (s *Service) saveSnapshot(path string) error {
	var snapshot *rdb.Snapshot
	err := rdb.WhenIdle(s.ctx, s.Engine.Keyspace, func(tx *keyspace.Tx) (err error) {
		snapshot, err = rdb.Begin(tx, rdb.Extras{Functions: s.Functions.Libraries(tx)})
		return err
	})
	if err == nil {
		_, err = aof.SaveFile(s.ctx, s.files, path, snapshot, func() int64 { return math.MaxInt64 })
	}
	return err
}

func (s *Service) release(order admin.ReleaseOrder) error {
	switch {
	case s.hold.ID == order.ID && s.hold.Released:
		return nil
	case s.hold.ID != order.ID && s.hold.inForce():
		return fmt.Errorf("this server is held for the load %s", s.hold.ID)
	}
	if err := backup.CheckName("load", order.ID); err != nil {
		return err
	}
	s.dropJob()
	s.Log.Info("Serving clients again", "load", order.ID)
	released := hold{HoldOrder: admin.HoldOrder{ID: order.ID}, Released: true, Kept: s.hold.Kept}
	if released.Kept != "" {
		released.KeptUntil = time.Now().Add(replacedLasts).UTC()
	}
	return s.record(released)
}
