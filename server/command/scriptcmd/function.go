package scriptcmd

import (
	"errors"
	"slices"
	"time"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/glob"
	"redkite.dev/redkite/server/rdb"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/script"
)

const engineName = "LUA"

func (s *Scripting) functionSpecs() []command.Spec {
	const write = command.Write | command.Exclusive
	return []command.Spec{{Name: "function", Arity: -2, Summary: "Manages libraries of Lua functions.", Subcommands: []command.Spec{
		{Name: "delete", Arity: 3, Flags: write, Tips: toAllShards, Run: s.functionDelete,
			Syntax: "library-name", Summary: "Removes a library."},
		{Name: "dump", Arity: 2, Run: s.functionDump,
			Summary: "Returns every library in the form that FUNCTION RESTORE takes."},
		{Name: "flush", Arity: -2, Flags: write, Tips: toAllShards, Run: s.functionFlush,
			Syntax: "[ASYNC|SYNC]", Summary: "Removes every library."},
		{Name: "kill", Arity: 2, Flags: command.AllowBusy, Tips: toAnyShard, Run: s.killer(errBusyFunction),
			Summary: "Ends a busy function that has not written."},
		{Name: "list", Arity: -2, Tips: "nondeterministic_output_order", Run: s.functionList,
			Syntax: "[LIBRARYNAME library-name-pattern] [WITHCODE]", Summary: "Describes the libraries and their functions."},
		{Name: "load", Arity: -3, Flags: write | command.DenyOOM, Tips: toAllShards, Run: s.functionLoad,
			Syntax: "[REPLACE] function-code", Summary: "Adds a library, and returns its name."},
		{Name: "restore", Arity: -3, Flags: write | command.DenyOOM, Tips: toAllShards, Run: s.functionRestore,
			Syntax: "serialized-value [FLUSH|APPEND|REPLACE]", Summary: "Adds the libraries of a FUNCTION DUMP, all or none."},
		{Name: "stats", Arity: 2, Flags: command.AllowBusy, Run: s.functionStats,
			Tips:    "nondeterministic_output request_policy:all_shards response_policy:special",
			Summary: "Describes the function that is busy, and counts the libraries."},
	}}}
}

func (s *Scripting) functionFlags(name []byte) script.Flags {
	if f := s.scripts.Function(name); f != nil {
		return f.Flags
	}
	return script.Undeclared
}

func (s *Scripting) fcall(c *command.Call) error {
	c.Announce()
	c.Tx.ObserveShared()
	f := s.scripts.Function(c.Args[1])
	if f == nil {
		return resp.Error("ERR Function not found")
	}
	keys, err := keyCount(c, "ERR Bad number of keys provided")
	if err != nil {
		return err
	}
	request, err := s.start(c, f.Name, f.Flags, keys, errBusyFunction)
	if err != nil {
		return err
	}
	return s.finish(s.scripts.Call(f, request))
}

// librariesChanged journals the command, whose effect depends on nothing but the libraries.
func (s *Scripting) librariesChanged(c *command.Call) {
	s.account()
	c.Tx.Count().Changes++
	c.Tx.ChangedShared()
	c.EmitAsIs()
}

func (s *Scripting) functionLoad(c *command.Call) error {
	policy, last := script.Append, len(c.Args)-1
	for arg := 2; arg < last; arg++ {
		if !c.Is(arg, "REPLACE") {
			return resp.Errorf("ERR Unknown option given: %s", c.Args[arg])
		}
		policy = script.Replace
	}
	if err := affordToCompile(c, c.Args[last]); err != nil {
		return err
	}
	name, err := s.scripts.LoadLibrary(c.Args[last], policy, loadLimits(c.Tx, c.Tx.Replaying()))
	if err != nil {
		return err
	}
	s.librariesChanged(c)
	c.Reply.Text(name)
	return nil
}

func (s *Scripting) functionDelete(c *command.Call) error {
	if err := s.scripts.DeleteLibrary(string(c.Args[2])); err != nil {
		return err
	}
	s.librariesChanged(c)
	c.Reply.OK()
	return nil
}

