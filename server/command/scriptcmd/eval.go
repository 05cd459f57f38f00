package scriptcmd

import (
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/script"
)

const errNoScript resp.Error = "NOSCRIPT No matching script. Please use EVAL."

func (s *Scripting) evalSpecs() []command.Spec {
	const arguments = " numkeys [key [key ...]] [arg [arg ...]]"
	var specs []command.Spec
	specs = append(specs, runners("eval", "script"+arguments, "Runs a Lua script", s.eval, script.FlagsOf)...)
	specs = append(specs, runners("evalsha", "sha1"+arguments, "Runs a cached Lua script", s.evalSHA, s.scriptFlags)...)
	specs = append(specs, runners("fcall", "function"+arguments, "Runs a function", s.fcall, s.functionFlags)...)
	return append(specs, command.Spec{Name: "script", Arity: -2, Summary: "Manages the cache of Lua scripts.", Subcommands: []command.Spec{
		{Name: "debug", Arity: 3, Run: scriptDebug,
			Syntax: "YES|SYNC|NO", Summary: "Takes only NO: there is no Lua debugger."},
		{Name: "exists", Arity: -3, Tips: "request_policy:all_shards response_policy:agg_logical_and", Run: s.scriptExists,
			Syntax: "sha1 [sha1 ...]", Summary: "Tells which of some scripts are cached."},
		{Name: "flush", Arity: -2, Flags: command.Exclusive, Tips: toAllNodes, Run: s.scriptFlush,
			Syntax: "[ASYNC|SYNC]", Summary: "Empties the cache of scripts."},
		{Name: "kill", Arity: 2, Flags: command.AllowBusy, Tips: toAnyShard, Run: s.killer(errBusyScript),
			Summary: "Ends a busy script that has not written."},
		{Name: "load", Arity: 3, Flags: command.Stale | command.Exclusive, Tips: toAllNodes, Run: s.scriptLoad,
			Syntax: "script", Summary: "Caches a script until SCRIPT FLUSH, and returns its SHA-1."},
	}})
}

// runners declares a command that runs a script, and its _RO form. flagsOf gets the first argument.
func runners(name, syntax, summary string, run command.Handler, flagsOf func([]byte) script.Flags) []command.Spec {
	const common = command.NoScript | command.Stale | command.SkipMonitor | command.NoMandatoryKeys | command.Exclusive
	specs := []command.Spec{
		{Name: name, Flags: common | command.MayReplicate, Summary: summary + ".",
			Keys: command.CountedKeys(2, 1, command.RW|command.Access|command.Update)},
		{Name: name + "_ro", Flags: common | command.ReadOnly, Summary: summary + " that may not write.",
			Keys: command.CountedKeys(2, 1, command.RO|command.Access)},
	}
	for i := range specs {
		spec, declared := &specs[i], specs[i].Flags
		spec.Arity, spec.Syntax, spec.Run = -3, syntax, run
		spec.FlagsFor = func(args [][]byte) command.Flag { return commandFlags(declared, flagsOf(args[1])) }
	}
	return specs
}

// commandFlags lets a script's own flags decide when it is refused or paused.
func commandFlags(flags command.Flag, declared script.Flags) command.Flag {
	if declared&script.Undeclared != 0 {
		return flags
	}
	flags &^= command.MayReplicate
	if declared&script.AllowStale == 0 {
		flags &^= command.Stale
	}
	if declared&script.NoWrites == 0 {
		flags |= command.Write
	}
	if declared&(script.NoWrites|script.AllowOOM) == 0 {
		flags |= command.DenyOOM
	}
	return flags
}

func (s *Scripting) scriptFlags(digest []byte) script.Flags {
	if found := s.scripts.Scripts.ByDigest(digest); found != nil {
		return found.Flags
	}
	return script.Undeclared
}

// affordToCompile asks for the memory of a syntax tree. Past mostSource, the limit on tokens bounds that.
func affordToCompile(c *command.Call, source []byte) error {
	const perByte, mostSource = 56, 8 << 20
	return c.Afford(perByte * min(len(source), mostSource))
}

// keyCount parses numkeys. An empty failure stands for the usual error.
func keyCount(c *command.Call, failure resp.Error) (int, error) {
	n, err := c.Int(2)
	switch {
	case err != nil && failure != "":
		return 0, failure
	case err != nil:
		return 0, err
	case n > int64(len(c.Args)-3):
		return 0, resp.Error("ERR Number of keys can't be greater than number of args")
	case n < 0:
		return 0, resp.Error("ERR Number of keys can't be negative")
	}
	return int(n), nil
}

func (s *Scripting) eval(c *command.Call) error {
	c.Announce()
	keys, err := keyCount(c, "")
	if err != nil {
		return err
	}
	if err := affordToCompile(c, c.Args[1]); err != nil {
		return err
	}
	found, err := s.scripts.Scripts.Add(c.Args[1], false)
	if err != nil {
		return err
	}
	s.account()
	return s.runScript(c, found, keys)
}

func (s *Scripting) evalSHA(c *command.Call) error {
	if c.Announce(); len(c.Args[1]) != script.DigestLength {
		return errNoScript
	}
	keys, err := keyCount(c, "")
	if err != nil {
		return err
	}
	found := s.scripts.Scripts.ByDigest(c.Args[1])
	if found == nil {
		return errNoScript
	}
	return s.runScript(c, found, keys)
}

func (s *Scripting) runScript(c *command.Call, found *script.Script, keys int) error {
	request, err := s.start(c, found.Digest, found.Flags, keys, errBusyScript)
	if err != nil {
		return err
	}
	return s.finish(s.scripts.Eval(found, request))
}

func scriptDebug(c *command.Call) error {
	switch {
	case c.Is(2, "YES") || c.Is(2, "SYNC"):
		return resp.Error("ERR this server has no Lua debugger")
	case !c.Is(2, "NO"):
		return resp.Error("ERR Use SCRIPT DEBUG YES/SYNC/NO")
	}
	c.Reply.OK()
	return nil
}

func (s *Scripting) scriptExists(c *command.Call) error {
	c.Reply.Array(len(c.Args) - 2)
	for _, digest := range c.Args[2:] {
		c.Reply.Flag(s.scripts.Scripts.ByDigest(digest) != nil)
	}
	return nil
}

func (s *Scripting) scriptFlush(c *command.Call) error {
	if _, ok := flushMode(c); !ok {
		return resp.Error("ERR SCRIPT FLUSH only support SYNC|ASYNC option")
	}
	s.scripts.FlushScripts()
	s.account()
	c.Reply.OK()
	return nil
}

func (s *Scripting) scriptLoad(c *command.Call) error {
	if err := affordToCompile(c, c.Args[2]); err != nil {
		return err
	}
	loaded, err := s.scripts.Scripts.Add(c.Args[2], true)
	if err != nil {
		return err
	}
	s.account()
	c.Reply.Text(loaded.Digest)
	return nil
}
