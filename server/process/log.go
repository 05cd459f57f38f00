package process

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"log/syslog"
	"os"

	"redkite.dev/redkite/server/config"
)

// levels maps loglevel to slog's. The server has one level below notice, which verbose and debug both show.
var levels = [...]slog.Level{
	config.LogDebug: slog.LevelDebug, config.LogVerbose: slog.LevelDebug, config.LogNotice: slog.LevelInfo,
	config.LogWarning: slog.LevelWarn, config.LogNothing: slog.LevelError + 1,
}

type liveLevel struct{ store *config.Store }

func (l liveLevel) Level() slog.Level { return levels[l.store.Current().LogLevel] }

// NewLogger returns the logger that the settings describe. With no logfile it writes to out.
func NewLogger(store *config.Store, out io.Writer) (*slog.Logger, error) {
	s := store.Current()
	if s.LogFile != "" {
		out = logFile(s.Path(s.LogFile))
		if _, err := out.Write(nil); err != nil {
			return nil, fmt.Errorf("logfile: %w", err)
		}
	}
	handler := func(w io.Writer) slog.Handler {
		options := &slog.HandlerOptions{Level: liveLevel{store}}
		if s.LogFormat == config.LogJSON {
			return slog.NewJSONHandler(w, options)
		}
		return slog.NewTextHandler(w, options)
	}
	if !s.SyslogEnabled {
		return slog.New(handler(out)), nil
	}
	facility := syslog.LOG_USER
	if s.SyslogFacility > 0 {
		facility = syslog.LOG_LOCAL0 + syslog.Priority(s.SyslogFacility-1)*(syslog.LOG_LOCAL1-syslog.LOG_LOCAL0)
	}
	system, err := syslog.New(facility|syslog.LOG_NOTICE, s.SyslogIdent)
	if err != nil {
		log := slog.New(handler(out))
		log.Warn("logging without syslog", "error", err)
		return log, nil
	}
	return slog.New(slog.NewMultiHandler(handler(out), handler(system))), nil
}

// logFile opens its path for each line, so that rotating the log needs no signal.
type logFile string

func (path logFile) Write(line []byte) (int, error) {
	file, err := os.OpenFile(string(path), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return 0, err
	}
	n, err := file.Write(line)
	return n, errors.Join(err, file.Close())
}
