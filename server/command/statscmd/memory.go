package statscmd

import (
	"fmt"
	"math"
	"runtime/debug"

	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/report"
	"redkite.dev/redkite/server/resp"
)

func memory(reporter *report.Reporter) command.Spec {
	measuring := func(name, summary string, write func(*command.Call, report.Memory)) command.Spec {
		return command.Spec{Name: name, Arity: 2, Flags: command.Exclusive, Summary: summary,
			Tips: "nondeterministic_output request_policy:all_shards response_policy:special",
			Run: func(c *command.Call) error {
				write(c, reporter.Memory(c.Tx))
				return nil
			}}
	}
	return command.Spec{Name: "memory", Arity: -2, Summary: "Shows where memory goes.", Subcommands: []command.Spec{
		{Name: "usage", Arity: -3, Flags: command.ReadOnly, Keys: command.Key(2, command.RO), Run: usage,
			Syntax: "key [SAMPLES count]", Summary: "Returns the bytes that a key takes."},
		{Name: "purge", Arity: 2, Run: purge, Tips: "request_policy:all_shards response_policy:all_succeeded",
			Summary: "Gives free memory back to the system now."},
		measuring("stats", "Returns the memory of each kind.", memoryStats),
		measuring("doctor", "Says whether memory is wasted, and where.", diagnoseMemory),
		measuring("malloc-stats", "Describes the allocator's state.", func(c *command.Call, m report.Memory) {
			c.Reply.Verbatim("txt", fmt.Appendf(nil, "allocated: %d\nactive: %d\nresident: %d\nruntime: %d\n", m.Used, m.Active, m.Resident, m.Runtime))
		}),
	}}
}

func usage(c *command.Call) (err error) {
	samples := int64(5)
	for arg := 3; arg < len(c.Args); arg += 2 {
		if !c.IsOption(arg, "SAMPLES", 1) {
			return command.ErrSyntax
		}
		if samples, err = c.Int(arg + 1); err != nil {
			return err
		}
		if samples < 0 {
			return command.ErrSyntax
		}
	}
	if e := c.Tx.Peek(c.Key(2)); e != 0 {
		c.Reply.Int(e.Size(c.Key(2), int(min(samples, math.MaxInt32))))
	} else {
		c.Reply.Null()
	}
	return nil
}

func purge(c *command.Call) error {
	c.Later(func() {
		arena.ReleaseAll()
		debug.FreeOSMemory()
	})
	c.Reply.OK()
	return nil
}

func memoryStats(c *command.Call, m report.Memory) {
	var keys int64
	for _, db := range c.Tx.Census() {
		keys += db.Keys
	}
	w := c.Reply
	fields, count := w.Defer(resp.Map), 0
	bytes := func(name string, n int64) {
		w.IntField(name, n)
		count++
	}
	ratio := func(name string, part, whole int64) {
		w.Text(name)
		w.Double(float64(part) / float64(max(whole, 1)))
		count++
	}
	bytes("peak.allocated", m.Peak)
	bytes("total.allocated", m.Total)
	bytes("startup.allocated", report.BaseMemory)
	bytes("replication.backlog", m.Journal)
	bytes("clients.slaves", m.Replicas)
	bytes("clients.normal", m.Clients)
	bytes("overhead.total", m.Total-m.Used)
	bytes("keys.count", keys)
	bytes("keys.bytes-per-key", m.Used/max(keys, 1)*min(keys, 1))
	bytes("dataset.bytes", m.Used)
	ratio("dataset.percentage", 100*m.Used, m.Total-report.BaseMemory)
	ratio("peak.percentage", 100*m.Total, m.Peak)
	bytes("allocator.allocated", m.Used)
	bytes("allocator.active", m.Active)
	bytes("allocator.resident", m.Resident)
	ratio("allocator-fragmentation.ratio", m.Active, m.Used)
	bytes("allocator-fragmentation.bytes", m.Active-m.Used)
	ratio("fragmentation", m.Held(), m.Total)
	bytes("fragmentation.bytes", m.Held()-m.Total)
	w.End(fields, count)
}

func diagnoseMemory(c *command.Call, m report.Memory) {
	noticeable := max(m.Total/4, 16<<20)
	var text []byte
	for _, finding := range []struct {
		bytes int64
		what  string
	}{
		{m.Active - m.Used, "are gaps between values; compaction closes them in the background"},
		{m.Resident - m.Active, "are free and about to go back to the system; MEMORY PURGE does that now"},
		{m.Clients, "are in clients' buffers; CLIENT LIST shows whose"},
		{m.Journal, "are writes that the log or a replica has yet to take, or the replication backlog"},
	} {
		if finding.bytes > noticeable {
			text = fmt.Appendf(text, "%d MB %s.\n", finding.bytes>>20, finding.what)
		}
	}
	if text == nil {
		text = []byte("No memory problem was found.\n")
	}
	c.Reply.Verbatim("txt", text)
}
