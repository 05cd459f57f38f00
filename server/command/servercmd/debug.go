package servercmd

import (
	"math"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
)

// extras are the commands that Redis has for its own development and for modules.
func extras() []command.Spec {
	const moduleFlags = command.Admin | command.NoScript
	refused := func(name string, arity int, syntax string) command.Spec {
		return command.Spec{Name: name, Arity: arity, Flags: moduleFlags | command.NoAsyncLoading, Syntax: syntax,
			Summary: "Fails: Redkite has no modules.",
			Run: func(*command.Call) error {
				return resp.Error("ERR MODULE command not allowed. Redkite cannot load modules.")
			}}
	}
	return []command.Spec{
		{Name: "debug", Arity: -2, Flags: command.Admin | command.NoScript | anyTime | command.Exclusive, Run: debug,
			Syntax: "[SLEEP seconds|ERROR text|PROTOCOL type]", Summary: "Stalls the server or gives a chosen reply, to test clients with."},
		{Name: "module", Arity: -2, Summary: "Manages modules, of which Redkite has none.", Subcommands: []command.Spec{
			{Name: "list", Arity: 2, Flags: moduleFlags, Tips: "nondeterministic_output_order", Summary: "Returns an empty list.",
				Run: func(c *command.Call) error {
					c.Reply.Array(0)
					return nil
				}},
			refused("load", -3, "path [arg [arg ...]]"), refused("loadex", -3, "path [arg [arg ...]]"), refused("unload", 3, "name"),
		}},
	}
}

func debug(c *command.Call) error {
	switch {
	case !c.Tx.Settings.EnableDebugCommand.Admits(c.Session.Link().Status().Local):
		return resp.Error(`ERR DEBUG command not allowed. If the enable-debug-command option is set to "local", you can run it from a ` +
			"local connection, otherwise you need to set this option in the configuration file, and then restart the server.")
	case len(c.Args) != 3:
	case c.Is(1, "SLEEP"):
		length, err := c.TimeoutSeconds(2)
		time.Sleep(length)
		c.Reply.OK()
		return err
	case c.Is(1, "ERROR"):
		return resp.Error(command.Excerpt(c.Args[2], math.MaxInt))
	case c.Is(1, "PROTOCOL"):
		return sample(c)
	}
	return c.BadSubcommandSyntax()
}

// sample gives the replies that clients' test suites expect of DEBUG PROTOCOL.
func sample(c *command.Call) error {
	switch w := c.Reply; {
	case c.Is(2, "string"):
		w.Text("Hello World")
	case c.Is(2, "integer"):
		w.Int(12345)
	case c.Is(2, "double"):
		w.Double(3.141)
	case c.Is(2, "bignum"):
		w.BigNumber([]byte("1234567999999999999999999999999999999"))
	case c.Is(2, "null"):
		w.Null()
	case c.Is(2, "true"), c.Is(2, "false"):
		w.Bool(c.Is(2, "true"))
	case c.Is(2, "verbatim"):
		w.Verbatim("txt", []byte("This is a verbatim\nstring"))
	case c.Is(2, "array"), c.Is(2, "set"), c.Is(2, "map"):
		map[byte]func(int){'a': w.Array, 's': w.Set, 'm': w.Map}[c.Args[2][0]|0x20](3)
		for i := range 3 {
			if w.Int(i); c.Is(2, "map") {
				w.Bool(i == 1)
			}
		}
	default:
		return resp.Error("ERR Wrong protocol type name. Please use one of the following: string|integer|double|bignum|null|array|set|map|verbatim|true|false")
	}
	return nil
}
