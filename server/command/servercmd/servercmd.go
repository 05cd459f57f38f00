// Package servercmd is the commands that describe and manage the server itself.
package servercmd

import (
	"time"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/words"
	"redkite.dev/redkite/version"
)

const anyTime = command.Loading | command.Stale

// Stopper ends the server.
type Stopper interface {
	// Shutdown returns nil once the server has agreed to stop. The caller holds no lock.
	Shutdown(config.ShutdownFlags) error
	// AbortShutdown reports whether there was a shutdown to call off.
	AbortShutdown() bool
}

// Family returns the commands.
func Family(stopper Stopper) command.Family {
	return command.Family{Group: "server", Specs: append(extras(), []command.Spec{
		{Name: "info", Arity: -1, Flags: anyTime | command.Exclusive, ACL: acl.Dangerous, Run: report,
			Tips:   "nondeterministic_output request_policy:all_shards response_policy:special",
			Syntax: "[section [section ...]]", Summary: "Describes the server's state and statistics."},
		{Name: "time", Arity: 1, Flags: anyTime | command.Fast, Run: clock, Tips: "nondeterministic_output",
			Summary: "Returns the server's time, in seconds and microseconds."},
		{Name: "lolwut", Arity: -1, Flags: command.ReadOnly | command.Fast, Run: lolwut, Syntax: "[VERSION version]",
			Summary: "Returns the server's version under a picture."},
		{Name: "shutdown", Arity: -1, Flags: command.Admin | command.NoScript | anyTime | command.NoMulti | command.AllowBusy,
			Run:    func(c *command.Call) error { return shutdown(c, stopper) },
			Syntax: "[NOSAVE|SAVE] [NOW] [FORCE] [ABORT]", Summary: "Stops the server."},
	}...)}
}

func report(c *command.Call) error {
	text := c.Engine().Info.Report(c.Tx, words.Strings(c.Args[1:])...)
	if c.Tx.Settings.Sentinel { // Redis Sentinel's is a plain string in RESP3 too
		c.Reply.Bulk(text)
	} else {
		c.Reply.Verbatim("txt", text)
	}
	return nil
}

func clock(c *command.Call) error {
	micros := time.Now().UnixMicro()
	if c.Origin() == command.FromScript { // a script's clock stands still
		micros = max(c.Tx.Started().UnixMicro(), c.Tx.Now()*1000)
	}
	c.Reply.Array(2)
	c.Reply.BulkInt(micros / 1e6)
	c.Reply.BulkInt(micros % 1e6)
	return nil
}

func lolwut(c *command.Call) error {
	const kite = "  /\\\n /  \\\n \\  /\n  \\/\n   ~.~.\n"
	if c.IsOption(1, "VERSION", 1) {
		if _, err := c.Int(2); err != nil {
			return err
		}
	}
	c.Reply.Verbatim("txt", []byte(kite+"Redkite "+version.Release+", as Redis ver. "+version.Redis+"\n"))
	return nil
}

func shutdown(c *command.Call, stopper Stopper) (err error) {
	var flags config.ShutdownFlags
	abort := false
	for arg := 1; arg < len(c.Args); arg++ {
		switch {
		case c.Is(arg, "NOSAVE"):
			flags |= config.ShutdownNoSave
		case c.Is(arg, "SAVE"):
			flags |= config.ShutdownSave
		case c.Is(arg, "NOW"):
			flags |= config.ShutdownNow
		case c.Is(arg, "FORCE"):
			flags |= config.ShutdownForce
		case c.Is(arg, "ABORT"):
			abort = true
		default:
			return command.ErrSyntax
		}
	}
	const contradictory = config.ShutdownSave | config.ShutdownNoSave
	switch {
	case abort && flags != 0 || flags&contradictory == contradictory:
		return command.ErrSyntax
	case abort && !stopper.AbortShutdown():
		return resp.Error("ERR No shutdown in progress.")
	case abort:
		c.Reply.OK()
		return nil
	case c.Busy() && flags&config.ShutdownNoSave == 0:
		return c.Engine().BusyError()
	case c.Busy(): // whatever else waits for the script may wait for ever
		flags |= config.ShutdownNow
	case c.Busy():
		flags |= config.ShutdownNow // waiting for replicas would mean waiting for the script
	}
	if c.Unlocked(func() { err = stopper.Shutdown(flags) }); err != nil {
		return resp.Error("ERR Errors trying to SHUTDOWN. Check logs.")
	}
	c.Session.CloseAfterReply()
	return nil
}
