package sentinel

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/words"
)

// lines returns the sentinel lines that give the configuration.
func (c *conf) lines() (lines []string) {
	add := func(args ...string) { lines = append(lines, config.Line("sentinel", args...)) }
	for _, o := range fileOptions {
		if value := o.get(c); value != o.get(defaultConf()) {
			add(o.name, value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.masters)) {
		m, initial := c.masters[name], defaultMaster()
		host, port := split(m.address)
		add("monitor", name, host, port, quorumOption.get(&m))
		for _, o := range masterOptions {
			if value := o.get(&m); value != o.get(&initial) {
				add(o.name, name, value)
			}
		}
		for _, replica := range m.knownReplicas {
			host, port := split(replica)
			add("known-replica", name, host, port)
		}
	}
	return lines
}

// write replaces the sentinel lines of sentinel.conf, and keeps all its others.
func (c *conf) write(settings *config.Settings) error {
	if settings.File == "" {
		return config.ErrNoFile
	}
	for _, line := range settings.SentinelLines {
		if !strings.HasPrefix(line.Where, settings.File+":") {
			return fmt.Errorf("the change cannot be saved, since a sentinel line is outside the config file (%s)", line.Where)
		}
	}
	fresh := c.lines()
	if err := readsBack(settings, fresh); err != nil {
		return fmt.Errorf("the sentinel could not start again after this change: %w", err)
	}
	text, err := words.ReadFile(settings.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var lines []string
	for _, line := range words.Lines(text) {
		if args, err := words.SplitString(line); err == nil && len(args) > 0 && strings.EqualFold(args[0], "sentinel") {
			lines, fresh = append(lines, fresh...), nil
		} else {
			lines = append(lines, line)
		}
	}
	return words.WriteFile(settings.File, append(lines, fresh...))
}

func readsBack(settings *config.Settings, lines []string) error {
	written := config.Settings{Dir: settings.Dir}
	for _, line := range lines {
		args, err := words.SplitString(line)
		if err != nil {
			return err
		}
		written.SentinelLines = append(written.SentinelLines, config.Directive{Args: args[1:], Where: settings.File})
	}
	_, err := parseConf(&written)
	return err
}
