// Package tablecmd is COMMAND, which describes the declarations to clients, and the reference page
// that describes them to people.
package tablecmd

import (
	"slices"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/resp"
)

// Family returns the command.
func Family() command.Family {
	const anyTime, unordered = command.Loading | command.Stale, "nondeterministic_output_order"
	sub := func(name string, arity int, run command.Handler, tips, syntax, summary string) command.Spec {
		return command.Spec{Name: name, Arity: arity, Flags: anyTime, ACL: acl.Connection, Run: run, Tips: tips, Syntax: syntax, Summary: summary}
	}
	describe := new(descriptions).describe
	container := sub("command", -1, describe, unordered, "", "Describes every command.")
	container.Subcommands = []command.Spec{
		sub("count", 2, count, "", "", "Counts the commands."),
		sub("info", -2, describe, unordered, "[name [name ...]]", "Returns commands' arity, flags and keys."),
		sub("docs", -2, document, unordered, "[name [name ...]]", "Returns commands' summaries and arguments."),
		sub("list", -2, list, unordered, "[FILTERBY MODULE name|FILTERBY ACLCAT category|FILTERBY PATTERN pattern]", "Lists the commands' names."),
		sub("getkeys", -3, getKeys(false), "", "command [arg [arg ...]]", "Returns the keys of a request."),
		sub("getkeysandflags", -3, getKeys(true), "", "command [arg [arg ...]]", "Returns the keys of a request, and what it does with them."),
	}
	return command.Family{Group: "server", Specs: []command.Spec{container}}
}

// named returns the commands in the arguments, with nil for an unknown one, or else all of them.
func named(c *command.Call) []*command.Spec {
	table := c.Engine().Table
	if len(c.Args) <= 2 {
		return slices.DeleteFunc(table.Offered(), func(s *command.Spec) bool { return s.Container != nil })
	}
	var specs []*command.Spec
	for _, name := range c.Args[2:] {
		specs = append(specs, table.Find(name))
	}
	return specs
}

func count(c *command.Call) error {
	c.Reply.Int(len(named(c)))
	return nil
}

func list(c *command.Call) error {
	passes := func(*command.Spec) bool { return true }
	switch {
	case len(c.Args) == 2:
	case len(c.Args) != 5 || !c.Is(2, "FILTERBY"):
		return command.ErrSyntax
	case c.Is(3, "MODULE"):
		passes = func(*command.Spec) bool { return false }
	case c.Is(3, "ACLCAT"):
		category, _ := acl.ParseCategory(string(c.Args[4]))
		passes = func(s *command.Spec) bool { return s.ACL&category != 0 }
	case c.Is(3, "PATTERN"):
		if err := command.CheckPatterns(c.Args[4]); err != nil {
			return err
		}
		passes = func(s *command.Spec) bool { return glob.MatchFold(c.Args[4], []byte(s.Name)) }
	default:
		return command.ErrSyntax
	}
	var names []string
	for _, s := range c.Engine().Table.Offered() {
		if passes(s) {
			names = append(names, s.Name)
		}
	}
	c.Reply.Texts(names...)
	return nil
}

func getKeys(withFlags bool) command.Handler {
	return func(c *command.Call) error {
		args := c.Args[2:]
		spec, err := c.Engine().Table.Resolve(args)
		switch {
		case spec == nil:
			return resp.Error("ERR Invalid command specified")
		case !slices.ContainsFunc(spec.Keys, func(k command.KeySpec) bool { return k.Flags&command.NotKey == 0 }):
			return resp.Error("ERR The command has no key arguments")
		case err != nil:
			return resp.Error("ERR Invalid number of arguments specified for command")
		}
		keys := spec.KeyArgs(args, nil)
		if (len(keys) == 0 || spec.Miscounts(args)) && spec.Flags&command.NoMandatoryKeys == 0 {
			return resp.Error("ERR Invalid arguments specified for command")
		}
		c.Reply.Array(len(keys))
		for _, k := range keys {
			if withFlags {
				c.Reply.Array(2)
			}
			if c.Reply.Bulk(args[k.Index]); withFlags {
				statuses(c.Reply, "", k.Flags.Names())
			}
		}
		return nil
	}
}

func statuses(w *resp.Writer, prefix string, names []string) {
	w.Set(len(names))
	for _, name := range names {
		w.Status(prefix + name)
	}
}
