package acl

import (
	"maps"
	"slices"
	"strings"
)

const (
	errSyntax         = refusal("Syntax error")
	errUnknownCommand = refusal("Unknown command or category name in ACL")
	errAfterAllKeys   = refusal("Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. Try 'resetkeys' to start with an empty list of patterns")
	errAfterAllChans  = refusal("Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. Try 'resetchannels' to start with an empty list of channels")
)

// selector is one set of commands, with the keys and channels that they may use.
type selector struct {
	allowed     []bool           // by command id
	firstArgs   map[int][]string // for a command that is not allowed otherwise
	commandText []string         // the rules that still matter, starting from +@all or -@all

	allKeys     bool
	keys        []keyPattern
	allChannels bool
	channels    [][]byte
}

type keyPattern struct {
	pattern []byte
	access  Access
}

func newSelector(t *commandTable, allChannels bool) *selector {
	s := &selector{allChannels: allChannels}
	s.resetCommands(t, false)
	return s
}

func (s *selector) clone() *selector {
	c := *s
	c.allowed, c.commandText = slices.Clone(s.allowed), slices.Clone(s.commandText)
	c.keys, c.channels, c.firstArgs = slices.Clone(s.keys), slices.Clone(s.channels), maps.Clone(s.firstArgs)
	return &c
}

// hasSpace reports whether s could not be written as one word of an ACL file.
func hasSpace(s string) bool { return strings.ContainsAny(s, " \t\n\v\f\r\x00") }

func (s *selector) apply(t *commandTable, rule string) error {
	switch lower := strings.ToLower(rule); {
	case rule == "":
		return errSyntax
	case lower == "allkeys" || rule == "~*" || lower == "resetkeys":
		s.allKeys, s.keys = lower != "resetkeys", nil
	case lower == "allchannels" || rule == "&*" || lower == "resetchannels":
		s.allChannels, s.channels = lower != "resetchannels", nil
	case lower == "allcommands" || lower == "+@all":
		s.resetCommands(t, true)
	case lower == "nocommands" || lower == "-@all":
		s.resetCommands(t, false)
	case rule[0] == '~' || rule[0] == '%':
		return s.addKeys(rule)
	case rule[0] == '&':
		return s.addChannels(rule[1:])
	case rule[0] == '+' || rule[0] == '-':
		if err := s.changeCommands(t, lower[1:], rule[0] == '+'); err != nil {
			return err
		}
		s.commandText = slices.DeleteFunc(s.commandText, func(old string) bool {
			return old[1:] == lower[1:] || strings.HasPrefix(old[1:], lower[1:]+"|")
		})
		s.commandText = append(s.commandText, lower)
	default:
		return errSyntax
	}
	return nil
}

var accessPrefixes = map[string]Access{"": ReadWrite, "%R": ReadAccess, "%W": WriteAccess, "%RW": ReadWrite, "%WR": ReadWrite}

func (s *selector) addKeys(rule string) error {
	if s.allKeys {
		return errAfterAllKeys
	}
	prefix, pattern, _ := strings.Cut(rule, "~")
	access, ok := accessPrefixes[strings.ToUpper(prefix)]
	if !ok || hasSpace(pattern) {
		return errSyntax
	}
	if i := slices.IndexFunc(s.keys, func(k keyPattern) bool { return string(k.pattern) == pattern }); i >= 0 {
		s.keys[i].access |= access
	} else {
		s.keys = append(s.keys, keyPattern{[]byte(pattern), access})
	}
	return nil
}

func (s *selector) addChannels(pattern string) error {
	switch {
	case s.allChannels:
		return errAfterAllChans
	case hasSpace(pattern):
		return errSyntax
	case !slices.ContainsFunc(s.channels, func(old []byte) bool { return string(old) == pattern }):
		s.channels = append(s.channels, []byte(pattern))
	}
	return nil
}

func (s *selector) resetCommands(t *commandTable, allow bool) {
	s.allowed, s.firstArgs = slices.Repeat([]bool{allow}, len(t.commands)), map[int][]string{}
	if s.commandText = []string{"-@all"}; allow {
		s.commandText[0] = "+@all"
	}
}

// changeCommands applies "@category", "command", "command|subcommand" or "command|first-arg".
func (s *selector) changeCommands(t *commandTable, name string, allow bool) error {
	set := func(id int) {
		s.allowed[id] = allow
		delete(s.firstArgs, id)
	}
	if name, ok := strings.CutPrefix(name, "@"); ok {
		category, ok := ParseCategory(name)
		if !ok {
			return errUnknownCommand
		}
		for id, c := range t.commands {
			if c.Categories&category != 0 {
				set(id)
			}
		}
		return nil
	}
	if id, ok := t.ids[name]; ok {
		set(id)
		for _, sub := range t.subcommands[name] {
			set(sub)
		}
		return nil
	}
	bar := strings.LastIndexByte(name, '|')
	if bar < 0 || !allow {
		return errUnknownCommand
	}
	command, arg := name[:bar], name[bar+1:]
	id, ok := t.ids[command]
	switch {
	case !ok:
		return errUnknownCommand
	case strings.Contains(command, "|"):
		return refusal("Allowing first-arg of a subcommand is not supported")
	case arg == "" || hasSpace(arg):
		return errSyntax
	case t.subcommands[command] != nil:
		return errUnknownCommand
	case !slices.Contains(s.firstArgs[id], arg):
		s.firstArgs[id] = append(slices.Clip(s.firstArgs[id]), arg)
	}
	return nil
}

func (s *selector) keyRules() []string {
	if s.allKeys {
		return []string{"~*"}
	}
	var rules []string
	for _, k := range s.keys {
		prefix := [...]string{ReadAccess: "%R~", WriteAccess: "%W~", ReadWrite: "~"}[k.access]
		rules = append(rules, prefix+string(k.pattern))
	}
	return rules
}

func (s *selector) channelRules() []string {
	if s.allChannels {
		return []string{"&*"}
	}
	var rules []string
	for _, pattern := range s.channels {
		rules = append(rules, "&"+string(pattern))
	}
	return rules
}

// rules returns rules that make an equal selector from a new one.
func (s *selector) rules() []string {
	rules := s.keyRules()
	if slices.Contains(rules, "~*") {
		// %RW~* reads as ~*, after which Redis takes no other pattern; none would add anything.
		rules = []string{"~*"}
	}
	if !s.allChannels {
		rules = append(rules, "resetchannels")
	}
	return slices.Concat(rules, s.channelRules(), s.commandText)
}
