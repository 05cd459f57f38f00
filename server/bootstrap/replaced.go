package bootstrap

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"redkite.dev/redkite/server/backup"
)

const (
	replacedPrefix, replacedSuffix = "replaced-", ".rdb"
	// replacedLasts is how long after a restore the data that it and earlier ones replaced is kept.
	replacedLasts = 7 * 24 * time.Hour
)

// trimReplaced removes the files of replaced data, but for the newest few.
func (s *Service) trimReplaced(spare int) error {
	dir := s.Engine.Config.Current().Dir
	names, err := s.files.List(dir)
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasPrefix(name, replacedPrefix) || !strings.HasSuffix(name, replacedSuffix) || name == s.Engine.Config.Current().DBFilename
	})
	saved := map[string]time.Time{}
	for _, name := range names {
		if saved[name], err = s.files.Modified(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	slices.SortFunc(names, func(a, b string) int { return saved[b].Compare(saved[a]) })
	for _, name := range names[min(spare, len(names)):] {
		if err := s.files.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		s.Log.Warn("Removed data that an earlier restore replaced", "file", name)
	}
	return nil
}

// expireReplaced runs until the Service is closed.
func (s *Service) expireReplaced() {
	for pause := time.Second; backup.Sleep(s.ctx, pause) == nil; pause = time.Hour {
		s.mu.Lock()
		err := s.expire()
		if s.mu.Unlock(); err != nil {
			s.Log.Warn("Cannot remove the data that a restore replaced, and will try again", "error", err)
		}
	}
}

// expire is called with mu held. A hold that is in force has no time set.
func (s *Service) expire() error {
	if s.hold.KeptUntil.IsZero() || time.Now().Before(s.hold.KeptUntil) {
		return nil
	}
	if err := s.Store.Claim(); err != nil {
		return err
	}
	if err := s.trimReplaced(0); err != nil {
		return err
	}
	next := s.hold
	next.Kept, next.KeptUntil = "", time.Time{}
	return s.record(next)
}
