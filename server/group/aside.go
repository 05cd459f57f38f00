package group

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/aof"
	"redkite.dev/redkite/server/managed"
)

// setAside has the server restart, and the next start move the files. It is called with mu held.
func (r *Runtime) setAside(why string) error {
	if err := r.parts.Store.Claim(); err != nil {
		return err
	}
	if err := managed.BeginSetAside(r.settings().Dir); err != nil {
		return err
	}
	r.parts.Log.Warn("Restarting to set the files aside", "why", why)
	if m := r.member.Load(); m != nil {
		m.halt() // it must vouch for nothing more with data that is about to go
		<-m.ended
	}
	r.restartSoon()
	return nil
}

func (r *Runtime) finishSetAside() error {
	s := r.settings()
	if !managed.SettingAside(s.Dir) {
		return nil
	}
	if err := r.parts.Store.Claim(); err != nil {
		return err
	}
	aside, err := managed.FinishSetAside(s.Dir, s.AppendDirname, s.AppendFilename, s.DBFilename, stateDir)
	if err != nil {
		return err
	}
	if !superseded(aside, s.MemberName) || mayHoldCuts(filepath.Join(aside, s.AppendDirname)) {
		r.parts.Log.Warn("The files are set aside, and nothing deletes them", "directory", aside)
	} else if aside, err = managed.LetExpire(aside); err == nil {
		r.parts.Log.Info("The files are set aside, and will expire, since other members took their data over", "directory", aside)
	}
	return err
}

// superseded goes by the membership that was set aside with the data. One that cannot be read proves nothing.
func superseded(aside, name string) bool {
	file, _ := openState(aside)
	if file == nil || file.current().Name != name {
		return false
	}
	logic, err := file.current().logic()
	return err == nil && logic.Superseded()
}

// mayHoldCuts reports whether a log's directory may have writes that a repair cut off, which no other member got.
func mayHoldCuts(logDir string) bool {
	entries, err := os.ReadDir(logDir)
	return err != nil && !os.IsNotExist(err) || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasSuffix(e.Name(), aof.CutSuffix) })
}

// expireAside runs until ctx ends.
func (r *Runtime) expireAside(ctx context.Context) {
	for {
		deleted, err := managed.ExpireAside(r.settings().Dir, time.Now())
		for _, path := range deleted {
			r.parts.Log.Info("Deleted files that were set aside, and have expired", "directory", path)
		}
		if err != nil {
			r.parts.Log.Warn("Cannot delete files that have expired, and will try again", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return
		}
	}
}
