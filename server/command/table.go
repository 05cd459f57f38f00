package command

import (
	"fmt"
	"slices"
	"strings"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/resp"
)

// Table is a server's commands. It does not change once the server has started.
type Table struct {
	all     []*Spec // by ID, subcommands too
	byName  index
	renamed index // the declared names, which the journal uses whatever clients have to say
}

// An index is an open-addressed table that is quick to hash a short name in any letter case.
type index [2048]named

type named struct {
	name string
	spec *Spec
}

func (x *index) slot(name []byte) *named {
	if len(name) == 0 {
		return new(named)
	}
	const lower = 0x20
	hash := uint(len(name))*1021 + uint(name[0]|lower)*131 + uint(name[len(name)/2]|lower)*37 + uint(name[len(name)-1]|lower)
	for ; ; hash++ {
		if slot := &x[hash%uint(len(x))]; slot.name == "" || Is(name, slot.name) {
			return slot
		}
	}
}

func (x *index) set(name string, spec *Spec) { *x.slot([]byte(name)) = named{name, spec} }

// Is reports whether an argument is a word, in any letter case.
func Is(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, c := range arg {
		if w := word[i]; c != w && (c^w != 0x20 || (c|0x20)-'a' > 'z'-'a') {
			return false
		}
	}
	return true
}

// NewTable returns a table of the families' commands.
func NewTable(families ...Family) *Table {
	t := new(Table)
	for _, family := range families {
		for i := range family.Specs {
			spec := &family.Specs[i]
			if t.byName.slot([]byte(spec.Name)).spec != nil {
				panic("command: " + spec.Name + " is declared twice")
			}
			t.add(spec, family.Group)
			t.byName.set(spec.Name, spec)
		}
	}
	t.renamed = t.byName
	return t
}

func (t *Table) add(s *Spec, group string) {
	s.ID, s.Group, s.ACL = len(t.all), group, s.ACL|s.impliedCategories()
	t.all = append(t.all, s)
	if fixed, all := s.FixedKeys(); !all {
		s.Flags |= MovableKeys
	} else if len(s.Keys) > 0 && s.Keys[0].Flags&NotKey == 0 && s.FindKeys == nil {
		s.firstKeys = fixed
	}
	if s.Flags&Fast != 0 {
		s.Flags |= Quick
	}
	if len(s.Subcommands) > 0 && s.subcommand([]byte("help")) == nil {
		s.Subcommands = append(slices.Clip(s.Subcommands), helpFor(s))
	}
	for i := range s.Subcommands {
		sub := &s.Subcommands[i]
		sub.Name, sub.Container = s.Name+"|"+sub.Name, s
		t.add(sub, group)
	}
}

// helpFor declares a container's HELP, in the categories that all of its subcommands share.
func helpFor(container *Spec) Spec {
	shared := acl.AllCategories &^ acl.Dangerous
	for _, sub := range container.Subcommands {
		shared &= sub.ACL
	}
	return Spec{Name: "help", Arity: 2, Flags: Loading | Stale, ACL: shared, Summary: "Lists the subcommands.", Run: container.Help}
}

// Help is the Handler that lists a container's subcommands.
func (s *Spec) Help(c *Call) error {
	c.Reply.Array(1 + 2*len(s.Subcommands))
	c.Reply.Status(strings.ToUpper(s.Name) + " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:")
	for _, sub := range s.Subcommands {
		c.Reply.Status(strings.TrimSpace(strings.ToUpper(sub.ShortName()) + " " + sub.Syntax))
		c.Reply.Status("    " + sub.Summary)
	}
	return nil
}

// ShortName is Name without the container's.
func (s *Spec) ShortName() string {
	if s.Container == nil {
		return s.Name
	}
	return s.Name[len(s.Container.Name)+1:]
}

func (s *Spec) subcommand(name []byte) *Spec {
	for i := range s.Subcommands {
		if sub := &s.Subcommands[i]; Is(name, sub.ShortName()) {
			return sub
		}
	}
	return nil
}

// Rename has clients call a command by another name, or with an empty one not at all.
func (t *Table) Rename(from, to string) error {
	slot := t.renamed.slot([]byte(from))
	spec := slot.spec
	if spec == nil {
		return fmt.Errorf("no such command %q", from)
	}
	if slot.spec = nil; to == "" {
		return nil
	}
	if t.renamed.slot([]byte(to)).spec != nil {
		return fmt.Errorf("the new name of %q is taken", from)
	}
	t.renamed.set(to, spec)
	return nil
}

// All returns every command and subcommand, by ID.
func (t *Table) All() []*Spec { return t.all }

// Offered is All without those that rename-command removed or hid under another name.
func (t *Table) Offered() []*Spec {
	return slices.DeleteFunc(slices.Clone(t.all), func(s *Spec) bool { return t.Find([]byte(s.Name)) != s })
}

// Declared returns the command with a name, whatever rename-command did to it.
func (t *Table) Declared(name string) *Spec { return t.byName.slot([]byte(name)).spec }

// Find returns the command that clients call by a name such as "GET" or "config|get", or nil.
func (t *Table) Find(name []byte) *Spec {
	if bar := slices.Index(name, '|'); bar >= 0 {
		if container := t.Find(name[:bar]); container != nil {
			return container.subcommand(name[bar+1:])
		}
		return nil
	}
	return t.renamed.slot(name).spec
}

// Resolve returns the command of a client's request. With the wrong number of arguments it returns both
// the command and an error.
func (t *Table) Resolve(args [][]byte) (*Spec, error) { return t.renamed.resolve(args) }

// ResolveOriginal is Resolve by the names that commands have in the journal, whatever they were renamed to.
func (t *Table) ResolveOriginal(args [][]byte) (*Spec, error) { return t.byName.resolve(args) }

func (x *index) resolve(args [][]byte) (*Spec, error) {
	spec := x.slot(args[0]).spec
	if spec == nil {
		return nil, unknownCommand(args)
	}
	if len(spec.Subcommands) > 0 && len(args) > 1 {
		if spec = spec.subcommand(args[1]); spec == nil {
			return nil, resp.Errorf("ERR unknown subcommand '%s'. Try %s HELP.", Excerpt(args[1], 128), strings.ToUpper(string(args[0])))
		}
	}
	if !spec.accepts(len(args)) {
		return spec, WrongArity(spec.Name)
	}
	return spec, nil
}

func unknownCommand(args [][]byte) error {
	const maxQuoted = 128
	text := "ERR unknown command '" + Excerpt(args[0], maxQuoted) + "'"
	if len(args) == 1 {
		return resp.Error(text)
	}
	var quoted string
	for _, arg := range args[1:] {
		if len(quoted) >= maxQuoted {
			break
		}
		quoted += "'" + Excerpt(arg, maxQuoted-len(quoted)) + "' "
	}
	return resp.Error(text + ", with args beginning with: " + quoted)
}

// Excerpt returns an argument as Redis's errors quote it: up to a zero byte, and at most limit bytes.
func Excerpt(arg []byte, limit int) string {
	text, _, _ := strings.Cut(string(arg[:min(len(arg), limit)]), "\x00")
	return text
}

// ACLCommands returns what ACL rules need to know of the table.
func (t *Table) ACLCommands() []acl.Command {
	commands := make([]acl.Command, len(t.all))
	for id, s := range t.all {
		commands[id] = acl.Command{Name: s.Name, Categories: s.ACL, Open: s.Flags&NoAuth != 0}
	}
	return commands
}
