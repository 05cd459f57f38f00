package report

import (
	"redkite.dev/redkite/server/arena"
	"redkite.dev/redkite/server/budget"
	"redkite.dev/redkite/server/command"
	"redkite.dev/redkite/server/info"
	"redkite.dev/redkite/server/keyspace"
)

// BaseMemory is counted as used from the start, for the server's own tables.
const BaseMemory = 1 << 20

// Memory is where the process's memory is, in bytes.
type Memory struct {
	arena.Usage
	// Total is what counts against maxmemory, and Peak the most that it was seen to be.
	Total, Peak int64
	// Runtime is what the Go runtime holds: buffers, stacks, scripts, and garbage.
	Runtime           int64
	Clients, Replicas int64
	Journal           int64
}

// Held returns all that the process has taken from the system, besides its code.
func (m Memory) Held() int64 { return m.Resident + m.Runtime }

func (r *Reporter) notePeak() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.peakMemory = max(r.peakMemory, r.engine.Keyspace.Memory())
	return r.peakMemory
}

// Memory measures the process. The Tx has to be exclusive.
func (r *Reporter) Memory(tx *keyspace.Tx) Memory {
	ks := tx.Keyspace()
	m := Memory{Usage: arena.Measure(), Runtime: budget.Runtime()}
	m.Total, m.Peak, m.Journal = ks.Memory(), r.notePeak(), -ks.Journal().Start()+ks.Journal().End()
	for _, s := range r.engine.Sessions() {
		if s.Role == command.Replica {
			m.Replicas += s.Memory()
		} else {
			m.Clients += s.Memory()
		}
	}
	return m
}

func (r *Reporter) memory(tx *keyspace.Tx, s *info.Section) {
	m := r.Memory(tx)
	pending, freed := tx.Keyspace().LazyFree()
	s.Size("used_memory", m.Total)
	s.Size("used_memory_rss", m.Held())
	s.Size("used_memory_peak", m.Peak)
	s.Decimal("used_memory_peak_perc", 100*float64(m.Total)/float64(m.Peak), 2, "%")
	s.Int64("used_memory_overhead", m.Total-m.Used)
	s.Int64("used_memory_startup", BaseMemory)
	s.Int64("used_memory_dataset", m.Used)
	s.Decimal("used_memory_dataset_perc", 100*float64(m.Used)/float64(max(m.Total-BaseMemory, 1)), 2, "%")
	s.Int64("used_memory_runtime", m.Runtime)
	s.Int64("allocator_allocated", m.Used)
	s.Int64("allocator_active", m.Active)
	s.Int64("allocator_resident", m.Resident)
	s.Size("maxmemory", tx.Settings.MaxMemory)
	s.Text("maxmemory_policy", tx.Settings.MaxMemoryPolicy.String())
	s.Decimal("allocator_frag_ratio", float64(m.Active)/float64(max(m.Used, 1)), 2, "")
	s.Int64("allocator_frag_bytes", m.Active-m.Used)
	s.Decimal("mem_fragmentation_ratio", float64(m.Held())/float64(m.Total), 2, "")
	s.Int64("mem_fragmentation_bytes", m.Held()-m.Total)
	s.Int64("mem_not_counted_for_evict", m.Journal)
	s.Int64("mem_clients_slaves", m.Replicas)
	s.Int64("mem_clients_normal", m.Clients)
	s.Text("mem_allocator", "redkite")
	s.Int64("lazyfree_pending_objects", pending)
	s.Int64("lazyfreed_objects", freed)
}