func (s *Scripting) functionFlush(c *command.Call) error {
	if len(c.Args) > 3 {
		return c.BadSubcommandSyntax()
	}
	async, ok := flushMode(c)
	if !ok {
		return resp.Error("ERR FUNCTION FLUSH only supports SYNC|ASYNC option")
	}
	if functions := s.scripts.Usage().Functions; async && functions > 0 {
		s.keyspace.CountCollected(functions + 1) // and their Lua state
	}
	s.scripts.FlushLibraries()
	s.librariesChanged(c)
	c.Reply.OK()
	return nil
}

func (s *Scripting) functionDump(c *command.Call) error {
	c.Tx.ObserveAll()
	c.Reply.Bulk(rdb.DumpFunctions(s.scripts.Sources(), c.Tx.Settings.RDBCompression))
	return nil
}

func (s *Scripting) functionRestore(c *command.Call) error {
	policy := script.Append
	switch {
	case len(c.Args) > 4:
		return c.BadSubcommandSyntax()
	case len(c.Args) == 3 || c.Is(3, "APPEND"):
	case c.Is(3, "REPLACE"):
		policy = script.Replace
	case c.Is(3, "FLUSH"):
		policy = script.Flush
	default:
		return resp.Error("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.")
	}
	sources, err := rdb.RestoreFunctions(c.Args[2])
	if errors.Is(err, rdb.ErrFooter) {
		return resp.Errorf("ERR DUMP %v", err)
	}
	if err == nil {
		err = s.scripts.LoadLibraries(sources, policy, loadLimits(c.Tx, c.Tx.Replaying()))
	}
	if err != nil {
		return err
	}
	s.librariesChanged(c)
	c.Reply.OK()
	return nil
}

func (s *Scripting) functionList(c *command.Call) error {
	var pattern []byte
	withCode, filtered := false, false
	for arg := 2; arg < len(c.Args); arg++ {
		switch {
		case !withCode && c.Is(arg, "WITHCODE"):
			withCode = true
		case filtered || !c.Is(arg, "LIBRARYNAME"):
			return resp.Errorf("ERR Unknown argument %s", c.Args[arg])
		case arg == len(c.Args)-1:
			return resp.Error("ERR library name argument was not given")
		default:
			arg++
			pattern, filtered = c.Args[arg], true
		}
	}
	if err := command.CheckPatterns(pattern); err != nil {
		return err
	}
	libraries := slices.DeleteFunc(s.scripts.Libraries(), func(library *script.Library) bool {
		return filtered && !glob.MatchFold(pattern, []byte(library.Name))
	})
	c.Tx.ObserveAll()
	c.Reply.Array(len(libraries))
	for _, library := range libraries {
		describeLibrary(c.Reply, library, withCode)
	}
	return nil
}

func describeLibrary(w *resp.Writer, library *script.Library, withCode bool) {
	if withCode {
		w.Map(4)
	} else {
		w.Map(3)
	}
	for _, text := range []string{"library_name", library.Name, "engine", engineName, "functions"} {
		w.Text(text)
	}
	w.Array(len(library.Functions))
	for _, f := range library.Functions {
		describeFunction(w, f)
	}
	if withCode {
		w.Text("library_code")
		w.Bulk(library.Source)
	}
}

func describeFunction(w *resp.Writer, f *script.Function) {
	w.Map(3)
	w.Text("name")
	w.Text(f.Name)
	if w.Text("description"); f.Description != nil {
		w.Text(*f.Description)
	} else {
		w.Null()
	}
	flags := f.Flags.Names()
	w.Text("flags")
	w.Set(len(flags))
	for _, flag := range flags {
		w.Status(flag)
	}
}

func (s *Scripting) functionStats(c *command.Call) error {
	w, busy := c.Reply, s.busy.Load()
	if busy != nil && busy.reply != errBusyFunction {
		return busy.reply
	}
	w.Map(2)
	if w.Text("running_script"); busy == nil {
		w.Null()
	} else {
		w.Map(3)
		w.Text("name")
		w.Text(busy.name)
		w.Text("command")
		w.Texts(busy.command...)
		w.Text("duration_ms")
		w.Int64(time.Since(busy.started).Milliseconds())
	}
	usage := s.scripts.Usage()
	w.Text("engines")
	w.Map(1)
	w.Text(engineName)
	w.Map(2)
	w.Text("libraries_count")
	w.Int(usage.Libraries)
	w.Text("functions_count")
	w.Int(usage.Functions)
	return nil
}
