package bootstrap

import (
	"context"
	"fmt"
	"math"
	"slices"

	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/journal"
	"redkite.dev/redkite/server/keyspace"
	"redkite.dev/redkite/server/migration"
	"redkite.dev/redkite/server/numeric"
	"redkite.dev/redkite/server/resp"
	"redkite.dev/redkite/server/topology"
)

// A cutter cuts a stream, which comes in any pieces, into commands.
type cutter struct {
	parser  resp.Parser
	pending []byte
	args    [][]byte
}

// cut visits the commands that the data completes, and returns how many bytes they have.
func (c *cutter) cut(data []byte, visit func(args [][]byte, raw []byte) error) (consumed int, err error) {
	c.parser.MaxBulk = math.MaxUint32
	if len(c.pending) > 0 {
		c.pending = append(c.pending, data...)
		data = c.pending
	}
	var size int
	for ; err == nil; consumed += size {
		if c.args, size, err = c.parser.Next(data[consumed:], c.args[:0]); size == 0 {
			break
		} else if len(c.args) > 0 {
			err = visit(c.args, data[consumed:consumed+size])
		}
	}
	if consumed > 0 || len(c.pending) == 0 {
		c.pending = slices.Clone(data[consumed:])
	}
	return consumed, err
}

// A sieve applies, of one source's stream, what concerns some slots. It takes transactions apart, since
// no client depends on what a held server shows.
type sieve struct {
	target *target
	slots  topology.Slots
	set    *keyspace.SlotSet
	all    bool // of the slots
	// alone says that the target has no other source's keys, and functions that this source gives those.
	alone, functions bool
	// borrowed are keys of other slots, on which those of these depend.
	borrowed *keyFilter
	// stale, unless it is nil, collects the keys that a command could not be applied to, for want of others.
	// Their commands are left out until the keys have been fetched.
	stale map[string]struct{}
	// writes counts the source's commands that are not what an expiry would send.
	writes int64

	cutter      cutter
	db, startDB int // startDB is where out begins
	out         []byte
	keys        []command.KeyArg
}

func (t *target) newSieve(slots topology.Slots, alone, functions bool) *sieve {
	return &sieve{target: t, slots: slots, set: migration.SlotSet(slots), all: slots.Count() == topology.SlotCount, alone: alone, functions: functions}
}

func (s *sieve) wants(name []byte) bool {
	return s.all || s.set.Has(int(keyspace.Slot(name))) || s.borrowed != nil && s.borrowed.has(name)
}

// feed applies the commands that the data completes, and returns how many bytes they have.
func (s *sieve) feed(ctx context.Context, data []byte) (int, error) {
	const largestBatch = 256 << 10
	consumed, err := s.cutter.cut(data, func(args [][]byte, raw []byte) error {
		if err := s.take(ctx, args, raw); err != nil || len(s.out) < largestBatch {
			return err
		}
		return s.flush(ctx)
	})
	if err != nil {
		return 0, err
	}
	return consumed, s.flush(ctx)
}

func (s *sieve) flush(ctx context.Context) error {
	err := s.target.apply(ctx, s.startDB, s.out)
	if s.out, s.startDB = s.out[:0], s.db; cap(s.out) > 4<<20 {
		s.out = nil
	}
	return err
}

func isAny(name []byte, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return command.Is(name, word) })
}

func (s *sieve) take(ctx context.Context, args [][]byte, raw []byte) error {
	// A cluster's own records of its slots mean nothing here.
	if isAny(args[0], "PING", "MULTI", "EXEC", "REPLCONF", "PUBLISH", "SPUBLISH", "CLUSTER", "TRIMSLOTS") {
		return nil
	}
	spec, err := s.target.Engine.Table.ResolveOriginal(args)
	if err != nil {
		return fmt.Errorf("the source's stream has the command %.40q, which Redkite lacks or does not take in that form", args[0])
	}
	switch spec.Name {
	case "select":
		db, ok := numeric.ParseInt(args[1])
		if !ok || db < 0 || db > math.MaxInt32 {
			return fmt.Errorf("the source selects the database %.40q", args[1])
		}
		if s.db = int(db); len(s.out) == 0 {
			s.startDB = s.db
		} else {
			s.out = journal.AppendSelect(s.out, s.db)
		}
		return nil
	case "del", "unlink", "hdel":
	default:
		s.writes++
	}
	switch {
	case spec.Name == "flushall" || spec.Name == "flushdb":
		return s.takeFlush(ctx, spec.Name == "flushall", raw)
	case spec.Container != nil && spec.Container.Name == "function" && !s.functions:
		return nil
	case s.target.job.order.Clustered && (s.db != 0 && len(spec.Keys) > 0 || leavesDatabase(spec, args)):
		return fmt.Errorf("the source's %.40s uses a database other than 0, and a cluster has only that", args[0])
	case s.all:
		s.out = append(s.out, raw...)
		return nil
	}
	return s.takeKeyed(spec, args, raw)
}

func leavesDatabase(spec *command.Spec, args [][]byte) bool {
	if spec.Name == "copy" {
		at := slices.IndexFunc(args[3:], func(arg []byte) bool { return command.Is(arg, "DB") })
		return at >= 0 && 3+at+1 < len(args) && string(args[3+at+1]) != "0"
	}
	return spec.Name == "move" || spec.Name == "swapdb"
}

func (s *sieve) takeFlush(ctx context.Context, all bool, raw []byte) error {
	switch {
	case s.alone:
		s.out = append(s.out, raw...)
	case all || s.db == 0:
		if err := s.flush(ctx); err != nil {
			return err
		}
		return s.target.purge(ctx, s.slots)
	}
	return nil
}

// stride returns how many arguments each key of a command has, if it does to each what it would do to it alone.
func stride(spec *command.Spec) int {
	switch spec.Name {
	case "del", "unlink":
		return 1
	case "mset":
		return 2
	}
	return 0
}

func (s *sieve) takeKeyed(spec *command.Spec, args [][]byte, raw []byte) error {
	s.keys = spec.KeyArgs(args, s.keys[:0])
	wanted, unsound := 0, s.stale != nil && readsByPattern(spec, args)
	for _, k := range s.keys {
		if s.wants(args[k.Index]) {
			wanted++
		}
		if len(s.stale) > 0 {
			_, stale := s.stale[string(args[k.Index])]
			unsound = unsound || stale
		}
	}
	switch step := stride(spec); {
	case wanted == len(s.keys) && !unsound:
		s.out = append(s.out, raw...)
	case wanted == 0:
	case step > 0:
		kept := [][]byte{args[0]}
		for at := 1; at+step <= len(args); at += step {
			if s.wants(args[at]) {
				kept = append(kept, args[at:at+step]...)
			}
		}
		s.out = resp.AppendCommand(s.out, kept...)
	case s.stale == nil:
		return fmt.Errorf("the source's %.40s names keys of several slots, which are not all this shard's", args[0])
	default:
		for _, k := range s.keys {
			if k.Flags&command.RO == 0 && s.wants(args[k.Index]) {
				s.stale[string(args[k.Index])] = struct{}{}
			}
		}
	}
	return nil
}

func readsByPattern(spec *command.Spec, args [][]byte) bool {
	return spec.Name == "sort" && slices.ContainsFunc(args[2:], func(arg []byte) bool { return isAny(arg, "BY", "GET") })
}
