package auth

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/words"
)

// pollInterval is how often password files are read.
const pollInterval = time.Second

// Poll calls refresh at each interval until ctx ends, and warns of the first of each run of failures. Polling
// works on every file system, and through the symbolic links that Kubernetes swaps in a Secret volume.
func Poll(ctx context.Context, interval time.Duration, log *slog.Logger, warning string, refresh func() error) {
	failing := false
	for tick := time.Tick(interval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		err := refresh()
		if err != nil && !failing {
			log.Warn(warning, "error", err)
		}
		failing = err != nil
	}
}

// passwordFile is a file that holds one password, which may be replaced.
type passwordFile struct {
	setting, path string
	install       func(password string, others ...string)
	log           *slog.Logger

	current string
	retired map[string]time.Time // when each earlier password was replaced
}

// refresh installs the file's password, and those replaced less than overlap ago.
func (f *passwordFile) refresh(overlap time.Duration) (changed bool, err error) {
	text, err := words.ReadFile(f.path)
	password := strings.TrimRight(text, "\r\n")
	switch {
	case err != nil:
		err = fmt.Errorf("%s: %w", f.setting, err)
	case password == "":
		err = fmt.Errorf("%s: %s is empty", f.setting, f.path)
	case f.current == "":
		f.current, f.retired, changed = password, map[string]time.Time{}, true
	case f.current != password:
		f.retired[f.current] = time.Now()
		f.current, changed = password, true
	}
	if changed && (strings.TrimSpace(password) != password || strings.Contains(password, "\n")) {
		f.log.Warn("the password has blanks at an end or spans lines, and clients must send those too", "setting", f.setting)
	}
	var others []string
	before := len(f.retired)
	for old, since := range f.retired {
		if time.Since(since) < overlap {
			others = append(others, old)
		} else {
			delete(f.retired, old)
		}
	}
	if changed || len(others) != before {
		f.install(f.current, others...)
	}
	return changed, err
}

func (f *passwordFile) follow(ctx context.Context, store *config.Store) {
	Poll(ctx, pollInterval, f.log, "keeping the present password", func() error {
		overlap := store.Current().PassFileOverlap
		changed, err := f.refresh(overlap)
		if changed {
			f.log.Info("password changed", "setting", f.setting, "overlap", overlap)
		}
		return err
	})
}
