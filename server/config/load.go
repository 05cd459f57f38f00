package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"redkite.dev/redkite/server/words"
)

// maxIncludes bounds the files that one configuration may include.
const maxIncludes = 1000

// Load reads redis-server's command line, without the program's name:
//
//	[FILE] [--NAME VALUE...]... [--sentinel] [-]
//
// The environment comes first, then the file, then stdin if the first or last argument is "-", then the options.
func Load(args []string, stdin io.Reader) (*Store, error) {
	l := newLoader(slices.Contains(args, "--sentinel"))
	if err := l.readEnvironment(); err != nil {
		return nil, err
	}
	fromStdin := false
	if len(args) > 0 && args[len(args)-1] == "-" {
		fromStdin, args = true, args[:len(args)-1]
	} else if len(args) > 0 && args[0] == "-" {
		fromStdin, args = true, args[1:]
	}
	if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		l.settings.File, args = l.settings.Path(args[0]), args[1:]
		if err := l.readFile(l.settings.File); err != nil {
			return nil, err
		}
	}
	if fromStdin {
		text, err := words.ReadText(stdin)
		if err != nil {
			return nil, fmt.Errorf("standard input: %w", err)
		}
		if err := l.readLines("standard input", words.Lines(text)); err != nil {
			return nil, err
		}
	}
	if err := l.readOptions(args); err != nil {
		return nil, err
	}
	if l.settings.MemberName != "" && (fromStdin || l.settings.Daemonize) {
		return nil, errors.New("a server with a member-name restarts in place, so it can neither daemonize nor read its settings from standard input")
	}
	if err := l.settings.validate(); err != nil {
		return nil, err
	}
	return NewStore(l.settings), nil
}

// validate checks what no single line shows.
func (s *Settings) validate() error {
	info, err := os.Stat(s.Dir)
	switch {
	case err != nil:
		return fmt.Errorf("dir: %w", err)
	case !info.IsDir():
		return fmt.Errorf("dir: %s is not a directory", s.Dir)
	case s.ClusterEnabled && s.ReplicaOf.Host != "":
		return errors.New("replicaof directive not allowed in cluster mode")
	case s.ACLFile != "" && len(s.Users) > 0:
		return fmt.Errorf("%s: users come either from aclfile or from user lines, not from both", s.Users[0].Where)
	case s.RequirePass != "" && s.RequirePassFile != "":
		return errors.New("give either requirepass or requirepass-file, not both")
	}
	return nil
}

// loader applies lines to a Settings that is not yet published.
type loader struct {
	settings *Settings
	table    *table
	reading  []string // the files that are open, outermost first
	included int
	sawSave  bool
}

func newLoader(sentinel bool) *loader {
	s := Default()
	if sentinel {
		s.Sentinel, s.Port, s.ProtectedMode = true, 26379, false
	}
	return &loader{settings: s, table: declare(s)}
}

func (l *loader) readFile(path string) error {
	if slices.Contains(l.reading, path) {
		return fmt.Errorf("%s includes itself", path)
	}
	if l.included++; l.included > maxIncludes {
		return fmt.Errorf("more than %d files are included", maxIncludes)
	}
	text, err := words.ReadFile(path)
	if err != nil {
		return fmt.Errorf("can't read config file %s: %w", path, err)
	}
	l.reading = append(l.reading, path)
	defer func() { l.reading = l.reading[:len(l.reading)-1] }()
	return l.readLines(path, words.Lines(text))
}

func (l *loader) readLines(source string, lines []string) error {
	for i, line := range lines {
		if words.IsComment(line) {
			continue
		}
		where := fmt.Sprintf("%s:%d", source, i+1)
		args, err := words.SplitString(line)
		if err != nil {
			return fmt.Errorf("%s: %w", where, err)
		}
		if err := l.apply(where, args); err != nil {
			return err
		}
	}
	return nil
}

// readOptions takes each "--name" and the arguments up to the next as one line.
// The first value may itself start with "--", and "--name value" may be one argument.
func (l *loader) readOptions(args []string) error {
	isOption := func(arg string) bool { return strings.HasPrefix(arg, "--") }
	for len(args) > 0 {
		line, err := words.SplitString(strings.TrimPrefix(args[0], "--"))
		if !isOption(args[0]) || err != nil || len(line) == 0 {
			return errors.New("command line: after the file, each setting is written --NAME VALUE")
		}
		args = args[1:]
		bare := len(line) == 1 && (len(args) == 0 || isOption(args[0]))
		switch {
		case bare && line[0] == "sentinel":
			continue
		case bare && strings.EqualFold(line[0], "save"):
			line = append(line, "")
		}
		for len(args) > 0 && (len(line) == 1 || !isOption(args[0])) {
			line, args = append(line, args[0]), args[1:]
		}
		if err := l.apply("command line", line); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) apply(where string, line []string) error {
	name := strings.ToLower(line[0])
	if err := l.applyDirective(name, Directive{Args: line[1:], Where: where}); err != nil {
		return fmt.Errorf("%s: %s: %w", where, words.Quote(words.Name(name)), err)
	}
	return nil
}

func (l *loader) applyDirective(name string, line Directive) error {
	s, args := l.settings, line.Args
	switch name {
	case "loadmodule":
		return errors.New("modules cannot be loaded; Bloom filters are built in")
	case "include":
		if len(args) != 1 {
			return errArgumentCount
		}
		return l.include(s.Path(args[0]))
	case "rename-command":
		return collect(&s.RenameCommands, line, len(args) == 2)
	case "user":
		return collect(&s.Users, line, len(args) > 0)
	case "sentinel":
		if !s.Sentinel {
			return errors.New("sentinel directive while not in sentinel mode")
		}
		return collect(&s.SentinelLines, line, len(args) > 0)
	}
	d := l.table.find(name)
	if d == nil {
		return errors.New("unknown directive")
	}
	earlier := s.Save
	if err := d.setWords(args); err != nil {
		return err
	}
	s.AppendOnlyGiven = s.AppendOnlyGiven || name == "appendonly"
	if name == "save" {
		// The first line replaces the default rules; later ones add to it, or empty it.
		if l.sawSave && len(s.Save) > 0 {
			s.Save = append(earlier, s.Save...)
		}
		l.sawSave = true
	}
	return nil
}

func collect(list *[]Directive, line Directive, wellFormed bool) error {
	if !wellFormed {
		return errArgumentCount
	}
	*list = append(*list, line)
	return nil
}

// include reads one file, or all that a pattern matches, in the order of their names.
func (l *loader) include(pattern string) error {
	if _, err := os.Stat(pattern); err == nil || !strings.ContainsAny(pattern, "*?[") {
		return l.readFile(pattern)
	}
	paths, err := filepath.Glob(pattern)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := l.readFile(path); err != nil {
			return err
		}
	}
	return nil
}
