// Package scriptcmd has EVAL, SCRIPT, FCALL and FUNCTION, and runs the commands that scripts call.
//
// A script holds the whole keyspace, so it is atomic and may touch any key. Its commands emit their own
// effects, which the journal gets as one transaction. Scripts and libraries change only under the
// exclusive lock, and never while a script is busy, so the shared lock is enough to read them.
package scriptcmd

import (
	"log/slog"
	"sync/atomic"

	"redkite.dev/redkite/server/acl"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/config"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/script"
)

// Scripting is the scripts and the function libraries of one server.
type Scripting struct {
	keyspace *keyspace.Keyspace
	log      *slog.Logger
	scripts  *script.Engine
	run      run                     // of the one script that runs
	busy     atomic.Pointer[busyRun] // nil unless that one is past busy-reply-threshold
	memory   int                     // that the keyspace counts for scripts
}

// New returns a server's scripting, and adds its fields to INFO.
func New(e *command.Engine, log *slog.Logger) *Scripting {
	scripts := script.New(log)
	s := &Scripting{keyspace: e.Keyspace, log: log, scripts: scripts}
	e.Info.Add(info.Memory, s.reportMemory)
	e.Info.Add(info.Stats, func(_ *keyspace.Tx, section *info.Section) { section.Int64("evicted_scripts", scripts.Scripts.Evicted) })
	e.Info.OnReset(func() { scripts.Scripts.Evicted = 0 })
	return s
}

// Family declares the commands.
func (s *Scripting) Family() command.Family {
	specs := append(s.evalSpecs(), s.functionSpecs()...)
	for i := range specs {
		if len(specs[i].Subcommands) == 0 {
			specs[i].ACL = acl.Scripting
		}
		for j := range specs[i].Subcommands {
			sub := &specs[i].Subcommands[j]
			sub.Flags, sub.ACL = sub.Flags|command.NoScript, acl.Scripting
		}
	}
	return command.Family{Group: "scripting", Specs: specs}
}

// Libraries returns the source of each library, for a snapshot.
func (s *Scripting) Libraries(*keyspace.Tx) [][]byte { return s.scripts.Sources() }

// LoadLibraries adds the libraries of a snapshot, all or none. The Tx has to be exclusive.
func (s *Scripting) LoadLibraries(tx *keyspace.Tx, sources [][]byte, policy script.Policy) error {
	defer s.account()
	return s.scripts.LoadLibraries(sources, policy, loadLimits(tx, true))
}

// The bounds on the memory of a script when script-max-memory leaves it to maxmemory.
const leastMemory, mostMemory = 64 << 20, 1 << 30

func memoryLimit(settings *config.Settings) int {
	switch {
	case settings.ScriptMaxMemory > 0:
		return int(settings.ScriptMaxMemory)
	case settings.MaxMemory > 0:
		return int(min(max(settings.MaxMemory/4, leastMemory), mostMemory))
	}
	return mostMemory
}

// loadLimits never refuses a library that was accepted once, perhaps under other settings.
func loadLimits(tx *keyspace.Tx, accepted bool) script.Limits {
	if accepted {
		return script.Limits{Memory: max(memoryLimit(tx.Settings), mostMemory), Unhurried: true}
	}
	return script.Limits{Memory: memoryLimit(tx.Settings)}
}

// account makes what is cached count against maxmemory.
func (s *Scripting) account() {
	u := s.scripts.Usage()
	if memory := u.ScriptSource + u.ScriptCode + u.LibrarySource + u.LibraryCode; memory != s.memory {
		s.keyspace.AddMemory(int64(memory - s.memory))
		s.memory = memory
	}
}

func (s *Scripting) reportMemory(_ *keyspace.Tx, section *info.Section) {
	u := s.scripts.Usage()
	section.Size("used_memory_lua", int64(u.ScriptCode))
	section.Int("used_memory_vm_eval", u.ScriptCode)
	section.Int("used_memory_scripts_eval", u.ScriptSource)
	section.Int("number_of_cached_scripts", u.Scripts)
	section.Int("number_of_functions", u.Functions)
	section.Int("number_of_libraries", u.Libraries)
	section.Int("used_memory_vm_functions", u.LibraryCode)
	section.Size("used_memory_vm_total", int64(u.ScriptCode+u.LibraryCode))
	section.Int("used_memory_functions", u.LibrarySource)
	section.Size("used_memory_scripts", int64(u.ScriptSource+u.LibrarySource))
}

// The tips that tell cluster clients where to send a subcommand.
const (
	toAllNodes  = "request_policy:all_nodes response_policy:all_succeeded"
	toAllShards = "request_policy:all_shards response_policy:all_succeeded"
	toAnyShard  = "request_policy:all_shards response_policy:one_succeeded"
)

// flushMode parses SYNC or ASYNC. Go's collector frees scripts in the background either way.
func flushMode(c *command.Call) (async, ok bool) {
	if len(c.Args) == 2 {
		return false, true
	}
	async = c.Is(2, "ASYNC")
	return async, len(c.Args) == 3 && (async || c.Is(2, "SYNC"))
}
