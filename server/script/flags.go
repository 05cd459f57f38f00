package script

import (
	"slices"
	"strings"

	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/words"
)

// Flags are what a script or a function declares about itself.
type Flags uint8

// The flags, in the order of flagNames.
const (
	NoWrites Flags = 1 << iota
	AllowOOM
	AllowStale
	NoCluster
	AllowCrossSlotKeys
	// Undeclared marks a script with no shebang, of which nothing is known until it calls a command.
	Undeclared
)

var flagNames = []string{"no-writes", "allow-oom", "allow-stale", "no-cluster", "allow-cross-slot-keys"}

func flagNamed(name string) (Flags, bool) {
	i := slices.Index(flagNames, name)
	if i < 0 {
		return 0, false
	}
	return 1 << i, true
}

// Names lists the flags as a script spells them.
func (f Flags) Names() (names []string) {
	for i, name := range flagNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

const shebang = "#!"

// cutShebang splits source before the end of its first line, so that the body keeps its line numbers.
func cutShebang(source string) (line, body string, ok bool) {
	line, _, ok = strings.Cut(source, "\n")
	return line, source[len(line):], ok
}

// parseScript reads the "#!lua flags=a,b" that a script may start with.
func parseScript(source string) (flags Flags, body string, err error) {
	if !strings.HasPrefix(source, shebang) {
		return Undeclared, source, nil
	}
	line, body, ok := cutShebang(source)
	if !ok {
		return 0, "", resp.Error("ERR Invalid script shebang")
	}
	parts, err := words.SplitString(line)
	if err != nil {
		return 0, "", resp.Error("ERR Invalid engine in script shebang")
	}
	if parts[0] != shebang+"lua" {
		return 0, "", resp.Errorf("ERR Unexpected engine in script shebang: %s", parts[0])
	}
	for _, option := range parts[1:] {
		list, ok := strings.CutPrefix(option, "flags=")
		if !ok {
			return 0, "", resp.Errorf("ERR Unknown lua shebang option: %s", option)
		}
		for name := range strings.SplitSeq(list, ",") {
			flag, ok := flagNamed(name)
			if !ok && list != "" {
				return 0, "", resp.Errorf("ERR Unexpected flag in script shebang: %s", name)
			}
			flags |= flag
		}
	}
	return flags, body, nil
}

const errBadName resp.Error = "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least one character long"

func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return name != "" && strings.Trim(name, allowed) == ""
}

// parseLibrary reads the "#!lua name=x" that a library starts with.
func parseLibrary(source string) (name, body string, err error) {
	if !strings.HasPrefix(source, shebang) {
		return "", "", resp.Error("ERR Missing library metadata")
	}
	line, body, ok := cutShebang(source)
	parts, err := words.SplitString(line)
	if !ok || err != nil {
		return "", "", resp.Error("ERR Invalid library metadata")
	}
	named := false
	for _, option := range parts[1:] {
		key, value, ok := strings.Cut(option, "=")
		if !ok || !strings.EqualFold(key, "name") {
			return "", "", resp.Errorf("ERR Invalid metadata value given: %s", option)
		}
		if named {
			return "", "", resp.Error("ERR Invalid metadata value, name argument was given multiple times")
		}
		name, named = value, true
	}
	switch engine := strings.TrimPrefix(parts[0], shebang); {
	case !named:
		return "", "", resp.Error("ERR Library name was not given")
	case !isName(name):
		return "", "", errBadName
	case !strings.EqualFold(engine, "lua"):
		return "", "", resp.Errorf("ERR Engine '%s' not found", engine)
	}
	return name, body, nil
}
