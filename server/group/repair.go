package group

import (
	"context"
	"errors"
	"path/filepath"

	"redkite.dev/redkite/server/admin"
	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/managed"
	"redkite.dev/redkite/server/vfs"
)

// OfferRepair has a Mux answer the Ops of a server whose files are damaged.
func (r *Runtime) OfferRepair(mux *admin.Mux, files vfs.FS) {
	admin.DescribeDamage.Handle(mux, func(context.Context, admin.None) (admin.Damage, error) {
		r.mu.Lock()
		forgotten, cause := r.lostMembership(), r.unloadable
		log, err := r.damagedLog(files)
		if r.mu.Unlock(); forgotten {
			return admin.Damage{File: statePath(r.settings().Dir), Cause: cause.Error(), Repairable: true, Membership: true}, nil
		} else if err != nil {
			return admin.Damage{}, err
		}
		return log.describe()
	})
	admin.Repair.Handle(mux, func(_ context.Context, order admin.RepairOrder) ([]string, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		log, err := r.damagedLog(files)
		switch {
		case order.RunID != r.parts.RunID:
			return nil, managed.ErrOtherRun
		case r.lostMembership():
			return r.repairMembership()
		case err != nil:
			return nil, err
		case !log.damage.Cuttable:
			return nil, admin.Refused.Errorf("nothing that precedes the damage in %s can be loaded alone", log.damage.Path)
		}
		return r.repair(log)
	})
}

// A damagedLog is what a server could not load.
type damagedLog struct {
	aof.Directory
	single bool
	damage *aof.DamageError
}

// damagedLog is called with mu held.
func (r *Runtime) damagedLog(files vfs.FS) (damagedLog, error) {
	damage, found := errors.AsType[*aof.DamageError](r.unloadable)
	switch {
	case r.leaving:
		return damagedLog{}, admin.TryAgain.Errorf("the server is stopping or restarting")
	case r.unloadable == nil && r.ctx == nil:
		return damagedLog{}, errLoading
	case r.unloadable == nil:
		return damagedLog{}, admin.Refused.Errorf("this server has loaded its data, and needs no repair")
	case !found:
		return damagedLog{}, admin.Refused.Errorf("the fault is not damage to a file: %v", r.unloadable)
	}
	settings := r.settings()
	if filepath.Dir(damage.Path) == filepath.Clean(settings.Dir) {
		return damagedLog{aof.Directory{Files: files, Path: settings.Dir, Name: settings.AppendFilename}, true, damage}, nil
	}
	return damagedLog{aof.DirectoryOf(files, settings), false, damage}, nil
}

func (l damagedLog) describe() (admin.Damage, error) {
	described := admin.Damage{File: l.damage.Path, Offset: l.damage.Offset, Cause: l.damage.Cause.Error(), Repairable: l.damage.Cuttable}
	if !described.Repairable {
		return described, nil
	}
	loss, err := l.Weigh(l.damage, l.single)
	described.KeptBytes, described.LostBytes, described.LostCommands = loss.Kept, loss.Bytes, loss.Commands
	return described, err
}

// repair is called with mu held. The group takes the shorter log as it takes one after a crash: the member
// leads only once no other that was in sync can have more.
func (r *Runtime) repair(log damagedLog) ([]string, error) {
	if err := r.parts.Store.Claim(); err != nil {
		return nil, err
	}
	kept, err := log.Cut(log.damage, log.single)
	if err != nil {
		return nil, admin.Refused.Errorf("cannot cut the log: %v", err)
	}
	r.parts.Log.Warn("Cut the log at its damage by order, and restarting", "file", log.damage.Path, "offset", log.damage.Offset, "kept", kept)
	r.restartSoon()
	return kept, nil
}

// lostMembership is called with mu held.
func (r *Runtime) lostMembership() bool {
	return r.damaged && !r.leaving && errors.Is(r.unloadable, errUnreadable)
}

// repairMembership is called with mu held. The group takes a member that remembers no start as one that crashed, and
// its data as older than any other's: it leads only once no other that was in sync can have more.
func (r *Runtime) repairMembership() ([]string, error) {
	if err := r.parts.Store.Claim(); err != nil {
		return nil, err
	}
	kept, err := giveUpState(r.settings().Dir)
	if err != nil {
		return nil, admin.Refused.Errorf("cannot move the membership aside: %v", err)
	}
	r.parts.Log.Warn("Gave the damaged membership up by order, and restarting to take the seat again", "kept", kept)
	r.restartSoon()
	return []string{kept}, nil
}
